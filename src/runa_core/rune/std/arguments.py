"""Checks and conversions that native functions share."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.values import (
    ABSENT,
    NOTHING,
    Boxed,
    Err,
    Nothing,
    Ok,
    RuneType,
    Some,
    Str,
    Tuple,
    Value,
    expected,
)

_T = TypeVar("_T")
_B = TypeVar("_B", bound=Boxed)


def as_text(value: Value) -> str:
    if type(value) is not Str:
        raise expected("String", value)
    return value.text


def as_bool(value: Value) -> bool:
    if type(value) is not bool:
        raise expected("bool", value)
    return value


def as_pair(value: Value) -> list[Value]:
    if type(value) is not Tuple:
        raise expected("(key, value)", value)
    if len(value.items) != 2:
        raise RuneError(f"expected a tuple of 2 items, but found one of {len(value.items)}")
    return value.items


def as_option(value: Value) -> Some | Nothing:
    if type(value) is Some or type(value) is Nothing:
        return value
    raise expected("Option", value)


def as_result(value: Value) -> Ok | Err:
    if type(value) is Ok or type(value) is Err:
        return value
    raise expected("Result", value)


def of_type(value: Value, cls: type[_B]) -> _B:
    if not isinstance(value, cls):
        raise expected(cls.rune_type.name, value)
    return value


def optional(value: Value) -> Value:
    """`Some(value)`, or `None` for `ABSENT`."""
    return NOTHING if value is ABSENT else Some(value)


def items_of(depth: int, value: Value) -> Iterable[Value]:
    """What a `for` loop would go through. The caller burns the fuel."""
    if isinstance(value, Boxed):
        return value.each(depth)
    if value is None:
        return ()
    raise expected("Iterator", value)


def for_type(name: str, generic: RuneType | None, choices: Mapping[RuneType, _T]) -> _T:
    """Choose by the type that was written as `name::<Type>`."""
    choice = choices.get(generic) if generic else None
    if choice is None:
        forms = ", ".join(f"`{name}::<{known.name}>`" for known in choices)
        problem = f"cannot be used with `{generic.name}`" if generic else "needs a type"
        raise RuneError(f"`{name}` {problem}: write {forms}")
    return choice
