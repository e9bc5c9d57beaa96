"""Definitions, references and highlights."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from runa_core.rune.analysis import ModuleDef, Variable
from runa_core.rune.source import Span
from runa_core.rune.syntax import nodes as n
from runa_lsp.features.messages import arms_for_send, sends_for_arm
from runa_lsp.features.source_paths import source_path_at
from runa_lsp.occurrences import Occurrence, Symbol, declaration, identity
from runa_lsp.view import View

_TOP = Span(0, 0)


def definition(view: View, offset: int) -> list[types.Location] | None:
    documents = view.documents
    if (found := view.occurrence_at(offset)) is None:
        literal = source_path_at(view, offset)
        path = view.source.text[literal.start : literal.end] if literal else None
        source = view.checker.find_source(view.analysis.root.file.name, path) if path else None
        return [documents.location(source, _TOP)] if source else counterparts(view, offset)
    locations = []
    for symbol in found.symbols:
        if isinstance(symbol, ModuleDef) and isinstance(symbol.node, n.File):
            locations.append(documents.location(symbol.file, _TOP))
        elif place := declaration(symbol):
            locations.append(documents.location(*place))
    return locations or counterparts(view, offset)


def counterparts(view: View, offset: int) -> list[types.Location] | None:
    """From a send, the arms that handle it; from an arm's pattern, the sends that reach it."""
    return sends_for_arm(view, offset) or arms_for_send(view, offset) or None


def references(view: View, offset: int, with_declaration: bool) -> list[types.Location] | None:
    if (found := view.occurrence_at(offset)) is None:
        return sends_for_arm(view, offset) or None
    return [
        view.documents.location(home.source, occurrence.span)
        for home, occurrence in uses_of(view, found.symbols)
        if with_declaration or occurrence.role != "declaration"
    ]


def highlights(view: View, offset: int) -> list[types.DocumentHighlight] | None:
    if (found := view.occurrence_at(offset)) is None:
        return None
    kinds = types.DocumentHighlightKind
    return [
        types.DocumentHighlight(
            view.range(use.span), kinds.Read if use.role == "read" else kinds.Write
        )
        for _, use in _uses_in([view], found.symbols)
    ]


def uses_of(view: View, symbols: Sequence[Symbol]) -> Iterator[tuple[View, Occurrence]]:
    """Across every root that loads the symbols' files."""
    if all(isinstance(symbol, Variable) for symbol in symbols):
        return _uses_in([view], symbols)
    homes = {place[0].name for symbol in symbols if (place := declaration(symbol))}
    names = sorted(homes or {view.source.name})
    return _uses_in([other for name in names for other in view.related_views(name)], symbols)


def _uses_in(views: list[View], symbols: Sequence[Symbol]) -> Iterator[tuple[View, Occurrence]]:
    wanted = {identity(symbol) for symbol in symbols}
    seen: set[tuple[str, Span]] = set()
    for view in views:
        for occurrence in view.occurrences:
            place = view.source.name, occurrence.span
            if place not in seen and any(identity(s) in wanted for s in occurrence.symbols):
                seen.add(place)
                yield view, occurrence
