"""`std::vec`, `std::tuple` and `std::slice`."""

from collections.abc import Callable

from runa_core.rune.std.capacity import add_capacity, capacity_of
from runa_core.rune.std.iterators.draining import drain
from runa_core.rune.std.iterators.sources import SLICE_ITER, into_iter, iterate_vector
from runa_core.rune.std.sorting import sorted_by, sorted_naturally
from runa_core.rune.std.traits import ORDERED, clone_part, implement, implement_clone
from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.drafted import burn_for_copy
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.limits import check_collection_length
from runa_core.rune.vm.ranges import as_index
from runa_core.rune.vm.strings import out_of_range
from runa_core.rune.vm.types import TUPLE
from runa_core.rune.vm.values import (
    ABSENT,
    NOTHING,
    U64,
    AnyRange,
    Boxed,
    Some,
    Tuple,
    Value,
    Vec,
    callback,
)

_vectors = Module("std::vec", "Growable lists.")
_tuples = Module("std::tuple", "Lists of a fixed length.")
_slices = Module("std::slice", "Iterating over vectors and tuples.")
MODULES = [_vectors, _tuples, _slices]

_slices.type(SLICE_ITER, "An iterator over the items of a vector or a tuple.")
_vec = _vectors.type(Vec.rune_type, "A growable list, written `[1, 2, 3]`.")
_tuple = _tuples.type(TUPLE, 'A list of a fixed length, written `(1, "a")`. `()` is the empty one.')


def _clone_vector(vector: Vec, nesting: int) -> Vec:
    burn_for_copy(vector.items)
    return Vec(vector.items.copy())


def _clone_tuple(value: Tuple | None, nesting: int) -> Tuple | None:
    if value is None:
        return None
    burn(len(value.items))
    return Tuple([clone_part(item, nesting) for item in value.items])


implement(_vec, *ORDERED)
implement(_tuple, *ORDERED)
implement_clone(_vec, _clone_vector)
implement_clone(_tuple, _clone_tuple)
add_capacity(_vec, lambda: Vec([]), lambda vector: vector.length(), check_collection_length)


@_tuple.method
@_vec.method
def len_(sequence: Vec | Tuple | None) -> U64:
    """How many items there are."""
    return U64(0 if sequence is None else sequence.length())


@_tuple.method
@_vec.method
def is_empty(sequence: Vec | Tuple | None) -> bool:
    """Whether there are no items."""
    return sequence is None or not sequence.length()


@_tuple.method
@_vec.method
def get(sequence: Vec | Tuple | None, index: Value) -> Value:
    """The item at a position, or a vector of those in a range; `None` if that lies outside."""
    items = Vec([]) if sequence is None else sequence
    if isinstance(index, AnyRange):
        bounds = index.bounds(items.length())
        if bounds is None:
            return NOTHING
        burn(bounds[1] - bounds[0])
        return Some(Vec([items.at(position) for position in range(*bounds)]))
    position = as_index(index)
    return Some(items.at(position)) if position < items.length() else NOTHING


_vec.method(iterate_vector, "iter")
_tuple.method(into_iter, "iter", "An iterator over the items.")


@_vec.method
def push(vector: Vec, value: Value) -> None:
    """Adds an item at the end."""
    vector.push(value)


@_vec.method
def pop(vector: Vec) -> Value:
    """Takes the last item, or gives `None` if there is none."""
    item = vector.pop()
    return NOTHING if item is ABSENT else Some(item)


@_vec.method
def insert(vector: Vec, index: Value, value: Value) -> None:
    """Puts an item at a position, moving those after it along."""
    position, length = as_index(index), vector.length()
    if position > length:
        raise out_of_range(position, length)
    vector.insert(position, value)


@_vec.method
def remove(vector: Vec, index: Value) -> Value:
    """Takes out the item at a position, closing the gap. Fails if there is none."""
    position, length = as_index(index), vector.length()
    if position >= length:
        raise out_of_range(position, length)
    return vector.remove(position)


@_vec.method
def clear(vector: Vec) -> None:
    """Removes every item."""
    items = vector.writable()
    vector.reserved = capacity_of(vector, len(items))
    items.clear()


@_vec.method
def extend(depth: int, vector: Vec, items: Value) -> None:
    """Adds every item of something iterable at the end."""
    added = drain(depth, items)
    check_collection_length(vector.length() + len(added))
    vector.writable().extend(added)


@_vec.method
def resize(vector: Vec, length: Value, filler: Value) -> None:
    """Cuts the vector to a length, or fills it up to that with clones of `filler`."""
    wanted, items = as_index(length), vector.writable()
    check_collection_length(wanted)
    del items[wanted:]
    missing = wanted - len(items)
    if isinstance(filler, Boxed):
        for _ in range(missing):
            burn(1)
            items.append(clone_part(filler, 0))
    else:
        burn_bulk(missing)
        items.extend([filler] * missing)


def _sort(vector: Vec, arrange: Callable[[list[Value]], list[Value]]) -> None:
    items = vector.writable()
    vector.readers += 1
    try:
        items[:] = arrange(list(items))
    finally:
        vector.readers -= 1


@_vec.method
def sort(vector: Vec) -> None:
    """Sorts the items in place, least first. Equal items keep their order."""
    _sort(vector, sorted_naturally)


@_vec.method
def sort_by(depth: int, vector: Vec, compare: Value) -> None:
    """Sorts in place by `compare(a, b)`, which gives an `Ordering`. Ties keep their order."""
    code = callback(compare, 2)
    _sort(vector, lambda items: sorted_by(depth, items, code))
