"""What a test, or a watch over one, can see of an image without changing it."""

from typing import Any

from runa_core.errors import ErrorCode, ImageError
from runa_core.image.actors.actor import Actor
from runa_core.image.parts import Parts
from runa_core.image.turn.context import Context
from runa_core.image.turn.turn import Answer, Question, Refusal
from runa_core.values.tree import Value, make_array, make_record


def look(parts: Parts, what: str, address: Any = None) -> Value:
    """Answer a turn's `look` question."""
    directory = parts.directory
    match what:
        case "state":
            return directory.require(address).state
        case "lookup":
            found = directory.find(address)
            return found.ref if found else None
        case "now":
            return parts.clock.now
        case "failure":
            return _failure(directory.require(address))
        case "failures":
            failed = (actor for actor in directory.actors.values() if actor.failure)
            return make_array([_failure(actor) for actor in failed])
        case "logs":
            return make_array([
                make_record({"time": each.time, "level": each.level.value, "message": each.text})
                for each in directory.require(address).logs
            ])  # fmt: skip
        case "dead_letters":
            return make_array([
                make_record({"to": message.to, "message": message.value, "reason": reason})
                for message, reason, *_ in parts.post.dead_letters
            ])  # fmt: skip
    raise ImageError(ErrorCode.INVALID_ARGUMENT, f"a test cannot look at {what}")


def look_aside(
    parts: Parts, context: Context, question: Question, arguments: tuple[Any, ...]
) -> object:
    """Answer a debugger's watch. It is refused what the image no longer knows of that moment."""
    if question != "look":
        return parts.gateway.look_up(context, question, arguments)
    turn, method = context.turn, arguments[0]
    answers = (each for each in turn.answers if isinstance(each, Answer))
    if context.requests < sum(each.question in ("run", "call") for each in answers):
        return Refusal(f"`image.{method}` is not known for this moment of the past")
    if turn.is_imported and method in ("logs", "dead_letters"):
        return Refusal(f"a recording does not hold `image.{method}`")
    try:
        return look(parts, *arguments)
    except ImageError as error:
        return Refusal(error.message)


def _failure(actor: Actor) -> Value:
    if actor.failure is None:
        return None
    return make_record({"actor": actor.ref, "label": describe(actor), "text": actor.failure.text})


def describe(actor: Actor) -> str:
    """Its name, or else its source path and enough of its reference to tell it from others."""
    return actor.name or actor.path + actor.ref.text[:6]
