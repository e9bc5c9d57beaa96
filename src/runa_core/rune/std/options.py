"""`Option` and its methods."""

from runa_core.rune.std.arguments import as_option, as_result
from runa_core.rune.std.iterators.base import DOUBLE_ENDED, iterator_type
from runa_core.rune.std.iterators.sources import Indexed
from runa_core.rune.std.traits import ORDERED, clone_part, implement, implement_clone
from runa_core.rune.vm.errors import Panic
from runa_core.rune.vm.formatting import display
from runa_core.rune.vm.instances import OPTION
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.values import NOTHING, Err, Nothing, Ok, Some, Value, callback

_module = Module("std::option", "A value that may be missing.")
MODULES = [_module]

_option = _module.type(OPTION, "Either `Some(value)` or `None`. `?` returns early on `None`.")
_option.variant(Some, "A value that is there.")
_option.variant(Nothing, "No value.")
implement(_option, *ORDERED)
implement_clone(
    _option, lambda it, nesting: Some(clone_part(it.value, nesting)) if type(it) is Some else it
)


class _OptionIter(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::option::Iter", DOUBLE_ENDED)


implement_clone(
    _module.type(_OptionIter.rune_type, "An iterator over the value of an option, if it has one."),
    lambda iterator, nesting: _OptionIter(iterator.remaining()),
)

_option.method(lambda option: type(option) is Some, "is_some", "Whether there is a value.")
_option.method(lambda option: type(option) is Nothing, "is_none", "Whether there is no value.")


@_option.method
def unwrap(option: Value) -> Value:
    """The value. Panics on `None`."""
    if type(option) is Some:
        return option.value
    raise Panic("called `unwrap` on `None`")


@_option.method
def expect(option: Value, message: Value) -> Value:
    """The value. Panics with `message` on `None`."""
    if type(option) is Some:
        return option.value
    raise Panic(display(message))


@_option.method
def unwrap_or(option: Value, default: Value) -> Value:
    """The value, or else `default`."""
    return option.value if type(option) is Some else default


@_option.method
def unwrap_or_else(depth: int, option: Value, default: Value) -> Value:
    """The value, or else the result of `default()`."""
    code = callback(default, 0)
    return option.value if type(option) is Some else code(depth)


@_option.method
def map_(depth: int, option: Value, function: Value) -> Value:
    """`Some(function(value))`; `None` stays `None`."""
    code = callback(function, 1)
    return Some(code(depth, option.value)) if type(option) is Some else NOTHING


@_option.method
def and_then(depth: int, option: Value, function: Value) -> Value:
    """`function(value)`, which must give an option; `None` stays `None`."""
    code = callback(function, 1)
    return as_option(code(depth, option.value)) if type(option) is Some else NOTHING


@_option.method
def ok_or(option: Value, error: Value) -> Value:
    """`Ok(value)`, or else `Err(error)`."""
    return Ok(option.value) if type(option) is Some else Err(error)


@_option.method
def ok_or_else(depth: int, option: Value, error: Value) -> Value:
    """`Ok(value)`, or else `Err(error())`."""
    code = callback(error, 0)
    return Ok(option.value) if type(option) is Some else Err(code(depth))


@_option.method
def take(option: Value) -> Value:
    """Gives what the option held, and leaves `None` in its place."""
    if type(option) is not Some:
        return NOTHING
    taken = Some(option.value)
    del option.value
    option.__class__ = Nothing  # type: ignore[assignment]
    return taken


@_option.method
def transpose(option: Value) -> Value:
    """Turns an option of a result into a result of an option."""
    if type(option) is not Some:
        return Ok(NOTHING)
    result = as_result(option.value)
    return Ok(Some(result.value)) if type(result) is Ok else Err(result.value)


@_option.method
def iter_(option: Some | Nothing) -> Value:
    """An iterator over the value, or over nothing."""
    return _OptionIter(option.values())
