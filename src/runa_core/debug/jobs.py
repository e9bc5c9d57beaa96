"""Work that takes time, done in slices so that the host can serve others in between."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeAlias, TypeVar

from runa_core.errors import ErrorCode, ImageError

_T = TypeVar("_T")

Job: TypeAlias = Generator[None, None, _T]
"""Work that yields every few milliseconds, so that whoever drives it can serve others or cancel."""

Schedule: TypeAlias = Callable[[Callable[[], None]], object]


def finish(job: Job[_T]) -> _T:
    """Run a job to its end without a break."""
    while True:
        try:
            next(job)
        except StopIteration as end:
            result: _T = end.value
            return result


class Jobs:
    """The requests of one session that are still at work. They can be cancelled together."""

    def __init__(self) -> None:
        self._cancellations = 0

    def cancel(self) -> None:
        self._cancellations += 1

    def guard(self, job: Job[_T], is_stale: Callable[[], bool]) -> Job[_T]:
        """Run `job`, but give it up between two slices if it is cancelled or has gone stale."""
        cancellations = self._cancellations
        with closing(job):
            while True:
                try:
                    next(job)
                except StopIteration as end:
                    result: _T = end.value
                    return result
                yield
                if cancellations != self._cancellations:
                    raise ImageError(ErrorCode.CANCELLED, "cancelled")
                if is_stale():
                    raise ImageError(ErrorCode.STALE_HANDLE, "the actor has moved on")
