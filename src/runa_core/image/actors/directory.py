"""Which actors exist, by reference and by name."""

from typing import TypeAlias

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.observers import Observers
from runa_core.image.actors.run_queue import RunQueue
from runa_core.image.code.compiler import Behavior
from runa_core.image.turn.draws import Draws
from runa_core.image.turn.effects import Spawn
from runa_core.image.turn.turn import Turn
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Value

MAX_ACTORS = 500_000
_PROMISES_BETWEEN_SWEEPS = 1_000

Who: TypeAlias = Actor | ActorRef | str
"""An actor, its reference, the text of that, or its name."""


class Directory:
    """Creates actors and finds them. It also seeds the stream that each one draws ids from."""

    def __init__(
        self, seed: int, activity: Activity, queue: RunQueue, observers: Observers
    ) -> None:
        self._activity, self._queue, self._observers = activity, queue, observers
        self.actors: dict[ActorRef, Actor] = {}
        """In spawn order."""
        self.by_address: dict[str, Actor] = {}
        """By the text of the reference, and by name."""
        self.promised: dict[str, ActorRef] = {}
        """The reference that a handler was given for a name, before its spawn has committed."""
        self._sweep_promises_at = _PROMISES_BETWEEN_SWEEPS
        self.last_order = 0
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Start all ids, references and random numbers anew, as an image that is reopened must."""
        self.seed, self.client_draws = seed, Draws(seed, "clients")
        for actor in self.actors.values():
            actor.draws = None

    def draws_of(self, actor: Actor) -> Draws:
        if actor.draws is None:
            actor.draws = Draws(self.seed, actor.ref.text)
        return actor.draws

    def find(self, who: Who) -> Actor | None:
        address = who.ref if isinstance(who, Actor) else who
        return self.by_address.get(address if isinstance(address, str) else address.text)

    def require(self, who: Who) -> Actor:
        actor = self.find(who)
        if actor is None:
            shown = who.label if isinstance(who, Actor) else str(who)
            raise ImageError(ErrorCode.UNKNOWN_ACTOR, f"there is no actor {quote(shown)}")
        return actor

    def check_population(self, coming: int = 0) -> None:
        if len(self.actors) + coming >= MAX_ACTORS:
            raise ImageError(
                ErrorCode.INVALID_STATE, f"an image may hold at most {MAX_ACTORS:,} actors"
            )

    def create(
        self, ref: ActorRef, behavior: Behavior, state: Value, name: str | None, capacity: int
    ) -> Actor:
        self.last_order += 1
        actor = Actor(
            ref, self.last_order, behavior, state, name, capacity, self._queue.pins_on_all
        )
        self.actors[ref] = self.by_address[ref.text] = actor
        if name is not None:
            self.by_address[name] = actor
            self.promised.pop(name, None)
        self._activity.record("spawned", actor, detail=behavior.path)
        if behavior.code.has_init:
            actor.needs_init = True
            self._queue.wake(actor)
        for hear in self._observers.spawned:
            hear(actor)
        return actor

    def stand_in(self, last: Turn, behavior: Behavior) -> Actor:
        """An actor that is gone, as its last turn left it. It is listed nowhere, and never runs."""
        self.last_order += 1
        state = last.state_after if last.outcome == "committed" else last.state
        actor = Actor(last.actor, self.last_order, behavior, state, last.name, 0, set())
        actor.removed, actor.turns.latest = True, last.id
        return actor

    def delete(self, actor: Actor) -> None:
        actor.removed = actor.halted = True
        del self.actors[actor.ref], self.by_address[actor.ref.text]
        if actor.name is not None:
            del self.by_address[actor.name]

    def promise(self, name: str, ref: ActorRef) -> ActorRef:
        """The reference that the actor of that name will have: `ref`, unless one was promised."""
        if len(self.promised) >= self._sweep_promises_at:
            self._forget_void_promises()
        return self.promised.setdefault(name, ref)

    def _forget_void_promises(self) -> None:
        # A debugger can still bring a failed turn to its commit.
        attempts = (actor.active or actor.failure for actor in self.actors.values())
        wanted = {
            effect.name
            for attempt in attempts
            if attempt and attempt.turn
            for effect in attempt.turn.effects
            if type(effect) is Spawn
        }
        self.promised = {name: ref for name, ref in self.promised.items() if name in wanted}
        self._sweep_promises_at = 2 * len(self.promised) + _PROMISES_BETWEEN_SWEEPS
