"""`HashMap` and `HashSet` as portable values. Both keep the order of insertion."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, MutableMapping, MutableSet
from itertools import chain
from typing import Any, cast

import attrs

from runa_core.values.kind import Convert, Freezing, Kind, Reader, RuneForm, Thawing, register
from runa_core.values.kinds.text import Char
from runa_core.values.limits import NotPortable
from runa_core.values.tables import NO_ENTRIES, Table, layouts_in
from runa_core.values.tree import Key, Value


def _identity(key: Any) -> Hashable:
    """What tells Python's keys apart as Rune would: `True` is not `1`, and a list is a key."""
    if isinstance(key, int | str) and not isinstance(key, bool | Char):
        return key
    if isinstance(key, list | tuple):
        return tuple([_identity(item) for item in key])
    if isinstance(key, dict):  # the fields of a struct
        return frozenset((name, _identity(item)) for name, item in key.items())
    cls: Any = type(key)
    if attrs.has(cls):
        parts = [getattr(key, field.name) for field in attrs.fields(cls) if field.eq]
        return (cast(Any, cls), _identity(parts))
    return bytes(key) if isinstance(key, bytes | bytearray) else (cls, key)


class HashMap(MutableMapping[Any, Any]):
    """Rune's `HashMap`, made from a dict or from pairs. A plain dict is sent as an object."""

    def __init__(self, pairs: Mapping[Any, Any] | Iterable[tuple[Any, Any]] = ()) -> None:
        self._pairs: dict[Hashable, tuple[Any, Any]] = {}
        self.update(pairs)

    def __getitem__(self, key: Any) -> Any:
        if _identity(key) not in self._pairs:
            raise KeyError(key)
        return self._pairs[_identity(key)][1]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._pairs[_identity(key)] = (key, value)

    def __delitem__(self, key: Any) -> None:
        del self._pairs[_identity(key)]

    def __iter__(self) -> Iterator[Any]:
        return (key for key, _ in self._pairs.values())

    def __len__(self) -> int:
        return len(self._pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and self._pairs == HashMap(other)._pairs

    def __repr__(self) -> str:
        return f"HashMap({list(self._pairs.values())!r})"


class HashSet(MutableSet[Any]):
    """Rune's `HashSet`, made from anything iterable."""

    def __init__(self, members: Iterable[Any] = ()) -> None:
        self._members = HashMap((member, None) for member in members)

    def __contains__(self, member: object) -> bool:
        return member in self._members

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def add(self, value: Any) -> None:
        self._members[value] = None

    def discard(self, value: Any) -> None:
        self._members.pop(value, None)

    def __repr__(self) -> str:
        return f"HashSet({list(self)!r})"


class FrozenMap(Table):
    __slots__ = ()


class FrozenSet(Table):
    """A table whose values are all `()`."""

    __slots__ = ()


class _Map(Kind):
    tag, frozen, python = "hashmap", FrozenMap, (HashMap,)

    def to_content(self, value: Table, part: Convert) -> list[Any]:
        return [[part(key), part(item)] for key, item in value.pairs()]

    def from_content(self, content: Any, reader: Reader) -> Value:
        expected = "an array of [key, value] pairs"
        pairs = self.require(content, list, expected)
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
            raise NotPortable(f'"hashmap" takes {expected}')
        return _read_pairs(pairs, reader)

    def to_python(self, value: Table, part: Convert) -> HashMap:
        return HashMap(self.to_content(value, part))

    def from_python(self, data: HashMap, reader: Reader) -> Value:
        return _read_pairs(data.items(), reader)

    def in_rune(self) -> RuneForm:
        from runa_core.rune.std import hash_maps

        return _rune_form(hash_maps.HashMap, FrozenMap)


class _Set(Kind):
    tag, frozen, python = "hashset", FrozenSet, (HashSet,)

    def to_content(self, value: Table, part: Convert) -> list[Any]:
        return [part(key) for key, _ in value.pairs()]

    def from_content(self, content: Any, reader: Reader) -> Value:
        return self.from_python(self.require(content, list, "an array"), reader)

    def to_python(self, value: Table, part: Convert) -> HashSet:
        return HashSet(self.to_content(value, part))

    def from_python(self, data: Iterable[Any], reader: Reader) -> Value:
        return FrozenSet().edited([], by_hash_key(((k, None) for k in reader.items(data)), reader))

    def in_rune(self) -> RuneForm:
        from runa_core.rune.std import hash_sets

        return _rune_form(hash_sets.HashSet, FrozenSet)


def _read_pairs(pairs: Iterable[Any], reader: Reader) -> Table:
    parts = reader.parts(chain.from_iterable(((n, k), (n, v)) for n, (k, v) in enumerate(pairs)))
    return FrozenMap().edited([], by_hash_key(zip(parts[::2], parts[1::2], strict=True), reader))


def by_hash_key(
    pairs: Iterable[tuple[Value, Value]], reader: Reader
) -> dict[Key, tuple[Value, Value]]:
    """Keys and values from outside, filed as a table files them. No key may come twice."""
    filed: dict[Key, tuple[Value, Value]] = {}
    for position, pair in enumerate(pairs):
        try:
            if filed.setdefault(reader.hash_key(pair[0]), pair) is not pair:
                raise NotPortable("duplicate key")
        except NotPortable as refusal:
            refusal.under(position)
            raise
    return filed


def _rune_form(cls: Any, frozen: type[Table]) -> RuneForm:
    from runa_core.rune.vm.comparison import hash_key
    from runa_core.rune.vm.containers import Obj

    empty = frozen()

    def freeze(freezer: Freezing, table: Any, old: Value, levels: int) -> Table:
        earlier = old if isinstance(old, frozen) else empty
        keys = table.originals
        is_draft = type(keys) is not dict
        touched = keys.touched() if is_draft else keys.copy()
        entries = freezer.record(Obj(table.entries), earlier.entries, levels)
        originals = freezer.record(Obj(keys), earlier.originals, levels) if keys else NO_ENTRIES
        for hashed, key in touched.items():
            if hash_key(key) != hashed:
                raise NotPortable("a key was changed after it was inserted")
        if entries is earlier.entries and originals is earlier.originals:
            return earlier
        layouts = frozenset(layouts_in(touched)) if touched else empty.layouts
        if is_draft:
            is_known = keys.base is earlier.originals
            layouts = layouts.union(earlier.layouts if is_known else layouts_in(keys.base))
        return frozen(entries, originals, layouts)

    def thaw(thawer: Thawing, value: Table) -> Any:
        table = cls()
        layouts = value.layouts
        if not layouts or all(thawer.types[layout].shape.layout is layout for layout in layouts):
            table.entries = thawer.thaw(value.entries).entries
            if value.originals is not NO_ENTRIES:
                table.originals = thawer.thaw(value.originals).entries
        else:  # The type of a key has moved to another file, so its hash key is another too.
            for key, item in value.pairs():
                table.put(thawer.thaw(key), thawer.thaw(item))
        return table

    return RuneForm((cls,), freeze, thaw)


register(_Map(), _Set())
