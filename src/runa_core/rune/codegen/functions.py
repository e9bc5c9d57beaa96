"""Whole bodies: functions, closures, async blocks, constants and scripts."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from runa_core.rune.analysis.model import Body, Variable
from runa_core.rune.codegen import fuel, patterns, templates
from runa_core.rune.codegen.calls import deferring_class
from runa_core.rune.codegen.emitter import Emitter, lowers
from runa_core.rune.codegen.operands import Operand, Sink
from runa_core.rune.codegen.statements import sequence
from runa_core.rune.codegen.templates import NO_LINE, constant
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.frames import DEPTH
from runa_core.rune.vm.limits import MAX_CALL_DEPTH
from runa_core.rune.vm.values import Function

_NESTED_CLOSURES = 32
"""A function's further closures are defined outside it, which keeps compiling linear: for each
inner function, Python copies the set of the outer one's names."""


def write_function(
    e: Emitter,
    python_name: str,
    parameters: Sequence[n.Pattern],
    given: Sequence[Variable],
    code: n.Expr | n.File,
) -> ast.FunctionDef:
    """`def python_name(depth, *parameters, *given)`, through an emitter that is fresh."""
    e.linker.functions.append(e.info)
    for variable in given:
        e.declare(variable)
    names = [_parameter(e, pattern) for pattern in parameters]
    names += [e.local(variable).id for variable in given]
    e.at(e.body.node, end=code.start if code is not e.body.node else None)
    entry_line = e.line
    if isinstance(code, n.File) or (type(code) is n.Block and code.label is None):
        sequence(e, code.statements, code.tail, Sink.RETURN)
    else:
        sequence(e, [], code, Sink.RETURN)
    fuel.plan(e.points, e.linker)
    prologue = [templates.nonlocals(["fuel"])]
    if e.body.is_generator:
        prologue.append(templates.statement("depth = (yield)[0]", entry_line, {}))
    if e.makes_calls:
        check = f"if depth > {MAX_CALL_DEPTH}: overflow_stack()"
        prologue.append(templates.statement(check, entry_line, {}))
    for shared in sorted(e.shared.keys() - {"fuel", DEPTH, *names}):
        target = templates.stored(templates.name(shared))
        prologue.append(templates.assign(target, constant(None), entry_line))
    return templates.function(python_name, [DEPTH, *names], [], prologue + e.statements, entry_line)


def _parameter(e: Emitter, pattern: n.Pattern) -> str:
    variable = patterns.variable_of(e, pattern)
    if variable:
        e.declare(variable)
        return e.local(variable).id
    whole = e.linker.fresh("p")
    patterns.destructure(e, pattern, Operand(whole))
    return whole.id


def write_starter(python_name: str, body: ast.FunctionDef, kind: ast.Name) -> ast.FunctionDef:
    """A function like `body` that only makes the future, generator or stream which will run it."""
    parameters = [argument.arg for argument in body.args.args]
    holes: dict[str, templates.Hole] = {
        "kind": kind,
        "code": templates.name(body.name),
        "given": [templates.name(parameter) for parameter in parameters[1:]],
    }
    start = templates.statement("return kind(code, *given)", NO_LINE, holes)
    return templates.function(python_name, parameters, [], [start], NO_LINE)


def _write_inner(
    e: Emitter, node: n.Closure | n.AsyncBlock, parameters: Sequence[n.Pattern]
) -> tuple[Body, ast.FunctionDef, list[ast.expr]]:
    body = e.resolution.bodies[node]
    name = f"{e.info.name}::{{{body.kind}}}"
    inner = Emitter(e.linker, e.resolution, e.inferred, body, name, e.info)
    captures = list(body.captures)
    function = write_function(inner, e.linker.fresh("c").id, parameters, captures, node.body)
    e.at(node)
    # An actor shares what it moves, since its state may hold the value and has to be committed.
    is_moved = node.is_move and not e.linker.analysis.entry("handle")
    taken = "moved(variable)" if is_moved else "variable"
    return body, function, [e.code(taken, variable=e.local(variable)) for variable in captures]


@lowers(n.AsyncBlock)
def _async_block(e: Emitter, node: n.AsyncBlock) -> Operand:
    body, function, captured = _write_inner(e, node, ())
    e.linker.define(function)
    kind, code = deferring_class(body), templates.name(function.name)
    assert kind
    return Operand(e.code("kind(code, *given)", kind=kind, code=code, given=captured))


@lowers(n.Closure)
def _closure(e: Emitter, node: n.Closure) -> Operand:
    """Captures are default arguments: copied now, and fresh again at every call."""
    body, function, captured = _write_inner(e, node, node.params)
    if kind := deferring_class(body):
        e.linker.define(function)
        function = write_starter(e.linker.fresh("c").id, function, kind)
    code: ast.expr = templates.name(function.name)
    e.closure_count += 1
    if e.closure_count <= _NESTED_CLOSURES:
        function.args.defaults = captured
        e.statements.append(function)
    else:
        e.linker.define(function)
        code = e.code("with_captures(code, *captured)", code=code, captured=captured)
    names = tuple(variable.name for variable in body.captures)
    about = [len(node.params), f"{e.info.name}::{{closure}}", names]
    arguments: list[ast.expr] = [code, *map(constant, about)]
    return Operand(e.code("Function(*arguments)", arguments=arguments), Function)
