"""One file as one analysis sees it: what every request starts from."""

from bisect import bisect_left
from functools import cached_property

from lsprotocol.types import Range

from runa_core.rune.analysis import Analysis
from runa_core.rune.source import Span
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.lexer import Tokens, tokenize
from runa_lsp.documents import Documents
from runa_lsp.inference import Types
from runa_lsp.occurrences import Occurrence, find_occurrences
from runa_lsp.project import Project


class View:
    """Void once any text changes, so never keep one across an `await`."""

    def __init__(
        self, project: Project, documents: Documents, analysis: Analysis, name: str
    ) -> None:
        self.project = project
        self.documents = documents
        self.analysis = analysis
        self.source = analysis.files[name].source
        self.tree = analysis.files[name].tree

    @cached_property
    def types(self) -> Types:
        return Types(self.analysis, self.project.provided)

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize(self.source.text)

    @cached_property
    def comments(self) -> list[Span]:
        tokens = self.tokens
        indexes = range(len(tokens.kinds))
        return [Span(*found.span()) for i in indexes for found in tokens.comments_before(i)]

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        return find_occurrences(self.analysis, self.types, self.tree)

    def occurrence_at(self, offset: int) -> Occurrence | None:
        """The name that the cursor is in, or else just after."""
        touching = [
            near
            for statement in n.children(self.tree)
            if statement.start <= offset <= statement.end
            for near in find_occurrences(self.analysis, self.types, statement)
            if near.span.start <= offset <= near.span.end
        ]
        return min(touching, key=lambda near: near.span.end == offset, default=None)

    def token_before(self, offset: int) -> int:
        """The index of the last token that starts before `offset`, or -1."""
        return bisect_left(self.tokens.starts, offset) - 1

    def range(self, at: Span | n.Node) -> Range:
        return self.documents.range(self.source, at)

    def related_views(self, name: str) -> list["View"]:
        """Every file of every root that loads the file `name`."""
        analyses = [self.project.analysis(root) for root in self.project.roots(name)]
        return [
            self
            if analysis is self.analysis and file == self.source.name
            else View(self.project, self.documents, analysis, file)
            for analysis in analyses
            for file in analysis.files
        ]
