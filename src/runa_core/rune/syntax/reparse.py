"""Parse only the items or statements that an edit changed.

This serves a full analysis, of which parsing is most of the cost. The changed stretch is parsed
again together with one untouched neighbour on each side; if those come out as they were, so would
the rest of the file. In any doubt the whole file is parsed, so the tree is always the one that a
full parse gives.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from runa_core.rune.source import SourceFile
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.braces import UNCLOSED, UNOPENED, are_paired
from runa_core.rune.syntax.errors import MAX_ERRORS, MAX_SOURCE_LENGTH, ParseError, SyntaxCode
from runa_core.rune.syntax.lexer import Tokens, tokenize
from runa_core.rune.syntax.parser import Parsed, parse

# What these do to the rest of the file depends on text outside the stretch.
_FAR_REACHING = (
    SyntaxCode.UNTERMINATED,
    SyntaxCode.NESTING_TOO_DEEP,
    SyntaxCode.SOURCE_TOO_LARGE,
    SyntaxCode.TOO_MANY_ERRORS,
)

# Stand-ins for the enclosing items, which put the parser in the same state.
_OPENINGS: dict[type, str] = {n.File: "", n.Mod: "mod m{", n.Impl: "impl T{", n.Fn: "fn f(){"}


class _Stretch(NamedTuple):
    """The members of the innermost container from `first` to `last`, the two neighbours."""

    containers: list[n.Node]
    first: int | None
    last: int | None
    """None where the stretch runs to that end of the file."""


class Reparser:
    """Parses the successive texts of one file.

    Each new tree is made from the nodes of the last one, which must not be used afterwards.
    """

    def __init__(self) -> None:
        self._last: Parsed | None = None
        self._is_reusable = False
        self._descendants: dict[n.Node, list[n.Node]] = {}

    def is_at(self, source: SourceFile) -> bool:
        return self._last is not None and self._last.source is source

    def parse(self, source: SourceFile) -> Parsed:
        """The result has no `tokens` if it was patched."""
        last = self._last
        if last is not None and last.source is source:
            return last
        parsed = self._patch(last, source) if last and self._is_reusable else None
        if parsed is None:
            parsed = parse(source)
            self._is_reusable = _is_self_contained(parsed)
            self._descendants.clear()
        self._last = parsed
        return parsed

    def _patch(self, old: Parsed, source: SourceFile) -> Parsed | None:
        text, growth = source.text, len(source.text) - len(old.source.text)
        containers, first, last = _find_stretch(old.tree, *_difference(old.source.text, text))
        if len(text) > MAX_SOURCE_LENGTH or first is last is None:
            return None
        members = _members_of(containers[-1])
        start = 0 if first is None else members[first].start
        end = len(old.source.text) if last is None else members[last].end
        stretches = old.source.text[start:end], text[start : end + growth]
        if not all(are_paired(tokenize(stretch).kinds) for stretch in stretches):
            return None
        opening = "".join(_OPENINGS[type(container)] for container in containers)
        closing = "}" * (len(containers) - 1)
        piece = parse(SourceFile(source.name, opening + stretches[1] + closing))
        origin = start - len(opening)

        fresh: list[Any] = [piece.tree]
        for container in containers:
            if [type(node) for node in fresh] != [type(container)]:
                return None
            fresh = _members_of(fresh[0])
        errors = [_moved_error(error, origin) for error in piece.errors]
        for index, side, distance in ((first, 0, 0), (last, -1, growth)):
            if index is not None and not (
                fresh
                and _is_same(members[index], distance, fresh[side], origin)
                and not _touches(old.errors, members[index], 0)
                and not _touches(errors, members[index], distance)
            ):
                return None
        errors = [
            *(error for error in old.errors if error.start < start),
            *errors,
            *(_moved_error(e, growth) for e in old.errors if last is not None and e.start >= end),
        ]
        if len(errors) >= MAX_ERRORS or not _is_self_contained(piece):
            return None
        reads_constants = old.reads_constants or piece.reads_constants
        if reads_constants and ("const" in text or "const" in old.source.text):
            return None

        _shift(_distinct_nodes(piece.tree), origin)
        self._move_after(old.tree, end, growth)
        if first is not None:
            fresh[0] = members[first]  # its documentation lies before the stretch
        replaced = slice(first, None if last is None else last + 1)
        for member in members[replaced]:
            for node in n.walk(member):
                self._descendants.pop(node, None)
        members[replaced] = fresh
        if first is None:
            old.tree.docs, old.tree.attributes = piece.tree.docs, piece.tree.attributes
        if last is None:
            self._descendants.pop(old.tree.tail or old.tree, None)
            old.tree.tail = piece.tree.tail
        return Parsed(source, old.tree, Tokens(text), errors, reads_constants)

    def _move_after(self, container: n.Node, offset: int, growth: int) -> None:
        container.end += growth
        self._descendants.pop(container, None)
        for child in n.children(container):
            if child.start >= offset:
                if child not in self._descendants:
                    self._descendants[child] = _distinct_nodes(child)
                _shift(self._descendants[child], growth)
            elif child.end > offset:
                self._move_after(child, offset, growth)


def _members_of(node: n.Node) -> list[Any]:
    match node:
        case n.File(statements=members) | n.Fn(body=n.Block(statements=members)):
            return members
        case n.Impl():
            return node.functions
        case n.Mod():
            return node.items or []
    return []


def _find_stretch(tree: n.File, start: int, end: int) -> _Stretch:
    """The innermost one that has both its neighbours, or else the one at the top level."""
    containers: list[n.Node] = [tree]
    best = None
    while True:
        members = _members_of(containers[-1])
        before = bisect_left(members, start, key=lambda member: member.end) - 1
        after = bisect_right(members, end, key=lambda member: member.start)
        first, last = before if before >= 0 else None, after if after < len(members) else None
        if best is None or (first is not None and last is not None):
            best = _Stretch(list(containers), first, last)
        if after - before != 2:
            return best
        containers.append(members[before + 1])


def _is_same(old: n.Node, old_shift: int, new: n.Node, new_shift: int) -> bool:
    distance = new_shift - old_shift
    return type(old) is type(new) and old.span == (new.start + distance, new.end + distance)


def _touches(errors: Sequence[ParseError], node: n.Node, shift: int) -> bool:
    return any(
        error.start <= node.end + shift and node.start + shift <= error.end for error in errors
    )


def _is_lone_brace(error: ParseError) -> bool:
    """Which brace is to blame is guessed from the whole top-level item."""
    return error.message in (UNCLOSED, UNOPENED)


def _is_self_contained(parsed: Parsed) -> bool:
    return not any(error.code in _FAR_REACHING or _is_lone_brace(error) for error in parsed.errors)


def _difference(old: str, new: str) -> tuple[int, int]:
    """The span of `old` outside which the two texts agree."""
    shorter, growth = min(len(old), len(new)), len(new) - len(old)
    start = _longest(shorter, lambda low, high: old.startswith(new[low:high], low))
    end = len(old)
    return start, end - _longest(
        shorter - start,
        lambda low, high: old.endswith(new[end + growth - high : end + growth - low], 0, end - low),
    )


def _longest(limit: int, agree: Callable[[int, int], bool]) -> int:
    """The length of a run, found by halving; `agree` is asked only about what is not yet known."""
    low, high = 0, limit
    while low < high:
        middle = (low + high + 1) // 2
        if agree(low, middle):
            low = middle
        else:
            high = middle - 1
    return low


def _distinct_nodes(root: n.Node) -> list[n.Node]:
    return list(dict.fromkeys(n.walk(root)))


def _shift(nodes: list[n.Node], distance: int) -> None:
    for node in nodes:
        node.start += distance
        node.end += distance


def _moved_error(error: ParseError, distance: int) -> ParseError:
    return error._replace(start=error.start + distance, end=error.end + distance)
