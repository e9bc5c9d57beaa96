"""Committed maps and sets, whose keys are values of any hashable type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Self

from runa_core.rune.vm.layouts import Layout
from runa_core.values.limits import NODE
from runa_core.values.tree import Container, Key, Record, Value, make_record, same

NO_ENTRIES = make_record({})


class Table(Container):
    """Values by hash key, arranged as a running `HashMap` has them, so that a draft is lazy.

    An `i64` or a string is its own hash key, and `originals` has every other key by its hash key.
    `layouts` has at least the struct and variant types that occur in keys.
    """

    __slots__ = ("entries", "layouts", "originals")

    def __init__(
        self,
        entries: Record = NO_ENTRIES,
        originals: Record = NO_ENTRIES,
        layouts: frozenset[Layout] = frozenset(),
    ) -> None:
        self.entries = entries
        self.originals = originals
        self.layouts = layouts
        self.weight = entries.weight + originals.weight - NODE
        self.depth = entries.depth if entries.depth > originals.depth else originals.depth

    def key(self, hashed: Key) -> Value:
        key: Value = self.originals.get(hashed, hashed)
        return key

    def pairs(self) -> Iterator[tuple[Value, Value]]:
        return ((self.key(hashed), value) for hashed, value in self.entries.entries())

    def edited(self, removed: list[Key], written: dict[Key, tuple[Value, Value]]) -> Self:
        """A copy without some hash keys, and then with keys and values under others."""
        values = {hashed: value for hashed, (_, value) in written.items()}
        keys = {hashed: key for hashed, (key, _) in written.items() if type(key) not in (int, str)}
        originals = self.originals
        if (lost := [each for each in removed if each in originals]) or keys:
            originals = originals.edited(lost, keys)
        layouts = self.layouts.union(layouts_in(keys))
        return type(self)(self.entries.edited(removed, values), originals, layouts)

    def children(self) -> Iterable[Value]:
        return chain(self.entries.children(), self.originals.children())

    def holds_the_same(self, other: Table) -> bool:
        return same(self.entries, other.entries) and same(self.originals, other.originals)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self.pairs())!r})"


def layouts_in(hash_keys: Iterable[Key]) -> Iterator[Layout]:
    for each in hash_keys:
        if type(each) is Layout:
            yield each
        elif type(each) is tuple:
            yield from layouts_in(each)
