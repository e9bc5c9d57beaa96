"""`launch {recording}`: a read-only image in this process, made from a file."""

from contextlib import AsyncExitStack

from runa_core.host.host import Host, HostOptions
from runa_core.host.recordings import open_recording
from runa_core.ops.debug import DebugAttach
from runa_core.workspace.project import find_project
from runa_dap.arguments import Launch
from runa_dap.errors import RequestError
from runa_dap.files import file_named, working_folder
from runa_dap.target import Target


async def launch_recording(arguments: Launch) -> Target:
    if arguments.program:
        raise RequestError("give either `program` or `recording`, not both")
    base = working_folder(arguments.cwd)
    file = file_named(arguments.recording, base)
    recorded = open_recording(file)
    async with AsyncExitStack() as resources:
        host = await resources.enter_async_context(Host(HostOptions(), recorded))
        client = host.connect()
        attached = await client.call(DebugAttach())
        target = Target("recording", client, attached.session, resources.pop_all())
    turns, actors = len(recorded.recording.turns), len(host.image.actors)
    target.actor_ref = recorded.opening.actor.text
    # A file there is shown in place of a recorded text only while the two are equal.
    target.folder = find_project(base).source_root
    target.greeting = (
        f"{file.name} has {turns:,} turn{'s' * (turns != 1)} of {actors:,} "
        f"actor{'s' * (actors != 1)}, and is read-only. Step or continue in either direction; "
        "`:why PATH` finds what changed a part of the state."
    )
    return target
