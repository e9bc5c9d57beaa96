"""Pausing, continuing and stepping, in either direction."""

from runa_core.debug.model import Granularity, Motion
from runa_core.ops.debug import DebugPause, DebugResume, DebugStepTargets
from runa_dap import arguments as args
from runa_dap.errors import RequestError
from runa_dap.framing import Json
from runa_dap.session import Session

# An instruction is what the protocol calls a statement, too; but it makes that the default, and
# editors send it to mean an ordinary step.
_GRANULARITIES: dict[str, Granularity] = {
    "statement": "line",
    "line": "line",
    "instruction": "instruction",
}


async def pause(session: Session, arguments: args.OfThread) -> None:
    target = session.need_target()
    thread = arguments.thread_id
    await target.call(DebugPause(target.session, thread))
    session.threads.reveal(thread)


async def move(motion: Motion, session: Session, arguments: args.Move) -> Json | None:
    target = session.need_target()
    granularity = _GRANULARITIES.get(arguments.granularity)
    if granularity is None:
        raise RequestError("`granularity` must be statement, line or instruction")
    chosen = arguments.target_id if motion == "into" else None
    if chosen is not None and chosen not in session.step_targets:
        raise RequestError(f"there is no step-in target {chosen} at this stop")
    thread = arguments.thread_id
    into = None if chosen is None else session.step_targets[chosen]
    frame = session.selected() if motion == "back" else None
    request = DebugResume(target.session, thread, motion, granularity, frame, into)
    everyone = await _resume(session, request)
    return {"allThreadsContinued": everyone} if motion == "continue" else None


async def restart_frame(session: Session, arguments: args.OfFrame) -> None:
    target = session.need_target()
    frame = arguments.frame_id
    thread = session.handles.thread_of(frame)
    inward = session.handles.inward(frame)
    await _resume(session, DebugResume(target.session, thread, "restart_frame", frame=inward))


async def _resume(session: Session, request: DebugResume) -> bool:
    everyone = (await session.need_target().call(request)).all_actors
    session.step_targets.clear()
    session.handles.forget_frames(request.thread)
    if everyone:  # nvim-dap reads this only in an event
        session.editor.event("continued", {"threadId": request.thread, "allThreadsContinued": True})
    stepping = request.motion != "continue"
    session.threads.note_resumed(request.thread, everyone=everyone, stepping=stepping)
    if not stepping:  # a failed actor that is let go does not run, and so changes nothing
        session.refresh_threads_soon()
    return everyone


async def step_in_targets(session: Session, arguments: args.OfFrame) -> Json:
    target = session.need_target()
    frame = session.handles.inward(arguments.frame_id)
    targets = []
    for choice in (await target.call(DebugStepTargets(target.session, frame))).choices:
        number = len(session.step_targets) + 1
        session.step_targets[number] = choice.id
        span = session.editor.span(choice.location) if choice.location else {}
        targets.append({"id": number, "label": choice.label, **span})
    return {"targets": targets}
