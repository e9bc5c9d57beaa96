"""A handler that hoards memory fails, and the image and its other actors go on."""

import gc
import sys
import tracemalloc

import pytest

from runa_core.host import memory
from runa_core.host.host import Host, HostOptions
from runa_core.image.schedule.memory import GRACE_BYTES, MemoryGuard
from runa_core.ops.actors import SendMessage, SpawnActor
from runa_core.ops.events import Subscribe
from runa_core.ops.scheduler import DescribeImage
from runa_core.store import SourceFolder
from tests.support.dap import Dap, adapter_process
from tests.support.images import deliver, handler, image_of, refused, send, spawn, start, state
from tests.support.rune import compiled, finished
from tests.support.server import project, serve
from tests.support.wire import Wire

LARGE = 'let text = "a"; for _ in 0..17 { text += text.clone(); }'
HOARDERS = {
    "in a variable": LARGE + "let kept = []; loop { kept.push(text + text); }",
    "in templates": LARGE + "let kept = []; loop { kept.push(`${text}!`); }",
    "in slices": LARGE + "let kept = []; loop { kept.push(text[1..]); }",
    "in timers": LARGE
    + 'for _ in 0..100 { ctx.send_after(999999, ctx.me, text + "!"); } ctx.send(ctx.me, ());',
}


def cap_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
@pytest.mark.parametrize("where", HOARDERS)
def test_a_served_image_survives_under_a_cap(tmp_path, where):
    sources = {"hoarder": handler(HOARDERS[where]), "keeper": handler("ctx.state = msg;")}
    with (
        serve(project(tmp_path, sources), "--run", preexec_fn=cap_memory) as server,
        Wire(server.address) as wire,
    ):
        hoarder, keeper = wire.spawn("hoarder"), wire.spawn("keeper")
        wire.send(hoarder, None)
        failure = wire.until(lambda: wire.inspect(hoarder)["failure"])
        assert failure.startswith("out of memory: the image uses")

        wire.send(keeper, 7)
        assert wire.until(lambda: wire.state(keeper)) == 7
        server.process.kill()  # A clean end might write all that was hoarded once more.


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
def test_the_debugger_shows_where_memory_ran_out(tmp_path):
    root = project(tmp_path, {"hoarder": handler(HOARDERS["in a variable"])})
    with serve(root, "--run", preexec_fn=cap_memory) as server, Wire(server.address) as wire:
        hoarder = wire.spawn("hoarder", 5)
        for is_first in (True, False):  # the second attaches after the failure
            with adapter_process() as process:
                dap = Dap(process.stdout, process.stdin)
                dap.initialize(adapterID="runa")
                dap.attach(address=server.address)
                dap.configurationDone()
                if is_first:
                    wire.send(hoarder, 7)
                stop = dap.stop(reason="exception")
                assert stop.names[0] == "handle (its stack was not kept)"
                assert "kept.push" in stop.code
                assert stop.value("ctx.state") == "5"
                assert "7" in stop.values("Message").values()
                assert "out of memory" in dap.exceptionInfo(threadId=stop.thread)["description"]
                assert "out of memory" in dap.refusal("stepBack", threadId=stop.thread)
                dap.disconnect()


def test_only_the_actor_that_grows_fails():
    image = image_of()
    spinner = start(image, "loop {}")
    grower = start(image, 'loop { for _ in 0..500 {} ctx.info("more"); }')
    bystander = spawn(image, "collector")
    image.parts.scheduler.memory = MemoryGuard(
        lambda: ((800 + 5 * len(grower.logs)) << 20, 1000 << 20)
    )
    send(image, spinner, None)
    send(image, grower, None)
    for number in range(5):
        send(image, bystander, number)
        image.run()
    assert "out of memory" in grower.failure.text
    assert not grower.failure.turn.replayable
    assert (spinner.status, state(bystander)) == ("running", [0, 1, 2, 3, 4])
    image.close()


def test_a_small_step_is_forgiven_and_so_is_growth_once_memory_is_free_again():
    used = 80 * GRACE_BYTES
    guard = MemoryGuard(lambda: (used, 100 * GRACE_BYTES))
    assert [guard.is_to_blame(actor, used - GRACE_BYTES) for actor in (1, 2)] == [False, False]
    assert guard.is_to_blame(1, used - 1)
    used //= 2
    assert not guard.is_to_blame(1, 0)


def test_preemption_inside_a_native_keeps_no_garbage():
    unit = compiled('let s = ""; let t = format!("{:4096}", 1); for _ in 0..500 { s += t; }')
    gc.disable()
    tracemalloc.start()
    try:
        assert finished(unit, 1000).error is None
        assert tracemalloc.get_traced_memory()[1] < 3 * 500 * 4096
    finally:
        tracemalloc.stop()
        gc.enable()


@pytest.mark.parametrize(
    ("readings", "halts"),
    [([80, 85], [False, False]), ([86, 86, 70, 86, 87], [True, False, False, False, True])],
)
def test_a_halt_is_asked_for_only_on_new_growth(readings, halts):
    gauge = iter(readings)
    guard, asked = MemoryGuard(lambda: (next(gauge), 100)), []
    for _ in readings:
        guard.note_work(10**6)
        asked.append(guard.must_halt)
        guard.must_halt = False
    assert asked == halts


async def test_the_scheduler_turns_manual_when_nobody_is_to_blame(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("runa_core.host.host.memory_gauge", lambda: (900 << 20, 1000 << 20))
    root = project(tmp_path, {"spinner": handler("loop {}")})
    async with Host(HostOptions(sources=SourceFolder(root / "source"), running=True)) as host:
        client = host.connect()
        await client.call(Subscribe())
        await client.call(SpawnActor("spinner", name="a"))
        await client.call(SendMessage("a", None))
        async for _ in client.notifications():
            if not (await client.call(DescribeImage())).running:
                break
        assert host.image.actor("a").failure is None
    assert "uses 900 of the 1,000 MiB it can have; the scheduler is manual now" in caplog.text


def test_names_promised_to_failed_handlers_are_forgotten():
    image = image_of()
    patient = start(
        image, 'ctx.spawn_with("collector", (), #{ name: "kept" }); ctx.sleep(9999).await;'
    )
    spawning = 'for n in 0..500 { ctx.spawn_with("collector", (), #{ name: `${msg}.${n}` }); }'
    failing = start(image, spawning + 'panic!("no");')
    deliver(image, patient, None)
    for number in range(10):
        deliver(image, failing, number)
        image.control.skip(failing)
    assert len(image.parts.directory.promised) < 2000
    image.advance(9999)
    assert image.find("kept")


def test_a_compilation_that_runs_out_of_memory_is_refused(monkeypatch):
    def exhausted(*arguments):
        raise MemoryError

    monkeypatch.setattr("runa_core.image.code.compiler.compile_unit", exhausted)
    with refused("compile_error", "'collector' does not compile in the memory"):
        spawn(image_of(), "collector")


def test_the_limit_of_a_service_counts_and_so_does_that_of_its_slice(tmp_path, monkeypatch):
    (tmp_path / "shops.slice/shop.service").mkdir(parents=True)
    (tmp_path / "shops.slice/memory.max").write_text("5000000\n")
    (tmp_path / "shops.slice/shop.service/memory.max").write_text("max\n")
    (tmp_path / "cgroup").write_text("0::/shops.slice/shop.service\n")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    assert memory._physical_room.__wrapped__() == 5_000_000
