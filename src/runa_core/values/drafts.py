"""Thawing: making the mutable Rune value, or draft, through which a handler sees a committed one.

A draft is an ordinary Rune value. Only the list or dict inside a collection may be special: it
thaws each part on first access, once for each slot. So a handler pays for what it touches, and two
slots that share a committed subtree never become aliases.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any, cast
from weakref import WeakKeyDictionary

from runa_core.rune.codegen.linker import Types
from runa_core.rune.codegen.unit import Unit
from runa_core.rune.vm import types as rune
from runa_core.rune.vm.containers import Obj, Vec
from runa_core.rune.vm.frames import TYPES, walk_stack
from runa_core.rune.vm.instances import Instance
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import blank
from runa_core.values.draft_dict import DraftDict
from runa_core.values.draft_list import DraftList
from runa_core.values.fitting import ProgramTypes
from runa_core.values.kinds import KINDS
from runa_core.values.limits import NODE_SHIFT
from runa_core.values.tree import SHARED_AS_IS, Array, SmallRecord, Value, WideRecord

MOST_ITEMS_THAWED_AT_ONCE = 16
"""A collection of no more items, none of which holds others, gets a plain list or dict."""
_DRAFTED = (MOST_ITEMS_THAWED_AT_ONCE + 2) << NODE_SHIFT


class Thawer:
    """Thaws values for one program, whose structs and variants are `shapes`."""

    __slots__ = ("types",)

    def __init__(self, shapes: Iterable[type[Instance]] = ()) -> None:
        self.types = ProgramTypes(shapes)

    def thaw(self, value: Value) -> rune.Value:
        """A fresh Rune value."""
        kind = type(value)
        return value if kind in SHARED_AS_IS else _THAWERS[kind](self, value)  # type: ignore[return-value]

    def each(self, items: Iterable[Value]) -> list[Any]:
        """All of `items`, thawed now."""
        thawed: list[Any] = list(items)
        for position, item in enumerate(thawed):
            if type(item) not in SHARED_AS_IS:
                thawed[position] = _THAWERS[type(item)](self, item)
        return thawed

    def items(self, array: Array) -> Any:
        """A list of Rune values, or a draft of one."""
        if array.depth > 1 or array.weight >= _DRAFTED:
            return DraftList(array, self.thaw)
        return self.each(array)


def _small_object(thawer: Thawer, record: SmallRecord) -> Obj:
    entries: Any
    if record.depth > 1 or record.weight >= _DRAFTED:
        entries = DraftDict(record, thawer.thaw)
    else:
        entries = record.fields.copy()
        for key, item in entries.items():
            if type(item) not in SHARED_AS_IS:
                entries[key] = Str(item) if type(item) is str else thawer.thaw(item)
    thawed = blank(Obj)
    thawed.entries = entries
    return thawed


_THAWERS: dict[type, Callable[[Thawer, Any], rune.Value]] = {
    str: lambda thawer, text: Str(text),
    SmallRecord: _small_object,
    WideRecord: lambda thawer, record: Obj(cast(Any, DraftDict(record, thawer.thaw))),
    Array: lambda thawer, array: Vec(thawer.items(array)),
    **{kind.frozen: form.thaw for kind in KINDS if (form := kind.in_rune())},
}

_by_program: WeakKeyDictionary[Types, Thawer] = WeakKeyDictionary()


def _thawer_for(types: Types) -> Thawer:
    if types not in _by_program:
        _by_program[types] = Thawer(types.shapes())
    return _by_program[types]


def thawer_of(unit: Unit) -> Thawer:
    """What thaws values for a program to use, so that its structs and variants are its own."""
    return _thawer_for(unit.linker.types)


def thaw_for_caller(value: Value) -> rune.Value:
    """Thaw the result of a native function for the program that is calling it."""
    caller, _ = next(walk_stack(sys._getframe(1)))
    return _thawer_for(caller.f_globals[TYPES]).thaw(value)


thaw = Thawer().thaw
"""Thaw a value for no program in particular, as to show it. Each struct in it is foreign."""
