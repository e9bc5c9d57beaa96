"""The file that a request is about, with its tokens, names and types."""

from bisect import bisect_left
from functools import cached_property

from lsprotocol.types import Range

from runa_core.rune.source import Span
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.lexer import Tokens, tokenize
from runa_core.workspace.checker import Checker
from runa_core.workspace.knowledge import Knowledge
from runa_lsp.documents import Documents
from runa_lsp.members import Members
from runa_lsp.occurrences import Occurrence, find_occurrences


class View:
    """A file with the analysis of a program that loads it.

    Any edit makes it invalid, so never keep one across an `await`.
    """

    def __init__(
        self, checker: Checker, documents: Documents, knowledge: Knowledge, name: str
    ) -> None:
        self.checker = checker
        self.documents = documents
        self.knowledge = knowledge
        self.analysis = analysis = knowledge.analysis
        self.source = analysis.files[name].source
        self.tree = analysis.files[name].tree

    @cached_property
    def members(self) -> Members:
        return Members(self.knowledge)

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
        return find_occurrences(self.analysis, self.members, self.tree)

    def occurrence_at(self, offset: int) -> Occurrence | None:
        """The name that the cursor is in, or else just after."""
        touching = [
            near
            for statement in n.children(self.tree)
            if statement.start <= offset <= statement.end
            for near in find_occurrences(self.analysis, self.members, statement)
            if near.span.start <= offset <= near.span.end
        ]
        return min(touching, key=lambda near: near.span.end == offset, default=None)

    def token_before(self, offset: int) -> int:
        """The index of the last token that starts before `offset`, or -1."""
        return bisect_left(self.tokens.starts, offset) - 1

    def range(self, at: Span | n.Node) -> Range:
        return self.documents.range(self.source, at)

    def related_views(self, name: str) -> list["View"]:
        """Every file of every program that has the file `name`."""
        checker = self.checker
        roots = [*checker.programs(name)]
        if checker.is_declaration(name):
            users = checker.graph.project_files(self.source.name)
            roots += dict.fromkeys(root for user in users for root in checker.roots(user))
        return [
            self
            if known is self.knowledge and file == self.source.name
            else View(checker, self.documents, known, file)
            for known in map(checker.knowledge, roots)
            for file in known.analysis.files
        ]
