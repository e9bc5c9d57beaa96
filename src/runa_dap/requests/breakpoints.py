"""Setting breakpoints of every kind, and finding where they can go."""

from runa_core.debug.model import BreakpointSpec
from runa_core.ops.debug import DebugBreakpointLocations, DebugDataTarget
from runa_dap import arguments as args
from runa_dap.errors import RequestError
from runa_dap.framing import Json
from runa_dap.requests.code import offset_address
from runa_dap.session import Session


def _spec(
    given: args.Refinements, target: str = "", line: int = 0, column: int | None = None
) -> BreakpointSpec:
    return BreakpointSpec(
        line,
        column,
        target,
        condition=given.condition or None,
        hit_condition=given.hit_condition or None,
        log_message=given.log_message or None,
    )


async def set_line_breakpoints(session: Session, arguments: args.SetBreakpoints) -> Json:
    editor = session.editor
    document = session.documents.find(arguments.source)
    bare_lines = [args.LineBreakpoint(line) for line in arguments.lines]
    specs = []
    for given in arguments.breakpoints or bare_lines:
        column = given.column
        column = None if column is None else editor.image_column(column)
        line = editor.image_line(given.line)
        specs.append(_spec(given, line=line, column=column or None))  # some send 0 for no column
    return await session.breakpoints.replace(session.target, "line", specs, document)


async def set_function_breakpoints(
    session: Session, arguments: args.SetFunctionBreakpoints
) -> Json:
    specs = [_spec(given, given.name) for given in arguments.breakpoints]
    return await session.breakpoints.replace(session.target, "function", specs)


async def set_instruction_breakpoints(
    session: Session, arguments: args.SetInstructionBreakpoints
) -> Json:
    specs = [
        _spec(given, offset_address(given.instruction_reference, given.offset))
        for given in arguments.breakpoints
    ]
    return await session.breakpoints.replace(session.target, "instruction", specs)


async def set_data_breakpoints(session: Session, arguments: args.SetDataBreakpoints) -> Json:
    specs = [_spec(given, given.data_id) for given in arguments.breakpoints]
    return await session.breakpoints.replace(session.target, "data", specs)


async def set_exception_breakpoints(
    session: Session, arguments: args.SetExceptionBreakpoints
) -> Json:
    specs = [BreakpointSpec(target=name) for name in arguments.filters]
    options = arguments.filter_options
    specs += [_spec(given, given.filter_id) for given in options]
    return await session.breakpoints.replace(session.target, "event", specs)


async def breakpoint_locations(session: Session, arguments: args.BreakpointLocations) -> Json:
    editor, target = session.editor, session.target
    document = session.documents.find(arguments.source)
    line = arguments.line
    end_line, end_column = arguments.end_line, arguments.end_column
    end_line = line if end_line is None else end_line
    first = (line, arguments.column)
    last = (end_line, float("inf") if end_column is None else end_column)
    try:
        text = None if target is None else await document.text(target)
    except RequestError:
        text = None
    if target is None or text is None:
        return {"breakpoints": []}
    lines = editor.image_line(line), editor.image_line(end_line)
    found = await target.call(DebugBreakpointLocations(target.session, *lines, text))
    spans = map(editor.span, found.locations)
    return {"breakpoints": [s for s in spans if first <= (s["line"], s["column"]) <= last]}


async def data_breakpoint_info(session: Session, arguments: args.DataBreakpointInfo) -> Json:
    target = session.need_target()
    handle, frame = arguments.variables_reference, arguments.frame_id
    field = await target.call(
        DebugDataTarget(
            target.session,
            arguments.name,
            session.handles.inward(handle) if handle else None,
            session.handles.inward(frame) if frame and not handle else None,
        )
    )
    if not field.id:
        return {"dataId": None, "description": field.detail}
    return {"dataId": field.id, "description": field.label, "accessTypes": ["write"]}


async def buffer_changed(session: Session, arguments: args.BufferChanged) -> None:
    document = session.documents.named(arguments.path)
    document.buffer = arguments.text
    if session.target is not None:
        await session.breakpoints.rebind_document(session.target, document)
