"""The data of an image, and the small steps that every part of it takes."""

from __future__ import annotations

import base64
import hashlib
import random
from collections import deque
from collections.abc import Callable, Container, Hashable
from functools import partial
from typing import TYPE_CHECKING

from runa_core.image.actor import Actor, Behavior
from runa_core.image.clock import Alarm, Clock
from runa_core.image.code import Compiler
from runa_core.image.effects import Address, Message, Spawn, describe_value
from runa_core.image.errors import ErrorCode, ImageError
from runa_core.image.events import Events
from runa_core.image.journal import Journal
from runa_core.image.logs import MAX_LOG_ENTRIES, SEVERITY, LogEntry, LogLevel, shortened
from runa_core.image.portable.reference import ActorRef
from runa_core.image.portable.tree import Value
from runa_core.image.sources import Source, Sources

if TYPE_CHECKING:
    from runa_core.image.asks import Ask
    from runa_core.image.hook import StopHook
    from runa_core.image.host_calls import HostCall
    from runa_core.image.memory import MemoryGuard
    from runa_core.rune.vm.library import Library

MAX_ACTORS = 500_000
MAX_TIMERS = 1_000_000
_PROMISES_BETWEEN_SWEEPS = 1_000


class Unsaved:
    """What has changed since a store last looked."""

    __slots__ = ("actors", "timers")

    def __init__(self) -> None:
        self.actors: set[Actor] = set()
        self.timers: dict[int, None] = {}


class Kernel:
    def __init__(self, seed: int, sources: Sources, library: Library) -> None:
        self.seed = seed
        self.sources = sources
        self.library = library
        self.compiler = Compiler(library)
        self.clock = Clock()
        self.journal = Journal()
        self.events = Events()
        self.random = random.Random(seed)
        self.hook: StopHook | None = None
        self.memory: MemoryGuard | None = None
        self.log_listeners: list[Callable[[Actor, LogEntry], None]] = []
        self.unsaved: Unsaved | None = None

        self.actors: dict[ActorRef, Actor] = {}
        """In spawn order."""
        self.directory: dict[str, Actor] = {}
        """By the text of the reference, and by name."""
        self.promised: dict[str, ActorRef] = {}
        """The reference that a handler was given for a name, before its spawn has committed."""
        self._sweep_promises_at = _PROMISES_BETWEEN_SWEEPS
        self.monitors: dict[Actor, dict[Actor, None]] = {}
        self.monitored: dict[Actor, set[Actor]] = {}
        self.timers: dict[int, tuple[Alarm, Message]] = {}
        self.asks: dict[str, Ask] = {}
        """Those not yet answered, by the text of their one-shot address."""
        self.asks_of: dict[Actor, dict[Ask, None]] = {}
        self.host_calls: list[HostCall] = []
        self.awaiting_host = 0

        self.ready: list[Actor] = []
        """Who has a turn in the next tick."""
        self.held_together: dict[Hashable, Container[Actor]] = {}
        """For each owner of a hold on everyone, whom it exempts."""

        self.last_message = 0
        self.last_address = 0
        self.last_order = 0
        self.last_log = 0
        self.quiet_changes = 0
        """Visible changes that made no event."""
        sources.on_change = self._source_changed

    def _source_changed(self, path: str, source: Source | None) -> None:
        self.record("source_saved" if source else "source_removed", None, detail=path)

    def record(
        self,
        kind: str,
        actor: Actor | None,
        message_id: int | None = None,
        detail: str | None = None,
    ) -> None:
        """Write an event, and note that the actor has changed."""
        events = self.events
        events.cursor += 1
        events.rows.append((self.clock.now, kind, actor.ref if actor else None, message_id, detail))
        if self.unsaved is not None and actor is not None:
            self.unsaved.actors.add(actor)

    def touch(self, actor: Actor) -> None:
        self.quiet_changes += 1
        if self.unsaved is not None:
            self.unsaved.actors.add(actor)

    def log(self, actor: Actor, level: LogLevel, text: str) -> None:
        if SEVERITY[level] < SEVERITY[actor.log_level]:
            return
        if not isinstance(actor.logs, deque):
            actor.logs = deque(maxlen=MAX_LOG_ENTRIES)
        self.last_log += 1
        self.quiet_changes += 1
        entry = LogEntry(self.last_log, self.clock.now, level, shortened(text))
        actor.logs.append(entry)
        for listener in self.log_listeners:
            listener(actor, entry)

    def new_message_id(self) -> int:
        self.last_message += 1
        return self.last_message

    def new_address(self) -> ActorRef:
        self.last_address += 1
        digest = hashlib.blake2s(f"{self.seed} {self.last_address}".encode()).digest()
        # Letters and digits only, so that a double click selects it whole.
        return ActorRef("@" + base64.b64encode(digest, b"xy")[:21].decode())

    def at(self, address: Address) -> Actor | None:
        return self.directory.get(address if isinstance(address, str) else address.text)

    def load(self, path: str) -> Behavior:
        """The working source at `path`, read afresh, compiled and fit to be an actor."""
        code = self.compiler.compile(self.sources.read(path), self.sources)
        code.check_actor()
        return Behavior(path, code)

    def check_population(self, coming: int = 0) -> None:
        if len(self.actors) + coming >= MAX_ACTORS:
            raise ImageError(
                ErrorCode.INVALID_STATE, f"an image may hold at most {MAX_ACTORS:,} actors"
            )

    def promise(self, name: str, ref: ActorRef) -> ActorRef:
        """The reference that the actor of that name will have: `ref`, unless one was promised."""
        if len(self.promised) >= self._sweep_promises_at:
            self._forget_void_promises()
        return self.promised.setdefault(name, ref)

    def _forget_void_promises(self) -> None:
        # A debugger can still bring a failed invocation to its commit.
        attempts = (actor.active or actor.failure for actor in self.actors.values())
        wanted = {
            effect.name
            for attempt in attempts
            if attempt and attempt.entry
            for effect in attempt.entry.effects
            if type(effect) is Spawn
        }
        self.promised = {name: ref for name, ref in self.promised.items() if name in wanted}
        self._sweep_promises_at = 2 * len(self.promised) + _PROMISES_BETWEEN_SWEEPS

    def create(
        self, ref: ActorRef, behavior: Behavior, state: Value, name: str | None, capacity: int
    ) -> Actor:
        self.last_order += 1
        actor = Actor(ref, self.last_order, behavior, state, name, capacity, self.held_together)
        self.actors[ref] = self.directory[ref.text] = actor
        if name is not None:
            self.directory[name] = actor
            self.promised.pop(name, None)
        self.record("spawned", actor, detail=behavior.path)
        if self.hook is not None:
            self.hook.spawned(actor)
        return actor

    def reconsider(self, actor: Actor) -> None:
        """After anything that may have halted the actor or given it work."""
        actor.halted = bool(actor.failure or actor.paused or actor.holds or actor.removed)
        if not actor.scheduled and not actor.halted and actor.has_work:
            actor.scheduled = True
            self.ready.append(actor)

    def wake_waiters(self, actor: Actor) -> None:
        """Have those who wait for room in its mailbox look again."""
        waiters, actor.waiters = actor.waiters, None
        for waiter in waiters or ():
            assert waiter.active
            waiter.active.lacks = None
            waiter.active.blocked = False
            self.reconsider(waiter)

    def enqueue(self, actor: Actor, message: Message) -> None:
        """Whether there is room is for the caller to decide."""
        actor.queued.append(message)
        self.record("queued", actor, message.id)
        if not actor.scheduled and not actor.halted and actor.active is None:
            actor.scheduled = True
            self.ready.append(actor)

    def deliver(self, message: Message) -> None:
        """To an actor or to an ask; or else it is a dead letter."""
        to = message.to
        address = to.text if type(to) is ActorRef else str(to)
        actor = self.directory.get(address)
        if actor is not None:
            self.enqueue(actor, message)
        elif ask := self.asks.get(address):
            ask.answer(message.value)
        elif message.kind != "reply":
            sender = self.at(message.sender) if message.sender else None
            self.dead_letter(sender, message, f"there is no actor {address}")

    def dead_letter(self, actor: Actor | None, message: Message, reason: str) -> None:
        self.record("dead_letter", actor, message.id, reason)
        if actor is not None:
            text = f"dead letter {describe_value(message.value)}: {reason}"
            self.log(actor, LogLevel.WARN, text)

    def set_timer(self, number: int, due: int, message: Message) -> None:
        self.timers[number] = (self.clock.at(due, partial(self._fire, number)), message)
        if self.unsaved is not None:
            self.unsaved.timers[number] = None

    def cancel_timer(self, number: int) -> None:
        if timer := self.timers.pop(number, None):
            self.clock.cancel(timer[0])
            if self.unsaved is not None:
                self.unsaved.timers[number] = None

    def _fire(self, number: int) -> None:
        _, message = self.timers[number]
        self.cancel_timer(number)
        self.deliver(message)
