"""Rune's operators, for any operands. Generated code inlines the common cases and calls these.

An arithmetic or bitwise result always has the type of the left operand; type inference relies on
that. An integer on the right is first converted to the type on the left.
"""

import math
import operator
from collections.abc import Callable

from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.comparison import compare
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.limits import I64_MAX, I64_MIN, U64_MAX, check_string_length
from runa_core.rune.vm.scalars import U64
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import F64, I64, Boxed, RuneType, Value, type_name, unsupported

Binary = Callable[[Value, Value], Value]


def wrap_i64(number: int) -> int:
    return (number - I64_MIN & U64_MAX) + I64_MIN


def _on_integers(symbol: str, apply: Callable[[int, int], int], left: Value, right: Value) -> Value:
    kind = type(left)
    first = left.value if type(left) is U64 else left
    number = right.value if type(right) is U64 else right
    if type(first) is not int or type(number) is not int:
        raise unsupported(symbol, left, right)
    if number > I64_MAX if kind is int else number < 0:
        raise RuneError(f"{number} does not fit in `{type_name(left)}`, the type on the left")
    result = apply(first, number)
    if kind is int and I64_MIN <= result <= I64_MAX:
        return result
    if kind is U64 and 0 <= result <= U64_MAX:
        return U64(result)
    direction = "overflow" if result > 0 else "underflow"
    raise RuneError(
        f"numerical {direction}: {first} {symbol} {number} does not fit in `{type_name(left)}`"
    )


def add(left: Value, right: Value) -> Value:
    if type(left) is float and type(right) is float:
        return left + right
    if type(left) is int and type(right) is U64:  # a length or a position
        total = left + right.value
        if (total if left >= 0 else right.value) <= I64_MAX:
            return total
    elif type(left) is Str and type(right) is Str:
        check_string_length(len(left.text) + len(right.text))
        burn_bulk(len(left.text) + len(right.text))
        return Str(left.text + right.text)
    elif type(left) is not U64 and isinstance(left, Boxed):
        return left.plus(right)
    return _on_integers("+", operator.add, left, right)


def add_in_place(left: Value, right: Value) -> Value:
    """`+=`, which changes a string for all its aliases."""
    if type(left) is Str and type(right) is Str:
        left.append(right.text)
        return left
    return add(left, right)


def subtract(left: Value, right: Value) -> Value:
    if type(left) is float and type(right) is float:
        return left - right
    return _on_integers("-", operator.sub, left, right)


def multiply(left: Value, right: Value) -> Value:
    if type(left) is float and type(right) is float:
        return left * right
    return _on_integers("*", operator.mul, left, right)


def quotient(dividend: int, divisor: int) -> int:
    if not divisor:
        raise RuneError("division by zero")
    return dividend // divisor if (dividend < 0) == (divisor < 0) else -(-dividend // divisor)


def _remainder(dividend: int, divisor: int) -> int:
    if dividend == I64_MIN and divisor == -1:
        raise RuneError(f"numerical overflow: {dividend} % -1")
    return dividend - quotient(dividend, divisor) * divisor


def divide(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int and left < 0 < right:
        return -(-left // right)
    if type(left) is float and type(right) is float:
        return left / right if right else left * math.copysign(math.inf, right)
    return _on_integers("/", quotient, left, right)


def remainder(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int and left < 0 < right:
        return -(-left % right)
    if type(left) is float and type(right) is float:
        return math.fmod(left, right) if right and not math.isinf(left) else math.nan
    return _on_integers("%", _remainder, left, right)


def _bitwise(symbol: str, apply: Callable[[int, int], int]) -> Binary:
    def bitwise(left: Value, right: Value) -> Value:
        if type(left) is bool and type(right) is bool:
            return apply(left, right)
        return _on_integers(symbol, apply, left, right)

    return bitwise


def _shift(symbol: str, apply: Callable[[int, int], int]) -> Binary:
    def shift(left: Value, right: Value) -> Value:
        number = left.value if type(left) is U64 else left
        distance = right.value if type(right) is U64 else right
        if type(number) is not int or type(distance) is not int:
            raise unsupported(symbol, left, right)
        if not 0 <= distance < 64:
            raise RuneError(f"numerical overflow: a shift takes 0 to 63, not {distance}")
        shifted = apply(number, distance)
        return wrap_i64(shifted) if type(left) is int else U64(shifted & U64_MAX)

    return shift


bit_and = _bitwise("&", operator.and_)
bit_or = _bitwise("|", operator.or_)
bit_xor = _bitwise("^", operator.xor)
shift_left = _shift("<<", operator.lshift)
shift_right = _shift(">>", operator.rshift)


def _ordering(holds: Callable[[float, float], bool]) -> Callable[[Value, Value], bool]:
    def test(left: Value, right: Value) -> bool:
        first = left.value if type(left) is U64 else left
        second = right.value if type(right) is U64 else right
        if type(first) is type(second) is int or type(first) is type(second) is float:
            return holds(first, second)
        order = compare(left, right)
        return order is not None and holds(order, 0)

    return test


less = _ordering(operator.lt)
less_or_equal = _ordering(operator.le)
greater = _ordering(operator.gt)
greater_or_equal = _ordering(operator.ge)


def negate(value: Value) -> Value:
    if type(value) is int and value == I64_MIN:
        raise RuneError(f"numerical overflow: -({value}) does not fit in `i64`")
    if type(value) is int or type(value) is float:
        return -value
    raise RuneError(f"`-` is not supported on `{type_name(value)}`")


def invert(value: Value) -> Value:
    if type(value) is bool:
        return not value
    if type(value) is int:
        return ~value
    if type(value) is U64:
        return U64(value.value ^ U64_MAX)
    raise RuneError(f"`!` is not supported on `{type_name(value)}`")


def _saturate(number: float, low: int, high: int) -> int:
    return 0 if math.isnan(number) else int(max(low, min(high, number)))


def cast(value: Value, target: RuneType) -> Value:
    """`as`, which saturates from a float and wraps between integers."""
    number = value.value if type(value) is U64 else value
    if type(number) is int or type(number) is float:
        if target is F64:
            return float(number)
        if target is I64:
            return wrap_i64(number) if type(number) is int else _saturate(number, I64_MIN, I64_MAX)
        if target is U64.rune_type:
            return U64(number & U64_MAX if type(number) is int else _saturate(number, 0, U64_MAX))
    raise RuneError(f"`{type_name(value)}` cannot be converted with `as {target.name}`")
