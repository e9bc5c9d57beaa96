"""One actor's data. Only the image's parts change it."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Sequence, Set
from enum import StrEnum
from typing import Protocol

from attrs import Factory, define

from runa_core.image.code.compiler import Behavior, Code
from runa_core.image.journal.journal import Tally
from runa_core.image.turn.context import Context
from runa_core.image.turn.draws import Draws
from runa_core.image.turn.effects import Message
from runa_core.image.turn.failure import Failure
from runa_core.image.turn.logs import LogEntry, LogLevel
from runa_core.image.turn.turn import Arrival, Turn, TurnFunction
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Value


class Status(StrEnum):
    IDLE = "idle"
    RUNNING = "running"
    SUSPENDED = "suspended"
    PAUSED = "paused"
    FAILED = "failed"


class Wait(Protocol):
    """A request of an active turn that has not ended: an ask, a sleep or a host call."""

    @property
    def blocker(self) -> Actor | None:
        """The actor that has to take its next message before this can end, if there is one."""

    def describe(self) -> str: ...

    def drop(self) -> None:
        """Give it up, since its turn has ended."""


@define(eq=False, repr=False, weakref_slot=False)
class Actor:
    """An actor's identity, code, state and mailbox, and whatever keeps it from running."""

    ref: ActorRef
    order: int
    """Unique, and rising in spawn order."""
    behavior: Behavior
    state: Value
    name: str | None
    capacity: int
    _pins_on_all: Set[Hashable]
    incarnation: int = 1
    is_script: bool = False
    needs_init: bool = False
    installs: tuple[Behavior, ...] = ()
    """Code that waits for the turn in progress, or for an earlier `upgrade`, to end."""
    upgrading_from: Behavior | None = None
    """Until `upgrade` has committed, what to go back to if it fails."""
    refused: tuple[Behavior, str] | None = None
    """The last code whose `upgrade` failed, and how it failed."""

    reserved: Message | None = None
    queued: deque[Message] = Factory(deque)
    held_by: dict[Actor, int] = Factory(dict)
    """The actors whose mailboxes it has overfilled, each with its place in the line."""

    active: Context | None = None
    waits: dict[int, Wait] | None = None
    """The active turn's open requests, by number."""
    arrivals: list[Arrival] | None = None
    """Those that have ended since it was last shown any."""
    blocked: bool = False
    """Whether the active turn awaits something, and nothing has arrived."""
    failure: Failure | None = None
    paused: bool = False
    pins: tuple[Hashable, ...] = ()
    """The debug sessions that keep it from running."""
    stopping: bool = False
    removed: bool = False
    halted: bool = False
    """Failed, paused, pinned or removed: one test for the scheduler to make."""
    scheduled: bool = False

    draws: Draws | None = None
    turns: Tally = Factory(Tally)
    handled: int = 0
    failure_count: int = 0
    log_level: LogLevel = LogLevel.INFO
    logs: Sequence[LogEntry] = ()
    """Its part of the image's logbook."""

    def __repr__(self) -> str:
        return f"<Actor {self.label} {self.path} {self.status}>"

    @property
    def label(self) -> str:
        """What messages to people call it."""
        return self.name or self.ref.text

    @property
    def path(self) -> str:
        return self.behavior.path

    @property
    def code(self) -> Code:
        return self.behavior.code

    @property
    def temporary(self) -> bool:
        return self.behavior.temporary

    @property
    def pending(self) -> Behavior | None:
        """The code that it will have once everything scheduled is installed."""
        return self.installs[-1] if self.installs else None

    @property
    def room(self) -> int:
        """How many more messages the mailbox takes; below zero when it is overfilled."""
        return self.capacity - len(self.queued) - (self.reserved is not None)

    @property
    def pinned(self) -> bool:
        return bool(self.pins or self._pins_on_all)

    @property
    def has_work(self) -> bool:
        """Whether a slice would get anywhere, were the actor allowed one."""
        if self.active is not None:
            return not self.blocked
        if self.queued and not self.held_by:
            return True
        hook_is_due = self.needs_init or self.upgrading_from or self.stopping or self.is_script
        return bool(hook_is_due or self.reserved)

    @property
    def status(self) -> Status:
        if self.failure:
            return Status.FAILED
        if self.paused or self.pinned:
            return Status.PAUSED
        if self.active is None:
            return Status.SUSPENDED if self.held_by else Status.IDLE
        return Status.SUSPENDED if self.blocked else Status.RUNNING

    @property
    def waiting_for(self) -> str | None:
        """What a suspended actor waits for, in words."""
        if self.active is not None:
            if not self.blocked:
                return None
            waits = list(self.waits.values()) if self.waits else []
            what, others = waits[0].describe() if waits else "nothing that can come", len(waits) - 1
        elif self.held_by:
            first, others = next(iter(self.held_by)), len(self.held_by) - 1
            why = f", which is {first.status}" if first.failure or first.paused else ""
            what = f"room in the mailbox of {first.label}{why}"
        else:
            return None
        return f"{what}, and {others} more" if others > 0 else what

    def new_turn(
        self, number: int, function: TurnFunction, message: Message | None, time: int
    ) -> Turn:
        behavior = self.behavior
        return Turn(
            number, self.turns.latest, self.ref, self.name, self.incarnation, behavior.path,
            behavior.code.bundle, function, message, time, self.state, [],
        )  # fmt: skip
