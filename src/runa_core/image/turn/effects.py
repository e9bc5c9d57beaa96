"""Messages, and the other things that a handler asks for and its commit carries out."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from attrs import define, frozen

from runa_core.image.code.bundle import Bundle
from runa_core.values.codecs import dump_natural
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Value, size_of

Address: TypeAlias = ActorRef | str
"""A reference, or a name that is looked up when the effect is carried out."""

MessageKind: TypeAlias = Literal["client", "send", "reply", "ask", "timer", "down"]

_LARGEST_DESCRIBED_BYTES = 1_000


@define(eq=False, weakref_slot=False)
class Message:
    id: int
    value: Value
    to: Address
    sender: ActorRef | None
    kind: MessageKind
    cause: int | None = None
    """The id of the turn that sent it."""
    step: int = 0
    """How many instructions that turn had begun at the send."""


@frozen(eq=False)
class Timer:
    id: int
    delay: int
    message: Message


@frozen(eq=False)
class Cancel:
    timer_id: int


@frozen(eq=False)
class Spawn:
    ref: ActorRef
    path: str
    bundle: Bundle
    state: Value
    name: str | None
    capacity: int
    is_successor: bool = False
    """Whether the same turn has killed the actor that had this name."""


@frozen(eq=False)
class Switch:
    path: str
    bundle: Bundle


@frozen(eq=False)
class Stop:
    pass


@frozen(eq=False)
class Monitor:
    target: Address


@frozen(eq=False)
class Supervise:
    action: Literal["restart", "skip", "kill"]
    target: Address


Effect: TypeAlias = Message | Timer | Cancel | Spawn | Switch | Stop | Monitor | Supervise


class Names:
    """What an outbox has done to names so far, for the turn's later spawns to go by."""

    def __init__(self) -> None:
        self.spawned: dict[str, ActorRef] = {}
        self.killed: set[Address] = set()
        self._seen = 0

    def catch_up(self, outbox: list[Effect]) -> None:
        for effect in outbox[self._seen :]:
            if type(effect) is Supervise and effect.action == "kill":
                self.killed.add(effect.target)
            elif type(effect) is Spawn and effect.name is not None:
                self.killed.discard(effect.name)
                self.spawned[effect.name] = effect.ref
        self._seen = len(outbox)


def as_id(text: str) -> int | None:
    """The number of a message or a turn that a user has typed, if it is one."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else None


def reply_address(message_id: int) -> ActorRef:
    """The one-shot address at which the reply to the ask with that id is awaited."""
    return ActorRef(f"@{message_id:021}")


def describe_effect(effect: Effect, label: Callable[[Address], str] = str) -> str:
    """`label` gives what to call the actor at an address."""
    match effect:
        case Message():
            preposition = "of" if effect.kind == "ask" else "to"
            return f"{effect.kind} {describe_value(effect.value)} {preposition} {label(effect.to)}"
        case Timer(message=message):
            value = describe_value(message.value)
            return f"send {value} to {label(message.to)} after {effect.delay} ms"
        case Cancel():
            return f"cancel timer {effect.timer_id}"
        case Spawn():
            return f"spawn {effect.path} as {effect.name or effect.ref}"
        case Switch():
            return f"switch to {effect.path}"
        case Stop():
            return "stop"
        case Monitor():
            return f"monitor {label(effect.target)}"
        case Supervise():
            return f"{effect.action} {label(effect.target)}"


def describe_value(value: Value) -> str:
    size = size_of(value)
    return dump_natural(value) if size <= _LARGEST_DESCRIBED_BYTES else f"({size:,} bytes)"
