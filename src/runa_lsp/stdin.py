"""Standard input for pygls, whose own reader goes to a thread and back for every line."""

import asyncio
import os

from runa_core.image.errors import ImageError
from runa_core.image.portable.codecs import MAX_JSON_NESTING, load_json

_CHUNK_BYTES = 65_536
_NOT_JSON = b"?"


class Input:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._buffer = bytearray()

    async def readline(self) -> bytes:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if not await self._read_more():
                return self._take(searched)
        return self._take(end + 1)

    async def readexactly(self, n: int) -> bytes:
        """A body. pygls gives it to `json.loads`, where deep nesting overflows the C stack."""
        await asyncio.sleep(0)  # what the last message started goes first
        while len(self._buffer) < n and await self._read_more():
            pass
        body = self._take(n)
        if body.count(b"[") + body.count(b"{") > MAX_JSON_NESTING:
            try:
                load_json(body.decode(errors="replace"))
            except ImageError:
                return _NOT_JSON
        return body

    def _take(self, count: int) -> bytes:
        taken = bytes(self._buffer[:count])
        del self._buffer[:count]
        return taken

    async def _read_more(self) -> bool:
        """False at the end of the input."""
        loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
        try:
            loop.add_reader(self._descriptor, is_readable.set)
        except (NotImplementedError, OSError):  # on Windows, or for a regular file
            chunk = await asyncio.to_thread(os.read, self._descriptor, _CHUNK_BYTES)
        else:
            try:
                await is_readable.wait()
            finally:
                loop.remove_reader(self._descriptor)
            chunk = os.read(self._descriptor, _CHUNK_BYTES)
        self._buffer += chunk
        return bool(chunk)
