"""One client's debug session, over a whole image or over one actor."""

from collections.abc import Container
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from runa_core.debug.breakpoints.own_lists import OwnLists
from runa_core.debug.breakpoints.probe import Probe
from runa_core.debug.breakpoints.table import BreakpointTable
from runa_core.debug.control.mover import AFTER_COMMIT, Mover
from runa_core.debug.control.pins import Pins
from runa_core.debug.control.stopper import Stopper
from runa_core.debug.control.thread import failure_cause
from runa_core.debug.control.threads import ThreadTable
from runa_core.debug.history.views import Viewer
from runa_core.debug.inspect.evaluator import Evaluator
from runa_core.debug.inspect.stack import Stacks
from runa_core.debug.inspect.variables import VariableTree
from runa_core.debug.inspect.visits import Visits
from runa_core.debug.jobs import Job, Jobs, Schedule
from runa_core.debug.model import (
    BreakpointKind,
    BreakpointSpec,
    BreakpointStatus,
    Granularity,
    Motion,
    Thread,
    Threads,
)
from runa_core.debug.programs import Program
from runa_core.debug.reporting import Reporter
from runa_core.debug.target import Target, require
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor

MAX_LISTED_THREADS = 200
MAX_ANNOUNCED_FAILURES = 1_000


class Shared(NamedTuple):
    """The parts of a debugger that all its sessions use."""

    target: Target
    viewer: Viewer
    lists: OwnLists
    stopper: Stopper
    schedule: Schedule


class DebugSession:
    """Joins a session's parts, and answers the requests that need more than one of them."""

    def __init__(self, shared: Shared, reporter: Reporter, only: Actor | None, pins: Pins) -> None:
        target, viewer, self._lists, stopper, schedule = shared
        self._image, self._catalog, self._stopper = target.image, viewer.catalog, stopper
        self.only, self.reporter, self.jobs = only, reporter, Jobs()
        self.breakpoints = BreakpointTable(self._image.find)
        probe = Probe(self._image, self._catalog, self.breakpoints, reporter)
        self.threads = ThreadTable(
            viewer, stopper.last_stops, only, pins, probe, reporter, stopper.attend
        )
        self.mover = Mover(target, viewer, stopper, self.threads, schedule)
        self.stacks = Stacks(viewer, self.threads, self.jobs)
        self.visits = Visits(viewer, self.mover, self.stacks)
        self._target = target
        self.variables = VariableTree(target)
        self.evaluator = Evaluator(target, stopper, self.threads, self.stacks, self.variables)

    def open(self) -> None:
        """Stop the session's one actor, or go to a recording's turn, or show each failed actor."""
        self._stopper.tables.append(self.threads)
        self.set_breakpoints("event", "", [BreakpointSpec(target="failure")], None)
        if self.only:
            self.mover.pause(self.only)
            return
        if opening := self._target.opening:
            self.visits.open_at(opening)
            return
        failed = [actor for actor in self._image.actors.values() if actor.failure]
        for actor in failed[:MAX_ANNOUNCED_FAILURES]:
            self.threads.halt(actor, failure_cause(actor), halts_others=False)
        if unannounced := failed[MAX_ANNOUNCED_FAILURES:]:
            self.reporter.say(f"{len(unannounced):,} more actors have failed")

    def close(self) -> None:
        self._stopper.tables.remove(self.threads)
        self.jobs.cancel()
        for thread in list(self.threads.states.values()):
            self.threads.drop(thread)
        self.breakpoints.close()
        self._stopper.attend()

    def list_threads(self, including: list[int] | None) -> Threads:
        """`including` caps the stopped ones too, but for those that it names."""
        states, shown = self.threads.states, self.reporter.shown
        actors = [self.only] if self.only else self._image.actors.values()
        stopped = islice(states, None if including is None else MAX_LISTED_THREADS)
        named = filter(None, map(shown.get, including or ()))
        listed = {a.order: a for a in chain(islice(actors, MAX_LISTED_THREADS), stopped, named)}
        shown.update(listed)
        return Threads([self._summary(listed[number]) for number in sorted(listed)], len(actors))

    def thread_of(self, actor: Actor) -> Thread:
        if not self.threads.watches(actor):
            raise ImageError(ErrorCode.UNKNOWN_ACTOR, f"{actor.label} is not in this session")
        return self._summary(actor)

    def _summary(self, actor: Actor) -> Thread:
        thread = self.threads.states.get(actor)
        stopped = bool(thread and thread.stop) or self.threads.pins.stop_everyone
        identity = (actor.order, actor.ref.text, actor.name, actor.path)
        status = "gone" if actor.removed else str(actor.status)
        return Thread(*identity, status, len(actor.queued), stopped)

    def resume(
        self,
        number: int,
        motion: Motion,
        granularity: Granularity,
        frame: int | None,
        target: str | None,
    ) -> Job[bool]:
        """Start a motion. True if every actor runs on."""
        position = 0
        if motion == "back" and frame is not None:
            self._advise_if_sender(frame)
        if motion == "restart_frame":
            stop, view, position, is_sender = place = self.stacks.frame(frame or 0)
            if not (stop and view and view.frames):
                raise ImageError(ErrorCode.INVALID_ARGUMENT, "that is no frame of a call")
            if is_sender:
                yield from self.visits.to_sender(place, at_start=True)
                return False
        elif (stop := self.threads.stop_of(actor := self.threads.numbered(number))) is None:
            if motion != "continue":
                raise ImageError(ErrorCode.INVALID_STATE, f"{actor.label} is not stopped")
            if actor.paused:
                self._image.control.resume(actor)
            return False
        goes_live = not stop.in_past and motion in ("continue", "into", "over", "out")
        job = self.mover.move(stop, motion, granularity, position, target)
        yield from self.stacks.guard(job, stop)
        return self.threads.pins.stop_all and goes_live

    def _advise_if_sender(self, frame: int) -> None:
        with suppress(ImageError):  # the frame is stale
            stop, view, _, is_sender = self.stacks.frame(frame)
            if is_sender and stop and view and self.only is None:
                self.reporter.say(
                    f"This steps {stop.actor.label} back. To step through the turn of "
                    f"{view.context.turn.label}, restart its frame, or select it and give `:turn`."
                )

    def retry(self, number: int | None, frame: int | None = None) -> bool:
        """`frame` is the one that the user has selected, if they named no actor."""
        require(self._target, "retry")
        if frame is not None and (place := self.stacks.frame(frame)).stop and place.view:
            turn, own = place.view.context.turn, place.stop.actor
            if turn.outcome == "committed" and place.view.moment.kind != "rest":
                other = f"; `:retry {own.label}` retries its present message" * bool(own.reserved)
                raise ImageError(ErrorCode.INVALID_STATE, f"{AFTER_COMMIT}{other}")
            if place.is_sender:
                return self.mover.retry(self._image.actor(turn.actor))
        if number is not None:
            return self.mover.retry(self.threads.numbered(number))
        if (stop := self.threads.current_stop()) is None:
            raise ImageError(ErrorCode.INVALID_STATE, "no actor is stopped")
        return self.mover.retry(stop.actor)

    def programs(self) -> list[Program]:
        return [self._catalog.program(self.only.code)] if self.only else list(self._catalog.loaded)

    def set_breakpoints(
        self, kind: BreakpointKind, group: str, specs: list[BreakpointSpec], text: str | None
    ) -> list[BreakpointStatus]:
        old = self.breakpoints.group(kind, group)
        made = self.breakpoints.replace(kind, group, specs, text)
        if self.only:
            self._lists.adopt(self.only, self.breakpoints, old, text)
        self.rebind(quietly={found.id for found in made})
        if kind == "data":
            self.threads.probe.forget_readings()
            for actor in map(self._image.find, self.breakpoints.data):
                self._stopper.attend(actor)
        return [found.status for found in made]

    def rebind(self, quietly: Container[int] = ()) -> None:
        veto = partial(self._lists.veto, self.only) if self.only else None
        for status in self.breakpoints.bind(self.programs(), veto):
            if status.id not in quietly:
                self.reporter.tell("breakpoint", breakpoint=status)
        self._stopper.attend()
