"""The report of `runa test` that people read."""

import os
import shlex
import sys
from collections.abc import Sequence

from attrs import Factory, frozen

from runa_cli.terminal import one_line, printable
from runa_core.rune.analysis.reporter import count
from runa_core.rune.diagnostics import Diagnostic, render
from runa_core.suite.result import Result
from runa_core.testing.coverage import FileCoverage
from runa_core.testing.ordinary import NOT_FOLLOWED

_GREEN, _RED = "32", "1;31"


@frozen
class Outcome:
    """All that one `runa test` has to report."""

    results: Sequence[Result]
    errors: Sequence[Diagnostic]
    """Those of files that do not compile."""
    filtered_out: int
    repeat_options: Sequence[str]
    """The options that a command must be given too, in order to repeat a run."""
    coverage: list[FileCoverage]
    recordings: dict[str, str] = Factory(dict)
    """The file that was written for each failing test, by the test's id."""

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if not result.passed]

    @property
    def failed(self) -> bool:
        return bool(self.failures or self.errors)

    @property
    def summary(self) -> str:
        failures = len(self.failures)
        parts = [f"{len(self.results) - failures} passed", f"{failures} failed"]
        if self.filtered_out:
            parts.append(f"{self.filtered_out} filtered out")
        if self.errors:
            parts.append(count(len(self.errors), "compile error"))
        return ", ".join(parts)

    def explain(self, result: Result) -> str:
        """Why a test failed and what it printed, and last the command that repeats the run."""
        lines, verdict = [], result.verdict
        if problem := verdict.problem:
            lines.append(problem.text)
            if not problem.stack:
                lines.append(one_line(f"  in {result.test.name} at {result.test}"))
            lines += [actor.text for actor in verdict.failed_actors]
        if verdict.output:
            lines.append("output:")
            lines += [f"  {line}" for line in printable("\n".join(verdict.output)).split("\n")]
        if result.story:
            has_marks = any(line.lstrip().startswith("*") for line in result.story)
            lines.append("the run, with * at what mattered:" if has_marks else "the run:")
            lines += map(one_line, result.story)
        if result.id in self.recordings:
            lines.append(one_line(f"recorded in {self.recordings[result.id]}"))
        if result.is_replay and not result.is_followed:
            lines.append(f"this was another run: {NOT_FOLLOWED}")
        elif not result.is_followed:
            lines.append(
                "this run did not repeat; a host function may answer differently each time"
            )
        elif result.replay and result.searched:
            words = ["runa", "test", result.id, *self.repeat_options, "--replay", result.replay]
            lines += ["to repeat this run:", f"  {one_line(shlex.join(words))}"]
        return "\n".join(lines)


def status(result: Result) -> str:
    """What follows a test's name on its line."""
    word = _paint("ok", _GREEN) if result.passed else _paint("FAILED", _RED)
    if not result.searched:
        return word
    runs = f"{result.runs:,} run{'s' * (result.runs != 1)}"
    if not result.passed:
        return f"{word} (in run {result.runs:,})"
    return f"{word} ({runs}{', every distinct order' * result.exhausted})"


def as_text(outcome: Outcome, show_output: bool, coverage: str | None) -> str:
    """What follows the line of the last test."""
    parts = [render(error, color=_has_color()) for error in outcome.errors]
    parts += [
        f"---- {one_line(result.id)} ----\n{outcome.explain(result)}"
        for result in outcome.results
        if not result.passed or (show_output and result.verdict.output)
    ]
    parts += [coverage] if coverage else []
    parts.append(_paint(outcome.summary, _RED if outcome.failed else _GREEN))
    return "\n" * bool(outcome.results) + "\n\n".join(parts) + "\n"


def _has_color() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def _paint(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if _has_color() else text
