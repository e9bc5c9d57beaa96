"""A debug session over a whole image. It stops actors with holds of its own, which go with it."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from runa_core.debug.breakpoints import Breakpoint, BreakpointSet
from runa_core.debug.errors import DebugError, Job
from runa_core.debug.evaluation import Scope
from runa_core.debug.inspector import Inspector
from runa_core.debug.model import (
    BreakpointKind,
    BreakpointSpec,
    BreakpointStatus,
    DebugEvent,
    EventKind,
    Granularity,
    LoadedText,
    Location,
    Motion,
    Threads,
)
from runa_core.debug.model import Thread as ThreadSummary
from runa_core.debug.probe import Cause, Probe
from runa_core.debug.programs import Program, plain_text
from runa_core.debug.stop import Stop
from runa_core.debug.thread import PAUSE, Thread, failure_cause
from runa_core.image import Actor, Message

if TYPE_CHECKING:
    from runa_core.debug.debugger import Debugger

MAX_LISTED_THREADS = 200
MAX_ANNOUNCED_FAILURES = 1_000
_MAX_FOLLOWED = 100

_T = TypeVar("_T")


class Session:
    actor: Actor | None = None
    """The only one that it watches, if it is an `ActorSession`."""

    def __init__(
        self,
        debugger: Debugger,
        emit: Callable[[DebugEvent], None],
        stop_all: bool = False,
        freeze_clock: bool = False,
    ) -> None:
        self.debugger = debugger
        self.image, self.catalog, self.viewer = debugger.image, debugger.catalog, debugger.viewer
        self.stop_all = stop_all
        self.freeze_clock = freeze_clock
        self.breakpoints = BreakpointSet(self.catalog, self.image.find)
        self.probe = Probe(self.image, self.catalog, self.breakpoints, self)
        self.inspector = Inspector(self)
        self.threads: dict[Actor, Thread] = {}
        """Only those that are held, stepped or awaited."""
        self.followed: dict[int, None] = {}
        """The ids of the messages whose handlers are to stop at once."""
        self.latest: Stop | None = None
        self._emit = emit
        self._halting: set[Thread] = set()
        """Those whose stop holds the clock or the other actors."""
        self._shown: dict[int, Actor] = {}
        """The actors that the client has heard of."""
        self._cancellations = 0
        self._is_greeting = False

    def begin(self) -> None:
        self.set_breakpoints("event", "", [BreakpointSpec(target="failure")], None)
        self._greet()

    def _greet(self) -> None:
        failed = [actor for actor in self.image.actors.values() if actor.failure]
        self._is_greeting = True
        for actor in failed[:MAX_ANNOUNCED_FAILURES]:
            self.thread(actor).halt(failure_cause(actor))
        self._is_greeting = False
        if unannounced := failed[MAX_ANNOUNCED_FAILURES:]:
            self.say(f"{len(unannounced):,} more actors have failed")

    def close(self) -> None:
        self.cancel_jobs()
        for thread in list(self.threads.values()):
            self.drop(thread)
        self.breakpoints.close()

    def watches(self, actor: Actor) -> bool:
        return self.actor is None or self.actor is actor

    # Telling the client

    def tell(self, kind: EventKind, actor: Actor | None = None, **details: Any) -> None:
        thread, ref = (actor.order, actor.ref.text) if actor else (0, None)
        self._emit(DebugEvent(kind, thread, ref, **details))

    def say(self, text: str) -> None:
        self.tell("output", reason="console", text=text)

    def write(self, actor: Actor | None, level: str, text: str, location: Location | None) -> None:
        label = actor.label if actor and not actor.is_script else ""
        self.tell("output", actor, reason=level, description=label, text=text, location=location)

    def announce(self, stop: Stop) -> None:
        cause = stop.cause
        if cause.reason == "step" and cause.description and (stop.in_past or self.actor):
            self.say(cause.description)
        self.latest = stop
        self._shown[stop.actor.order] = stop.actor
        self.tell(
            "stopped",
            stop.actor,
            reason=cause.reason,
            description=". ".join(filter(None, self._notes_on(stop))),
            text=cause.text,
            hits=list(cause.hits),
            all_actors=self.stop_all and bool(self._halting),
        )

    def _notes_on(self, stop: Stop) -> list[str]:
        if not stop.in_past:
            return [stop.cause.description]
        where = "In the past" if stop.can_commit else "In an earlier message (read-only)"
        return [where, stop.cause.description]

    def logged_at(self, scope: Scope, text: str) -> None:
        actor = scope.context.actor if scope.context else None
        location = scope.program.locate(scope.frame.location) if scope.frame else None
        self.write(actor, "logpoint", text, location)

    def complain(self, breakpoint: Breakpoint, problem: str) -> None:
        if breakpoint.complaint is None:
            breakpoint.complaint = problem
            location = breakpoint.status.location
            breakpoint.status = BreakpointStatus(breakpoint.id, True, problem, location)
            self.tell("breakpoint", breakpoint=breakpoint.status)
            self.say(f"A breakpoint's condition failed: {problem}")

    def actor_gone(self, actor: Actor, text: str = "") -> None:
        was_halted = bool(self._halting)
        if thread := self.threads.get(actor):
            self.drop(thread)
        if self.stop_all and was_halted and not self._halting:
            self.tell("continued", actor, all_actors=True)
        if self._shown.pop(actor.order, None) or actor.is_script:
            self.tell("exited", actor, text=text)

    # Threads

    def list_threads(self, including: list[int] | None) -> Threads:
        """`including` caps the stopped ones too, but for those that it names."""
        actors = [self.actor] if self.actor else self.image.actors.values()
        stopped = islice(self.threads, None if including is None else MAX_LISTED_THREADS)
        named = filter(None, map(self._shown.get, including or ()))
        listed = dict.fromkeys(chain(islice(actors, MAX_LISTED_THREADS), stopped, named))
        self._shown.update((actor.order, actor) for actor in listed)
        return Threads(
            [self._summary(a) for a in sorted(listed, key=lambda a: a.order)], len(actors)
        )

    def _summary(self, actor: Actor) -> ThreadSummary:
        thread = self.threads.get(actor)
        stopped = bool(thread and thread.stop) or (self.stop_all and bool(self._halting))
        identity = (actor.order, actor.ref.text, actor.name, actor.path)
        return ThreadSummary(*identity, str(actor.status), len(actor.queued), stopped)

    def actor_numbered(self, number: int) -> Actor:
        found = self._shown.get(number)
        found = found or next((a for a in self.image.actors.values() if a.order == number), None)
        if found is None or not self.watches(found):
            raise DebugError("unknown_actor", f"this session has no thread {number}")
        return found

    def thread(self, actor: Actor) -> Thread:
        if actor not in self.threads:
            self.threads[actor] = Thread(self, actor)
            self._update_attention()
        return self.threads[actor]

    def stop_of(self, actor: Actor) -> Stop | None:
        """Under `stop_all`, every actor is stopped while one is."""
        thread = self.threads.get(actor)
        if self.stop_all and self._halting and not (thread and thread.present):
            thread = self.thread(actor)
            thread.halt(failure_cause(actor) if actor.failure else PAUSE, announce=False)
        return thread.stop if thread else None

    def hold(self, thread: Thread) -> None:
        self.image.hold(thread.actor, self)
        if not self._is_greeting:
            self._halting.add(thread)
            self._hold_others()

    def let_go(self, thread: Thread, was_told: bool) -> None:
        """Let its actor run on, and under `stop_all` every other."""
        for other in list(self._halting - {thread}) if self.stop_all else ():
            self.drop(other)
        if self.stop_all and not was_told:
            self.tell("continued", thread.actor, all_actors=True)
        self._release(thread)
        actor = thread.actor
        if actor.is_script and actor.failure:
            self.actor_gone(actor, actor.failure.text)
        self.tidy(thread)

    def drop(self, thread: Thread) -> None:
        thread.close()
        self._release(thread)
        self.tidy(thread)

    def tidy(self, thread: Thread) -> None:
        if thread.is_idle and self.threads.get(thread.actor) is thread:
            thread.close()
            del self.threads[thread.actor]
            self._update_attention()

    def _update_attention(self) -> None:
        is_attentive = bool(self.threads or self.followed or self.breakpoints.watches_messages)
        self.debugger.set_attentive(self, is_attentive)

    def drop_handles(self, stop: Stop) -> None:
        self.inspector.forget(stop)
        if self.latest is stop:
            self.latest = None

    def _release(self, thread: Thread) -> None:
        actor = thread.actor
        thread.present = None
        self._halting.discard(thread)
        self._hold_others()
        self.image.release(actor, self)
        self.debugger.released(actor)

    def _hold_others(self) -> None:
        image, is_halted = self.image, bool(self._halting)
        if self.stop_all:
            (image.hold_all if is_halted else image.unhold_all)(self)
        if self.freeze_clock:
            (image.freeze_clock if is_halted else image.thaw_clock)(self)

    # Moving

    def pause(self, number: int, at_entry: bool) -> None:
        thread = self.thread(self.actor_numbered(number))
        if not at_entry:
            thread.interrupt()
        elif thread.present is None:
            thread.await_instruction(Cause("entry"))
            self.debugger.watch(thread.actor)

    def resume(
        self,
        number: int,
        motion: Motion,
        granularity: Granularity,
        frame: int | None,
        target: str | None,
    ) -> Job[bool]:
        """True if every actor runs on."""
        position = 0
        if motion == "restart_frame":
            stop, position = self.inspector.own_frame(frame)
            actor = stop.actor
        else:
            actor = self.actor_numbered(number)
        found = self.stop_of(actor)
        if found is None:
            if motion != "continue":
                raise DebugError("invalid_state", f"{actor.label} is not stopped")
            if actor.paused:
                self.image.resume(actor)
            return False
        goes_live = not found.in_past and motion in ("continue", "into", "over", "out")
        yield from self.guard(
            self.threads[actor].move(motion, granularity, position, target), found
        )
        return self.stop_all and goes_live

    def follow(self, message: Message) -> bool:
        """False if no actor will take it. An asker stops after its await."""
        ask = self.image.asks.get(str(message.to))
        if ask is None:
            self.followed[message.id] = None
        elif ask.context is None:
            self.say("This answers a client, so there is no actor to stop in")
            return False
        elif (asker := self.thread(ask.context.actor)).present is None:
            asker.await_instruction(Cause("step", "Answered"))
            self.debugger.watch(asker.actor)
        if len(self.followed) > _MAX_FOLLOWED:
            del self.followed[next(iter(self.followed))]
        if not self.image.running:
            self.say("The receiver will stop on this message once the scheduler is advanced")
        return True

    def retry(self, number: int | None) -> None:
        stop = self.current_stop()
        if number is None and stop is None:
            raise DebugError("invalid_state", "no actor is stopped")
        actor = stop.actor if number is None and stop else self.actor_numbered(number or 0)
        if not (actor.active or actor.failure or actor.reserved):
            raise DebugError("invalid_state", f"{actor.label} has no message to retry")
        self.image.retry(actor)
        thread = self.thread(actor)
        self.let_go(thread, was_told=not self._halting)
        self.thread(actor).drive()

    def current_stop(self) -> Stop | None:
        others = (thread.stop for thread in reversed(self.threads.values()) if thread.stop)
        return self.latest or next(others, None)

    # Long work

    def guard(self, job: Job[_T], stop: Stop | None) -> Job[_T]:
        """Give `job` up if it is cancelled, or if its actor moves on between two slices."""
        cancellations = self._cancellations
        try:
            while True:
                try:
                    next(job)
                except StopIteration as end:
                    result: _T = end.value
                    return result
                yield
                if cancellations != self._cancellations:
                    raise DebugError("cancelled", "cancelled")
                if stop and stop.is_over:
                    raise DebugError("stale_handle", f"{stop.actor.label} has moved on")
        finally:
            job.close()

    def cancel_jobs(self) -> None:
        self._cancellations += 1

    # Breakpoints

    def programs(self) -> list[Program]:
        return list(self.catalog.loaded)

    def sources(self) -> list[LoadedText]:
        sources = (each for program in self.programs() for each in program.code.sources.values())
        return list(dict.fromkeys(LoadedText(each.source_id, each.path) for each in sources))

    def breakpoint_locations(self, text: str, line: int, last_line: int) -> list[Location]:
        plain = plain_text(text)
        for program in self.programs():
            if (file := program.files.get(plain)) and 1 <= line <= file.line_count:
                return [program.locate(s) for s in program.sites_on(file, line, last_line)]
        return []

    def set_breakpoints(
        self, kind: BreakpointKind, group: str, specs: list[BreakpointSpec], text: str | None
    ) -> list[BreakpointStatus]:
        old = self.breakpoints.group(kind, group)
        made = self.breakpoints.make(kind, group, specs, text)
        self.breakpoints.put(kind, group, made)
        self._before_binding(old, text)
        self.rebind(quietly={found.id for found in made})
        if kind == "data":
            self.probe.forget_readings()
            for actor in filter(None, map(self.image.find, self.breakpoints.data)):
                self.debugger.watch(actor)
        return [found.status for found in made]

    def rebind(self, quietly: Container[int] = ()) -> None:
        for status in self.breakpoints.bind(self.programs(), self._veto):
            if status.id not in quietly:
                self.tell("breakpoint", breakpoint=status)
        self._update_attention()

    def _veto(self, found: Breakpoint) -> str | None:
        """Why a breakpoint that could be bound is not to be."""
        return None

    def _before_binding(self, replaced: list[Breakpoint], text: str | None) -> None:
        """A group of breakpoints has been replaced."""
