"""Call stacks: an actor's own frames, and under them those of whoever sent its message."""

from typing import Literal, NamedTuple, TypeVar

from runa_core.debug.control.step_targets import on_line
from runa_core.debug.control.stop import Stop
from runa_core.debug.control.threads import ThreadTable
from runa_core.debug.history.moments import Moment
from runa_core.debug.history.views import MAX_SHOWN_FRAMES, View, Viewer
from runa_core.debug.inspect.handles import Handles
from runa_core.debug.jobs import Job, Jobs
from runa_core.debug.model import Choice, FailedFrame, FailureReport, Location, Stack, StackFrame
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor

_T = TypeVar("_T")


class FramePlace(NamedTuple):
    """A frame of a stop; or, with neither, wherever an expression with no frame is evaluated."""

    stop: Stop | None
    view: View | None
    position: int = 0
    is_sender: bool = False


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
        can_restart = view.context.turn.replayable
        address = program.address(site) if site else None
        location = program.locate(frame.location)
        return StackFrame(number, frame.name, self.kind, location, address, can_restart)


class Stacks:
    """Lists the frames of a session's stops, and finds the frame that an id stands for."""

    def __init__(self, viewer: Viewer, threads: ThreadTable, jobs: Jobs) -> None:
        self._viewer = viewer
        self._threads = threads
        self._jobs = jobs
        self._frames: Handles[FramePlace] = Handles("frame")

    def guard(self, job: Job[_T], stop: Stop | None) -> Job[_T]:
        return self._jobs.guard(job, lambda: stop is not None and stop.is_over)

    def stack(self, actor: Actor, start: int, count: int | None) -> Job[Stack]:
        """An actor that is not stopped has none."""
        stop = self._threads.stop_of(actor)
        if stop is None:
            return Stack([], 0)
        rows = yield from self.guard(self._rows(stop), stop)
        frames = []
        for position in range(len(rows))[start : start + count if count else None]:
            row = rows[position]
            if position not in stop.frame_ids:
                place = FramePlace(stop, row.view, row.position, row.kind != "own")
                stop.frame_ids[position] = self._frames.add(stop, place)
            frames.append(row.describe(stop.frame_ids[position]))
        return Stack(frames, len(rows))

    def _rows(self, stop: Stop) -> Job[list[Row]]:
        view = yield from stop.view()
        rows = _own_rows(view, MAX_SHOWN_FRAMES if self._threads.only else None)
        if view.lost_because:
            rows.append(Row("label", label=view.lost_because))
        if len(rows) >= len(view.frames):
            senders = self._threads.of(stop.actor).senders
            for label, sender in (yield from senders.of(view.context.turn.message)):
                rows.append(Row("label", label=label))
                rows += _rows("sender", sender, MAX_SHOWN_FRAMES) if sender else ()
        return rows

    def frame(self, number: int) -> FramePlace:
        place = self._frames.get(number)
        if place.stop:
            place.stop.refresh()
        return place

    def place(self, frame: int | None) -> Job[FramePlace]:
        """With no `frame`, the innermost one of the latest stop."""
        if frame is not None:
            return self.frame(frame)
        if stop := self._threads.current_stop():
            return FramePlace(stop, (yield from self.guard(stop.view(), stop)))
        if actor := self._threads.only:
            rest = Moment("rest", None, 0, state=actor.state)
            return FramePlace(None, self._viewer.at_rest(actor, rest))
        return FramePlace(None, None)

    def failure(self, actor: Actor) -> Job[FailureReport]:
        stop = self._threads.stop_of(actor)
        turn = stop.moment.turn if stop else None
        error = (turn.error if turn else None) or (actor.failure.text if actor.failure else None)
        if stop is None or error is None:
            raise ImageError(ErrorCode.INVALID_STATE, f"{actor.label} is not stopped at a failure")
        view = yield from self.guard(stop.view(), stop)
        shown = view.frames[:MAX_SHOWN_FRAMES] if stop.moment.kind == "failure" else ()
        frames = [FailedFrame(frame.name, view.program.locate(frame.location)) for frame in shown]
        return FailureReport(error, frames)

    def step_targets(self, frame: int) -> list[Choice]:
        stop, view, position, is_sender = self.frame(frame)
        if is_sender or position or not (stop and view):
            return []
        return on_line(view, can_follow=self._threads.only is None)


def _own_rows(view: View, limit: int | None) -> list[Row]:
    """With a `limit`, an actor between handlers has no rows."""
    count = len(view.frames)
    if count == 0 and limit is None:
        name = view.context.turn.function
        doing = "between messages" if view.moment.kind == "rest" else "committing"
        doing = "its stack was not kept" if view.lost_because else doing
        return [Row("own", view, label=f"{name} ({doing})")]
    return _rows("own", view, count if limit is None else limit)


def _rows(kind: Literal["own", "sender"], view: View, limit: int) -> list[Row]:
    return [Row(kind, view, position) for position in range(min(len(view.frames), limit))]


def _handler_location(view: View) -> Location | None:
    """The closing brace of the turn's function."""
    program = view.program
    handler = program.unit.analysis.entry(view.context.turn.function)
    if handler is None:
        return None
    return program.span(handler.source, handler.node.end - 1, handler.node.end)
