"""Writing down what has changed in an image since the last batch. Part of the file format.

A batch is lines of JSON, each of one `type`. A snapshot is a batch that builds on nothing.

    image      the clock, and how many dead letters were forgotten
    code       the texts of a unit, under a `key` by which actors name it
    values     further `entries` of the table of large values; see `runa_core.values.stored`
    actor      whichever of `facts`, `state` (a patch), and `dropped` (mail) have changed
    mail       messages that were `added` to the end of an actor's mailbox
    removed    an actor that is gone
    timer      one that was set; with no `message`, one that fired or was cancelled
    dead       a dead letter; with no `message`, one that was resent or forgotten
    logs       further log `entries`, each a list of the fields of `LogEntry`
    keys       further `entries` of clients' keys, each `[[receiver, key], message id]`
    no keys    all keys so far are forgotten
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from attrs import define, field

from runa_core.image import Actor, Behavior, Code, Image, Message, source_id
from runa_core.values import Value
from runa_core.values.stored import ValueWriter
from runa_core.values.tree import size_of

T = TypeVar("T")

ROW_BYTES = 1024 * 1024
_GROUP_BYTES = 32 * 1024
_ITEM_BYTES = 64

_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


@define
class SavedActor:
    facts: tuple[Any, ...] = ()
    state: Value = None
    mail: deque[Message] | None = None
    """The reserved message and then the queue."""
    queue: deque[Message] | None = None
    """The actor's own deque. Editing a mailbox replaces it; all else only pops and appends."""
    mail_bytes: int = 0


@define
class Saved:
    """What the file holds, as far as the next batch needs to know."""

    actors: dict[Actor, SavedActor] = field(factory=dict)
    codes: set[str] = field(factory=set)
    timers: dict[int, int] = field(factory=dict)
    """The bytes of each."""
    waiting_bytes: int = 0
    """Those of all mail and timers that still wait, which a snapshot would have to write again."""
    dead_letters: set[int] = field(factory=set)
    last_log: int = 0
    key_count: int = 0
    values: ValueWriter = field(factory=ValueWriter)


FACTS = (
    "name",
    "order",
    "capacity",
    "incarnation",
    "failure_count",
    "paused",
    "stopping",
    "needs_init",
    "log_level",
    "behavior",
    "installs",
    "upgrading_from",
    "failure",
    "monitors",
    "held_by",
)


class Batch:
    """Notes changes, and counts them as `saved`. It is cheap to fill, since it only refers to
    values; they never change, so the image may run on while it is encoded.
    """

    def __init__(self, image: Image, saved: Saved) -> None:
        self._image = image
        self._saved = saved
        self._lines: deque[tuple[dict[str, Any], Value, SavedActor | None]] = deque()
        """Each with the value that its `state` replaces, and the actor that gets its mail."""
        self._code_keys: dict[Code, str] = {}
        self.size = 0
        """The bytes of the rows that have been encoded so far."""
        self.replay_cost = 0

    def encode(self) -> Iterator[bytes | None]:
        """Give the lines in rows, since SQLite limits their size, and None after each line."""
        row, writer = bytearray(), self._saved.values
        while self._lines:
            (line, earlier, receiver), start = self._lines.popleft(), len(row)
            if "state" in line:
                line["state"] = writer.write(line["state"], earlier)
            if "message" in line:
                message = line["message"]
                line["to"], line["message"] = writer.write(message.to), _spell(message, writer)
            if "added" in line:
                line["added"] = [_spell(message, writer) for message in line["added"]]
            if entries := writer.take_entries():
                row += b"\n" + _to_json({"type": "values", "entries": entries}).encode()
            row += b"\n" + _to_json(line).encode()
            if receiver is not None:
                receiver.mail_bytes += len(row) - start
                self._saved.waiting_bytes += len(row) - start
            elif "due" in line:
                self._saved.timers[line["id"]] = len(row) - start
                self._saved.waiting_bytes += len(row) - start
            if len(row) >= ROW_BYTES or not self._lines:
                self.size += len(row)
                yield bytes(row[1:])
                row.clear()
            yield None
        self.replay_cost, writer.replay_cost = writer.replay_cost, 0

    def _write(
        self,
        kind: str,
        line: dict[str, Any],
        earlier: Value = None,
        receiver: SavedActor | None = None,
    ) -> None:
        line["type"] = kind
        self._lines.append((line, earlier, receiver))

    def add_image(self, now: int, wall_ms: int) -> None:
        dropped = self._image.dead_letters.dropped
        self._write("image", {"now": now, "wall_ms": wall_ms, "dropped_letters": dropped})

    def add_actors(self, actors: Iterable[Actor]) -> None:
        for actor in actors:
            if not actor.removed and not actor.is_script:
                self._add_actor(actor, self._saved.actors.setdefault(actor, SavedActor()))
            elif saved := self._saved.actors.pop(actor, None):
                self._saved.waiting_bytes -= saved.mail_bytes
                self._write("removed", {"ref": actor.ref.text})

    def _add_actor(self, actor: Actor, saved: SavedActor) -> None:
        line: dict[str, Any] = {"ref": actor.ref.text, "handled": actor.handled}
        line["reserved"] = actor.reserved is not None
        facts = self._facts(actor)
        if facts != saved.facts:
            line["facts"] = dict(zip(FACTS, facts, strict=True))
        if actor.state is not saved.state:
            line["state"] = actor.state
        dropped, added = _mail_changes(actor, saved)
        if dropped:
            line["dropped"] = dropped
        self._write("actor", line, saved.state)
        for group in _in_groups(added, lambda message: size_of(message.value)):
            self._write("mail", {"ref": actor.ref.text, "added": group}, receiver=saved)

        mail = saved.mail or deque()
        freed = saved.mail_bytes * dropped // (len(mail) or 1)  # as if they were of one size
        saved.mail_bytes -= freed
        self._saved.waiting_bytes -= freed
        for _ in range(dropped):
            mail.popleft()
        mail.extend(added)
        saved.mail, saved.queue = mail or None, actor.queued
        saved.facts, saved.state = facts, actor.state

    def _facts(self, actor: Actor) -> tuple[Any, ...]:
        failure = actor.failure
        # A temporary behaviour ends with the server, and its `upgrade` with it.
        installs = [behavior for behavior in actor.installs if not behavior.temporary]
        return (
            actor.name,
            actor.order,
            actor.capacity,
            actor.incarnation,
            actor.failure_count,
            actor.paused,
            actor.stopping,
            actor.needs_init,
            actor.log_level.value,
            self._behavior(actor.behavior),
            tuple(map(self._behavior, installs)),
            self._behavior(actor.upgrading_from),
            failure
            and (failure.text, failure.location, failure.site, failure.announced, failure.function),
            tuple(
                [watcher.ref.text for watcher in self._image.parts.monitors.watchers.get(actor, ())]
            ),
            tuple([(receiver.ref.text, place) for receiver, place in actor.held_by.items()]),
        )

    def _behavior(self, behavior: Behavior | None) -> tuple[str, str] | None:
        if behavior is None:
            return None
        code = behavior.replaces or behavior.code
        key = self._code_keys.get(code)
        if key is None:
            key = source_id("\n".join([code.id, *code.sources]))
            if key not in self._saved.codes:
                texts = {path: source.text for path, source in code.sources.items()}
                self._write("code", {"key": key, "root": code.source.path, "texts": texts})
                self._saved.codes.add(key)
            self._code_keys[code] = key
        return behavior.path, key

    def add_timers(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            if timer := self._image.parts.post.timers.get(number):
                alarm, message = timer
                self._write("timer", {"id": number, "due": alarm.due, "message": message})
            elif number in self._saved.timers:
                self._write("timer", {"id": number})
                self._saved.waiting_bytes -= self._saved.timers.pop(number)

    def add_dead_letters(self, message_ids: Iterable[int]) -> None:
        for number in message_ids:
            if letter := self._image.dead_letters.get(number):
                message, reason, name, time = letter
                line = {"name": name, "reason": reason, "time": time}
                self._write("dead", {"id": number, "message": message, **line})
                self._saved.dead_letters.add(number)
            elif number in self._saved.dead_letters:
                self._write("dead", {"id": number})
                self._saved.dead_letters.remove(number)

    def add_logs(self) -> None:
        logbook = self._image.logbook
        for group in _in_groups(logbook.since(self._saved.last_log), lambda entry: len(entry.text)):
            self._write("logs", {"entries": group})
        self._saved.last_log = logbook.latest

    def add_keys(self) -> None:
        keys = self._image.sent_keys
        if keys.cleared_at > self._saved.key_count:
            self._write("no keys", {})
        for group in _in_groups(keys.since(self._saved.key_count), lambda key: 0):
            self._write("keys", {"entries": group})
        self._saved.key_count = keys.count


def _mail_changes(actor: Actor, saved: SavedActor) -> tuple[int, list[Message]]:
    """How many messages have left the front of the mailbox, and which have joined its end."""
    before = saved.mail or ()
    dropped = len(before)
    if actor.queued is saved.queue and (actor.reserved or actor.queued):
        first = actor.reserved or actor.queued[0]
        dropped = next((at for at, each in enumerate(before) if each is first), dropped)
    count = len(actor.queued) + bool(actor.reserved) - (len(before) - dropped)
    added = list(islice(reversed(actor.queued), count))
    if actor.reserved and len(added) < count:
        added.append(actor.reserved)
    return dropped, added[::-1]


def _in_groups(items: list[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """Split a list, so that no one line takes long to encode, or much memory."""
    start = total = 0
    for end, item in enumerate(items, 1):
        total += _ITEM_BYTES + size(item)
        if total >= _GROUP_BYTES or end == len(items):
            yield items[start:end]
            start, total = end, 0


def _spell(message: Message, writer: ValueWriter) -> dict[str, Any]:
    sender, value = message.sender.text if message.sender else None, writer.write(message.value)
    return {"id": message.id, "kind": message.kind, "sender": sender, "value": value}
