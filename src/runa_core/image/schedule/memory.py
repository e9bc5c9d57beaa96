"""Keeping handlers from using up the memory of the process that they share."""

from collections import Counter
from collections.abc import Callable

FAILING_PERCENT = 75
"""Past this share of the memory, an actor that goes on taking more fails."""
GRACE_BYTES = 4 * 1024 * 1024
"""How much more. A process grows in steps, and a frugal actor may happen to cause one."""
HALTING_PERCENT = 85
"""Past this share the growth comes from too many actors to blame one, and the host stops them."""
_FUEL_BETWEEN_LOOKS = 20_000


class MemoryGuard:
    """`gauge` gives the bytes in use and the bytes there are. Only a host can supply it."""

    def __init__(self, gauge: Callable[[], tuple[int, int]]) -> None:
        self._gauge = gauge
        self._unwatched = 0
        self._halted_at = 0
        self._taken: Counter[int] = Counter()
        self.is_short = False
        self.must_halt = False
        """The host clears it, once it has acted."""

    def note_work(self, fuel: int) -> None:
        self._unwatched += fuel
        if self._unwatched >= _FUEL_BETWEEN_LOOKS:
            self._unwatched = 0
            used, room = self._gauge()
            self.is_short = 100 * used > FAILING_PERCENT * room
            if not self.is_short:
                self._taken.clear()
            # Python seldom gives memory back, so only new growth counts after a halt.
            if 100 * used > HALTING_PERCENT * room and used > self._halted_at:
                self._halted_at, self.must_halt = used, True

    def used(self) -> int:
        return self._gauge()[0]

    def is_to_blame(self, actor_order: int, used_before: int) -> bool:
        """After a slice that began while memory was short."""
        used, room = self._gauge()
        if used <= used_before or 100 * used <= FAILING_PERCENT * room:
            return False
        self._taken[actor_order] += used - used_before
        return self._taken[actor_order] > GRACE_BYTES

    def describe(self) -> str:
        used, room = self._gauge()
        return f"out of memory: the image uses {used >> 20:,} of the {room >> 20:,} MiB it can have"
