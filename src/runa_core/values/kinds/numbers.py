"""`f64` and `u64` as portable values. A number from outside is exact or refused."""

import re
from collections.abc import Hashable
from math import isnan
from typing import Any

from runa_core.errors import quote
from runa_core.rune.vm import scalars
from runa_core.rune.vm.limits import U64_MAX
from runa_core.rune.vm.types import F64
from runa_core.values.json_text import Inexact, read_decimal, read_integer
from runa_core.values.kind import Convert, Kind, Reader, register
from runa_core.values.limits import NotPortable

_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]*)")
_DECIMAL = re.compile(_INTEGER.pattern + r"(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_NOT_FINITE = {"NaN": "NaN", "Infinity": "inf", "-Infinity": "-inf"}
"""Our text for each, by the word that some writers of JSON use."""


class U64(int):
    """Rune's `u64`. It is an `int` in every other way."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"U64({int(self)})"

    __str__ = int.__repr__


def parse_integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise NotPortable(f"{quote(text)} is not a decimal integer")
    return read_integer(text)


class _Float(Kind):
    tag, frozen, python = "float", float, (float,)

    def to_content(self, value: float, part: Convert) -> str:
        return "NaN" if isnan(value) else repr(value)

    def from_content(self, content: Any, reader: Reader) -> float:
        expected = 'decimal text, "NaN", "inf" or "-inf"'
        if self.require(content, str, expected) in _NOT_FINITE.values():
            return float(content)
        if not _DECIMAL.fullmatch(content):
            raise NotPortable(f'"float" takes {expected}, not {quote(content)}')
        return self.from_python(read_decimal(content), reader)

    def from_python(self, data: float, reader: Reader) -> float:
        if not isinstance(data, Inexact):
            return float(data)
        if word := _NOT_FINITE.get(data.text):
            raise NotPortable(f'{data.text} is not JSON; write {{"$float": "{word}"}}')
        nearest = float(data)
        raise NotPortable(f"no float equals {quote(data.text)}; the nearest is {nearest!r}")

    def hash_key(self, value: float, part: Convert) -> Hashable:
        if isnan(value):
            raise NotPortable("a key cannot be or hold NaN")
        return (F64, value)


class _Unsigned(Kind):
    tag, frozen, python = "u64", scalars.U64, (U64,)

    def to_content(self, value: scalars.U64, part: Convert) -> str:
        return str(value.value)

    def from_content(self, content: Any, reader: Reader) -> scalars.U64:
        if type(content) is not int:
            content = parse_integer(self.require(content, str, "decimal text"))
        return self.from_python(content, reader)

    def to_python(self, value: scalars.U64, part: Convert) -> U64:
        return U64(value.value)

    def from_python(self, data: int, reader: Reader) -> scalars.U64:
        if not 0 <= data <= U64_MAX:
            raise NotPortable(f"a u64 must be from 0 to {U64_MAX}")
        return scalars.U64(int(data))

    def hash_key(self, value: scalars.U64, part: Convert) -> Hashable:
        return value.value


register(_Float(), _Unsigned())
