"""Reporting: everything that a session tells its client."""

from collections.abc import Callable
from typing import Any

from runa_core.debug.model import DebugEvent, EventKind, Location
from runa_core.image import Actor
from runa_core.image.turn.logs import SEVERITY, LogLevel


class Reporter:
    """Makes events, and remembers which actors and which output the client has been shown."""

    def __init__(self, emit: Callable[[DebugEvent], None]) -> None:
        self._emit = emit
        self.shown: dict[int, Actor] = {}
        """The actors that the client has heard of, by thread number."""
        self._unfinished: dict[Actor, str] = {}
        """The start of each actor's next log line, which has been shown already."""

    def tell(self, kind: EventKind, actor: Actor | None = None, **details: Any) -> None:
        thread, ref = (actor.order, actor.ref.text) if actor else (0, None)
        self._emit(DebugEvent(kind, thread, ref, **details))

    def say(self, text: str) -> None:
        self.tell("output", reason="console", text=text)

    def logpoint(self, actor: Actor, text: str, location: Location | None) -> None:
        self.show_unfinished_line(actor)
        self._write(actor, "logpoint", text, location=location)

    def logged(self, actor: Actor, level: str, text: str, location: Location | None) -> None:
        if level == "info" and not (actor.active and actor.active.line):
            text = text.removeprefix(self._unfinished.pop(actor, ""))
        self._write(actor, level, text, location=location)

    def show_unfinished_line(self, actor: Actor) -> None:
        """Show what `print!` has written, which the image logs only when its line ends."""
        line = actor.active.line if actor.active else ""
        if line and SEVERITY[actor.log_level] <= SEVERITY[LogLevel.INFO]:
            if new := line.removeprefix(self._unfinished.get(actor, "")):
                self._write(actor, "info", new, unfinished=True)
            self._unfinished[actor] = line

    def _write(self, actor: Actor, level: str, text: str, **details: Any) -> None:
        label = "" if actor.is_script else actor.label
        self.tell("output", actor, reason=level, description=label, text=text, **details)
