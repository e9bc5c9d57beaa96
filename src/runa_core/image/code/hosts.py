"""Declarations of the Python functions that Rune code may call."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from attrs import frozen

from runa_core.rune.vm.functions import VARIADIC
from runa_core.rune.vm.library import Module, NativeFunction
from runa_core.values.freezing import freeze
from runa_core.values.tree import Value


@frozen
class HostFunction:
    name: str
    params: tuple[str, ...] = ()
    doc: str = ""
    is_async: bool = False
    """It gives Rune a future. A plain function blocks its caller instead."""
    optional: int = 0
    """How many of the last `params` may be left out."""
    variadic: bool = False


@frozen
class HostModule:
    name: str
    functions: Sequence[HostFunction] = ()
    doc: str = ""


def native_modules(
    declared: Iterable[HostModule], implement: Callable[[str, HostFunction], Callable[..., Any]]
) -> list[Module]:
    """The modules as Rune sees them. `implement` gives what calling each function does."""
    modules = []
    for host in declared:
        module = Module(host.name, host.doc)
        for function in host.functions:
            path, call = f"{host.name}::{function.name}", implement(host.name, function)
            native = NativeFunction(
                path, call, function.doc, function.params, is_async=function.is_async
            )
            if function.optional or function.variadic:
                native.arity = VARIADIC
            module.add(native)
        modules.append(module)
    return modules


def portable_arguments(path: str, arguments: Sequence[Any]) -> tuple[Value, ...]:
    return tuple(
        [freeze(each, f"argument {at} of `{path}`") for at, each in enumerate(arguments, 1)]
    )
