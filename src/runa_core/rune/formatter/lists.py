"""Paths, patterns, and the two ways to lay out a list: on one line, or a line for each element."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TypeVar

from runa_core.rune.formatter.writer import Writer
from runa_core.rune.syntax import nodes as n

_N = TypeVar("_N", bound=n.Node)

_MAX_WIDTH = 80
"""As in the reference, only characters other than white space count."""
_MAX_ELEMENTS_ON_A_LINE = 5
_TOO_WIDE = re.compile(rf"(?:\s*+\S){{{_MAX_WIDTH + 1}}}")


def is_wide(w: Writer, start: int, end: int) -> bool:
    return _TOO_WIDE.match(w.tokens.text, start, end) is not None


def needs_lines(w: Writer, elements: Sequence[n.Node], start: int, end: int) -> bool:
    """Whether the list that spans `start` to `end` takes a line for each element."""
    if len(elements) > _MAX_ELEMENTS_ON_A_LINE or is_wide(w, start, end):
        return True
    return has_line_comment(w, elements, end)


def has_line_comment(w: Writer, elements: Sequence[n.Node], end: int) -> bool:
    """Whether one lies between the elements of the list that is next, and ends at `end`."""
    starts = [w.offset, *(element.end for element in elements)]
    ends = [*(element.start for element in elements), end]
    return any(
        comment[0].startswith("//")
        for start, stop in zip(starts, ends, strict=True)
        for index in range(index_at(w, start), index_at(w, stop) + (stop != end))
        if index != w.pos
        for comment in w.tokens.comments_before(index)
    )


def index_at(w: Writer, offset: int) -> int:
    """The first token that starts at `offset` or later."""
    return bisect_left(w.tokens.starts, offset)


def on_lines(w: Writer, elements: Sequence[_N], write: Callable[[Writer, _N], None]) -> None:
    w.open_lines()
    for element in elements:
        w.line()
        write(w, element)
        w.comma()
    w.close_lines()


def on_one_line(
    w: Writer,
    elements: Sequence[_N],
    write: Callable[[Writer, _N], None],
    *,
    padded: bool = False,
    is_tuple: bool = False,
) -> None:
    w.token()
    for index, element in enumerate(elements):
        if index:
            w.comma()
        if index or padded:
            w.space()
        write(w, element)
    has_rest = _rest(w, bool(elements), padded)
    if is_tuple and len(elements) + has_rest == 1:
        w.comma()
    w.drop_comma()
    if padded and (elements or has_rest):
        w.space()
    w.token()


def _rest(w: Writer, after_elements: bool, padded: bool) -> bool:
    """Write the `..` that ends a pattern, if there is one."""
    if w.tokens.kinds[w.pos + (w.kind == ",")] != "..":
        return False
    if after_elements:
        w.comma()
    if after_elements or padded:
        w.space()
    w.token()
    return True


def compact(w: Writer, node: n.Node) -> None:
    compact_to(w, node.end)


def compact_to(w: Writer, end: int) -> None:
    """Write tokens with no spaces, but after the commas of `::<A, B>`."""
    while w.offset < end:
        if w.kind != ",":
            w.token()
        elif w.tokens.kinds[w.pos + 1] == ">":
            w.drop()
        else:
            w.keyword()


def object_head(w: Writer, path: n.Path | None) -> None:
    if path:
        compact(w, path)
        w.space()
    else:
        w.token()


def write_pattern(w: Writer, pattern: n.Pattern) -> None:
    match pattern:
        case n.TuplePattern(path=path):
            if path:
                compact(w, path)
            on_one_line(w, pattern.items, write_pattern, is_tuple=path is None)
        case n.VecPattern():
            on_one_line(w, pattern.items, write_pattern)
        case n.ObjectPattern():
            object_head(w, pattern.path)
            on_one_line(w, pattern.entries, _field_pattern, padded=True)
        case _:
            compact(w, pattern)


def _field_pattern(w: Writer, entry: n.FieldPattern) -> None:
    w.token()
    if not entry.shorthand:
        w.keyword()
        write_pattern(w, entry.pattern)
