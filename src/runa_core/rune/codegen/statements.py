"""Blocks and their statements."""

from __future__ import annotations

from collections.abc import Sequence

from runa_core.rune.codegen import patterns, templates
from runa_core.rune.codegen.branching import header_end
from runa_core.rune.codegen.emitter import Emitter, lowers, lowers_into
from runa_core.rune.codegen.jumps import breakable
from runa_core.rune.codegen.operands import UNIT, Destination, Operand, Sink
from runa_core.rune.syntax import nodes as n


def sequence(
    e: Emitter, statements: Sequence[n.Stmt], tail: n.Expr | None, destination: Destination
) -> None:
    scope = e.scope
    for statement in statements:
        with e.statement():
            if type(statement) is n.Let:
                e.safepoint(statement, "statement", _end(statement, statement.value))
                _let(e, statement.pattern, statement.value)
            elif type(statement) is n.ExprStmt:
                e.safepoint(statement, "statement", _end(statement, statement.expr))
                e.into(statement.expr, Sink.DISCARD)
    if tail is None:
        e.deliver_unit(destination)
    else:
        with e.statement():
            e.safepoint(tail, "tail", header_end(tail))
            e.into(tail, destination)
    e.scope = scope


def _end(statement: n.Stmt, value: n.Expr) -> int:
    end = header_end(value)
    return statement.end if end == value.end else end


def _let(e: Emitter, pattern: n.Pattern, value: n.Expr) -> None:
    variable = patterns.variable_of(e, pattern)
    if variable:
        e.into(value, e.local(variable))
        e.declare(variable)
    else:
        patterns.destructure(e, pattern, e.named(e.value(value)))


@lowers(n.LetExpr)
def _let_expression(e: Emitter, node: n.LetExpr) -> Operand:
    _let(e, node.pattern, node.value)
    return UNIT


@lowers_into(n.Block)
def _block(e: Emitter, node: n.Block, destination: Destination) -> None:
    if node.label is None:
        sequence(e, node.statements, node.tail, destination)
        return
    with breakable(e, node, destination) as result:
        with e.nested() as body:
            sequence(e, node.statements, node.tail, result)
            e.emit("break")
        e.statements.append(templates.forever(body, e.line))


@lowers_into(n.ConstBlock)
def _const_block(e: Emitter, node: n.ConstBlock, destination: Destination) -> None:
    e.into(node.body, destination)
