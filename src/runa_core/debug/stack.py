"""The rows of a call stack: an actor's own frames, and under them those of the senders."""

from typing import Literal, NamedTuple

from runa_core.debug.errors import Job
from runa_core.debug.model import Location, StackFrame
from runa_core.debug.timeline import Moment
from runa_core.debug.views import View, Viewer
from runa_core.image import Entry, Message

MAX_SENDERS = 8
MAX_SHOWN_FRAMES = 64
"""Of a sender, of an inspection, and in a one-actor session."""
MAX_SENDER_STEPS = 20_000_000
"""A stack is asked for at every stop, so it waits for no longer a replay than this."""

_VERBS = {"ask": "asked", "reply": "answered", "timer": "timer set", "down": "notice caused"}


class Row(NamedTuple):
    """A label has no view. A view without frames has one row, which stands for its handler."""

    kind: Literal["own", "sender", "label"]
    view: View | None = None
    position: int = 0
    label: str = ""

    def describe(self, number: int) -> StackFrame:
        view = self.view
        if view is None:
            return StackFrame(number, self.label, "label")
        if not view.frames:
            location = view.failed_at or _handler_location(view)
            return StackFrame(number, self.label, self.kind, location)
        frame = view.frames[self.position]
        site, program = frame.location.site, view.program
        can_restart = self.kind == "own" and view.context.entry.replayable
        address = program.address(site) if site else None
        location = program.locate(frame.location)
        return StackFrame(number, frame.name, self.kind, location, address, can_restart)


def own_rows(view: View, limit: int | None) -> list[Row]:
    """With a `limit`, an actor between handlers has no rows."""
    count = len(view.frames)
    if count == 0 and limit is None:
        name = view.context.entry.function
        doing = "between messages" if view.moment.kind == "rest" else "committing"
        doing = "its stack was not kept" if view.is_lost else doing
        return [Row("own", view, label=f"{name} ({doing})")]
    return _rows("own", view, count if limit is None else limit)


def _rows(kind: Literal["own", "sender"], view: View, limit: int) -> list[Row]:
    return [Row(kind, view, position) for position in range(min(len(view.frames), limit))]


def _handler_location(view: View) -> Location | None:
    """Its closing brace."""
    program = view.program
    handler = program.unit.analysis.entry(view.context.entry.function)
    if handler is None:
        return None
    return program.span(handler.source, handler.node.end - 1, handler.node.end)


class Senders:
    """Who sent a message, and who sent that one. Their replays are kept from step to step."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._message: Message | None = None
        self._rows: list[Row] = []

    def rows(self, entry: Entry) -> Job[list[Row]]:
        if entry.message is not self._message:
            rows: list[Row] = []
            try:
                yield from self._collect(entry.message, rows)
            except BaseException:
                _close(rows)
                raise
            if entry.message is self._message:  # another request was quicker
                _close(rows)
            else:
                self.close()
                self._message, self._rows = entry.message, rows
        return self._rows

    def close(self) -> None:
        _close(self._rows)
        self._message, self._rows = None, []

    def _collect(self, message: Message | None, rows: list[Row]) -> Job[None]:
        steps = 0
        for distance in range(MAX_SENDERS + 1):
            if message is None or message.cause is None:
                return
            cause = self._viewer.image.journal.get(message.cause)
            if cause is None or distance == MAX_SENDERS:
                why = "not shown" if cause else "forgotten: the journal ends here"
                rows.append(Row("label", label=f"earlier senders are {why}"))
                return
            label = f"{_VERBS.get(message.kind, 'sent')} by {cause.name or cause.actor}"
            steps += message.step
            if steps > MAX_SENDER_STEPS or not cause.replayable:
                rows.append(Row("label", label=f"{label}, which ran too long to replay"))
                return
            rows.append(Row("label", label=label))
            if moment := moment_of_sending(cause, message):
                rows += _rows(
                    "sender", (yield from self._viewer.replayed(moment)), MAX_SHOWN_FRAMES
                )
            message = cause.message


def moment_of_sending(cause: Entry, message: Message) -> Moment | None:
    if message.kind != "down":
        return Moment("effect", cause, message.step, message.id)
    return Moment("failure", cause, cause.steps) if cause.outcome == "failed" else None


def _close(rows: list[Row]) -> None:
    for row in rows:
        if row.view:
            row.view.close()
