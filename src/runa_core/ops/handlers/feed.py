"""Tells subscribers what happened: in batches, at a bounded rate, and in bounded memory."""

from collections import deque

from runa_core.image import Actor, Event, LogEntry, Observer
from runa_core.ops import events as ops
from runa_core.ops.context import Context, Owner
from runa_core.ops.times import iso_time

INTERVAL_SECONDS = 0.05
MAX_BATCH = 1000
MAX_WAITING_LOG_ENTRIES = 10_000
MAX_WAITING_LOG_CHARACTERS = 4 * 1024 * 1024


def wire_log_entry(entry: LogEntry) -> ops.LogEntry:
    time = iso_time(entry.time_of_day)
    return ops.LogEntry(
        entry.sequence, entry.actor, entry.name, entry.level.value, entry.text, time
    )


def wire_event(event: Event) -> ops.Event:
    actor = None if event.actor is None else event.actor.text
    message_id = None if event.message_id is None else str(event.message_id)
    return ops.Event(event.sequence, event.time, str(event.kind), actor, message_id, event.detail)


class Subscription(Observer):
    """What one connection wants to hear, and how far it has heard."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._image = context.image
        self._wanted = ops.Subscribe(changes=False)
        self._actors: set[str] | None = None
        """References and names."""
        self._seen = self._versions()
        self._event_cursor = 0
        self._logs: deque[LogEntry] = deque()
        self._log_characters = 0
        self._dropped_logs = 0
        feed = context.owner.shared(Feed)
        feed.subscriptions.append(self)
        context.on_close(lambda: self._leave(feed))

    def change(self, wanted: ops.Subscribe, actors: set[str] | None) -> None:
        if not self._wanted.changes:
            self._seen = self._versions()
        if not self._wanted.events:
            self._event_cursor = self._image.events.cursor
        (self._image.observers.add if wanted.logs else self._image.observers.discard)(self)
        self._wanted, self._actors = wanted, actors

    def _leave(self, feed: "Feed") -> None:
        self.change(ops.Subscribe(changes=False), None)
        feed.subscriptions.remove(self)

    def _versions(self) -> tuple[tuple[int, bool], int]:
        return (self._image.version, self._image.running), self._image.sources.version

    def logged(self, actor: Actor, entry: LogEntry) -> None:
        if self._actors is not None and self._actors.isdisjoint((entry.actor, entry.name)):
            return
        self._logs.append(entry)
        self._log_characters += len(entry.text)
        while (
            len(self._logs) > MAX_WAITING_LOG_ENTRIES
            or self._log_characters > MAX_WAITING_LOG_CHARACTERS
        ):
            self._take_log()
            self._dropped_logs += 1

    def _take_log(self) -> LogEntry:
        entry = self._logs.popleft()
        self._log_characters -= len(entry.text)
        return entry

    @property
    def _has_changes(self) -> bool:
        return self._wanted.changes and self._seen != self._versions()

    @property
    def _has_events(self) -> bool:
        return self._wanted.events and self._event_cursor != self._image.events.cursor

    @property
    def has_news(self) -> bool:
        return bool(self._logs) or self._has_changes or self._has_events

    def publish(self) -> None:
        if self._context.congested:
            return
        if self._logs:
            count = min(len(self._logs), MAX_BATCH)
            entries = [wire_log_entry(self._take_log()) for _ in range(count)]
            self._context.notify(ops.Logged(entries, self._dropped_logs))
            self._dropped_logs = 0
        if self._has_events:
            self._publish_events()
        if self._has_changes:
            seen, self._seen = self._seen, self._versions()
            self._context.notify(
                ops.ImageChanged(actors=seen[0] != self._seen[0], sources=seen[1] != self._seen[1])
            )

    def _publish_events(self) -> None:
        events, dropped = self._image.events.since(self._event_cursor)
        self._event_cursor = self._image.events.cursor
        if self._actors is not None:
            events = [event for event in events if str(event.actor) in self._actors]
        if len(events) > MAX_BATCH:
            del events[MAX_BATCH:]
            self._event_cursor = events[-1].sequence
        if events or dropped:
            self._context.notify(ops.Happened([wire_event(event) for event in events], dropped))


class Feed:
    """The first news goes out at once; whatever follows waits for the interval to end."""

    def __init__(self, owner: Owner) -> None:
        self.subscriptions: list[Subscription] = []
        self._owner = owner
        self._resting = False
        owner.watch(self._publish)

    def _publish(self) -> None:
        if self._resting:
            return
        due = [subscription for subscription in self.subscriptions if subscription.has_news]
        for subscription in due:
            subscription.publish()
        if due:
            self._resting = True
            self._owner.after(INTERVAL_SECONDS, self._wake)

    def _wake(self) -> None:
        self._resting = False
        self._publish()
