"""Calls of functions, `.await` and `yield`."""

from __future__ import annotations

import ast

from runa_core.rune.analysis.model import Body, FunctionDef
from runa_core.rune.analysis.natives import Native
from runa_core.rune.codegen import templates
from runa_core.rune.codegen.construction import instantiate
from runa_core.rune.codegen.emitter import Emitter, lowers
from runa_core.rune.codegen.operands import UNIT, Operand
from runa_core.rune.codegen.templates import constant
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.functions import VARIADIC
from runa_core.rune.vm.library import NativeFunction


def deferring_class(body: Body) -> ast.Name | None:
    """What calling a body gives, if that does not run it."""
    if body.is_generator:
        return templates.name("Stream" if body.is_async else "Generator")
    return templates.name("Future") if body.is_async else None


def _codes(operands: list[Operand]) -> list[ast.expr]:
    return [operand.code for operand in operands]


def _written_callee(e: Emitter, node: n.Expr) -> FunctionDef | None:
    if type(node) is n.Call and type(node.callee) is n.Path:
        target = e.resolution.targets[node.callee]
        if isinstance(target, FunctionDef) and len(target.node.params) == len(node.args):
            return target
    return None


def _call_written(e: Emitter, node: n.Call, function: FunctionDef, awaited: bool) -> Operand:
    body, code = e.linker.analysis.bodies[function.node], e.linker.code(function)
    arguments = _codes(e.operands(node.args))
    deferred = deferring_class(body)
    if deferred and not awaited:
        return Operand(e.code("kind(code, *given)", kind=deferred, code=code, given=arguments))
    e.calls()
    e.at(node)
    call = e.code("code(depth + 1, *given)", code=code, given=arguments)
    return Operand(call, e.inferred.get(body))


@lowers(n.Call)
def _call(e: Emitter, node: n.Call) -> Operand:
    if function := _written_callee(e, node):
        return _call_written(e, node, function, awaited=False)
    target = e.resolution.targets[node.callee] if type(node.callee) is n.Path else None
    shape = target and e.linker.types.shape(target)
    if shape and shape.form == "tuple" and len(shape.slots) == len(node.args):
        return instantiate(e, shape, zip(shape.slots, _codes(e.operands(node.args)), strict=True))
    callee, arguments = e.operand(node.callee).code, _codes(e.operands(node.args))
    e.calls()
    e.at(node)
    if isinstance(target, Native) and _is_plain(target.entry, len(arguments)):
        assert isinstance(target.entry, NativeFunction)
        native = e.linker.refer(target.entry.function)
        return Operand(e.code("native(*given)", native=native, given=arguments))
    code = e.code(
        "f.code if type(f) is Function and f.arity == count else callback(f, count)",
        f=e.named(Operand(callee)).code,
        count=constant(len(arguments)),
    )
    return Operand(e.code("code(depth + 1, *given)", code=code, given=arguments))


def _is_plain(entry: object, argument_count: int) -> bool:
    return (
        isinstance(entry, NativeFunction)
        and not (entry.receiver or entry.takes_depth or entry.takes_generic)
        and entry.arity in (argument_count, VARIADIC)
    )


@lowers(n.Await)
def _await(e: Emitter, node: n.Await) -> Operand:
    function = _written_callee(e, node.value)
    body = function and e.linker.analysis.bodies[function.node]
    if function and body and body.is_async and not body.is_generator:
        assert isinstance(node.value, n.Call)
        return _call_written(e, node.value, function, awaited=True)
    future = e.operand(node.value)
    e.calls()
    e.at(node)
    return Operand(e.code("as_future(future).wait(depth)", future=future.code))


@lowers(n.Yield)
def _yield(e: Emitter, node: n.Yield) -> Operand:
    value = e.operand(node.value) if node.value else UNIT
    received = e.temporary()
    e.calls()
    e.at(node)
    e.emit("received = yield value", received=received, value=value.code)
    e.emit("if received is not None: depth, received = received", received=received)
    return Operand(received)
