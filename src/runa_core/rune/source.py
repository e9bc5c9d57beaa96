"""Source text, and positions in it.

An offset counts code points in the text as it was saved, so a byte order mark and the CR of a CRLF
both count. Lines and columns start at 0. Only LF, CRLF and CR end a line. Editors hide the byte
order mark, so it takes up no column.
"""

import codecs
import re
from bisect import bisect_right
from typing import Literal, NamedTuple, Self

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

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._line_starts: list[int] | None = None

    def __repr__(self) -> str:
        return f"SourceFile({self.name!r})"

    def edited(self, span: Span, text: str) -> Self:
        """With `text` in place of `span`. Only the lines there are looked for again."""
        new = type(self)(self.name, self.text[: span.start] + text + self.text[span.end :])
        # One more character on each side, since the edit may join or part a CR and an LF.
        first, last = self.line_of(span.start - 1), self.line_of(span.end + 1)
        if span.start > 0:  # or else a byte order mark may have come or gone
            starts, growth = self.line_starts, len(new.text) - len(self.text)
            breaks = _LINE_BREAK.finditer(new.text, starts[first], span.end + growth + 2)
            new._line_starts = [
                *starts[: first + 1],
                *(found.end() for found in breaks if found.end() <= span.end + growth + 1),
                *[start + growth for start in starts[last + 1 :]],
            ]
        return new

    @property
    def line_starts(self) -> list[int]:
        if self._line_starts is None:
            first = int(self.text.startswith(BOM))
            self._line_starts = [first, *(m.end() for m in _LINE_BREAK.finditer(self.text))]
        return self._line_starts

    @property
    def line_count(self) -> int:
        """Includes the empty line that follows a final line break."""
        return len(self.line_starts)

    def line_of(self, offset: int) -> int:
        return max(bisect_right(self.line_starts, offset) - 1, 0)

    def line_span(self, line: int) -> Span:
        """The line without its line break. A line past the last is empty, at the text's end."""
        starts, text = self.line_starts, self.text
        if line >= len(starts):
            return Span(len(text), len(text))
        line = max(line, 0)
        if line == len(starts) - 1:
            return Span(starts[line], len(text))
        following = starts[line + 1]
        return Span(starts[line], following - (2 if text.endswith("\r\n", 0, following) else 1))

    def line_text(self, line: int) -> str:
        start, end = self.line_span(line)
        return self.text[start:end]

    def position(self, offset: int, encoding: Encoding = "utf-32") -> Position:
        line = self.line_of(offset)
        start = self.line_starts[line]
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


# The mark of UTF-32LE starts with that of UTF-16LE, so it comes first.
_FOREIGN_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
)


def decode_source(data: bytes) -> str:
    """Decode a saved file, keeping its byte order mark and its line endings."""
    for mark, encoding in _FOREIGN_MARKS:
        if data.startswith(mark):
            raise SourceDecodeError(f"the file is {encoding}, not UTF-8; save it as UTF-8")
    if b"\0" in data[:2]:
        raise SourceDecodeError("the file is UTF-16 or binary, not UTF-8 text; save it as UTF-8")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = len(_LINE_BREAK.findall(data[: error.start].decode("utf-8")))
        cause = f"byte 0x{data[error.start]:02X} on line {line + 1}"
        raise SourceDecodeError(
            f"the file is not valid UTF-8 ({cause}); save it as UTF-8", line
        ) from None
