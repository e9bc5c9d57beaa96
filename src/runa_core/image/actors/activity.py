"""Noting what happens to actors: as events, as log entries, and as news for the observers."""

from runa_core.image.actors.actor import Actor
from runa_core.image.actors.clock import Clock
from runa_core.image.actors.logbook import Logbook
from runa_core.image.actors.observers import Observers
from runa_core.image.journal.events import Events
from runa_core.image.turn.logs import SEVERITY, LogEntry, LogLevel, shortened


class Activity:
    """Every part of the image reports its changes here."""

    def __init__(self, clock: Clock, observers: Observers) -> None:
        self._clock = clock
        self._observers = observers
        self.events = Events()
        self.logbook = Logbook()
        self.quiet_changes = 0
        """Visible changes that made no event."""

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
        ref = None if actor is None else actor.ref
        events.rows.append((self._clock.now, kind, ref, message_id, detail))
        if actor is not None:
            for hear in self._observers.changed:
                hear(actor)

    def touch(self, actor: Actor) -> None:
        """Note that the actor has changed, with no event."""
        self.quiet_changes += 1
        for hear in self._observers.changed:
            hear(actor)

    def log(self, actor: Actor, level: LogLevel, text: str) -> None:
        if SEVERITY[level] < SEVERITY[actor.log_level]:
            return
        self.quiet_changes += 1
        clock, logbook = self._clock, self.logbook
        entry = LogEntry(
            logbook.latest + 1, clock.now, clock.time_of_day(), actor.ref.text, actor.name, level,
            shortened(text),
        )  # fmt: skip
        actor.logs = logbook.add(entry)
        for hear in self._observers.logged:
            hear(actor, entry)
