"""Messages that expect a reply, and the cycles that would keep one from ever coming."""

from __future__ import annotations

from collections.abc import Callable

from attrs import define

from runa_core.errors import ErrorCode, ImageError
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.clock import Alarm, Clock
from runa_core.image.turn.effects import Message
from runa_core.values.tree import Value


@define(eq=False)
class Ask:
    """Its message's `sender` is a one-shot address. What is first sent there is the reply."""

    target: Actor
    message: Message
    asker: Actor | None
    """None for a client."""
    _on_done: Callable[[Ask], None]
    _close: Callable[[Ask], None]
    alarm: Alarm | None = None
    handled: bool = False
    """The target is done with the message, and may have kept the address for later."""
    done: bool = False
    reply: Value = None
    error: ImageError | None = None

    @property
    def blocker(self) -> Actor | None:
        return None if self.handled else self.target

    def describe(self) -> str:
        return f"a reply from {self.target.label}"

    def drop(self) -> None:
        """Stop waiting. The message stays in the mailbox, and a reply to it is a dead letter."""
        if not self.done:
            self.done = True
            self._close(self)

    def answer(self, reply: Value) -> None:
        self.reply = reply
        self.drop()
        self._on_done(self)

    def refuse(self, code: ErrorCode) -> None:
        self.error = refusal(code, self.target)
        self.drop()
        self._on_done(self)


class Asks:
    """The asks that have not been answered."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.by_address: dict[str, Ask] = {}
        """By the text of their one-shot address."""
        self.by_target: dict[Actor, dict[Ask, None]] = {}

    def open(
        self,
        target: Actor,
        message: Message,
        asker: Actor | None,
        timeout: int | None,
        on_done: Callable[[Ask], None],
    ) -> Ask:
        """Begin to wait for the reply. Delivering the message is up to the caller."""
        ask = self.by_address[str(message.sender)] = Ask(
            target, message, asker, on_done, self._close
        )
        self.by_target.setdefault(target, {})[ask] = None
        if timeout is not None:
            clock = self._clock
            ask.alarm = clock.at(clock.now + timeout, lambda: ask.refuse(ErrorCode.TIMEOUT))
        return ask

    def of_message(self, message: Message) -> Ask | None:
        return self.by_address.get(str(message.sender)) if message.kind == "ask" else None

    def to(self, target: Actor) -> list[Ask]:
        return list(self.by_target.get(target, ()))

    def _close(self, ask: Ask) -> None:
        self._clock.cancel(ask.alarm)
        others = self.by_target[ask.target]
        del self.by_address[str(ask.message.sender)], others[ask]
        if not others:
            del self.by_target[ask.target]


def refusal(code: ErrorCode, target: Actor) -> ImageError:
    reasons = {
        ErrorCode.TIMEOUT: "did not reply in time",
        ErrorCode.FAILED: f"has failed: {target.failure.text if target.failure else ''}",
        ErrorCode.GONE: "was removed before it replied",
        ErrorCode.MAILBOX_FULL: f"has a full mailbox, which holds {target.capacity}",
        ErrorCode.DEADLOCK: "is waiting for the actor that asked",
    }
    return ImageError(code, f"{target.label} {reasons[code]}")


def obstacle(target: Actor, asker: Actor | None) -> ErrorCode | None:
    """Why an ask cannot even leave."""
    if target.failure is not None and target.failure.announced:
        return ErrorCode.FAILED
    if asker is not None and _waits_for(target, asker):
        return ErrorCode.DEADLOCK
    return ErrorCode.MAILBOX_FULL if target.room < 1 else None


def _waits_for(actor: Actor, other: Actor) -> bool:
    """Whether `actor` is `other`, or needs it to move on before it can take another message."""
    seen, frontier = {actor}, [actor]
    while frontier and other not in seen:
        waits = frontier.pop().waits
        for wait in waits.values() if waits else ():
            if (blocker := wait.blocker) and blocker not in seen:
                seen.add(blocker)
                frontier.append(blocker)
    return other in seen
