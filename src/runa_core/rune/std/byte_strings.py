"""The functions of `std::bytes`, on byte strings."""

from runa_core.rune.std.arguments import as_text, of_type
from runa_core.rune.std.capacity import add_capacity, capacity_of
from runa_core.rune.std.iterators.draining import drain, each_item
from runa_core.rune.std.iterators.sources import Indexed
from runa_core.rune.std.traits import ORDERED, implement, implement_clone
from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.limits import check_collection_length, check_string_length
from runa_core.rune.vm.ranges import as_index
from runa_core.rune.vm.strings import as_byte, out_of_range
from runa_core.rune.vm.values import NOTHING, U64, Bytes, Some, Value, Vec

_module = Module("std::bytes", "Sequences of bytes.")
MODULES = [_module]


def _clone(data: Bytes, nesting: int) -> Bytes:
    burn_bulk(len(data.data))
    return Bytes(data.data)


def _append(data: Bytes, more: bytes | bytearray) -> None:
    check_string_length(len(data.data) + len(more))
    burn_bulk(len(more))
    data.data += bytes(more)


_bytes = _module.type(Bytes.rune_type, 'A growable sequence of bytes, written `b"abc"`.')
implement(_bytes, *ORDERED)
implement_clone(_bytes, _clone)
add_capacity(
    _bytes,
    lambda: Bytes(b""),
    lambda data: len(data.data),
    check_string_length,
    "reserve",
    "reserve_exact",
    "shrink_to_fit",
)


@_bytes.function
def from_vec(depth: int, vector: Value) -> Bytes:
    """Makes bytes of a vector of integers from 0 to 255."""
    return Bytes(bytes(map(as_byte, each_item(depth, of_type(vector, Vec)))))


@_bytes.method
def as_vec(depth: int, data: Bytes) -> Vec:
    """A vector with the value of each byte."""
    check_collection_length(len(data.data))
    return Vec(drain(depth, Indexed(data.data, U64)))


@_bytes.method
def into_vec(depth: int, data: Bytes) -> Vec:
    """A vector with the value of each byte. The bytes cannot be used afterwards."""
    vector = as_vec(depth, data)
    data.invalidate()
    return vector


@_bytes.method
def len_(data: Bytes) -> U64:
    """How many bytes there are."""
    return U64(len(data.data))


@_bytes.method
def is_empty(data: Bytes) -> bool:
    """Whether there are no bytes."""
    return not data.data


@_bytes.method
def first(data: Bytes) -> Value:
    """The first byte, or `None`."""
    return Some(U64(data.data[0])) if data.data else NOTHING


@_bytes.method
def last(data: Bytes) -> Value:
    """The last byte, or `None`."""
    return Some(U64(data.data[-1])) if data.data else NOTHING


@_bytes.method
def push(data: Bytes, byte: Value) -> None:
    """Adds a byte at the end."""
    check_string_length(len(data.data) + 1)
    data.data.append(as_byte(byte))


@_bytes.method
def pop(data: Bytes) -> Value:
    """Takes the last byte, or gives `None` if there is none."""
    return Some(U64(data.data.pop())) if data.data else NOTHING


@_bytes.method
def insert(data: Bytes, index: Value, byte: Value) -> None:
    """Puts a byte at a position, moving those after it along."""
    if as_index(index) > len(data.data):
        raise out_of_range(as_index(index), len(data.data))
    check_string_length(len(data.data) + 1)
    burn_bulk(len(data.data) - as_index(index))
    data.data.insert(as_index(index), as_byte(byte))


@_bytes.method
def remove(data: Bytes, index: Value) -> U64:
    """Takes out the byte at a position, closing the gap. Fails if there is none."""
    if as_index(index) >= len(data.data):
        raise out_of_range(as_index(index), len(data.data))
    burn_bulk(len(data.data) - as_index(index))
    return U64(data.data.pop(as_index(index)))


@_bytes.method
def extend(data: Bytes, other: Value) -> None:
    """Adds other bytes at the end."""
    _append(data, of_type(other, Bytes).data)


@_bytes.method
def extend_str(data: Bytes, text: Value) -> None:
    """Adds the UTF-8 of a string at the end."""
    _append(data, as_text(text).encode())


@_bytes.method
def clear(data: Bytes) -> None:
    """Removes every byte."""
    data.reserved = capacity_of(data, len(data.data))
    data.data.clear()
