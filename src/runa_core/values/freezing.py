"""Freezing: turning Rune values into portable ones, keeping each subtree that did not change."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import is_
from typing import Any, NoReturn, TypeAlias

from runa_core.rune.vm import types as rune
from runa_core.rune.vm.containers import ABSENT, Obj, Vec
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.ownership import is_usable
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import type_name
from runa_core.values.draft_dict import DraftDict
from runa_core.values.draft_list import DraftList, Piece
from runa_core.values.kinds import KINDS
from runa_core.values.limits import (
    FUEL_PER_NODE,
    MAX_DEPTH,
    MAX_NODES,
    MAX_STRING_BYTES,
    MAX_VALUE_BYTES,
    NODE,
    TOO_DEEP,
    TOO_MANY,
    Field,
    NotPortable,
    check_weight,
    is_too_heavy,
    text_bytes,
    too_heavy,
)
from runa_core.values.tree import (
    CHUNK,
    SHARED_AS_IS,
    Array,
    Compound,
    Container,
    Key,
    Record,
    SmallRecord,
    Value,
    WideRecord,
    build_record,
    key_bytes,
    weight_of,
)

_BYTES_PER_NODE = 64
_BYTES_PER_FUEL = _BYTES_PER_NODE // FUEL_PER_NODE
_BATCH = 512 * _BYTES_PER_NODE
"""The bytes between burns of fuel. A smaller commit is free, so that it fits its turn's slice."""
_SHORT_TEXT = 256
_SMALL = 16 * NODE
"""A value of no more weight is within every limit, since each of its strings and keys is."""
_LARGE = CHUNK * NODE
"""A container of more weight is frozen only once, however many aliases it has."""
_RECORDS = (SmallRecord, WideRecord)

_Before: TypeAlias = Callable[[Any], Any] | None
"""Gives the committed value that stood under a key or at a position, if anything stood there."""


class FreezeError(RuneError):
    """A value cannot be kept or sent. The message has the path of the part that is at fault."""

    def __init__(self, refusal: NotPortable, root: str) -> None:
        super().__init__(refusal.describe(root))
        self.reason = refusal.reason
        self.names = [key for key in refusal.keys if isinstance(key, str)]
        """The fields on that path."""


class Freezer:
    """Freezes values, burns fuel for the work, and estimates the memory that it allocates.

    Its methods take `old`, the committed value that stood in the same place, and give that very
    object if nothing differs. `levels` is how much deeper the value may nest.
    """

    allocated = 0
    _burn_at = _BATCH
    _large: dict[int, tuple[Any, Container]] | None = None

    def freeze(self, value: rune.Value, root: str, old: Value = None) -> Value:
        """A portable copy of a Rune value. `root` is what a `FreezeError` calls the value."""
        kind = type(value)
        if kind in SHARED_AS_IS:
            return value  # type: ignore[return-value]
        try:
            freeze = _FREEZERS.get(kind) or _FREEZERS.get(kind.__base__, _refuse)
            frozen = freeze(self, value, old, MAX_DEPTH)
            if isinstance(frozen, Container) and frozen.weight > _SMALL:
                self._large = None
                check_weight(frozen.weight)
                if not frozen.fits(MAX_DEPTH):
                    raise NotPortable(TOO_DEEP)
        except (NotPortable, AttributeError) as error:
            self._large = None
            raise FreezeError(_refusal(error, value), root) from None
        return frozen

    def _pace(self, nodes: int) -> None:
        self.allocated += nodes * _BYTES_PER_NODE
        if (unburned := self.allocated - self._burn_at) > 0:
            self._burn_at = self.allocated + _BATCH
            burn((unburned + _BATCH) // _BYTES_PER_FUEL)

    def _fill(
        self, slots: Any, pairs: Iterable[tuple[Any, Any]], old: _Before, levels: int
    ) -> tuple[int, int]:
        """Freeze the items of a list or a dict in place. Gives its weight, less keys, and depth.

        `pairs` are its keys or positions with its items.
        """
        nodes = len(slots) + 1
        if nodes > CHUNK or not levels:
            _check_room(levels, nodes - 1)
            self._pace(0)
        weight, depth, text_size = nodes * NODE, 1, 0
        try:
            for key, item in pairs:
                kind = type(item)
                if kind in SHARED_AS_IS:
                    continue
                if kind is Str and len(text := item.text) < _SHORT_TEXT:
                    slots[key] = text
                    text_size += len(text.encode())
                    continue
                part: Any
                if self._large and id(item) in self._large:
                    part = slots[key] = self._large[id(item)][1]
                else:
                    freeze = _FREEZERS.get(kind) or _FREEZERS.get(kind.__base__, _refuse)
                    part = slots[key] = freeze(self, item, old and old(key), levels - 1)
                if self.allocated > self._burn_at:
                    self._pace(0)
                if isinstance(part, Container):
                    weight += part.weight - NODE
                    if part.depth >= depth:
                        depth = part.depth + 1
                    if part.weight > _LARGE:
                        self._large = self._large or {}
                        self._large[id(item)] = (item, part)
                else:
                    weight += weight_of(part) - NODE
                if weight > _LARGE and is_too_heavy(weight):
                    break
            else:
                self.allocated += (nodes + 3) * _BYTES_PER_NODE + text_size
                return weight + text_size, depth
        except (NotPortable, AttributeError) as error:
            refusal = _refusal(error, item)
            refusal.under(key)
            raise refusal from None
        raise too_heavy(weight)

    def text(self, string: Str, old: Any, levels: int) -> str:
        if string.text is not old:
            self.allocated += text_bytes(string.text)
        return string.text

    def record(self, record: Obj, old: Any, levels: int) -> Record:
        """Freeze an object, or the dict of a map that is wrapped as one."""
        entries: Any = record.entries
        if type(entries) is DraftDict:
            return self._edited_record(entries, levels)
        fields = entries.copy()
        if type(old) not in _RECORDS:
            weight, depth = self._fill(fields, fields.items(), None, levels)
        else:
            earlier = old.fields if type(old) is SmallRecord else old
            weight, depth = self._fill(fields, fields.items(), earlier.get, levels)
            for key in fields:
                if fields[key] is not earlier.get(key, ABSENT):
                    break
            else:
                if list(fields) == list(earlier):
                    return old  # type: ignore[no-any-return]
        try:
            size = len("".join(fields).encode())
        except TypeError:  # the keys of a map
            size = MAX_VALUE_BYTES
        if size > _SHORT_TEXT or len(fields) > CHUNK:
            if size > MAX_STRING_BYTES:
                size = sum(map(key_bytes, fields))
            self.allocated += size
            return build_record(fields, weight + size, depth, self._pace)
        return SmallRecord(fields, weight + size, depth)

    def array(self, sequence: Any, old: Any, levels: int, cls: type[Array] = Array) -> Array:
        """Freeze the `items` of a vector or a queue."""
        if type(sequence.items) is DraftList:
            return self._edited_array(sequence.items, levels)
        items = list(sequence.items)
        earlier = list(old) if type(old) is cls and len(old) == len(items) else None
        before = None if earlier is None else earlier.__getitem__
        weight, depth = self._fill(items, enumerate(items), before, levels)
        if earlier is not None and all(map(is_, items, earlier)):
            return old  # type: ignore[no-any-return]
        return cls.of(items, weight, depth)

    def compound(
        self, cls: type[Compound], layout: Any, items: list[Any], old: Any, levels: int
    ) -> Compound:
        """Freeze a fixed list of items, which it takes over."""
        is_alike = type(old) is cls and old.layout == layout and len(old.items) == len(items)
        before = old.items.__getitem__ if is_alike else None
        try:
            weight, depth = self._fill(items, enumerate(items), before, levels)
        except NotPortable as refusal:
            refusal.rename_last(lambda at: Field(layout.fields[at] if layout else at))
            raise
        if is_alike and all(map(is_, items, old.items)):
            return old  # type: ignore[no-any-return]
        return cls(layout, items, weight + layout.size if layout else weight, depth)

    def _edited_record(self, draft: DraftDict, levels: int) -> Record:
        removed = draft.removed
        if not (draft.thawed or draft.written or removed):
            return draft.base
        touched, written = draft.touched(), {}
        old: Callable[..., Any] = draft.kept if removed else draft.committed.get
        self._fill(touched, touched.items(), old, levels)
        for key, item in touched.items():
            if item is not old(key, ABSENT):
                written[key] = item
        if not (written or removed):
            return draft.base
        length = len(draft.committed)
        copied = min(length, CHUNK * (len(written) + len(removed))) + length // CHUNK
        self.allocated += copied * _BYTES_PER_NODE
        return draft.base.edited(list(removed), written, self._pace)

    def _edited_array(self, draft: DraftList, levels: int) -> Array:
        array = base = draft.base
        if not (draft.thawed or draft.written or draft.is_rearranged):
            return base
        runs = [piece[:] for piece in draft.pieces] if draft.is_rearranged else None
        written: dict[Key, Value] = {}
        if touched := draft.touched():
            try:
                self._fill(touched, touched.items(), base.at, levels)
            except NotPortable as refusal:
                refusal.rename_last(draft.position_now)
                raise
            written = {at: item for at, item in touched.items() if item is not base.at(at)}
        if written:
            array = base.edited(written)
        if runs is not None and runs != [range(len(base))]:
            self._fill_runs(runs, draft, levels)
            array = array.spliced(runs)
        if array is not base:
            self.allocated += ((len(written) + len(runs or ())) * CHUNK + 2 * len(base.chunks)) * 8
        return array

    def _fill_runs(self, runs: list[Piece], draft: DraftList, levels: int) -> None:
        """Freeze the items that were added. One that was only moved stays the committed value."""
        origins = {id(item): position for position, item in draft.thawed.items()}
        start = weight = 0
        for run in runs:
            if isinstance(run, list):
                earlier = {
                    at: draft.base.at(origins[id(item)])
                    for at, item in enumerate(run)
                    if id(item) in origins
                }
                try:
                    weight += self._fill(run, enumerate(run), earlier.get, levels)[0] - NODE
                except NotPortable as refusal:
                    refusal.rename_last(start.__add__)
                    raise
                check_weight(weight)
            start += len(run)


_Freeze: TypeAlias = Callable[[Freezer, Any, Any, int], Value]
# A class that each program makes anew, as for a struct, is found by its base.
_FREEZERS: dict[type | None, _Freeze] = {
    Str: Freezer.text,
    Obj: Freezer.record,
    Vec: Freezer.array,
    **{cls: form.freeze for kind in KINDS if (form := kind.in_rune()) for cls in form.classes},
}


def _refuse(freezer: Freezer, value: Any, old: Any, levels: int) -> NoReturn:
    raise NotPortable(f"`{type_name(value)}` is not portable")


def _refusal(error: Exception, value: Any) -> NotPortable:
    """An empty slot is how the VM marks a value that was dropped."""
    if isinstance(error, NotPortable):
        return error
    if is_usable(value):
        raise error
    return NotPortable(f"this `{type_name(value)}` was dropped")


def _check_room(levels: int, count: int) -> None:
    if not levels:
        raise NotPortable(f"{TOO_DEEP}, and may not contain itself")
    if count > MAX_NODES:
        raise NotPortable(f"{TOO_MANY}, but this has {count:,}")


def freeze(value: rune.Value, root: str = "value") -> Value:
    """A portable copy of a Rune value, which stays as it is. Raises `FreezeError`."""
    return Freezer().freeze(value, root)
