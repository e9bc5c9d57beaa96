"""A client's messages: sending, asking, resending dead letters, and editing a mailbox."""

from collections import deque
from collections.abc import Callable, Sequence

from attrs import evolve

from runa_core.errors import ErrorCode, ImageError
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.asks import Ask, obstacle, refusal
from runa_core.image.actors.directory import Who
from runa_core.image.actors.sent_keys import MAX_KEY_CHARACTERS
from runa_core.image.operations.control import check_editable
from runa_core.image.parts import Parts
from runa_core.image.turn.effects import Message, reply_address
from runa_core.image.turn.limits import check_delay
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Value, same


class Mail:
    """The operations on mailboxes. Unlike a handler, a client is refused by one that is full."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._directory, self._post = parts, parts.directory, parts.post

    def send(self, who: Who, value: Value) -> Message:
        """`who` may also be the address of an ask, which this then answers."""
        is_reply = not isinstance(who, Actor) and str(who) in self._parts.asks.by_address
        to = ActorRef(str(who)) if is_reply else self._with_room(who).ref
        message = Message(self._directory.client_draws.message_id(), value, to, None, "client")
        self._post.deliver(message)
        return message

    def send_once(self, address: str, value: Value, key: str) -> tuple[int, bool]:
        """Send unless that receiver has had the key. Give the message's id, and whether it is new.

        A named receiver is known by its name, so a retry does not reach its successor either.
        """
        if not 0 < len(key) <= MAX_KEY_CHARACTERS:
            problem = f"a key must have 1 to {MAX_KEY_CHARACTERS} characters"
            raise ImageError(ErrorCode.INVALID_ARGUMENT, problem)
        keys, actor = self._parts.sent_keys, self._directory.find(address)
        receiver = actor.label if actor else address
        if (earlier := keys.get(receiver, key)) is not None:
            # The first may not be on disk yet, so this answer has to wait for a flush as well.
            self._parts.activity.quiet_changes += 1
            return earlier, False
        number = self.send(address, value).id
        keys.add(receiver, key, number)
        return number, True

    def resend(self, message_id: int, to: Who | None = None) -> Message:
        """Queue a dead letter again, under its id: for `to`, its receiver, or that one's heir."""
        letter = self._post.dead_letters.get(message_id)
        if letter is None:
            raise ImageError(ErrorCode.INVALID_ARGUMENT, f"there is no dead letter {message_id}")
        old = letter.message
        actor = self._with_room(
            to or self._directory.find(old.to) or letter.receiver_name or old.to
        )
        self._post.dead_letters.discard(message_id)
        message = evolve(old, to=actor.ref)
        self._post.enqueue(actor, message)
        return message

    def ask(
        self, who: Who, value: Value, on_done: Callable[[Ask], None], timeout_ms: int | None = None
    ) -> Ask:
        """`on_done` is called once, inside a tick, with `reply` or `error` set."""
        actor = self._directory.require(who)
        check_delay(timeout_ms or 0)
        if code := obstacle(actor, None):
            raise refusal(code, actor)
        number = self._directory.client_draws.message_id()
        message = Message(number, value, actor.ref, reply_address(number), "ask")
        ask = self._parts.asks.open(actor, message, None, timeout_ms, on_done)
        self._post.enqueue(actor, message)
        return ask

    def _with_room(self, who: Who) -> Actor:
        actor = self._directory.require(who)
        if actor.room < 1:
            raise refusal(ErrorCode.MAILBOX_FULL, actor)
        return actor

    def set_mailbox(self, who: Who, reserved: Sequence[Value], queued: Sequence[Value]) -> None:
        """A message that is still there, or was edited in place, keeps its id and its sender."""
        actor = check_editable(self._directory.require(who))
        old = [*filter(None, [actor.reserved]), *actor.queued]
        if len(reserved) > 1:
            raise ImageError(ErrorCode.INVALID_ARGUMENT, "at most one message can be reserved")
        if len(reserved) + len(queued) > max(actor.capacity, len(old)):
            raise refusal(ErrorCode.MAILBOX_FULL, actor)
        new = deque(self._rewritten(actor, old, [*reserved, *queued]))
        kept = {message.id for message in new}
        actor.reserved = new.popleft() if reserved else None
        actor.queued = new
        self._parts.activity.record("edited", actor, detail="mailbox")
        for ask in self._parts.asks.to(actor):
            if not ask.handled and ask.message.id not in kept:
                ask.refuse(ErrorCode.GONE)
        for message in old:
            if message.id not in kept:
                self._post.dead_letter(message, "it was taken out of the mailbox", actor)
        self._post.recount_mailbox(actor)

    def _rewritten(self, actor: Actor, old: list[Message], values: list[Value]) -> list[Message]:
        draws = self._parts.directory.client_draws
        by_value: dict[str, deque[Message]] = {}
        for message in old:
            by_value.setdefault(repr(message.value), deque()).append(message)
        found = [
            alike.popleft() if (alike := by_value.get(repr(value))) else None for value in values
        ]
        taken = set(found)
        messages = []
        for position, (match, value) in enumerate(zip(found, values, strict=True)):
            if match is None and len(old) == len(values) and old[position] not in taken:
                match = old[position]
            if match is None:
                match = Message(draws.message_id(), value, actor.ref, None, "client")
            messages.append(match if same(match.value, value) else evolve(match, value=value))
        return messages
