"""Reading batches back into an image. `batches` describes their lines."""

from __future__ import annotations

import json
import secrets
from collections import deque
from math import inf
from typing import Any

from attrs import define, field

from runa_core.errors import ImageError
from runa_core.image import (
    Actor,
    Behavior,
    Bundle,
    Code,
    DeadLetter,
    Failure,
    Image,
    LogEntry,
    LogLevel,
    Message,
    Source,
)
from runa_core.image.turn.effects import Address
from runa_core.image.turn.failure import FailureSite
from runa_core.image.turn.turn import FORGOTTEN
from runa_core.values import ActorRef, Value
from runa_core.values.stored import ValueReader

_LOADING = "load"
"""Stands for the function of a failure that lasts only while the code does not compile."""


@define
class _StoredActor:
    facts: dict[str, Any] = field(factory=dict)
    state: Value = None
    mail: deque[dict[str, Any]] = field(factory=deque)
    reserved: bool = False
    handled: int = 0


class Restorer:
    """Takes the batches in order, and then fills a new image with what they add up to."""

    def __init__(self, image: Image) -> None:
        self._image, self._logbook, self._sent_keys = image, image.logbook, image.sent_keys
        self.header: dict[str, Any] | None = None
        self._values = ValueReader(budget=inf)
        self._texts: dict[str, dict[str, Any]] = {}
        self._codes: dict[str, Code] = {}
        self._actors: dict[str, _StoredActor] = {}
        self._timers: dict[int, dict[str, Any]] = {}
        self._dead_letters: dict[int, dict[str, Any]] = {}

    def read(self, batch: bytes) -> None:
        try:
            self._read_lines(batch)
        except ImageError as error:  # from a value, which is damaged like any other part
            raise ValueError(error.message) from None

    def _read_lines(self, batch: bytes) -> None:
        for line in map(json.loads, batch.split(b"\n")):
            self._read_values(line)
            match line["type"]:
                case "values":
                    self._values.extend(line["entries"])
                case "image":
                    self.header = line
                case "code":
                    self._texts[line["key"]] = line
                case "actor":
                    self._read_actor(line)
                case "mail":
                    self._actors[line["ref"]].mail.extend(line["added"])
                case "logs":
                    for *facts, level, text in line["entries"]:
                        self._logbook.add(LogEntry._make([*facts, LogLevel(level), text]))
                case "no keys":
                    self._sent_keys.clear()
                case "keys":
                    for (receiver, key), message_id in line["entries"]:
                        self._sent_keys.add(receiver, key, message_id)
                case "removed":
                    del self._actors[line["ref"]]
                case "timer" if "message" in line:
                    self._timers[line["id"]] = line
                case "timer":
                    del self._timers[line["id"]]
                case "dead":
                    self._dead_letters.pop(line["id"], None)
                    if "message" in line:
                        self._dead_letters[line["id"]] = line
                case _:
                    raise ValueError("a line has an unknown type")

    def _read_values(self, line: dict[str, Any]) -> None:
        if "to" in line:
            line["to"] = self._values.read(line["to"])
        for message in [line["message"]] if "message" in line else line.get("added", ()):
            message["value"] = self._values.read(message["value"])

    def _read_actor(self, line: dict[str, Any]) -> None:
        actor = self._actors.setdefault(line["ref"], _StoredActor())
        actor.facts = line.get("facts", actor.facts)
        actor.reserved, actor.handled = line["reserved"], line["handled"]
        if "state" in line:
            actor.state = self._values.read(line["state"], actor.state)
        for _ in range(line.get("dropped", 0)):
            actor.mail.popleft()

    def fill(self) -> None:
        if self.header is None:
            return
        image = self._image
        parts, directory = image.parts, image.parts.directory
        image.clock.now = self.header["now"]
        # Whatever was drawn after the last batch is lost with it, as it is after a backup.
        directory.reseed(secrets.randbits(128))
        stored = sorted(self._actors.items(), key=lambda pair: int(pair[1].facts["order"]))
        actors = [self._actor(image, ActorRef(ref), each) for ref, each in stored]
        for actor, (_, each) in zip(actors, stored, strict=True):
            for watcher in each.facts["monitors"]:
                parts.monitors.add(directory.by_address[watcher], actor)
        for number, line in self._timers.items():
            parts.post.set_timer(number, line["due"], _message(line["message"], line["to"]))
        for line in self._dead_letters.values():
            message = _message(line["message"], line["to"])
            image.dead_letters.add(DeadLetter(message, line["reason"], line["name"], line["time"]))
        image.dead_letters.dropped = self.header["dropped_letters"]
        holds = [(place, ref, by) for ref, each in stored for by, place in each.facts["held_by"]]
        for _, sender, receiver in sorted(holds):
            parts.holds.hold(directory.by_address[sender], directory.by_address[receiver])
        for actor in actors:
            parts.post.recount_mailbox(actor)
            parts.notices.announce_failure(actor)
            parts.installer.install_pending(actor)
            _mark_if_unloadable(actor)
            parts.queue.wake(actor)

    def _actor(self, image: Image, ref: ActorRef, stored: _StoredActor) -> Actor:
        facts = stored.facts
        behavior = self._behavior(image, *facts["behavior"])
        directory = image.parts.directory
        directory.last_order = facts["order"] - 1
        actor = directory.create(ref, behavior, stored.state, facts["name"], facts["capacity"])
        actor.needs_init, actor.turns.latest = facts["needs_init"], FORGOTTEN
        actor.incarnation, actor.handled = facts["incarnation"], stored.handled
        actor.paused, actor.stopping = facts["paused"], facts["stopping"]
        actor.failure_count, actor.logs = facts["failure_count"], self._logbook.of(ref.text)
        actor.log_level = LogLevel(facts["log_level"])
        actor.installs = tuple(self._behavior(image, *each) for each in facts["installs"])
        if facts["upgrading_from"] and facts["upgrading_from"][1] != facts["behavior"][1]:
            earlier, code = self._behavior(image, *facts["upgrading_from"]), behavior.code
            actor.upgrading_from = earlier if code.upgrade or code.problem else None
        if facts["failure"] and facts["failure"][-1] != _LOADING:
            text, location, site, *rest = facts["failure"]
            actor.failure = Failure(text, None, location, site and FailureSite(*site), *rest)
        actor.queued.extend(_message(message, ref) for message in stored.mail)
        if stored.reserved:
            actor.reserved = actor.queued.popleft()
        return actor

    def _behavior(self, image: Image, path: str, key: str) -> Behavior:
        if key not in self._codes:
            line = self._texts[key]
            texts = {line["root"]: ""} | line["texts"]
            bundle = Bundle.of(map(Source.of, texts, texts.values()), image.compiler.hosts)
            self._codes[key] = image.compiler.revive(bundle)
        return Behavior(path, self._codes[key])


def _mark_if_unloadable(actor: Actor) -> None:
    """Monitors are not told, since a supervisor would skip or kill what only needs new code."""
    if actor.code.problem and actor.failure is None:
        advice = "serve with the --host that it needs, or mend it, then reload and restart it"
        text = f"its stored code cannot be loaded; {advice}: {actor.code.problem}"
        actor.failure = Failure(text, announced=True, function=_LOADING)


def _message(stored: dict[str, Any], to: Address) -> Message:
    sender = ActorRef(stored["sender"]) if stored["sender"] else None
    return Message(stored["id"], stored["value"], to, sender, stored["kind"])
