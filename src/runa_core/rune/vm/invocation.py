"""One run of Rune code, which can be suspended at any instruction.

Generated code subtracts from one shared cell of fuel, and calls `trap` when that is too low.
Budgets, breakpoints, stepping and replay all live behind that one test. The number of instructions
charged so far is always `_mark - fuel`, so the fuel can be set to whatever makes the next trap
come at the right moment.
"""

from __future__ import annotations

import enum
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, islice
from types import CellType, FrameType
from typing import Any, Protocol, TypeAlias

from greenlet import getcurrent, greenlet

from runa_core.rune.stack import deep_recursion
from runa_core.rune.vm import workers
from runa_core.rune.vm.countdown import LEAST_FUEL, MAX_FUEL
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.failures import as_rune_error
from runa_core.rune.vm.frames import Frame, rune_frames, walk_stack, walk_traceback
from runa_core.rune.vm.sites import Site

FUEL: Any = CellType(0)
UNLIMITED = 2**62


class Outcome(enum.Enum):
    PREEMPTED = "preempted"
    """The budget is spent."""
    STOPPED = "stopped"
    """By `on_trap`, `stop_at` or `suspend`."""
    WAITING = "waiting"
    """In an await. Run it again when something that it waits for has happened."""
    RETURNED = "returned"
    FAILED = "failed"


class Host(Protocol):
    """Whoever runs the code. Native functions find it as `current().host`."""

    def write(self, text: str) -> None:
        """Take what `print!` and its kin produce."""


TrapHandler: TypeAlias = Callable[["Invocation", Site, int], bool]
"""Called with the site and the call depth before an instruction; true stops there."""


class Wakeups:
    """Which strands wait for what, so that `join` polls only those that can go on."""

    def __init__(self) -> None:
        self.sleepers: dict[Hashable, set[greenlet]] = {}
        self.woken: set[greenlet] = set()

    def wake(self, key: Hashable) -> None:
        self.woken |= self.sleepers.pop(key, set())


class Invocation:
    """A call of a function that runs in slices. One that is left unfinished must be cancelled."""

    __slots__ = (
        "_arguments",
        "_batch",
        "_function",
        "_limit",
        "_mark",
        "_thread",
        "burned",
        "error",
        "host",
        "on_trap",
        "outcome",
        "pollers",
        "result",
        "site",
        "steps",
        "stop_at",
        "strands",
        "tracing",
        "wakeups",
    )
    _batch: _Batch
    _limit: int
    _mark: int

    def __init__(self, function: Callable[..., object], arguments: Sequence[Any], host: Host):
        self._function = function
        self._arguments = arguments
        self._thread: greenlet | None = None
        self.host = host
        self.outcome: Outcome | None = None
        self.result: Any = None
        """What the function gave. That of a turn gives a portable value, not a Rune one."""
        self.error: RuneError | None = None
        self.steps = 0
        """Instructions begun; at a site, that instruction's number. See also `count_steps`."""
        self.burned = 0
        """Fuel that native code has used. It counts toward budgets, but is no instruction."""
        self.site: Site | None = None
        """The instruction that comes next, while the invocation stands at a safepoint."""
        self.on_trap: TrapHandler | None = None
        self.tracing = False
        """Call `on_trap` at every site, not only at armed ones."""
        self.stop_at = UNLIMITED
        """Stop before the instruction of this number, having run at full speed."""
        self.pollers: tuple[greenlet, ...] = ()
        """The strands that wait for the running one, outermost first; see `futures`."""
        self.strands: set[greenlet] | None = None
        self.wakeups: Wakeups | None = None

    @property
    def finished(self) -> bool:
        return self.outcome is _RETURNED or self.outcome is Outcome.FAILED

    def run(self, budget: int = UNLIMITED) -> Outcome:
        """Go on for up to `budget` fuel, which is at least 1. It may be called from a native."""
        if self.outcome is None:
            start_each(iter((self,)), budget)
        elif self._thread is not None:
            self._resume(self._thread, budget)
        assert self.outcome
        return self.outcome

    def _resume(self, thread: greenlet, budget: int) -> None:
        global _current
        with _turn, deep_recursion:
            outer, outer_fuel = _current, FUEL.cell_contents
            _current, self._batch.caller, self._limit = self, getcurrent(), self.steps + budget
            try:
                workers.resume(thread)
            finally:
                _current, FUEL.cell_contents = outer, outer_fuel

    def cancel(self) -> None:
        """Abandon the invocation and free its stack. It must not be running."""
        threads = [self._thread, *self.pollers, *(self.strands or ())]
        self._thread, self.pollers, self.strands = None, (), None
        with deep_recursion:  # they unwind from where they stand
            workers.kill(threads)

    def frames(self, limit: int | None = None) -> list[Frame]:
        """Innermost first: now, or at the moment of failure. Also works from a trap handler."""
        if self.error is not None:
            return list(islice(rune_frames(walk_traceback(self.error.__traceback__)), limit))
        if self._thread is None and _current is not self:
            return []
        # Not this frame: it would refer to itself, and keep all its callers' values alive.
        top = self._thread.gr_frame if self._thread is not None else sys._getframe(1)
        return list(islice(rune_frames(chain.from_iterable(self._stacks(top))), limit))

    def _stacks(self, top: FrameType | None) -> Iterator[Iterator[tuple[FrameType, int]]]:
        yield walk_stack(top)
        for poller in reversed(self.pollers):
            yield walk_stack(poller.gr_frame)

    def charge_trap(self, fuel: int) -> None:
        """From `on_trap`: count its own work toward the budget, as if it were native code's."""
        self.burned += fuel
        self._limit -= fuel

    def count_steps(self) -> int:
        """Bring `steps` up to date from inside a native function, and return it."""
        fuel: int = FUEL.cell_contents
        self.steps = self._mark - fuel
        return self.steps

    def suspend(self, outcome: Outcome = Outcome.STOPPED) -> None:
        """From inside a native function: make `run` return. This returns at the next `run`."""
        charged = self.count_steps()
        self.steps -= self._prepaid()
        self._leave(outcome)
        self.refuel(charged)

    def _prepaid(self) -> int:
        """Away from a safepoint: how many instructions are paid for, but not begun."""
        return sum(frame.location.prepaid for frame in self.frames(1))

    def refuel(self, charged: int) -> None:
        """Given how many instructions are paid for, set the fuel for the next trap."""
        if self.tracing:
            fuel = LEAST_FUEL  # stays negative when a loop's exit refunds what it prepaid
        else:
            stop_at = self.stop_at if self.stop_at >= self.steps else UNLIMITED
            fuel = max(min(self._limit - charged, stop_at - charged, MAX_FUEL), LEAST_FUEL)
        FUEL.cell_contents = fuel
        self._mark = charged + fuel

    def _leave(self, outcome: Outcome) -> None:
        self.outcome, self._thread = outcome, getcurrent()
        workers.pause(self._batch.caller)
        self._thread = None


_turn = threading.RLock()  # there is one fuel cell, so one thread runs Rune at a time
_RETURNED = Outcome.RETURNED  # looking a member up is slow before Python 3.12
_current: Invocation | None = None


def start_each(invocations: Iterator[Invocation], budget: int) -> None:
    """`run(budget)` new invocations. Each has its `outcome` when the next is asked for.

    They share a greenlet until one is suspended and keeps it, so a short one costs no switch.
    """
    global _current
    with _turn, deep_recursion:
        outer, outer_fuel = _current, FUEL.cell_contents
        try:
            while not workers.start(_Batch(invocations, budget)):
                pass
        finally:
            _current, FUEL.cell_contents = outer, outer_fuel


class _Batch:
    """The job of one worker: to run invocations until one of them is suspended."""

    __slots__ = ("_budget", "_invocations", "caller")

    def __init__(self, invocations: Iterator[Invocation], budget: int) -> None:
        self._invocations = invocations
        self._budget = budget
        self.caller = getcurrent()

    def run(self) -> None:
        global _current
        _current = None  # between two, `burn` must charge nobody
        budget, is_small = self._budget, self._budget <= MAX_FUEL
        for invocation in self._invocations:
            _current, invocation._batch, invocation._limit = invocation, self, budget
            if is_small and invocation.stop_at is UNLIMITED and not invocation.tracing:
                FUEL.cell_contents = invocation._mark = budget
            else:
                invocation.refuel(0)
            function, arguments = invocation._function, invocation._arguments
            try:
                invocation.result = function(*arguments) if arguments else function()
                invocation.steps = invocation._mark - FUEL.cell_contents
                outcome = _RETURNED
            except Exception as error:
                invocation.error = as_rune_error(error)
                invocation.steps = invocation.count_steps() - invocation._prepaid()
                outcome = Outcome.FAILED
            if invocation.strands:
                invocation.cancel()
            if invocation.outcome is not None:  # it was suspended, so another batch took the rest
                invocation.outcome = outcome
                return
            invocation.outcome, _current = outcome, None


def current() -> Invocation:
    """The invocation that is running the calling native function."""
    if _current is None:
        raise RuntimeError("no Rune code is running")
    return _current


def trap(site: Site, depth: int) -> None:
    """The slow path of a safepoint."""
    invocation = _current
    assert invocation is not None
    charged = invocation._mark - FUEL.cell_contents
    invocation.steps = steps = charged - site.prepaid - 1
    invocation.site = site
    on_trap = invocation.on_trap
    if steps == invocation.stop_at or (
        on_trap and (site.armed or invocation.tracing) and on_trap(invocation, site, depth)
    ):
        invocation._leave(Outcome.STOPPED)
    elif steps >= invocation._limit:
        invocation._leave(Outcome.PREEMPTED)
    invocation.site = None
    invocation.steps = steps + 1
    invocation.refuel(charged)


def burn(amount: int) -> None:
    """Charge for native work, and be preempted here if the budget is spent.

    A call costs about as much as five instructions, so charge a long loop in batches.
    """
    invocation = _current
    if invocation is None or invocation.site is not None:  # a trap handler's work is not the code's
        return
    invocation.burned += amount
    invocation._limit -= amount
    drawn = min(amount, FUEL.cell_contents - LEAST_FUEL)
    invocation._mark -= drawn
    FUEL.cell_contents = fuel = FUEL.cell_contents - drawn
    overdrawn = invocation._mark - fuel - invocation._limit
    if overdrawn > 0 and overdrawn > invocation._prepaid():
        invocation.suspend(Outcome.PREEMPTED)
