"""What generated code calls for fields, indexes, patterns, `?` and macros on any value."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, cast

from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.comparison import equal
from runa_core.rune.vm.containers import ABSENT, Obj, Tuple, Vec
from runa_core.rune.vm.errors import Panic, RuneError
from runa_core.rune.vm.instances import OPTION, RESULT, Instance, Some, refuse_misfit
from runa_core.rune.vm.invocation import current
from runa_core.rune.vm.limits import check_string_length, stack_overflow
from runa_core.rune.vm.types import Boxed, Pair, Value, type_name, type_of

_CONTROL_FLOW = "std::ops::ControlFlow"
_REFUSING: Any = Boxed
"""Its methods only say what their receiver cannot do, so they serve a primitive too."""


def set_field(target: Value, name: str, value: Value) -> None:
    if isinstance(target, Boxed):
        target.set_field(name, value)
    else:
        _REFUSING.set_field(target, name, value)


def get_index(target: Value, index: Value) -> Value:
    if isinstance(target, Boxed):
        return target.get_index(index)
    return cast(Value, _REFUSING.get_index(target, index))


def set_index(target: Value, index: Value, value: Value) -> None:
    if isinstance(target, Boxed):
        target.set_index(index, value)
    else:
        _REFUSING.set_index(target, index, value)


def each(depth: int, target: Value) -> Iterable[Value]:
    return target.each(depth) if isinstance(target, Boxed) else _REFUSING.each(target, depth)


def each_unlocked(depth: int, target: Value) -> Iterable[Value]:
    return target.each_unlocked(depth) if isinstance(target, Boxed) else each(depth, target)


def each_pair(depth: int, target: Value) -> Iterable[Value | Pair]:
    return target.each_pair(depth) if isinstance(target, Boxed) else each(depth, target)


def contents_of(option: Value) -> Value:
    return option.value if type(option) is Some else ABSENT


def returns_early(value: Value) -> bool:
    """Whether `value?` leaves the function."""
    if isinstance(value, Instance):
        kind = value.rune_type
        if kind is OPTION or kind is RESULT or kind.path == _CONTROL_FLOW:
            return value.label not in ("Some", "Ok", "Continue")
    raise RuneError(f"`?` needs an `Option` or a `Result`, but found `{type_name(value)}`")


def matches_constant(value: Value, constant: Value) -> bool:
    """Like `==`, but as in any pattern a value of another type just fails to match."""
    if type_of(value) is not type_of(constant) or (value is None) != (constant is None):
        return refuse_misfit(value, type(constant))
    if isinstance(constant, Obj) and isinstance(value, Obj):
        parts = [(value.lookup(key), part) for key, part in constant.entries.items()]
        alike = value.length() == len(parts) and all(found is not ABSENT for found, _ in parts)
    elif isinstance(constant, Vec | Tuple) and isinstance(value, Vec | Tuple):
        parts = list(zip(value.items, constant.items, strict=False))
        alike = value.length() == constant.length()
    elif isinstance(constant, Instance) and isinstance(value, Instance):
        parts = list(zip(value.values(), constant.values(), strict=False))
        alike = type(value) is type(constant)
    else:
        return equal(value, constant)
    return alike and all(matches_constant(found, part) for found, part in parts)


def concatenate(texts: Sequence[str]) -> str:
    length = sum(map(len, texts))
    check_string_length(length)
    burn_bulk(length)
    return "".join(texts)


def write(text: str) -> None:
    burn_bulk(len(text))
    current().host.write(text)


def panic(reason: str) -> NoReturn:
    raise Panic(reason)


def overflow_stack() -> NoReturn:
    raise stack_overflow()
