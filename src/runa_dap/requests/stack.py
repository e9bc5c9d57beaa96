"""Threads, their stacks, and why one failed."""

from runa_core.ops.debug import DebugFailure, DebugStack
from runa_dap import arguments as args
from runa_dap.framing import Json
from runa_dap.session import Session
from runa_dap.threads import thread_name


async def threads(session: Session, arguments: args.Nothing) -> Json:
    target = session.target
    if target is None:  # editors ask at any time, and show a refusal as an error
        return {"threads": []}
    listed = await session.list_threads()
    if listed.total > len(listed.threads) and not session.has_told_of_thread_limit:
        session.has_told_of_thread_limit = True
        session.editor.say(
            f"{len(listed.threads):,} of {listed.total:,} actors are listed as threads. "
            "Any that stops is listed too."
        )
    script = target.actor_ref if target.kind == "script" else None
    threads = filter(session.threads.is_listed, listed.threads)
    names = ((t.number, thread_name(t, t.actor_ref == script)) for t in threads)
    return {"threads": [{"id": number, "name": name} for number, name in names]}


async def stack_trace(session: Session, arguments: args.StackTrace) -> Json:
    target = session.need_target()
    thread = arguments.thread_id
    start, levels = arguments.start_frame, arguments.levels
    stack = await target.call(DebugStack(target.session, thread, start, levels or None))
    sources: dict[tuple[str, str], Json] = {}
    frames = []
    for frame in stack.frames:
        number = session.handles.outward_frame(frame.id, thread)
        shown: Json = {"id": number, "name": frame.name, "line": 0, "column": 0}
        shown["canRestart"] = frame.can_restart
        if frame.kind == "label":
            shown["presentationHint"] = "label"
        if frame.address is not None:
            shown["instructionPointerReference"] = frame.address
        if place := frame.location:
            text = place.path, place.source_id
            if text not in sources:
                sources[text] = await session.documents.source(target, place)
            shown |= session.editor.span(place)
            shown |= {"source": sources[text], "moduleId": place.source_id}
        frames.append(shown)
    return {"stackFrames": frames, "totalFrames": stack.total}


async def exception_info(session: Session, arguments: args.OfThread) -> Json:
    target = session.need_target()
    failure = await target.call(DebugFailure(target.session, arguments.thread_id))
    lines = []
    for frame in failure.frames:  # editors make links of these, so they need the editor's paths
        at = frame.location
        source = await session.documents.source(target, at)
        file = source.get("path", source["name"])
        lines.append(f"at {frame.name} ({file}:{at.line}:{at.column})")
    return {
        "exceptionId": "failure",
        "description": failure.message,
        "breakMode": "always",
        "details": {"message": failure.message, "stackTrace": "\n".join(lines)},
    }
