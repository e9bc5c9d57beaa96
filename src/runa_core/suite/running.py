"""Running the tests that were found: once, in a search, or as a replay token says."""

import time
from collections.abc import Callable
from functools import cache
from itertools import chain

from attrs import evolve

from runa_core.errors import ErrorCode, ImageError
from runa_core.host.functions import load_host_functions
from runa_core.host.project import project_hosts
from runa_core.image.journal.selection import select
from runa_core.recording.making import MAX_SELECTED_BYTES, recording_of
from runa_core.recording.recording import pack
from runa_core.rune.diagnostics import Diagnostic
from runa_core.rune.source import SourceFile
from runa_core.suite.finding import Listed
from runa_core.suite.project import Options, Project
from runa_core.suite.result import Result
from runa_core.suite.workers import Assignment, Sharing, Workers
from runa_core.testing.coverage import Counts
from runa_core.testing.ordinary import NOT_FOLLOWED
from runa_core.testing.plan import Plan, Token
from runa_core.testing.run import Run
from runa_core.testing.search.search import Finding, Search, first_plan
from runa_core.testing.search.trials import Trial, Trials
from runa_core.testing.story import Story
from runa_core.testing.verdict import Problem, Verdict
from runa_core.workspace.files import Files, unreadable

_HOST_KEEPS_STATE = (
    "the test cannot be searched: the ordinary run passed, but fails when it is repeated\n"
    "a host module keeps something from run to run; reset that at the start of the test"
)

Progress = Callable[[int, int | None], None]
"""Told how many runs a search has made, and the most that it will, or None as it shrinks."""


class Runner:
    """Compiles files and runs their tests. That imports the host modules of their projects.

    Its methods raise `OpError` if one of those cannot be loaded. Close it at the end.
    """

    def __init__(self, options: Options) -> None:
        self._options = evolve(options, hosts=tuple(options.hosts))
        self._files, self._workers = Files(), Workers()
        self._load_hosts = cache(load_host_functions)
        self._projects: dict[tuple[str, tuple[str, ...]], Project] = {}

    def close(self) -> None:
        self._workers.close()
        for project in self._projects.values():
            project.close()

    def project_of(self, root: str) -> Project:
        folder, hosts = key = self._files.source_root(root), self._hosts_of(root)
        if key not in self._projects:
            self._projects[key] = Project(folder, self._load_hosts(hosts), self._options)
        return self._projects[key]

    def _hosts_of(self, root: str) -> tuple[str, ...]:
        return project_hosts(root, self._options.hosts)

    def compile(self, root: str) -> list[Diagnostic]:
        """Gives the errors. The root's tests can run if there are none."""
        project = self.project_of(root)
        try:
            project.compile(root)
        except ImageError as error:
            return [
                each._replace(source=SourceFile(project.files.shown(source.name), source.text))
                for each in error.diagnostics
                if each.is_error
                for source in [each.source]
            ] or [unreadable(root, OSError(0, error.message))]
        return []

    def take_coverage(self) -> Counts:
        counts = Counts()
        for project in self._projects.values():
            if project.coverage:
                counts.add(project.coverage.take())
        return counts

    def run(self, test: Listed, progress: Progress = lambda runs, most: None) -> Result:
        """Run a test in the ordinary order, and then in others if it or the options say so."""
        started, options, project = time.monotonic(), self._options, self.project_of(test.root)
        trials = project.trials(test.root, test.place.name, options.seed)
        first = trials.follow(first_plan(options.seed))
        most = (options.explore or first.wanted_runs or 0) if test.takes_image else 0
        found = self._search(test, trials, first, most, progress) if most else Finding(first, 1)
        result = Result(test.place, found.trial.verdict, 0, found.runs, bool(most), found.exhausted)
        if found.trial.failed and found.is_of_order:
            plan = found.trial.plan
            if test.takes_image:
                result = evolve(result, replay=Token(test.fingerprint, options.seed, plan).encode())
            if (most or options.records) and not project.has_timed_out:
                again = self._retell(trials, plan, result)
                result = evolve(result, is_followed=False) if again.passed else again
        return evolve(result, seconds=time.monotonic() - started)

    def _search(
        self, test: Listed, trials: Trials, first: Trial, most: int, progress: Progress
    ) -> Finding:
        project, options = self.project_of(test.root), self._options
        where = (test.root, test.place.name, options.seed)
        assignment = Assignment(project.folder, self._hosts_of(test.root), options, *where)
        sharing = Sharing(self._workers, assignment, trials)
        sharing.has_called_host = first.has_called_host
        search = Search(trials, sharing.attempt_all, lambda runs: progress(runs, most))
        found = Finding(first, 1) if first.failed else search.explore(first, most)
        if not found.trial.failed or project.has_timed_out:
            return found
        if first.has_called_host and not first.failed and trials.follow(first.plan).failed:
            verdict = Verdict(Problem.of(_HOST_KEEPS_STATE, (), str))
            return Finding(evolve(found.trial, verdict=verdict), found.runs, is_of_order=False)
        progress(found.runs, None)
        return evolve(found, trial=search.smallest(found.trial))

    def replay(self, test: Listed, token: Token) -> Result:
        """Repeat one run. If the code no longer allows that, the test fails and says so."""
        if token.test != test.fingerprint:
            raise ImageError(ErrorCode.INVALID_ARGUMENT, f"the token is not for {test.id}")
        started = time.monotonic()
        trials = self.project_of(test.root).trials(test.root, test.place.name, token.image_seed)
        blank = Result(test.place, Verdict(None), 0, replay=token.encode(), is_replay=True)
        result = self._retell(trials, token.plan, blank)
        if not result.is_followed and result.passed:
            verdict = evolve(result.verdict, problem=Problem.of(NOT_FOLLOWED, (), str))
            result = evolve(result, verdict=verdict, is_followed=True)
        replay = None if result.passed else result.replay
        return evolve(result, replay=replay, seconds=time.monotonic() - started)

    def _retell(self, trials: Trials, plan: Plan, result: Result) -> Result:
        """Run a plan, for its story and its recording."""
        watched: list[tuple[Run, Story]] = []
        trial = trials.follow(plan, lambda run: watched.append((run, Story(run))))
        ((run, story),) = watched
        result = evolve(result, verdict=trial.verdict, is_followed=trial.is_followed)
        if not trial.failed:
            return result
        lines = story.tell(trial.plan) if result.searched or result.is_replay else []
        return evolve(
            result, story=lines, recording=_record(run) if self._options.records else None
        )


def _record(run: Run) -> bytes:
    """The test's turn, and as many of the latest others as a recording holds."""
    image, failure = run.image, run.test.failure
    assert failure and failure.turn
    wanted = chain([failure.turn], reversed(image.journal))
    turns, _ = select(image.journal, wanted, MAX_SELECTED_BYTES)
    packing = pack(recording_of(image, turns, failure.turn, time.time_ns() // 1_000_000))
    try:
        while True:
            next(packing)
    except StopIteration as end:
        return bytes(end.value)
