"""Folding ranges: brackets, runs of comments and runs of imports."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from runa_core.rune.source import SourceFile, Span
from runa_core.rune.syntax import nodes as n
from runa_lsp.view import View


def folding_ranges(view: View) -> list[types.FoldingRange]:
    source, kinds = view.source, types.FoldingRangeKind
    imports = [item.span for item in view.tree.statements if isinstance(item, n.Use)]
    comments = [
        span
        for span in view.comments
        if not source.text[source.line_start(source.line_of(span.start)) : span.start].strip()
    ]
    found = [
        *((lines, None) for lines in _brackets(view)),
        *((lines, kinds.Imports) for lines in _runs(source, imports)),
        *((lines, kinds.Comment) for lines in _runs(source, comments)),
    ]
    # A line can start only one fold; the later in this list is the wider.
    by_line = {
        first: types.FoldingRange(first, last, kind=kind)
        for (first, last), kind in found
        if last > first
    }
    return [by_line[line] for line in sorted(by_line)]


def _brackets(view: View) -> Iterator[tuple[int, int]]:
    """The closing line stays in sight, since it may go on with an `else`."""
    opened: list[int] = []
    for kind, start in zip(view.tokens.kinds, view.tokens.starts, strict=True):
        if kind in ("{", "[", "("):
            opened.append(start)
        elif kind in ("}", "]", ")") and opened:
            yield view.source.line_of(opened.pop()), view.source.line_of(start) - 1


def _runs(source: SourceFile, spans: Iterable[Span]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for span in spans:
        first, last = source.line_of(span.start), source.line_of(span.end)
        if runs and first <= runs[-1][1] + 1:
            first = runs.pop()[0]
        runs.append((first, last))
    return runs
