"""Branches, loops, closures and jumps."""

from collections.abc import Callable
from typing import TypeVar

from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.cursor import Cursor
from runa_core.rune.syntax.expressions import (
    missing_expression,
    parse_expression,
    parse_operators,
    parse_optional_expression,
    parse_postfix,
    parse_primary,
)
from runa_core.rune.syntax.patterns import parse_parameter, parse_pattern

_Arm = TypeVar("_Arm", n.MatchArm, n.SelectArm)

BLOCK_LIKE = frozenset(
    (n.Block, n.AsyncBlock, n.ConstBlock, n.If, n.Match, n.Select, n.While, n.Loop, n.For)
)
ENDS_A_SEQUENCE = frozenset(("}", "EOF", "EXPANDED", "CLOSE"))
_BLOCK_STARTS = frozenset(
    ("{", "if", "match", "select", "while", "loop", "for", "LABEL", "async", "const")
)
_STARTS_OR_CONTINUES = frozenset(("(", "[", "-", "|", "||"))

_NOT_IN_PATTERNS = {
    "|": "give each its own arm",
    **dict.fromkeys(("..", "..=", "@"), "bind a name, and test it in an `if` guard"),
}


def parse_leading_expression(p: Cursor) -> n.Expr:
    """The expression of a statement or an arm, where a block needs no separator after it."""
    if p.kinds[p.pos] not in _BLOCK_STARTS:
        return parse_expression(p)
    value = parse_primary(p, True)
    if p.kinds[p.pos] in _STARTS_OR_CONTINUES and p.on_new_line():
        return value
    return parse_operators(p, parse_postfix(p, value, True), 1, True)


def parse_control(p: Cursor, braces: bool) -> n.Expr:
    kind, start = p.kinds[p.pos], p.starts[p.pos]
    match kind:
        case "if":
            return _if(p, start)
        case "{" | "while" | "loop" | "for":
            return _loop_or_block(p, start, None)
        case "LABEL":
            label = _label(p)
            p.expect(":")
            return _loop_or_block(p, start, label)
        case "async" | "move" | "|" | "||":
            return _closure_or_async_block(p, start, braces)
    p.pos += 1
    match kind:
        case "match":
            subject = parse_expression(p, False)
            arms = _arms(p, _match_arm)
            return n.Match(start, p.last_end(), subject, arms)
        case "select":
            branches = _arms(p, _select_arm)
            return n.Select(start, p.last_end(), branches)
        case "let":
            pattern = parse_parameter(p)
            value = parse_expression(p, False) if p.expect("=") else missing_expression(p)
            return n.LetExpr(start, value.end, pattern, value)
        case "const":
            body = p.grammar.block(p)
            return n.ConstBlock(start, body.end, body)
    return _jump(p, kind, start, braces)


def _jump(p: Cursor, kind: str, start: int, braces: bool) -> n.Expr:
    label = _label(p) if kind in ("break", "continue") else None
    if kind == "continue":
        return n.Continue(start, p.last_end(), label)
    value = parse_optional_expression(p, braces)
    if kind == "break":
        return n.Break(start, p.last_end(), label, value)
    return (n.Return if kind == "return" else n.Yield)(start, p.last_end(), value)


def _label(p: Cursor) -> n.Name | None:
    pos = p.pos
    if not p.eat("LABEL"):
        return None
    return n.Name(p.starts[pos], p.ends[pos], p.texts[pos][1:])


def _if(p: Cursor, start: int) -> n.If:
    branches: list[n.IfBranch] = []
    while True:
        branch_start = p.starts[p.pos]
        p.pos += 1
        condition = _head(p)
        body = p.grammar.block(p)
        branches.append(n.IfBranch(branch_start, body.end, condition, body))
        if not p.eat("else"):
            return n.If(start, body.end, branches, None)
        if p.kinds[p.pos] != "if":
            otherwise = p.grammar.block(p)
            return n.If(start, otherwise.end, branches, otherwise)


def _head(p: Cursor) -> n.Expr:
    """What stands between a keyword and its block."""
    value = parse_expression(p, False)
    if p.kinds[p.pos] != "{":
        p.expected("`{`")
        p.skip_line("{", ";")
    return value


def _loop_or_block(p: Cursor, start: int, label: n.Name | None) -> n.Expr:
    if p.eat("while"):
        condition = _head(p)
        body = p.grammar.block(p)
        return n.While(start, body.end, label, condition, body)
    if p.eat("for"):
        pattern = parse_pattern(p)
        p.expect("in")
        iterable = _head(p)
        body = p.grammar.block(p)
        return n.For(start, body.end, label, pattern, iterable, body)
    if p.eat("loop"):
        body = p.grammar.block(p)
        return n.Loop(start, body.end, label, body)
    body = p.grammar.block(p)
    body.start, body.label = start, label
    return body


def _closure_or_async_block(p: Cursor, start: int, braces: bool) -> n.Expr:
    is_async, is_move = p.eat("async"), p.eat("move")
    if is_async and p.kinds[p.pos] == "{":
        block = p.grammar.block(p)
        return n.AsyncBlock(start, block.end, is_move, block)
    params: list[n.Pattern] = []
    if p.eat("|"):
        params = p.separated("|", parse_parameter)
    elif not p.eat("||"):
        p.expected("a closure or a block" if is_async else "a closure")
        return n.ErrorExpr(start, p.last_end())
    body = parse_expression(p, braces)
    return n.Closure(start, body.end, is_async, is_move, params, body)


def _arms(p: Cursor, arm: Callable[[Cursor], _Arm]) -> list[_Arm]:
    arms: list[_Arm] = []
    if not p.expect("{"):
        return arms
    while p.kinds[p.pos] not in ENDS_A_SEQUENCE:
        before = p.pos
        arms.append(arm(p))
        if p.eat(",") or p.kinds[p.pos] == "}":
            continue
        if type(arms[-1].body) not in BLOCK_LIKE:
            p.expected("`,` or `}`")
            p.skip_line(",")
            p.eat(",")
        if p.pos == before:
            p.skip_tree()
    p.expect("}")
    return arms


def _arm_body(p: Cursor) -> n.Expr:
    if not p.expect("=>"):
        p.skip_line("=>", ",")
        if not p.eat("=>"):
            return n.ErrorExpr(p.last_end(), p.last_end())
    return parse_leading_expression(p)


def _match_arm(p: Cursor) -> n.MatchArm:
    pattern = parse_pattern(p)
    while advice := _NOT_IN_PATTERNS.get(kind := p.kinds[p.pos]):
        p.pos += 1
        p.unsupported(f"Rune has no `{kind}` in patterns; {advice}", p.pos - 1)
        parse_pattern(p)
    guard = parse_expression(p) if p.eat("if") else None
    body = _arm_body(p)
    return n.MatchArm(pattern.start, body.end, pattern, guard, body)


def _select_arm(p: Cursor) -> n.SelectArm:
    start = p.starts[p.pos]
    if p.eat("default"):
        body = _arm_body(p)
        return n.SelectArm(start, body.end, None, None, body)
    pattern = parse_pattern(p)
    p.expect("=")
    future = parse_expression(p)
    body = _arm_body(p)
    return n.SelectArm(pattern.start, body.end, pattern, future, body)
