"""What the types of `std::collections` have in common."""

from collections.abc import Callable, Hashable, Sequence
from typing import Self

from runa_core.rune.std.capacity import add_capacity
from runa_core.rune.std.iterators.base import IntoIter
from runa_core.rune.vm.comparison import hash_key
from runa_core.rune.vm.drafted import burn_for_copy, listed
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.library import Module, NativeType
from runa_core.rune.vm.limits import MAX_COLLECTION_LENGTH, check_collection_length
from runa_core.rune.vm.values import ABSENT, U64, Str, Value, type_name


class Collection(IntoIter):
    """`readers` counts the loops that are going through it, during which it cannot change."""

    __slots__ = ("readers", "reserved")
    readers: int
    reserved: int

    def length(self) -> int:
        raise NotImplementedError

    def check_writable(self) -> None:
        if self.readers:
            raise RuneError(f"a `{type_name(self)}` cannot be changed while it is being iterated")

    def invalidate(self) -> None:
        self.check_writable()
        super().invalidate()


def define_collection(
    path: str, doc: str, cls: type[Collection], new: Callable[[], Collection], *extras: str
) -> tuple[list[Module], NativeType]:
    """The module at `path` and its export from `std::collections`, with the type itself."""
    module = Module(path, f"`{cls.rune_type.name}` and its iterators.")
    parent = Module("std::collections", "Maps, sets and queues.")
    owner = parent.add(module.type(cls.rune_type, doc))
    add_capacity(owner, new, cls.length, check_collection_length, *extras)
    owner.method(lambda collection: U64(collection.length()), "len", "How many items there are.")
    owner.method(
        lambda collection: collection.iterate(),
        "iter",
        "An iterator over the items. The collection cannot change while that is in use.",
    )
    return [module, parent], owner


def key_of(value: Value) -> Hashable:
    return value if type(value) is int else value.text if type(value) is Str else hash_key(value)


class Table(Collection):
    """Values by the hash keys of Rune values, in order of insertion.

    An i64 or a string is rebuilt from its hash key. `originals` holds every other key.
    """

    __slots__ = ("entries", "originals")

    def __init__(self) -> None:
        self.entries: dict[Hashable, Value] = {}
        self.originals: dict[Hashable, Value] = {}
        self.readers = 0

    def length(self) -> int:
        return len(self.entries)

    def original(self, key: Hashable) -> Value:
        return Str(key) if type(key) is str else self.originals.get(key, key)  # type: ignore[arg-type]

    def put(self, original: Value, value: Value) -> Value:
        """Gives the value that was there, or `ABSENT`."""
        kind = type(original)
        key: Hashable = original
        if kind is not int:
            key = original.text if type(original) is Str else hash_key(original)
        entries = self.entries
        if self.readers:
            self.check_writable()
        previous = entries.get(key, ABSENT)
        if previous is ABSENT:
            if len(entries) >= MAX_COLLECTION_LENGTH:
                check_collection_length(len(entries) + 1)
            if kind is not int and kind is not Str:
                self.originals[key] = original
        entries[key] = value
        return previous

    def remove(self, original: Value) -> Value:
        """Gives the value that was there, or `ABSENT`."""
        key = key_of(original)
        self.check_writable()
        self.originals.pop(key, None)
        return self.entries.pop(key, ABSENT)

    def clear(self) -> None:
        self.check_writable()
        self.entries.clear()
        self.originals.clear()

    def keys(self) -> Sequence[Hashable]:
        return listed(self.entries, iter)

    def copy(self, nesting: int) -> Self:
        burn_for_copy(self.entries)
        table = type(self)()
        table.entries, table.originals = self.entries.copy(), self.originals.copy()
        return table
