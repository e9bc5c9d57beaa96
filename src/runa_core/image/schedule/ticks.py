"""The ordinary policy: a tick gives one slice, in spawn order, to each actor that is ready.

A policy is any iterable of actors, which `Scheduler.run` takes one at a time. It decides who runs
next, and knows nothing else. One that picks its own order chooses among `Ticks.runnable`.
"""

from collections.abc import Iterator
from operator import attrgetter

from runa_core.image.actors.actor import Actor
from runa_core.image.actors.clock import Clock
from runa_core.image.actors.holds import Holds
from runa_core.image.actors.run_queue import RunQueue

_SPAWN_ORDER = attrgetter("order")


class Ticks:
    """Orders the run queue into ticks. `until_idle` goes on where it was last broken off."""

    def __init__(self, queue: RunQueue, holds: Holds, clock: Clock) -> None:
        self._queue, self._holds, self._clock = queue, holds, clock
        self._rest: list[Actor] = []
        """Actors that have not yet run in this tick, reversed so that pop() gives the next."""

    @property
    def busy(self) -> bool:
        """Whether another tick would get anywhere without the clock moving."""
        due = self._clock.next_due()
        if due is not None and due <= self._clock.now:
            return True
        if self._queue.pins_on_all:
            return False
        waiting = (self._rest, self._queue.ready)
        return bool(self._holds.eased) or any(
            not actor.halted and actor.has_work for actors in waiting for actor in actors
        )

    def one(self, moves_clock: bool) -> Iterator[Actor]:
        """A whole tick, even if the running scheduler was switched off in the middle of one."""
        clock = self._clock
        self._put_back()
        clock.move_to(clock.now + (moves_clock and not clock.freezers))
        self._begin()
        while self._rest and not self._queue.pins_on_all:
            actor = self._rest.pop()
            actor.scheduled = False
            if not actor.halted:
                yield actor
        self._put_back()

    def until_idle(self) -> Iterator[Actor]:
        """One tick after another. The clock is left to the caller."""
        clock, queue = self._clock, self._queue
        while True:
            if not self._rest and clock.alarms and clock.alarms[0][0] <= clock.now:
                clock.move_to(clock.now)
            if queue.pins_on_all:
                self._put_back()
                return
            if self._rest:
                actor = self._rest.pop()
                actor.scheduled = False
                if not actor.halted:
                    yield actor
            elif queue.ready or self._holds.eased:
                self._begin()
            else:
                return

    def runnable(self, as_tick: bool = False) -> list[Actor]:
        """Every actor that could take a slice now, in spawn order.

        `as_tick` gives only those of the next tick, in which each mailbox lets one sender go.
        """
        queue = self._queue
        if self._clock.alarms:
            self._clock.move_to(self._clock.now)
        while self._holds.eased:
            self._holds.let_go()
            if as_tick:
                break
        self._put_back()
        waiting = queue.ready
        for actor in waiting:
            actor.scheduled = not actor.halted and actor.has_work
        queue.ready = sorted((actor for actor in waiting if actor.scheduled), key=_SPAWN_ORDER)
        return [] if queue.pins_on_all else queue.ready.copy()

    def _put_back(self) -> None:
        """End the tick early. Those that have not run wait for the next."""
        self._queue.ready += self._rest
        self._rest.clear()

    def _begin(self) -> None:
        if self._holds.eased:
            self._holds.let_go()
        self._rest, self._queue.ready = self._queue.ready, self._rest
        if len(self._rest) > 1:
            self._rest.sort(key=_SPAWN_ORDER, reverse=True)
