"""Values written as the Rune that would make them, cut to a length."""

import re
from collections.abc import Callable, Iterable

from runa_core.rune.std.collections import Collection
from runa_core.rune.std.hash_maps import HashMap
from runa_core.rune.syntax.lexer import KEYWORDS, RESERVED_WORDS
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.scalars import quoted
from runa_core.rune.vm.values import (
    U64,
    Boxed,
    Bytes,
    Function,
    Instance,
    Obj,
    Str,
    Tuple,
    Value,
    Vec,
    type_name,
)
from runa_core.values.reference import ActorRef

NameOf = Callable[[ActorRef], str | None]

PREVIEW_LENGTH = 120
MAX_TEXT_LENGTH = 2**20
_MAX_NESTING = 100
_CUT = "…"
_CONSTANTS = {"NaN": "f64::NAN", "inf": "f64::INFINITY", "-inf": "f64::NEG_INFINITY"}
_NOT_NAMES = KEYWORDS | RESERVED_WORDS | {"_"}
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def show(
    value: Value,
    length: int = PREVIEW_LENGTH,
    hexadecimal: bool = False,
    name_of: NameOf | None = None,
) -> str:
    """Write a value in about `length` characters, in a time that does not depend on its size.

    At `MAX_TEXT_LENGTH`, which is for copying, it leaves out nothing that Rune needs to read it.
    At any other length, an actor that `name_of` knows is written as `@name`.
    """
    return _Writer(length, hexadecimal, name_of).write(value)


def is_field_name(key: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(key)) and key not in _NOT_NAMES


def key_text(key: str) -> str:
    return key if is_field_name(key) else quoted(key)


class _Writer:
    """Writes one value, and leaves out the rest once its room is used up."""

    def __init__(self, room: int, hexadecimal: bool, name_of: NameOf | None) -> None:
        self._room = room
        self._hexadecimal = hexadecimal
        self._is_exact = room == MAX_TEXT_LENGTH
        self._name_of = None if self._is_exact else name_of
        self._open: list[Value] = []

    def write(self, value: Value) -> str:
        if type(value) is ActorRef and self._name_of and (name := self._name_of(value)):
            return self._spend(f"@{name}")
        if not isinstance(value, Boxed):
            return self._spend(self._primitive(value))
        if len(self._open) >= _MAX_NESTING or any(value is outer for outer in self._open):
            return _CUT
        self._open.append(value)
        try:
            return self._boxed(value)
        except AttributeError:  # how the VM marks a value that `drop` has taken
            return self._spend("<dropped>")
        finally:
            self._open.pop()

    def _primitive(self, value: Value) -> str:
        if type(value) is int:
            return f"{value:#x}" if self._hexadecimal else str(value)
        text = debug(value)
        return _CONSTANTS.get(text, text) if self._is_exact else text

    def _boxed(self, value: Boxed) -> str:
        if type(value) is Str:
            return self._literal("", value.text)
        if type(value) is U64:
            return self.write(value.value) + "u64" * self._is_exact
        if type(value) is Bytes:
            return self._literal("b", value.data[: max(self._room, 0) + 1].decode("latin-1"))
        if type(value) is Function:
            return self._spend(f"fn {value.name}")
        if isinstance(value, Vec):
            return self._items("[", map(value.at, range(value.length())), "]")
        if isinstance(value, Tuple):
            return self._items("(", value.items, ",)" if len(value.items) == 1 else ")")
        if isinstance(value, Obj):
            return self._fields("#{", ((key_text(key), part) for key, part in value.parts()))
        if isinstance(value, Instance):
            if value.form == "tuple":
                return self._items(f"{value.label}(", value.values(), ")")
            if value.form == "struct":
                return self._fields(f"{value.label} {{", value.parts())
            return self._spend(value.label)
        if isinstance(value, Collection) and self._is_exact:
            opening = f"std::collections::{type_name(value)}::from_iter(["
            return self._items(opening, _members(value), "])")
        if isinstance(value, HashMap):
            pairs = ((self.write(value.original(k)), part) for k, part in value.entries.items())
            return self._fields(f"{type_name(value)} {{", pairs)
        if isinstance(value, Collection):
            return self._items(f"{type_name(value)} [", _members(value), "]")
        return self._spend(value.debug(self.write))

    def _literal(self, prefix: str, text: str) -> str:
        kept = text[: max(self._room, 8)]
        if prefix:
            body = "".join(c if " " <= c <= "~" and c not in '"\\' else _byte(c) for c in kept)
            literal = f'b"{body}"'
        else:
            literal = quoted(kept)
        return self._spend(literal if len(kept) == len(text) else literal + _CUT)

    def _items(self, opening: str, items: Iterable[Value], closing: str) -> str:
        self._spend(opening)
        return opening + self._join(("", item) for item in items) + closing

    def _fields(self, opening: str, fields: Iterable[tuple[str, Value]]) -> str:
        self._spend(opening)
        inner = self._join((f"{name}: ", part) for name, part in fields)
        return f"{opening} {inner} }}" if inner else opening + "}"

    def _join(self, parts: Iterable[tuple[str, Value]]) -> str:
        written = []
        for label, part in parts:
            if self._room <= len(label):
                written.append(_CUT)
                break
            self._room -= len(label) + 2
            written.append(label + self.write(part))
        return ", ".join(written)

    def _spend(self, text: str) -> str:
        self._room -= len(text)
        return text


def _members(collection: Collection) -> Iterable[Value]:
    if isinstance(collection, HashMap):
        return (Tuple([collection.original(key), part]) for key, part in collection.entries.items())
    return (part for _, part in collection.parts())


def _byte(char: str) -> str:
    return f"\\x{ord(char):02x}"
