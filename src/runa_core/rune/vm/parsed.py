"""Rune values from a parser's dicts, lists and strings.

Boxing costs three times as much as parsing, and few programs read all that they parse. So an object
boxes a field when that is read, and on any other use boxes them all and becomes an ordinary `Obj`.
"""

from collections.abc import Callable
from itertools import cycle
from typing import Any

from runa_core.rune.vm.containers import Obj, Vec
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import Value, blank

_UNBOXED = frozenset({str, list, dict})
_READS_PER_SETTLING = 32
"""Generated code reads an ordinary object faster, so one that is read often has to become one."""


class ParsedObj(Obj):
    __slots__ = ()
    plain: dict[str, Any] = vars(Obj)["entries"]
    """The slot itself."""

    def settle(self) -> dict[str, Value]:
        entries = self.plain
        for key, item in entries.items():
            if type(item) in _UNBOXED:
                entries[key] = boxed(item)
        self.__class__ = Obj  # type: ignore[assignment]
        return entries

    entries = property(settle)

    @classmethod
    def field_reader(cls, name: str) -> Callable[[Any], Value]:
        turns = cycle(range(_READS_PER_SETTLING))

        def read(record: ParsedObj) -> Value:
            if name not in record.plain or not next(turns):
                return record.get_field(name)
            item = record.plain[name]
            if type(item) in _UNBOXED:
                item = record.plain[name] = boxed(item)
            return item

        return read


def boxed(plain: Any) -> Value:
    """It takes over the dicts and lists. Whatever else it meets must be a Rune value already."""
    record: Any
    if type(plain) is list:
        for position, item in enumerate(plain):
            if type(item) is dict:  # the commonest, spared a call
                plain[position] = record = blank(ParsedObj)
                record.plain = item
            elif type(item) in _UNBOXED:
                plain[position] = boxed(item)
        vector = blank(Vec)
        vector.items, vector.readers = plain, 0
        return vector
    if type(plain) is dict:
        record = blank(ParsedObj)
        record.plain = plain
        return record
    return Str(plain) if type(plain) is str else plain
