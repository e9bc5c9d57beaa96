"""Rune's types, and the protocols through which the VM uses any value.

Unit, bool, i64 and f64 are Python's `None`, `bool`, `int` and `float`; all else is `Boxed`.
Python's `==`, `hash`, truth and `isinstance(value, int)` mean nothing in Rune: test
`type(value) is int`, and use the functions of `comparison`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, ClassVar, Final, TypeAlias

from runa_core.rune.vm.errors import RuneError, UnsupportedOperation

blank: Final = object.__new__
"""Makes an object whose slots the caller fills: on hot paths, `__init__` is a third of the cost."""


class RuneType:
    """A type, compared by identity. It also has the methods of its `traits`."""

    __slots__ = ("name", "path", "traits")

    def __init__(self, path: str, traits: tuple[RuneType, ...] = ()) -> None:
        self.path = path
        self.name = path.rpartition("::")[2]
        self.traits = traits

    def __repr__(self) -> str:
        return f"<type {self.path}>"


BOOL = RuneType("std::bool")
I64 = RuneType("std::i64")
F64 = RuneType("std::f64")
TUPLE = RuneType("std::tuple::Tuple")

_PRIMITIVE_TYPES: dict[type, RuneType] = {type(None): TUPLE, bool: BOOL, int: I64, float: F64}


class Boxed:
    """The base of every value that is not a Python primitive. Each protocol fails by default.

    `nesting` counts how deep inside a value an operation is; pass it on unchanged to the functions
    of `comparison`. `depth` is the call depth; see `functions`.
    """

    __slots__ = ()
    rune_type: ClassVar[RuneType]

    def get_field(self, name: str) -> Value:
        """`value.name`; a position is named by its digits."""
        raise RuneError(f"`{type_name(self)}` has no field `{name}`")

    @classmethod
    def field_reader(cls, name: str) -> Callable[[Any], Value]:
        """`get_field` for one name. A class may have a quicker way."""
        get_field = cls.get_field
        return lambda value: get_field(value, name)

    def set_field(self, name: str, value: Value) -> None:
        raise RuneError(f"`{type_name(self)}` has no field `{name}` that can be set")

    def get_index(self, index: Value) -> Value:
        raise RuneError(f"`{type_name(self)}` cannot be indexed by `{type_name(index)}`")

    def set_index(self, index: Value, value: Value) -> None:
        raise RuneError(f"`{type_name(self)}[{type_name(index)}]` cannot be assigned to")

    def each(self, depth: int) -> Iterable[Value]:
        """What a `for` loop goes through."""
        raise RuneError(f"`{type_name(self)}` cannot be iterated")

    def each_unlocked(self, depth: int) -> Iterable[Value]:
        """Like `each`, for a loop that may be abandoned halfway and so must hold no lock.

        A value that has a `next` may give `generators.ASK_NEXT`.
        """
        return self.each(depth)

    def each_pair(self, depth: int) -> Iterable[Value | Pair]:
        """Like `each`, for a loop that takes pairs apart: one may come as a Python tuple."""
        return self.each(depth)

    def plus(self, other: Value) -> Value:
        """`+`, for a type that is neither a number nor a string. The sum has the same type."""
        raise unsupported("+", self, other)

    def equals(self, other: Value, nesting: int) -> bool:
        raise unsupported("==", self, other)

    def compare(self, other: Value, nesting: int) -> int | None:
        """-1, 0 or 1; `None` when the two have no order, as with NaN."""
        raise unsupported("<", self, other)

    def hash_key(self, nesting: int) -> Hashable:
        """An immutable Python value that is equal exactly when the Rune values are."""
        raise RuneError(f"`{type_name(self)}` cannot be hashed")

    def display(self) -> str:
        raise RuneError(f"`{type_name(self)}` cannot be displayed with `{{}}`; try `{{:?}}`")

    def debug(self, show: Show) -> str:
        """The text for `{:?}`. `show` formats a part."""
        return f"<{type_name(self)}>"

    def parts(self) -> Iterator[tuple[str, Value]]:
        """Named parts for a debugger to show. Reading them changes nothing."""
        return iter(())

    def invalidate(self) -> None:
        """Make every alias unusable, as `drop` does. The invocation reports a later use."""
        for cls in type(self).__mro__:
            for slot in cls.__dict__.get("__slots__", ()):
                if hasattr(self, slot):
                    delattr(self, slot)


Value: TypeAlias = bool | int | float | Boxed | None
"""Anything that Rune code can hold."""
Pair: TypeAlias = tuple[Value, Value]
Show: TypeAlias = Callable[[Value], str]


def type_of_class(cls: type) -> RuneType:
    return cls.rune_type if issubclass(cls, Boxed) else _PRIMITIVE_TYPES[cls]


def type_of(value: Value) -> RuneType:
    return type_of_class(type(value))


def type_name(value: Value) -> str:
    return "()" if value is None else type_of(value).name


def unsupported(operator: str, left: Value, right: Value) -> RuneError:
    return UnsupportedOperation(
        f"`{operator}` is not supported between `{type_name(left)}` and `{type_name(right)}`"
    )


def expected(what: str, found: Value) -> RuneError:
    return RuneError(f"expected `{what}`, but found `{type_name(found)}`")


def check_compiled_type(name: str, compiled: type | None, value: Value) -> None:
    """The program itself cannot break what was inferred of it, but a debugger could."""
    if compiled and type(value) is not compiled:
        wanted = "()" if compiled is type(None) else getattr(compiled, "label", None)
        raise RuneError(
            f"`{name}` was compiled to hold only `{wanted or type_of_class(compiled).name}`, "
            f"not `{type_name(value)}`"
        )


class TypeValue(Boxed):
    """A type used as a value."""

    __slots__ = ("type",)
    rune_type = RuneType("std::any::Type")

    def __init__(self, described: RuneType) -> None:
        self.type = described

    def equals(self, other: Value, nesting: int) -> bool:
        if type(other) is not TypeValue:
            raise unsupported("==", self, other)
        return self.type is other.type

    def display(self) -> str:
        return f"Type({self.type.path})"

    def debug(self, show: Show) -> str:
        return self.display()

    def invalidate(self) -> None:
        """A copied value has no aliases."""
