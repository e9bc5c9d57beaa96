"""Debugging that needs no session: an actor's stack, its breakpoints, a step, and the journal."""

from typing import Literal

from attrs import frozen

from runa_core.debug.model import BreakpointStatus, Execution, StepResult, Trace
from runa_core.ops.messages import Request, Value


@frozen
class InspectExecution(Request[Execution]):
    op = "inspect_execution"
    actor_ref: str


@frozen
class ActorBreakpoints:
    """A breakpoint's id is its line."""

    breakpoints: list[BreakpointStatus]


@frozen
class SetBreakpoints(Request[ActorBreakpoints]):
    op = "set_breakpoints"
    actor_ref: str
    lines: list[int]


@frozen
class StepActor(Request[StepResult]):
    op = "step_actor"
    actor_ref: str
    mode: Literal["into", "over", "out"] = "into"


@frozen
class GetTrace(Request[Trace]):
    op = "get_trace"
    root: int | None = None
    message_id: str | None = None
    actor_ref: str | None = None
    latest: bool = False
    after: int | None = None
    limit: int = 200


@frozen
class TurnValues:
    """A turn that has not committed leaves the state as it was."""

    message: Value
    state_before: Value
    state_after: Value


@frozen
class InspectTurn(Request[TurnValues]):
    op = "inspect_turn"
    id: int
