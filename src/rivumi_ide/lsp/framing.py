"""`Content-Length` frames of bounded size.

pygls's client is no use here: it reads a frame of any size, and skips a broken stream in silence.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from rivumi_ide.errors import ServerError
from rivumi_ide.parsing import load_json
from rivumi_ide.text import quoted

MAX_HEADER_BYTES = 8 * 1024
MAX_FRAME_BYTES = 16 * 1024 * 1024

_CONTENT_LENGTH = re.compile(rb"^content-length: *([0-9]{1,20}) *\r?$", re.I | re.M)


def encode_frame(message: dict[str, object]) -> bytes:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class FrameDecoder:
    """Turns a server's output, in pieces of any size, into messages."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[dict[str, Any]]:
        """The messages that `data` completes."""
        self._buffer += data
        while (body := self._take_body()) is not None:
            try:
                message = load_json(body.decode(errors="replace"))
            except ValueError:
                message = None
            if not isinstance(message, dict):
                raise ServerError(f"sent a frame that is not a JSON object: {quoted(body[:80])}")
            yield message

    def _take_body(self) -> bytes | None:
        header_end = self._buffer.find(b"\r\n\r\n", 0, MAX_HEADER_BYTES)
        if header_end < 0 and len(self._buffer) < MAX_HEADER_BYTES:
            return None
        match = _CONTENT_LENGTH.search(bytes(self._buffer[: max(header_end, 0)]))
        if match is None:
            raise ServerError(f"sent no Content-Length header: {quoted(bytes(self._buffer[:80]))}")
        length = int(match[1])
        if length > MAX_FRAME_BYTES:
            raise ServerError(f"sent a frame of {length} bytes; the limit is {MAX_FRAME_BYTES}")
        start = header_end + 4
        if len(self._buffer) < start + length:
            return None
        body = bytes(self._buffer[start : start + length])
        del self._buffer[: start + length]
        return body
