"""Parse one function apart from its file, where that is sure to give what a full parse gives.

Stand-ins take the place of the items around it and of the one after it. If those come out whole,
the parser left the function in the state in which it would go on to read the rest as before.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from runa_core.rune.source import BOM, SourceFile
from runa_core.rune.syntax import Parsed, ParseError, parse
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.braces import are_paired, is_above_suspicion
from runa_core.rune.syntax.lexer import tokenize
from runa_lsp.reparse import FAR_REACHING, OPENINGS, is_lone_brace, members_of

_FUNCTION = "fn f(){}"


class Place(NamedTuple):
    """Where a function lies in a file that was parsed whole."""

    containers: list[n.Node]
    function: n.Fn
    end: int
    """The start of the next item, or else of its container's `}`, or the end of the file."""
    is_last: bool

    @property
    def start(self) -> int:
        """The `(` after the name. What lies up to here, and the `(` itself, must not change."""
        return self.function.name.end


class Excerpt(NamedTuple):
    parsed: Parsed
    function: n.Fn
    errors: list[ParseError]
    """Those after the name."""


def find_place(parsed: Parsed, offset: int) -> Place | None:
    """That of the last function to start before `offset`, leaving aside those in a body."""
    text = parsed.source.text
    containers: list[n.Node] = [parsed.tree]
    while True:
        members = members_of(containers[-1])
        index = bisect_left(members, offset, key=lambda member: member.start)
        if index == 0 or not isinstance(item := members[index - 1], n.Fn | n.Impl | n.Mod):
            return None
        if isinstance(item, n.Fn):
            break
        containers.append(item)
    if not text.startswith("(", item.name.end):
        return None
    if index < len(members):
        following = members[index]
        is_item = isinstance(following, n.Item)
        return Place(containers, item, following.start, is_last=False) if is_item else None
    if len(containers) == 1:
        return Place(containers, item, len(text), is_last=True)
    end = containers[-1].end - 1
    return Place(containers, item, end, is_last=True) if text[end] == "}" else None


def read_excerpt(
    source: SourceFile, place: Place, moved: Callable[[int], int], elsewhere: Sequence[ParseError]
) -> Excerpt | None:
    """`moved` gives the offset in `source` for one of `place`. `elsewhere` has the other errors."""
    if any(error.code in FAR_REACHING or is_lone_brace(error) for error in elsewhere):
        return None
    start, end = moved(place.function.start), moved(place.end)
    margin = _before_on_line(source, start)
    opening = "".join(OPENINGS[type(container)] for container in place.containers)
    opening += "\n" + (margin if margin.isspace() else "")
    closing = ("" if place.is_last else _FUNCTION) + "}" * (len(place.containers) - 1)
    text = source.text[start:end]
    parsed = parse(SourceFile(source.name, opening + text + closing))
    function = _whole_function(parsed, place, len(opening), len(opening + text))
    if function is None or (parsed.reads_constants and "const" in source.text):
        return None
    if "const" in text and ("const", "NAME") in pairwise(parsed.tokens.kinds):
        return None  # a format string anywhere in the file may be named by it
    errors = [error for error in parsed.errors if error.start >= function.name.end]
    if any(error.code in FAR_REACHING or error.start >= function.end for error in parsed.errors):
        return None
    if any(map(is_lone_brace, parsed.errors)):
        # The blame is laid within the top-level item, and only the indentation says where.
        outermost = [*place.containers, place.function][1]
        first, last = moved(outermost.start), moved(outermost.end)
        if elsewhere or margin.strip() or _before_on_line(source, first):
            return None
        body = start + function.body.start - function.start
        around = source.text[first:body], source.text[start + len(text.rstrip()) : last]
        if outermost is not place.function and not _is_above_suspicion("{}".join(around)):
            return None
    return Excerpt(parsed, function, errors)


def _whole_function(parsed: Parsed, place: Place, start: int, end: int) -> n.Fn | None:
    """The function, if its body's `}` is the last token before the stand-ins at `end`."""
    members = members_of(parsed.tree)
    for container in place.containers[1:]:
        if [type(member) for member in members] != [type(container)]:
            return None
        members = members_of(members[0])
    if [member.start for member in members] != ([start] if place.is_last else [start, end]):
        return None
    function, tokens = members[0], parsed.tokens
    if not isinstance(function, n.Fn) or function.body.start == function.end:
        return None
    first, brace = (bisect_left(tokens.starts, at) for at in (start, function.body.start))
    following = bisect_right(tokens.ends, function.end, hi=len(tokens.ends) - 1)
    if not function.end <= end == tokens.starts[following]:
        return None
    # In getting past an error, the parser may pair braces otherwise than counting does.
    head, inside = tokens.kinds[first:brace], tokens.kinds[brace + 1 : following - 1]
    return function if are_paired(head) and are_paired(inside) else None


def _before_on_line(source: SourceFile, offset: int) -> str:
    return source.text[source.line_start(source.line_of(offset)) : offset].removeprefix(BOM)


@lru_cache(maxsize=1)  # the text around a function stays the same while one types in it
def _is_above_suspicion(text: str) -> bool:
    return is_above_suspicion(tokenize(text))
