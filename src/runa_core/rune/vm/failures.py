"""Python's exceptions as Rune's errors.

Rune cannot catch an error, so generated code leaves some checks to Python, which makes them anyway:
that a value was not dropped, an index is in range, a key is there. Only a failure pays to explain.
"""

from collections import ChainMap

from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.frames import LOCATIONS
from runa_core.rune.vm.limits import stack_overflow
from runa_core.rune.vm.types import Boxed, type_name


def as_rune_error(error: Exception) -> RuneError:
    if isinstance(error, RuneError):
        return error
    translated = _explained(error)
    translated.__cause__ = error
    return translated.with_traceback(error.__traceback__)


def _explained(error: Exception) -> RuneError:
    if isinstance(error, AttributeError) and (dropped := _dropped(error)) is not None:
        return RuneError(f"this `{type_name(dropped)}` was dropped, and cannot be used")
    if isinstance(error, LookupError):
        try:
            _repeat_access(error)
        except RuneError as refusal:
            return refusal
    if isinstance(error, RecursionError):
        return stack_overflow()
    if isinstance(error, MemoryError):
        return RuneError("out of memory")
    return RuneError(f"internal error in Runa: {type(error).__name__}: {error}")


def _dropped(error: AttributeError) -> Boxed | None:
    """An empty slot is how `Boxed.invalidate` marks a value, at no cost to any other use."""
    value = error.obj
    return value if isinstance(value, Boxed) and hasattr(type(value), error.name or "") else None


def _repeat_access(error: LookupError) -> None:
    """Ask the container itself, if it was generated code that reached into it."""
    last, inner = None, error.__traceback__
    while inner:  # a draft raises from frames of its own, below the generated one
        last, inner = inner if LOCATIONS in inner.tb_frame.f_globals else last, inner.tb_next
    if last is None:
        return
    values = ChainMap(last.tb_frame.f_locals, last.tb_frame.f_globals)
    location = values[LOCATIONS][last.tb_lineno]
    if location and location.access:
        owner, index = location.access
        if isinstance(error, KeyError):
            values[owner].get_field(error.args[0])
        else:
            values[owner].get_index(values[index] if isinstance(index, str) else index)
