"""`Result` and its methods."""

from runa_core.rune.std.arguments import as_result
from runa_core.rune.std.traits import ORDERED, clone_part, implement, implement_clone
from runa_core.rune.vm.errors import Panic
from runa_core.rune.vm.formatting import debug, display
from runa_core.rune.vm.instances import RESULT
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.values import NOTHING, Err, Ok, Some, Value, callback

_module = Module("std::result", "The outcome of something that may go wrong.")
MODULES = [_module]

_result = _module.type(RESULT, "Either `Ok(value)` or `Err(error)`. `?` returns early on `Err`.")
_result.variant(Ok, "Success, with its value.")
_result.variant(Err, "Failure, with its error.")
implement(_result, *ORDERED)
implement_clone(_result, lambda result, nesting: type(result)(clone_part(result.value, nesting)))

_result.method(lambda result: type(result) is Ok, "is_ok", "Whether this is a success.")
_result.method(lambda result: type(result) is Err, "is_err", "Whether this is a failure.")


@_result.method
def ok(result: Ok | Err) -> Value:
    """`Some(value)` for a success, and `None` for a failure."""
    return Some(result.value) if type(result) is Ok else NOTHING


@_result.method
def unwrap(result: Ok | Err) -> Value:
    """The value. Panics on an `Err`, showing the error."""
    if type(result) is Ok:
        return result.value
    raise Panic(f"called `unwrap` on `{debug(result)}`")


@_result.method
def expect(result: Ok | Err, message: Value) -> Value:
    """The value. Panics on an `Err`, showing `message` and the error."""
    if type(result) is Ok:
        return result.value
    raise Panic(f"{display(message)}: {debug(result.value)}")


@_result.method
def unwrap_or(result: Ok | Err, default: Value) -> Value:
    """The value, or else `default`."""
    return result.value if type(result) is Ok else default


@_result.method
def unwrap_or_else(depth: int, result: Ok | Err, default: Value) -> Value:
    """The value, or else the result of `default(error)`."""
    code = callback(default, 1)
    return result.value if type(result) is Ok else code(depth, result.value)


@_result.method
def map_(depth: int, result: Ok | Err, function: Value) -> Value:
    """`Ok(function(value))`; an `Err` passes through."""
    code = callback(function, 1)
    return Ok(code(depth, result.value)) if type(result) is Ok else Err(result.value)


@_result.method
def and_then(depth: int, result: Ok | Err, function: Value) -> Value:
    """`function(value)`, which must give a result; an `Err` passes through."""
    code = callback(function, 1)
    return as_result(code(depth, result.value)) if type(result) is Ok else Err(result.value)
