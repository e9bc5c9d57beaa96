"""`attach`: a debug session in an image that is running elsewhere."""

from contextlib import AsyncExitStack
from pathlib import Path

from runa_core.errors import ErrorCode
from runa_core.ops.actors import InspectActor
from runa_core.ops.debug import DebugAttach
from runa_core.ops.errors import OpError
from runa_dap.arguments import Attach
from runa_dap.errors import RequestError
from runa_dap.files import working_folder
from runa_dap.target import Target
from runa_ws.finding import open_image

_MANUAL = "The scheduler is manual: `:tick` advances it, `:run` sets it running."


async def attach(arguments: Attach) -> Target:
    actor_ref = _chosen_actor(arguments)
    stop_all = arguments.stop_all
    freeze_clock = stop_all if arguments.freeze_clock is None else arguments.freeze_clock
    async with AsyncExitStack() as resources:
        try:
            found = await open_image(arguments.address, working_folder(arguments.cwd))
        except OpError as error:
            if error.code != ErrorCode.CONNECTION_FAILED:
                raise
            raise RequestError(f"{error.message}; start one with `runa serve`") from None
        client, image = await resources.enter_async_context(found.client), found.info
        if actor_ref is not None:
            actor_ref = (await client.call(InspectActor(actor_ref))).actor_ref
        attached = await client.call(DebugAttach(actor_ref, stop_all, freeze_clock))
        target = Target(
            "image" if actor_ref is None else "actor", client, attached.session, resources.pop_all()
        )
    target.actor_ref = actor_ref
    target.folder = None if image.root is None else Path(image.root, "source")
    target.greeting = None if image.running else _MANUAL
    return target


def _chosen_actor(arguments: Attach) -> str | None:
    actor_ref = arguments.actor_ref.strip() or None
    scope = arguments.scope
    if scope not in (None, "image"):
        raise RequestError('`scope` can only be "image"; for one actor, give `actorRef` instead')
    if scope and actor_ref:
        raise RequestError('give either `actorRef`, for one actor, or `scope: "image"`, not both')
    return actor_ref
