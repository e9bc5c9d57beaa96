"""`HashSet`, the set of `std::collections`."""

from collections.abc import Hashable, Iterable, Iterator

from runa_core.rune.std.arguments import of_type
from runa_core.rune.std.collections import Table, define_collection, key_of
from runa_core.rune.std.iterators.base import EXACT_SIZE, Iter, iterator_type
from runa_core.rune.std.iterators.draining import each_item
from runa_core.rune.std.iterators.sources import Indexed
from runa_core.rune.std.traits import PARTIAL_EQ, implement, implement_clone
from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.types import Show, unsupported
from runa_core.rune.vm.values import ABSENT, RuneType, Value

_PATH = "std::collections::hash_set"


class _Members(Indexed):
    __slots__ = ()
    rune_type = iterator_type(f"{_PATH}::Iter", EXACT_SIZE)


class _Difference(Indexed):
    __slots__ = ()
    rune_type = iterator_type(f"{_PATH}::Difference")


class _Intersection(Indexed):
    __slots__ = ()
    rune_type = iterator_type(f"{_PATH}::Intersection")


class _Union(Indexed):
    __slots__ = ()
    rune_type = iterator_type(f"{_PATH}::Union")


class HashSet(Table):
    __slots__ = ()
    rune_type = RuneType(f"{_PATH}::HashSet")

    def iterate(self) -> Iter:
        return _Members(self.keys(), self.original, self)

    def members(self, keys: Iterable[Hashable]) -> list[Value]:
        burn(self.length())
        return [self.original(key) for key in keys]

    def equals(self, other: Value, nesting: int) -> bool:
        if type(other) is not HashSet:
            raise unsupported("==", self, other)
        burn_bulk(self.length())
        return self.entries.keys() == other.entries.keys()

    def debug(self, show: Show) -> str:
        return "{" + ", ".join([show(self.original(key)) for key in self.entries]) + "}"

    def parts(self) -> Iterator[tuple[str, Value]]:
        return ((str(position), self.original(key)) for position, key in enumerate(self.entries))


MODULES, _set = define_collection(
    _PATH,
    "A set of values of any hashable type, in order of insertion.",
    HashSet,
    lambda: HashSet(),
)
MODULES[0].type(_Members.rune_type, "An iterator over the members of a set.")
MODULES[0].type(_Difference.rune_type, "The iterator that `difference` gives.")
MODULES[0].type(_Intersection.rune_type, "The iterator that `intersection` gives.")
MODULES[0].type(_Union.rune_type, "The iterator that `union` gives.")
implement(_set, PARTIAL_EQ)
implement_clone(_set, HashSet.copy)
_set.method(lambda members: not members.entries, "is_empty", "Whether there are no members.")
_set.method(HashSet.clear, doc="Removes every member.")


def set_from_iter(depth: int, values: Value) -> HashSet:
    """Makes a set of the items of something iterable."""
    members = HashSet()
    extend(depth, members, values)
    return members


_set.function(set_from_iter, "from_iter")


@_set.method
def extend(depth: int, members: HashSet, values: Value) -> None:
    """Inserts each item of something iterable."""
    for value in each_item(depth, values):
        members.put(value, None)


@_set.method
def insert(members: HashSet, value: Value) -> bool:
    """Adds a value, and tells whether it was new."""
    return members.put(value, None) is ABSENT


@_set.method
def remove(members: HashSet, value: Value) -> bool:
    """Takes out a value, and tells whether it was there."""
    return members.remove(value) is not ABSENT


@_set.method
def contains(members: HashSet, value: Value) -> bool:
    """Whether a value is in the set."""
    return key_of(value) in members.entries


def _only_in(members: HashSet, other: Value) -> list[Value]:
    theirs = of_type(other, HashSet).entries
    return members.members([key for key in members.entries if key not in theirs])


@_set.method
def difference(members: HashSet, other: Value) -> Iter:
    """An iterator over the members that `other` lacks."""
    return _Difference(_only_in(members, other))


@_set.method
def intersection(members: HashSet, other: Value) -> Iter:
    """An iterator over the members that `other` has too."""
    fewer, more = sorted([members, of_type(other, HashSet)], key=HashSet.length)
    return _Intersection(fewer.members([key for key in fewer.entries if key in more.entries]))


@_set.method
def union(members: HashSet, other: Value) -> Iter:
    """An iterator over the values that are in either set, each once."""
    theirs = _only_in(of_type(other, HashSet), members)
    return _Union(members.members(members.keys()) + theirs)
