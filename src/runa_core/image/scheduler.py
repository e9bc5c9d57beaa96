"""Who runs when. A tick gives one turn, in spawn order, to each actor with work at its start."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from operator import attrgetter

from runa_core.image import lifecycle
from runa_core.image.actor import Actor
from runa_core.image.commit import admit_waiters, try_commit
from runa_core.image.context import Context
from runa_core.image.express import ExpressLane
from runa_core.image.journal import EntryFunction
from runa_core.image.kernel import Kernel
from runa_core.rune.vm.invocation import Invocation, Outcome, start_each

DEFAULT_BUDGET = 32
RUNNING_BUDGET = 3_000
SLICE_FUEL = 30_000
"""How much a running scheduler does before it lets its host answer requests."""
_TURN_FUEL = 150
"""What a turn costs besides its instructions."""
_BYTES_PER_FUEL = 16
"""A commit too small to burn any of its handler's budget still uses up the slice."""

_SPAWN_ORDER = attrgetter("order")
_WAITING, _RETURNED, _FAILED = Outcome.WAITING, Outcome.RETURNED, Outcome.FAILED


class Progress(Enum):
    """How far `Image.step` got."""

    IDLE = "idle"
    BUDGET = "budget"
    STOPPED = "stopped"
    WAITING = "waiting"
    COMMITTED = "committed"
    FAILED = "failed"


class Scheduler:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._turns: list[Actor] = []
        """Those left in the present tick, last first."""
        self.ticks = 0

    @property
    def busy(self) -> bool:
        kernel = self._kernel
        due = kernel.clock.next_due()
        return (due is not None and due <= kernel.clock.now) or any(
            not actor.halted and actor.has_work and not actor.held
            for waiting in (self._turns, kernel.ready)
            for actor in waiting
        )

    def tick(self, budget: int, moves_clock: bool) -> None:
        """A whole tick, or the rest of one that `run` left unfinished."""
        clock = self._kernel.clock
        if not self._turns:
            clock.move_to(clock.now + (moves_clock and not clock.freezers))
            self._begin_tick()
        while self._turns:
            self._take_turns(budget, SLICE_FUEL)

    def run(self, fuel: int) -> None:
        self._take_turns(RUNNING_BUDGET, fuel, goes_on=True)

    def _begin_tick(self) -> None:
        kernel = self._kernel
        self.ticks += 1
        turns, kernel.ready = kernel.ready, self._turns
        self._turns = turns
        if len(turns) > 1:
            turns.sort(key=_SPAWN_ORDER, reverse=True)

    def _take_turns(self, budget: int, fuel: int, goes_on: bool = False) -> None:
        """Until the fuel is spent or the tick ends; with `goes_on`, into the following ticks."""
        start_each(self._turns_within(budget, fuel, goes_on), budget)

    def _turns_within(self, budget: int, fuel: int, goes_on: bool) -> Iterator[Invocation]:
        """Gives the invocations of the express lane, and goes on once each has run."""
        kernel, turns, given = self._kernel, self._turns, fuel
        clock, held_together, memory = kernel.clock, kernel.held_together, kernel.memory
        lane = None if memory is not None and memory.is_short else ExpressLane(kernel)
        while fuel > 0:
            if not turns:
                if goes_on and clock.alarms and clock.alarms[0][0] <= clock.now:
                    clock.move_to(clock.now)
                if not (goes_on and kernel.ready) or (held_together and not self.busy):
                    break
                self.ticks += 1  # `_begin_tick`, spelt out: a lone message takes a tick a hop
                kernel.ready, turns = turns, kernel.ready
                self._turns = turns
                if len(turns) > 1:
                    turns.sort(key=_SPAWN_ORDER, reverse=True)
            actor = turns.pop()
            if held_together and actor.held:
                kernel.ready.append(actor)
                continue
            actor.scheduled = False
            if lane is not None and (context := lane.begin(actor)) is not None:
                yield (invocation := context.invocation)
                fuel -= (  # `_work_done`, spelt out
                    invocation.steps
                    + invocation.burned
                    + context.allocated // _BYTES_PER_FUEL
                    + _TURN_FUEL
                )
                if not lane.commit(context):
                    _conclude(kernel, actor, context)
            else:
                fuel -= _take_turn(kernel, actor, budget) + _TURN_FUEL
        if lane is not None:
            lane.close()
        if fuel != given:
            kernel.quiet_changes += 1
            if memory is not None:
                memory.note_work(given - fuel)

    def step(self, actor: Actor, budget: int) -> Progress:
        kernel = self._kernel
        if actor.failure or actor.removed:
            return Progress.IDLE
        context = actor.active or _start(kernel, actor)
        if context is None:
            return Progress.IDLE
        kernel.quiet_changes += 1
        _advance(kernel, actor, context, budget)
        if context.entry.outcome != "active":
            return Progress.COMMITTED if context.entry.outcome == "committed" else Progress.FAILED
        if context.blocked or context.invocation.outcome is _WAITING:
            return Progress.WAITING
        stopped = context.invocation.outcome is Outcome.STOPPED
        return Progress.STOPPED if stopped else Progress.BUDGET


def _take_turn(kernel: Kernel, actor: Actor, budget: int) -> int:
    """The general way, for whatever the express lane leaves. Gives the work done."""
    if actor.halted:
        return 0
    context, before = actor.active, 0
    if context is not None:
        before = _work_done(context)
    elif (context := _start(kernel, actor)) is None:
        return 0
    elif actor.halted or (kernel.held_together and actor.held):
        kernel.reconsider(actor)
        return 0
    _advance(kernel, actor, context, budget)
    return _work_done(context) - before


def _work_done(context: Context) -> int:
    invocation = context.invocation
    return invocation.steps + invocation.burned + context.allocated // _BYTES_PER_FUEL


def _start(kernel: Kernel, actor: Actor) -> Context | None:
    """Make the actor's next invocation, if it has anything to do."""
    function: EntryFunction = "handle"
    message = None
    if actor.upgrading_from is not None:
        function = "upgrade"
    elif actor.reserved is not None:
        message = actor.reserved
    elif actor.stopping:
        if actor.is_script or actor.code.shutdown is None:
            lifecycle.remove(kernel, actor, "stopped")
            return None
        function = "shutdown"
    elif actor.is_script:
        function = "script"
    elif actor.queued:
        message = actor.reserved = actor.queued.popleft()
    else:
        return None
    entry = kernel.journal.open(actor, function, message, kernel.clock.now)
    context = actor.active = Context(kernel, actor, entry)
    if kernel.hook is not None:
        context.invocation.observer = kernel.hook.observer
        kernel.hook.started(actor, context)
    return context


def _advance(kernel: Kernel, actor: Actor, context: Context, budget: int) -> None:
    invocation = context.invocation
    outcome, memory = invocation.outcome, kernel.memory
    used = memory.used() if memory is not None and memory.is_short else None
    if context.blocked:
        return
    if not invocation.finished and (outcome is not _WAITING or context.show_arrivals()):
        invocation.run(budget)

    if used is not None and memory is not None and memory.is_to_blame(actor.order, used):
        context.entry.forget_answers()  # A replay would not fail here.
        lifecycle.fail(kernel, actor, context, memory.describe())
        invocation.cancel()
    else:
        _conclude(kernel, actor, context)


def _conclude(kernel: Kernel, actor: Actor, context: Context) -> None:
    """Act on the way in which a turn has ended."""
    invocation = context.invocation
    outcome = invocation.outcome
    if outcome is _RETURNED:
        try_commit(kernel, actor, context)
        if actor.waiters:
            admit_waiters(kernel, actor)
    elif outcome is _FAILED:
        assert invocation.error
        lifecycle.fail(kernel, actor, context, invocation.error.message)
    else:
        if outcome is _WAITING:
            context.blocked = not context.awaited().arrivals
        elif outcome is Outcome.STOPPED and kernel.hook is not None:
            kernel.hook.stopped(actor, context)
        kernel.reconsider(actor)
