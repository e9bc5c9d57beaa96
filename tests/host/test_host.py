"""The host's promises to its clients, in process."""

import asyncio
import threading

import pytest

from runa_core.errors import ErrorCode, ImageError
from runa_core.host.discovery import find_address
from runa_core.host.host import Host, HostOptions
from runa_core.host.pacing import give_way
from runa_core.image import Image
from runa_core.ops.actors import AskActor, InspectActor, ListActors, SendMessage, SpawnActor
from runa_core.ops.errors import OpError
from runa_core.ops.paging import all_actors
from runa_core.ops.scheduler import DescribeImage
from runa_core.store import Flush, SourceFolder
from tests.protocol.programs import SOURCES
from tests.support.server import project


@pytest.fixture
def root(tmp_path):
    return project(tmp_path, SOURCES)


async def test_a_bare_folder_of_sources_is_left_as_it_was(root):
    before = set(root.rglob("*"))
    async with Host(HostOptions(sources=SourceFolder(root / "source"), running=True)) as host:
        client = host.connect()
        await client.call(SpawnActor("adder", 1, name="a"))
        assert (await client.call(AskActor("a", 2))).value == 3
    assert set(root.rglob("*")) == before


async def test_closing_the_host_ends_its_clients(root):
    async with Host(HostOptions(root=root)) as host:
        client = host.connect()
        await client.call(SpawnActor("adder", 1, name="a"))
        waiting = asyncio.create_task(client.call(AskActor("a", 2)))
        await client.call(DescribeImage())
    for call in (waiting, client.call(DescribeImage())):
        with pytest.raises(OpError) as closed:
            await call
        assert closed.value.code == "connection_closed"
    assert [news async for news in client.notifications()] == []


async def test_a_running_image_with_nothing_due_does_no_work(root, monkeypatch):
    slices = []
    run = Image.run
    monkeypatch.setattr(Image, "run", lambda *arguments: slices.append(1) or run(*arguments))
    async with Host(HostOptions(root=root, running=True)) as host:
        client = host.connect()
        await client.call(SpawnActor("sleeper", name="s"))
        await client.call(AskActor("s", 100))
    assert len(slices) < 10


async def test_a_full_disk_refuses_acknowledgements_but_not_questions(root, monkeypatch):
    write, full = Flush.write, []

    def write_unless_full(flush):
        if full:
            raise ImageError(ErrorCode.STORAGE_ERROR, "the disk is full")
        write(flush)

    monkeypatch.setattr(Flush, "write", write_unless_full)
    async with Host(HostOptions(root=root, persist=True)) as host:
        client = host.connect()
        await client.call(SpawnActor("adder", 0, name="a"))
        full.append(True)
        with pytest.raises(OpError, match=r"disk is full.*not on disk") as refused:
            await client.call(SendMessage("a", 1))
        assert refused.value.code == "storage_error"
        assert (await client.call(InspectActor("a"))).queued == [1]
        full.clear()
        await client.call(SendMessage("a", 2))


async def test_a_long_write_holds_back_acknowledgements_but_not_questions(root, monkeypatch):
    write, writing, go_on = Flush.write, threading.Event(), threading.Event()

    def slow_write(flush):
        writing.set()
        go_on.wait(30)
        write(flush)

    async with Host(HostOptions(root=root, persist=True)) as host:
        client = host.connect()
        monkeypatch.setattr(Flush, "write", slow_write)
        host.enter(lambda: host.image.control.spawn("adder", "x" * 200_000, name="a"))
        await asyncio.to_thread(writing.wait, 30)
        assert (await client.call(ListActors())).total == 1
        sending = asyncio.create_task(client.call(SendMessage("a", 1)))
        await give_way()
        assert (len(host.image.actor("a").queued), sending.done()) == (1, False)
        go_on.set()
        await sending


async def test_a_fault_in_an_operation_is_an_error_and_the_image_goes_on(monkeypatch, caplog):
    async with Host(HostOptions()) as host:
        monkeypatch.setattr(host.image, "actor", lambda *_: 1 / 0)
        client = host.connect()
        with pytest.raises(OpError, match="ZeroDivisionError") as fault:
            await client.call(InspectActor("a"))
        assert (fault.value.code, "Traceback" in caplog.text) == ("internal_error", True)
        assert (await client.call(ListActors())).total == 0


async def test_all_actors_crosses_pages():
    async with Host(HostOptions()) as host:
        spawned = [host.image.control.spawn("actors/counter").ref.text for _ in range(2001)]
        assert [actor.actor_ref for actor in await all_actors(host.connect())] == spawned


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"{}", b'{"address": 1}', b"\xff", b"[" * 4000], ids=len
)
def test_a_damaged_discovery_file_is_no_image(tmp_path, content):
    (tmp_path / ".runa").mkdir()
    (tmp_path / ".runa/server.json").write_bytes(content)
    assert find_address(tmp_path) is None
