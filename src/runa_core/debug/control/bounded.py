"""Looking at an actor's stack and stepping it a bounded distance, which needs no session."""

from runa_core.debug.breakpoints.probe import Cause
from runa_core.debug.control.stepping import Step
from runa_core.debug.control.stopper import HANDLER_COMPLETED, Stopper
from runa_core.debug.control.thread import failure_cause
from runa_core.debug.control.travel import STEP
from runa_core.debug.history.moments import LastStop
from runa_core.debug.history.views import MAX_SHOWN_FRAMES
from runa_core.debug.model import Execution, LoadedText, StackFrame, StepEnd
from runa_core.debug.programs import Program
from runa_core.debug.target import Target
from runa_core.image import Actor, Progress
from runa_core.rune.vm.invocation import Outcome

STEP_BUDGET = 1_000

_ENDS: dict[Progress | None, tuple[StepEnd, Cause]] = {
    Progress.BUDGET: (
        "budget",
        Cause("step", f"The step's budget of {STEP_BUDGET:,} instructions is spent"),
    ),
    Progress.WAITING: ("await", Cause("step", "Waiting in an await")),
    Progress.COMMITTED: ("completed", HANDLER_COMPLETED),
    Progress.FAILED: ("failed", STEP),
}


def step_bounded(target: Target, stopper: Stopper, actor: Actor, step: Step) -> StepEnd:
    """Advance one stopped actor. Whoever was looking at it is shown where it then stands."""
    lookers = [(table, thread) for table, thread in stopper.threads_of(actor) if thread.present]
    for _, thread in lookers:
        thread.end_task()
        thread.end_stop()
    stopper.bounded = (actor, step)
    stopper.attend(actor)
    try:
        progress = target.step(actor, STEP_BUDGET)
    finally:
        stopper.bounded = None
        step.close()
    last = stopper.last_stops.get(actor)
    stopped: StepEnd = "breakpoint" if last and last.reason == "breakpoint" else "step"
    end, cause = _ENDS.get(progress, (stopped, STEP))
    if progress in _ENDS and not actor.removed:
        stopper.last_stops[actor] = LastStop(end)
    for table, thread in lookers:
        if thread.present and not thread.stop:
            table.halt(actor, failure_cause(actor) if actor.failure else cause)
    return end


def describe_execution(
    actor: Actor, program: Program, last: LastStop | None, lines: list[int]
) -> Execution:
    invocation = actor.active.invocation if actor.active else None
    frames = invocation.frames(MAX_SHOWN_FRAMES + 1) if invocation else []
    shown = frames[:MAX_SHOWN_FRAMES]
    named = [program.code.source, *(program.source(f.location.function.source) for f in shown)]
    return Execution(
        actor.ref.text,
        actor.incarnation,
        str(actor.status),
        active=invocation is not None,
        steps=invocation.steps if invocation else 0,
        stop_reason=last.reason if last and actor.status in ("paused", "failed") else None,
        awaiting=invocation is not None and invocation.outcome is Outcome.WAITING,
        frames=[
            StackFrame(position, frame.name, "own", program.locate(frame.location))
            for position, frame in enumerate(shown)
        ],
        truncated=len(frames) > len(shown),
        sources=[LoadedText(s.source_id, s.path, s.text) for s in dict.fromkeys(named)],
        breakpoints=lines,
    )
