"""Messages that nobody handled, kept whole so that they can be looked at and sent again."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from runa_core.image.turn.effects import Message
from runa_core.values.tree import size_of

MAX_DEAD_LETTERS = 10_000
MAX_DEAD_LETTER_BYTES = 64 * 1024 * 1024


class DeadLetter(NamedTuple):
    message: Message
    reason: str
    receiver_name: str | None
    time: int
    """The time of day, in milliseconds since 1970."""


class DeadLetters:
    """The latest dead letters, oldest first. `on_change` hears of each that comes or goes."""

    def __init__(self, on_change: Callable[[int], None]) -> None:
        self._letters: OrderedDict[int, DeadLetter] = OrderedDict()
        self._bytes = 0
        self._on_change = on_change
        self.dropped = 0
        """How many have been forgotten to make room for later ones."""

    def __iter__(self) -> Iterator[DeadLetter]:
        return iter(self._letters.values())

    def __len__(self) -> int:
        return len(self._letters)

    def get(self, message_id: int) -> DeadLetter | None:
        return self._letters.get(message_id)

    def add(self, letter: DeadLetter) -> None:
        message = letter.message
        self.discard(message.id)
        self._letters[message.id] = letter
        self._bytes += size_of(message.value)
        self._on_change(message.id)
        while len(self._letters) > MAX_DEAD_LETTERS or self._bytes > MAX_DEAD_LETTER_BYTES:
            self.discard(next(iter(self._letters)))
            self.dropped += 1

    def discard(self, message_id: int) -> None:
        if letter := self._letters.pop(message_id, None):
            self._bytes -= size_of(letter.message.value)
            self._on_change(message_id)

    def clear(self) -> None:
        for message_id in list(self._letters):
            self.discard(message_id)
        self.dropped = 0
