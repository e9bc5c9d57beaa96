"""The methods of `Iterator` whose result depends on a type: `collect`, `sum` and `product`."""

from collections import deque
from collections.abc import Callable, Iterable
from operator import add, mul
from typing import Any

from runa_core.rune.std.arguments import as_pair, as_text, for_type
from runa_core.rune.std.deques import VecDeque
from runa_core.rune.std.floats import as_float
from runa_core.rune.std.hash_maps import HashMap, map_from_iter
from runa_core.rune.std.hash_sets import HashSet, set_from_iter
from runa_core.rune.std.iterators.base import Iter
from runa_core.rune.std.iterators.draining import drain
from runa_core.rune.std.iterators.methods import ITER_MODULE, ITERATOR_TRAIT
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.limits import (
    I64_MAX,
    I64_MIN,
    MAX_STRING_LENGTH,
    U64_MAX,
    check_string_length,
)
from runa_core.rune.vm.scalars import as_i64, as_u64
from runa_core.rune.vm.types import F64, I64, TUPLE
from runa_core.rune.vm.values import U64, Char, Obj, RuneType, Str, Tuple, Value, Vec, expected

MODULES = [ITER_MODULE]


def _to_tuple(depth: int, iterator: Iter) -> Value:
    items = drain(depth, iterator)
    return Tuple(items) if items else None


def _to_object(depth: int, iterator: Iter) -> Obj:
    result = Obj({})
    for pair in iterator.each(depth):
        key, value = as_pair(pair)
        result.put(as_text(key), value)
    return result


def _to_string(depth: int, iterator: Iter) -> Str:
    text = ""
    for item in iterator.each(depth):
        if type(item) is not Char and type(item) is not Str:
            raise expected("String", item)
        text += item.text
        if len(text) > MAX_STRING_LENGTH:
            check_string_length(len(text))
    return Str(text)


_COLLECTORS: dict[RuneType, Callable[[int, Iter], Value]] = {
    Vec.rune_type: lambda depth, iterator: Vec(drain(depth, iterator)),
    VecDeque.rune_type: lambda depth, iterator: VecDeque(deque(drain(depth, iterator))),
    HashSet.rune_type: set_from_iter,
    HashMap.rune_type: map_from_iter,
    Obj.rune_type: _to_object,
    TUPLE: _to_tuple,
    Str.rune_type: _to_string,
}


@ITERATOR_TRAIT.method
def collect(depth: int, iterator: Iter, generic: RuneType | None) -> Value:
    """Gathers the items, as in `collect::<Vec>()`.

    The type is `Vec`, `VecDeque`, `HashSet` or `Tuple`; `HashMap` or `Object`, for pairs; or
    `String`, for chars and strings.
    """
    return for_type("collect", generic, _COLLECTORS)(depth, iterator)


_Operation = Callable[[Any, Any], Any]
"""Adds or multiplies two Python numbers of one type."""


def check_total(total: int) -> None:
    if not I64_MIN <= total <= I64_MAX:
        raise RuneError("the result overflows an `i64`")


def _combine_i64(items: Iterable[Value], operation: _Operation, total: int) -> int:
    for item in items:
        total = operation(total, item if type(item) is int else as_i64(item))
        check_total(total)
    return total


def _sum_i64(items: Iterable[Value]) -> int:
    total = 0
    for item in items:
        total += item if type(item) is int else as_i64(item)
        if not I64_MIN <= total <= I64_MAX:
            check_total(total)
    return total


def _combine_u64(items: Iterable[Value], operation: _Operation, total: int) -> U64:
    for item in items:
        total = operation(total, as_u64(item))
        if total > U64_MAX:
            raise RuneError("the result overflows a `u64`")
    return U64(total)


def _combine_f64(items: Iterable[Value], operation: _Operation, neutral: int) -> float:
    # Starting from the first item, not from 0.0, keeps the sign of a sum of negative zeros.
    rest = iter(items)
    total = as_float(next(rest, float(neutral)))
    for item in rest:
        total = operation(total, item if type(item) is float else as_float(item))
    return total


_COMBINERS: dict[RuneType, Callable[[Iterable[Value], _Operation, int], Value]] = {
    I64: _combine_i64,
    U64.rune_type: _combine_u64,
    F64: _combine_f64,
}


@ITERATOR_TRAIT.method
def sum_(depth: int, iterator: Iter, generic: RuneType | None) -> Value:
    """Adds up the items, as in `sum::<i64>()`. The type is `i64`, `u64` or `f64`."""
    if generic is I64:
        return _sum_i64(iterator.each(depth))
    return for_type("sum", generic, _COMBINERS)(iterator.each(depth), add, 0)


@ITERATOR_TRAIT.method
def product(depth: int, iterator: Iter, generic: RuneType | None) -> Value:
    """Multiplies the items, as in `product::<i64>()`. The type is `i64`, `u64` or `f64`."""
    return for_type("product", generic, _COMBINERS)(iterator.each(depth), mul, 1)
