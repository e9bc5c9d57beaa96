"""Literals, paths, and the expressions that build collections and structs."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from runa_core.rune.analysis.model import ConstDef, FunctionDef, Target, Variable
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.types import LITERAL_TYPES
from runa_core.rune.codegen import templates
from runa_core.rune.codegen.emitter import Emitter, lowers
from runa_core.rune.codegen.operands import UNIT, Operand
from runa_core.rune.codegen.templates import constant
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.dispatch import native_function
from runa_core.rune.vm.instances import Instance, Wrapper
from runa_core.rune.vm.library import NativeConstant, NativeFunction
from runa_core.rune.vm.ranges import RangeFull
from runa_core.rune.vm.types import RuneType, TypeValue
from runa_core.rune.vm.values import U64, Bytes, Char, Function, Obj, Str, Tuple, Vec

# The reference builds a tuple this short straight from its variables, after evaluating every item.
_SHORT_TUPLE = 4


@lowers(n.Lit)
def _literal(e: Emitter, node: n.Lit) -> Operand:
    kind, value = LITERAL_TYPES[node.kind], constant(node.value)
    if kind is Str:
        return e.boxed(Str, value, settled=True)
    if kind is Bytes:
        return Operand(e.code("Bytes(value)", value=value), Bytes)
    if kind is U64 or kind is Char:
        box = Char(node.value) if isinstance(node.value, str) else U64(int(node.value))
        return Operand(e.linker.refer(box), kind, raw=value)
    return Operand(value, kind)


@lowers(n.Group)
def _group(e: Emitter, node: n.Group) -> Operand:
    return e.value(node.inner)


@lowers(n.VecExpr)
def _vector(e: Emitter, node: n.VecExpr) -> Operand:
    items = [item.code for item in e.operands(node.items)]
    return Operand(e.code("Vec([*items])", items=items), Vec)


@lowers(n.TupleExpr)
def _tuple(e: Emitter, node: n.TupleExpr) -> Operand:
    if not node.items:
        return UNIT
    short = len(node.items) <= _SHORT_TUPLE
    items = [e.operand(item) for item in node.items] if short else e.operands(node.items)
    return Operand(e.code("Tuple([*items])", items=[item.code for item in items]), Tuple)


@lowers(n.ObjectExpr)
def _object(e: Emitter, node: n.ObjectExpr) -> Operand:
    keys = [entry.key.text for entry in node.entries]
    values = [value.code for value in e.operands([entry.value for entry in node.entries])]
    e.at(node)
    if node.path:
        target, fields = e.resolution.targets[node.path], dict(zip(keys, values, strict=True))
        if shape := e.linker.types.shape(target):
            return instantiate(e, shape, fields.items())
        bounds = [fields.get(bound, constant(None)) for bound in ("start", "end")]
        kind = e.linker.refer(e.linker.types.range_class(target))
        return Operand(e.code("kind(*bounds)", kind=kind, bounds=bounds))
    entries = ast.Dict([constant(key) for key in keys], values, lineno=e.line, col_offset=0)
    return Operand(e.code("Obj(entries)", entries=entries), Obj)


def instantiate(
    e: Emitter, shape: type[Instance], fields: Iterable[tuple[str, ast.expr]]
) -> Operand:
    if issubclass(shape, Wrapper):  # with no static type, since `take` makes a `Some` a `None`
        values = [value for _, value in fields]
        return Operand(e.code("shape(*values)", shape=e.linker.refer(shape), values=values))
    instance = e.store(Operand(e.code("shape()", shape=e.linker.refer(shape)), shape))
    for field, value in fields:
        if shape.field_types and not e.linker.optimize:  # inference has not seen this code
            e.emit("set_field(*given)", given=[instance.code, constant(field), value])
            continue
        slot = templates.attribute(instance.code, shape.slots[field], e.line, store=True)
        e.statements.append(templates.assign(slot, value, e.line))
    return instance


def generic_of(e: Emitter, generics: list[n.Path]) -> RuneType | None:
    return e.linker.types.rune_type(e.resolution.targets[generics[0]]) if generics else None


@lowers(n.Path)
def _path(e: Emitter, node: n.Path) -> Operand:
    target = e.resolution.targets[node]
    if isinstance(target, Variable):
        return Operand(e.local(target), e.inferred.get(target))
    if isinstance(target, ConstDef):
        return _constant(e, node, target)
    value = _item_value(e, node, target)
    if type(value) in (int, float):
        return Operand(constant(value), type(value))
    return Operand(e.linker.refer(value), type(value))


def _constant(e: Emitter, node: n.Path, definition: ConstDef) -> Operand:
    """Built anew at each use, since what it holds may be changed."""
    if type(definition.node.value) is n.Lit:
        return e.value(definition.node.value)
    e.calls()
    e.at(node)
    result = e.inferred.get(e.linker.analysis.bodies[definition.node])
    return Operand(e.code("build(depth + 1)", build=e.linker.code(definition)), result)


def _item_value(e: Emitter, node: n.Path, target: Target) -> object:
    if isinstance(target, FunctionDef):
        return e.linker.function_value(target)
    if isinstance(target, Native) and isinstance(target.entry, NativeConstant):
        return target.entry.value
    if isinstance(target, Native) and isinstance(target.entry, NativeFunction):
        return native_function(target.entry, generic_of(e, node.generics))
    if e.linker.types.range_class(target) is RangeFull:
        return RangeFull()
    shape = e.linker.types.shape(target)
    if shape and shape.form == "unit":
        return shape()
    if shape and shape.form == "tuple":
        return Function(lambda depth, *values: shape.of(values), len(shape.slots), shape.label)
    rune_type = shape.rune_type if shape else e.linker.types.rune_type(target)
    assert rune_type, "the resolver lets no module through as a value"
    return TypeValue(rune_type)
