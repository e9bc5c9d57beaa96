import asyncio
import json
import socket

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from rivumi_ide import AgentRunner, BridgeError, InjectedContext, UserMessage, serve_conversation
from tests.rivumi.helpers import item, save

PATH = "/v1/conversation/attach"


def repeat_context(messages):
    if messages[-1] == UserMessage("fail"):
        raise RuntimeError("no credit")
    return "\n".join(m.content for m in messages if isinstance(m, InjectedContext))


@pytest.fixture
async def address(root):
    async with serve_conversation(AgentRunner(repeat_context, root), "127.0.0.1:0") as bound:
        yield bound


def attach(address, path=PATH, **options):
    return connect(f"ws://{address}{path}", proxy=None, **options)


async def exchange(client, message):
    await client.send(message if isinstance(message, str | bytes) else json.dumps(message))
    return json.loads(await client.recv())


async def take_turn(client):
    events, answer = [], await exchange(client, {"type": "turn", "text": "go"})
    while answer["type"] == "event":
        events.append(answer["event"]["event_type"])
        answer = json.loads(await client.recv())
    return events, answer["result"]["text"]


async def test_fault_9_pushes_are_acknowledged_and_the_newest_wins(address):
    async with attach(address) as editor:
        for number in range(100):
            push = {"diagnostics": [item(message=f"push {number}")], "open_files": [{"path": "a"}]}
            assert await exchange(editor, {"type": "ide_context", **push}) == {
                "type": "ide_context_accepted",
                "replaces": True,
                "count": 2,
                "sources": ["ide_diagnostics", "ide_open_files"],
            }
    async with attach(address) as user:
        events, text = await take_turn(user)
        assert events == ["ide.diagnostics_injected", "ide.open_files_injected"]
        assert text.count("push ") == text.count("push 99") == 1
        assert await take_turn(user) == ([], text)


async def test_fault_9_a_turn_outlives_its_client(root):
    started, release = asyncio.Event(), asyncio.Event()

    async def model(messages):
        started.set()
        await release.wait()
        return f"{len(messages)} messages"

    async with serve_conversation(AgentRunner(model, root), "127.0.0.1:0") as address:
        async with attach(address) as leaver:
            await leaver.send(json.dumps({"type": "turn", "text": "first"}))
            await started.wait()
            answer = await exchange(leaver, {"type": "ide_context", "diagnostics": []})
            assert answer["type"] == "ide_context_accepted"
        release.set()
        async with attach(address) as stayer:
            assert await take_turn(stayer) == ([], "3 messages")


@pytest.mark.parametrize("origin", ["https://example.com", "http://127.0.0.1", "null"])
async def test_fault_9_web_pages_are_refused(address, origin):
    with pytest.raises(InvalidStatus, match="403"):
        await attach(address, origin=origin)


async def test_a_foreign_host_and_another_path_are_refused(address):
    host, port = address.split(":")
    with pytest.raises(InvalidStatus, match="403"):
        await attach("rebound.invalid", sock=socket.create_connection((host, int(port))))
    with pytest.raises(InvalidStatus, match="404"):
        await attach(address, "/other")


async def test_a_file_written_after_a_push_is_newer(address, root):
    save(root, [item(message="old file")])
    async with attach(address) as client:
        await exchange(client, {"type": "ide_context", "diagnostics": [item(message="pushed")]})
        assert "old file" not in (await take_turn(client))[1]
        save(root, [item(message="a newer file")])
        assert "a newer file" in (await take_turn(client))[1]


async def test_invalid_messages_leave_the_socket_open_and_change_nothing(address):
    half_good = {"type": "ide_context", "diagnostics": [item()], "open_files": [{"path": ".."}]}
    async with attach(address) as client:
        for message, cause in [
            ("{", "not valid JSON"),
            (b"\xff", "not UTF-8"),
            ([], "JSON object"),
            (" " * 2**21, "at most 1024 KiB"),
            ({"type": "other"}, "type must be"),
            ({"type": "turn", "text": 3}, "needs text"),
            ({"type": "turn", "text": "fail"}, "no credit"),
            ({"type": "ide_context"}, "needs diagnostics or open_files"),
            (half_good, "outside the repository"),
        ]:
            answer = await exchange(client, message)
            assert answer["type"] == "error"
            assert cause in answer["message"]
        assert await take_turn(client) == ([], "")


@pytest.mark.parametrize("bad", ["localhost:0", "127.0.0.1", "127.0.0.1:99999", "nonsense"])
async def test_the_address_must_be_numeric_loopback_with_a_port(root, bad):
    with pytest.raises(BridgeError, match="numeric loopback"):
        await serve_conversation(AgentRunner(None, root), bad).__aenter__()
