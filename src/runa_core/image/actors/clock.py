"""The image's time, in milliseconds, and what is due when."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Hashable

_VIRTUAL_EPOCH_MS = 946_684_800_000
"""The start of the year 2000, from which an image with no host counts the time of day."""


class Alarm:
    __slots__ = ("action", "due")

    def __init__(self, due: int, action: Callable[[], None]) -> None:
        self.due = due
        self.action: Callable[[], None] | None = action
        """None once it has rung or been cancelled."""


class Clock:
    """Keeps the time and rings alarms. It moves only when it is told to."""

    def __init__(self) -> None:
        self.now = 0
        self.time_of_day: Callable[[], int] = lambda: _VIRTUAL_EPOCH_MS + self.now
        """In milliseconds since 1970. A host puts the real time here."""
        self.freezers: set[Hashable] = set()
        """The debug sessions that keep it from moving."""
        self.alarms: list[tuple[int, int, Alarm]] = []
        self._order = 0
        self._cancelled = 0

    def at(self, due: int, action: Callable[[], None]) -> Alarm:
        """Alarms that are due together ring in the order in which they were set."""
        alarm = Alarm(due, action)
        self._order += 1
        heapq.heappush(self.alarms, (due, self._order, alarm))
        return alarm

    def cancel(self, alarm: Alarm | None) -> None:
        if alarm is None or alarm.action is None:
            return
        alarm.action = None
        self._cancelled += 1
        if 2 * self._cancelled > len(self.alarms):
            self.alarms[:] = [row for row in self.alarms if row[2].action]
            heapq.heapify(self.alarms)
            self._cancelled = 0

    def next_due(self) -> int | None:
        alarms = self.alarms
        while alarms and alarms[0][2].action is None:
            heapq.heappop(alarms)
            self._cancelled -= 1
        return alarms[0][0] if alarms else None

    def move_to(self, time: int) -> None:
        """Never goes back. Rings what is due by then."""
        self.now = now = max(self.now, time)
        while (due := self.next_due()) is not None and due <= now:
            alarm = heapq.heappop(self.alarms)[2]
            action, alarm.action = alarm.action, None
            assert action
            action()
