"""The numbers by which a client refers to the frames and values of a stop."""

from functools import partial
from itertools import count
from typing import Generic, TypeVar

from runa_core.debug.control.stop import Stop
from runa_core.errors import ErrorCode, ImageError

MAX_HANDLES = 200_000
"""Past this many at once, the oldest go stale."""

_T = TypeVar("_T")


class Handles(Generic[_T]):
    """Numbers for things that last as long as a stop. No number is used twice."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._numbers = count(1)
        self._things: dict[int, _T] = {}

    def add(self, stop: Stop | None, thing: _T) -> int:
        number = next(self._numbers)
        self._things[number] = thing
        self._things.pop(number - MAX_HANDLES, None)
        if stop is not None:
            stop.on_end.append(partial(self._things.pop, number, None))
        return number

    def get(self, number: int) -> _T:
        if number not in self._things:
            why = "its actor has moved on, or it never existed"
            raise ImageError(ErrorCode.STALE_HANDLE, f"there is no {self._what} {number}: {why}")
        return self._things[number]
