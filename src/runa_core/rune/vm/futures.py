"""Futures.

An async function is compiled as an ordinary one, and awaiting its future just calls it: whatever
has to wait blocks the greenlet. Only `select` and `join` need more. They give each future a strand,
a greenlet of its own, which hands control back to them when it blocks.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from greenlet import getcurrent, greenlet

from runa_core.rune.vm.containers import ABSENT
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.functions import Code
from runa_core.rune.vm.invocation import Outcome, Wakeups, burn, current
from runa_core.rune.vm.limits import NATIVE_CALL_DEPTH
from runa_core.rune.vm.types import Boxed, RuneType, Value, expected

MAX_STRANDS = 20_000


class Future(Boxed):
    """A call of `code(depth, *arguments)` that starts when it is first awaited or polled."""

    __slots__ = ("_arguments", "_busy", "_code", "completed", "strand")
    rune_type = RuneType("std::future::Future")

    def __init__(self, code: Code, *arguments: Value) -> None:
        self._code = code
        self._arguments = arguments
        self.strand: greenlet | None = None
        self._busy = False
        self.completed = False

    def wait(self, depth: int) -> Value:
        if self.strand is not None:
            while (value := self.poll(depth)) is ABSENT:
                _park()
            return value
        self._claim()
        code, arguments = self._code, self._arguments
        # A starred call nests on the C stack, so spare the common cases that and its depth.
        if not arguments:
            value = code(depth + 1)
        elif len(arguments) == 1:
            value = code(depth + 1, arguments[0])
        else:
            value = code(depth + NATIVE_CALL_DEPTH, *arguments)
        self.completed = True
        return value

    def poll(self, depth: int) -> Value:
        """Run until the future has its value, or else blocks, which gives `ABSENT`."""
        self._claim()
        invocation = current()
        if self.strand is None:
            strands = invocation.strands = invocation.strands or set()
            if len(strands) >= MAX_STRANDS:
                raise RuneError(f"more than {MAX_STRANDS} futures are in progress at once")
            self.strand = greenlet(self._code)
            strands.add(self.strand)
            arguments = (depth + NATIVE_CALL_DEPTH, *self._arguments)
        else:
            arguments = ()
        strand, pollers = self.strand, invocation.pollers
        strand.parent = poller = getcurrent()
        invocation.pollers = (*pollers, poller)
        try:
            value: Value = strand.switch(*arguments)
        finally:
            invocation.pollers = pollers
        self._busy = False
        if not strand.dead:
            return ABSENT
        self.completed = True
        if invocation.strands:
            invocation.strands.discard(strand)
        if invocation.wakeups:
            invocation.wakeups.woken.discard(strand)
        return value

    def _claim(self) -> None:
        if self.completed:
            raise RuneError("the future has already completed")
        if self._busy:
            raise RuneError("the future is already being awaited")
        self._busy = True


def _park() -> None:
    invocation = current()
    if invocation.pollers:
        invocation.pollers[-1].switch()
    else:
        invocation.suspend(Outcome.WAITING)


def wait_until(ready: Callable[[], bool], key: Hashable = None) -> None:
    """Block the code of a native future. `ready` is asked again each time the invocation runs.

    With a `key`, it need not be asked before the host has called `invocation.wakeups.wake(key)`.
    """
    invocation = current()
    while not ready():
        if invocation.pollers:
            wakeups = invocation.wakeups = invocation.wakeups or Wakeups()
            waiting = wakeups.woken if key is None else wakeups.sleepers.setdefault(key, set())
            waiting.update(invocation.pollers[1:], [getcurrent()])
        _park()


def as_future(value: Value) -> Future:
    if type(value) is not Future:
        raise expected("Future", value)
    return value


def select(depth: int, values: Sequence[Value]) -> tuple[int, Value]:
    """The position and value of the first future to complete; -1 if all had completed before."""
    futures = [as_future(value) for value in values]
    pending = [(at, future) for at, future in enumerate(futures) if not future.completed]
    while pending:
        for position, future in pending:
            value = future.poll(depth)
            if value is not ABSENT:
                return position, value
        _park()
    return -1, None


def join(depth: int, values: Sequence[Value]) -> list[Value]:
    """The values of all the futures, which run side by side."""
    futures = [as_future(value) for value in values]
    results: list[Value] = [None] * len(futures)
    waiting: dict[greenlet | None, int] = {}
    due: Sequence[int] = range(len(futures))
    invocation = current()
    while True:
        burn(len(due))
        for position in due:
            future = futures[position]
            results[position] = future.poll(depth)
            if future.completed:
                waiting.pop(future.strand, None)
            else:
                waiting[future.strand] = position
        if not waiting:
            return results
        _park()
        woken = invocation.wakeups.woken if invocation.wakeups else set()
        ready = [strand for strand in woken if strand in waiting]
        woken.difference_update(ready)
        # None is woken if another poller has got there first.
        due = sorted(waiting[strand] for strand in ready or waiting)
