"""Running turns in slices. Servers, tests and debuggers all take this one way to a commit."""

from collections.abc import Iterable, Iterator
from enum import Enum

from attrs import define

from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.clock import Clock
from runa_core.image.actors.directory import Directory
from runa_core.image.actors.lifecycle import Lifecycle
from runa_core.image.actors.observers import Observers
from runa_core.image.actors.run_queue import RunQueue
from runa_core.image.journal.journal import Journal
from runa_core.image.schedule.commit import Committer
from runa_core.image.schedule.gateway import Gateway
from runa_core.image.schedule.memory import MemoryGuard
from runa_core.image.turn.context import Context
from runa_core.image.turn.turn import TurnFunction, Wake
from runa_core.rune.vm.invocation import UNLIMITED, Invocation, Outcome, start_each
from runa_core.values.tree import size_of

DEFAULT_BUDGET = 32
RUNNING_BUDGET = 3_000
"""The fuel of one slice, in a manual tick and while the image runs by itself."""
SLICE_FUEL = 150
"""What a slice costs besides its instructions."""
_BYTES_PER_FUEL = 16
"""A commit too small to burn any of its handler's budget still counts as work."""

_WAITING, _RETURNED = Outcome.WAITING, Outcome.RETURNED


class Progress(Enum):
    """How far `Scheduler.step` got."""

    IDLE = "idle"
    BUDGET = "budget"
    STOPPED = "stopped"
    WAITING = "waiting"
    COMMITTED = "committed"
    FAILED = "failed"


@define(eq=False)
class Scheduler:
    """Gives slices to the actors that a policy names: it begins, resumes and ends their turns."""

    _directory: Directory
    _queue: RunQueue
    _lifecycle: Lifecycle
    _committer: Committer
    _gateway: Gateway
    _journal: Journal
    _clock: Clock
    _activity: Activity
    _observers: Observers
    memory: MemoryGuard | None = None
    work: int = 0
    """All the fuel that slices have used."""

    def run(self, policy: Iterable[Actor], budget: int, fuel: int = UNLIMITED) -> None:
        """Give each actor a slice of `budget`, until there are no more or `fuel` is spent."""
        before = self.work
        start_each(self._slices(policy, budget, before + fuel), budget)
        self._gateway.loaded.clear()
        if self.work != before:
            self._activity.quiet_changes += 1
            if self.memory is not None:
                self.memory.note_work(self.work - before)

    def step(self, actor: Actor, budget: int) -> Progress:
        """Give one actor a slice, even if it is paused or pinned."""
        context = None if actor.failure or actor.removed else actor.active or self._begin(actor)
        if context is None:
            return Progress.IDLE
        self.run([actor], budget)
        if context.turn.outcome != "active":
            return Progress.COMMITTED if context.turn.outcome == "committed" else Progress.FAILED
        if context.invocation.outcome is _WAITING:
            return Progress.WAITING
        stopped = context.invocation.outcome is Outcome.STOPPED
        return Progress.STOPPED if stopped else Progress.BUDGET

    def _slices(self, policy: Iterable[Actor], budget: int, end: int) -> Iterator[Invocation]:
        """Yields each new invocation to be started, so that short ones can share a greenlet."""
        memory = self.memory
        for actor in policy:
            context, before = actor.active, 0
            if context is not None:
                before = _work_done(context)
            elif (context := self._begin(actor)) is None:
                continue
            elif actor.halted or self._queue.pins_on_all:
                self._queue.wake(actor)
                continue
            invocation = context.invocation
            used = memory.used() if memory is not None and memory.is_short else None
            if invocation.outcome is None:
                yield invocation
            elif invocation.outcome is not _WAITING or self._show_arrivals(actor, context):
                invocation.run(budget)

            fuel = _work_done(context) - before
            for hear in self._observers.sliced:
                hear(actor, context, fuel)
            if used is not None and memory is not None and memory.is_to_blame(actor.order, used):
                context.turn.forget_answers()  # A replay would not fail here.
                self._lifecycle.fail(actor, context, memory.describe())
                invocation.cancel()
            elif invocation.outcome is _RETURNED:
                self._committer.commit(actor, context)
            else:
                self._break_off(actor, context)
            self.work += fuel + SLICE_FUEL
            if self.work >= end:
                return

    def _begin(self, actor: Actor) -> Context | None:
        """Make the actor's next turn, if it has anything to do."""
        function: TurnFunction = "handle"
        message, code = None, actor.behavior.code
        if actor.needs_init:
            function = "init"
        elif actor.upgrading_from is not None:
            function = "upgrade"
        elif actor.reserved is not None:
            message = actor.reserved
        elif actor.stopping:
            if actor.is_script or code.shutdown is None:
                self._lifecycle.remove(actor, "stopped")
                return None
            function = "shutdown"
        elif actor.is_script:
            function = "script"
        elif actor.queued and not actor.held_by:
            message = actor.reserved = actor.queued.popleft()
        else:
            return None
        turn = actor.new_turn(self._journal.latest + 1, function, message, self._clock.now)
        self._journal.add(turn, actor.turns)
        draws = actor.draws or self._directory.draws_of(actor)
        context = actor.active = Context(turn, code, self._gateway, turn.effects, draws.message_id)
        for hear in self._observers.started:
            hear(actor, context)
        return context

    def _break_off(self, actor: Actor, context: Context) -> None:
        """Act on a slice that did not end in a return."""
        invocation = context.invocation
        if invocation.error is not None:
            self._lifecycle.fail(actor, context, invocation.error.message)
            return
        if invocation.outcome is _WAITING:
            actor.blocked = not actor.arrivals
        elif invocation.outcome is Outcome.STOPPED:
            for hear in self._observers.stopped:
                hear(actor, context)
        self._queue.wake(actor)

    def _show_arrivals(self, actor: Actor, context: Context) -> bool:
        arrivals, actor.arrivals = actor.arrivals, None
        if arrivals:
            context.show(arrivals)
            wake = Wake(arrivals, context.invocation.steps, self._journal.latest)
            context.turn.add_answer(wake, sum([size_of(arrival.value) for arrival in arrivals]))
        return bool(arrivals)


def _work_done(context: Context) -> int:
    invocation = context.invocation
    return invocation.steps + invocation.burned + context.freezer.allocated // _BYTES_PER_FUEL
