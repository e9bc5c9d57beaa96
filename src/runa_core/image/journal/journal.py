"""The recent turns of an image, from which each can be run again."""

from collections import deque
from collections.abc import Iterable, Iterator
from weakref import WeakValueDictionary

from runa_core.image.turn.turn import Turn

MAX_JOURNAL_TURNS = 10_000
MAX_JOURNAL_BYTES = 64 * 1024 * 1024
OWN_TURNS = 100
"""How many of its latest turns a living actor may keep beyond the journal's window."""
TURN_BYTES = 2_000
"""What a turn may keep alive without being charged. The bound on their number covers that."""
ANSWER_BYTES = 128


class Tally:
    """How many turns one actor has begun, and which was its latest."""

    __slots__ = ("count", "latest")

    def __init__(self) -> None:
        self.count = 0
        self.latest: int | None = None

    def end(self) -> None:
        """Note that the actor is gone, so that none of its turns counts as recent."""
        self.count += OWN_TURNS


class Journal:
    """The latest turns, oldest first, bounded in number and in bytes.

    A turn that falls off the end, but is among its own actor's latest, moves to a reserve with the
    same bounds. That forgets the longest histories first, so busy actors do not push out a quiet
    one's.
    """

    def __init__(self) -> None:
        self._turns: dict[int, Turn] = {}
        self._window: deque[tuple[Tally, int]] = deque()
        """For each of the latest turns, its actor's tally and what that counted then."""
        self._reserve: list[tuple[Tally, int, int]] = []
        """Like the window, with each turn's id."""
        self._reserve_bytes = 0
        self._evidence: WeakValueDictionary[int, Turn] = WeakValueDictionary()
        self._costs: dict[int, int] = {}
        """An estimate of the bytes that only the journal keeps alive, by turn."""
        self.latest = 0
        """The id of the newest turn. Ids have no gaps."""
        self.bytes = 0
        self.max_turns = MAX_JOURNAL_TURNS
        self.max_bytes = MAX_JOURNAL_BYTES

    def __iter__(self) -> Iterator[Turn]:
        return iter(self._turns.values())

    def __reversed__(self) -> Iterator[Turn]:
        return reversed(self._turns.values())

    def __len__(self) -> int:
        return len(self._turns)

    @property
    def dropped(self) -> int:
        """How many turns have been forgotten."""
        return self.latest - len(self._turns)

    def get(self, number: int | None) -> Turn | None:
        return None if number is None else self._turns.get(number) or self._evidence.get(number)

    def known(self) -> Iterator[Turn]:
        """Its own turns, newest first, and then likewise those that only explain a failure."""
        yield from reversed(self._turns.values())
        kept = [turn for turn in self._evidence.values() if turn.id not in self._turns]
        yield from sorted(kept, key=lambda turn: -turn.id)

    def previous(self, turn: Turn) -> Turn | None:
        """The same actor's turn before this one."""
        return self.get(turn.previous)

    def handling(self, message_id: int) -> list[Turn]:
        """Each attempt at that message."""
        found = (turn for turn in self.known() if turn.message and turn.message.id == message_id)
        return sorted(found, key=lambda turn: turn.id)

    def add(self, turn: Turn, tally: Tally) -> None:
        """Take a turn whose id is the next after `latest`."""
        self.latest = tally.latest = number = turn.id
        tally.count = count = tally.count + 1
        self._turns[number] = turn
        self._window.append((tally, count))
        if len(self._window) > self.max_turns:
            self._shift()

    def replace(self, turn: Turn) -> None:
        """Put a turn in the place of the one with its id."""
        (self._turns if turn.id in self._turns else self._evidence)[turn.id] = turn

    def keep(self, turns: Iterable[Turn]) -> None:
        """Let `get` find these turns for as long as anything else holds them."""
        self._evidence.update((turn.id, turn) for turn in turns)

    def take_evidence(self, turns: list[Turn]) -> None:
        """Keep stored turns, whose ids are the next after `latest`, before any turn has run."""
        assert not self._window
        self.keep(turns)
        self.latest = turns[-1].id

    def cost(self, turn: Turn) -> int:
        return max(self._costs.get(turn.id, 0), TURN_BYTES)

    def charge(self, number: int, cost: int) -> None:
        """Count more bytes against a turn, and drop the oldest to make room."""
        if number > self.latest - len(self._window):
            self._costs[number] = self._costs.get(number, 0) + cost
            self.bytes += cost
            while self.bytes > self.max_bytes:
                self._shift()

    def _shift(self) -> None:
        """Move the oldest turn out of the window: to the reserve, or else out of the journal."""
        tally, count = self._window.popleft()
        left, later = len(self._window), tally.count - count
        number = self.latest - left
        # If its own actor's turns have pushed it out, as very large ones do, it has had its share.
        if later >= OWN_TURNS or 2 * later >= left:
            del self._turns[number]
            self.bytes -= self._costs.pop(number, 0)
            return
        cost = self._costs.get(number, 0)
        self.bytes -= cost
        self._reserve_bytes += cost
        self._reserve.append((tally, count, number))
        if len(self._reserve) > self.max_turns or self._reserve_bytes > self.max_bytes:
            self._thin_reserve()

    def _thin_reserve(self) -> None:
        """Free half of it, so that this is rare. The longest histories lose their oldest turns."""
        reserve = self._reserve
        reserve.sort(key=lambda row: row[1] - row[0].count)
        reserve.reverse()  # not `reverse=True`, which among equals would drop the newest
        while 2 * len(reserve) > self.max_turns or 2 * self._reserve_bytes > self.max_bytes:
            number = reserve.pop()[2]
            del self._turns[number]
            self._reserve_bytes -= self._costs.pop(number, 0)
