"""`HashMap`, the map of `std::collections`."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from runa_core.rune.std.arguments import as_pair, optional
from runa_core.rune.std.collections import Table, define_collection, key_of
from runa_core.rune.std.iterators.base import Iter, iterator_type
from runa_core.rune.std.iterators.draining import each_item
from runa_core.rune.std.iterators.sources import Indexed
from runa_core.rune.std.traits import PARTIAL_EQ, implement, implement_clone
from runa_core.rune.vm.comparison import equal
from runa_core.rune.vm.drafted import listed, pairs_of, values_of
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.types import Pair, Show, unsupported
from runa_core.rune.vm.values import ABSENT, NOTHING, RuneType, Some, Tuple, Value

_PATH = "std::collections::hash_map"


class _Entries(Indexed):
    __slots__ = ()
    rune_type = iterator_type(f"{_PATH}::Iter")


class _Keys(Indexed):
    __slots__ = ()
    rune_type = iterator_type(f"{_PATH}::Keys")


class _Values(Indexed):
    __slots__ = ()
    rune_type = iterator_type(f"{_PATH}::Values")


class HashMap(Table):
    """A map from any hashable Rune value to another, in order of insertion."""

    __slots__ = ()
    rune_type = RuneType(f"{_PATH}::HashMap")

    def get_index(self, index: Value) -> Value:
        value = self.entries.get(key_of(index), ABSENT)
        if value is ABSENT:
            raise RuneError(f"the map has no key {debug(index)[:200]}")
        return value

    def set_index(self, index: Value, value: Value) -> None:
        self.put(index, value)

    def iterate(self) -> Iter:
        return _Entries(listed(self.entries, pairs_of), self._pair, self)

    def each_pair(self, depth: int) -> Iterable[Pair]:
        entries = self.entries
        pairs: Iterable[Any] = _Entries(listed(entries, pairs_of), locked=self).each(depth)
        if type(entries) is dict and not self.originals and str not in map(type, entries):
            return pairs
        return ((self.original(key), value) for key, value in pairs)

    def _pair(self, entry: tuple[Hashable, Value]) -> Tuple:
        return Tuple([self.original(entry[0]), entry[1]])

    def equals(self, other: Value, nesting: int) -> bool:
        if type(other) is not HashMap:
            raise unsupported("==", self, other)
        if self.length() != other.length():
            return False
        burn(self.length())
        for key, ours in self.entries.items():
            theirs = other.entries.get(key, ABSENT)
            if theirs is ABSENT or not equal(ours, theirs, nesting):
                return False
        return True

    def debug(self, show: Show) -> str:
        pairs = [f"{show(self.original(key))}: {show(item)}" for key, item in self.entries.items()]
        return "{" + ", ".join(pairs) + "}"

    def parts(self) -> Iterator[tuple[str, Value]]:
        return ((debug(self.original(key)), value) for key, value in self.entries.items())


MODULES, _map = define_collection(
    _PATH,
    "A map from keys of any hashable type to values. Its items are `(key, value)` pairs.",
    HashMap,
    lambda: HashMap(),
)
MODULES[0].type(_Entries.rune_type, "An iterator over the `(key, value)` pairs of a map.")
MODULES[0].type(_Keys.rune_type, "An iterator over the keys of a map.")
MODULES[0].type(_Values.rune_type, "An iterator over the values of a map.")
implement(_map, PARTIAL_EQ)
implement_clone(_map, HashMap.copy)
_map.method(lambda table: not table.entries, "is_empty", "Whether there are no entries.")
_map.method(HashMap.clear, doc="Removes every entry.")


def map_from_iter(depth: int, pairs: Value) -> HashMap:
    """Makes a map of `(key, value)` pairs. Of those with one key, the last wins."""
    table = HashMap()
    extend(depth, table, pairs)
    return table


_map.function(map_from_iter, "from_iter")


@_map.method
def extend(depth: int, table: HashMap, pairs: Value) -> None:
    """Inserts each of some `(key, value)` pairs."""
    for pair in each_item(depth, pairs):
        key, value = as_pair(pair)
        table.put(key, value)


@_map.method
def insert(table: HashMap, key: Value, value: Value) -> Value:
    """Puts a value under `key`, and gives the one that was there, or `None`."""
    previous = table.put(key, value)
    return NOTHING if previous is ABSENT else Some(previous)


@_map.method
def get(table: HashMap, key: Value) -> Value:
    """The value under `key`, or `None`."""
    value = table.entries.get(key if type(key) is int else key_of(key), ABSENT)
    return NOTHING if value is ABSENT else Some(value)


@_map.method
def contains_key(table: HashMap, key: Value) -> bool:
    """Whether there is an entry for `key`."""
    return key_of(key) in table.entries


@_map.method
def remove(table: HashMap, key: Value) -> Value:
    """Takes out the value under `key`, or gives `None`."""
    return optional(table.remove(key))


@_map.method
def keys(table: HashMap) -> Iter:
    """An iterator over the keys, in the order of their insertion."""
    return _Keys(table.keys(), table.original, table)


@_map.method
def values(table: HashMap) -> Iter:
    """An iterator over the values, in the order of their keys' insertion."""
    return _Values(listed(table.entries, values_of), locked=table)
