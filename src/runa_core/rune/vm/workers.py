"""A pool of greenlets, since starting one costs ten times as much as switching to one."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import NoReturn, Protocol

from greenlet import GreenletExit, getcurrent, greenlet

_MAX_IDLE_WORKERS = 64


class Job(Protocol):
    caller: greenlet
    """Who waits for the job. Whoever resumes it after a `pause` takes that place."""

    def run(self) -> None: ...


class _Pool(threading.local):
    def __init__(self) -> None:
        self.idle: list[greenlet] = []
        self.waiting: list[Job] = []
        """Not passed as an argument, since a greenlet keeps those alive."""
        self.root = getcurrent()
        while self.root.parent is not None:
            self.root = self.root.parent
        self.nursery: greenlet | None = None


_pool = _Pool()


def start(job: Job) -> bool:
    """True if the job has ended, and false if it has paused."""
    _pool.waiting.append(job)
    if _pool.idle:
        return resume(_pool.idle.pop())
    if not _pool.nursery:
        _pool.nursery = greenlet(_start_workers, _pool.root)
    return resume(_pool.nursery)


def resume(thread: greenlet) -> bool:
    report: bool | BaseException = thread.switch()
    if isinstance(report, BaseException):
        raise report
    return report


def pause(caller: greenlet) -> None:
    caller.switch(False)


def kill(threads: Iterable[greenlet | None]) -> None:
    for thread in threads:
        if thread:
            thread.parent = getcurrent()
            thread.throw(GreenletExit)


def _start_workers() -> NoReturn:
    """One each time that it is resumed, so that all begin at the same depth of the C stack.

    A greenlet's stack begins where its starter's ends: workers that started workers would pile up.
    """
    while True:
        greenlet(_work, _pool.root).switch()


def _work() -> bool | BaseException:
    idle, waiting, worker = _pool.idle, _pool.waiting, getcurrent()
    while True:
        job = waiting.pop()
        try:
            job.run()
        except GreenletExit:
            raise
        except BaseException as error:
            worker.parent = job.caller
            return error
        caller = job.caller
        del job
        if len(idle) >= _MAX_IDLE_WORKERS:
            worker.parent = caller
            return True
        idle.append(worker)
        caller.switch(True)
