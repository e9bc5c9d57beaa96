"""The keys of clients' latest sends, by which a retry is told from a new message."""

from collections import OrderedDict
from itertools import islice

MAX_KEYS = 100_000
MAX_KEY_CHARACTERS = 200


class SentKeys:
    """Maps a receiver and a key to the id of the message that was queued for them."""

    def __init__(self) -> None:
        self._ids: OrderedDict[tuple[str, str], int] = OrderedDict()
        self.count = 0
        """Rises with each key that is added, and when all are forgotten."""
        self.cleared_at = 0

    def get(self, receiver: str, key: str) -> int | None:
        return self._ids.get((receiver, key))

    def add(self, receiver: str, key: str, message_id: int) -> None:
        self._ids[receiver, key] = message_id
        self.count += 1
        if len(self._ids) > MAX_KEYS:
            self._ids.popitem(last=False)

    def clear(self) -> None:
        self._ids.clear()
        self.cleared_at = self.count = self.count + 1

    def since(self, count: int) -> list[tuple[tuple[str, str], int]]:
        """Those that were added since `count` had that value, oldest first."""
        return list(islice(reversed(self._ids.items()), self.count - count))[::-1]
