"""What one session is doing with one actor: pinning it, stepping it, or showing its past.

The actor itself only ever stands at its present. A stop in the past is a view of a replay, and
moving forward from there reaches the present before the actor runs again.
"""

from collections import deque

from runa_core.debug.breakpoints.probe import Cause
from runa_core.debug.control.stepping import Step
from runa_core.debug.control.stop import Stop
from runa_core.debug.control.travel import STEP
from runa_core.debug.history.moments import Moment
from runa_core.debug.history.senders import Senders
from runa_core.debug.history.views import View, Viewer
from runa_core.debug.jobs import Job
from runa_core.image import Actor

MAX_UNDONE_STEPS = 10_000
PAUSE = Cause("pause")


def failure_cause(actor: Actor) -> Cause:
    return Cause("exception", "Failed", actor.failure.text if actor.failure else "")


class ThreadState:
    """An actor's stop, or the step or journey that it is on. It exists only while it has one."""

    def __init__(self, actor: Actor, viewer: Viewer) -> None:
        self.actor = actor
        self.stop: Stop | None = None
        self.step: Step | None = None
        self.step_cause = STEP
        self.present: Moment | None = None
        """Where the actor stands, for as long as this session keeps it there."""
        self.present_cause = PAUSE
        self.undo: deque[Moment] = deque(maxlen=MAX_UNDONE_STEPS)
        """Where the latest steps began."""
        self.task: Job[None] | None = None
        self.awaits_upgrade = False
        """Whether a retry has installed code whose `upgrade` has yet to end."""
        self.senders = Senders(viewer)

    @property
    def is_stepping(self) -> bool:
        return self.step is not None and not self.step.is_over

    @property
    def is_idle(self) -> bool:
        return not (self.present or self.task or self.is_stepping or self.awaits_upgrade)

    def await_instruction(self, cause: Cause) -> None:
        """Stop at the actor's next instruction, whenever that comes."""
        self.end_step()
        self.step, self.step_cause = Step(), cause

    def take_view(self) -> View | None:
        """End the stop, and leave its view for the caller to close."""
        stop, self.stop = self.stop, None
        return stop.end() if stop else None

    def end_stop(self) -> None:
        if view := self.take_view():
            view.close()

    def end_step(self) -> None:
        if self.step:
            self.step.close()
        self.step = None

    def end_task(self) -> None:
        task, self.task = self.task, None
        if task is not None and not getattr(task, "gi_running", False):
            task.close()

    def close(self) -> None:
        self.awaits_upgrade = False
        self.end_task()
        self.end_stop()
        self.end_step()
        self.senders.close()
