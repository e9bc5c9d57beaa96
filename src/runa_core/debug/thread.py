"""What one session is doing with one actor: holding it, stepping it, or showing its past.

The actor itself only ever stands at its present. A stop in the past is a view of a replay, and
moving forward from there reaches the present before the actor runs again.
"""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from runa_core.debug.errors import DebugError, Job
from runa_core.debug.evaluation import SLICE
from runa_core.debug.model import Granularity, Motion
from runa_core.debug.probe import Cause, Probe
from runa_core.debug.stack import Senders
from runa_core.debug.stepping import Step
from runa_core.debug.stop import Stop
from runa_core.debug.targets import SENT, aim
from runa_core.debug.timeline import NOT_REPLAYABLE, OBSERVED_SLICE, Moment, Sending
from runa_core.debug.travel import STEP, Arrival, Traveller
from runa_core.debug.views import View
from runa_core.image import Actor, Context, Message, Progress, Timer

if TYPE_CHECKING:
    from runa_core.debug.session import Session

MAX_UNDONE_STEPS = 10_000
PAUSE = Cause("pause")

_STEPS = ("into", "over", "out")


def failure_cause(actor: Actor) -> Cause:
    return Cause("exception", "Failed", actor.failure.text if actor.failure else "")


class Thread:
    def __init__(self, session: Session, actor: Actor) -> None:
        self.session = session
        self.actor = actor
        self.stop: Stop | None = None
        self.step: Step | None = None
        """The one that the live actor is taking."""
        self.step_cause = STEP
        self.present: Moment | None = None
        """Where the actor stands, for as long as this thread keeps it there."""
        self.senders = Senders(session.viewer)
        self._present_cause = PAUSE
        self._history: deque[Moment] = deque(maxlen=MAX_UNDONE_STEPS)
        self._task: Job[None] | None = None
        self._image = session.image

    # Stopping

    def halt(self, cause: Cause, context: Context | None = None, announce: bool = True) -> None:
        """Stop at the present. `context` is that of a failure which has just happened."""
        self._end_step()
        self.present = self.session.debugger.present_of(self.actor)
        self._present_cause = cause
        # One that ran out of memory has no error, and is about to give up its frames.
        keeps_frames = context and (context.invocation.error or context.entry.replayable)
        has_frames = context and keeps_frames and context.invocation.frames(1)
        view = (
            self.session.viewer.of_context(context, self.present)
            if context and has_frames
            else None
        )
        self._stop_at(Stop(self.session.viewer, self.actor, self.present, cause, view), announce)

    def interrupt(self) -> None:
        """A pause: give up any step or journey."""
        if self.stop is None:
            self._end_task()
            self.halt(failure_cause(self.actor) if self.actor.failure else PAUSE)

    def take_as_present(self, stop: Stop) -> None:
        """The replay that `stop` shows has become the live invocation."""
        stop.in_past = False
        self.present, self._present_cause = stop.moment, stop.cause
        self.session.hold(self)

    def _stop_at(self, stop: Stop, announce: bool = True) -> None:
        self.forget_stop()
        self.stop = stop
        self.session.hold(self)
        if announce:
            self.session.announce(stop)

    def forget_stop(self) -> None:
        if view := self._take_view():
            view.close()

    def _take_view(self) -> View | None:
        stop, self.stop = self.stop, None
        if stop is None:
            return None
        self.session.drop_handles(stop)
        return stop.end()

    def overtaken(self) -> None:
        """Someone else is about to move the actor."""
        self._end_task()
        self.forget_stop()

    # Moving

    def move(
        self, motion: Motion, granularity: Granularity, frame: int, target: str | None
    ) -> Job[None]:
        stop, present = self.stop, self.present
        assert stop and present
        if motion == "continue" and not stop.in_past:
            if self.session.actor and self.actor.failure:
                raise DebugError("invalid_state", f"{self.actor.label} has failed; restart it")
            self._go_live(None)
            return
        is_step = motion in _STEPS
        self._check(stop, is_step, is_backwards=not is_step and motion != "continue")
        view = yield from stop.view()
        step = None
        if motion == "into" or motion == "over" or motion == "out":
            step = aim(view, target) if target else Step(view.frames, motion, granularity)
            seen = stop.moment.mailbox
            queued = tuple(self.actor.queued) if seen is None else seen
            self._history.append(stop.moment._replace(mailbox=queued))
            if target == SENT:
                self._follow_sent(view, step)
        elif motion != "back":
            self._history.clear()
        self._take_view()
        if is_step and not stop.in_past:
            self._go_live(step)
            return

        probe = Probe(self._image, self.session.catalog, self.session.breakpoints, None)
        traveller = Traveller(self.session.viewer, self.actor, present, probe, self.follow)
        self.step = step
        journey: Job[Arrival | None]
        if motion == "back":
            undone = self._history.pop() if self._history else None
            journey = traveller.to(undone) if undone else traveller.back(view, granularity)
        elif motion == "reverse":
            journey = traveller.reverse(view.moment)
        elif motion == "restart_frame":
            journey = traveller.restart(view, frame)
        else:
            journey = traveller.forward(view, step)
        self._start(self._travel(journey, view, probe))

    def _check(self, stop: Stop, is_step: bool, is_backwards: bool) -> None:
        label, moment = self.actor.label, stop.moment
        problem = None
        if is_backwards and moment.entry is None:
            problem = f"the journal has nothing that {label} has run"
        elif is_backwards and moment.entry and not moment.entry.replayable:
            problem = NOT_REPLAYABLE
        elif is_step and not stop.in_past and self.actor.failure:
            problem = f"{label} has failed; step back, or mend the source and retry"
        elif is_step and not stop.in_past and self.session.actor and not self.actor.active:
            problem = f"{label} is in no handler; set a breakpoint, continue, send, and tick"
        if problem:
            raise DebugError("invalid_state", problem)

    def _travel(self, journey: Job[Arrival | None], origin: View, probe: Probe) -> Job[None]:
        try:
            arrival = yield from journey
        except DebugError as error:
            self._history.clear()
            arrival = Arrival(None, Cause("step", f"Back at the present: {error.message}"))
        finally:
            origin.close()
        if arrival and arrival.view:
            self._end_step()
            view = arrival.view
            stop = Stop(self.session.viewer, self.actor, view.moment, arrival.cause, view)
            stop.in_past = True
            self._stop_at(stop)
        elif cause := arrival.cause if arrival else self._cause_at_present(probe):
            self.halt(cause)
        else:
            self._task = None
            step, self.step = self.step, None
            self._go_live(step, was_told=False)

    def _cause_at_present(self, probe: Probe) -> Cause | None:
        """Whether a journey forward ends on reaching the present."""
        context, step = self.actor.active, self.step
        if self.actor.failure:
            return failure_cause(self.actor)
        if context is None:
            return STEP if step and not step.is_over else None
        invocation = context.invocation
        if invocation.site is None:
            return self._present_cause if self._present_cause.hits else None
        cause = probe.at_site(context, invocation.site)
        if not cause and step and step.reached(invocation, invocation.site, _depth(context)):
            return STEP
        return cause

    def _go_live(self, step: Step | None, was_told: bool = True) -> None:
        session, actor = self.session, self.actor
        self.forget_stop()
        if step and step.is_over:
            step = None
        if step and session.actor:
            session.debugger.step_bounded(actor, step)
            return
        self.step, self.step_cause = step, STEP
        session.let_go(self, was_told)
        if actor.paused:
            self._image.resume(actor)
        if step:
            self.drive()

    def await_instruction(self, cause: Cause) -> None:
        """Stop at the actor's next instruction, whenever that comes."""
        self._end_step()
        self.step, self.step_cause = Step(), cause

    def follow(self, effect: Sending) -> None:
        """The message that a step was aimed at is being sent, so its sender may run on."""
        if self.step and isinstance(effect, Message) and self.session.follow(effect):
            self.step.close()

    def _follow_sent(self, view: View, step: Step) -> None:
        for effect in view.context.outbox:
            message = effect.message if isinstance(effect, Timer) else effect
            is_it = isinstance(message, Message) and message.id == view.moment.effect
            if is_it and isinstance(message, Message) and self.session.follow(message):
                step.close()

    def drive(self) -> None:
        """Run the actor now; and on, if no scheduler will."""
        self._start(self._turns())

    def _turns(self) -> Job[None]:
        image, actor = self._image, self.actor
        while self.present is None and not actor.paused and not image.is_held(actor):
            progress = image.step(actor, OBSERVED_SLICE if self.step else SLICE)
            has_upgraded = progress is Progress.COMMITTED and actor.reserved is not None
            if image.running or not (progress is Progress.BUDGET or has_upgraded):
                break
            yield
        if self.step and not self.step.is_over and (obstacle := self._obstacle()):
            self.session.say(f"The step goes on when {obstacle}")

    def _obstacle(self) -> str | None:
        actor = self.actor
        if actor.paused or actor.held:
            return f"{actor.label} is let go by the other client that holds it"
        if actor.active is None and not actor.has_work:
            return f"{actor.label} gets its next message"
        if actor.waiting_for and (self._image.clock.freezers or not self._image.running):
            needs = "the clock runs again" if self._image.running else "the scheduler is advanced"
            return f"{needs}: {actor.label} is waiting for {actor.waiting_for}"
        return None

    def _start(self, task: Job[None]) -> None:
        self._end_task()
        self._task = task
        self._take_turn(task)

    def _take_turn(self, task: Job[None]) -> None:
        if self._task is not task:
            return
        for _ in task:
            self.session.debugger.schedule(lambda: self._take_turn(task))
            return
        if self._task is task:
            self._task = None
        self.session.tidy(self)

    # Ending

    @property
    def is_travelling(self) -> bool:
        return self.present is not None and self.stop is None

    @property
    def is_idle(self) -> bool:
        return not (self.present or self._task or (self.step and not self.step.is_over))

    def _end_step(self) -> None:
        if self.step:
            self.step.close()
        self.step = None

    def _end_task(self) -> None:
        task, self._task = self._task, None
        if task is not None and not getattr(task, "gi_running", False):
            task.close()

    def close(self) -> None:
        self.overtaken()
        self._end_step()
        self.senders.close()


def _depth(context: Context) -> int:
    return context.invocation.frames(1)[0].depth
