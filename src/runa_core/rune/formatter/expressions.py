"""The layout of expressions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from runa_core.rune.formatter.lists import (
    compact,
    compact_to,
    has_line_comment,
    index_at,
    is_wide,
    needs_lines,
    object_head,
    on_lines,
    on_one_line,
    write_pattern,
)
from runa_core.rune.formatter.writer import Writer
from runa_core.rune.syntax import nodes as n


class _Link(NamedTuple):
    """One step of a chain. A method call is two: its name, and its arguments."""

    node: n.Expr
    is_member: bool
    args: list[n.Expr] | None = None


def write_expression(w: Writer, value: n.Expr) -> None:
    match value:
        case n.Path() | n.Lit():
            compact(w, value)
        case (
            n.Call() | n.MethodCall() | n.Field() | n.TupleField() | n.Index() | n.Try() | n.Await()
        ):
            _chain(w, value)
        case (
            n.Binary(left=left, right=right)
            | n.Assign(target=left, value=right)
            | n.TypeOp(value=left, type=right)
        ):
            write_expression(w, left)
            w.space()
            _keywords_before(w, right)
            write_expression(w, right)
        case n.Unary():
            w.token()
            write_expression(w, value.operand)
        case n.Range():
            if value.low:
                write_expression(w, value.low)
            w.token()
            if value.high:
                write_expression(w, value.high)
        case n.Group():
            on_one_line(w, [value.inner], write_expression)
        case n.TupleExpr() if has_line_comment(w, value.items, value.end):
            on_lines(w, value.items, write_expression)
        case n.TupleExpr():
            on_one_line(w, value.items, write_expression, is_tuple=True)
        case n.VecExpr():
            _list(w, value.items, value.end)
        case n.ObjectExpr():
            _object(w, value)
        case n.Template():
            w.verbatim(value.end)
        case n.MacroCall() if w.kind == "#":
            w.verbatim(value.end)
        case n.MacroCall():
            _macro_call(w, value)
        case _:
            _control(w, value)


def _keywords_before(w: Writer, node: n.Node) -> None:
    while w.offset < node.start:
        w.keyword()


def _list(w: Writer, items: list[n.Expr], end: int) -> None:
    if needs_lines(w, items, w.offset, end):
        on_lines(w, items, write_expression)
    else:
        on_one_line(w, items, write_expression)


def _object(w: Writer, value: n.ObjectExpr) -> None:
    object_head(w, value.path)
    if needs_lines(w, value.entries, value.start, value.end):
        on_lines(w, value.entries, _field_init)
    else:
        on_one_line(w, value.entries, _field_init, padded=True)


def _field_init(w: Writer, entry: n.FieldInit) -> None:
    w.token()
    if not entry.shorthand:
        w.keyword()
        write_expression(w, entry.value)


def _macro_call(w: Writer, call: n.MacroCall) -> None:
    """The reference takes the input for plain tokens, and tidies only around commas."""
    compact(w, call.path)
    w.token()
    closer = index_at(w, call.end) - 1
    if any(any(w.tokens.comments_before(i)) for i in range(w.pos + 1, closer + 1)):
        w.verbatim(call.end)
    elif w.kind == "{" and w.pos + 1 < closer:
        w.open_lines()
        _macro_input(w, closer, w.line)
        w.close_lines()
    else:
        w.token()
        _macro_input(w, closer, w.space)
        w.token()


def _macro_input(w: Writer, closer: int, after_comma: Callable[[], None]) -> None:
    open_templates = 0
    starts_argument = True
    while w.pos < closer:
        is_comma = w.kind == "," and not open_templates
        open_templates += (w.kind == "OPEN") - (w.kind == "CLOSE")
        if starts_argument or is_comma:
            w.token()
        else:
            w.token_as_spaced()
        if is_comma:
            after_comma()
        starts_argument = is_comma


# Chains


def _chain(w: Writer, whole: n.Expr) -> None:
    head, links = _links(whole)
    write_expression(w, head)
    broken = _is_broken(w, whole, head, links)
    w.indent += broken
    for link in links:
        if link.args is not None:
            _list(w, link.args, link.node.end)
        elif isinstance(link.node, n.Index):
            on_one_line(w, [link.node.index], write_expression)
        elif w.offset < link.node.end:  # `.0.1` is two links, written as one
            if broken and link.is_member:
                w.line()
            compact_to(w, _member_end(w, link.node))
    w.indent -= broken


def _member_end(w: Writer, node: n.Expr) -> int:
    if isinstance(node, n.MethodCall):
        return _parenthesis_after(w, node.name.end)
    return node.end


def _parenthesis_after(w: Writer, offset: int) -> int:
    return w.tokens.starts[w.tokens.kinds.index("(", index_at(w, offset))]


def _is_broken(w: Writer, whole: n.Expr, head: n.Expr, links: list[_Link]) -> bool:
    """A wide chain takes a line for each member, unless its only call can take the lines."""
    if not is_wide(w, whole.start, whole.end):
        return False
    call = next((i for i, link in enumerate(links) if link.args is not None), None)
    match None if call is None else links[call].node:
        case n.MethodCall(name=before) | n.Call(callee=before):
            lead_end = before.end
        case _:
            lead_end = head.end
    later = links[(call or 0) + 1 :]
    return is_wide(w, head.start, lead_end) or any(link.is_member for link in later)


# Control flow


def _control(w: Writer, value: n.Expr) -> None:
    if w.kind == "LABEL":
        w.token()
        w.keyword()
    match value:
        case n.Block():
            _block_value(w, value)
        case n.AsyncBlock() | n.ConstBlock():
            _keywords_before(w, value.body)
            _block_value(w, value.body)
        case n.Closure():
            _closure(w, value)
        case n.LetExpr():
            write_binding(w, value.pattern, value.value)
        case n.If():
            _if(w, value)
        case n.Match():
            w.keyword()
            write_expression(w, value.subject)
            _arms(w, value.arms)
        case n.Select():
            w.token()
            _arms(w, value.arms)
        case n.While():
            _headed_block(w, value.condition, value.body)
        case n.For():
            write_binding(w, value.pattern, value.iterable)
            w.space()
            w.write_block(w, value.body)
        case n.Loop():
            w.keyword()
            w.write_block(w, value.body)
        case _:
            _jump(w, value)


def _jump(w: Writer, jump: n.Expr) -> None:
    w.token()
    for part in n.children(jump):
        w.space()
        if isinstance(part, n.Expr):
            write_expression(w, part)
        else:
            w.token()


def write_binding(w: Writer, pattern: n.Pattern, value: n.Expr) -> None:
    """`let pattern = value` or `for pattern in value`"""
    w.keyword()
    write_pattern(w, pattern)
    w.operator()
    write_expression(w, value)


def _block_value(w: Writer, block: n.Block) -> None:
    if block.statements or block.tail or has_line_comment(w, [], block.end):
        w.write_block(w, block)
    else:
        on_one_line(w, [], write_expression)


def _headed_block(w: Writer, head: n.Expr, body: n.Block) -> None:
    _keywords_before(w, head)
    write_expression(w, head)
    w.space()
    w.write_block(w, body)


def _if(w: Writer, value: n.If) -> None:
    for index, branch in enumerate(value.branches):
        if index:
            w.space()
        _headed_block(w, branch.condition, branch.body)
    if value.otherwise:
        w.operator()
        w.write_block(w, value.otherwise)


def _closure(w: Writer, closure: n.Closure) -> None:
    while w.kind in ("async", "move"):
        w.keyword()
    if w.kind == "||":
        w.token()
    else:
        on_one_line(w, closure.params, write_pattern)
    w.space()
    write_expression(w, closure.body)


def _arms(w: Writer, arms: Sequence[n.MatchArm | n.SelectArm]) -> None:
    w.space()
    if not arms:
        on_one_line(w, [], write_expression)
        return
    w.open_lines()
    for arm in arms:
        w.line()
        if arm.pattern:
            write_pattern(w, arm.pattern)
        else:
            w.token()
        if middle := arm.guard if isinstance(arm, n.MatchArm) else arm.future:
            w.operator()
            write_expression(w, middle)
        w.operator()
        write_expression(w, arm.body)
        # With no comma, the reference would take such an arm for more of the block.
        ambiguous = w.tokens.kinds[w.pos + (w.kind == ",")] in ("(", "[", "-")
        if isinstance(arm.body, n.Block | n.AsyncBlock | n.ConstBlock) and not ambiguous:
            w.drop_comma()
        else:
            w.comma()
    w.close_lines()


def _links(value: n.Expr) -> tuple[n.Expr, list[_Link]]:
    links: list[_Link] = []
    while True:
        match value:
            case n.MethodCall(receiver=inner):
                links += (_Link(value, False, value.args), _Link(value, True))
            case n.Call(callee=inner):
                links.append(_Link(value, False, value.args))
            case n.Field(target=inner) | n.TupleField(target=inner) | n.Await(value=inner):
                links.append(_Link(value, True))
            case n.Index(target=inner) | n.Try(value=inner):
                links.append(_Link(value, False))
            case _:
                return value, links[::-1]
        value = inner
