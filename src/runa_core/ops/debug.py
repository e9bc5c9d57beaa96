"""Operations of debug sessions. `docs/protocol-debug.md` describes them."""

from typing import Literal

from attrs import frozen

from runa_core.debug.model import (
    BreakpointKind,
    BreakpointSpec,
    BreakpointStatus,
    Choice,
    DebugEvent,
    Explanation,
    FailureReport,
    Granularity,
    Instruction,
    LoadedText,
    Location,
    Motion,
    Purpose,
    Stack,
    Threads,
    Variable,
)
from runa_core.ops.messages import Done, Notification, Request


@frozen
class DebugNotice(Notification):
    notification = "debug_event"
    session: int
    event: DebugEvent


# Sessions


@frozen
class Attached:
    session: int


@frozen
class DebugAttach(Request[Attached]):
    op = "debug_attach"
    actor_ref: str | None = None
    stop_all: bool = False
    freeze_clock: bool = False


@frozen
class DebugDetach(Request[Done]):
    op = "debug_detach"
    session: int


@frozen
class ScriptStarted:
    actor_ref: str


@frozen
class DebugStartScript(Request[ScriptStarted]):
    op = "debug_start_script"
    path: str


@frozen
class DebugThreads(Request[Threads]):
    op = "debug_threads"
    session: int
    including: list[int] | None = None
    actor_ref: str | None = None


@frozen
class LoadedTexts:
    sources: list[LoadedText]


@frozen
class DebugSources(Request[LoadedTexts]):
    op = "debug_sources"
    session: int | None = None
    source_id: str | None = None


# Breakpoints


@frozen
class Breakpoints:
    breakpoints: list[BreakpointStatus]


@frozen
class DebugSetBreakpoints(Request[Breakpoints]):
    op = "debug_set_breakpoints"
    session: int
    kind: BreakpointKind
    breakpoints: list[BreakpointSpec]
    group: str = ""
    text: str | None = None
    source_id: str | None = None


@frozen
class Locations:
    locations: list[Location]


@frozen
class DebugBreakpointLocations(Request[Locations]):
    op = "debug_breakpoint_locations"
    session: int
    line: int
    end_line: int | None = None
    text: str | None = None
    source_id: str | None = None


@frozen
class DebugDataTarget(Request[Choice]):
    op = "debug_data_target"
    session: int
    name: str
    handle: int | None = None
    frame: int | None = None


# Moving


@frozen
class DebugPause(Request[Done]):
    op = "debug_pause"
    session: int
    thread: int
    at_entry: bool = False


@frozen
class Resumed:
    all_actors: bool


@frozen
class DebugResume(Request[Resumed]):
    op = "debug_resume"
    session: int
    thread: int
    motion: Motion = "continue"
    granularity: Granularity = "line"
    frame: int | None = None
    target: str | None = None


@frozen
class Retried:
    is_new_code: bool


@frozen
class DebugRetry(Request[Retried]):
    op = "debug_retry"
    session: int
    thread: int | None = None
    frame: int | None = None


@frozen
class DebugVisit(Request[Done]):
    op = "debug_visit"
    session: int
    frame: int | None = None
    subject: str | None = None


@frozen
class DebugWhy(Request[Explanation]):
    op = "debug_why"
    session: int
    path: str
    frame: int | None = None
    actor_ref: str | None = None


@frozen
class Choices:
    choices: list[Choice]


@frozen
class DebugStepTargets(Request[Choices]):
    op = "debug_step_targets"
    session: int
    frame: int


@frozen
class DebugCancel(Request[Done]):
    op = "debug_cancel"
    session: int


# Looking


@frozen
class DebugStack(Request[Stack]):
    op = "debug_stack"
    session: int
    thread: int
    start: int = 0
    count: int | None = None


@frozen
class Variables:
    variables: list[Variable]


@frozen
class DebugScopes(Request[Variables]):
    op = "debug_scopes"
    session: int
    frame: int


@frozen
class DebugVariables(Request[Variables]):
    op = "debug_variables"
    session: int
    handle: int
    only: Literal["indexed", "named"] | None = None
    start: int = 0
    count: int | None = None
    hex: bool = False


@frozen
class DebugEvaluate(Request[Variable]):
    op = "debug_evaluate"
    session: int
    expression: str
    frame: int | None = None
    purpose: Purpose = "watch"
    hex: bool = False


@frozen
class DebugAssign(Request[Variable]):
    op = "debug_assign"
    session: int
    value: str
    handle: int | None = None
    name: str | None = None
    frame: int | None = None
    expression: str | None = None
    hex: bool = False


@frozen
class DebugCompletions(Request[Choices]):
    op = "debug_completions"
    session: int
    text: str
    frame: int | None = None


@frozen
class Instructions:
    instructions: list[Instruction]


@frozen
class DebugDisassemble(Request[Instructions]):
    op = "debug_disassemble"
    session: int
    address: str
    count: int
    offset: int = 0


@frozen
class DebugFailure(Request[FailureReport]):
    op = "debug_failure"
    session: int
    thread: int
