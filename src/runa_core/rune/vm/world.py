"""Chance and time, which `rand` and `time` get from whoever runs the code."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.futures import wait_until
from runa_core.rune.vm.invocation import current


@runtime_checkable
class World(Protocol):
    """A host that has a clock and a source of seeds. Times are in nanoseconds."""

    def seed(self) -> int: ...
    def now(self) -> int:
        """It never goes back."""

    def sleep_until(self, time: int) -> None:
        """Block as a future does, so that others go on meanwhile."""


def world() -> World:
    host = current().host
    if not isinstance(host, World):
        raise RuneError("there is no clock and no source of random numbers here")
    return host


class Sleepers:
    """The sleeps of one invocation, for a host that has no scheduler."""

    def __init__(self, now: Callable[[], int]) -> None:
        self._now = now
        self._earliest: int | None = None

    def sleep_until(self, time: int) -> None:
        def is_due() -> bool:
            if self._now() >= time:
                return True
            self._earliest = time if self._earliest is None else min(self._earliest, time)
            return False

        wait_until(is_due)

    def take_next(self) -> int | None:
        """When an invocation that is waiting should run again; None if it is not asleep."""
        earliest, self._earliest = self._earliest, None
        return earliest
