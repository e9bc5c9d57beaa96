"""The decorator that makes a Python function callable from Rune."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast, overload

F = TypeVar("F", bound=Callable[..., Any])

Exceptions: TypeAlias = type[BaseException] | tuple[type[BaseException], ...]

MARK = "__runa_exposure__"


class Exposure(NamedTuple):
    module: str | None
    name: str | None
    catch: Exceptions


@overload
def expose(function: F, /) -> F: ...
@overload
def expose(
    *, module: str | None = None, name: str | None = None, catch: Exceptions = ()
) -> Callable[[F], F]: ...
def expose(
    function: F | None = None,
    /,
    *,
    module: str | None = None,
    name: str | None = None,
    catch: Exceptions = (),
) -> F | Callable[[F], F]:
    """Let Rune code call this function as `module::name(...)` when `--host` loads its file.

    `module` defaults to the last part of the Python module's name, and `name` to the function's.
    Arguments and the result are plain Python values. A plain function runs on a worker thread
    while its caller waits. An async one runs on the image's event loop, and Rune awaits it.

    With `catch`, an exception class or a tuple of them, Rune gets `Ok(result)`, or `Err(text)`
    when the function raises one of those. Any other exception fails the calling actor.
    """
    for kind in catch if isinstance(catch, tuple) else (catch,):
        if not (isinstance(kind, type) and issubclass(kind, BaseException)):
            raise TypeError(f"catch takes an exception class or a tuple of them, not {catch!r}")

    def mark(function: F) -> F:
        try:
            setattr(function, MARK, Exposure(module, name, catch))
        except AttributeError:  # a bound method or a built-in takes no attributes
            return mark(cast(F, update_wrapper(partial(function), function)))
        return function

    return mark if function is None else mark(function)
