"""The actors that may have something to do, and the pins by which debuggers keep them waiting."""

from collections.abc import Hashable

from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor


class RunQueue:
    """Lists each actor that was woken since its last slice. A policy takes them from here."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self.ready: list[Actor] = []
        self.pins_on_all: set[Hashable] = set()
        """The owners that keep every actor, present or future, from running."""

    def wake(self, actor: Actor) -> None:
        """Call this after anything that may have halted the actor or given it work."""
        if actor.failure or actor.paused or actor.pins or actor.removed:
            actor.halted = True
            return
        actor.halted = False
        if not actor.scheduled and actor.has_work:
            actor.scheduled = True
            self.ready.append(actor)

    def pin(self, actor: Actor, owner: Hashable) -> None:
        """Keep an actor from running until each owner has unpinned it."""
        if owner not in actor.pins:
            self._set_pins(actor, (*actor.pins, owner))

    def unpin(self, actor: Actor, owner: Hashable) -> None:
        if owner in actor.pins:
            self._set_pins(actor, tuple(each for each in actor.pins if each != owner))

    def pin_all(self, owner: Hashable, pinned: bool) -> None:
        (self.pins_on_all.add if pinned else self.pins_on_all.discard)(owner)
        self._activity.quiet_changes += 1

    def _set_pins(self, actor: Actor, pins: tuple[Hashable, ...]) -> None:
        actor.pins = pins
        self._activity.quiet_changes += 1
        self.wake(actor)
