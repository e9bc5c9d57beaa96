"""Semantic tokens, with which an editor colours each name by what it is."""

from collections.abc import Iterator

from lsprotocol import types

from runa_core.rune.analysis import Native
from runa_core.rune.source import Span
from runa_core.rune.syntax.lexer import KEYWORDS
from runa_lsp import describe
from runa_lsp.view import View

_NAME_TYPES = {
    "module": "namespace",
    "type": "type",
    "struct": "struct",
    "enum": "enum",
    "variant": "enumMember",
    "parameter": "parameter",
    "variable": "variable",
    "constant": "variable",
    "field": "property",
    "function": "function",
    "method": "method",
    "macro": "macro",
}
_LEXICAL_TYPES = {
    **dict.fromkeys(KEYWORDS, "keyword"),
    **dict.fromkeys(("STRING", "BYTES", "CHAR", "BYTE", "OPEN", "TEXT", "CLOSE"), "string"),
    "NUMBER": "number",
}
_TYPES = list(dict.fromkeys([*_NAME_TYPES.values(), *_LEXICAL_TYPES.values(), "comment"]))

LEGEND = types.SemanticTokensLegend(_TYPES, ["declaration", "readonly", "defaultLibrary"])

_Token = tuple[Span, str, int]


def semantic_tokens(view: View, with_lexical: bool) -> types.SemanticTokens:
    """`with_lexical` adds keywords, literals and comments, for an editor with no Rune grammar."""
    found = [*(_lexical(view) if with_lexical else ()), *_names(view)]
    source, encoding = view.source, view.documents.encoding
    data: list[int] = []
    done = last_line = last_column = 0
    for span, kind, modifiers in sorted(found, key=lambda token: token[0].start):
        if span.start < done:
            continue  # tokens may not overlap
        done = span.end
        for line in range(source.line_of(span.start), source.line_of(span.end) + 1):
            bounds = source.line_span(line)
            column = source.position(max(span.start, bounds.start), encoding).column
            length = source.position(min(span.end, bounds.end), encoding).column - column
            if length > 0:
                step = column - last_column if line == last_line else column
                data += (line - last_line, step, length, _TYPES.index(kind), modifiers)
                last_line, last_column = line, column
    return types.SemanticTokens(data)


def _names(view: View) -> Iterator[_Token]:
    for found in view.occurrences:
        if found.text in KEYWORDS:
            continue
        symbol = found.symbols[0] if found.symbols and found.is_certain else None
        kind = found.member or (describe.kind_of(symbol) if symbol else "variable")
        flags = (found.role == "declaration", kind == "constant", isinstance(symbol, Native))
        yield found.span, _NAME_TYPES[kind], sum(flag << bit for bit, flag in enumerate(flags))


def _lexical(view: View) -> Iterator[_Token]:
    tokens = view.tokens
    for kind, start, end in zip(tokens.kinds, tokens.starts, tokens.ends, strict=True):
        if kind in _LEXICAL_TYPES:
            yield Span(start, end), _LEXICAL_TYPES[kind], 0
    yield from ((comment, "comment", 0) for comment in view.comments)
