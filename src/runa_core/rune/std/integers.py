"""`i64` and `u64`. An argument of the other integer type is converted, if it fits."""

import operator
from collections.abc import Callable

from runa_core.rune.std.arguments import as_text, for_type
from runa_core.rune.std.parsing import parse_i64, parse_u64
from runa_core.rune.std.traits import ORDERED, implement, implement_clone
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.instances import EQUAL, GREATER, LESS
from runa_core.rune.vm.library import Module, NativeType
from runa_core.rune.vm.limits import I64_MAX, I64_MIN
from runa_core.rune.vm.operators import quotient
from runa_core.rune.vm.scalars import as_i64, as_u64
from runa_core.rune.vm.types import F64, I64
from runa_core.rune.vm.values import NOTHING, U64, RuneType, Some, Str, Value

_std = Module("std", "")
MODULES = [_std]

_Operation = Callable[[int, int], int]
_MODULUS = 2**64


def _remainder(left: int, right: int) -> int:
    return left - right * quotient(left, right)


def _exponent(value: Value) -> int:
    exponent = as_u64(value)
    if exponent >= 2**32:
        raise RuneError(f"the exponent {exponent} is too large")
    return exponent


_OPERATIONS: dict[str, tuple[str, _Operation]] = {
    "add": ("+", operator.add),
    "sub": ("-", operator.sub),
    "mul": ("*", operator.mul),
    "div": ("/", quotient),
    "rem": ("%", _remainder),
}


def _add_arithmetic(
    owner: NativeType,
    name: str,
    lowest: int,
    unbox: Callable[[Value], int],
    box: Callable[[int], Value],
) -> None:
    symbol, operation = _OPERATIONS[name]
    highest = lowest + _MODULUS - 1
    divides = name in ("div", "rem")

    def checked(number: int | U64, other: Value) -> Value:
        left = number.value if isinstance(number, U64) else number
        right = other if type(other) is type(number) is int else unbox(other)
        if divides and (right == 0 or (left, right) == (I64_MIN, -1)):
            return NOTHING
        result = operation(left, right)
        return Some(box(result)) if lowest <= result <= highest else NOTHING

    def wrapping(number: Value, other: Value) -> Value:
        if type(number) is type(other) is int:
            result = operation(number, other)
            return result if lowest <= result <= highest else (result - lowest) % _MODULUS + lowest
        return box((operation(unbox(number), unbox(other)) - lowest) % _MODULUS + lowest)

    def saturating(number: Value, other: Value) -> Value:
        return box(max(lowest, min(operation(unbox(number), unbox(other)), highest)))

    form = f"`self {symbol} other`"
    owner.method(checked, f"checked_{name}", f"{form}, or `None` where that would fail.")
    owner.method(wrapping, f"wrapping_{name}", f"{form}, wrapping around on overflow.")
    if not divides:
        owner.method(saturating, f"saturating_{name}", f"{form}, stopping at `MIN` or `MAX`.")


def _add_common(
    owner: NativeType,
    lowest: int,
    unbox: Callable[[Value], int],
    box: Callable[[int], Value],
    parser: Callable[[str], Value],
) -> None:
    highest = lowest + _MODULUS - 1
    owner.constant("MIN", box(lowest), f"The smallest value, {lowest}.")
    owner.constant("MAX", box(highest), f"The largest value, {highest}.")
    for name in _OPERATIONS:
        _add_arithmetic(owner, name, lowest, unbox, box)

    @owner.function
    def parse(text: Value) -> Value:
        """Reads a decimal integer, giving `Ok(number)` or an `Err`."""
        return parser(as_text(text))

    @owner.method
    def to(number: Value, generic: RuneType | None) -> float:
        """`to::<f64>()` is the nearest float."""
        return for_type("to", generic, {F64: float})(unbox(number))

    @owner.method
    def to_string(number: Value) -> Str:
        """The number in decimal."""
        return Str(str(unbox(number)))

    @owner.method
    def min_(number: Value, other: Value) -> Value:
        """The lesser of the two."""
        if type(number) is type(other) is int:
            return number if number < other else other
        return box(min(unbox(number), unbox(other)))

    @owner.method
    def max_(number: Value, other: Value) -> Value:
        """The greater of the two."""
        if type(number) is type(other) is int:
            return number if number > other else other
        return box(max(unbox(number), unbox(other)))

    @owner.method
    def pow_(number: Value, exponent: Value) -> Value:
        """The number raised to a power, wrapping around on overflow."""
        if type(number) is type(exponent) is int and 0 <= exponent < 64:
            result: int = number**exponent
            if lowest <= result <= highest:
                return result
        return box((pow(unbox(number), _exponent(exponent), _MODULUS) - lowest) % _MODULUS + lowest)

    @owner.method
    def saturating_pow(number: Value, exponent: Value) -> Value:
        """The number raised to a power, stopping at `MIN` or `MAX`."""
        power = _exponent(exponent)
        # Past 64, only whether the power is odd can change the result.
        result = unbox(number) ** min(power, 64 + power % 2)
        return box(max(lowest, min(result, highest)))

    implement(owner, *ORDERED)
    implement_clone(owner, lambda number, nesting: number)


_i64 = _std.type(I64, "A signed 64-bit integer. Arithmetic that overflows fails.")
_u64 = _std.type(U64.rune_type, "An unsigned 64-bit integer, which lengths and bytes are.")
_add_common(_i64, I64_MIN, as_i64, int, parse_i64)
_add_common(_u64, 0, as_u64, U64, parse_u64)


@_i64.method
def cmp(number: int, other: Value) -> Value:
    """How the two are ordered, as an `Ordering`."""
    if type(other) is not int:
        other = as_i64(other)
    return LESS if number < other else GREATER if number > other else EQUAL


@_i64.method
def abs_(number: int) -> int:
    """The number without its sign. `MIN` has no such number, and stays as it is."""
    return number if number >= 0 or number == I64_MIN else -number


@_i64.method
def saturating_abs(number: int) -> int:
    """The number without its sign. `MIN` gives `MAX`."""
    return min(abs(number), I64_MAX)


@_i64.method
def signum(number: int) -> int:
    """-1, 0 or 1, by the number's sign."""
    return (number > 0) - (number < 0)


_i64.method(lambda number: number > 0, "is_positive", "Whether the number is above zero.")
_i64.method(lambda number: number < 0, "is_negative", "Whether the number is below zero.")
