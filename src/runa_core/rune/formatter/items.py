"""The layout of files, statements and items."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from runa_core.rune.formatter.expressions import write_binding, write_expression
from runa_core.rune.formatter.lists import (
    compact,
    compact_to,
    has_line_comment,
    on_lines,
    on_one_line,
    write_pattern,
)
from runa_core.rune.formatter.writer import Writer
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.control import BLOCK_LIKE

_N = TypeVar("_N", bound=n.Node)
_SKIP = "runefmt::skip"


def write_file(w: Writer, file: n.File) -> str:
    w.line()
    _sequence(w, _contents(file))
    return w.finish()


def write_block(w: Writer, block: n.Block) -> None:
    _braced(w, _contents(block))


def _braced(w: Writer, contents: Sequence[n.Node]) -> None:
    w.open_lines()
    _sequence(w, contents)
    w.close_lines()


def _sequence(w: Writer, contents: Sequence[n.Node]) -> None:
    while w.kind == "#" and w.tokens.kinds[w.pos + 1] == "!":
        _attribute(w)
    for index, node in enumerate(contents):
        if index:
            w.line(2 if _stand_apart(contents[index - 1], node) else 1)
        match node:
            case n.Let():
                write_binding(w, node.pattern, node.value)
            case n.ExprStmt():
                write_expression(w, node.expr)
            case n.Expr():
                write_expression(w, node)
            case n.Item():
                _item(w, node)
        if w.kind == ";":
            w.token()


def _attribute(w: Writer) -> None:
    kinds = w.tokens.kinds
    last, depth = kinds.index("[", w.pos), 1
    while depth:
        last += 1
        depth += (kinds[last] in ("(", "[", "{")) - (kinds[last] in (")", "]", "}"))
    w.verbatim(w.tokens.ends[last])
    w.line()


def _item(w: Writer, item: n.Item) -> None:
    for attribute in item.attributes:
        w.verbatim(attribute.end)
        w.line()
    if any(attribute.name == _SKIP for attribute in item.attributes):
        w.verbatim(item.end)
        return
    if item.visibility != "private":
        compact_to(w, w.tokens.ends[w.pos + (0 if item.visibility == "pub" else 3)])
        w.space()
    while w.kind in ("const", "async", "fn", "struct", "enum", "impl", "mod", "use"):
        w.keyword()
    match item:
        case n.Fn():
            _function(w, item)
        case n.Struct():
            _record(w, item)
        case n.Enum():
            w.token()
            _members(w, item.variants, _record)
        case n.Impl():
            compact(w, item.path)
            w.space()
            _braced(w, item.functions)
        case n.Mod():
            w.token()
            if item.items is not None:
                w.space()
                _braced(w, item.items)
        case n.Const():
            w.token()
            w.operator()
            write_expression(w, item.value)
        case n.Use():
            _use_tree(w, item.tree)


def _function(w: Writer, function: n.Fn) -> None:
    w.token()
    _declarations(w, function.params, write_pattern, function.body.start)
    w.space()
    write_block(w, function.body)


def _declarations(
    w: Writer, elements: Sequence[_N], write: Callable[[Writer, _N], None], end: int
) -> None:
    """However many there are they share a line, unless they have comments of their own."""
    if has_line_comment(w, elements, end):
        on_lines(w, elements, write)
    else:
        on_one_line(w, elements, write)


def _record(w: Writer, record: n.Struct | n.Variant) -> None:
    w.token()
    if record.shape == "named":
        _members(w, record.members, compact)
    elif record.shape == "tuple":
        _declarations(w, record.members, compact, record.end)


def _members(w: Writer, members: Sequence[_N], write: Callable[[Writer, _N], None]) -> None:
    w.space()
    if members:
        on_lines(w, members, write)
    else:
        on_one_line(w, members, write)


def _use_tree(w: Writer, tree: n.UseTree) -> None:
    while w.offset < tree.end and w.kind not in ("{", "as"):
        w.token()
    match tree.group:
        case None if tree.alias:
            w.operator()
            w.token()
        case [only] if not only.is_global and w.tokens.kinds[w.pos + 1] != "self":
            w.drop()
            _use_tree(w, only)
            w.drop_comma()
            w.drop()
        case list(group):
            _declarations(w, group, _use_tree, tree.end)


def _contents(body: n.File | n.Block) -> list[n.Node]:
    return [*body.statements, body.tail] if body.tail else [*body.statements]


def _stand_apart(first: n.Node, second: n.Node) -> bool:
    """Whether a blank line goes between two statements that the source has on one line."""
    match first:
        case n.Let() | n.Const():
            return type(second) is not type(first)
        case n.ExprStmt():
            return type(first.expr) in BLOCK_LIKE
    return not isinstance(first, n.Use)
