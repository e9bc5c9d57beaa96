"""`std::clone` and `std::cmp`, whose traits most types implement in the same way."""

from collections.abc import Callable
from typing import Any

from runa_core.rune.vm.comparison import compare, equal
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.instances import EQUAL, GREATER, LESS, ORDERING, Equal, Greater, Less
from runa_core.rune.vm.library import Module, NativeFunction, NativeType
from runa_core.rune.vm.limits import MAX_VALUE_DEPTH, too_deep
from runa_core.rune.vm.values import NOTHING, Boxed, Instance, RuneType, Some, Value, type_name

_cloning = Module("std::clone", "Copying values. Assignment shares a value; cloning copies it.")
_comparing = Module("std::cmp", "Equality and order.")
MODULES = [_cloning, _comparing]

ORDERINGS = {-1: LESS, 0: EQUAL, 1: GREATER}

Copier = Callable[[Any, int], Value]
"""`copy(value, nesting)`, for a value of the type that it is registered for."""

_COPIERS: dict[RuneType, Copier] = {}
_CLONE = _cloning.type(RuneType("std::clone::Clone"), "A type whose values can be copied.")


def clone_part(value: Value, nesting: int) -> Value:
    """Numbers need no copy, and the reference shares a struct or a variant that it clones."""
    if not isinstance(value, Boxed):
        return value
    copy = _COPIERS.get(value.rune_type)
    if copy is None:
        is_plain = type(value).invalidate is not Boxed.invalidate  # copied, like a char
        if not is_plain and not isinstance(value, Instance):
            raise RuneError(f"`{type_name(value)}` cannot be cloned")
        return value
    if nesting > MAX_VALUE_DEPTH:
        raise too_deep()
    return copy(value, nesting + 1)


@_cloning.function
@_CLONE.method
def clone(value: Value) -> Value:
    """A copy of the value. The copy of a collection shares its items with the original."""
    return clone_part(value, 0)


def implement_clone(owner: NativeType, copy: Copier) -> None:
    _COPIERS[owner.rune_type] = copy
    owner.method(lambda value: copy(value, 0), "clone", clone.__doc__)


def implement(owner: NativeType, *traits: NativeType) -> None:
    """Give a type the methods of these traits, except those that it has already."""
    for trait in traits:
        for name, member in trait.members.items():
            if isinstance(member, NativeFunction) and name not in owner.members:
                owner.method(member.function, name, member.doc)


_comparing.type(RuneType("std::cmp::Eq"), "A type each of whose values equals itself.")
PARTIAL_EQ = _comparing.type(RuneType("std::cmp::PartialEq"), "A type that supports `==`.")
_PARTIAL_ORD = _comparing.type(RuneType("std::cmp::PartialOrd"), "A type that supports `<`.")
_ORD = _comparing.type(RuneType("std::cmp::Ord"), "A type whose values can be sorted.")
ORDERED = (PARTIAL_EQ, _PARTIAL_ORD, _ORD)


@PARTIAL_EQ.method
def eq(value: Value, other: Value) -> bool:
    """The same as `self == other`."""
    return equal(value, other)


@PARTIAL_EQ.method
def ne(value: Value, other: Value) -> bool:
    """The same as `self != other`."""
    return not equal(value, other)


@_PARTIAL_ORD.method
def partial_cmp(value: Value, other: Value) -> Value:
    """How the two are ordered, or `None` if they have no order, as with NaN."""
    order = compare(value, other)
    return NOTHING if order is None else Some(ORDERINGS[order])


@_PARTIAL_ORD.method
def lt(value: Value, other: Value) -> bool:
    """The same as `self < other`."""
    return compare(value, other) == -1


@_PARTIAL_ORD.method
def le(value: Value, other: Value) -> bool:
    """The same as `self <= other`."""
    return compare(value, other) in (-1, 0)


@_PARTIAL_ORD.method
def gt(value: Value, other: Value) -> bool:
    """The same as `self > other`."""
    return compare(value, other) == 1


@_PARTIAL_ORD.method
def ge(value: Value, other: Value) -> bool:
    """The same as `self >= other`."""
    return compare(value, other) in (0, 1)


def total_order(value: Value, other: Value) -> int:
    order = compare(value, other)
    if order is None:
        raise RuneError("NaN has no place in an order; `partial_cmp` gives `None` for it")
    return order


@_ORD.method
def cmp(value: Value, other: Value) -> Value:
    """How the two are ordered, as an `Ordering`. Fails on NaN."""
    return ORDERINGS[total_order(value, other)]


@_comparing.function
@_ORD.method
def min_(value: Value, other: Value) -> Value:
    """The lesser of the two; the first if they are equal."""
    return other if total_order(value, other) > 0 else value


@_comparing.function
@_ORD.method
def max_(value: Value, other: Value) -> Value:
    """The greater of the two; the second if they are equal."""
    return value if total_order(value, other) > 0 else other


_ordering = _comparing.type(ORDERING, "The result of comparing two values.")
_ordering.variant(Less, "The first value comes before the second.")
_ordering.variant(Equal, "Neither value comes before the other.")
_ordering.variant(Greater, "The first value comes after the second.")
implement(_ordering, PARTIAL_EQ)
