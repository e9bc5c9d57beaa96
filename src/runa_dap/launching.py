"""`launch`: an image in this process, with the program loaded and its messages queued."""

import functools
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

from runa_core.host.host import Host, HostOptions
from runa_core.host.project import project_hosts
from runa_core.image.code.sources import SUFFIX, path_problem
from runa_core.image.turn.limits import MAX_NAME_CHARACTERS
from runa_core.ops.actors import SendMessage, SpawnActor
from runa_core.ops.client import Client
from runa_core.ops.debug import DebugAttach, DebugStartScript
from runa_core.rune.vm.running import tune_collector
from runa_core.store import SourceFolder
from runa_core.suite.paths import path_of_file
from runa_core.values import Value, from_natural
from runa_core.workspace.project import find_project
from runa_dap.arguments import Launch
from runa_dap.errors import RequestError
from runa_dap.files import file_named, real_path, working_folder
from runa_dap.printing import capture_printing
from runa_dap.program_files import ProgramFiles
from runa_dap.target import Target

_DEFAULT_MAILBOX = 64
_MAIN = "main"

_tune_collector_once = functools.cache(tune_collector)


class _Program(NamedTuple):
    folder: Path
    path: str
    own_folder: Path | None = None
    """Where it is, if that is outside `folder`."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def shown(self) -> str:
        return (self.name if self.own_folder else self.path) + SUFFIX


async def launch(arguments: Launch) -> Target:
    """Nothing runs until the scheduler is set running."""
    _tune_collector_once()
    base = working_folder(arguments.cwd)
    program = _find_program(arguments, base)
    state = from_natural(arguments.state, "state")
    messages = _messages(arguments, program)
    debugging = not arguments.no_debug
    stop_on_entry = arguments.stop_on_entry and debugging
    session = DebugAttach(None, arguments.stop_all, arguments.freeze_clock)
    own = program.own_folder
    options = HostOptions(
        sources=ProgramFiles(program.folder, own) if own else SourceFolder(program.folder),
        host_modules=project_hosts(own or program.folder, host_modules(arguments, base)),
    )
    async with AsyncExitStack() as resources:
        printed = resources.enter_context(capture_printing()) if options.host_modules else None
        host = await resources.enter_async_context(Host(options))
        client = host.connect()
        attached = await client.call(session)
        is_actor = host.image.code.compile(program.path).is_actor
        if is_actor:
            actor_ref = await _spawn(client, program, state, messages)
        elif state is None and not arguments.messages:
            actor_ref = (await client.call(DebugStartScript(program.path))).actor_ref
        else:
            raise RequestError(
                f"{program.name}{SUFFIX} has no `pub fn handle(ctx, msg)`, so it is a script, "
                "which takes no `state` or `messages`"
            )
        address = await _listen(host, arguments.listen, resources)
        target = Target(
            "launch" if is_actor else "script", client, attached.session, resources.pop_all()
        )
    target.actor_ref, target.folder, target.address = actor_ref, program.folder, address
    target.own_folder = own
    target.debugging, target.stop_on_entry, target.printed = debugging, stop_on_entry, printed
    if is_actor:
        target.greeting = _greeting(program, len(messages))
    else:
        target.greeting = f"Running {program.shown} as a script, since it has no `handle`."
    return target


def _greeting(program: _Program, queued: int) -> str:
    name = _actor_name(program)
    mail = (
        f"with {queued:,} message{'s' * (queued != 1)}" if queued else "which waits for a message"
    )
    return (
        f"Started {program.shown} as the actor {name}, {mail}. "
        f"`:send {name} JSON` sends it one, and `:help` lists the other commands."
    )


def program_file(arguments: Launch, base: Path) -> Path:
    given = arguments.program
    if not given:
        raise RequestError(f"`program` is missing; it is the path of the {SUFFIX} file to debug")
    file = file_named(given, base)
    try:
        if not file.is_file():
            raise RequestError(f"`program` is {'a folder' if file.is_dir() else 'no file'}: {file}")
    except OSError as error:
        raise RequestError(f"`program` cannot be read: {error.strerror}: {file}") from None
    if file.suffix != SUFFIX:
        cure = f"; rename it to end in {SUFFIX}, in lower case" * (file.suffix.lower() == SUFFIX)
        raise RequestError(f"`program` must be a {SUFFIX} file: {file}{cure}")
    return file


def _find_program(arguments: Launch, base: Path) -> _Program:
    file = program_file(arguments, base)
    folder = _source_folder(file, arguments.root, base)
    inside = file if file.is_relative_to(folder) else real_path(file)
    top = folder if file.is_relative_to(folder) else real_path(folder)
    if not (inside.is_relative_to(top) or arguments.root):
        folder_path = path_of_file(str(folder), str(file.parent))
        return _Program(folder, f"{folder_path}/{_checked(file.stem)}", file.parent)
    if not inside.is_relative_to(top):
        raise RequestError(f"`program` is not inside `root`: {file} and {folder}")
    return _Program(folder, _checked(inside.relative_to(top).with_suffix("").as_posix()))


def _checked(path: str) -> str:
    if problem := path_problem(path):
        raise RequestError(f"{path}{SUFFIX} cannot be the name of a source: {problem}")
    return path


def _source_folder(file: Path, root: str | None, base: Path) -> Path:
    if not root:
        return find_project(file).source_root
    folder = file_named(root, base)
    # A project's folder, as `runa serve` takes it, stands for its sources.
    is_project = real_path(file).is_relative_to(real_path(folder / "source"))
    return folder / "source" if is_project else folder


def _messages(arguments: Launch, program: _Program) -> list[Value]:
    given = arguments.messages
    if given is None and program.name == _MAIN:
        given = [{"op": "start"}]  # as `runa serve` starts it
    return [from_natural(message, f"messages[{at}]") for at, message in enumerate(given or ())]


def host_modules(arguments: Launch, base: Path) -> list[str]:
    names = arguments.host
    return [str(file_named(name, base)) if name.endswith(".py") else name for name in names if name]


async def _spawn(client: Client, program: _Program, state: Value, messages: list[Value]) -> str:
    mailbox = max(_DEFAULT_MAILBOX, len(messages))
    spawned = await client.call(SpawnActor(program.path, state, _actor_name(program), mailbox))
    for message in messages:
        await client.call(SendMessage(spawned.actor_ref, message))
    return spawned.actor_ref


def _actor_name(program: _Program) -> str:
    """The file's name, as one word that the console and a condition can take."""
    return "".join(c if c.isalnum() or c in "_-" else "_" for c in program.name)[
        :MAX_NAME_CHARACTERS
    ]


async def _listen(host: Host, address: str | None, resources: AsyncExitStack) -> str | None:
    if not address:
        return None
    from runa_ws.server import listen

    server = await listen(host, address)
    resources.push_async_callback(server.close)
    return server.address
