"""The outline of a document, and the search for items across a workspace. Both need only syntax."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lsprotocol import types

from runa_core.rune.source import SourceFile, Span
from runa_core.rune.stack import deep_recursion
from runa_core.rune.syntax import nodes as n
from runa_core.workspace.checker import Checker
from runa_lsp.describe import excerpt
from runa_lsp.documents import Documents

MAX_WORKSPACE_SYMBOLS = 500

_Kind = types.SymbolKind
_KINDS: dict[type, types.SymbolKind] = {
    n.Fn: _Kind.Function,
    n.Struct: _Kind.Struct,
    n.Enum: _Kind.Enum,
    n.Variant: _Kind.EnumMember,
    n.FieldDecl: _Kind.Field,
    n.Const: _Kind.Constant,
    n.Mod: _Kind.Module,
}


class Outline(NamedTuple):
    name: str
    kind: types.SymbolKind
    span: Span
    name_span: Span
    detail: str | None
    children: list["Outline"]


@deep_recursion
def outline(source: SourceFile, parent: n.Node) -> list[Outline]:
    found = []
    for node in n.children(parent):
        if isinstance(node, n.Impl):
            name = f"impl {excerpt(source, node.path)}"
            inner = outline(source, node)
            found.append(Outline(name, _Kind.Object, node.span, node.path.span, None, inner))
        elif isinstance(node, n.Fn | n.Struct | n.Enum | n.Variant | n.FieldDecl | n.Const | n.Mod):
            kind, detail, inner = _KINDS[type(node)], None, outline(source, node)
            if isinstance(node, n.Fn):
                kind = _Kind.Method if isinstance(parent, n.Impl) else kind
                detail = f"({', '.join(excerpt(source, pattern) for pattern in node.params)})"
                inner = outline(source, node.body)
            if node.name.text:
                found.append(
                    Outline(node.name.text, kind, node.span, node.name.span, detail, inner)
                )
    return found


def nested_symbols(
    documents: Documents, source: SourceFile, entries: list[Outline]
) -> list[types.DocumentSymbol]:
    return [
        types.DocumentSymbol(
            name=entry.name,
            kind=entry.kind,
            range=documents.range(source, entry.span),
            selection_range=documents.range(source, entry.name_span),
            detail=entry.detail,
            children=nested_symbols(documents, source, entry.children),
        )
        for entry in entries
    ]


def flat_symbols(
    documents: Documents, source: SourceFile, entries: list[Outline]
) -> list[types.SymbolInformation]:
    return [_information(documents, source, *found) for found in _flatten(entries)]


class WorkspaceSymbols:
    """Keeps the outline of each file for as long as its text stays the same."""

    def __init__(self, checker: Checker, documents: Documents) -> None:
        self._checker = checker
        self._documents = documents
        self._outlines: dict[SourceFile, list[Outline]] = {}

    def search(self, query: str, names: Iterable[str]) -> list[types.SymbolInformation]:
        """The items whose names hold the query's letters in order, the closest first."""
        known, checker = self._outlines, self._checker
        sources = [source for name in names if (source := checker.read(name))]
        self._outlines = {
            source: known[source]
            if source in known
            else outline(source, checker.parse(source).tree)
            for source in sources
        }
        wanted = query.lower()
        matches = [
            (source, entry, container)
            for source, entries in self._outlines.items()
            for entry, container in _flatten(entries)
            if entry.kind not in (_Kind.Object, _Kind.Field) and _holds(entry.name.lower(), wanted)
        ]
        matches.sort(key=lambda match: (wanted not in match[1].name.lower(), len(match[1].name)))
        return [_information(self._documents, *match) for match in matches[:MAX_WORKSPACE_SYMBOLS]]


def _holds(name: str, letters: str) -> bool:
    rest = iter(name)
    return all(letter in rest for letter in letters)


def _flatten(
    entries: list[Outline], container: str | None = None
) -> Iterator[tuple[Outline, str | None]]:
    for entry in entries:
        yield entry, container
        yield from _flatten(entry.children, entry.name.removeprefix("impl "))


def _information(
    documents: Documents, source: SourceFile, entry: Outline, container: str | None
) -> types.SymbolInformation:
    return types.SymbolInformation(
        name=entry.name,
        kind=entry.kind,
        location=documents.location(source, entry.name_span),
        container_name=container,
    )
