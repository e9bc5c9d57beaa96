"""What has happened in the image lately. Readers keep their own place, so none can stall it."""

from collections import deque
from itertools import islice
from typing import NamedTuple, TypeAlias

from runa_core.values.reference import ActorRef

MAX_EVENTS = 10_000

_Row: TypeAlias = tuple[int, str, ActorRef | None, int | None, str | None]


class Event(NamedTuple):
    sequence: int
    time: int
    kind: str
    actor: ActorRef | None
    message_id: int | None
    detail: str | None


class Events:
    __slots__ = ("cursor", "rows")

    def __init__(self) -> None:
        self.cursor = 0
        """The sequence number of the latest event."""
        self.rows: deque[_Row] = deque(maxlen=MAX_EVENTS)
        """Bare tuples, since every message writes two and few are ever read."""

    def since(self, cursor: int) -> tuple[list[Event], int]:
        """The events after `cursor`, and how many of them are no longer kept."""
        wanted = max(self.cursor - cursor, 0)
        rows = list(islice(reversed(self.rows), wanted))
        first = self.cursor - len(rows) + 1
        events = [Event(number, *row) for number, row in enumerate(reversed(rows), first)]
        return events, wanted - len(rows)
