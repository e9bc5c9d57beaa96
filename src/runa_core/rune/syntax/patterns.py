"""Paths, literals and patterns."""

from collections.abc import Callable
from typing import TypeVar

from runa_core.rune.syntax import literals
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.cursor import Cursor
from runa_core.rune.syntax.errors import SyntaxCode
from runa_core.rune.syntax.lexer import RESERVED_WORDS

_T = TypeVar("_T")

SEGMENTS = frozenset(("NAME", "self", "Self", "super", "crate"))
PATH_STARTS = SEGMENTS | RESERVED_WORDS | {"::", "default"}
LITERALS = frozenset(("NUMBER", "STRING", "CHAR", "BYTES", "BYTE", "true", "false"))
_ALWAYS_FITS = 18
"""A decimal number with this many digits needs no range check."""


def parse_path(p: Cursor) -> n.Path:
    start = p.starts[p.pos]
    is_global = p.eat("::")
    segments = [parse_segment(p)]
    generics: list[n.Path] = []
    while p.eat("::"):
        if p.kinds[p.pos] == "<":
            generics += parse_generics(p)
        else:
            segments.append(parse_segment(p))
    end = p.last_end()
    return n.Path(min(start, end), end, is_global, segments, generics)


def parse_segment(p: Cursor) -> n.Name:
    pos = p.pos
    if p.kinds[pos] not in SEGMENTS:
        return p.name()
    p.pos = pos + 1
    return n.Name(p.starts[pos], p.ends[pos], p.texts[pos])


def parse_generics(p: Cursor) -> list[n.Path]:
    p.enter()
    p.pos += 1
    paths = p.separated(">", parse_path)
    p.depth -= 1
    return paths


def parse_literal(p: Cursor) -> n.Lit:
    """The next token is in `LITERALS`, or is the minus sign of a number."""
    start = p.starts[p.pos]
    negative = p.eat("-")
    pos = p.pos
    p.pos = pos + 1
    kind, text, end = p.kinds[pos], p.texts[pos], p.ends[pos]
    if kind == "NUMBER":
        if len(text) <= _ALWAYS_FITS and text.isdigit() and text.isascii():
            return n.Lit(start, end, "i64", -int(text) if negative else int(text))
        return literals.number(text, negative, start, end, p.report)
    if kind == "true" or kind == "false":
        return n.Lit(start, end, "bool", kind == "true")
    return literals.quoted_literal(kind, text, start, p.report)


def parse_key(p: Cursor) -> n.Name:
    """The key of an entry in an object literal or pattern."""
    if p.kinds[p.pos] != "STRING":
        return p.name("a key")
    literal = parse_literal(p)
    if p.kinds[p.pos] != ":":
        p.expected("`:`")
    return n.Name(literal.start, literal.end, str(literal.value))


def parse_pattern(p: Cursor) -> n.Pattern:
    pos = p.pos
    kind, start = p.kinds[pos], p.starts[pos]
    if kind == "NAME" and p.kinds[pos + 1] not in ("::", "(", "{"):
        p.pos = pos + 1
        return binding(n.Name(start, p.ends[pos], p.texts[pos]))
    if kind in LITERALS or (kind == "-" and p.kinds[pos + 1] == "NUMBER"):
        literal = parse_literal(p)
        return n.LitPattern(start, literal.end, literal)
    if p.eat("_"):
        return n.WildcardPattern(start, p.ends[pos])
    p.enter()
    pattern = _compound_pattern(p, kind, start)
    p.depth -= 1
    return pattern


def _compound_pattern(p: Cursor, kind: str, start: int) -> n.Pattern:
    path = None
    if kind in PATH_STARTS:
        path = parse_path(p)
        if p.kinds[p.pos] not in ("(", "{"):
            return n.PathPattern(start, path.end, path)
    elif kind == "#" and p.kinds[p.pos + 1] == "{":
        p.pos += 1
    elif kind not in ("(", "["):
        return _broken_pattern(p, kind, start)

    if p.eat("{"):
        entries, has_rest = _with_rest(p, "}", _field_pattern)
        return n.ObjectPattern(start, p.last_end(), path, entries, has_rest)
    p.pos += 1
    items, has_rest = _with_rest(p, "]" if kind == "[" else ")", parse_pattern)
    if kind == "[":
        return n.VecPattern(start, p.last_end(), items, has_rest)
    return n.TuplePattern(start, p.last_end(), path, items, has_rest)


def _broken_pattern(p: Cursor, kind: str, start: int) -> n.Pattern:
    if kind in ("mut", "&"):
        p.pos += 1
        reason = "every variable can be changed" if kind == "mut" else "values are shared"
        p.unsupported(f"Rune has no `{kind}`: {reason}", p.pos - 1)
        return parse_pattern(p)
    if p.kinds[p.pos + 1] in ("=", ",", ")") and p.misused_keyword():
        p.pos += 1
        return n.ErrorPattern(start, p.last_end())
    p.expected("a pattern")
    return n.ErrorPattern(p.last_end(), p.last_end())


def _with_rest(p: Cursor, closer: str, element: Callable[[Cursor], _T]) -> tuple[list[_T], bool]:
    def element_or_rest(p: Cursor) -> _T | None:
        pos = p.pos
        if not p.eat(".."):
            return element(p)
        if p.kinds[pos + 1] == "," and p.kinds[pos + 2] != closer:
            p.unsupported("`..` can only come last in a pattern", pos)
        return None

    found = p.separated(closer, element_or_rest)
    return [item for item in found if item is not None], None in found


def _field_pattern(p: Cursor) -> n.FieldPattern:
    key = parse_key(p)
    if not p.eat(":"):
        return n.FieldPattern(key.start, key.end, key, binding(key), True)
    pattern = parse_pattern(p)
    return n.FieldPattern(key.start, p.last_end(), key, pattern, False)


def parse_parameter(p: Cursor) -> n.Pattern:
    pattern = parse_pattern(p)
    if p.kinds[p.pos] == ":":
        skip_type(p, ",", "|", "=")
    return pattern


def skip_type(p: Cursor, *stops: str) -> None:
    first = p.pos
    p.pos += 1
    p.skip_line(";", *stops)
    message = "Rune has no type annotations"
    p.report(SyntaxCode.UNSUPPORTED_SYNTAX, message, p.starts[first], p.last_end())


def variable(name: n.Name) -> n.Path:
    """A path of its own for a name that is both a key and a variable."""
    return n.Path(name.start, name.end, False, [n.Name(name.start, name.end, name.text)], [])


def binding(name: n.Name) -> n.PathPattern:
    return n.PathPattern(name.start, name.end, variable(name))
