"""Messages on a byte stream: a `Content-Length` header, a blank line, and that much JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from runa_core.errors import ImageError
from runa_core.values import load_json

Json: TypeAlias = dict[str, Any]

MAX_HEADER_BYTES = 1024
MAX_BODY_BYTES = 8 * 1024 * 1024

_HEADER_END = re.compile(rb"\r?\n\r?\n")
_LENGTH = re.compile(rb"(?im)^content-length[ \t]*:[ \t]*(.*?)[ \t\r]*$")
# A JSON string holds no raw line break, so this is never part of a body that is being skipped.
_NEXT_HEADER = re.compile(rb"(?i)content-length[ \t]{0,8}:[ \t]{0,8}[0-9]{1,20}[ \t]{0,8}\r?\n")
_LONGEST_NEXT_HEADER = 64
_MAX_REREAD_BYTES = 4096


class Malformed(NamedTuple):
    cause: str


def encode(message: Json) -> bytes:
    body = json.dumps(message, separators=(",", ":")).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Decoder:
    """Takes bytes however they are cut. After a broken frame it looks for the next header."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._body_length: int | None = None
        self._lost = False

    def feed(self, data: bytes) -> Iterator[Json | Malformed]:
        self._buffer += data
        while (found := self._next()) is not None:
            yield found

    def _next(self) -> Json | Malformed | None:
        if self._lost and not self._find_header():
            return None
        if self._body_length is None and (problem := self._read_header()):
            self._lost = True
            return Malformed(problem)
        if self._body_length is None or len(self._buffer) < self._body_length:
            return None
        body = self._buffer[: self._body_length]
        message = _parse(body)
        consumed, self._body_length = self._body_length, None
        if isinstance(message, Malformed):
            # The length may be what was wrong, and the next header then begins inside this body.
            self._lost = True
            consumed = max(consumed - _MAX_REREAD_BYTES, 0)
        del self._buffer[:consumed]
        return message

    def _find_header(self) -> bool:
        header = _NEXT_HEADER.search(self._buffer)
        del self._buffer[: header.start() if header else -_LONGEST_NEXT_HEADER]
        self._lost = header is None
        return not self._lost

    def _read_header(self) -> str | None:
        """Set the body's length if the header is complete. Gives what is wrong with it."""
        while self._buffer.startswith((b"\r", b"\n")):
            del self._buffer[:1]
        end = _HEADER_END.search(self._buffer, 0, MAX_HEADER_BYTES)
        if end is None:
            if len(self._buffer) < MAX_HEADER_BYTES:
                return None
            del self._buffer[:1]
            return f"its header is longer than {MAX_HEADER_BYTES:,} bytes"
        header_end = end.end()
        length = _LENGTH.search(bytes(self._buffer[: end.start()]))
        if length is None:
            return "its header has no Content-Length"
        del self._buffer[:header_end]
        if not length[1].isdigit():
            return f"its Content-Length, {length[1][:40].decode('latin-1')!a}, is not a number"
        if int(length[1]) > MAX_BODY_BYTES:
            return f"it is larger than {MAX_BODY_BYTES >> 20} MiB"
        self._body_length = int(length[1])
        return None


def _parse(body: bytearray) -> Json | Malformed:
    try:
        message = load_json(body.decode())
    except UnicodeDecodeError as error:
        return Malformed(f"byte {error.start} of its body is not UTF-8")
    except ImageError as error:
        return Malformed(error.message)
    return message if isinstance(message, dict) else Malformed("its body is not a JSON object")
