"""Where an editor's bytes come from and go to: standard streams, or a loopback port."""

import asyncio
import contextlib
import os
import re
import signal
import sys
import threading
from collections.abc import Callable

from runa_core.errors import ErrorCode
from runa_core.ops.errors import OpError
from runa_dap.adapter import Adapter
from runa_ws.address import Address, parse_address

_CHUNK_BYTES = 64 * 1024

# A header's name is followed by a colon, an HTTP method by a space, and TLS opens with a control
# character. The first such byte tells them apart.
_TELLING_BYTE = re.compile(rb"[^\w\r\n-]")
_MAX_OPENING_BYTES = 64


async def serve_stdio() -> None:
    source, sink = _claim_standard_streams()

    def write(data: bytes) -> None:
        try:
            while data:
                data = data[os.write(sink, data) :]
        except OSError:
            adapter.hang_up()

    async def drain() -> None:
        """Writes block, so nothing is ever left to wait for."""

    adapter = Adapter(write, drain)
    _on_termination(adapter.hang_up)
    _read_in_background(source, adapter)
    await adapter.run()


def _claim_standard_streams() -> tuple[int, int]:
    """Keep the protocol to ourselves: a host function may print, or start a program that does."""
    source, sink = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if sys.platform == "win32":
        import msvcrt

        msvcrt.setmode(source, os.O_BINARY)
        msvcrt.setmode(sink, os.O_BINARY)
    else:
        os.set_blocking(source, True)
        os.set_blocking(sink, True)
    return source, sink


def _read_in_background(source: int, adapter: Adapter) -> None:
    loop = asyncio.get_running_loop()

    def read() -> bytes:
        try:
            return os.read(source, _CHUNK_BYTES)
        except OSError:
            return b""

    def read_ready() -> None:
        if data := read():
            adapter.receive(data)
        else:
            loop.remove_reader(source)
            adapter.hang_up()

    def read_blocking() -> None:
        with contextlib.suppress(RuntimeError):  # the loop closed first
            while data := read():
                loop.call_soon_threadsafe(adapter.receive, data)
            loop.call_soon_threadsafe(adapter.hang_up)

    try:
        loop.add_reader(source, read_ready)
    except (NotImplementedError, OSError):  # Windows, or a plain file
        threading.Thread(target=read_blocking, daemon=True).start()


async def serve_tcp(address: str) -> None:
    """Every connection is an editor with a session of its own."""
    where = parse_address(address)
    try:
        server = await asyncio.start_server(_serve_connection, where.host, where.port)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise OpError(ErrorCode.CONNECTION_FAILED, f"cannot listen on {where}: {cause}") from None
    stopping = asyncio.Event()
    _on_termination(stopping.set)
    print(f"listening on {Address(*server.sockets[0].getsockname()[:2])}", flush=True)
    await stopping.wait()
    server.close()


async def _serve_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    def write(data: bytes) -> None:
        if not writer.is_closing():
            writer.write(data)

    async def drain() -> None:
        with contextlib.suppress(OSError):  # the reader hears of it too, and hangs up
            await writer.drain()

    async def read(adapter: Adapter) -> None:
        with contextlib.suppress(OSError):
            while data := await reader.read(_CHUNK_BYTES):
                adapter.receive(data)
                await drain()
        adapter.hang_up()

    with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
        if opening := await _read_opening(reader):
            adapter = Adapter(write, drain)
            adapter.receive(opening)
            reading = asyncio.create_task(read(adapter))
            try:
                await adapter.run()
            finally:
                reading.cancel()


async def _read_opening(reader: asyncio.StreamReader) -> bytes | None:
    """The first bytes, unless they are another protocol's: a web page can post to any port."""
    opening = b""
    while not (telling := _TELLING_BYTE.search(opening)):
        data = await reader.read(_CHUNK_BYTES)
        if not data or len(opening) > _MAX_OPENING_BYTES:
            return None
        opening += data
    return opening if telling[0] == b":" else None


def _on_termination(callback: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    try:
        loop.add_signal_handler(signal.SIGTERM, callback)
    except NotImplementedError:  # Windows
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(callback))
        return
    # Editors send the signal just as the adapter exits. A loop that is closing would take it after
    # its wake-up socket has gone, and print a traceback.
    if task := asyncio.current_task():
        task.add_done_callback(lambda _: loop.remove_signal_handler(signal.SIGTERM))
