"""The Python client over time: following an image, and outlasting its server."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

import runa_ws
from tests.protocol.programs import SOURCES
from tests.support.server import project, serve
from tests.support.threaded import serve_in_thread


def say(text, count=1):
    return {"text": text, "count": count}


def test_a_blocking_follower_hears_what_comes_after_it_was_made(address):
    with runa_ws.connect(address) as image:
        image.set_running(True)
        talker, other = image.spawn("talker"), image.spawn("talker")
        logs, events = image.follow_logs(talker), image.follow_events(talker)
        image.send(other, say("other"))
        image.send(talker, say("line", 3))
        assert [entry.message for entry in islice(logs, 3)] == ["line0", "line1", "line2"]
        assert [event.kind for event in islice(events, 1)] == ["queued"]
        with pytest.raises(runa_ws.OpError, match="no actor"):
            next(image.follow_logs("absent"))


async def test_an_async_follower_misses_nothing_and_ends_with_its_client(address):
    async with runa_ws.connect(address) as image:
        talker = await image.spawn("talker")
        logs = image.follow_logs()
        await image.send(talker, say("line", 2))
        await image.settle()
        assert [(await anext(logs)).message for _ in range(2)] == ["line0", "line1"]
    assert [entry async for entry in logs] == []


def test_closing_the_client_frees_a_thread_that_follows(address):
    with ThreadPoolExecutor(1) as thread:
        with runa_ws.connect(address) as image:
            rest = thread.submit(list, image.follow_logs())
            image.actors()
        assert rest.result(30) == []


def test_a_follower_hears_that_the_image_went(root):
    with serve_in_thread(root=root) as address:
        image = runa_ws.connect(address)
        logs = image.follow_logs()
    with image, pytest.raises(runa_ws.OpError, match="closed the connection"):
        next(logs)


async def test_a_client_finds_its_project_again_on_any_port_but_no_other_project(root, tmp_path):
    with serve(root) as first:
        image = await runa_ws.connect(first.address)
        await image.spawn("echo", "kept", name="e")
        first.process.kill()
    with serve_in_thread(root=project(tmp_path / "other", SOURCES), address=first.address):
        with pytest.raises(runa_ws.OpError, match=r"not being served.*serves .*other") as refused:
            await image.spawn("echo", name="e")
        assert refused.value.code == "connection_failed"
    with serve(root):
        assert await asyncio.gather(image.state("e"), image.state("e")) == ["kept", "kept"]
    await image.close()


async def test_a_send_that_was_cut_off_is_not_repeated(root):
    with serve(root) as server:
        image = await runa_ws.connect(server.address)
        asking = asyncio.create_task(image.ask(await image.spawn("echo", name="e"), "once"))
        await asyncio.sleep(0)
        await image.spawn("echo")  # whose answer waits until the ask is on disk too
        server.process.kill()
    with serve(root):
        with pytest.raises(runa_ws.OpError, match="closed the connection"):
            await asking
        assert (await image.inspect("e")).queued == ["once"]
    await image.close()
