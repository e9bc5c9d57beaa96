"""Looking at an actor, stepping it and tracing messages, none of which needs a session."""

from runa_core.debug.history.trace import MAX_TRACED, Tracer
from runa_core.debug.jobs import Job
from runa_core.debug.model import Execution, StepResult, Trace
from runa_core.ops import execution as ops
from runa_core.ops.context import Context, Owner
from runa_core.ops.errors import require_range
from runa_core.ops.handlers.debug import debugger_of
from runa_core.ops.table import handles


def _tracer_of(owner: Owner) -> Tracer:
    return Tracer(owner.shared(debugger_of).viewer)


@handles(ops.InspectExecution)
def inspect_execution(context: Context, request: ops.InspectExecution) -> Execution:
    actor = context.image.actor(request.actor_ref)
    return context.owner.shared(debugger_of).execution(actor)


@handles(ops.SetBreakpoints)
def set_breakpoints(context: Context, request: ops.SetBreakpoints) -> ops.ActorBreakpoints:
    actor = context.image.actor(request.actor_ref)
    return ops.ActorBreakpoints(context.owner.shared(debugger_of).set_lines(actor, request.lines))


@handles(ops.StepActor)
def step_actor(context: Context, request: ops.StepActor) -> StepResult:
    actor = context.image.actor(request.actor_ref)
    return context.owner.shared(debugger_of).step(actor, request.mode)


@handles(ops.GetTrace)
def get_trace(context: Context, request: ops.GetTrace) -> Job[Trace]:
    require_range("limit", request.limit, 1, MAX_TRACED)
    tracer = context.owner.shared(_tracer_of)
    actor = None if request.actor_ref is None else context.image.actor(request.actor_ref).ref
    if request.root is not None:
        return tracer.caused_by(tracer.turn(request.root), request.limit)
    if request.message_id is not None:
        return tracer.caused_by(tracer.attempts_at(request.message_id), request.limit)
    if request.latest:
        return tracer.caused_by(tracer.latest_from_outside(actor), request.limit)
    return tracer.recent(actor, request.after, request.limit)


@handles(ops.InspectTurn)
def inspect_turn(context: Context, request: ops.InspectTurn) -> ops.TurnValues:
    [turn] = context.owner.shared(_tracer_of).turn(request.id)
    after = turn.state_after if turn.outcome == "committed" else turn.state
    return ops.TurnValues(turn.message.value if turn.message else None, turn.state, after)
