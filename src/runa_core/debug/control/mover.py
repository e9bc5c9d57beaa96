"""Carries out a session's requests to pause, continue, step and retry, in either direction."""

from runa_core.debug.breakpoints.probe import Cause, Probe
from runa_core.debug.control.bounded import step_bounded
from runa_core.debug.control.following import moment_of_receipt
from runa_core.debug.control.step_targets import SENT, aim, message_sent
from runa_core.debug.control.stepping import Step
from runa_core.debug.control.stop import Stop
from runa_core.debug.control.stopper import Stopper
from runa_core.debug.control.thread import PAUSE, ThreadState, failure_cause
from runa_core.debug.control.threads import ThreadTable
from runa_core.debug.control.travel import NOT_RECEIVED, STEP, Arrival, Traveller
from runa_core.debug.expressions.evaluation import SLICE
from runa_core.debug.history.moments import Moment
from runa_core.debug.history.rerun import NOT_REPLAYABLE, OBSERVED_SLICE
from runa_core.debug.history.views import View, Viewer
from runa_core.debug.jobs import Job, Schedule
from runa_core.debug.model import Granularity, Motion
from runa_core.debug.target import Target
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Image, Message, Progress

_STEPS = ("into", "over", "out")
GOTO = Cause("goto")
AFTER_COMMIT = (
    "a turn that has committed cannot run again. You can step through it, or mend the source, "
    "`:reload`, and `:send` the message anew"
)


class Mover:
    """Moves the live actor if a motion starts at its present, and otherwise travels in its past.

    `schedule(callback)` must call back soon, outside any tick: that is how long motions go on.
    """

    def __init__(
        self,
        target: Target,
        viewer: Viewer,
        stopper: Stopper,
        threads: ThreadTable,
        schedule: Schedule,
    ) -> None:
        self._target, self._image, self._viewer = target, target.image, viewer
        self._stopper = stopper
        self._threads = threads
        self._schedule = schedule

    def pause(self, actor: Actor, at_entry: bool = False) -> None:
        """Give up any step or journey, and stop now; or else at the next instruction."""
        thread = self._threads.of(actor)
        if at_entry and thread.present is None:
            thread.await_instruction(Cause("entry"))
            self._stopper.attend(actor)
        elif not at_entry and thread.stop is None:
            thread.end_task()
            self._threads.halt(actor, failure_cause(actor) if actor.failure else PAUSE)

    def visit(
        self,
        moment: Moment,
        cause: Cause = GOTO,
        view: View | None = None,
        left: Stop | None = None,
    ) -> None:
        """Stop the actor of a past turn, whoever that is, and show it at that moment.

        `left` is a stop that stays as it is, and that the client is first told of again.
        """
        assert moment.turn
        threads = self._threads
        actor = threads.actor_of(moment.turn)
        if not threads.watches(actor):
            advice = "attach to the whole image to go to another actor's turn"
            raise ImageError(ErrorCode.INVALID_STATE, f"this session is over one actor; {advice}")
        if left is not None and left.actor is not actor:
            threads.announce(left)
        thread = threads.of(actor)
        thread.end_task()
        thread.undo.clear()
        if thread.present is None:
            threads.halt(actor, failure_cause(actor) if actor.failure else PAUSE, announce=False)
        stop = Stop(self._viewer, actor, moment, cause, view)
        stop.in_past = moment != thread.present
        threads.stop_at(stop)

    def retry(self, actor: Actor) -> bool:
        """Run the message again on the saved source. True if that differs from what it ran."""
        if self._threads.only:
            raise ImageError(
                ErrorCode.INVALID_STATE, "a retry needs a session over the whole image"
            )
        if not (actor.active or actor.failure or actor.reserved):
            raise ImageError(
                ErrorCode.INVALID_STATE, f"{actor.label} has no message to retry; {AFTER_COMMIT}"
            )
        tried = actor.active.turn if actor.active else actor.failure and actor.failure.turn
        old = tried.bundle if tried else actor.code
        self._image.code.reload(actor)
        self._image.parts.lifecycle.restart(actor)  # A failure that was kept quiet stays so.
        self._threads.let_go(self._threads.of(actor), was_told=not self._threads.pins.halting)
        is_new = actor.code.id != old.id
        thread = self._threads.of(actor)
        thread.awaits_upgrade = actor.upgrading_from is not None
        self._drive(thread)
        return is_new

    def move(
        self, stop: Stop, motion: Motion, granularity: Granularity, frame: int, target: str | None
    ) -> Job[None]:
        thread = self._threads.of(stop.actor)
        self._check(stop, motion)
        roams = self._target.opening is not None
        if motion == "continue" and not (stop.in_past or roams):
            return self._go_live(thread, None)
        view, step = (yield from stop.view()), None
        if motion == "into" or motion == "over" or motion == "out":
            step = (
                aim(view, target) if target else Step(view.context.invocation, motion, granularity)
            )
            seen = stop.moment.mailbox
            queued = tuple(stop.actor.queued) if seen is None else seen
            thread.undo.append(stop.moment._replace(mailbox=queued))
            if target == SENT and (message := message_sent(view)):
                if stop.in_past and not self._may_yet_arrive(stop, message):
                    step.close()
                    return self._follow_in_past(stop, message)
                if self._threads.follow(message):
                    step.close()
        elif motion != "back":
            thread.undo.clear()
        thread.take_view()
        if step and not stop.in_past:
            return self._go_live(thread, step)

        assert thread.present
        probe = Probe(self._image, self._viewer.catalog, self._threads.probe.table)
        follow = self._threads.follow
        traveller = Traveller(self._viewer, stop.actor, thread.present, probe, follow, roams)
        thread.step = step
        journey: Job[Arrival | None]
        if motion == "back":
            undone = thread.undo.pop() if thread.undo else None
            journey = traveller.to(undone) if undone else traveller.back(view, granularity)
        elif motion == "reverse":
            journey = traveller.reverse(view.moment)
        elif motion == "restart_frame":
            journey = traveller.restart(view, frame)
        else:
            journey = traveller.forward(view, step)
        self._start(thread, self._travel(thread, journey, view, probe))

    def _may_yet_arrive(self, stop: Stop, message: Message) -> bool:
        return stop.can_commit and moment_of_receipt(self._image, message) is None

    def _follow_in_past(self, stop: Stop, message: Message) -> None:
        receipt = moment_of_receipt(self._image, message)
        if receipt:
            self.visit(receipt, left=stop)
        else:
            self.visit(stop.moment, NOT_RECEIVED)

    def _check(self, stop: Stop, motion: Motion) -> None:
        actor, turn, problem = stop.actor, stop.moment.turn, None
        if motion not in (*_STEPS, "continue"):
            if turn is None:
                problem = f"the journal has nothing that {actor.label} has run"
            elif not turn.replayable:
                problem = NOT_REPLAYABLE
        elif stop.in_past:
            return
        elif motion == "continue":
            if self._threads.only and actor.failure:
                problem = f"{actor.label} has failed; restart it"
        elif actor.failure:
            cure = "" if self._target.refusal("retry") else ", or mend the source and retry"
            problem = f"{actor.label} has failed; step back{cure}"
        elif self._threads.only and not actor.active:
            problem = f"{actor.label} is in no handler; set a breakpoint, continue, send, and tick"
        if problem:
            raise ImageError(ErrorCode.INVALID_STATE, problem)

    def _travel(
        self, thread: ThreadState, journey: Job[Arrival | None], origin: View, probe: Probe
    ) -> Job[None]:
        try:
            arrival = yield from journey
        except ImageError as error:
            thread.undo.clear()
            arrival = Arrival(None, Cause("step", f"Back at the present: {error.message}"))
        finally:
            origin.close()
            probe.close()
        if arrival and (view := arrival.view) and view.context.turn.actor != thread.actor.ref:
            self._threads.halt(thread.actor, PAUSE, announce=False)
            self.visit(view.moment, arrival.cause, view)
        elif arrival and (view := arrival.view):
            stop = Stop(self._viewer, thread.actor, view.moment, arrival.cause, view)
            stop.in_past = True
            self._threads.stop_at(stop)
            if arrival.receipt:
                self.visit(arrival.receipt)
        elif cause := arrival.cause if arrival else _cause_at_present(thread, probe):
            self._threads.halt(thread.actor, cause)
        else:
            step, thread.step, thread.task = thread.step, None, None
            self._go_live(thread, step, was_told=False)

    def _go_live(self, thread: ThreadState, step: Step | None, was_told: bool = True) -> None:
        thread.end_stop()
        if step and step.is_over:
            step = None
        if refusal := self._target.refusal("run"):
            thread.step = step
            self._threads.halt(thread.actor, Cause("step", refusal))
        elif thread.actor.removed:
            thread.step = step
            self._threads.reporter.say(f"{thread.actor.label} is gone: that was its last turn")
            self._threads.actor_gone(thread.actor)
        elif step and self._threads.only:
            step_bounded(self._target, self._stopper, thread.actor, step)
        else:
            self._let_run(thread, step, was_told)

    def _let_run(self, thread: ThreadState, step: Step | None, was_told: bool) -> None:
        thread.step, thread.step_cause = step, STEP
        self._threads.let_go(thread, was_told)
        if thread.actor.paused:
            self._image.control.resume(thread.actor)
        if step:
            self._drive(thread)

    def _drive(self, thread: ThreadState) -> None:
        """Run the actor now; and on, if no scheduler will."""
        self._start(thread, self._slices(thread))

    def _slices(self, thread: ThreadState) -> Job[None]:
        image, actor = self._image, thread.actor
        while thread.present is None and not (actor.paused or actor.pinned):
            progress = self._target.step(actor, OBSERVED_SLICE if thread.step else SLICE)
            has_upgraded = progress is Progress.COMMITTED and actor.reserved is not None
            if image.running or not (progress is Progress.BUDGET or has_upgraded):
                break
            yield
        if thread.is_stepping and (obstacle := _obstacle(image, actor)):
            self._threads.reporter.say(f"The step goes on when {obstacle}")

    def _start(self, thread: ThreadState, task: Job[None]) -> None:
        def advance() -> None:
            if thread.task is task:
                for _ in task:
                    self._schedule(advance)
                    return
                if thread.task is task:
                    thread.task = None
                self._threads.tidy(thread)

        thread.end_task()
        thread.task = task
        advance()


def _cause_at_present(thread: ThreadState, probe: Probe) -> Cause | None:
    """Why a journey forward ends on reaching the present, if it does."""
    actor, step = thread.actor, thread.step
    if actor.failure:
        return failure_cause(actor)
    if actor.active is None:
        return STEP if thread.is_stepping else None
    invocation = actor.active.invocation
    if invocation.site is None:
        return thread.present_cause if thread.present_cause.hits else None
    is_reached = step and step.reached(invocation, invocation.site, invocation.frames(1)[0].depth)
    return probe.at_site(actor.active, invocation.site) or (STEP if is_reached else None)


def _obstacle(image: Image, actor: Actor) -> str | None:
    if actor.paused or actor.pinned:
        return f"{actor.label} is let go by the other client that holds it"
    if actor.active is None and not actor.has_work:
        return f"{actor.label} gets its next message"
    if actor.waiting_for and (image.clock.freezers or not image.running):
        needs = "the clock runs again" if image.running else "the scheduler is advanced"
        return f"{needs}: {actor.label} is waiting for {actor.waiting_for}"
    return None
