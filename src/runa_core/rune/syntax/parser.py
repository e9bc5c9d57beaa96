"""The entry points of the parser."""

from typing import NamedTuple

from runa_core.rune.source import SourceFile, Span
from runa_core.rune.stack import deep_recursion
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.braces import pair_braces
from runa_core.rune.syntax.control import parse_control
from runa_core.rune.syntax.cursor import Cursor, Grammar
from runa_core.rune.syntax.errors import (
    MAX_SOURCE_LENGTH,
    MAX_TREE_DEPTH,
    ErrorLog,
    LimitExceeded,
    ParseError,
    SyntaxCode,
)
from runa_core.rune.syntax.items import parse_block, parse_file
from runa_core.rune.syntax.lexer import Tokens, tokenize
from runa_core.rune.syntax.macros import parse_builtin_format, parse_macro_call

_GRAMMAR = Grammar(parse_block, parse_control, parse_macro_call, parse_builtin_format)


class Parsed(NamedTuple):
    """`errors` is in source order. Past a limit, the tree and the tokens are empty."""

    source: SourceFile
    tree: n.File
    tokens: Tokens
    errors: list[ParseError]
    reads_constants: bool = False
    """Whether a format string was looked for among the constants of the whole text."""

    @property
    def comments(self) -> list[Span]:
        """Found anew on each use, since most callers never ask."""
        indexes = range(len(self.tokens.kinds))
        return [Span(*m.span()) for i in indexes for m in self.tokens.comments_before(i)]


class ParsedExpression(NamedTuple):
    source: SourceFile
    tree: n.Expr
    errors: list[ParseError]


@deep_recursion
def parse(source: SourceFile) -> Parsed:
    log, reads_constants = ErrorLog(), False
    try:
        if len(source.text) > MAX_SOURCE_LENGTH:
            message = f"the source is longer than {MAX_SOURCE_LENGTH:,} characters"
            raise log.refuse(SyntaxCode.SOURCE_TOO_LARGE, message, 0, 0)
        tokens = pair_braces(tokenize(source.text, log.report), log.report)
        cursor = Cursor(tokens, log, _GRAMMAR)
        tree, reads_constants = parse_file(cursor), cursor.constants.were_read
        _check_depth(tree, log)
    except LimitExceeded:
        tokens, tree = Tokens(source.text), n.File(0, len(source.text), "", [], [], None)
        if log.errors[-1].code == SyntaxCode.NESTING_TOO_DEEP:
            del log.errors[:-1]  # the rest would mostly be the same brackets, left open
    errors = sorted(log.errors, key=lambda error: error.start)
    return Parsed(source, tree, tokens, errors, reads_constants)


def parse_expression(source: SourceFile) -> ParsedExpression:
    """Parse what a user types into a debugger. Anything but one expression gives a `Block`."""
    parsed = parse(source)
    file, errors = parsed.tree, parsed.errors
    if file.tail and not file.statements:
        return ParsedExpression(source, file.tail, errors)
    if not file.statements and not errors:
        errors = [ParseError(SyntaxCode.UNEXPECTED_TOKEN, "expected an expression", 0, file.end)]
    return ParsedExpression(source, n.Block(0, file.end, None, file.statements, file.tail), errors)


def _check_depth(tree: n.File, log: ErrorLog) -> None:
    """The parser reads a chain in a loop, but later passes recurse along it."""
    level: list[n.Node] = [tree]
    for depth in range(MAX_TREE_DEPTH):
        # Nearly every level takes a character, so a short node cannot reach the limit.
        room = MAX_TREE_DEPTH - depth
        level = [c for parent in level for c in n.children(parent) if c.end - c.start >= room]
        if not level:
            return
    message = f"this expression chains more than {MAX_TREE_DEPTH:,} operations"
    raise log.refuse(SyntaxCode.NESTING_TOO_DEEP, message, level[0].start, level[0].end)
