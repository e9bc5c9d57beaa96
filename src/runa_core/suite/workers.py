"""Sharing the runs of a long search among processes."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from typing import NamedTuple

from runa_core.host.functions import load_host_functions
from runa_core.rune.vm.running import tune_collector
from runa_core.suite.project import Options, Project
from runa_core.testing.coverage import Counts
from runa_core.testing.search.trials import Job, Trial, Trials

SECONDS_ALONE = 2.0
"""A search that ends sooner would not repay starting the processes."""
_SECONDS_OF_A_CHUNK = 0.05


class Assignment(NamedTuple):
    """All that another process needs in order to run a test."""

    folder: str
    hosts: tuple[str, ...]
    options: Options
    file: str
    test: str
    seed: int


class Workers:
    """The processes start when a search first needs them, and serve all later ones."""

    def __init__(self) -> None:
        has_affinity = hasattr(os, "sched_getaffinity")
        self._cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
        self._pool: ProcessPoolExecutor | None = None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def attempt_all(
        self, assignment: Assignment, jobs: Sequence[Job], seconds_each: float
    ) -> Iterator[tuple[Trial, Counts | None]]:
        spawn = multiprocessing.get_context("spawn")
        self._pool = self._pool or ProcessPoolExecutor(self._cores, spawn, _start_worker)
        size = min(int(_SECONDS_OF_A_CHUNK / seconds_each), len(jobs) // (2 * self._cores))
        return self._pool.map(partial(_attempt, assignment), jobs, chunksize=max(size, 1))

    @property
    def can_help(self) -> bool:
        return self._cores > 1


class Sharing:
    """Makes one search's runs here at first, and in the workers once it has proved long."""

    def __init__(self, workers: Workers, assignment: Assignment, trials: Trials) -> None:
        self._workers, self._assignment, self._trials = workers, assignment, trials
        self._seconds, self._runs = 0.0, 0
        self.has_called_host = False
        """Such runs stay here, since side by side they could disturb each other's files."""

    def attempt_all(self, jobs: Sequence[Job]) -> Iterator[Trial]:
        workers, coverage = self._workers, self._trials.coverage
        for position, job in enumerate(jobs):
            if self._seconds > SECONDS_ALONE and workers.can_help and not self.has_called_host:
                each = self._seconds / self._runs
                for trial, counts in workers.attempt_all(self._assignment, jobs[position:], each):
                    if coverage and counts:
                        coverage.add(counts)
                    yield trial
                return
            started = time.perf_counter()
            trial = self._trials.attempt(job)
            self._seconds += time.perf_counter() - started
            self._runs += 1
            self.has_called_host |= trial.has_called_host
            yield trial


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    sys.stdout = sys.stderr  # What a host module prints must not end up in a report.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_collector()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _trials_of(assignment: Assignment) -> Trials:
    folder, hosts, options, file, test, seed = assignment
    return Project(folder, load_host_functions(hosts), options).trials(file, test, seed)


def _attempt(assignment: Assignment, job: Job) -> tuple[Trial, Counts | None]:
    trials = _trials_of(assignment)
    return trials.attempt(job), trials.coverage.take() if trials.coverage else None
