"""Starting a session: opening its target, and letting that run once the editor is ready."""

from runa_core.errors import ErrorCode
from runa_core.ops.debug import DebugPause
from runa_core.ops.errors import OpError
from runa_core.ops.events import Subscribe
from runa_core.ops.scheduler import SetScheduler
from runa_dap.arguments import Attach, Launch
from runa_dap.errors import RequestError
from runa_dap.events import Relay
from runa_dap.reading import read
from runa_dap.session import Session
from runa_dap.spelling import misspellings
from runa_dap.target import Target


async def start(kind: type[Launch] | type[Attach], session: Session, given: object) -> None:
    for warning in misspellings(kind, given) if isinstance(given, dict) else ():
        session.editor.say(warning, "important")
    await open_session(session, read(Launch, given) if kind is Launch else read(Attach, given))


async def open_session(session: Session, arguments: Launch | Attach) -> None:
    if session.target is not None:
        raise RequestError("this session has been launched or attached already")
    target = await _open_target(arguments)
    session.begin(target, arguments)
    await session.breakpoints.bind_all(target)
    if target.address is not None:
        session.editor.say(f"The image is listening on {target.address}")
        session.editor.event("runa/listening", {"address": target.address})
    if session.is_configured:
        await _run(session, target)


async def _open_target(arguments: Launch | Attach) -> Target:
    # Each imports what the others have no use for: a whole image, or a WebSocket client.
    if isinstance(arguments, Attach):
        from runa_dap.attaching import attach

        return await attach(arguments)
    if arguments.recording:
        from runa_dap.recordings import launch_recording

        return await launch_recording(arguments)
    if arguments.test or arguments.replay:
        from runa_dap.tests import launch_test

        return await launch_test(arguments)
    from runa_dap.launching import launch

    return await launch(arguments)


async def finish_configuration(session: Session) -> None:
    was_configured, session.is_configured = session.is_configured, True
    if session.target is not None and not was_configured:
        await _run(session, session.target)


async def _run(session: Session, target: Target) -> None:
    """Both the start and the configuration have come, in either order."""
    relay = Relay(session, target)
    session.in_background(relay.listen())
    session.in_background(relay.listen_to_printing())
    try:
        threads = (await session.list_threads()).threads
    except OpError as error:
        if error.code == ErrorCode.UNKNOWN_SESSION:  # it has ended, and the relay will say why
            return
        raise
    session.threads.note_listed(threads)
    if target.greeting:
        session.editor.say(target.greeting)
    if target.is_launched:
        for thread in threads:
            if target.stop_on_entry and thread.actor_ref == target.actor_ref:
                await target.call(DebugPause(target.session, thread.number, at_entry=True))
        await target.call(Subscribe(changes=True))
        if target.start:
            target.start()
        else:
            await target.call(SetScheduler(running=True))
    session.tunnel.open(target)
