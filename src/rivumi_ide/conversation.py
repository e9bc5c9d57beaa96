"""The conversation socket: clients come and go, and the conversation stays."""

import asyncio
import ipaddress
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import Any

from attrs import asdict
from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from rivumi_ide.context import Event
from rivumi_ide.errors import BridgeError
from rivumi_ide.loading import naming
from rivumi_ide.parsing import decode_json, parse_diagnostics, parse_open_files
from rivumi_ide.runner import AgentRunner
from rivumi_ide.snapshots import DiagnosticsSnapshot, OpenFilesSnapshot
from rivumi_ide.text import quoted

ATTACH_PATH = "/v1/conversation/attach"
DEFAULT_ADDRESS = "127.0.0.1:8788"
MAX_MESSAGE_BYTES = 1024 * 1024  # a larger message gets an error
MAX_FRAME_BYTES = 8 * MAX_MESSAGE_BYTES  # a larger one is not even read, and closes its socket
MAX_WAITING_TURNS = 8

_ADDRESS = re.compile(r"(?:\[(?P<v6>[^]]+)\]|(?P<host>[^:]+))(?::(?P<port>[0-9]{1,5}))?")


@asynccontextmanager
async def serve_conversation(
    runner: AgentRunner, address: str = DEFAULT_ADDRESS
) -> AsyncIterator[str]:
    """Listen on a loopback address, and give the `HOST:PORT` that was bound."""
    host, port = _split(address)
    if not _is_loopback(host) or port is None or port > 65535:
        raise BridgeError(
            f"cannot listen on {quoted(address)}: "
            f"give a numeric loopback address and a port, such as {DEFAULT_ADDRESS}"
        )
    conversation = _Conversation(runner)
    try:
        server = await serve(
            conversation.attach, host, port, process_request=_admit, max_size=MAX_FRAME_BYTES
        )
    except OSError as error:
        raise BridgeError(f"cannot listen on {address}: {error.strerror}") from None
    try:
        port = next(iter(server.sockets)).getsockname()[1]
        yield f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    finally:
        server.close()
        await server.wait_closed()
        await conversation.cancel_turns()


class _Conversation:
    """Answers the messages of every attached client, and runs their turns one after another."""

    def __init__(self, runner: AgentRunner) -> None:
        self._runner = runner
        self._turns: set[asyncio.Task[None]] = set()

    async def attach(self, client: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            async for frame in client:
                try:
                    answer = self._handle(client, _decode(frame))
                except BridgeError as error:
                    answer = {"type": "error", "message": str(error)}
                if answer:
                    # A client may send and leave; what else it sent must still be read.
                    with suppress(ConnectionClosed):
                        await client.send(json.dumps(answer))

    async def cancel_turns(self) -> None:
        for turn in self._turns:
            turn.cancel()
        await asyncio.gather(*self._turns, return_exceptions=True)

    def _handle(self, client: ServerConnection, message: dict[str, Any]) -> dict[str, Any] | None:
        match message:
            case {"type": "ide_context"}:
                return self._accept_context(message)
            case {"type": "turn", "text": str(text)} if text.strip():
                if len(self._turns) >= MAX_WAITING_TURNS:
                    raise BridgeError(f"{MAX_WAITING_TURNS} turns are waiting already")
                # The task is the conversation's, so it outlives a client that leaves.
                turn = asyncio.create_task(self._take_turn(client, text))
                self._turns.add(turn)
                turn.add_done_callback(self._turns.discard)
                return None
            case {"type": "turn"}:
                raise BridgeError("a turn needs text")
        raise BridgeError(f"type must be ide_context or turn, got {quoted(message.get('type'))}")

    def _accept_context(self, message: dict[str, Any]) -> dict[str, Any]:
        tracker = self._runner.tracker
        snapshots: dict[str, DiagnosticsSnapshot | OpenFilesSnapshot] = {}
        for key, parse in ("diagnostics", parse_diagnostics), ("open_files", parse_open_files):
            if message.get(key) is not None:
                with naming(key):
                    snapshots[f"ide_{key}"] = parse(message[key], tracker.root)
        if not snapshots:
            raise BridgeError("ide_context needs diagnostics or open_files")
        for snapshot in snapshots.values():
            tracker.push(snapshot)
        return {
            "type": "ide_context_accepted",
            "count": len(snapshots),
            "sources": [*snapshots],
            "replaces": True,
        }

    async def _take_turn(self, client: ServerConnection, text: str) -> None:
        def send(kind: str, **fields: object) -> None:
            # Unlike `client.send`, this neither waits for a slow client nor fails for a lost one.
            broadcast([client], json.dumps({"type": kind, **fields}))

        def send_event(event: Event) -> None:
            send("event", event={"event_type": event.type, "data": event.data})

        try:
            result = await self._runner.run(text, send_event)
        except Exception as error:
            send("error", message=f"the turn failed: {type(error).__name__}: {error}")
            return
        context = [asdict(item) for item in result.context]
        send("result", result={"status": result.status, "text": result.text, "context": context})


def _decode(frame: str | bytes) -> dict[str, Any]:
    data = frame.encode() if isinstance(frame, str) else frame
    if len(data) > MAX_MESSAGE_BYTES:
        raise BridgeError(f"a message may be at most {MAX_MESSAGE_BYTES // 1024} KiB")
    with naming("message"):
        message = decode_json(data)
    if not isinstance(message, dict):
        raise BridgeError("a message must be a JSON object")
    return message


def _admit(client: ServerConnection, request: Request) -> Response | None:
    """There is no login, so keep out web pages, which always send an Origin."""
    if "Origin" in request.headers:
        return client.respond(HTTPStatus.FORBIDDEN, "Requests with an Origin are refused.\n")
    hosts = [_split(value)[0].lower() for value in request.headers.get_all("Host")]
    if len(hosts) != 1 or not (hosts[0] == "localhost" or _is_loopback(hosts[0])):
        return client.respond(HTTPStatus.FORBIDDEN, "The Host must be a loopback address.\n")
    if request.path.partition("?")[0] != ATTACH_PATH:
        return client.respond(HTTPStatus.NOT_FOUND, f"The socket is at {ATTACH_PATH}.\n")
    return None


def _split(address: str) -> tuple[str, int | None]:
    match = _ADDRESS.fullmatch(address)
    if match is None:
        return "", None
    return match["v6"] or match["host"], int(match["port"]) if match["port"] else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
