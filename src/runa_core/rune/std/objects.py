"""The functions of `std::object`, on `#{}` objects."""

from runa_core.rune.std.arguments import as_text, optional
from runa_core.rune.std.iterators.base import EXACT_SIZE, Iter, iterator_type
from runa_core.rune.std.iterators.sources import Indexed, ObjectIter, iterate_object
from runa_core.rune.std.traits import PARTIAL_EQ, implement, implement_clone
from runa_core.rune.vm.drafted import burn_for_copy, listed, values_of
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.limits import check_collection_length
from runa_core.rune.vm.ranges import as_index
from runa_core.rune.vm.values import U64, Obj, Str, Value

_module = Module("std::object", "Records whose keys are strings.")
MODULES = [_module]


class _Keys(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::object::Keys", EXACT_SIZE)


class _Values(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::object::Values", EXACT_SIZE)


def _entries(record: Obj) -> dict[str, Value]:
    """For a function that is about to copy them all."""
    burn_for_copy(record.entries)
    return record.entries


_module.type(ObjectIter.rune_type, "An iterator over the `(key, value)` pairs of an object.")
_module.type(_Keys.rune_type, "An iterator over the keys of an object.")
_module.type(_Values.rune_type, "An iterator over the values of an object.")
_object = _module.type(Obj.rune_type, "A record, written `#{ key: value }`. Keys keep their order.")
implement(_object, PARTIAL_EQ)
implement_clone(_object, lambda record, nesting: Obj(_entries(record).copy()))


@_object.function
def new() -> Obj:
    """Makes an empty object."""
    return Obj({})


@_object.function
def with_capacity(capacity: Value) -> Obj:
    """Makes an empty object that is meant to hold `capacity` entries."""
    check_collection_length(as_index(capacity))
    return Obj({})


@_object.method
def len_(record: Obj) -> U64:
    """How many entries there are."""
    return U64(record.length())


@_object.method
def is_empty(record: Obj) -> bool:
    """Whether there are no entries."""
    return not record.length()


@_object.method
def contains_key(record: Obj, key: Value) -> bool:
    """Whether there is an entry for `key`."""
    return record.has(as_text(key))


@_object.method
def get(record: Obj, key: Value) -> Value:
    """The value under `key`, or `None`."""
    return optional(record.lookup(as_text(key)))


@_object.method
def insert(record: Obj, key: Value, value: Value) -> Value:
    """Puts a value under `key`, and gives the one that was there, or `None`."""
    name = as_text(key)
    previous = record.lookup(name)
    record.put(name, value)
    return optional(previous)


@_object.method
def remove(record: Obj, key: Value) -> Value:
    """Takes out the value under `key`, or gives `None`."""
    return optional(record.remove(as_text(key)))


@_object.method
def clear(record: Obj) -> None:
    """Removes every entry."""
    _entries(record).clear()


_object.method(iterate_object, "iter")


@_object.method
def keys(record: Obj) -> Iter:
    """An iterator over the keys that are there now."""
    return _Keys(listed(record.entries, iter), Str)


@_object.method
def values(record: Obj) -> Iter:
    """An iterator over the values that are there now."""
    return _Values(listed(record.entries, values_of))
