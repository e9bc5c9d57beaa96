"""Turning Rune values into portable ones, keeping every committed subtree that did not change."""

from __future__ import annotations

from itertools import chain, zip_longest
from operator import is_
from typing import Any

from runa_core.image.portable.drafts import FUEL_PER_NODE, DraftObj, DraftVec
from runa_core.image.portable.limits import (
    BYTES_MASK,
    MAX_DEPTH,
    MAX_NODES,
    MAX_STRING_BYTES,
    MAX_VALUE_BYTES,
    NODE,
    TOO_DEEP,
    TOO_MANY_NODES,
    NotPortable,
    check_integer,
    check_weight,
    text_bytes,
)
from runa_core.image.portable.reference import ActorRef
from runa_core.image.portable.tree import (
    CHUNK,
    CONTAINERS,
    Array,
    Record,
    SmallRecord,
    Value,
    build_array,
    build_record,
    cut,
    depth_of,
    starts_of,
    weight_of,
)
from runa_core.rune.vm.containers import ABSENT, Obj, Vec
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.instances import Instance
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.parsed import ParsedObj
from runa_core.rune.vm.scalars import U64
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import blank, type_name

_AS_THEY_ARE = frozenset({int, bool, type(None), ActorRef})
_BATCH = 256
"""Nodes between burns of fuel. A smaller commit is free, so that it fits its handler's turn."""
_BYTES_PER_SLOT = 64
_SHORT = 4096
_FLAT_WEIGHTS = [NODE * (count + 1) for count in range(CHUNK + 1)]
_FLAT_BYTES = [_BYTES_PER_SLOT * (count + 4) for count in range(CHUNK + 1)]
_LARGE = 64 * NODE
"""A container of more weight is frozen only once, however many aliases it has."""
_CYCLIC_OR_DEEP = f"{TOO_DEEP}, and may not contain itself"
_HINTS = {
    "Option": "; use the value itself, or `()` for none",
    "Tuple": "; use a vector",
    "f64": "; use an integer or a string",
    "char": "; use a string",
    "HashMap": "; use an object",
    "VecDeque": "; use a vector",
}


class Freezer:
    """Freezes values, burns fuel for the work, and estimates the memory that it allocates."""

    __slots__ = ("_large", "allocated", "unburned")

    def __init__(self) -> None:
        self.allocated = 0
        self.unburned = 0
        self._large: dict[int, tuple[Any, Any]]

    def freeze(self, value: Any, root: str, old: Value = None) -> Value:
        """`root` is what an error calls the value. Gives `old` itself if nothing differs."""
        if type(value) is Obj and (flat := self._flat(value.entries, old)) is not None:
            return flat
        if type(value) in _AS_THEY_ARE:
            return value  # type: ignore[no-any-return]
        self._large = {}
        try:
            return self._value(value, old, MAX_DEPTH)  # type: ignore[no-any-return]
        except NotPortable as refusal:
            raise RuneError(refusal.describe(root)) from None
        finally:
            self._large.clear()

    def _flat(self, entries: dict[str, Any], old: Any) -> SmallRecord | None:
        """Most messages: a few scalars and short ASCII strings, which no limit can refuse."""
        count = len(entries)
        if count > CHUNK:
            return None
        record = blank(SmallRecord)
        record.fields = fields = entries.copy()
        record.may_hold_text = False
        size = 0
        for key in fields:
            if type(fields[key]) not in _AS_THEY_ARE:
                item = fields[key]
                if type(item) is not Str or not item.text.isascii():
                    return None
                fields[key] = item.text
                size += len(item.text)
                record.may_hold_text = True
            size += len(key) if key.isascii() else _SHORT
        if size >= _SHORT:
            return None
        if type(old) is SmallRecord and fields == old.fields and _same_entries(fields, old):
            return old
        self.allocated += _FLAT_BYTES[count] + size
        record.weight = _FLAT_WEIGHTS[count] + size
        record.depth = 1
        return record

    def _pace(self, nodes: int) -> None:
        self.allocated += nodes * _BYTES_PER_SLOT
        self.unburned += nodes
        if self.unburned >= _BATCH:
            fuel, self.unburned = self.unburned * FUEL_PER_NODE, 0
            burn(fuel)

    def _value(self, value: Any, old: Any, levels: int) -> Any:
        kind = type(value)
        if kind is Str:
            text = value.text
            if text is not old:
                self.allocated += text_bytes(text)
            return text
        if kind is Obj or kind is ParsedObj:
            flat = self._flat(value.entries, old) if levels > 0 else None
            if flat is not None:
                return flat
        elif kind in _AS_THEY_ARE or kind is str:
            return value
        elif kind is U64:
            return check_integer(value.value)
        elif kind in CONTAINERS:
            return _checked(value, levels)
        if id(value) in self._large:
            return _checked(self._large[id(value)][1], levels)
        frozen = self._container(value, old, levels)
        if frozen.weight > _LARGE:
            self._large[id(value)] = (value, frozen)
        return frozen

    def _container(self, value: Any, old: Any, levels: int) -> Any:
        kind = type(value)
        if kind is Obj or kind is ParsedObj:
            return self._object(value.entries, old, levels)
        if kind is Vec:
            return self._vector(value.items, old, levels)
        if kind is DraftObj:
            if value.loaded is not None:
                return self._object(value.loaded, value.base, levels)
            return _checked(self._edited_record(value, levels), levels)
        if kind is DraftVec:
            if value.loaded is not None:
                return self._vector(value.loaded, value.base, levels)
            return _checked(self._edited_array(value, levels), levels)
        raise _refusal(value)

    def _object(self, entries: dict[str, Any], old: Any, levels: int) -> Record:
        count = len(entries)
        if levels <= 0 or count > MAX_NODES:
            raise _too_big(levels, count)
        earlier: Any = old if type(old) in CONTAINERS and type(old) is not Array else None
        fields = entries.copy()
        weight, depth = NODE * (count + 1), 0
        self._pace(count // 4)
        for key, item in fields.items():
            if type(item) in _AS_THEY_ARE:
                continue
            try:
                previous = None if earlier is None else earlier.get(key)
                item = fields[key] = self._value(item, previous, levels - 1)
            except NotPortable as refusal:
                refusal.under(key)
                raise
            weight += weight_of(item) - NODE
            if type(item) in CONTAINERS:
                depth = max(depth, item.depth)
                check_weight(weight)
            self._pace(1)
        if earlier is not None and _same_entries(fields, earlier):
            return earlier  # type: ignore[no-any-return]
        keys = "".join(fields)
        simple = keys.isascii() and len(keys) <= MAX_STRING_BYTES
        key_bytes = len(keys) if simple else sum(map(text_bytes, fields))
        weight += key_bytes
        self.allocated += key_bytes + (count + 4) * _BYTES_PER_SLOT
        if weight >= TOO_MANY_NODES or weight & BYTES_MASK > MAX_VALUE_BYTES:
            check_weight(weight)
        if count <= CHUNK:
            return SmallRecord(fields, weight, depth + 1)
        return build_record(fields, weight, depth + 1, self._pace)

    def _vector(self, source: list[Any], old: Any, levels: int) -> Array:
        count = len(source)
        if levels <= 0 or count > MAX_NODES:
            raise _too_big(levels, count)
        earlier = list(old) if type(old) is Array and len(old) == count else None
        items = source.copy()
        weight, depth = NODE * (count + 1), 0
        self._pace(count)
        for position, item in enumerate(items):
            if type(item) in _AS_THEY_ARE:
                continue
            try:
                previous = earlier[position] if earlier else None
                item = items[position] = self._value(item, previous, levels - 1)
            except NotPortable as refusal:
                refusal.under(position)
                raise
            weight += weight_of(item) - NODE
            depth = max(depth, depth_of(item))
            check_weight(weight)
            self._pace(1)
        if earlier is not None and all(map(is_, items, earlier)):
            return old  # type: ignore[no-any-return]
        check_weight(weight)
        return build_array(items, weight, depth + 1)

    def _edited_record(self, draft: DraftObj, levels: int) -> Record:
        if levels <= 0 or draft.count > MAX_NODES:
            raise _too_big(levels, draft.count)
        base, removed = draft.base, draft.removed
        written: dict[str, Value] = {}
        weight = 0
        for key, item in list(draft.touched.items()):
            old = ABSENT if key in removed else base.get(key, ABSENT)
            try:
                new = self._value(item, old, levels - 1)
            except NotPortable as refusal:
                refusal.under(key)
                raise
            if new is not old:
                written[key] = new
                if type(new) in CONTAINERS:
                    weight += new.weight
                    check_weight(weight)
            self._pace(1)
        if not written and not removed:
            return base
        copied = min(len(base), CHUNK * (len(written) + len(removed))) + len(base) // CHUNK
        self.allocated += copied * _BYTES_PER_SLOT
        return base.edited(list(removed), written, self._pace)

    def _edited_array(self, draft: DraftVec, levels: int) -> Array:
        if levels <= 0 or draft.length() > MAX_NODES:
            raise _too_big(levels, draft.length())
        base = draft.base
        changed: dict[int, list[Value]] = {}
        added, dropped, depth = 0, 0, base.depth
        for number, mixed in list(draft.owned.items()):
            chunk, shared = mixed.copy(), base.chunks[number]
            differs = False
            for offset, (item, old) in enumerate(zip_longest(chunk, shared, fillvalue=ABSENT)):
                if item is old:
                    continue
                if item is not ABSENT:
                    try:
                        item = chunk[offset] = self._value(item, old, levels - 1)
                    except NotPortable as refusal:
                        refusal.under(draft.starts[number] + offset)
                        raise
                    self._pace(1)
                    if item is old:
                        continue
                    added += weight_of(item)
                    check_weight(added)
                    depth = max(depth, depth_of(item) + 1)
                if old is not ABSENT:
                    dropped += weight_of(old)
                differs = True
            if differs:
                changed[number] = chunk
        if not changed:
            return base
        self.allocated += (len(changed) * CHUNK + len(base.chunks)) * 8
        return _with_chunks(base, changed, base.weight + added - dropped, depth)


def _with_chunks(base: Array, changed: dict[int, list[Value]], weight: int, depth: int) -> Array:
    chunks, resized = base.chunks.copy(), False
    for number in sorted(changed, reverse=True):
        chunk = changed[number]
        resized = resized or len(chunk) != len(chunks[number])
        chunks[number : number + 1] = [chunk] if 0 < len(chunk) <= CHUNK else cut(chunk)
    starts = starts_of(chunks) if resized else base.starts
    if len(chunks) > 1 + 4 * starts[-1] // CHUNK:
        return build_array(list(chain.from_iterable(chunks)), weight, depth)
    return Array(chunks, starts, weight, depth)


def _checked(container: Any, levels: int) -> Any:
    if container.depth > levels and not container.fits(levels):
        raise NotPortable(TOO_DEEP)
    check_weight(container.weight)
    return container


def _same_entries(fields: dict[str, Any], record: Record) -> bool:
    return (
        len(fields) == len(record)
        and all(map(is_, fields.values(), record.children()))
        and list(fields) == list(record)
    )


def _too_big(levels: int, count: int) -> NotPortable:
    if levels <= 0:
        return NotPortable(_CYCLIC_OR_DEEP)
    return NotPortable(f"a value may hold at most {MAX_NODES:,} nodes, but this has {count:,}")


def _refusal(value: Any) -> NotPortable:
    name = type_name(value)
    hint = _HINTS.get(name, "; use an object" if isinstance(value, Instance) else "")
    return NotPortable(f"`{name}` is not portable{hint}")


def freeze(value: Any, root: str = "value") -> Value:
    """A portable copy of a Rune value, which stays as it is. Raises `RuneError`, with the path."""
    return Freezer().freeze(value, root)
