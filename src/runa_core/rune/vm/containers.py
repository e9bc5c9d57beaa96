"""Vectors, tuples and objects.

The `items` or `entries` of a large one that came from an actor's state or a message are a draft;
see `drafted`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Final, cast

from runa_core.rune.vm.comparison import compare_items, equal, equal_items, hash_items
from runa_core.rune.vm.drafted import Draft, burn_for_copy
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import burn, current
from runa_core.rune.vm.limits import (
    MAX_CALL_DEPTH,
    MAX_COLLECTION_LENGTH,
    NATIVE_CALL_DEPTH,
    check_collection_length,
    stack_overflow,
)
from runa_core.rune.vm.ranges import AnyRange, as_index
from runa_core.rune.vm.scalars import quoted
from runa_core.rune.vm.strings import Str, out_of_range, slice_bounds
from runa_core.rune.vm.types import TUPLE, Boxed, Pair, RuneType, Show, Value, unsupported

ABSENT: Final = cast(Value, object())
"""Stands for no value at all, since `None` is Rune's `()`."""

_SHIFTS_PER_FUEL = 512


def equals_iterable(left: Boxed, items: Sequence[Value], other: Value, nesting: int) -> bool:
    """A sequence equals anything that can be iterated to give equal items."""
    if other is None:
        return not items
    if not isinstance(other, Boxed) or type(other).each is Boxed.each:
        raise unsupported("==", left, other)
    # An iterator may call back into Rune, and only the stack knows the call depth here.
    depth = sum(frame.depth for frame in current().frames(1)) + NATIVE_CALL_DEPTH
    if depth > MAX_CALL_DEPTH:
        raise stack_overflow()
    theirs = iter(other.each(depth))
    for item in items:
        burn(1)
        if (found := next(theirs, ABSENT)) is ABSENT or not equal(item, found, nesting):
            return False
    return next(theirs, ABSENT) is ABSENT


def _changed_in_a_loop() -> RuneError:
    return RuneError("a vector cannot be changed while it is being iterated")


class _Sequence(Boxed):
    """What vectors and tuples share: items that are reached by position."""

    __slots__ = ("items",)
    items: list[Value]

    def length(self) -> int:
        return len(self.items)

    def at(self, position: int) -> Value:
        """The item at a position that is known to exist."""
        return self.items[position]

    def put(self, position: int, value: Value) -> None:
        """Replace the item at a position that is known to exist."""
        self.items[position] = value

    def get_field(self, name: str) -> Value:
        return self.get_index(int(name)) if name.isdigit() else super().get_field(name)

    def set_field(self, name: str, value: Value) -> None:
        if not name.isdigit():
            super().set_field(name, value)
        self.set_index(int(name), value)

    def get_index(self, index: Value) -> Value:
        return self.at(self._position(index))

    def set_index(self, index: Value, value: Value) -> None:
        self.put(self._position(index), value)

    def _position(self, index: Value) -> int:
        position = as_index(index)
        if position >= self.length():
            raise out_of_range(position, self.length())
        return position

    def equals(self, other: Value, nesting: int) -> bool:
        if isinstance(other, _Sequence):
            return equal_items(self.items, other.items, nesting)
        return equals_iterable(self, self.items, other, nesting)

    def compare(self, other: Value, nesting: int) -> int | None:
        if other is None and self.rune_type is TUPLE:
            return 1
        if not isinstance(other, _Sequence) or other.rune_type is not self.rune_type:
            raise unsupported("<", self, other)
        return compare_items(self.items, other.items, nesting)

    def hash_key(self, nesting: int) -> Hashable:
        return hash_items(self.items, nesting)

    def parts(self) -> Iterator[tuple[str, Value]]:
        return ((str(position), self.at(position)) for position in range(self.length()))


class Vec(_Sequence):
    """A vector. `readers` counts the loops going through it, during which it cannot change."""

    __slots__ = ("readers", "reserved")
    rune_type = RuneType("std::vec::Vec")
    reserved: int

    def __init__(self, items: list[Value]) -> None:
        self.items = items
        self.readers = 0

    def check_writable(self) -> None:
        if self.readers:
            raise _changed_in_a_loop()

    def writable(self) -> list[Value]:
        """`items`, for native code that is about to change them."""
        self.check_writable()
        return self.items

    def push(self, value: Value) -> None:
        items = self.items
        if self.readers or len(items) >= MAX_COLLECTION_LENGTH:
            self.check_writable()
            check_collection_length(len(items) + 1)
        items.append(value)

    def pop(self) -> Value:
        """Remove the last item; `ABSENT` if there is none."""
        items = self.writable()
        return items.pop() if items else ABSENT

    def insert(self, position: int, value: Value) -> None:
        """Add an item at a position that is known not to be past the end."""
        check_collection_length(len(self.items) + 1)
        self._burn_for_shift(position)
        self.writable().insert(position, value)

    def remove(self, position: int) -> Value:
        """Take out the item at a position that is known to exist."""
        self._burn_for_shift(position)
        return self.writable().pop(position)

    def _burn_for_shift(self, position: int) -> None:
        fuel = (len(self.items) - position) // _SHIFTS_PER_FUEL
        if fuel and not isinstance(self.items, Draft):
            burn(fuel)

    def get_index(self, index: Value) -> Value:
        if isinstance(index, AnyRange):
            part = slice_bounds(index, self.length())
            burn(part.stop - part.start)
            return Vec([self.at(position) for position in range(part.start, part.stop)])
        return self.at(self._position(index))

    def set_index(self, index: Value, value: Value) -> None:
        self.check_writable()
        self.put(self._position(index), value)

    def each(self, depth: int) -> Iterator[Value]:
        self.readers += 1
        try:
            yield from self.items
        finally:
            self.readers -= 1

    def each_unlocked(self, depth: int) -> Iterator[Value]:
        length = self.length()
        for position in range(length):
            yield self.at(position)
            if self.length() != length:
                raise _changed_in_a_loop()

    def debug(self, show: Show) -> str:
        return "[" + ", ".join([show(item) for item in self.items]) + "]"

    def invalidate(self) -> None:
        self.writable()
        del self.items


class Tuple(_Sequence):
    """Never empty: `()` is `None`."""

    __slots__ = ()
    rune_type = TUPLE

    def __init__(self, items: list[Value]) -> None:
        self.items = items

    def each(self, depth: int) -> Iterable[Value]:
        return self.items

    def debug(self, show: Show) -> str:
        return "(" + ", ".join([show(item) for item in self.items]) + ")"


class Obj(Boxed):
    """An object. Its keys stay in order of insertion, so that a replay sees the same order."""

    __slots__ = ("entries",)
    rune_type = RuneType("std::object::Object")

    def __init__(self, entries: dict[str, Value]) -> None:
        self.entries = entries

    def length(self) -> int:
        return len(self.entries)

    def has(self, key: str) -> bool:
        return key in self.entries

    def lookup(self, key: str) -> Value:
        """The value under `key`, or `ABSENT`."""
        return self.entries.get(key, ABSENT)

    def put(self, key: str, value: Value) -> None:
        entries = self.entries
        if len(entries) >= MAX_COLLECTION_LENGTH and key not in entries:
            check_collection_length(len(entries) + 1)
        entries[key] = value

    def remove(self, key: str) -> Value:
        """Take out the value under `key`; `ABSENT` if there is none."""
        return self.entries.pop(key, ABSENT)

    def get_field(self, name: str) -> Value:
        value = self.lookup(name)
        if value is ABSENT:
            raise RuneError(f"the object has no field {quoted(name[:200], '`')}")
        return value

    def set_field(self, name: str, value: Value) -> None:
        self.put(name, value)

    def get_index(self, index: Value) -> Value:
        return self.get_field(index.text) if type(index) is Str else super().get_index(index)

    def set_index(self, index: Value, value: Value) -> None:
        if type(index) is Str:
            self.put(index.text, value)
        else:
            super().set_index(index, value)

    def each(self, depth: int) -> Iterable[Value]:
        return (Tuple([key, value]) for key, value in self.each_pair(depth))

    def each_pair(self, depth: int) -> Iterable[Pair]:
        burn_for_copy(self.entries)
        entries = self.entries.copy()
        return zip(map(Str, entries), entries.values(), strict=True)

    def equals(self, other: Value, nesting: int) -> bool:
        if not isinstance(other, Obj):
            raise unsupported("==", self, other)
        if self.length() != other.length():
            return False
        burn(self.length())
        for key, ours in self.entries.items():
            theirs = other.lookup(key)
            if theirs is ABSENT or not equal(ours, theirs, nesting):
                return False
        return True

    def debug(self, show: Show) -> str:
        entries = [f"{quoted(key)}: {show(value)}" for key, value in self.entries.items()]
        return "{" + ", ".join(entries) + "}"

    def parts(self) -> Iterator[tuple[str, Value]]:
        return iter(self.entries.items())
