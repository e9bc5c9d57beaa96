"""Collecting what a run prints and where its actors fail, for its verdict."""

from collections.abc import Callable

from runa_core.image import Actor, Context, Failure, LogEntry, LogLevel, Observer
from runa_core.image.code.sources import SUFFIX
from runa_core.image.operations.looking import describe
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.vm.frames import Frame
from runa_core.testing.output import Output
from runa_core.testing.run import Run
from runa_core.testing.verdict import Problem, Verdict

_SHOWN_ACTORS = 5
_LINE_FUEL = 50


class Witness(Observer):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._output = Output()
        self._stacks: dict[Actor, list[Frame]] = {}
        run.image.observers.add(self)

    def logged(self, actor: Actor, entry: LogEntry) -> None:
        self._run.slicer.fuel += _LINE_FUEL + len(entry.text) // 16
        if actor is not self._run.test:
            self._output.add(f"[{entry.time} ms] {entry.level} {describe(actor)}: {entry.text}")
        elif entry.level is not LogLevel.ERROR:  # The verdict tells of its failure.
            self._output.add(entry.text)

    def failed(self, actor: Actor, context: Context) -> None:
        self._stacks[actor] = context.invocation.frames()
        if actor is self._run.test:
            context.invocation.cancel()

    def restarted(self, actor: Actor) -> None:
        self._stacks.pop(actor, None)

    def removed(self, actor: Actor, reason: str) -> None:
        self._stacks.pop(actor, None)

    def verdict(self, file_of: Callable[[str], str]) -> Verdict:
        """`file_of` turns the name under which a file was compiled into the one to show."""
        test = self._run.test
        if test.failure is None:
            return Verdict(None, self._output.lines())
        failed = [(actor, actor.failure) for actor in self._stacks if actor is not test]
        others = [
            _problem(actor, failure, self._stacks[actor], file_of)
            for actor, failure in failed[:_SHOWN_ACTORS]
            if failure
        ]
        problem = Problem.of(test.failure.text, self._stacks[test], file_of)
        return Verdict(problem, self._output.lines(), others)


def _problem(
    actor: Actor, failure: Failure, frames: list[Frame], file_of: Callable[[str], str]
) -> Problem:
    problem = Problem.of(f"{describe(actor)} has failed: {failure.text}", frames, file_of)
    if frames or not (site := failure.site) or not failure.turn:
        return problem
    bundle = failure.turn.bundle
    text = bundle.sources.get(site.path, bundle.root).text
    source = SourceFile(file_of(site.path + SUFFIX), text)
    return problem.placed(failure.function, source, Span(site.start, site.end))
