"""Message ids, references and random numbers, which each actor draws from a stream of its own.

What one actor draws thus never depends on when the others ran.
"""

import base64
from collections.abc import Callable
from hashlib import blake2b
from itertools import count

from runa_core.values.reference import ActorRef

_ID_STARTS = 2**63 - 2**48
"""Ids count up from a random start below this, which leaves room for more than anyone can send."""


class Draws:
    """The stream of one owner, an actor or the image's clients, under the image's seed."""

    __slots__ = ("_count", "_key", "message_id")

    def __init__(self, seed: int, owner: str) -> None:
        self._key = f"{seed} {owner}"
        self._count = 0
        self.message_id: Callable[[], int] = count(self.below(_ID_STARTS) + 1).__next__

    def reference(self) -> ActorRef:
        # Letters and digits only, so that a double click selects it whole.
        return ActorRef("@" + base64.b64encode(self._next(), b"xy")[:21].decode())

    def below(self, bound: int) -> int:
        return int.from_bytes(self._next()) % bound

    def _next(self) -> bytes:
        self._count += 1
        return blake2b(f"{self._key} {self._count}".encode(), digest_size=16).digest()
