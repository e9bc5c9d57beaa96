"""Open documents, and the translation of names and offsets into URIs and positions."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from lsprotocol import types
from pygls.uris import to_fs_path

from runa_core.rune.source import Encoding, SourceFile, Span
from runa_core.rune.syntax import nodes as n
from runa_core.workspace.files import Buffer, Files, is_on_disk, name_of


@lru_cache(maxsize=256)
def name_for(uri: str) -> str:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    if path:
        return name_of(path)
    return unquote(uri) if uri.startswith("runa-") else uri


class Document:
    def __init__(self, uri: str, version: int) -> None:
        self.uri = uri
        self.name = name_for(uri)
        self.version = version


class Documents:
    """The documents that the editor has open, and positions in the encoding that it chose."""

    def __init__(self, files: Files) -> None:
        self.encoding: Encoding = "utf-16"
        self.open: dict[str, Document] = {}
        """By name."""
        self._files = files

    def add(self, item: types.TextDocumentItem) -> Document:
        document = Document(item.uri, item.version)
        self.open[document.name] = document
        self._files.buffers[document.name] = Buffer(document.name, item.text)
        return document

    def change(
        self, document: Document, changes: Sequence[types.TextDocumentContentChangeEvent]
    ) -> None:
        buffer = self._files.buffers[document.name]
        for change in changes:
            text = change.text
            if isinstance(change, types.TextDocumentContentChangePartial):
                start, end = self.span(buffer, change.range)
                text = buffer.text[:start] + text + buffer.text[end:]
            buffer = Buffer(document.name, text)
        self._files.buffers[document.name] = buffer

    def remove(self, document: Document) -> None:
        del self.open[document.name], self._files.buffers[document.name]

    def find(self, uri: str) -> Document | None:
        return self.open.get(name_for(uri))

    def uri(self, name: str) -> str:
        """The editor's own spelling, if it has the document open."""
        if name in self.open:
            return self.open[name].uri
        if is_on_disk(name):
            return Path(name).as_uri()
        scheme, colon, rest = name.partition(":")
        return scheme + colon + quote(rest, safe="/:[]")

    def offset(self, source: SourceFile, position: types.Position) -> int:
        return source.offset(position.line, position.character, self.encoding)

    def span(self, source: SourceFile, range: types.Range) -> Span:
        return Span(*sorted((self.offset(source, range.start), self.offset(source, range.end))))

    def range(self, source: SourceFile, at: Span | n.Node) -> types.Range:
        return types.Range(
            types.Position(*source.position(at.start, self.encoding)),
            types.Position(*source.position(at.end, self.encoding)),
        )

    def location(self, source: SourceFile, at: Span | n.Node) -> types.Location:
        return types.Location(self.uri(source.name), self.range(source, at))
