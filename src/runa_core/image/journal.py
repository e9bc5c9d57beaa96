"""The inputs of recent invocations, from which each can be run again."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from runa_core.image.actor import Actor
    from runa_core.image.code import Code
    from runa_core.image.effects import Effect, Message

MAX_JOURNAL_ENTRIES = 10_000
MAX_JOURNAL_BYTES = 64 * 1024 * 1024
MAX_ANSWERS = 1_000_000
"""An invocation that is given more answers than this goes on, but cannot be replayed."""
ENTRY_BYTES = 600
ANSWER_BYTES = 64
NO_ANSWERS: list[Any] = []
"""Shared by the many entries that get none."""

EntryFunction: TypeAlias = Literal["handle", "upgrade", "shutdown", "script"]
EntryOutcome: TypeAlias = Literal["active", "committed", "failed", "abandoned"]


class Entry:
    """One attempt at one message, or one run of a hook."""

    __slots__ = (
        "actor",
        "answers",
        "behavior",
        "cost",
        "edits",
        "effects",
        "error",
        "function",
        "id",
        "incarnation",
        "message",
        "name",
        "outcome",
        "previous",
        "replayable",
        "state",
        "steps",
        "time",
    )

    def __init__(
        self, number: int, actor: Actor, function: EntryFunction, message: Message | None, time: int
    ) -> None:
        self.id = number
        self.previous: int | None = actor.last_entry
        self.actor = actor.ref
        self.name = actor.name
        self.behavior = actor.behavior
        self.incarnation = actor.incarnation
        self.state = actor.state
        """As it was before."""
        self.function = function
        self.message = message
        self.time = time
        self.answers: list[Any] = NO_ANSWERS
        """In order, all that the invocation learnt from outside itself."""
        self.replayable = True
        self.edits: Sequence[Any] = ()
        """What a debugger changed on the way. The image only keeps them."""
        self.effects: list[Effect] = []
        self.outcome: EntryOutcome = "active"
        self.steps = 0
        self.error: str | None = None
        self.cost = 0
        """An estimate of the bytes that only the journal keeps alive."""

    @property
    def path(self) -> str:
        return self.behavior.path

    @property
    def code(self) -> Code:
        return self.behavior.code

    def add_edit(self, edit: object) -> None:
        self.edits = [*self.edits, edit]

    def add_answer(self, answer: object) -> None:
        if len(self.answers) >= MAX_ANSWERS:
            self.forget_answers()
        elif self.answers:
            self.answers.append(answer)
        elif self.replayable:
            self.answers = [answer]

    def forget_answers(self) -> None:
        self.replayable = False
        self.answers = NO_ANSWERS


class Journal:
    """The latest entries, oldest first, bounded in number and in bytes."""

    __slots__ = ("bytes", "entries", "latest", "max_bytes", "max_entries")

    def __init__(self) -> None:
        self.entries: deque[Entry] = deque()
        self.latest = 0
        """The id of the newest entry. Ids have no gaps."""
        self.bytes = 0
        self.max_entries = MAX_JOURNAL_ENTRIES
        self.max_bytes = MAX_JOURNAL_BYTES

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __reversed__(self) -> Iterator[Entry]:
        return reversed(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def dropped(self) -> int:
        """How many entries have fallen off the end."""
        return self.latest - len(self.entries)

    def get(self, number: int | None) -> Entry | None:
        if number is None or not self.dropped < number <= self.latest:
            return None
        return self.entries[number - self.dropped - 1]

    def previous(self, entry: Entry) -> Entry | None:
        """The same actor's entry before this one."""
        return self.get(entry.previous)

    def handling(self, message_id: int) -> list[Entry]:
        """Each attempt at that message."""
        return [entry for entry in self if entry.message and entry.message.id == message_id]

    def open(
        self, actor: Actor, function: EntryFunction, message: Message | None, time: int
    ) -> Entry:
        self.latest = number = self.latest + 1
        entry = Entry(number, actor, function, message, time)
        actor.last_entry = number
        entries = self.entries
        entries.append(entry)
        if len(entries) > self.max_entries:
            self.bytes -= entries.popleft().cost
        return entry

    def charge(self, entry: Entry, cost: int) -> None:
        """Count more bytes against an entry, and drop the oldest to make room."""
        if entry.id > self.latest - len(self.entries):
            entry.cost += cost
            self.bytes = used = self.bytes + cost
            while used > self.max_bytes:
                self.bytes = used = used - self.entries.popleft().cost
