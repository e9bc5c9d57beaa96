"""What a portable type has to say about itself, unless it is one that JSON has.

To add one, `register` a `Kind` in a new file of `kinds`, and import that in `kinds/__init__.py`.
Natural JSON, the wire, the store, Python, freezing and thawing then all know it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from runa_core.errors import quote
from runa_core.values.json_text import DuplicateKeys
from runa_core.values.limits import (
    MAX_DEPTH,
    NODE,
    TOO_DEEP,
    Field,
    NotPortable,
    check_weight,
    text_bytes,
)
from runa_core.values.tree import Array, Compound, Container, Record, Value, weight_of

_T = TypeVar("_T")

Convert: TypeAlias = Callable[[Value], Any]
"""Gives a part of a value in the form that the whole is being converted to."""


class Kind:
    """One portable type. Its *content* is the JSON that follows its tag in every form."""

    tag: str
    """Its tag on the wire and in the store. After a `$`, it is its marker in natural JSON."""
    frozen: type
    """The class of its committed values."""
    python: tuple[type, ...]
    """The classes that stand for it in a Python program."""

    def to_content(self, value: Any, part: Convert) -> Any:
        raise NotImplementedError

    def from_content(self, content: Any, reader: Reader) -> Value:
        """The content comes from outside, and may be any JSON. Raises `NotPortable`."""
        raise NotImplementedError

    def to_python(self, value: Any, part: Convert) -> Any:
        return value

    def from_python(self, data: Any, reader: Reader) -> Value:
        raise NotImplementedError

    def hash_key(self, value: Any, part: Convert) -> Hashable:
        """What the VM's `hash_key` gives for the thawed value."""
        raise NotPortable(f"a key cannot be or hold a {self.tag}")

    def in_rune(self) -> RuneForm | None:
        """How it freezes and thaws, or `None` if the Rune value is committed as it is.

        This imports what it needs of the VM itself, since a client should not have to load that.
        """
        return None

    def require(self, content: object, shape: type[_T], what: str) -> _T:
        """The content, or a piece of it, if that is of the expected JSON type."""
        if not isinstance(content, shape):
            raise NotPortable(f'"{self.tag}" takes {what}')
        check_keys(content)
        return content


KINDS: list[Kind] = []


def register(*kinds: Kind) -> None:
    KINDS.extend(kinds)


class Freezing(Protocol):
    """What a kind may ask of the `Freezer`."""

    allocated: int

    def record(self, record: Any, old: Any, levels: int) -> Record: ...
    def array(self, sequence: Any, old: Any, levels: int, cls: type[Array]) -> Array: ...
    def compound(
        self, cls: type[Compound], layout: Any, items: list[Any], old: Any, levels: int
    ) -> Compound: ...


class Thawing(Protocol):
    """What a kind may ask of the `Thawer`."""

    types: Any

    def thaw(self, value: Value) -> Any: ...
    def each(self, items: Iterable[Value]) -> list[Any]: ...
    def items(self, array: Array) -> Any: ...


class RuneForm(NamedTuple):
    """A kind's classes in the VM, `freeze(freezer, value, old, levels)` and its inverse."""

    classes: tuple[type, ...]
    freeze: Callable[[Freezing, Any, Any, int], Value]
    thaw: Callable[[Thawing, Any], Any]


class Reader:
    """Reads a value in one outside form, within the limits, and tracks the path for an error.

    `read` is that form's function for one value, which comes back here for the parts.
    """

    def __init__(
        self, read: Callable[[Any, Reader], Value], hash_key: Callable[[Value], Hashable]
    ) -> None:
        self._read = read
        self._levels = MAX_DEPTH
        self.hash_key = hash_key

    def value(self, data: object) -> Value:
        return self.within_limits(self._read(data, self))

    def within_limits(self, value: Value) -> Value:
        if isinstance(value, Container):
            check_weight(value.weight)
            if not value.fits(self._levels):
                raise NotPortable(TOO_DEEP)
        return value

    def parts(self, pairs: Iterable[tuple[Hashable, object]]) -> list[Value]:
        """The values one level down, each given with its key or position."""
        if self._levels == 0:
            raise NotPortable(TOO_DEEP)
        self._levels -= 1
        values, weight = [], NODE
        for key, data in pairs:
            try:
                values.append(self.value(data))
            except NotPortable as refusal:
                refusal.under(key)
                raise
            weight += weight_of(values[-1])
            check_weight(weight)
        self._levels += 1
        return values

    def items(self, data: Iterable[object]) -> list[Value]:
        return self.parts(enumerate(data))

    def positional(self, data: Iterable[object]) -> list[Value]:
        """Like `items`, for the fields of a tuple."""
        return self.parts((Field(position), item) for position, item in enumerate(data))

    def fields(self, data: Mapping[Any, object]) -> dict[str, Value]:
        check_keys(data)
        return dict(zip(map(_field_name, data), self.parts(data.items()), strict=True))


def _field_name(key: object) -> str:
    if not isinstance(key, str):
        raise NotPortable(f"a key must be a string, not {type(key).__name__}")
    try:
        text_bytes(key)
    except NotPortable as refusal:
        refusal.under(key)
        raise
    return str.__str__(key)  # An exact str, should this be an enum's member.


def check_keys(data: object) -> None:
    if isinstance(data, DuplicateKeys):
        raise NotPortable(f"duplicate key {quote(data.key)}")
