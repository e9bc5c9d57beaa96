"""Functions as values.

Compiled code takes the call depth as its first argument and fails past the limit. Python's own
recursion limit would strike at a point that depends on the budget, and so break replay.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import FunctionType
from typing import TypeAlias

from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.types import Boxed, RuneType, Show, Value, type_name

Code: TypeAlias = Callable[..., Value]
"""`code(depth, *arguments)`"""

VARIADIC = -1


class Function(Boxed):
    """A closure's captured values are the default arguments of `code`, named by `captures`."""

    __slots__ = ("arity", "captures", "code", "name")
    rune_type = RuneType("std::ops::Function")

    def __init__(self, code: Code, arity: int, name: str, captures: tuple[str, ...] = ()) -> None:
        self.code = code
        self.arity = arity
        self.name = name
        self.captures = captures

    def debug(self, show: Show) -> str:
        return f"fn {self.name}"

    def parts(self) -> Iterator[tuple[str, Value]]:
        return zip(self.captures, getattr(self.code, "__defaults__", None) or (), strict=False)

    def invalidate(self) -> None:
        """Each mention of a named function gives the same object, so it must stay usable."""
        if self.captures:
            super().invalidate()


def with_captures(code: FunctionType, *values: Value) -> Code:
    return FunctionType(code.__code__, code.__globals__, None, values, code.__closure__)


def wrong_arity(name: str, arity: int, given: int) -> RuneError:
    return RuneError(f"`{name}` takes {arity} argument{'s' * (arity != 1)}, but was given {given}")


def callback(value: Value, argument_count: int) -> Code:
    """Check once that `value` can be called with so many arguments, and give its code."""
    if type(value) is not Function:
        raise RuneError(f"`{type_name(value)}` cannot be called: it is not a function")
    if value.arity != argument_count and value.arity != VARIADIC:
        raise wrong_arity(value.name, value.arity, argument_count)
    return value.code
