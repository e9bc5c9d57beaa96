"""Guess from the indentation which braces have no partner, so that the parser meets only pairs.

Without this, one missing `}` would swallow every item after it, and one too many would spill the
rest of its function into the file. Each top-level item is mended apart from the others.
"""

from collections.abc import Iterator
from itertools import accumulate

from runa_core.rune.syntax.errors import MAX_NESTING, Report, SyntaxCode
from runa_core.rune.syntax.lexer import MAY_START_AN_ITEM, Tokens, rest_of_line

UNCLOSED = "this `{` is never closed"
UNOPENED = "this `}` closes nothing"

_STEPS = {"{": 1, "}": -1}
_LANDMARKS = MAY_START_AN_ITEM | {"{", "}", "EOF"}
_CONTINUES_A_LINE = frozenset((".", "&&", "||", "+", "==", "!=", "?", "{"))


def pair_braces(tokens: Tokens, report: Report) -> Tokens:
    """Report each lone brace. Insert an empty `}` for a `{`, and leave out a `}`."""
    if are_paired(tokens.kinds):
        return tokens
    sections = list(_sections(tokens))
    if any(unclosed > MAX_NESTING for _, unclosed, _ in sections):
        return tokens  # for the parser to refuse
    mended, copied = Tokens(tokens.text), 0
    for section, unclosed, unopened in sections:
        for index, brace in _guesses(tokens, section, unclosed, unopened):
            mended.copy(tokens, slice(copied, index))
            at = tokens.starts[brace]
            if brace == index:
                report(SyntaxCode.UNEXPECTED_TOKEN, UNOPENED, at, at + 1)
                copied = index + 1
            else:
                report(SyntaxCode.UNCLOSED_DELIMITER, UNCLOSED, at, at + 1)
                mended.append("}", tokens.starts[index], tokens.starts[index])
                copied = index
    mended.copy(tokens, slice(copied, None))
    return mended


def are_paired(kinds: list[str]) -> bool:
    depths = [0, *accumulate(filter(None, map(_STEPS.get, kinds)))]
    return min(depths) == depths[-1] == 0


def _sections(tokens: Tokens) -> Iterator[tuple[range, int, int]]:
    """Each stretch with lone braces, and how many are `{` and `}`.

    A stretch ends before an item in the first column that no pair of braces encloses.
    """
    marks = [(index, kind) for index, kind in enumerate(tokens.kinds) if kind in _LANDMARKS]
    opened: list[int] = []
    lone = set()
    for index, kind in marks:
        if kind == "{":
            opened.append(index)
        elif kind == "}" and opened:
            opened.pop()
        elif kind == "}":
            lone.add(index)
    lone.update(opened)

    first = depth = 0
    found: list[str] = []
    for index, kind in marks:
        if index in lone:
            found.append(kind)
        elif kind in _STEPS:
            depth += _STEPS[kind]
        elif kind == "EOF" or (
            kind in MAY_START_AN_ITEM and not depth and _is_in_first_column(tokens, index)
        ):
            if found:
                yield range(first, index), found.count("{"), found.count("}")
            first, found = index, []


def _guesses(
    tokens: Tokens, section: range, unclosed: int, unopened: int
) -> Iterator[tuple[int, int]]:
    """Where a `}` is missing and the index of its `{`; or twice the index of a `}` too many."""
    opened: list[tuple[int, int, int]] = []  # each `{`, with `margin` and `indent` at the time
    margin = 0  # of this line
    indent = 0  # of the line that this one continues
    kinds, starts, ends = tokens.kinds, tokens.starts, tokens.ends
    line_end = -1  # no token that starts before this is the first on its line
    for index in section:
        kind = kinds[index]
        if starts[index] >= line_end and tokens.starts_line(index):
            line_end = rest_of_line(tokens.text, ends[index])
            margin = _margin(tokens, index)
            if kind not in _CONTINUES_A_LINE:
                indent = margin
                while unclosed and opened and indent + (kind in ("}", ")", "]")) <= opened[-1][2]:
                    unclosed -= 1
                    yield index, opened.pop()[0]
        if kind == "{":
            opened.append((index, margin, indent))
        elif kind == "}" and (not opened or (unopened > 0 and margin > opened[-1][1])):
            unopened -= 1
            yield index, index
        elif kind == "}":
            opened.pop()
    for brace, _, _ in reversed(opened):
        yield section.stop, brace


def _is_in_first_column(tokens: Tokens, index: int) -> bool:
    return tokens.text.endswith(("\n", "\r"), 0, tokens.starts[index])


def _margin(tokens: Tokens, index: int) -> int:
    start, end = tokens.gap_before(index)
    line = tokens.text[start:end].replace("\r", "\n").rpartition("\n")[2]
    return len(line.expandtabs(4))
