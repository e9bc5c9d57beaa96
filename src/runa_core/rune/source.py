"""Source text, and positions in it.

An offset counts code points in the text as it was saved, so a byte order mark and the CR of a CRLF
both count. Lines and columns start at 0. Only LF, CRLF and CR end a line. Editors hide the byte
order mark, so it takes up no column.
"""

import codecs
import re
from array import array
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


class _Lines:
    """Where lines start. Those from `pivot` on are not moved by each edit, but owed a `shift`."""

    __slots__ = ("pivot", "shift", "starts")

    def __init__(self, starts: "array[int]", pivot: int = 0, shift: int = 0) -> None:
        """An array is copied whole, where a list would touch each of its numbers."""
        self.starts, self.pivot, self.shift = starts, pivot, shift

    def start(self, line: int) -> int:
        return self.starts[line] + self.shift * (line >= self.pivot)

    def count_up_to(self, offset: int) -> int:
        count = bisect_right(self.starts, offset, 0, self.pivot)
        return (
            count if count < self.pivot else bisect_right(self.starts, offset - self.shift, count)
        )

    def replaced(self, first: int, end: int, fresh: list[int], growth: int) -> "_Lines":
        """With `fresh` for the lines from `first` up to `end`, and the rest moved by `growth`."""
        starts, pivot, shift = self.starts[:], self.pivot, self.shift
        if shift:
            starts[pivot:first] = array("q", [start + shift for start in starts[pivot:first]])
            starts[end:pivot] = array("q", [start - shift for start in starts[end:pivot]])
        starts[first:end] = array("q", fresh)
        return _Lines(starts, first + len(fresh), shift + growth)


class SourceFile:
    """An immutable, named text."""

    __slots__ = ("_lines", "name", "text")

    _HIDES_BOM = True

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._lines: _Lines | None = None

    def __repr__(self) -> str:
        return f"SourceFile({self.name!r})"

    def edited(self, span: Span, text: str) -> Self:
        """With `text` in place of `span`. Only the lines there are looked for again."""
        new = type(self)(self.name, self.text[: span.start] + text + self.text[span.end :])
        if self._lines and span.start > len(BOM):
            # One more character on each side, since the edit may join or part a CR and an LF.
            first, end = map(self._lines.count_up_to, (span.start - 1, span.end + 1))
            last = span.start + len(text) + 1
            breaks = _LINE_BREAK.finditer(new.text, span.start - 1, last + 1)
            fresh = [found.end() for found in breaks if found.end() <= last]
            new._lines = self._lines.replaced(first, end, fresh, len(new.text) - len(self.text))
        return new

    def _find_lines(self) -> _Lines:
        first = int(self._HIDES_BOM and self.text.startswith(BOM))
        ends = [found.end() for found in _LINE_BREAK.finditer(self.text)]
        self._lines = _Lines(array("q", [first, *ends]))
        return self._lines

    @property
    def line_starts(self) -> list[int]:
        """Made anew on each use; `line_start` gives one."""
        return [self.line_start(line) for line in range(self.line_count)]

    @property
    def line_count(self) -> int:
        """Includes the empty line that follows a final line break."""
        return len((self._lines or self._find_lines()).starts)

    def line_start(self, line: int) -> int:
        return (self._lines or self._find_lines()).start(line)

    def line_of(self, offset: int) -> int:
        return max((self._lines or self._find_lines()).count_up_to(offset) - 1, 0)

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
