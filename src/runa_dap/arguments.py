"""The arguments of each request, as far as the adapter uses them. `reading` fills them in."""

from typing import Any

from attrs import Factory, frozen

from runa_dap.reading import Count, Names

ZERO = Count(0)


@frozen
class Nothing:
    pass


# Sessions


@frozen
class Initialize:
    client_id: str = ""
    lines_start_at1: bool = True
    columns_start_at1: bool = True
    path_format: str = "path"
    supports_invalidated_event: bool = False
    supports_runa_views: bool = False


@frozen
class Launch:
    program: str = ""
    test: str = ""
    replay: str = ""
    recording: str = ""
    state: Any = None
    messages: list[Any] | None = None
    root: str = ""
    cwd: str = ""
    host: Names = Factory(lambda: Names([]))
    listen: str = ""
    stop_on_entry: bool = False
    no_debug: bool = False
    stop_all: bool = False
    freeze_clock: bool = True


@frozen
class Attach:
    address: str | None = None
    actor_ref: str = ""
    scope: str | None = None
    cwd: str = ""
    stop_all: bool = False
    freeze_clock: bool | None = None


@frozen
class Restart:
    arguments: Any = None


@frozen
class TerminateThreads:
    thread_ids: list[int] = Factory(list)


@frozen
class Disconnect:
    suspend_debuggee: bool = False


@frozen
class Cancel:
    request_id: int | None = None


@frozen
class Call:
    frame: str
    image: int


# Sources and breakpoints


@frozen
class Source:
    path: str | None = None
    source_reference: Count = ZERO
    runa_text: str | None = None


@frozen
class SourceRequest:
    source: Source = Source()
    source_reference: Count = ZERO


@frozen
class BufferChanged:
    path: str
    text: str | None = None


@frozen(kw_only=True)
class Refinements:
    condition: str = ""
    hit_condition: str = ""
    log_message: str = ""


@frozen
class LineBreakpoint(Refinements):
    line: int
    column: int | None = None


@frozen
class FunctionBreakpoint(Refinements):
    name: str


@frozen
class InstructionBreakpoint(Refinements):
    instruction_reference: str
    offset: int = 0


@frozen
class DataBreakpoint(Refinements):
    data_id: str


@frozen
class Filter(Refinements):
    filter_id: str


@frozen
class SetBreakpoints:
    source: Source
    breakpoints: list[LineBreakpoint] = Factory(list)
    lines: list[int] = Factory(list)


@frozen
class SetFunctionBreakpoints:
    breakpoints: list[FunctionBreakpoint] = Factory(list)


@frozen
class SetInstructionBreakpoints:
    breakpoints: list[InstructionBreakpoint] = Factory(list)


@frozen
class SetDataBreakpoints:
    breakpoints: list[DataBreakpoint] = Factory(list)


@frozen
class SetExceptionBreakpoints:
    filters: list[str] = Factory(list)
    filter_options: list[Filter] = Factory(list)


@frozen
class BreakpointLocations:
    source: Source
    line: int
    column: Count = ZERO
    end_line: int | None = None
    end_column: int | None = None


@frozen
class DataBreakpointInfo:
    name: str
    variables_reference: int = 0
    frame_id: int = 0


@frozen
class Modules:
    start_module: Count = ZERO
    module_count: Count = ZERO


@frozen
class Disassemble:
    memory_reference: str
    instruction_count: int
    offset: int = 0
    instruction_offset: int = 0


# Threads and frames


@frozen
class OfThread:
    thread_id: int


@frozen
class OfFrame:
    frame_id: int


@frozen
class Move:
    thread_id: int
    granularity: str = "line"
    target_id: int | None = None


@frozen
class StackTrace:
    thread_id: int
    start_frame: Count = ZERO
    levels: Count = ZERO


# Values


@frozen
class Format:
    hex: bool = False


@frozen
class Variables:
    variables_reference: int
    filter: str = ""
    start: Count = ZERO
    count: Count = ZERO
    format: Format = Format()


@frozen
class Evaluate:
    expression: str
    frame_id: int = 0
    context: str | None = None
    format: Format = Format()


@frozen
class SetVariable:
    variables_reference: int
    name: str
    value: str
    format: Format = Format()


@frozen
class SetExpression:
    expression: str
    value: str
    frame_id: int = 0
    format: Format = Format()


@frozen
class Completions:
    text: str
    column: int
    line: int | None = None
    frame_id: int = 0
