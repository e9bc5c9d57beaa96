"""`runa_ws.connect`, and the examples in its manual."""

import asyncio
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from websockets.asyncio.server import serve

import runa_ws
from runa_core.ops.sources import ReadSource
from tests.protocol.programs import ADDER
from tests.support import server
from tests.support.threaded import serve_in_thread

MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")


def test_plain_values_go_in_and_come_out(address):
    with runa_ws.connect(address) as image:
        echo = image.spawn("echo")
        value = {"me": echo, "$actor": [2**63 - 1, True, None, "é"]}
        image.send(echo, value)
        assert image.inspect(echo).queued == [value]
        assert image.settle()
        state = image.state(str(echo))
        assert (state, type(state), type(state["$actor"])) == (value, dict, list)
        assert isinstance(state["me"], runa_ws.ActorRef)
        assert image.call(ReadSource("adder")).text == ADDER


@pytest.mark.parametrize(
    ("message", "code"),
    [({"a": 0.5j}, "invalid_value"), ({1}, "invalid_value"), (["x" * 2**17] * 9, "limit_exceeded")],
    ids=["float", "set", "large"],
)
def test_a_refusal_raises_and_leaves_the_client_usable(address, message, code):
    with runa_ws.connect(address) as image:
        echo = image.spawn("echo", 1)
        with pytest.raises(runa_ws.OpError) as refused:
            image.send(echo, message)
        assert (refused.value.code, image.state(echo)) == (code, 1)


def test_a_refusal_names_the_value_and_can_cross_to_another_process(address):
    with runa_ws.connect(address) as image, pytest.raises(runa_ws.OpError) as refused:
        image.spawn("echo", {"prices": [1, 2.5j]})
    copy = pickle.loads(pickle.dumps(refused.value))
    assert (copy.code, str(copy)) == (
        "invalid_value",
        "state.prices[1]: a Python complex is not portable",
    )


def test_threads_can_share_a_client(address, monkeypatch):
    monkeypatch.setenv("RUNA_ADDRESS", address)
    with runa_ws.connect() as image, ThreadPoolExecutor(8) as threads:
        image.set_running(True)
        echo = image.spawn("echo")
        assert list(threads.map(lambda n: image.ask(echo, n), range(50))) == list(range(50))
    with pytest.raises(runa_ws.OpError, match="closed"):
        image.state(echo)


async def test_async_calls_overlap_and_can_be_cancelled(address):
    async with runa_ws.connect(address) as image:
        adder = await image.spawn("adder", 0)
        asks = [asyncio.create_task(image.ask(adder, n)) for n in (1, 2, 3)]
        await asyncio.sleep(0)
        asks.pop(1).cancel()
        await image.settle()
        assert await asyncio.gather(*asks) == [1, 6]


async def test_a_waiting_call_hears_that_the_image_went(root):
    with serve_in_thread(root=root) as address:
        image = await runa_ws.connect(address)
        waiting = asyncio.create_task(image.ask(await image.spawn("echo"), 1))
        await image.actors()
    with pytest.raises(runa_ws.OpError, match="closed the connection"):
        await waiting
    await image.close()


@pytest.mark.parametrize(
    ("subprotocols", "answer", "cause"),
    [
        (None, "", "does not speak runa-debug"),
        (["runa-debug"], "hello", "broke the protocol"),
        (["runa-debug"], '{"version":6,"id":1,"result":{}}', "version 6"),
        (["runa-debug"], '{"version":5,"id":77,"result":{}}', "broke the protocol"),
    ],
)
async def test_a_server_that_is_no_image(subprotocols, answer, cause):
    async def impostor(socket):
        async for _ in socket:
            await socket.send(answer)

    async with serve(impostor, "127.0.0.1", 0, subprotocols=subprotocols) as listener:
        with pytest.raises(runa_ws.OpError, match=cause):
            await runa_ws.connect(f"127.0.0.1:{listener.sockets[0].getsockname()[1]}")


def test_the_manual_lists_every_method_of_both_clients():
    def methods(cls):
        return {name for name in vars(cls) if not name.startswith("_")}

    rows = "".join(re.findall(r"^\| `[^|]*", MANUAL, re.M))
    listed = set(re.findall(r"`(\w+)\(", rows))
    assert listed == methods(runa_ws.AsyncImage) == methods(runa_ws.SyncImage)


def test_the_manuals_examples_run(tmp_path):
    blocking, asynchronous, shop, actor = re.findall(r"```(?:python|rune)\n(.*?)```", MANUAL, re.S)
    (tmp_path / "shop.py").write_text(shop)
    with server.serve("--host", "shop.py", cwd=tmp_path) as served:
        script = (blocking + asynchronous).replace("127.0.0.1:3737", served.address)
        assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"41"
        assert served.runa("source", "save", "till", input=actor).returncode == 0
        with runa_ws.connect(served.address) as image:
            assert image.ask(image.spawn("till"), {"item": "tea", "count": 2}) == {"charged": 500}
