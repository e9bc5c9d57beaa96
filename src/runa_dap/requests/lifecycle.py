"""Beginning and ending a session."""

import asyncio
import contextlib

from runa_core.ops.actors import KillActor, ListActors, PauseActor, StopActor
from runa_core.ops.debug import DebugThreads
from runa_core.ops.errors import OpError
from runa_core.ops.scheduler import DescribeImage, SetScheduler
from runa_dap import arguments as args
from runa_dap.capabilities import CAPABILITIES
from runa_dap.errors import RequestError
from runa_dap.framing import Json
from runa_dap.session import Session
from runa_dap.starting import finish_configuration, open_session, start
from runa_dap.target import Target

SHUTDOWN_SECONDS = 1.0
"""How long `terminate` lets launched actors finish."""

_SHUTDOWN_POLL_SECONDS = 0.01


async def initialize(session: Session, arguments: args.Initialize) -> Json:
    session.editor.adopt(arguments)
    session.editor.event("initialized")
    return CAPABILITIES


async def configuration_done(session: Session, arguments: args.Nothing) -> None:
    await finish_configuration(session)


async def restart(session: Session, arguments: args.Restart) -> None:
    if session.started_by is None:
        raise RequestError("there is nothing to restart: send `launch` or `attach`")
    first = session.started_by
    await session.drop_target()
    if arguments.arguments:
        await start(type(first), session, arguments.arguments)
    else:
        await open_session(session, first)


async def terminate(session: Session, arguments: args.Nothing) -> None:
    """A launched image shuts its actors down. An image that was attached to is only left."""
    target = session.target
    if target is not None and target.kind == "launch":
        await session.breakpoints.disarm(target)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SHUTDOWN_SECONDS):
                await _shut_down(session, target)
    session.agenda.add(session.end)  # behind what the actors logged as they shut down


async def _shut_down(session: Session, target: Target) -> None:
    for thread in session.threads.stopped:
        await session.let_go(thread)
    await target.call(SetScheduler(running=True))
    while (await target.call(DescribeImage())).actor_count:
        for actor in (await target.call(ListActors())).actors:
            operation = KillActor if actor.status == "failed" else StopActor
            with contextlib.suppress(OpError):  # it is stopping already, or gone
                await target.call(operation(actor.actor_ref))
        await asyncio.sleep(_SHUTDOWN_POLL_SECONDS)


async def terminate_threads(session: Session, arguments: args.TerminateThreads) -> None:
    target = session.need_target()
    threads = (await session.list_threads()).threads
    actor_refs = {thread.number: thread.actor_ref for thread in threads}
    doomed = dict.fromkeys(arguments.thread_ids)
    if unknown := doomed.keys() - actor_refs.keys():
        raise RequestError(f"no listed actor is thread {min(unknown)}; `:kill ACTOR` takes any")
    for number in doomed:
        await target.call(KillActor(actor_refs[number]))


async def disconnect(session: Session, arguments: args.Disconnect) -> None:
    target = session.target
    session.is_over = True
    if target is not None and not target.is_launched and arguments.suspend_debuggee:
        for thread in (await target.call(DebugThreads(target.session))).threads:
            if thread.status != "failed" and (thread.stopped or target.kind == "actor"):
                await target.call(PauseActor(thread.actor_ref))
    await session.close()
