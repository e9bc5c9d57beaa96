"""Values as text: `{}`, `{:?}` and format specifications."""

from math import copysign, isfinite

from runa_core.rune.stack import deep_recursion
from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.limits import MAX_VALUE_DEPTH, U64_MAX, check_string_length, too_deep
from runa_core.rune.vm.ranges import as_index
from runa_core.rune.vm.scalars import U64, Char
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import Boxed, Value, type_name

MAX_PRINTED_PARTS = 2_000_000
_PARTS_PER_BURN = 64


def display(value: Value) -> str:
    kind = type(value)
    if kind is int:
        return str(value)
    if isinstance(value, Boxed):
        return value.display()
    if type(value) is float:
        return display_float(value)
    if kind is bool:
        return "true" if value else "false"
    raise RuneError("`()` cannot be displayed with `{}`; try `{:?}`")


def display_float(number: float) -> str:
    """Like `{:?}`, but it keeps to decimals one power of ten further down."""
    text = _debug_float(number)
    if text.endswith("e-5"):
        return "-" * (number < 0) + "0.0000" + text[:-3].lstrip("-").replace(".", "")
    return text


def _debug_float(number: float) -> str:
    text = repr(number)
    if "e" in text:
        digits, _, exponent = text.partition("e")
        return f"{digits}e{int(exponent)}"
    return "NaN" if text == "nan" else text


def debug(value: Value) -> str:
    if not isinstance(value, Boxed):
        return _debug_primitive(value)
    with deep_recursion:  # a result is also printed after its invocation has ended
        return _Printer().show(value)


def _debug_primitive(value: Value) -> str:
    if value is None:
        return "()"
    return _debug_float(value) if type(value) is float else display(value)


class _Printer:
    """Counts as it goes, since a small value whose parts are shared can print without end."""

    __slots__ = ("_length", "_nesting", "_parts")

    def __init__(self) -> None:
        self._length = self._nesting = self._parts = 0

    def show(self, value: Value) -> str:
        self._parts += 1
        if not self._parts % _PARTS_PER_BURN:
            burn(_PARTS_PER_BURN)
            if self._parts > MAX_PRINTED_PARTS:
                raise RuneError(f"a value of more than {MAX_PRINTED_PARTS} parts cannot be printed")
        if not isinstance(value, Boxed):
            return _debug_primitive(value)
        if self._nesting > MAX_VALUE_DEPTH:
            raise too_deep()
        before = self._length
        self._nesting += 1
        text = value.debug(self.show)
        self._nesting -= 1
        self._length = before + len(text)
        check_string_length(self._length)
        return text


def format_value(
    value: Value,
    fill: str | None,
    align: str | None,
    sign: str | None,
    alternate: bool | None,
    zero: bool | None,
    width: Value,
    precision: Value,
    kind: str | None,
) -> str:
    """One `{...}`. As in the reference, only an i64, an f64, a char or a string is padded.

    `alternate` changes nothing, a precision of 0 means none, and a sign stands before the fill.
    """
    prefix = ""
    if type(value) is int or type(value) is float or (type(value) is U64 and kind in _RADIXES):
        number = value.value if isinstance(value, U64) else value
        negative = copysign(1, number) < 0
        if zero:
            fill, align = "0", ">"
            if negative:
                number, prefix = -number, "-"
        elif sign == "+" and not negative:
            prefix = "+"
        text = _number(number, 0 if precision is None else as_index(precision), kind)
    elif kind in _RADIXES:
        raise _not_an_integer(value, kind)
    elif kind == "?":
        return debug(value)
    elif type(value) is Str or type(value) is Char:
        text = value.text
    else:
        return display(value)
    if width is None:
        return prefix + text
    check_string_length(as_index(width))
    burn_bulk(max(as_index(width), len(text)))
    room = max(as_index(width) - len(prefix) - len(text), 0)
    before = room if align == ">" else room // 2 if align == "^" else 0
    return prefix + (fill or " ") * before + text + (fill or " ") * (room - before)


_RADIXES: dict[str | None, str] = {"x": "x", "X": "X", "b": "b", "p": "#x"}


def _number(number: float, precision: int, kind: str | None) -> str:
    if type(number) is int:
        return format(number & U64_MAX, _RADIXES[kind]) if kind in _RADIXES else str(number)
    if kind in _RADIXES:
        raise _not_an_integer(number, kind)
    check_string_length(precision)
    burn_bulk(precision)
    return f"{number:.{precision}f}" if precision and isfinite(number) else display_float(number)


def _not_an_integer(value: Value, kind: str | None) -> RuneError:
    return RuneError(f"`{{:{kind}}}` formats integers, but this is `{type_name(value)}`")
