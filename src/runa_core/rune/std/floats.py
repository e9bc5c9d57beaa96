"""`f64`. Where Python raises, these give NaN or an infinity."""

import math
import sys
from collections.abc import Callable

from runa_core.rune.std.arguments import as_text, for_type
from runa_core.rune.std.parsing import parse_f64
from runa_core.rune.std.traits import ORDERED, implement, implement_clone
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.limits import I64_MAX, I64_MIN
from runa_core.rune.vm.scalars import as_i64
from runa_core.rune.vm.types import F64, I64
from runa_core.rune.vm.values import RuneType, Value, expected

_std = Module("std", "")
MODULES = [_std]

_f64 = _std.type(F64, "A 64-bit floating-point number. It does not mix with integers.")
_INFO = sys.float_info

_f64.constant("EPSILON", _INFO.epsilon, "The gap between 1.0 and the next float.")
_f64.constant("MIN", -_INFO.max, "The most negative finite float.")
_f64.constant("MAX", _INFO.max, "The largest finite float.")
_f64.constant("MIN_POSITIVE", _INFO.min, "The smallest positive float that is normal.")
_f64.constant("MIN_EXP", _INFO.min_exp, "One more than the lowest power of two that is normal.")
_f64.constant("MAX_EXP", _INFO.max_exp, "The lowest power of two that is too large.")
_f64.constant("MIN_10_EXP", _INFO.min_10_exp, "The lowest power of ten that is normal.")
_f64.constant("MAX_10_EXP", _INFO.max_10_exp, "The highest power of ten that is finite.")
_f64.constant("NAN", math.nan, "Not a number. It equals nothing, not even itself.")
_f64.constant("INFINITY", math.inf, "Positive infinity.")
_f64.constant("NEG_INFINITY", -math.inf, "Negative infinity.")


def as_float(value: Value) -> float:
    if type(value) is not float:
        raise expected("f64", value)
    return value


@_f64.function
def parse(text: Value) -> Value:
    """Reads a float, giving `Ok(number)` or an `Err`."""
    return parse_f64(as_text(text))


_f64.members["parse"].deprecated = "use `text.parse::<f64>()`"

_f64.method(lambda number: number != number, "is_nan", "Whether this is NaN.")
_f64.method(lambda number: math.isinf(number), "is_infinite", "Whether this is either infinity.")
_f64.method(lambda number: math.isfinite(number), "is_finite", "Whether this is a real number.")
_f64.method(lambda number: abs(number), "abs", "The number without its sign.")


@_f64.method
def is_normal(number: float) -> bool:
    """Whether this is finite, and far enough from zero to have full precision."""
    return _INFO.min <= abs(number) <= _INFO.max


@_f64.method
def is_subnormal(number: float) -> bool:
    """Whether this is not zero, but too near it to have full precision."""
    return 0 < abs(number) < _INFO.min


@_f64.method
def to(number: float, generic: RuneType | None) -> int:
    """`to::<i64>()` drops the fraction, and stops at the integer's limits. NaN gives 0."""
    convert = for_type("to", generic, {I64: int})
    return convert(max(I64_MIN, min(number, I64_MAX))) if number == number else 0


@_f64.method
def min_(number: float, other: Value) -> float:
    """The lesser of the two. If one is NaN, the other."""
    return as_float(other) if as_float(other) < number or number != number else number


@_f64.method
def max_(number: float, other: Value) -> float:
    """The greater of the two. If one is NaN, the other."""
    return as_float(other) if as_float(other) > number or number != number else number


@_f64.method
def sqrt(number: float) -> float:
    """The square root; NaN for a negative number."""
    return math.sqrt(number) if number >= 0 else math.nan


@_f64.method
def powf(number: float, exponent: Value) -> float:
    """The number raised to a power that is a float."""
    power = as_float(exponent)
    try:
        return math.pow(number, power)
    except (OverflowError, ValueError):
        if number < 0 and not power.is_integer():
            return math.nan
        return math.copysign(math.inf, number) if power % 2 == 1 else math.inf


@_f64.method
def powi(number: float, exponent: Value) -> float:
    """The number raised to a power that is an integer."""
    power = as_i64(exponent)
    if not -(2**31) <= power < 2**31:
        raise RuneError(f"the exponent {power} is too large")
    # Repeated squaring rounds as the reference does, which `pow` does not.
    result, remaining = 1.0, abs(power)
    while remaining:
        if remaining & 1:
            result *= number
        number *= number
        remaining >>= 1
    if power >= 0:
        return result
    return 1 / result if result else math.copysign(math.inf, result)


def _whole(number: float, rounding: Callable[[float], int]) -> float:
    return math.copysign(rounding(number), number) if math.isfinite(number) else number


@_f64.method
def floor(number: float) -> float:
    """The greatest whole number that is not above this."""
    return _whole(number, math.floor)


@_f64.method
def ceil(number: float) -> float:
    """The least whole number that is not below this."""
    return _whole(number, math.ceil)


@_f64.method
def round_(number: float) -> float:
    """The nearest whole number. A half goes away from zero."""
    return _whole(number, lambda finite: int(abs(finite)) + (abs(finite) % 1 >= 0.5))


implement(_f64, *ORDERED)
implement_clone(_f64, lambda number, nesting: number)
