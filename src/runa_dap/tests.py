"""`launch {program, test}`: one run of a test, in an image in this process."""

from contextlib import AsyncExitStack, closing
from functools import partial
from pathlib import Path

from runa_core.errors import ImageError
from runa_core.host.calls import CallRunner
from runa_core.host.functions import HostFunctions
from runa_core.host.host import Host, HostOptions
from runa_core.host.project import project_hosts
from runa_core.ops.debug import DebugAttach
from runa_core.rune.diagnostics import render
from runa_core.suite.finding import Listed, find_tests
from runa_core.suite.project import Options, Project
from runa_core.suite.running import Runner
from runa_core.testing.plan import Token
from runa_core.testing.search.search import first_plan
from runa_core.testing.target import TestTarget
from runa_dap.arguments import Launch
from runa_dap.errors import RequestError
from runa_dap.files import working_folder
from runa_dap.launching import host_modules, program_file
from runa_dap.printing import capture_printing
from runa_dap.target import Target


async def launch_test(arguments: Launch) -> Target:
    """Nothing runs until the target is started."""
    if not arguments.test:
        raise RequestError("`replay` needs `test`, the name of the test that the token is for")
    if arguments.state is not None or arguments.messages:
        raise RequestError("a test takes no `state` or `messages`")
    base = working_folder(arguments.cwd)
    async with AsyncExitStack() as resources:
        try:
            test = _find(program_file(arguments, base), arguments.test)
            hosts = project_hosts(test.root, host_modules(arguments, base))
            printed = resources.enter_context(capture_printing()) if hosts else None
            debugged, project = _prepare(test, hosts, arguments.replay)
        except ImageError as error:
            raise RequestError(error.message) from None
        host = await resources.enter_async_context(Host(HostOptions(), debugged))
        resources.callback(_answer_calls(host, project.functions).close)
        client = host.connect()
        attached = await client.call(DebugAttach())
        target = Target("test", client, attached.session, resources.pop_all())
    target.actor_ref, target.folder = debugged.test.ref.text, Path(project.folder)
    target.printed, target.start = printed, partial(host.enter, debugged.start)
    target.debugging = not arguments.no_debug
    target.stop_on_entry = arguments.stop_on_entry and target.debugging
    order = "the order of the replay token" if arguments.replay else "the ordinary order"
    target.greeting = f"Running the test {test.place.name} in {order}."
    return target


def _find(file: Path, name: str) -> Listed:
    found = find_tests([Path(f"{file}::{name}")])
    if not found.tests:
        raise RequestError("\n".join(map(render, found.problems)))
    return found.tests[0]


def _prepare(test: Listed, hosts: tuple[str, ...], replay: str) -> tuple[TestTarget, Project]:
    token = Token.decode(replay) if replay else Token(test.fingerprint, 0, first_plan(0))
    if token.test != test.fingerprint:
        raise RequestError(f"`replay` is a token for another test than {test.place.name}")
    with closing(Runner(Options(hosts))) as runner:
        project = runner.project_of(test.root)
        subject = project.subject(test.root, test.place.name, token.image_seed)
    return TestTarget(subject, token.plan), project


def _answer_calls(host: Host, functions: HostFunctions) -> CallRunner:
    """The host imports no module itself, since compiling the test has done that."""
    runner = CallRunner(host.image, functions, host.enter)

    def start_new_calls() -> None:
        for call in host.image.parts.waits.take_calls():
            runner.start(call)

    host.watch(start_new_calls)
    return runner
