"""Watching an image: change notices, logs and detailed events."""

from attrs import frozen

from runa_core.ops.actors import LogLevel
from runa_core.ops.messages import Done, Notification, Request


@frozen
class ImageChanged(Notification):
    notification = "image_changed"
    actors: bool
    sources: bool


@frozen
class LogEntry:
    sequence: int
    actor_ref: str
    name: str | None
    level: LogLevel
    message: str
    time: str


@frozen
class Logs:
    entries: list[LogEntry]


@frozen
class GetLogs(Request[Logs]):
    op = "get_logs"
    actor_refs: list[str] | None = None
    after: int = 0
    limit: int = 1000
    before: int | None = None
    since: str | None = None
    level: LogLevel = "trace"


@frozen
class Logged(Notification):
    notification = "logged"
    entries: list[LogEntry]
    dropped: int


@frozen
class Event:
    sequence: int
    clock_ms: int
    kind: str
    actor_ref: str | None
    message_id: str | None
    detail: str | None


@frozen
class Events:
    events: list[Event]
    dropped: int


@frozen
class GetEvents(Request[Events]):
    op = "get_events"


@frozen
class Happened(Notification):
    notification = "happened"
    events: list[Event]
    dropped: int


@frozen
class Subscribe(Request[Done]):
    op = "subscribe"
    changes: bool = True
    logs: bool = False
    events: bool = False
    actor_refs: list[str] | None = None
