"""What actors have logged, kept also when they are gone."""

from collections import OrderedDict, deque
from collections.abc import Iterator, Sequence
from itertools import takewhile

from runa_core.image.turn.logs import LogEntry

MAX_ENTRIES_OF_AN_ACTOR = 1_000
MAX_ENTRIES = 50_000
MAX_CHARACTERS = 32 * 1024 * 1024


class Logbook:
    """The latest entries. Each actor has a bound too, so that a noisy one drowns no other."""

    def __init__(self) -> None:
        self._entries: OrderedDict[int, LogEntry] = OrderedDict()
        self._by_actor: dict[str, deque[LogEntry]] = {}
        self._characters = 0
        self.latest = 0
        """The sequence number of the newest entry."""

    def __reversed__(self) -> Iterator[LogEntry]:
        return reversed(self._entries.values())

    def of(self, actor: str) -> Sequence[LogEntry]:
        return self._by_actor.get(actor, ())

    def since(self, sequence: int) -> list[LogEntry]:
        """The entries after that one, oldest first."""
        return list(takewhile(lambda entry: entry.sequence > sequence, reversed(self)))[::-1]

    def add(self, entry: LogEntry) -> Sequence[LogEntry]:
        """Take the newest entry, and give all that are kept of its actor."""
        own = self._by_actor.get(entry.actor)
        if own is None:
            own = self._by_actor[entry.actor] = deque()
        own.append(entry)
        self.latest = entry.sequence
        self._entries[entry.sequence] = entry
        self._characters += len(entry.text)
        if len(own) > MAX_ENTRIES_OF_AN_ACTOR:
            self._drop_oldest(entry.actor)
        while len(self._entries) > MAX_ENTRIES or self._characters > MAX_CHARACTERS:
            self._drop_oldest(next(iter(self._entries.values())).actor)
        return own

    def _drop_oldest(self, actor: str) -> None:
        own = self._by_actor[actor]
        self._characters -= len(self._entries.pop(own.popleft().sequence).text)
        if not own:
            del self._by_actor[actor]
