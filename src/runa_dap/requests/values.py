"""Scopes, variables and expressions."""

import contextlib
import re
from typing import Literal

from runa_core.debug.model import Purpose, Variable
from runa_core.ops.debug import (
    DebugAssign,
    DebugCompletions,
    DebugEvaluate,
    DebugScopes,
    DebugVariables,
)
from runa_core.rune.source import SourceFile
from runa_dap import arguments as args
from runa_dap.errors import RequestError
from runa_dap.framing import Json
from runa_dap.session import Session

# Helix names no context for what is typed at its prompt. Any unknown one may change nothing.
_PURPOSES: dict[str | None, Purpose] = {
    None: "console",
    "repl": "console",
    "hover": "hover",
    "clipboard": "clipboard",
}
_FILTERS: dict[str, Literal["indexed", "named"]] = {"indexed": "indexed", "named": "named"}

_COMMAND = re.compile(r"\s*:(?!:)")  # a Rune path may start with two colons


def _children(session: Session, variable: Variable) -> Json:
    fields = {"variablesReference": session.handles.outward(variable.handle)}
    if variable.named:
        fields["namedVariables"] = variable.named
    if variable.indexed:
        fields["indexedVariables"] = variable.indexed
    return fields


def _value(session: Session, variable: Variable, key: str = "value") -> Json:
    typed = {"type": variable.type} if variable.type else {}
    return {key: variable.value, **typed, **_children(session, variable)}


def _frame(session: Session, frame_id: int) -> int | None:
    return session.handles.inward(frame_id) if frame_id else None


async def scopes(session: Session, arguments: args.OfFrame) -> Json:
    target = session.need_target()
    frame = session.handles.inward(arguments.frame_id)
    session.selected_frame = arguments.frame_id
    shown = []
    for scope in (await target.call(DebugScopes(target.session, frame))).variables:
        hint = {"presentationHint": "locals"} if scope.name == "Locals" else {}
        shown.append({"name": scope.name, "expensive": False, **hint, **_children(session, scope)})
    return {"scopes": shown}


async def variables(session: Session, arguments: args.Variables) -> Json:
    target = session.need_target()
    request = DebugVariables(
        target.session,
        session.handles.inward(arguments.variables_reference),
        _FILTERS.get(arguments.filter),
        arguments.start,
        arguments.count or None,
        arguments.format.hex,
    )
    shown = []
    for variable in (await target.call(request)).variables:
        fields = {"name": variable.name, **_value(session, variable)}
        if variable.expression is not None:
            fields["evaluateName"] = variable.expression
        if variable.read_only:
            fields["presentationHint"] = {"attributes": ["readOnly"]}
        shown.append(fields)
    return {"variables": shown}


async def evaluate(session: Session, arguments: args.Evaluate) -> Json:
    target = session.need_target()
    text = arguments.expression
    purpose = _PURPOSES.get(arguments.context, "watch")
    if purpose == "console" and _COMMAND.match(text):
        from runa_dap.console import run_command

        with contextlib.suppress(RequestError):  # the frame is stale, or none was given
            session.threads.current = session.handles.thread_of(arguments.frame_id)
            session.selected_frame = arguments.frame_id
        answer = await run_command(session, text)
        session.editor.invalidate_variables()  # a command may have filled a mailbox
        return {"result": answer, "variablesReference": 0}
    frame = _frame(session, arguments.frame_id)
    request = DebugEvaluate(target.session, text, frame, purpose, arguments.format.hex)
    result = await target.call(request)
    if purpose == "console":
        session.editor.invalidate_variables()
    return _value(session, result, "result")


async def set_variable(session: Session, arguments: args.SetVariable) -> Json:
    handle, number = (
        session.handles.inward(arguments.variables_reference),
        session.need_target().session,
    )
    request = DebugAssign(number, arguments.value, handle, arguments.name, hex=arguments.format.hex)
    return await _assign(session, request)


async def set_expression(session: Session, arguments: args.SetExpression) -> Json:
    frame, number = _frame(session, arguments.frame_id), session.need_target().session
    request = DebugAssign(
        number, arguments.value, None, None, frame, arguments.expression, arguments.format.hex
    )
    return await _assign(session, request)


async def _assign(session: Session, request: DebugAssign) -> Json:
    assigned = await session.need_target().call(request)
    session.editor.invalidate_variables()  # the value may show in other scopes too
    return _value(session, assigned)


async def completions(session: Session, arguments: args.Completions) -> Json:
    target, editor = session.need_target(), session.editor
    typed = SourceFile("console", arguments.text)
    line = arguments.line
    line = 0 if line is None else editor.image_line(line) - 1
    column = editor.image_column(arguments.column) - 1
    before = typed.text[: typed.offset(line, column, "utf-16")]
    if _COMMAND.match(before):
        from runa_dap.console import complete_command

        return {"targets": await complete_command(session, before)}
    found = await target.call(
        DebugCompletions(target.session, before, _frame(session, arguments.frame_id))
    )
    # Editors disagree on where `start` counts from, but all replace the word before the cursor.
    return {
        "targets": [
            {"label": c.label, "type": c.kind} | ({"detail": c.detail} if c.detail else {})
            for c in found.choices
        ]
    }
