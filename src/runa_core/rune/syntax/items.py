"""Blocks, statements and items."""

from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.control import BLOCK_LIKE, ENDS_A_SEQUENCE, parse_leading_expression
from runa_core.rune.syntax.cursor import Cursor
from runa_core.rune.syntax.docs import inner_docs, outer_docs
from runa_core.rune.syntax.errors import SyntaxCode
from runa_core.rune.syntax.expressions import (
    at_builtin_format,
    missing_expression,
    parse_expression,
)
from runa_core.rune.syntax.lexer import ITEM_KEYWORDS, MAY_START_AN_ITEM
from runa_core.rune.syntax.patterns import parse_parameter, parse_path, parse_segment, skip_type

_RESTRICTIONS: dict[str, n.Visibility] = {"crate": "crate", "super": "super", "self": "self"}

_Header = tuple[str, list[n.Attribute], n.Visibility]
"""The fields that all items share."""


def parse_file(p: Cursor) -> n.File:
    docs = inner_docs(p.tokens, 0)
    attributes = _inner_attributes(p)
    statements, tail = _statements(p, ("EOF",))
    return n.File(0, len(p.tokens.text), docs, attributes, statements, tail)


# Statements


def parse_block(p: Cursor) -> n.Block:
    start = p.starts[p.pos]
    if not p.expect("{"):
        return n.Block(p.last_end(), p.last_end(), None, [], None)
    statements, tail = _statements(p, ENDS_A_SEQUENCE)
    p.expect("}")
    return n.Block(start, p.ends[p.pos - 1], None, statements, tail)


def _statements(
    p: Cursor, closers: frozenset[str] | tuple[str]
) -> tuple[list[n.Stmt], n.Expr | None]:
    kinds = p.kinds
    statements: list[n.Stmt] = []
    while (kind := kinds[p.pos]) not in closers:
        before = p.pos
        if kind == "let":
            statements.append(_let(p))
        elif kind in MAY_START_AN_ITEM and _at_item(p):
            if item := _item(p):
                statements.append(item)
        else:
            value = parse_leading_expression(p)
            if p.pos == before:
                _skip_stray_token(p)
            elif kinds[p.pos] in closers:
                return statements, value
            else:
                statements.append(_expression_statement(p, value))
    return statements, None


def _skip_stray_token(p: Cursor) -> None:
    p.pos += 1
    p.confused_at = p.pos


def _expression_statement(p: Cursor, value: n.Expr) -> n.ExprStmt:
    if p.eat(";"):
        return n.ExprStmt(value.start, p.ends[p.pos - 1], value, True)
    braced_macro = type(value) is n.MacroCall and p.kinds[p.pos - 1] == "}"
    if type(value) not in BLOCK_LIKE and not braced_macro:
        _semicolon(p)
    return n.ExprStmt(value.start, value.end, value, False)


def _semicolon(p: Cursor) -> None:
    if p.eat(";"):
        return
    pos = p.pos
    at_line_end = p.on_new_line() or p.kinds[pos] in ("}", "EOF")
    after_error = p.kinds[pos - 1] == "INVALID" or not p.texts[pos - 1]
    if at_line_end and pos != p.confused_at and not after_error:
        message = "expected `;` after this"
        p.report(SyntaxCode.MISSING_SEMICOLON, message, p.starts[pos - 1], p.last_end())
    elif not at_line_end:
        p.expected("`;`")
        p.skip_line(";", "let", "{", *ITEM_KEYWORDS)
        p.eat(";")


def _let(p: Cursor) -> n.Let:
    start = p.starts[p.pos]
    p.pos += 1
    pattern = parse_parameter(p)
    if not p.expect("="):
        value: n.Expr = n.ErrorExpr(p.last_end(), p.last_end())
    elif p.kinds[p.pos] == "let" and p.on_new_line():
        value = missing_expression(p)
    else:
        value = parse_expression(p)
    _semicolon(p)
    return n.Let(start, p.ends[p.pos - 1], pattern, value)


# Items


def _at_item(p: Cursor) -> bool:
    kind, following = p.kinds[p.pos], p.kinds[p.pos + 1]
    if kind == "#":
        return following in ("[", "!") and not at_builtin_format(p)
    if kind == "async":
        return following == "fn"
    return following != "{" if kind == "const" else kind in ITEM_KEYWORDS


def _item(p: Cursor) -> n.Item | None:
    """It takes at least one token if `_at_item`."""
    p.enter()
    first = p.pos
    attributes = _attributes(p)
    docs = outer_docs(p.tokens, first, p.pos)
    after_attributes = p.pos
    visibility = _visibility(p)
    item = _item_body(p, p.starts[first], (docs, attributes, visibility))
    if item is None:
        if attributes and p.pos == after_attributes:
            p.unsupported("only an item can have an attribute", first)
        else:
            p.expected("an item")
    elif isinstance(item, n.Impl) and visibility != "private":
        message = "an `impl` has no visibility; put `pub` on its functions"
        p.report(SyntaxCode.UNSUPPORTED_SYNTAX, message, item.start, item.path.end)
    elif p.kinds[p.pos - 1] == "}":
        p.eat(";")
    p.depth -= 1
    return item


def _item_body(p: Cursor, start: int, header: _Header) -> n.Item | None:
    kind = p.kinds[p.pos]
    if kind in ("fn", "async") or (kind == "const" and p.kinds[p.pos + 1] in ("fn", "async")):
        return _function(p, start, header)
    if kind == "pub" or (kind not in ITEM_KEYWORDS and kind != "const"):
        return None
    p.pos += 1
    if kind == "use":
        tree = _use_tree(p)
        _semicolon(p)
        return n.Use(start, p.last_end(), *header, tree)
    if kind == "impl":
        path = parse_path(p)
        functions = _functions(p)
        return n.Impl(start, p.last_end(), *header, path, functions)
    name = p.name()
    if kind == "struct":
        shape, members = _members(p)
        if shape != "named":
            _semicolon(p)
        return n.Struct(start, p.last_end(), *header, name, shape, members)
    if kind == "enum":
        variants = p.separated("}", _variant) if p.expect("{") else []
        return n.Enum(start, p.last_end(), *header, name, variants)
    if kind == "mod":
        return _module(p, start, header, name)
    if p.kinds[p.pos] == ":":
        skip_type(p, "=")
    value = parse_expression(p) if p.expect("=") else missing_expression(p)
    _semicolon(p)
    return n.Const(start, p.last_end(), *header, name, value)


def _attributes(p: Cursor) -> list[n.Attribute]:
    attributes: list[n.Attribute] = []
    while p.kinds[p.pos] == "#":
        first = p.pos
        attribute = _attribute(p)
        if p.kinds[first + 1] == "!":
            p.unsupported("`#![..]` belongs at the start of a file or a module", first)
        attributes.append(attribute)
    return attributes


def _inner_attributes(p: Cursor) -> list[n.Attribute]:
    attributes: list[n.Attribute] = []
    while p.kinds[p.pos] == "#" and p.kinds[p.pos + 1] == "!":
        attributes.append(_attribute(p))
    return attributes


def _attribute(p: Cursor) -> n.Attribute:
    start = p.starts[p.pos]
    p.pos += 1
    p.eat("!")
    if not p.expect("["):
        return n.Attribute(start, p.last_end(), "", "")
    if p.eat("macro"):  # a reserved word, so no path
        p.expect("]")
        return n.Attribute(start, p.last_end(), "macro", "")
    path = parse_path(p)
    while p.kinds[p.pos] not in ("]", ")", *ENDS_A_SEQUENCE, *ITEM_KEYWORDS):
        p.skip_tree()
    arguments = p.tokens.text[path.end : p.last_end()].strip()
    p.expect("]")
    name = "::".join(segment.text for segment in path.segments)
    return n.Attribute(start, p.last_end(), name, arguments)


def _visibility(p: Cursor) -> n.Visibility:
    first = p.pos
    if not p.eat("pub"):
        return "private"
    if p.kinds[p.pos] != "(":
        return "pub"
    restriction = _RESTRICTIONS.get(p.kinds[p.pos + 1])
    if restriction:
        p.pos += 2
        p.expect(")")
    else:
        p.skip_tree()
        p.unsupported("write `pub`, `pub(crate)`, `pub(super)` or `pub(self)`", first)
    return restriction or "pub"


def _function(p: Cursor, start: int, header: _Header) -> n.Fn:
    is_const, is_async = p.eat("const"), p.eat("async")
    p.expect("fn")
    name = p.name()
    params = p.separated(")", parse_parameter) if p.expect("(") else []
    if p.kinds[p.pos] == "->":
        skip_type(p, "{")
    elif p.kinds[p.pos] != "{":
        p.expected("`{`")
        p.skip_line("{")
    body = parse_block(p)
    return n.Fn(start, body.end, *header, is_const, is_async, name, params, body)


def _members(p: Cursor) -> tuple[n.Shape, list[n.FieldDecl]]:
    if p.eat("{"):
        return "named", p.separated("}", _field)
    if p.eat("("):
        return "tuple", p.separated(")", _field)
    return "unit", []


def _member_docs(p: Cursor) -> str:
    """The documentation of a field or a variant, which may have nothing else before it."""
    first = p.pos
    if _attributes(p):
        p.unsupported("only an item can have an attribute", first)
    before_visibility = p.pos
    if _visibility(p) != "private":
        p.unsupported("fields and variants are always public", before_visibility)
    return outer_docs(p.tokens, first, first)


def _field(p: Cursor) -> n.FieldDecl:
    docs = _member_docs(p)
    name = p.name("a field")
    if p.kinds[p.pos] == ":":
        skip_type(p, ",")
    return n.FieldDecl(name.start, name.end, docs, name)


def _variant(p: Cursor) -> n.Variant:
    docs = _member_docs(p)
    name = p.name("a variant")
    shape, members = _members(p)
    return n.Variant(name.start, p.last_end(), docs, name, shape, members)


def _functions(p: Cursor) -> list[n.Fn]:
    functions: list[n.Fn] = []
    for item in _items(p) if p.expect("{") else []:
        if isinstance(item, n.Fn):
            functions.append(item)
        else:
            message = "an `impl` can hold only functions"
            p.report(SyntaxCode.UNSUPPORTED_SYNTAX, message, item.start, item.end)
    return functions


def _module(p: Cursor, start: int, header: _Header, name: n.Name) -> n.Mod:
    if not p.eat("{"):
        _semicolon(p)
        return n.Mod(start, p.last_end(), *header, name, None)
    outer, attributes, visibility = header
    docs = "\n".join(filter(None, (outer, inner_docs(p.tokens, p.pos))))
    _inner_attributes(p)
    items = _items(p)
    return n.Mod(start, p.last_end(), docs, attributes, visibility, name, items)


def _items(p: Cursor) -> list[n.Item]:
    """The rest of an `impl` or a `mod`, after its `{`."""
    items: list[n.Item] = []
    while p.kinds[p.pos] not in ENDS_A_SEQUENCE:
        if not _at_item(p):
            p.expected("an item")
            p.skip_tree()
            p.skip_line(*ITEM_KEYWORDS)
        elif item := _item(p):
            items.append(item)
    p.expect("}")
    return items


def _use_tree(p: Cursor) -> n.UseTree:
    p.enter()
    start = p.starts[p.pos]
    is_global = p.eat("::")
    segments: list[n.Name] = []
    is_wildcard, group, alias = False, None, None
    while True:
        if p.eat("*"):
            is_wildcard = True
        elif p.eat("{"):
            group = p.separated("}", _use_tree)
        else:
            segments.append(parse_segment(p))
            if p.eat("::"):
                continue
            alias = p.name() if p.eat("as") else None
        break
    p.depth -= 1
    start = min(start, segments[0].start) if segments else start
    return n.UseTree(start, p.last_end(), is_global, segments, is_wildcard, group, alias)
