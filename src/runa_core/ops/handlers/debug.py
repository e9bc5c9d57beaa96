"""Debug sessions. A session belongs to the connection that attached it, and ends with that."""

import time
from collections import deque
from collections.abc import Callable

from runa_core.debug.debugger import Debugger
from runa_core.debug.expressions.paths import state_path
from runa_core.debug.inspect.disassembly import disassemble
from runa_core.debug.inspect.variables import watchable
from runa_core.debug.jobs import Job
from runa_core.debug.model import (
    Choice,
    DebugEvent,
    Explanation,
    FailureReport,
    Stack,
    Threads,
    Variable,
)
from runa_core.debug.programs import Catalog, plain_text
from runa_core.debug.session import DebugSession
from runa_core.errors import ErrorCode, ImageError
from runa_core.ops import debug as ops
from runa_core.ops.context import Context, Owner
from runa_core.ops.errors import OpError, require_range
from runa_core.ops.messages import Done
from runa_core.ops.table import handles

_LARGEST = 2**53
_SLICE_SECONDS = 0.002
_RECHECK_SECONDS = 0.1


class _Backlog:
    """The debugger's long work, done in slices of time between the host's other duties."""

    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self._work: deque[Callable[[], None]] = deque()
        self._is_due = False

    def add(self, work: Callable[[], None]) -> None:
        self._work.append(work)
        self._come_back()

    def _come_back(self) -> None:
        if self._work and not self._is_due:
            self._is_due = True
            self._owner.after(0, self._run_slice)

    def _run_slice(self) -> None:
        end = time.monotonic() + _SLICE_SECONDS
        try:
            while self._work and time.monotonic() < end:
                self._work.popleft()()
        finally:
            self._is_due = False
            self._come_back()


def debugger_of(owner: Owner) -> Debugger:
    return Debugger(owner.target, _Backlog(owner).add)


class _Connection:
    """The debug sessions of one connection, and their way of reaching its client."""

    def __init__(self, context: Context) -> None:
        self.debugger = context.owner.shared(debugger_of)
        self.numbers: set[int] = set()
        self._context = context
        self._unsent_lines = 0
        context.on_close(self._close)

    def emit(self, session: int, event: DebugEvent) -> None:
        if event.kind == "output" and self._context.congested:
            if not self._unsent_lines:
                self._report_when_read(session)
            self._unsent_lines += 1
        else:
            self._report_unsent(session)
            self._context.notify(ops.DebugNotice(session, event))

    def _report_when_read(self, session: int) -> None:
        """The count must come even if no other event does."""
        if not self._context.congested:
            self._report_unsent(session)
        elif not self._context.closed:
            self._context.owner.after(_RECHECK_SECONDS, lambda: self._report_when_read(session))

    def _report_unsent(self, session: int) -> None:
        if self._unsent_lines:
            text = f"{self._unsent_lines:,} lines of output came too fast to be shown"
            self._unsent_lines = 0
            event = DebugEvent("output", reason="console", text=text)
            self._context.notify(ops.DebugNotice(session, event))

    def _close(self) -> None:
        for number in self.numbers:
            self.debugger.detach(number)


def _session(context: Context, number: int) -> DebugSession:
    sessions = context.local(_Connection)
    if number not in sessions.numbers:
        raise ImageError(
            ErrorCode.UNKNOWN_SESSION, f"this connection has no debug session {number}"
        )
    return sessions.debugger.session(number)


def _catalog(context: Context) -> Catalog:
    return context.owner.shared(debugger_of).catalog


def _text(context: Context, text: str | None, source_id: str | None) -> str:
    if text is not None:
        return text
    if source_id is None:
        raise ImageError(ErrorCode.INVALID_ARGUMENT, "give `text` or `source_id`")
    return _catalog(context).text(source_id).text or ""


def _check_page(start: int, count: int | None) -> None:
    require_range("start", start, 0, _LARGEST)
    require_range("count", count or 0, 0, _LARGEST)


@handles(ops.DebugAttach)
def attach(context: Context, request: ops.DebugAttach) -> ops.Attached:
    sessions = context.local(_Connection)
    actor = None if request.actor_ref is None else context.image.actor(request.actor_ref)
    number = sessions.debugger.attach(sessions.emit, actor, request.stop_all, request.freeze_clock)
    sessions.numbers.add(number)
    return ops.Attached(number)


@handles(ops.DebugDetach)
def detach(context: Context, request: ops.DebugDetach) -> Done:
    sessions = context.local(_Connection)
    if request.session in sessions.numbers:
        sessions.numbers.remove(request.session)
        sessions.debugger.detach(request.session)
    return Done()


@handles(ops.DebugStartScript)
def start_script(context: Context, request: ops.DebugStartScript) -> ops.ScriptStarted:
    return ops.ScriptStarted(context.image.control.spawn_script(request.path).ref.text)


@handles(ops.DebugThreads)
def threads(context: Context, request: ops.DebugThreads) -> Threads:
    session = _session(context, request.session)
    if request.actor_ref is None:
        return session.list_threads(request.including)
    return Threads([session.thread_of(context.image.actor(request.actor_ref))], 1)


@handles(ops.DebugSources)
def sources(context: Context, request: ops.DebugSources) -> ops.LoadedTexts:
    if request.source_id is not None:
        return ops.LoadedTexts([_catalog(context).text(request.source_id)])
    if request.session is None:
        raise OpError(ErrorCode.INVALID_ARGUMENT, "give `session` or `source_id`")
    programs = _session(context, request.session).programs()
    return ops.LoadedTexts(list(dict.fromkeys(text for p in programs for text in p.texts())))


@handles(ops.DebugSetBreakpoints)
def set_breakpoints(context: Context, request: ops.DebugSetBreakpoints) -> ops.Breakpoints:
    session, kind = _session(context, request.session), request.kind
    needs_text = kind == "line" and (request.breakpoints or request.text or request.source_id)
    text = _text(context, request.text, request.source_id) if needs_text else None
    group = request.group if kind == "line" else ""
    return ops.Breakpoints(session.set_breakpoints(kind, group, request.breakpoints, text))


@handles(ops.DebugBreakpointLocations)
def breakpoint_locations(context: Context, request: ops.DebugBreakpointLocations) -> ops.Locations:
    session, line = _session(context, request.session), request.line
    text = plain_text(_text(context, request.text, request.source_id))
    for program in session.programs():
        if (file := program.files.get(text)) and 1 <= line <= file.line_count:
            sites = program.sites_on(file, line, request.end_line or line)
            return ops.Locations([program.locate(site) for site in sites])
    return ops.Locations([])


@handles(ops.DebugDataTarget)
def data_target(context: Context, request: ops.DebugDataTarget) -> Job[Choice]:
    session, name = _session(context, request.session), request.name
    if request.handle:
        place, part = session.variables.child(request.handle, name)
        return watchable(name, place, part.state_path)
    return watchable(name, (yield from session.stacks.place(request.frame)), state_path(name))


@handles(ops.DebugPause)
def pause(context: Context, request: ops.DebugPause) -> Done:
    session = _session(context, request.session)
    session.mover.pause(session.threads.numbered(request.thread), request.at_entry)
    return Done()


@handles(ops.DebugResume)
def resume(context: Context, request: ops.DebugResume) -> Job[ops.Resumed]:
    job = _session(context, request.session).resume(
        request.thread, request.motion, request.granularity, request.frame, request.target
    )
    return ops.Resumed((yield from job))


@handles(ops.DebugRetry)
def retry(context: Context, request: ops.DebugRetry) -> ops.Retried:
    return ops.Retried(_session(context, request.session).retry(request.thread, request.frame))


@handles(ops.DebugVisit)
def visit(context: Context, request: ops.DebugVisit) -> Job[Done]:
    session = _session(context, request.session)
    if request.subject is not None:
        yield from session.visits.to_turn(request.subject)
    else:
        place = yield from session.stacks.place(request.frame)
        yield from session.visits.to_sender(place, at_start=False)
    return Done()


@handles(ops.DebugWhy)
def why(context: Context, request: ops.DebugWhy) -> Job[Explanation]:
    session = _session(context, request.session)
    if request.actor_ref is None:
        return (yield from session.visits.why(request.path, request.frame))
    actor = context.image.actor(request.actor_ref)
    search = context.owner.shared(debugger_of).why(actor, request.path)
    return session.visits.show((yield from session.stacks.guard(search, None)))


@handles(ops.DebugStepTargets)
def step_targets(context: Context, request: ops.DebugStepTargets) -> ops.Choices:
    return ops.Choices(_session(context, request.session).stacks.step_targets(request.frame))


@handles(ops.DebugCancel)
def cancel(context: Context, request: ops.DebugCancel) -> Done:
    _session(context, request.session).jobs.cancel()
    return Done()


@handles(ops.DebugStack)
def stack(context: Context, request: ops.DebugStack) -> Job[Stack]:
    _check_page(request.start, request.count)
    session = _session(context, request.session)
    actor = session.threads.numbered(request.thread)
    return session.stacks.stack(actor, request.start, request.count)


@handles(ops.DebugScopes)
def scopes(context: Context, request: ops.DebugScopes) -> ops.Variables:
    session = _session(context, request.session)
    return ops.Variables(session.variables.scopes(session.stacks.frame(request.frame)))


@handles(ops.DebugVariables)
def variables(context: Context, request: ops.DebugVariables) -> ops.Variables:
    _check_page(request.start, request.count)
    tree = _session(context, request.session).variables
    page = (request.only, request.start, request.count)
    return ops.Variables(tree.children(request.handle, *page, request.hex))


@handles(ops.DebugEvaluate)
def evaluate(context: Context, request: ops.DebugEvaluate) -> Job[Variable]:
    evaluator = _session(context, request.session).evaluator
    return evaluator.evaluate(request.expression, request.frame, request.purpose, request.hex)


@handles(ops.DebugAssign)
def assign(context: Context, request: ops.DebugAssign) -> Job[Variable]:
    evaluator, value = _session(context, request.session).evaluator, request.value
    if request.expression is not None:
        return evaluator.set_expression(request.expression, request.frame, value, request.hex)
    if request.handle is None or request.name is None:
        raise ImageError(ErrorCode.INVALID_ARGUMENT, "give `expression`, or `handle` and `name`")
    return evaluator.set_variable(request.handle, request.name, value, request.hex)


@handles(ops.DebugCompletions)
def completions(context: Context, request: ops.DebugCompletions) -> Job[ops.Choices]:
    evaluator = _session(context, request.session).evaluator
    return ops.Choices((yield from evaluator.complete(request.text, request.frame)))


@handles(ops.DebugDisassemble)
def instructions(context: Context, request: ops.DebugDisassemble) -> ops.Instructions:
    _session(context, request.session)
    found = disassemble(_catalog(context), request.address, request.offset, request.count)
    return ops.Instructions(found)


@handles(ops.DebugFailure)
def failure(context: Context, request: ops.DebugFailure) -> Job[FailureReport]:
    session = _session(context, request.session)
    return session.stacks.failure(session.threads.numbered(request.thread))
