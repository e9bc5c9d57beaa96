"""Moments: the points in an actor's life at which the debugger can stand."""

from typing import Literal, NamedTuple

from runa_core.debug.breakpoints.probe import Sending
from runa_core.image import Actor, Image, Message, Turn
from runa_core.rune.vm.invocation import Outcome
from runa_core.values.tree import Value

EffectKey = int | str


def effect_key(effect: Sending) -> EffectKey:
    """The same in every run of an invocation."""
    return effect.id if isinstance(effect, Message) else effect.ref.text


class Moment(NamedTuple):
    """At a `site` the instruction numbered `steps` comes next; elsewhere, so many have begun.

    `within` is any other point inside an instruction, such as an await. `rest` lies between
    handlers, after `turn`.
    """

    kind: Literal["site", "effect", "within", "failure", "rest"]
    turn: Turn | None
    steps: int
    effect: EffectKey | None = None
    state: Value = None
    """At rest."""
    mailbox: tuple[Message, ...] | None = None
    """What was queued when a step left it. Without that, the present queue is shown."""

    @property
    def time(self) -> int:
        """Orders the moments of one turn."""
        return 2 * self.steps - (self.kind != "site")


class LastStop(NamedTuple):
    reason: str
    effect: EffectKey | None = None
    """The send or spawn at which the turn was suspended, if it was."""


def present_of(image: Image, actor: Actor, last: LastStop | None) -> Moment:
    """Where the actor stands now."""
    if actor.active is not None:
        turn, invocation = actor.active.turn, actor.active.invocation
        if invocation.site is not None:
            return Moment("site", turn, invocation.steps)
        if invocation.outcome is Outcome.STOPPED and last and last.effect is not None:
            return Moment("effect", turn, invocation.steps, last.effect)
        return Moment("within", turn, invocation.steps)
    if actor.failure:
        failed = actor.failure.turn
        return Moment("failure", failed, failed.steps if failed else 0)
    latest = image.journal.get(actor.turns.latest)
    return Moment("rest", latest, latest.steps if latest else 0, state=actor.state)
