"""Messages from standard input. pygls's own reader goes to a thread and back for every line."""

import asyncio
import os
import re
from collections.abc import Callable

_CHUNK_BYTES = 65_536
_LONGEST_HEADER = 4_096
_HEADER = re.compile(rb"Content-Length: (\d{1,12})\r\n(?:[^\r\n]+\r\n){0,8}\r\n")


class Input:
    """`receive(body)` is true if it has started nothing that should go before the next message."""

    def __init__(self, descriptor: int, receive: Callable[[bytes], bool]) -> None:
        self._descriptor = descriptor
        self._receive = receive
        self._buffer = bytearray()

    async def run(self) -> None:
        """Until the input ends."""
        while await self._read():
            while not self._deliver():
                await asyncio.sleep(0)
            await asyncio.sleep(0)

    async def _read(self) -> bool:
        """Read until a message needs the event loop to go round. False at the end."""
        loop = asyncio.get_running_loop()
        has_more: asyncio.Future[bool] = loop.create_future()

        def on_readable() -> None:
            if has_more.done():
                return
            chunk = self._read_chunk()
            self._buffer += chunk
            if not chunk or not self._deliver():
                has_more.set_result(bool(chunk))

        try:
            loop.add_reader(self._descriptor, on_readable)
        except (NotImplementedError, OSError):  # on Windows, or for a regular file
            chunk = await asyncio.to_thread(self._read_chunk)
            self._buffer += chunk
            return bool(chunk)
        try:
            return await has_more
        finally:
            loop.remove_reader(self._descriptor)

    def _read_chunk(self) -> bytes:
        try:
            return os.read(self._descriptor, _CHUNK_BYTES)
        except OSError:  # a socket that the editor has reset
            return b""

    def _deliver(self) -> bool:
        """True once no whole message is left; false if the event loop should go round first."""
        buffer = self._buffer
        while header := _HEADER.search(buffer):
            start = header.end()
            end = start + int(header[1])
            if len(buffer) < end:
                return True
            body = bytes(buffer[start:end])
            del buffer[:end]
            if not self._receive(body):
                return False
        del buffer[:-_LONGEST_HEADER]
        return True
