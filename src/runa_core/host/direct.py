"""Host functions for a script that runs with no image, so that calling one simply blocks."""

from collections.abc import Callable, Sequence
from functools import partial

from runa_core.host.functions import HostCallError, HostFunctions, load_host_functions
from runa_core.image import HostFunction
from runa_core.image.code.hosts import native_modules, portable_arguments
from runa_core.rune.std import std_library
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.library import Library
from runa_core.rune.vm.values import Future, Value
from runa_core.values.drafts import thaw_for_caller


def direct_library(names: Sequence[str]) -> Library:
    """`std`, and the functions that the named Python modules expose."""
    functions = load_host_functions(names)
    return std_library().extended(native_modules(functions.modules, partial(_blocking, functions)))


def _blocking(
    functions: HostFunctions, module: str, declared: HostFunction
) -> Callable[..., Value]:
    path = f"{module}::{declared.name}"

    def call(*arguments: Value) -> Value:
        given = portable_arguments(path, arguments)
        try:
            result = thaw_for_caller(functions.call(module, declared.name, given))
        except HostCallError as error:
            raise RuneError(f"the host function `{path}` failed: {error}") from None
        return Future(lambda depth: result) if declared.is_async else result

    return call
