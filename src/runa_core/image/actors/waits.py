"""The requests that active turns await, and in particular their sleeps and host calls."""

from collections.abc import Callable

from attrs import define

from runa_core.image.actors.actor import Actor, Wait
from runa_core.image.actors.clock import Alarm, Clock
from runa_core.image.actors.run_queue import RunQueue
from runa_core.image.turn.logs import shortened
from runa_core.image.turn.turn import Arrival
from runa_core.rune.vm.invocation import Outcome
from runa_core.values.tree import Value

MAX_WAITS = 20_000
"""Asks, sleeps and host calls that one turn may have in progress."""
_NOT_A_REQUEST = 0
"""Requests are numbered from 1."""


@define(eq=False)
class Sleep:
    clock: Clock
    alarm: Alarm
    blocker: None = None

    def describe(self) -> str:
        return f"a sleep that ends in {self.alarm.due - self.clock.now} ms"

    def drop(self) -> None:
        self.clock.cancel(self.alarm)


@define(eq=False)
class HostCall:
    """A call of a Python function. The image only requests it; a host makes it."""

    actor: Actor
    number: int
    module: str
    function: str
    args: tuple[Value, ...]
    _open: dict["HostCall", None]
    blocker: None = None

    def describe(self) -> str:
        return f"the host function {self.module}::{self.function}"

    def drop(self) -> None:
        del self._open[self]


@define(eq=False)
class Compilation:
    path: str
    blocker: None = None

    def describe(self) -> str:
        return f"{self.path} to be compiled"

    def drop(self) -> None:
        pass


class Waits:
    """Attaches requests to actors, and wakes an actor when one of its requests ends."""

    def __init__(self, clock: Clock, queue: RunQueue) -> None:
        self._clock, self._queue = clock, queue
        self.new_calls: list[HostCall] = []
        self.open_calls: dict[HostCall, None] = {}
        """The host calls whose turns still want their results."""
        self.compiling: set[Actor] = set()
        """The actors whose turns stand in `wait_for_compiler`."""

    def attach(self, actor: Actor, number: int, wait: Wait) -> None:
        if actor.waits is None:
            actor.waits = {}
        actor.waits[number] = wait

    def arrive(self, actor: Actor, arrival: Arrival) -> None:
        if actor.waits and (wait := actor.waits.pop(arrival.number, None)):
            wait.drop()
        if actor.arrivals is None:
            actor.arrivals = []
        actor.arrivals.append(arrival)
        if actor.blocked:
            actor.blocked = False
            self._queue.wake(actor)

    def drop(self, actor: Actor, after: int = 0) -> None:
        """Give up the actor's requests whose numbers are above `after`."""
        waits = actor.waits or {}
        for number in [number for number in waits if number > after]:
            waits.pop(number).drop()
        actor.arrivals = [each for each in actor.arrivals or () if each.number <= after] or None
        actor.waits, actor.blocked = waits or None, False

    def sleep(self, actor: Actor, number: int, delay: int) -> None:
        def ring() -> None:
            self.arrive(actor, Arrival(number, True, None))

        self.attach(
            actor, number, Sleep(self._clock, self._clock.at(self._clock.now + delay, ring))
        )

    def call(
        self, actor: Actor, number: int, module: str, function: str, args: tuple[Value, ...]
    ) -> None:
        call = HostCall(actor, number, module, function, args, self.open_calls)
        self.new_calls.append(call)
        self.open_calls[call] = None
        self.attach(actor, number, call)

    def wait_for_compiler(self, actor: Actor, path: str, is_done: Callable[[], bool]) -> None:
        """From inside the actor's turn: let others run until then. Call `unblock` at that time.

        It is no await, so the turn cannot tell it from preemption, and its record needs no entry.
        """
        assert actor.active
        self.attach(actor, _NOT_A_REQUEST, Compilation(path))
        self.compiling.add(actor)
        try:
            while not is_done():
                actor.blocked = True
                actor.active.invocation.suspend(Outcome.PREEMPTED)
        finally:
            self.compiling.discard(actor)
            actor.blocked = False
            if actor.waits:
                actor.waits.pop(_NOT_A_REQUEST, None)

    def unblock(self, actor: Actor) -> None:
        if actor in self.compiling:
            actor.blocked = False
            self._queue.wake(actor)

    def take_calls(self) -> list[HostCall]:
        calls, self.new_calls = self.new_calls, []
        return calls

    def finish_call(self, call: HostCall, value: Value) -> None:
        if call in self.open_calls:
            self.arrive(call.actor, Arrival(call.number, True, value))

    def fail_call(self, call: HostCall, text: str) -> None:
        if call in self.open_calls:
            text = shortened(text).encode(errors="backslashreplace").decode()
            self.arrive(call.actor, Arrival(call.number, False, text))
