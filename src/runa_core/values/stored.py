"""Values as JSON for files, naming what they share. Part of the store's and recordings' formats.

Null, booleans, numbers and strings stand for themselves, and an object is a record. An array
begins with a tag:

    [tag, content]                            a type that JSON lacks, tagged as on the wire
    ["array", [item, ...]]
    ["shared", number]                        that entry of the table

A value may be written as a patch on an earlier one, which the reader must be given too:

    ["old", [key, ...]]                       the earlier value's subtree at that path
    ["keys", [removed, ...], {key: patch}]    the record that stood here, edited; new keys go last
    ["pairs", [removed, ...], [[key, patch], ...]]    the same for a map or a set
    ["items", [[position, patch], ...]]       the tuple, option or struct that stood here, edited
    ["runs", [run, ...]]                      the vector or queue that stood here, made of runs:
        ["copy", start, count]   ["edit", position, patch]   ["new", item]

Large values stand once in a *table*, a list of `[earlier, patch]`. There `earlier` is null or the
number of an entry, and an entry refers only to those before it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sized
from math import inf, isfinite
from typing import Any, NamedTuple

from runa_core.errors import ErrorCode, ImageError
from runa_core.values.codecs import decode, read_python
from runa_core.values.kind import Reader
from runa_core.values.kinds import BY_CLASS, BY_TAG, hash_key
from runa_core.values.kinds.maps import FrozenSet
from runa_core.values.limits import MAX_NODES, TOO_MANY, NotPortable
from runa_core.values.patches import Patcher, Path
from runa_core.values.tables import Table
from runa_core.values.tree import (
    CHUNK,
    Array,
    Compound,
    Container,
    Record,
    Value,
    WideRecord,
    make_array,
    make_record,
    same,
    size_of,
)

MOST_REPLAY_COST = 30_000_000
"""The default `budget`: a few seconds, and a few hundred megabytes, at the worst."""

_SMALLEST_SHARED_BYTES = 1024
_COST_OF_HASHING = 8
_EDITS = ("keys", "pairs", "items", "runs")
_PLAIN = frozenset({type(None), bool, int})
_PLAIN_OR_TEXT = _PLAIN | {str}


class ValueWriter:
    """Gives values as plain JSON data. The large ones go to `table`, once each."""

    def __init__(self) -> None:
        self.table: list[list[Any]] = []
        self.replay_cost = 0
        """The work of applying the patches, beyond reading them, counted as if it were bytes."""
        self._numbers: dict[int, tuple[int, Value]] = {}
        """By id. The value is kept too, so that its id is not used again."""
        self._paths: dict[int, Path] = {}
        self._paths_used = 0

    def write(self, value: Value, earlier: Value = None) -> Any:
        """The value, as a patch on `earlier` where that is shorter."""
        if not isinstance(earlier, Container) or id(value) in self._numbers:
            return self._spell(value)
        patcher = Patcher()
        patch = patcher.patch(earlier, value)
        self.replay_cost += patcher.replay_cost
        self._paths = patcher.paths
        try:
            return self._spell(patch)
        finally:
            self._paths = {}

    def share(self, value: Value, earlier: Value = None) -> int:
        """Put a value in the table, unless this very object is there, and give its number."""
        if id(value) not in self._numbers:
            base = self.share(earlier) if isinstance(earlier, Container) else None
            data = self.write(value, earlier)
            if id(value) not in self._numbers:
                self._enter(value, base, data)
        return self._numbers[id(value)][0]

    def take_entries(self) -> list[list[Any]]:
        """Empty `table`, for a log that is written in steps. The numbers go on counting."""
        entries, self.table = self.table, []
        return entries

    def _enter(self, value: Value, base: int | None, data: Any) -> list[Any]:
        number = len(self._numbers)
        self._numbers[id(value)] = (number, value)
        self.table.append([base, data])
        return ["shared", number]

    def _spell(self, value: Any) -> Any:
        """A value, or a patch with the values that it holds."""
        kind = type(value)
        if kind in _PLAIN or (kind is float and isfinite(value)):
            return value
        if kind is list:
            return [item if type(item) in _PLAIN else self._spell(item) for item in value]
        if kind is dict:
            return {key: self._spell(item) for key, item in value.items()}
        if id(value) in self._paths:
            self._paths_used += 1
            return ["old", list(self._paths[id(value)] or ())]
        if size_of(value) < _SMALLEST_SHARED_BYTES:
            return self._whole(value, is_small=True)
        if id(value) in self._numbers:
            return ["shared", self._numbers[id(value)][0]]
        used, data = self._paths_used, self._whole(value, is_small=False)
        return self._enter(value, None, data) if used == self._paths_used else data

    def _whole(self, value: Value, is_small: bool) -> Any:
        if type(value) is str:
            return value
        if kind := BY_CLASS.get(type(value)):
            return [kind.tag, kind.to_content(value, self._spell)]
        if isinstance(value, Array):
            return ["array", self._spell(list(value))]
        assert isinstance(value, Record)
        fields: dict[str, Any] = {}
        for part in value.parts():
            is_plain = (_PLAIN_OR_TEXT if is_small else _PLAIN).issuperset(map(type, part.values()))
            fields.update(part if is_plain else self._spell(part))
        return fields


class _Edit(NamedTuple):
    """A patch, with the value that stood in its place."""

    patch: Any
    here: Value


class ValueReader:
    """Reads what a `ValueWriter` gave. Values share what they shared when they were written.

    The data may be a stranger's. Limits apply to each value as expanded, and whatever is wrong
    raises an `ImageError`. A short patch can take long to apply, so `budget` bounds that work too.
    """

    def __init__(self, table: Iterable[Any] = (), budget: float = MOST_REPLAY_COST) -> None:
        self.table: list[Value] = []
        self._budget = budget
        self._earlier: Value = None
        self.extend(table)

    def extend(self, entries: Iterable[Any]) -> None:
        """Take further entries of the table."""
        for entry in entries:
            if type(entry) is not list or len(entry) != 2:
                raise _damaged("an entry of the table is not a pair")
            base, data = entry
            self.table.append(self.read(data, None if base is None else self.shared(base)))

    def shared(self, number: Any) -> Value:
        if type(number) is not int or not 0 <= number < len(self.table):
            raise _damaged("it names an entry that the table lacks")
        return self.table[number]

    def read(self, data: Any, earlier: Value = None) -> Value:
        self._earlier = earlier
        try:
            return decode(self._read, _Edit(data, earlier), "a stored value", self._hash_key)
        except (LookupError, TypeError, ValueError):
            raise _damaged("it does not fit the value before it") from None
        finally:
            self._earlier = None

    def _spend(self, cost: int) -> None:
        self._budget -= cost
        if self._budget < 0:
            raise ImageError(ErrorCode.LIMIT_EXCEEDED, "the stored values take too long to rebuild")

    def _read(self, data: Any, reader: Reader) -> Value:
        here = None
        if type(data) is _Edit:
            data, here = data
        if type(data) is dict:
            return make_record(reader.fields(data))
        if type(data) is not list:
            return read_python(data, reader)
        value = self._read_tagged(data, here, reader)
        if self._budget < inf and data[0] in _EDITS:
            shared = set(map(id, _storage(here)))
            self._spend(len(shared) + sum(len(p) for p in _storage(value) if id(p) not in shared))
        elif type(value) is str:  # weighing it reads it again
            self._spend(len(value) // CHUNK)
        return value

    def _hash_key(self, key: Value) -> Hashable:
        self._spend(key.nodes * _COST_OF_HASHING if isinstance(key, Container) else 0)
        return hash_key(key)

    def _read_tagged(self, data: list[Any], here: Value, reader: Reader) -> Value:
        match data:
            case ["array", list(items)]:
                return make_array(reader.items(items))
            case ["shared", number]:
                return self.shared(number)
            case ["old", list(path)]:
                return _at(self._earlier, path)
            case ["keys", list(removed), dict(written)] if isinstance(here, Record):
                gone = set(removed)
                edits = {
                    k: _Edit(v, None if k in gone else here.get(k)) for k, v in written.items()
                }
                return here.edited(removed, reader.fields(edits))
            case ["pairs", list(removed), list(written)] if isinstance(here, Table):
                return _edit_table(here, removed, written, reader)
            case ["items", list(written)] if isinstance(here, Compound):
                items = here.items.copy()
                for position, patch in written:
                    [items[position]] = reader.parts([(position, _Edit(patch, items[position]))])
                return here.of(here.layout, items)
            case ["runs", list(runs)] if isinstance(here, Array):
                spliced = _runs_of(here, runs, reader)
                self._spend(here.cost_of_splicing(spliced))
                return here.spliced(spliced)
            case [str(tag), content] if tag in BY_TAG:
                return BY_TAG[tag].from_content(content, reader)
        raise NotPortable("it has an unknown tag, or does not fit the value before it")


def _at(value: Any, path: list[Any]) -> Value:
    for key in path:
        if not isinstance(value, Container):
            raise LookupError(key)
        parts: Any = value.items if isinstance(value, Compound) else value
        value = parts[key]
    return value  # type: ignore[no-any-return]


def _storage(container: Value) -> list[Sized]:
    """The lists and dicts that a container is made of, which a changed copy may share."""
    if isinstance(container, Table):
        return [*_storage(container.entries), *_storage(container.originals)]
    if isinstance(container, WideRecord):
        return [container.chunks, container.buckets, *container.chunks, *container.buckets]
    if isinstance(container, Array):
        return [container.chunks, *container.chunks]
    if isinstance(container, Record):
        return [*container.parts()]
    return [container.items] if isinstance(container, Compound) else []


def _edit_table(table: Table, removed: list[Any], written: list[Any], reader: Reader) -> Table:
    gone = dict.fromkeys(map(reader.hash_key, reader.items(removed)))
    edits = {}
    for key, (_, patch) in zip(reader.items(key for key, _ in written), written, strict=True):
        hashed = reader.hash_key(key)
        stays = hashed in table.entries and hashed not in gone
        if stays and not same(key, table.key(hashed)):
            raise ValueError(key)
        [value] = reader.parts([(hashed, _Edit(patch, table.entries[hashed] if stays else None))])
        if isinstance(table, FrozenSet) and value is not None:
            raise ValueError(value)
        edits[hashed] = (key, value)
    return table.edited(list(gone), edits)


def _runs_of(array: Array, written: list[Any], reader: Reader) -> list[range | list[Value]]:
    runs: list[range | list[Value]] = []
    length = 0
    for run in written:
        match run:
            case ["copy", int(start), int(count)] if 0 <= start < start + count <= len(array):
                runs.append(range(start, start + count))
                length += count
            case ["edit", int(_), patch] | ["new", patch]:
                here = array[run[1]] if run[0] == "edit" else None
                item = reader.parts([(length, _Edit(patch, here))])
                if runs and isinstance(runs[-1], list):
                    runs[-1] += item
                else:
                    runs.append(item)
                length += 1
            case _:
                raise ValueError(run)
        if length > MAX_NODES:
            raise NotPortable(TOO_MANY)
    return runs


def _damaged(why: str) -> ImageError:
    return ImageError(ErrorCode.INVALID_VALUE, f"a stored value is damaged: {why}")
