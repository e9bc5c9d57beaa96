"""While a source compiles, only whoever asked for it waits."""

import asyncio
import threading

import pytest

from runa_core.debug.history.replaying import Replayer
from runa_core.debug.jobs import finish
from runa_core.host.host import Host, HostOptions
from runa_core.image.code import compiler
from runa_core.ops.actors import AskActor, InspectActor, KillActor, RestartActor, SpawnActor
from runa_core.ops.behaviors import ReloadActors
from runa_core.ops.errors import OpError
from runa_core.ops.scheduler import Tick
from tests.protocol.programs import ECHO
from tests.support.server import project

SOURCES = {
    "echo": ECHO,
    "lib/answer": "pub const N = 1;",
    "slow": "pub fn handle(ctx, msg) { ctx.reply(lib::answer::N); }",
    "slow_and_broken": "pub fn handle(ctx, msg) { nothing }",
    "parent": 'pub fn handle(ctx, msg) { ctx.reply(ctx.spawn_with(msg, (), #{ name: "kid" })); }',
}


class Brake:
    """Keeps the compiling of each source named `slow...` from ending."""

    def __init__(self):
        self.reached, self.released = threading.Event(), threading.Event()
        self.compiled, self._compile = 0, compiler.compile_unit

    def __call__(self, file, *arguments):
        try:
            return self._compile(file, *arguments)
        finally:
            if file.name.startswith("slow"):
                self.compiled += 1
                self.reached.set()
                assert self.released.wait(30)

    async def holding(self, client, request):
        call = asyncio.create_task(client.call(request))
        await asyncio.to_thread(self.reached.wait)
        return call


@pytest.fixture
def brake(monkeypatch):
    brake = Brake()
    monkeypatch.setattr(compiler, "compile_unit", brake)
    yield brake
    brake.released.set()


@pytest.fixture
async def host(tmp_path):
    async with Host(HostOptions(root=project(tmp_path, SOURCES), running=True)) as host:
        for path in ("echo", "parent"):
            await host.connect().call(SpawnActor(path, name=path))
        yield host


async def test_other_clients_are_served_and_the_same_one_keeps_its_order(host, brake):
    client = host.connect()
    spawn = await brake.holding(client, SpawnActor("slow", name="s"))
    ask = asyncio.create_task(client.call(AskActor("s", None)))
    again = asyncio.create_task(host.connect().call(SpawnActor("slow")))
    assert (await host.connect().call(AskActor("echo", 5))).value == 5
    brake.released.set()
    assert ((await spawn).created, (await ask).value, (await again).created) == (True, 1, True)
    assert brake.compiled == 1


async def test_a_module_that_is_edited_meanwhile_is_not_missed(host, brake, tmp_path):
    client = host.connect()
    spawn = await brake.holding(client, SpawnActor("slow", name="s"))
    project(tmp_path, {"lib/answer": "pub const N = 2;"})
    brake.released.set()
    await spawn
    assert (await client.call(AskActor("s", None))).value == 2


async def test_a_reload_of_more_sources_than_are_cached_ends(host, tmp_path, monkeypatch):
    client, paths = host.connect(), [f"a{n}" for n in range(compiler.KEPT_UNUSED_UNITS + 2)]
    project(tmp_path, dict.fromkeys(paths, ECHO))
    for path in paths:
        await client.call(SpawnActor(path))
    project(tmp_path, dict.fromkeys(paths, ECHO + "\n"))
    monkeypatch.setattr("runa_core.host.compiling.PATIENCE_SECONDS", 0)
    await client.call(ReloadActors())
    assert not any(map(host.image.code.is_stale, host.image.actors))


async def test_a_handler_waits_for_its_spawn_and_replays_the_same(host, brake):
    client = host.connect()
    ask = await brake.holding(client, AskActor("parent", "slow"))
    settle = asyncio.create_task(client.call(Tick(100, until_idle=True)))
    assert (await client.call(InspectActor("parent"))).waiting_for == "slow to be compiled"
    assert (await client.call(AskActor("echo", 5))).value == 5
    await client.call(RestartActor("parent"))
    assert not settle.done()
    brake.released.set()
    assert ((await ask).value, (await settle).idle) == (host.image.actor("kid").ref, True)
    turn = host.image.journal.get(host.image.actor("parent").turns.latest)
    assert finish(Replayer(host.image).replay(turn)) == (None, None)


async def test_a_name_that_is_taken_meanwhile_gives_the_actor_that_has_it(host, brake):
    client = host.connect()
    ask = await brake.holding(client, AskActor("parent", "slow"))
    kid = await client.call(SpawnActor("echo", name="kid"))
    brake.released.set()
    assert (await ask).value.text == kid.actor_ref


async def test_an_error_reaches_each_who_waited(host, brake):
    ask = await brake.holding(host.connect(), AskActor("parent", "slow_and_broken"))
    spawn = asyncio.create_task(host.connect().call(SpawnActor("slow_and_broken")))
    await host.connect().call(KillActor("echo"))
    brake.released.set()
    for call in (ask, spawn):
        with pytest.raises(OpError):
            await call
    assert "does not compile" in host.image.actor("parent").failure.text
    assert (spawn.exception().code, brake.compiled) == ("compile_error", 1)
