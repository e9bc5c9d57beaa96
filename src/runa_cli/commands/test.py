"""`runa test`: `#[test]` functions, each with an image of its own if it takes one."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated, Literal, TextIO

from cyclopts import Parameter

from runa_cli.check_formats import as_text as diagnostics_as_text
from runa_cli.errors import CommandError
from runa_cli.options import HostModules
from runa_cli.terminal import one_line
from runa_cli.test_reports.files import prepare_report, save_recording
from runa_cli.test_reports.junit import as_junit
from runa_cli.test_reports.lcov import as_lcov, as_table
from runa_cli.test_reports.machine import as_github, as_json, listing_as_json
from runa_cli.test_reports.progress import Lines
from runa_cli.test_reports.text import Outcome, as_text
from runa_core.errors import ImageError
from runa_core.ops.errors import OpError
from runa_core.rune.analysis.reporter import count
from runa_core.rune.diagnostics import Diagnostic
from runa_core.rune.vm.running import tune_collector
from runa_core.suite.calls import has_abandoned_call
from runa_core.suite.finding import Found, Listed, find_tests, for_report
from runa_core.suite.project import DEFAULT_TIMEOUT, Options
from runa_core.suite.running import Runner
from runa_core.testing.plan import Token
from runa_core.testing.run import DEFAULT_FUEL
from runa_core.workspace.files import SUFFIX


def test(
    *paths: Path,
    filter: Annotated[tuple[str, ...], Parameter(alias="-k", show_default=False)] = (),
    explore: int | None = None,
    replay: str | None = None,
    show_output: bool = False,
    list_only: Annotated[bool, Parameter(name="--list")] = False,
    allow_none: bool = False,
    format: Literal["text", "json", "github"] = "text",
    junit: Path | None = None,
    coverage: Path | None = None,
    record: Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    fuel: int = DEFAULT_FUEL,
    seed: int = 0,
    host: HostModules = (),
) -> int:
    """Run `#[test]` functions. One that takes `image` gets a fresh image to test actors in.

    Exits 1 if a test fails, a file does not compile, or there is no test to run.

    Parameters
    ----------
    paths
        Files, folders to search for `.rn` files, and single tests as `FILE::NAME`. By default, the
        current folder.
    filter
        Run only tests whose `FILE::NAME` contains this text. Repeat it for more.
    explore
        Search for races: run each test that takes an image in up to this many orders.
    replay
        Repeat the run that a report gave this token for.
    show_output
        Show what passing tests print, too.
    list_only
        List the tests, and run nothing.
    allow_none
        Exit 0 if there is no test at all.
    format
        `github` writes workflow annotations.
    junit
        Write a JUnit XML report to this file.
    coverage
        Write the lines that ran to this file, as LCOV.
    record
        Write a recording of each failing test into this folder.
    timeout
        How many seconds one run of a test may take.
    fuel
        How many instructions a test and its actors may run before the test fails.
    seed
        The seed of each test's image, and of the search.
    """
    for flag, number in (("--fuel", fuel), ("--explore", explore)):
        if number is not None and number < 1:
            raise CommandError(f"{flag} must be at least 1")
    if not timeout > 0:
        raise CommandError("--timeout must be more than 0 seconds")
    if explore and replay is not None:
        raise CommandError("--replay repeats one run, so it cannot go with --explore")
    options = Options(host, explore, fuel, seed, timeout, bool(coverage), bool(record))
    paths, out = paths or (Path(),), sys.stdout
    try:
        token = None if replay is None else Token.decode(replay)
        found = find_tests(paths)
        chosen = _choose(found, filter, token)
        if list_only:
            return _list(chosen, found.problems, format)
        for report in (junit, coverage):
            prepare_report(report)
        with nullcontext() if format == "text" else _printing_to_stderr():
            outcome = _run(found, chosen, options, token, out if format == "text" else None)
    except (ImageError, OpError) as error:
        raise CommandError(error.message) from None
    if not (outcome.results or outcome.errors or (allow_none and not found.tests)):
        raise CommandError(_why_none(found, paths, token))

    for result in outcome.failures:
        if record and result.recording:
            outcome.recordings[result.id] = save_recording(record, result)
    if junit:
        junit.write_bytes(as_junit(outcome))
    if coverage:
        coverage.write_bytes(as_lcov(outcome.coverage))
    table = as_table(outcome.coverage) if coverage else None
    if format == "json":
        out.write(as_json(outcome))
    else:
        out.write(
            as_text(outcome, show_output, table) if format == "text" else as_github(outcome, table)
        )
    out.flush()
    if has_abandoned_call() and out is sys.__stdout__:
        os._exit(1)  # Python would wait for any thread that the call has started.
    return int(outcome.failed)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keep out of a document what host functions print, and the programs that they start."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def _choose(found: Found, filter: Sequence[str], token: Token | None) -> list[Listed]:
    tests = [test for test in found.tests if not filter or any(text in test.id for text in filter)]
    return [test for test in tests if token is None or test.fingerprint == token.test]


def _why_none(found: Found, paths: Sequence[Path], token: Token | None) -> str:
    if not found.tests:
        what = "#[test] function" if found.has_files else f"{SUFFIX} file"
        return f"found no {what} in {', '.join(map(str, paths))}"
    total = count(len(found.tests), "test")
    if token:
        return f"the token is for another test, or its test has been renamed; found {total}"
    return f"no test matches the filter; found {total}"


def _list(tests: list[Listed], problems: Sequence[Diagnostic], format: str) -> int:
    if format == "json":
        sys.stdout.write(listing_as_json(tests, problems))
    else:
        sys.stdout.write("".join(f"{one_line(test.id)}\n" for test in tests))
        sys.stderr.write(diagnostics_as_text(problems))
    return int(bool(problems))


def _run(
    found: Found, chosen: list[Listed], options: Options, token: Token | None, out: TextIO | None
) -> Outcome:
    results, lines = [], Lines(out)
    with closing(Runner(options)) as runner:
        errors = {root: runner.compile(root) for root in found.roots}
        tune_collector()
        for test in chosen:
            if not errors[test.root]:
                lines.begin(test.id)
                results.append(
                    runner.replay(test, token) if token else runner.run(test, lines.show)
                )
                lines.end(results[-1])
        coverage = runner.take_coverage().by_file()
    problems = for_report([*found.problems, *(each for some in errors.values() for each in some)])
    repeated = [word for name in options.hosts for word in ("--host", name)]
    repeated += ["--fuel", str(options.fuel)] * (options.fuel != DEFAULT_FUEL)
    return Outcome(results, problems, len(found.tests) - len(chosen), repeated, coverage)
