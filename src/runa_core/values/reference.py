"""Actor references."""

from __future__ import annotations

import re
from typing import Any

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.rune.vm.types import Boxed, RuneType, Show, unsupported

REFERENCE = re.compile(r"@[A-Za-z0-9_-]{21}")


class ActorRef(Boxed):
    """The address of an actor, or the one-shot address of an ask. It is a Rune value as it is."""

    __slots__ = ("text",)
    rune_type = RuneType("runa::Actor")

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def parse(cls, text: str) -> ActorRef:
        if not is_reference(text):
            raise ImageError(
                ErrorCode.INVALID_VALUE,
                f"{quote(text)} is not an actor reference, which is @ and 21 characters",
            )
        return cls(text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ActorRef) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"ActorRef({self.text!r})"

    def equals(self, other: Any, nesting: int) -> bool:
        if type(other) is not ActorRef:
            raise unsupported("==", self, other)
        return self.text == other.text

    def hash_key(self, nesting: int) -> ActorRef:
        return self

    def display(self) -> str:
        return self.text

    def debug(self, show: Show) -> str:
        return self.text

    def invalidate(self) -> None:
        """Committed state shares this object, so `drop` must leave it alone."""


def is_reference(text: str) -> bool:
    return REFERENCE.fullmatch(text) is not None
