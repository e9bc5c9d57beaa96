"""`if`, `match`, `select`, the lazy operators and `?`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from runa_core.rune.codegen import patterns, templates
from runa_core.rune.codegen.emitter import Emitter, lowers, lowers_into
from runa_core.rune.codegen.fuel import Point
from runa_core.rune.codegen.jumps import return_value
from runa_core.rune.codegen.methods import option_contents
from runa_core.rune.codegen.operands import Destination, Operand
from runa_core.rune.codegen.templates import constant
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.limits import NATIVE_CALL_DEPTH

_MAX_NESTED_CASES = 12

Action = Callable[[], None]


class Test(NamedTuple):
    """A Python condition, and what binds the variables once it holds."""

    code: ast.expr
    bind: Action = lambda: None


class Case(NamedTuple):
    test: Callable[[], Test]
    body: Action


def fork(e: Emitter, test: ast.expr, then: Action, otherwise: Action = lambda: None) -> None:
    """Emit a Python `if`, and keep track of the fuel's path through it."""
    origin, was_reachable, line = e.point, e.reachable, e.line
    bodies: list[list[ast.stmt]] = []
    ends: list[Point] = []
    for action in (then, otherwise):
        e.reachable = was_reachable
        e.follow(origin)
        with e.nested() as body:
            action()
        bodies.append(body)
        if e.reachable:
            ends.append(e.point or e.follow())
            ends[-1].ends = body
    e.statements.append(templates.branch(test, bodies[0], bodies[1], line))
    e.reachable = bool(ends)
    e.follow(*ends)
    e.resume_at(line)


def test_of(e: Emitter, condition: n.Expr) -> Test:
    if type(condition) is not n.LetExpr:
        return Test(e.condition(condition))
    return _subject(e, condition.value, [condition.pattern])(condition.pattern)


def _subject(e: Emitter, node: n.Expr, wanted: list[n.Pattern]) -> Callable[[n.Pattern], Test]:
    """Evaluate it, and give what tests it against one of the patterns."""
    is_enough = all(patterns.is_about_contents(e, pattern) for pattern in wanted)
    if is_enough and (contents := option_contents(e, node)):
        return lambda pattern: Test(*patterns.match_contents(e, pattern, contents))
    subject = e.named(e.value(node))
    return lambda pattern: Test(*patterns.match(e, pattern, subject))


def _guarded(e: Emitter, test: Test, guard: n.Expr) -> Test:
    """Bind the variables and evaluate the guard now, since that may take statements."""
    holds, outer = e.temporary(), e.scope
    inner = outer

    def check() -> None:
        nonlocal inner
        test.bind()
        inner = e.scope
        value = e.value(guard)
        if value.type is bool:
            e.emit("holds = True if value else False", holds=holds, value=value.code)
        else:  # unlike `if`, a guard takes anything but `false` as true
            e.emit("holds = value is not False", holds=holds, value=e.named(value).code)

    def enter() -> None:
        e.scope = inner

    fork(e, test.code, check, partial(e.emit, "holds = False", holds=holds))
    return Test(holds, enter)


def choose(e: Emitter, cases: Sequence[Case], otherwise: Action) -> None:
    """Run the first case that holds.

    Cases nest as `if` and `else`. Before that gets deep, the rest continue as a sibling under a
    flag.
    """
    if len(cases) <= _MAX_NESTED_CASES:
        _nest(e, cases, lambda: None, otherwise)
        return
    undecided = e.temporary()
    decide = partial(e.emit, "flag = False", flag=undecided)
    e.emit("flag = True", flag=undecided)
    for start in range(0, len(cases), _MAX_NESTED_CASES):
        end = start + _MAX_NESTED_CASES
        last = otherwise if end >= len(cases) else lambda: None
        fork(e, undecided, partial(_nest, e, cases[start:end], decide, last))


def _nest(e: Emitter, cases: Sequence[Case], decide: Action, otherwise: Action) -> None:
    if not cases:
        otherwise()
        return

    def chosen() -> None:
        test.bind()
        decide()
        cases[0].body()

    with e.statement():
        test = cases[0].test()
        fork(e, test.code, chosen, partial(_nest, e, cases[1:], decide, otherwise))


@lowers_into(n.If)
def _if(e: Emitter, node: n.If, destination: Destination) -> None:
    def test(branch: n.IfBranch) -> Test:
        if branch is not node.branches[0]:
            e.safepoint(branch, "test", branch.condition.end)
        return test_of(e, branch.condition)

    def otherwise() -> None:
        if node.otherwise:
            e.into(node.otherwise, destination)
        else:
            e.deliver_unit(destination)

    cases = [Case(partial(test, b), partial(e.into, b.body, destination)) for b in node.branches]
    choose(e, cases, otherwise)


def _arm(e: Emitter, arm: n.MatchArm | n.SelectArm, destination: Destination) -> None:
    with e.statement():
        e.safepoint(arm, "arm", header_end(arm.body))
        e.into(arm.body, destination)


def header_end(node: n.Expr) -> int:
    """Where an instruction's span ends: before any block, which has instructions of its own."""
    match node:
        case n.If(branches=[first, *_]):
            return first.condition.end
        case n.Match(subject=head) | n.While(condition=head) | n.For(iterable=head):
            return head.end
        case n.Loop(body=block) | (n.Block() as block):
            return block.start + 1
    return node.end


@lowers_into(n.Match)
def _match(e: Emitter, node: n.Match, destination: Destination) -> None:
    test_against = _subject(e, node.subject, [arm.pattern for arm in node.arms])

    def test(arm: n.MatchArm) -> Test:
        matches = test_against(arm.pattern)
        return _guarded(e, matches, arm.guard) if arm.guard else matches

    def unmatched() -> None:
        e.rarely()
        e.deliver_unit(destination)

    cases = [Case(partial(test, arm), partial(_arm, e, arm, destination)) for arm in node.arms]
    choose(e, cases, unmatched)


@lowers_into(n.Select)
def _select(e: Emitter, node: n.Select, destination: Destination) -> None:
    waiting = [arm for arm in node.arms if arm.future]
    futures = e.operands([arm.future for arm in waiting if arm.future])
    chosen, value = e.temporary(), e.temporary()

    def test(arm: n.SelectArm) -> Test:
        position = constant(waiting.index(arm) if arm.pattern else -1)
        is_chosen = e.code("chosen == position", chosen=chosen, position=position)
        if arm.pattern is None:
            return Test(is_chosen)
        matches, bind = patterns.match(e, arm.pattern, Operand(value))
        return Test(templates.all_of([is_chosen, matches], e.line), bind)

    e.calls()
    with e.nested() as attempt:  # a value that its arm's pattern refuses is passed over
        e.at(node)
        call = f"chosen, value = select(depth + {NATIVE_CALL_DEPTH}, [*futures])"
        e.emit(call, chosen=chosen, value=value, futures=[future.code for future in futures])
        e.emit("if chosen < 0: break", chosen=chosen)
        for arm in waiting:
            e.emit("if accepted: break", accepted=test(arm).code)
    e.statements.append(templates.forever(attempt, e.line))
    cases = [Case(partial(test, arm), partial(_arm, e, arm, destination)) for arm in node.arms]
    choose(e, cases, partial(e.deliver_unit, destination))


def lazy(e: Emitter, node: n.Binary) -> Operand:
    """`&&` stops only at `false`, and `||` only at `true`."""
    result, left = e.temporary(), e.value(node.left)
    types, last = [left.type], node.op == "||"

    def right() -> None:
        operand = e.value(node.right)
        types.append(operand.type)
        if operand.type is bool:  # CPython compares faster for a jump than for a value
            operand = Operand(e.code("True if value else False", value=operand.code))
        e.deliver(operand, result)

    if left.type is bool:
        goes_on = e.code("not left" if last else "left", left=left.code)
    else:
        goes_on = e.code(f"left is not {last}", left=e.named(left).code)
    fork(e, goes_on, right, partial(e.deliver, Operand(constant(last)), result))
    return Operand(result, bool if types == [bool, bool] else None)


@lowers(n.Try)
def _try(e: Emitter, node: n.Try) -> Operand:
    tried = e.named(e.value(node.value))
    e.at(node)
    leaves = "type(tried) is not Ok and type(tried) is not Some and returns_early(tried)"
    fork(e, e.code(leaves, tried=tried.code), partial(return_value, e, tried))
    e.at(node)
    return Operand(e.code("tried.value", tried=tried.code))
