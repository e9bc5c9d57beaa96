"""Serves a host's image on a loopback port."""

import asyncio
import contextlib
import logging
import os
import time
from collections import deque
from functools import partial
from http import HTTPStatus

from websockets import ConnectionClosed, Request, Response, Subprotocol
from websockets.asyncio.server import Server, ServerConnection, serve

from runa_core.errors import ErrorCode
from runa_core.host.host import Host
from runa_core.host.pacing import JOB_SLICE_SECONDS
from runa_core.ops.errors import OpError
from runa_core.ops.events import Subscribe
from runa_core.ops.messages import Notification
from runa_ws import frames
from runa_ws.address import Address, is_loopback_host, parse_address

MAX_FRAME_BYTES = 16 * 1024 * 1024
"""A request past its limit gets an error. One past this is not even read: the connection closes."""
CONGESTED_FRAMES = 32
CONGESTED_BYTES = 1024 * 1024
MAX_UNSENT_BYTES = 32 * 1024 * 1024
CLOSE_SECONDS = 1.0

_log = logging.getLogger("runa")


class ImageServer:
    def __init__(self, server: Server, peers: set["_Peer"]) -> None:
        self._server = server
        self._peers = peers
        self.address = str(Address(*next(iter(server.sockets)).getsockname()[:2]))

    async def close(self) -> None:
        self._server.close()
        try:
            await asyncio.wait_for(self._server.wait_closed(), CLOSE_SECONDS)
        except TimeoutError:
            for peer in self._peers:
                peer.abort()


async def listen(host: Host, address: str) -> ImageServer:
    """Port 0 picks a free port. Raises OpError if the address is not loopback or not free."""
    where = parse_address(address)
    peers: set[_Peer] = set()

    async def handle(socket: ServerConnection) -> None:
        peer = _Peer(host, socket)
        peers.add(peer)
        try:
            await peer.serve()
        finally:
            peers.remove(peer)

    try:
        server = await serve(
            handle,
            where.host,
            where.port,
            subprotocols=[Subprotocol(frames.SUBPROTOCOL)],
            process_request=_refuse_browsers,
            compression=None,
            # A client that stands at a breakpoint of its own answers no ping, and is still there.
            ping_interval=None,
            close_timeout=CLOSE_SECONDS,
            max_size=MAX_FRAME_BYTES,
            max_queue=4,
            server_header=None,
            logger=frames.socket_log,
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise OpError(ErrorCode.CONNECTION_FAILED, f"cannot listen on {where}: {cause}") from None
    return ImageServer(server, peers)


def _refuse_browsers(socket: ServerConnection, request: Request) -> Response | None:
    if "Origin" in request.headers:
        return socket.respond(HTTPStatus.FORBIDDEN, "A web page may not connect to an image.\n")
    hosts = request.headers.get_all("Host")
    if len(hosts) != 1 or not is_loopback_host(hosts[0]):
        return socket.respond(HTTPStatus.FORBIDDEN, "Host must be a numeric loopback address.\n")
    return None


class _Peer:
    """One client's socket. Its unread frames are bounded, so a slow client stalls nobody else."""

    def __init__(self, host: Host, socket: ServerConnection) -> None:
        self._socket = socket
        # Answers wait unencoded, since they share the image's values and so take little room.
        self._unsent: deque[bytes | tuple[frames.CallId, object]] = deque()
        self._unsent_bytes = 0
        self._has_unsent = asyncio.Event()
        self._has_room = asyncio.Event()
        self._has_room.set()
        self._connection = host.accept(self._notify)

    def abort(self) -> None:
        self._socket.transport.abort()

    async def serve(self) -> None:
        tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                if error := task.exception():
                    _log.error("a connection ended on a fault inside Runa", exc_info=error)
        finally:
            for task in tasks:
                task.cancel()
            self._connection.close()

    async def _read(self) -> None:
        pacer = _Pacer()
        await self._connection.request(Subscribe(), lambda _: None)
        with contextlib.suppress(ConnectionClosed):
            async for frame in self._socket:
                try:
                    call_id, request = frames.decode_request(frame)
                except frames.BadFrame as bad:
                    self._answer(bad.call_id, bad.error)
                else:
                    await self._connection.request(request, partial(self._answer, call_id))
                await pacer.share()
                await self._has_room.wait()

    async def _write(self) -> None:
        pacer = _Pacer()
        with contextlib.suppress(ConnectionClosed):
            while await self._has_unsent.wait():
                frame = self._unsent.popleft()
                if isinstance(frame, bytes):
                    self._unsent_bytes -= len(frame)
                else:
                    frame = frames.encode_answer(*frame)
                await self._socket.send(frame, text=True)
                self._take_stock()
                await pacer.share()

    def _answer(self, call_id: frames.CallId, outcome: object) -> None:
        self._unsent.append((call_id, outcome))
        self._take_stock()

    def _notify(self, notification: Notification) -> None:
        if self._unsent_bytes > MAX_UNSENT_BYTES:
            self.abort()
            return
        frame = frames.encode_notification(notification)
        self._unsent.append(frame)
        self._unsent_bytes += len(frame)
        self._take_stock()

    def _take_stock(self) -> None:
        congested = len(self._unsent) >= CONGESTED_FRAMES or self._unsent_bytes >= CONGESTED_BYTES
        self._connection.context.congested = congested
        _set_to(self._has_room, not congested)
        _set_to(self._has_unsent, bool(self._unsent))


class _Pacer:
    """Yields to the event loop now and then, which a loop over buffered frames never would."""

    def __init__(self) -> None:
        self._ends = 0.0

    async def share(self) -> None:
        if time.perf_counter() > self._ends:
            await asyncio.sleep(0)
            self._ends = time.perf_counter() + JOB_SLICE_SECONDS


def _set_to(event: asyncio.Event, state: bool) -> None:
    if state:
        event.set()
    else:
        event.clear()
