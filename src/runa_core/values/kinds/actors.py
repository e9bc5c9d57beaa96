"""Actor references as portable values."""

from collections.abc import Hashable
from typing import Any

from runa_core.values.kind import Convert, Kind, Reader, register
from runa_core.values.limits import NotPortable
from runa_core.values.reference import ActorRef, is_reference


class _Actor(Kind):
    tag, frozen, python = "actor", ActorRef, (ActorRef,)

    def to_content(self, value: ActorRef, part: Convert) -> str:
        return value.text

    def from_content(self, content: Any, reader: Reader) -> ActorRef:
        if not isinstance(content, str) or not is_reference(content):
            raise NotPortable("an actor reference ($actor) must be @ and 21 characters")
        return ActorRef(content)

    def from_python(self, data: ActorRef, reader: Reader) -> ActorRef:
        return self.from_content(data.text, reader)

    def hash_key(self, value: ActorRef, part: Convert) -> Hashable:
        return value


register(_Actor())
