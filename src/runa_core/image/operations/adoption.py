"""Letting a replay take the place of a turn, so that a debugger can change its course."""

from attrs import evolve

from runa_core.errors import ErrorCode, ImageError
from runa_core.image.actors.actor import Actor
from runa_core.image.parts import Parts
from runa_core.image.turn.effects import Message, reply_address
from runa_core.image.turn.replay import Replay
from runa_core.image.turn.turn import Arrival, Turn, Wake


def adopt(parts: Parts, actor: Actor, replay: Replay) -> Turn:
    """Go on live from where a replay of the active or failed turn stands.

    Gives the turn that continues it, which replaces the old one in the journal.
    """
    original, context, old = actor.active, replay.context, replay.turn
    current = original.turn if original else actor.failure and actor.failure.turn
    if current is not old or old.state is not actor.state:
        raise _refusal("only the turn in progress can take another course")
    if old.test is not None:
        raise _refusal("a test cannot take another course, since its actors have moved on")
    if context.code is not actor.code or old.message not in (None, actor.reserved):
        raise _refusal("the code or the message has changed since that failure")

    # Requests that the replay has begun go on, with the results that came for the original.
    past, future = _arrivals(old, 0, replay.cursor), _arrivals(old, replay.cursor, None)
    ended = [each for each in [*future, *(actor.arrivals or ())] if each.number <= context.requests]
    still_open = sum(number <= context.requests for number in actor.waits or ())
    if len(past) + len(ended) + still_open < context.requests:
        raise _refusal("at that point the handler awaited something that the failure cancelled")
    parts.waits.drop(actor, after=context.requests)
    actor.arrivals = ended or None
    if original is not None:
        original.invocation.cancel()

    answers = list(old.answers[: replay.cursor])
    turn = evolve(old, effects=context.outbox, answers=answers, outcome="active", error=None)
    context.turn, context.outside = turn, parts.gateway
    context.next_message_id = parts.directory.draws_of(actor).message_id
    for effect in context.outbox:
        if type(effect) is Message and effect.id == 0:
            effect.id = context.next_message_id()
            effect.sender = reply_address(effect.id) if effect.kind == "ask" else effect.sender
    parts.journal.replace(turn)
    actor.active, actor.failure = context, None
    parts.activity.touch(actor)
    parts.queue.wake(actor)
    return turn


def _arrivals(turn: Turn, start: int, end: int | None) -> list[Arrival]:
    wakes = (answer for answer in turn.answers[start:end] if isinstance(answer, Wake))
    return [arrival for wake in wakes for arrival in wake.arrivals]


def _refusal(why: str) -> ImageError:
    return ImageError(ErrorCode.INVALID_STATE, why)
