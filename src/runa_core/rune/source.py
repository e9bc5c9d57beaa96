"""Source text, and positions in it.

An offset counts code points in the text as it was saved, so a byte order mark and the CR of a CRLF
both count. Lines and columns start at 0. Only LF, CRLF and CR end a line. Editors hide the byte
order mark, so it takes up no column.
"""

import re
from bisect import bisect_right
from typing import Literal, NamedTuple

BOM = "\ufeff"

Encoding = Literal["utf-8", "utf-16", "utf-32"]
"""The unit that a column is counted in; `utf-32` means code points."""

_LINE_BREAK = re.compile(r"\r\n?|\n")


class Span(NamedTuple):
    """The offsets from `start` up to, but not including, `end`."""

    start: int
    end: int


class Position(NamedTuple):
    line: int
    column: int


class SourceFile:
    """An immutable, named text."""

    __slots__ = ("_line_starts", "name", "text")

    _HIDES_BOM = True

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._line_starts: list[int] | None = None

    def __repr__(self) -> str:
        return f"SourceFile({self.name!r})"

    @property
    def line_starts(self) -> list[int]:
        if self._line_starts is None:
            first = int(self._HIDES_BOM and self.text.startswith(BOM))
            self._line_starts = [first, *(found.end() for found in _LINE_BREAK.finditer(self.text))]
        return self._line_starts

    @property
    def line_count(self) -> int:
        """Includes the empty line that follows a final line break."""
        return len(self.line_starts)

    def line_start(self, line: int) -> int:
        return self.line_starts[line]

    def line_of(self, offset: int) -> int:
        return max(bisect_right(self.line_starts, offset) - 1, 0)

    def line_span(self, line: int) -> Span:
        """The line without its line break. A line past the last is empty, at the text's end."""
        count, text = self.line_count, self.text
        if line >= count:
            return Span(len(text), len(text))
        line = max(line, 0)
        if line == count - 1:
            return Span(self.line_start(line), len(text))
        following = self.line_start(line + 1)
        line_break = 2 if text.endswith("\r\n", 0, following) else 1
        return Span(self.line_start(line), following - line_break)

    def line_text(self, line: int) -> str:
        start, end = self.line_span(line)
        return self.text[start:end]

    def position(self, offset: int, encoding: Encoding = "utf-32") -> Position:
        line = self.line_of(offset)
        start = self.line_start(line)
        offset = min(max(offset, start), len(self.text))
        if encoding == "utf-32" or self.text.isascii():
            return Position(line, offset - start)
        return Position(line, _length(self.text[start:offset], encoding))

    def offset(self, line: int, column: int, encoding: Encoding = "utf-32") -> int:
        """A column past the line gives the line's end; one inside a character gives its start."""
        start, end = self.line_span(line)
        if encoding == "utf-32" or self.text.isascii():
            return min(start + max(column, 0), end)
        for offset in range(start, end):
            column -= _length(self.text[offset], encoding)
            if column < 0:
                return offset
        return end


def _length(text: str, encoding: Encoding) -> int:
    if encoding == "utf-8":
        return len(text.encode("utf-8", "surrogatepass"))
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class SourceDecodeError(ValueError):
    """The bytes are not UTF-8 text. The message names the cause, but not the file."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


def decode_source(data: bytes) -> str:
    """Decode a saved file, keeping its byte order mark and its line endings."""
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = len(_LINE_BREAK.findall(data[: error.start].decode("utf-8")))
        cause = f"byte 0x{data[error.start]:02X} on line {line + 1}"
        raise SourceDecodeError(
            f"the file is not valid UTF-8 ({cause}); save it as UTF-8, not UTF-16 or Latin-1", line
        ) from None
