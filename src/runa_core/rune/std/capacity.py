"""Capacities. Python manages the memory, so a collection only remembers what it was promised."""

from collections.abc import Callable
from typing import Any, Protocol

from runa_core.rune.vm.library import NativeType
from runa_core.rune.vm.ranges import as_index
from runa_core.rune.vm.values import U64, Value


class _Reserving(Protocol):
    reserved: int


def capacity_of(collection: _Reserving, length: int) -> int:
    return max(length, getattr(collection, "reserved", 0))


def add_capacity(
    owner: NativeType,
    new: Callable[[], Any],
    length: Callable[[Any], int],
    check_length: Callable[[int], None],
    *extras: str,
) -> None:
    """Register `new`, `with_capacity`, `capacity`, and those of the other functions named."""

    def with_capacity(capacity: Value) -> Any:
        """Makes an empty one with room for at least `capacity` items."""
        collection = new()
        reserve(collection, capacity)
        return collection

    def capacity(collection: _Reserving) -> U64:
        """How many items there is room for: at least the length, and whatever was reserved."""
        return U64(capacity_of(collection, length(collection)))

    def reserve(collection: _Reserving, additional: Value) -> None:
        """Makes room for `additional` more items."""
        wanted = length(collection) + as_index(additional)
        check_length(wanted)
        collection.reserved = capacity_of(collection, wanted)

    def shrink_to_fit(collection: _Reserving) -> None:
        """Gives up the room that is not in use."""
        collection.reserved = 0

    owner.function(new, "new", f"Makes an empty `{owner.name}`.")
    owner.function(with_capacity)
    owner.method(capacity)
    for name in extras:
        owner.method(shrink_to_fit if name == "shrink_to_fit" else reserve, name)
