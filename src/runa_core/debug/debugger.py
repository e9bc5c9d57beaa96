"""An image's one debugger. It is the image's stop hook only while it has something to do."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Literal, NamedTuple

from runa_core.debug.actor_lists import ActorLists
from runa_core.debug.actor_session import ActorSession
from runa_core.debug.errors import DebugError
from runa_core.debug.model import BreakpointStatus, DebugEvent, LoadedText
from runa_core.debug.probe import Cause
from runa_core.debug.programs import Catalog, Program
from runa_core.debug.session import Session
from runa_core.debug.stepping import Step
from runa_core.debug.thread import PAUSE, Thread, failure_cause
from runa_core.debug.timeline import EffectKey, Moment, Sending, effect_key, present_of
from runa_core.debug.travel import STEP
from runa_core.debug.views import Viewer
from runa_core.image import (
    Actor,
    Context,
    Entry,
    Image,
    LogEntry,
    Progress,
    Sandbox,
    StopHook,
    thaw,
)
from runa_core.rune.vm.invocation import Invocation, current
from runa_core.rune.vm.sites import Site

MAX_SESSIONS = 64
STEP_BUDGET = 1_000
_OBSERVER_FUEL = 200
"""Testing a condition takes about as long as this many instructions."""

StepEnd = Literal["step", "breakpoint", "await", "completed", "failed", "budget"]

_LISTED = Cause("breakpoint", "At one of the actor's own breakpoints")
_STEP_ENDS: dict[Progress, StepEnd] = {
    Progress.BUDGET: "budget",
    Progress.WAITING: "await",
    Progress.COMMITTED: "completed",
    Progress.FAILED: "failed",
}
_STEP_DESCRIPTIONS = {
    "budget": f"The step's budget of {STEP_BUDGET:,} instructions is spent",
    "await": "Waiting in an await",
    "completed": "The handler has completed",
}


class LastStop(NamedTuple):
    reason: str
    effect: EffectKey | None = None


class _Halt(NamedTuple):
    """Decided inside an invocation, and carried out once that has been suspended."""

    causes: dict[Session, Cause]
    is_listed: bool = False
    effect: EffectKey | None = None


class Debugger(StopHook):
    """`schedule(callback)` must call back soon, outside any tick: that is how long work goes on."""

    def __init__(self, image: Image, schedule: Callable[[Callable[[], None]], object]) -> None:
        self.image = image
        self.schedule = schedule
        self.catalog = Catalog(image)
        self.viewer = Viewer(image, self.catalog)
        self.lists = ActorLists(self.catalog)
        self.last_stops: dict[Actor, LastStop] = {}
        self.is_attentive = False
        self._attentive: set[Session] = set()
        """The sessions that need to hear of each message, and not only of armed sites."""
        self._sessions: dict[int, Session] = {}
        self._numbers = count(1)
        self._halt = _Halt({})
        self._bounded: tuple[Actor, Step] | None = None
        self.observer = self._observe

    # Sessions

    def attach(
        self,
        emit: Callable[[int, DebugEvent], None],
        actor: Actor | None = None,
        stop_all: bool = False,
        freeze_clock: bool = False,
    ) -> int:
        if len(self._sessions) >= MAX_SESSIONS:
            raise DebugError("limit_exceeded", f"an image may have {MAX_SESSIONS} debug sessions")
        if actor and actor.failure:
            advice = "restart it, or attach to the whole image to see the failure"
            raise DebugError("invalid_state", f"{actor.label} has failed; {advice}")
        if actor and any(session.actor is actor for session in self._sessions.values()):
            raise DebugError("invalid_state", f"{actor.label} already has a debug session")
        if not self._sessions:
            self.catalog.start_tracking()
            self.image.log_listeners.append(self._logged)
        number = next(self._numbers)
        tell = partial(emit, number)
        session = (
            ActorSession(self, tell, actor)
            if actor
            else Session(self, tell, stop_all, freeze_clock)
        )
        self._sessions[number] = session
        self._update_hook()
        session.begin()
        return number

    def session(self, number: int) -> Session:
        if number not in self._sessions:
            raise DebugError("unknown_session", f"there is no debug session {number}")
        return self._sessions[number]

    def detach(self, number: int) -> None:
        if session := self._sessions.pop(number, None):
            session.close()
            self.set_attentive(session, False)
            if not self._sessions:
                self.catalog.stop_tracking()
                self.image.log_listeners.remove(self._logged)
            self._update_hook()

    def _end_session_of(self, actor: Actor, why: str) -> None:
        for number, session in list(self._sessions.items()):
            if session.actor is actor:
                self.detach(number)
                session.tell("ended", actor, text=f"{actor.label} {why}")

    def _watching(self, actor: Actor) -> list[Session]:
        return [session for session in self._sessions.values() if session.watches(actor)]

    def _threads_of(self, actor: Actor) -> list[Thread]:
        return [s.threads[actor] for s in self._sessions.values() if actor in s.threads]

    def _update_hook(self) -> None:
        is_needed = bool(self._sessions or self.lists or self.last_stops or self._bounded)
        if is_needed and self.image.hook is None:
            for actor in self.image.actors.values():
                if actor.active:
                    actor.active.invocation.observer = self.observer
        self.image.hook = self if is_needed else None

    # What needs no session

    def set_lines(self, actor: Actor, lines: list[int]) -> list[BreakpointStatus]:
        statuses = self.lists.replace(actor, lines)
        self._update_hook()
        for session in self._watching(actor):
            if session.actor:
                session.rebind()
        return statuses

    def step_bounded(self, actor: Actor, step: Step) -> StepEnd:
        """Advance one stopped actor. Whoever was looking at it is shown where it then stands."""
        lookers = [thread for thread in self._threads_of(actor) if thread.present]
        for thread in lookers:
            thread.overtaken()
        self._bounded = (actor, step)
        self._update_hook()
        self.watch(actor)
        try:
            progress = self.image.step(actor, STEP_BUDGET)
        finally:
            self._bounded = None
            step.close()
        end = _STEP_ENDS.get(progress)
        if end is None:
            end = "step" if self.last_stops[actor].reason == "step" else "breakpoint"
        elif not actor.removed:
            self.last_stops[actor] = LastStop(end)
        cause = (
            failure_cause(actor)
            if actor.failure
            else Cause("step", _STEP_DESCRIPTIONS.get(end, ""))
        )
        for thread in lookers:
            if thread.is_travelling:
                thread.halt(cause)
        self._update_hook()
        return end

    # For sessions

    def set_attentive(self, session: Session, is_attentive: bool) -> None:
        (self._attentive.add if is_attentive else self._attentive.discard)(session)
        self.is_attentive = bool(self._attentive)

    def present_of(self, actor: Actor) -> Moment:
        last = self.last_stops.get(actor)
        return present_of(self.image, actor, last and last.effect)

    def released(self, actor: Actor) -> None:
        """A session no longer holds it."""
        if not actor.holds:
            self.image.announce_failure(actor)
            if not actor.paused:
                self.last_stops.pop(actor, None)
        self.watch(actor)

    def watch(self, actor: Actor) -> None:
        """Have its invocation, if it has one, show whatever the sessions now need to see."""
        if context := actor.active:
            context.invocation.observer = self.observer
            for session in self._watching(actor):
                session.probe.begin(context)
            context.invocation.tracing = self._traces(context)

    def rewound(self, by: Thread, moment: Moment) -> None:
        """An edit in the past has given the actor another present."""
        self.last_stops[by.actor] = LastStop("step", moment.effect)
        self.watch(by.actor)
        for thread in self._threads_of(by.actor):
            if thread is not by and thread.present:
                thread.overtaken()
                thread.halt(STEP)

    # Inside an invocation

    def follows(self, actor: Actor) -> bool:
        """While one actor is stopped, the others should not pay for it."""
        for session in self._attentive:
            if actor in session.threads or session.followed or session.breakpoints.watches_messages:
                return True
        return False

    def _traces(self, context: Context) -> bool:
        actor = context.actor
        steps = [thread.step for thread in self._threads_of(actor) if not thread.present]
        if self._bounded and self._bounded[0] is actor:
            steps.append(self._bounded[1])
        return any(step and step.tracing for step in steps) or any(
            session.probe.traces(context) for session in self._watching(actor)
        )

    def _observe(self, invocation: Invocation, site: Site, depth: int) -> bool:
        context = invocation.host
        assert isinstance(context, Context)
        actor, causes = context.actor, {}
        for session in self._watching(actor):
            thread = session.threads.get(actor)
            if cause := session.probe.at_site(context, site):
                causes[session] = cause
            elif thread and thread.step and thread.step.reached(invocation, site, depth):
                causes[session] = thread.step_cause
        if invocation.tracing:
            invocation.tracing = self._traces(context)
        is_listed, bounded = self.lists.stops(actor, site), self._bounded
        if causes or is_listed or (bounded and bounded[1].reached(invocation, site, depth)):
            self._halt = _Halt(causes, is_listed)
            return True
        # A manual tick and a bounded step must get as far as they would with nobody watching.
        if self.image.running and not bounded:
            invocation.charge_observer(_OBSERVER_FUEL)
        return False

    def effect(self, actor: Actor, context: Context, effect: Sending) -> None:
        if self.follows(actor):
            self._look_at_effect(actor, context, effect)

    def _look_at_effect(self, actor: Actor, context: Context, effect: Sending) -> None:
        invocation, causes = context.invocation, {}
        if current() is not invocation:  # it comes from the console
            return
        invocation.count_steps()
        for session in self._watching(actor):
            thread = session.threads.get(actor)
            if thread and thread.step and thread.step.follows(invocation):
                thread.follow(effect)
            if cause := session.probe.at_effect(context, effect):
                causes[session] = cause
        if causes:
            self._halt = _Halt(causes, effect=effect_key(effect))
            invocation.suspend()

    def _logged(self, actor: Actor, entry: LogEntry) -> None:
        sessions, context, location = self._watching(actor), actor.active, None
        if sessions and context and (frames := context.invocation.frames(1)):
            location = self.catalog.program(context.entry.code).locate(frames[0].location)
        for session in sessions:
            session.write(actor, str(entry.level), entry.text, location)

    # What the image reports

    def started(self, actor: Actor, context: Context) -> None:
        if self.follows(actor):
            self._look_at_start(actor, context)

    def _look_at_start(self, actor: Actor, context: Context) -> None:
        message = context.entry.message
        for session in self._watching(actor):
            if message and message.id in session.followed:
                del session.followed[message.id]
                session.thread(actor).await_instruction(Cause("step", "Handling the message"))
        self.watch(actor)

    def stopped(self, actor: Actor, context: Context) -> None:
        (causes, is_listed, effect), self._halt = self._halt, _Halt({})
        if is_listed:
            causes = dict.fromkeys(self._watching(actor), _LISTED) | causes
        is_hit = is_listed or any(cause.hits for cause in causes.values())
        self.last_stops[actor] = LastStop("breakpoint" if is_hit else "step", effect)
        for session, cause in causes.items():
            session.thread(actor).halt(cause)
        if is_listed:
            self.image.pause(actor)

    def committed(self, actor: Actor, entry: Entry) -> None:
        if self.follows(actor):
            for session in self._watching(actor):
                self._look_at_commit(session, actor, entry)

    def _look_at_commit(self, session: Session, actor: Actor, entry: Entry) -> None:
        if entry.function in ("script", "shutdown"):
            return
        thread, cause = session.threads.get(actor), None
        if actor.ref.text in session.breakpoints.data:
            cause = session.probe.at_change(Sandbox(self.image, actor, entry, thaw(actor.state)))
        if thread and thread.step and not thread.step.is_over:
            cause = cause or Cause("step", _STEP_DESCRIPTIONS["completed"])
        if cause:
            session.thread(actor).halt(cause)
        elif thread:
            session.tidy(thread)

    def failed(self, actor: Actor, context: Context) -> bool:
        for session in self._watching(actor):
            cause = session.probe.at_failure(context)
            thread = session.threads.get(actor)
            if cause or (thread and thread.step):
                session.thread(actor).halt(cause or failure_cause(actor), context)
            elif actor.is_script:
                session.actor_gone(actor, context.entry.error or "")
        return bool(actor.holds)

    def spawned(self, actor: Actor) -> None:
        if self._sessions and (program := self.catalog.add(actor)):
            self._announce_code(program)
        self._rebind_data(actor)

    def _rebind_data(self, actor: Actor) -> None:
        for session in self._sessions.values():
            if session.breakpoints.names(actor):
                session.rebind()

    def installed(self, actor: Actor) -> None:
        self.lists.clear(actor)
        self._end_session_of(actor, "has new code; attach again to debug it")
        old = self.catalog.remove(actor)
        if old is None:
            return
        is_new = self.catalog.add(actor)
        new = self.catalog.program(actor.code)
        if new is not old and not actor.temporary:
            for session in self._sessions.values():
                session.breakpoints.carry_over(old, new)
        for thread in self._threads_of(actor):
            if thread.step and not thread.present:
                thread.step.end_at_next_instruction()
        if self.catalog.unload(old) or is_new or new is not old:
            self._announce_code(is_new)

    def _announce_code(self, program: Program | None) -> None:
        for session in self._sessions.values():
            if session.actor is None:
                for source in program.code.sources.values() if program else ():
                    session.tell("source", source=LoadedText(source.source_id, source.path))
                session.rebind()

    def restarted(self, actor: Actor) -> None:
        self._end_session_of(actor, "was restarted; attach again to debug it")
        self._let_go(actor, self._threads_of(actor))

    def resumed(self, actor: Actor) -> None:
        self._let_go(actor, [thread for thread in self._threads_of(actor) if thread.present])

    def _let_go(self, actor: Actor, threads: list[Thread]) -> None:
        for thread in threads:
            session, was_held = thread.session, thread.present is not None
            if was_held and not session.stop_all:
                session.tell("continued", actor)
            thread.close()
            if was_held:
                session.let_go(thread, was_told=False)
            session.tidy(thread)
        self.last_stops.pop(actor, None)
        self._update_hook()

    def paused(self, actor: Actor) -> None:
        for session in self._watching(actor):
            if session.actor and session.thread(actor).present is None:
                session.thread(actor).halt(PAUSE)

    def removed(self, actor: Actor, reason: str) -> None:
        self.lists.clear(actor)
        self.last_stops.pop(actor, None)
        self._end_session_of(actor, f"was {reason}")
        for session in self._sessions.values():
            if actor in session.threads and not actor.is_script:
                session.say(f"{actor.label} was {reason}")
            session.actor_gone(actor)
        self._rebind_data(actor)
        if self.catalog.remove(actor) and self.catalog.unload():
            self._announce_code(None)
        self._update_hook()
