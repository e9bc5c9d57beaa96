"""The six forms of range."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from runa_core.rune.vm.comparison import compare_items, equal_items
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.limits import I64_MAX, U64_MAX
from runa_core.rune.vm.scalars import U64, Char, as_i64, as_u64
from runa_core.rune.vm.types import Boxed, RuneType, Show, Value, expected, type_name, unsupported

_SURROGATES = range(0xD800, 0xE000)
_CHAR_COUNT = 0x110000 - len(_SURROGATES)


def _char_number(char: str) -> int:
    """Its place among the chars, which leave out the surrogates."""
    return ord(char) - len(_SURROGATES) * (ord(char) >= _SURROGATES.stop)


def _numbered_char(number: int) -> Char:
    return Char(chr(number + len(_SURROGATES) * (number >= _SURROGATES.start)))


def as_index(value: Value) -> int:
    """An i64 or a u64 as a position, which is never negative."""
    if type(value) is U64:
        return value.value
    if type(value) is not int:
        raise expected("i64", value)
    if value < 0:
        raise RuneError(f"an index or a length cannot be negative, but this is {value}")
    return value


class AnyRange(Boxed):
    """A range of any form. A bound that is not among the form's `fields` holds `None`."""

    __slots__ = ("end", "start")
    fields: ClassVar[tuple[str, ...]]
    inclusive: ClassVar[bool] = False

    def __init__(self, start: Value = None, end: Value = None) -> None:
        self.start = start
        self.end = end

    def bounds(self, length: int) -> tuple[int, int] | None:
        """The part of a sequence that this range names, or `None` if it lies outside."""
        start = as_index(self.start) if "start" in self.fields else 0
        end = as_index(self.end) + self.inclusive if "end" in self.fields else length
        return (start, end) if start <= end <= length else None

    def get_field(self, name: str) -> Value:
        return getattr(self, name) if name in self.fields else super().get_field(name)

    def set_field(self, name: str, value: Value) -> None:
        if name not in self.fields:
            super().set_field(name, value)
        setattr(self, name, value)

    def each(self, depth: int) -> Iterable[Value]:
        numbers, convert = self.steps()
        return numbers if convert is None else map(convert, numbers)

    def steps(self) -> tuple[range, Callable[[int], Value] | None]:
        """The items as numbers, and what makes a value of each. The start decides their type."""
        if "start" not in self.fields:
            raise RuneError(f"`{type_name(self)}` cannot be iterated: it has no start")
        start, end = self.start, self.end
        bounded = "end" in self.fields
        if not bounded or type(end) in (int, U64):
            if type(start) is int:
                return range(start, as_i64(end) + self.inclusive if bounded else I64_MAX + 1), None
            if type(start) is U64:
                stop = as_u64(end) + self.inclusive if bounded else U64_MAX + 1
                return range(start.value, stop), U64
        if type(start) is Char and (not bounded or type(end) is Char):
            stop = _char_number(end.text) + self.inclusive if type(end) is Char else _CHAR_COUNT
            return range(_char_number(start.text), stop), _numbered_char
        raise RuneError(f"a range of `{self.debug(type_name)}` cannot be iterated")

    def equals(self, other: Value, nesting: int) -> bool:
        if type(other) is not type(self):
            raise unsupported("==", self, other)
        return equal_items((self.start, self.end), (other.start, other.end), nesting)

    def compare(self, other: Value, nesting: int) -> int | None:
        if type(other) is not type(self):
            raise unsupported("<", self, other)
        return compare_items((self.start, self.end), (other.start, other.end), nesting)

    def debug(self, show: Show) -> str:
        start = show(self.start) if "start" in self.fields else ""
        end = show(self.end) if "end" in self.fields else ""
        return start + ("..=" if self.inclusive else "..") + end

    def parts(self) -> Iterator[tuple[str, Value]]:
        return ((name, getattr(self, name)) for name in self.fields)


class Range(AnyRange):
    __slots__ = ()
    rune_type = RuneType("std::ops::Range")
    fields = ("start", "end")


class RangeInclusive(AnyRange):
    __slots__ = ()
    rune_type = RuneType("std::ops::RangeInclusive")
    fields = ("start", "end")
    inclusive = True


class RangeFrom(AnyRange):
    __slots__ = ()
    rune_type = RuneType("std::ops::RangeFrom")
    fields = ("start",)


class RangeTo(AnyRange):
    __slots__ = ()
    rune_type = RuneType("std::ops::RangeTo")
    fields = ("end",)


class RangeToInclusive(AnyRange):
    __slots__ = ()
    rune_type = RuneType("std::ops::RangeToInclusive")
    fields = ("end",)
    inclusive = True


class RangeFull(AnyRange):
    __slots__ = ()
    rune_type = RuneType("std::ops::RangeFull")
    fields = ()
