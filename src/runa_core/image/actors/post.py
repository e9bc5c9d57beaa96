"""Delivering messages: into mailboxes, to asks, after a timer, or to the dead letters."""

from collections.abc import Callable
from functools import partial

from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.asks import Asks
from runa_core.image.actors.clock import Alarm, Clock
from runa_core.image.actors.directory import Directory
from runa_core.image.actors.holds import Holds
from runa_core.image.actors.observers import Observers
from runa_core.image.actors.run_queue import RunQueue
from runa_core.image.journal.dead_letters import DeadLetter, DeadLetters
from runa_core.image.turn.effects import Message, describe_value
from runa_core.image.turn.logs import LogLevel
from runa_core.values.reference import ActorRef
from runa_core.values.tree import size_of

MAX_TIMERS = 1_000_000
MAX_OVERFLOW_MESSAGES = 1_000_000
MAX_OVERFLOW_BYTES = 256 * 1024 * 1024
"""How far handlers' sends may take a mailbox past its capacity."""


class Post:
    """Moves messages into and out of mailboxes, and counts what lies past their capacity."""

    def __init__(
        self,
        directory: Directory,
        asks: Asks,
        holds: Holds,
        queue: RunQueue,
        clock: Clock,
        activity: Activity,
        observers: Observers,
    ) -> None:
        self._directory, self._asks, self._holds, self._queue = directory, asks, holds, queue
        self._clock, self._activity, self._observers = clock, activity, observers
        self.dead_letters = DeadLetters(self._dead_letter_changed)
        self.overflow: dict[Actor, int] = {}
        """For each overfilled mailbox, the bytes of the messages that are past its capacity."""
        self.crowded: set[Actor] = set()
        """Those of them that may be halfway to the bound. While none is, a few sends always fit."""
        self.timers: dict[int, tuple[Alarm, Message]] = {}
        self.carry: Callable[[Message, Actor], None] = self.deliver
        """Takes each send, ask and reply with its sender. A test puts its faulty network here."""

    def deliver(self, message: Message, sender: Actor | None = None) -> None:
        """Give a message to an actor or to an ask. If neither is there, it is a dead letter."""
        to = message.to
        address = to.text if type(to) is ActorRef else str(to)
        actor = self._directory.by_address.get(address)
        if actor is not None:
            self.enqueue(actor, message)
        elif ask := self._asks.by_address.get(address):
            ask.answer(message.value)
        else:
            # A reply that comes after its asker gave up is ordinary, so nobody is warned of it.
            warned = sender if sender and not sender.removed and message.kind != "reply" else None
            self.dead_letter(message, f"there is no actor {address}", warned=warned)

    def enqueue(self, actor: Actor, message: Message) -> None:
        """Whether there is room is for the caller to decide."""
        queued = actor.queued
        queued.append(message)
        if len(queued) + (actor.reserved is not None) > actor.capacity:
            size = self.overflow[actor] = self.overflow.get(actor, 0) + size_of(message.value)
            if 2 * size > MAX_OVERFLOW_BYTES or 2 * len(queued) > MAX_OVERFLOW_MESSAGES:
                self.crowded.add(actor)
        self._activity.record("queued", actor, message.id)
        if not (actor.scheduled or actor.halted or actor.active or actor.held_by):
            actor.scheduled = True
            self._queue.ready.append(actor)

    def finish_message(self, actor: Actor) -> None:
        """Take the reserved message out of the mailbox."""
        actor.reserved = None
        if actor in self.overflow:
            if len(actor.queued) > actor.capacity:
                self.overflow[actor] -= size_of(actor.queued[actor.capacity - 1].value)
            else:
                self.forget_overflow(actor)
        if actor in self._holds.senders:
            self._holds.note_room(actor)

    def recount_mailbox(self, actor: Actor) -> None:
        """Call this after replacing an actor's messages."""
        self.forget_overflow(actor)
        if actor.room < 0:
            self.crowded.add(actor)
            excess = list(actor.queued)[actor.room :]
            self.overflow[actor] = sum(size_of(message.value) for message in excess)
        self._holds.note_room(actor)

    def forget_overflow(self, actor: Actor) -> None:
        self.overflow.pop(actor, None)
        self.crowded.discard(actor)

    def dead_letter(
        self,
        message: Message,
        reason: str,
        receiver: Actor | None = None,
        warned: Actor | None = None,
    ) -> None:
        name = receiver.name if receiver else None
        self.dead_letters.add(DeadLetter(message, reason, name, self._clock.time_of_day()))
        self._activity.record("dead_letter", warned or receiver, message.id, reason)
        if warned is not None:
            text = f"dead letter {describe_value(message.value)}: {reason}"
            self._activity.log(warned, LogLevel.WARN, text)

    def _dead_letter_changed(self, message_id: int) -> None:
        self._activity.quiet_changes += 1
        for hear in self._observers.dead_letter_changed:
            hear(message_id)

    def set_timer(self, number: int, due: int, message: Message) -> None:
        self.timers[number] = (self._clock.at(due, partial(self._fire, number)), message)
        for hear in self._observers.timer_changed:
            hear(number)

    def cancel_timer(self, number: int) -> None:
        if timer := self.timers.pop(number, None):
            self._clock.cancel(timer[0])
            for hear in self._observers.timer_changed:
                hear(number)

    def _fire(self, number: int) -> None:
        _, message = self.timers[number]
        self.cancel_timer(number)
        self.deliver(message, self._directory.find(message.sender) if message.sender else None)
