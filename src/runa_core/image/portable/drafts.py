"""Drafts: the mutable Rune values through which a handler sees committed ones.

A draft makes the drafts of its children on first access, one for each slot, so a handler pays for
what it touches, and two slots that share a committed subtree never become aliases. Native code
that wants every element at once loads the draft, which from then on is an ordinary container.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from typing import Any

from runa_core.image.portable.tree import (
    CHUNK,
    CONTAINERS,
    Array,
    Record,
    SmallRecord,
    Value,
    WideRecord,
)
from runa_core.rune.vm.containers import ABSENT, Obj, Vec
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.limits import check_collection_length
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import blank

FUEL_PER_NODE = 8
"""Thawing or freezing a node takes about as long as this many instructions."""

_NEEDS_THAWING = CONTAINERS | {str}


def thaw(value: Any) -> Any:
    """A fresh Rune value. Small flat containers become plain ones, which code reads inline."""
    if type(value) is SmallRecord:
        if value.depth > 1:
            return DraftObj(value)
        draft = blank(Obj)
        draft.entries = value.fields.copy()
        if value.may_hold_text:
            entries: dict[str, Any] = draft.entries
            for key in entries:
                if type(entries[key]) is str:
                    entries[key] = Str(entries[key])
        return draft
    kind = type(value)
    if kind is str:
        return Str(value)
    if kind is Array:
        if value.depth > 1 or len(value.chunks) > 1:
            return DraftVec(value)
        return Vec([Str(item) if type(item) is str else item for item in value])
    return DraftObj(value) if kind is WideRecord else value


class DraftObj(Obj):
    """`base`, less the keys in `removed`, overlaid with `touched`; or else `loaded`."""

    __slots__ = ("base", "count", "loaded", "removed", "touched")

    def __init__(self, base: Record) -> None:
        self.base = base
        self.count = len(base)
        self.touched: dict[str, Any] = {}
        self.removed: set[str] = set()
        self.loaded: dict[str, Any] | None = None

    @property
    def entries(self) -> dict[str, Any]:
        return self._load() if self.loaded is None else self.loaded

    @entries.setter
    def entries(self, entries: dict[str, Any]) -> None:
        self.loaded = entries

    def _load(self) -> dict[str, Any]:
        # Yield only between steps that change nothing, as a debugger may edit the draft meanwhile.
        for part in self.base.parts():
            for key in part:
                self.lookup(key)
            if len(part) == CHUNK:
                burn(CHUNK * FUEL_PER_NODE)
        if self.loaded is None:
            kept = (key for key in self.base if key not in self.removed)
            self.loaded = dict.fromkeys(kept) | self.touched
        return self.loaded

    def length(self) -> int:
        return self.count if self.loaded is None else len(self.loaded)

    def has(self, key: str) -> bool:
        if self.loaded is not None:
            return key in self.loaded
        return key in self.touched or (key in self.base and key not in self.removed)

    def lookup(self, key: str) -> Any:
        if self.loaded is not None:
            return self.loaded.get(key, ABSENT)
        value = self.touched.get(key, ABSENT)
        if value is ABSENT and key not in self.removed:
            value = self.base.get(key, ABSENT)
            if value is not ABSENT:
                value = self.touched[key] = thaw(value)
        return value

    def put(self, key: str, value: Any) -> None:
        if self.loaded is not None:
            super().put(key, value)
            return
        if key not in self.touched and not self.has(key):
            check_collection_length(self.count + 1)
            self.count += 1
        self.touched[key] = value

    def remove(self, key: str) -> Any:
        if self.loaded is not None:
            return self.loaded.pop(key, ABSENT)
        value = self.lookup(key)
        if value is not ABSENT:
            del self.touched[key]
            self.count -= 1
            if key in self.base:
                self.removed.add(key)
        return value

    def keys(self) -> Iterator[str]:
        """In order, without thawing any value."""
        if self.loaded is not None:
            return iter(list(self.loaded))
        base, removed = self.base, self.removed
        added = [key for key in self.touched if key in removed or key not in base]
        return chain((key for key in base if key not in removed), added)

    def parts(self) -> Iterator[tuple[str, Any]]:
        return ((key, self.lookup(key)) for key in self.keys())

    def invalidate(self) -> None:
        del self.loaded


class DraftVec(Vec):
    """`base`, with the chunks in `owned` replaced by copies; or else `loaded`.

    An owned chunk mixes committed values, which no one has looked at yet, with Rune values. It may
    shrink to nothing or grow to any length; the commit cuts it to size.
    """

    __slots__ = ("base", "loaded", "owned", "starts")

    def __init__(self, base: Array) -> None:
        self.base = base
        self.starts = base.starts
        self.owned: dict[int, list[Any]] = {}
        self.loaded: list[Any] | None = None if base.chunks else []
        self.readers = 0

    @property
    def items(self) -> list[Any]:
        return self._load() if self.loaded is None else self.loaded

    @items.setter
    def items(self, items: list[Any]) -> None:
        self.loaded = items

    def _load(self) -> list[Any]:
        numbers = range(len(self.base.chunks))
        for number in numbers:
            chunk = self._own(number)
            chunk[:] = map(thaw, chunk)
            if number:
                burn(CHUNK * FUEL_PER_NODE)
        if self.loaded is None:
            self.loaded = list(chain.from_iterable(self.owned[number] for number in numbers))
        return self.loaded

    def _own(self, number: int) -> list[Any]:
        chunk = self.owned.get(number)
        if chunk is None:
            chunk = self.owned[number] = self.base.chunks[number].copy()
        return chunk

    def _locate(self, position: int) -> tuple[int, int]:
        """The chunk and the offset in it. The end of the vector is in the last chunk."""
        starts = self.starts
        number = bisect_right(starts, position, 0, len(starts) - 1) - 1
        return number, position - starts[number]

    def _resize(self, number: int, change: int) -> None:
        if self.starts is self.base.starts:
            self.starts = self.starts.copy()
        self.starts[number + 1 :] = [start + change for start in self.starts[number + 1 :]]

    def length(self) -> int:
        return self.starts[-1] if self.loaded is None else len(self.loaded)

    def at(self, position: int) -> Any:
        if self.loaded is not None:
            return self.loaded[position]
        number, offset = self._locate(position)
        item: Value = (self.owned.get(number) or self.base.chunks[number])[offset]
        if type(item) in _NEEDS_THAWING:
            item = self._own(number)[offset] = thaw(item)
        return item

    def put(self, position: int, value: Any) -> None:
        if self.loaded is not None:
            self.loaded[position] = value
        else:
            number, offset = self._locate(position)
            self._own(number)[offset] = value

    def insert(self, position: int, value: Any) -> None:
        self.check_writable()
        check_collection_length(self.length() + 1)
        if self.loaded is not None:
            self.loaded.insert(position, value)
        else:
            number, offset = self._locate(position)
            self._own(number).insert(offset, value)
            self._resize(number, 1)

    def remove(self, position: int) -> Any:
        self.check_writable()
        if self.loaded is not None:
            return self.loaded.pop(position)
        number, offset = self._locate(position)
        self._resize(number, -1)
        return thaw(self._own(number).pop(offset))

    def push(self, value: Any) -> None:
        self.insert(self.length(), value)

    def pop(self) -> Any:
        self.check_writable()
        return self.remove(self.length() - 1) if self.length() else ABSENT

    def each(self, depth: int) -> Iterator[Any]:
        self.readers += 1
        try:
            for number, shared in enumerate(self.base.chunks if self.loaded is None else ()):
                chunk = self.owned.get(number, shared)
                if not _NEEDS_THAWING.isdisjoint(map(type, chunk)):
                    chunk = self._own(number)
                    chunk[:] = map(thaw, chunk)
                yield from chunk
                if self.loaded is not None:
                    yield from self.loaded[self.starts[number + 1] :]
                    return
            yield from self.loaded or ()
        finally:
            self.readers -= 1

    def invalidate(self) -> None:
        self.check_writable()
        del self.loaded
