"""Reading and assigning variables, fields and indexes."""

from __future__ import annotations

import ast
from typing import NamedTuple

from runa_core.rune.analysis.model import Variable
from runa_core.rune.codegen import templates
from runa_core.rune.codegen.emitter import Emitter, lowers
from runa_core.rune.codegen.operands import UNIT, Operand
from runa_core.rune.codegen.operators import operate
from runa_core.rune.codegen.templates import constant
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.instances import slot_name
from runa_core.rune.vm.limits import MAX_COLLECTION_LENGTH
from runa_core.rune.vm.values import U64, Instance, Obj, Str, Tuple, Vec

_MAX_INLINE_SHAPES = 2

Member = n.Field | n.TupleField | n.Index


class _Shortcut(NamedTuple):
    """A Python attribute or subscript that is the place, as long as the guards hold."""

    guards: list[ast.expr]
    target: ast.expr
    write_guards: tuple[ast.expr, ...] = ()


class _Place:
    """A field or an index, whose owner and key have been evaluated."""

    def __init__(self, e: Emitter, node: Member) -> None:
        self._e = e
        self._node = node
        self._owner = e.named(e.value(node.target))
        if type(node) is n.Index:
            self._kind, self._key = "index", e.operand(node.index)
        else:
            self._kind, self._key = "field", Operand(constant(self._field))

    @property
    def _field(self) -> str:
        node = self._node
        return node.name.text if isinstance(node, n.Field) else str(node.index)

    def read(self) -> Operand:
        e = self._e
        e.at(self._node)
        if type(self._node) is n.Index:
            code = e.code("get_index(owner, key)", owner=self._owner.code, key=self._key.code)
        else:
            table = e.linker.refer(e.linker.field_table(self._field))
            code = e.code("table[type(owner)](owner)", table=table, owner=self._owner.code)
        for shortcut in reversed(self._shortcuts()):
            code = e.choice(shortcut.target, shortcut.guards, code)
        owner = self._owner.type
        if owner and issubclass(owner, Instance) and type(self._node) is not n.Index:
            return Operand(code, owner.field_types.get(self._field))
        return Operand(code)

    def write(self, value: Operand) -> None:
        e = self._e
        e.at(self._node)
        holes = {"owner": self._owner.code, "key": self._key.code, "value": value.code}
        code = templates.statement(f"set_{self._kind}(owner, key, value)", e.line, holes)
        for shortcut in reversed(self._shortcuts()):
            target = shortcut.target
            assert isinstance(target, ast.Attribute | ast.Subscript)
            target.ctx = ast.Store()
            fast = templates.assign(target, value.code, e.line)
            if guards := [*shortcut.guards, *shortcut.write_guards]:
                code = templates.branch(templates.all_of(guards, e.line), [fast], [code], e.line)
            else:
                code = fast
        e.statements.append(code)

    def _is(self, kind: type) -> list[ast.expr] | None:
        """The guards for the owner to be of exactly that class; `None` if it cannot be."""
        e, known = self._e, self._owner.type
        if known:
            return [] if known is kind else None
        return [e.code("type(owner) is kind", owner=self._owner.code, kind=e.linker.refer(kind))]

    def _shortcuts(self) -> list[_Shortcut]:
        e, key = self._e, self._key
        if not e.inlines:
            return []
        if type(self._node) is n.Index:
            found = [self._element(Vec, key), self._keyed_entry(key)]
        elif type(self._node) is n.TupleField:
            key = Operand(constant(self._node.index), int)
            found = [self._element(Tuple, key), *self._slots()]
        else:
            found = [*self._slots(), self._entry(key.code)]
        e.accesses(self._owner.code, key.raw or key.code)
        return [shortcut for shortcut in found if shortcut]

    def _slots(self) -> list[_Shortcut]:
        e, owner = self._e, self._owner
        shapes = e.linker.types.shapes_with(self._field)
        guarded: list[list[ast.expr]]
        if owner.type:
            guarded = [[]] if owner.type in shapes else []
        elif len(shapes) > _MAX_INLINE_SHAPES:
            among = e.linker.refer(shapes)
            guarded = [[e.code("type(owner) in among", owner=owner.code, among=among)]]
        else:
            guarded = [self._is(shape) or [] for shape in shapes]
        slot = slot_name(self._field)
        return [
            _Shortcut(found, templates.attribute(owner.code, slot, e.line)) for found in guarded
        ]

    def _keyed_entry(self, key: Operand) -> _Shortcut | None:
        e = self._e
        if key.type is Str:
            return self._entry(e.raw(key))
        if key.type or not (entry := self._entry(e.code("key.text", key=key.code))):
            return None
        entry.guards.insert(0, e.code("type(key) is Str", key=key.code))
        return entry

    def _entry(self, key: ast.expr) -> _Shortcut | None:
        e, holes = self._e, {"owner": self._owner.code, "key": key}
        if (guards := self._is(Obj)) is None:
            return None
        has_room = e.code(f"len(owner.entries) < {MAX_COLLECTION_LENGTH}", **holes)
        return _Shortcut(guards, e.code("owner.entries[key]", **holes), (has_room,))

    def _element(self, kind: type, index: Operand) -> _Shortcut | None:
        e = self._e
        if (guards := self._is(kind)) is None or index.type not in (None, int, U64):
            return None
        holes = {
            "owner": self._owner.code,
            "at": e.raw(index) if index.type is U64 else index.code,
        }
        if index.type is None:
            guards.append(e.code("at.__class__ is int", at=index.code))
        if index.type is not U64 and (index.integer is None or index.integer < 0):
            guards.append(e.code("at >= 0", at=index.code))
        idle = (e.code("not owner.readers", owner=self._owner.code),) if kind is Vec else ()
        return _Shortcut(guards, e.code("owner.items[at]", **holes), idle)


@lowers(n.Field, n.TupleField, n.Index)
def _read(e: Emitter, node: Member) -> Operand:
    return _Place(e, node).read()


@lowers(n.Assign)
def _assign(e: Emitter, node: n.Assign) -> Operand:
    target = node.target
    while type(target) is n.Group:
        target = target.inner
    if type(target) is n.Path:
        _assign_variable(e, node, target)
        return UNIT
    assert isinstance(target, Member)
    place, value = _Place(e, target), e.operand(node.value)
    if node.op:
        value = e.settle(_combine(e, node, e.settle(place.read()), value))
    place.write(value)
    return UNIT


def _assign_variable(e: Emitter, node: n.Assign, path: n.Path) -> None:
    variable = e.resolution.targets[path]
    assert isinstance(variable, Variable)
    local = e.local(variable)
    if node.op is None:
        e.into(node.value, local)
    else:
        e.deliver(_combine(e, node, e.value(path), e.operand(node.value)), local)
    e.assignments += 1


def _combine(e: Emitter, node: n.Assign, old: Operand, value: Operand) -> Operand:
    e.at(node)
    return operate(e, "+=" if node.op == "+" else str(node.op), old, value)
