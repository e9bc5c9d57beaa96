"""The debugger of one target. It observes the image only while it has something to do."""

from collections.abc import Callable
from functools import partial
from itertools import count

from runa_core.debug.breakpoints.own_lists import OwnLists
from runa_core.debug.control.bounded import describe_execution, step_bounded
from runa_core.debug.control.pins import Pins
from runa_core.debug.control.stepping import Mode, Step
from runa_core.debug.control.stopper import Stopper
from runa_core.debug.history.moments import LastStop, Moment
from runa_core.debug.history.views import Viewer
from runa_core.debug.history.why import explain, parse_path
from runa_core.debug.jobs import Job, Schedule
from runa_core.debug.keeper import Keeper
from runa_core.debug.model import BreakpointStatus, DebugEvent, Execution, Explanation, StepResult
from runa_core.debug.programs import Catalog
from runa_core.debug.reporting import Reporter
from runa_core.debug.session import DebugSession, Shared
from runa_core.debug.target import Target
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Status

MAX_SESSIONS = 64


class Debugger:
    """Opens and closes sessions, and serves the operations that need none."""

    def __init__(self, target: Target, schedule: Schedule) -> None:
        self._image = image = target.image
        self.catalog = Catalog(image)
        self.viewer = Viewer(image, self.catalog)
        self._lists = OwnLists(image, self.catalog)
        self._stopper = Stopper(target, self._lists)
        self._shared = Shared(target, self.viewer, self._lists, self._stopper, schedule)
        self._sessions: dict[int, DebugSession] = {}
        self._numbers = count(1)
        self._keeper = Keeper(self._shared, self._sessions, self.detach, self._update_observing)

    def attach(
        self,
        emit: Callable[[int, DebugEvent], None],
        actor: Actor | None = None,
        stop_all: bool = False,
        freeze_clock: bool = False,
    ) -> int:
        if len(self._sessions) >= MAX_SESSIONS:
            raise ImageError(
                ErrorCode.LIMIT_EXCEEDED, f"an image may have {MAX_SESSIONS} debug sessions"
            )
        if actor and actor.failure:
            advice = "restart it, or attach to the whole image to see the failure"
            raise ImageError(ErrorCode.INVALID_STATE, f"{actor.label} has failed; {advice}")
        if actor and any(session.only is actor for session in self._sessions.values()):
            raise ImageError(ErrorCode.INVALID_STATE, f"{actor.label} already has a debug session")
        if not self._sessions:
            self.catalog.start_tracking()
        number = next(self._numbers)
        stop_all = stop_all or not self._shared.target.lets_others_run
        pins = Pins(self._image, actor, stop_all and not actor, freeze_clock)
        session = DebugSession(self._shared, Reporter(partial(emit, number)), actor, pins)
        self._sessions[number] = session
        self._update_observing()
        session.open()
        return number

    def session(self, number: int) -> DebugSession:
        if number not in self._sessions:
            raise ImageError(ErrorCode.UNKNOWN_SESSION, f"there is no debug session {number}")
        return self._sessions[number]

    def detach(self, number: int) -> None:
        if session := self._sessions.pop(number, None):
            session.close()
            if not self._sessions:
                self.catalog.stop_tracking()
            self._update_observing()

    def set_lines(self, actor: Actor, lines: list[int]) -> list[BreakpointStatus]:
        statuses = self._lists.replace(actor, lines)
        self._update_observing()
        for session in self._sessions.values():
            if session.only is actor:
                session.rebind()
        return statuses

    def execution(self, actor: Actor) -> Execution:
        program, last = self.catalog.program(actor.code), self._stopper.last_stops.get(actor)
        return describe_execution(actor, program, last, self._lists.lines(actor))

    def why(self, actor: Actor, path: str) -> Job[tuple[Explanation, Moment | None]]:
        """Find the last change to a part of an actor's committed state."""
        latest = actor.turns.latest
        rest = Moment("rest", self._image.journal.get(latest), 0, state=actor.state)
        return explain(self.viewer, rest, latest, parse_path(path))

    def step(self, actor: Actor, mode: Mode) -> StepResult:
        if actor.status is not Status.PAUSED:
            raise ImageError(
                ErrorCode.INVALID_STATE, f"{actor.label} is {actor.status}, not paused"
            )
        if (context := actor.active) is None:
            advice = "set a breakpoint, resume, send a message and tick"
            raise ImageError(ErrorCode.INVALID_STATE, f"{actor.label} is in no handler; {advice}")
        self._stopper.last_stops.setdefault(actor, LastStop("step"))
        self._update_observing()
        end = step_bounded(
            self._shared.target, self._stopper, actor, Step(context.invocation, mode)
        )
        return StepResult(end, context.turn.error, None if actor.removed else self.execution(actor))

    def _update_observing(self) -> None:
        image = self._image
        is_needed = bool(self._sessions or self._lists.probes or self._stopper.last_stops)
        if is_needed and self._stopper not in image.observers:
            for actor in image.actors.values():
                if actor.active:
                    actor.active.invocation.on_trap = self._stopper.at_site
        for observer in (self._stopper, self._keeper):
            (image.observers.add if is_needed else image.observers.discard)(observer)
