"""Generators and streams, over the Python generators that their bodies compile to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from types import GeneratorType
from typing import Self, TypeAlias, cast

from runa_core.rune.vm.containers import ABSENT
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.functions import Code
from runa_core.rune.vm.limits import MAX_CALL_DEPTH, NATIVE_CALL_DEPTH, stack_overflow
from runa_core.rune.vm.types import Boxed, RuneType, Value, type_name

ASK_NEXT = repeat(ABSENT)
"""Tells a loop to call `next` on its source for each item.

A loop that yields goes on at another depth each time, which a source that runs code has to know.
"""

_Body: TypeAlias = "GeneratorType[Value, tuple[int, Value] | None, Value]"


class Resumable(Boxed):
    """A generator or a stream: a compiled body that runs from one `yield` to the next.

    The Python body opens with a `yield` of its own. Each `yield` gets the new call depth and what
    was sent; or `None`, for `()` at the same depth.
    """

    __slots__ = ("_arguments", "_body", "_code", "_depth", "_loop_depth", "completed")

    def __init__(self, code: Code, *arguments: Value) -> None:
        self._code = code
        self._arguments = arguments
        self._body: _Body | None = None
        self._depth = -1
        """That of the last resumption."""
        self._loop_depth = 0
        """That of a loop that is draining it. The loop says it once, so nobody may lower it."""
        self.completed = False

    def clone(self) -> Self:
        if self._body is not None and not self.completed:
            # Python cannot copy a suspended frame.
            raise RuneError(f"a `{type_name(self)}` cannot be cloned once it has started")
        copy = type(self)(self._code, *self._arguments)
        copy.completed = self.completed
        return copy

    def resume(self, depth: int, sent: Value = None) -> Value:
        """What the body yields next; or what it returns, and then `completed` is set."""
        body = self._body
        if body is None or body.gi_running or self.completed or depth > MAX_CALL_DEPTH:
            body = self._ready(depth)
        if depth < self._loop_depth:
            depth = self._loop_depth
        self._depth = depth
        try:
            return body.send((depth + NATIVE_CALL_DEPTH, sent))
        except StopIteration as stop:
            self.completed = True
            return cast(Value, stop.value)

    def next(self, depth: int) -> Value:
        """What the body yields next, or `ABSENT`."""
        body = self._body
        if depth != self._depth or body is None or body.gi_running:
            value = ABSENT if self.completed else self.resume(depth)
            return ABSENT if self.completed else value
        for value in body:
            return value
        self.completed = True
        return ABSENT

    def _ready(self, depth: int) -> _Body:
        if self.completed:
            raise RuneError("a generator that has completed cannot be resumed")
        if depth > MAX_CALL_DEPTH:
            raise stack_overflow()
        if self._body is None:
            self._body = cast(_Body, self._code(depth, *self._arguments))
            next(self._body)
        if self._body.gi_running:
            raise RuneError("a generator cannot be resumed from inside itself")
        return self._body


class Generator(Resumable):
    __slots__ = ()
    rune_type = RuneType("std::ops::generator::Generator")

    def each(self, depth: int) -> Iterable[Value]:
        if self.completed:
            return ()
        # Built of C iterators, so that an item costs no Python call.
        return chain.from_iterable(self._lend(self._ready(depth), depth))

    def each_unlocked(self, depth: int) -> Iterable[Value]:
        return ASK_NEXT

    def _lend(self, body: _Body, depth: int) -> Iterator[Iterable[Value]]:
        """The first item, for which the body is told its depth, and then the body itself."""
        outer, self._loop_depth = self._loop_depth, depth
        try:
            if (first := self.next(depth)) is not ABSENT:
                yield (first,)
                yield body
            self.completed = True
        finally:
            self._loop_depth = outer


class Stream(Resumable):
    """An await in its body blocks whoever resumes it, so resume it from the code of a `Future`."""

    __slots__ = ()
    rune_type = RuneType("std::stream::Stream")
