"""Calls of methods: through a table, or written out from a recipe behind its guards."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from runa_core.rune.codegen import fusion, recipes, templates
from runa_core.rune.codegen.construction import generic_of
from runa_core.rune.codegen.emitter import Emitter, lowers, lowers_into
from runa_core.rune.codegen.operands import UNIT, Destination, Operand, Sink
from runa_core.rune.codegen.recipes import Case, Recipe
from runa_core.rune.std.iterators.base import Iter
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.values import U64, Char, Some, Str

_AS_OPTION = "NOTHING if (unchecked := contents) is ABSENT else Some(unchecked)"


class _Call:
    """A call whose receiver and arguments have been evaluated."""

    def __init__(
        self, e: Emitter, node: n.MethodCall, is_inlined: bool, receiver: Operand | None = None
    ) -> None:
        self._e = e
        if receiver is None:
            receiver, *self._arguments = e.operands([node.receiver, *node.args])
        else:
            self._arguments = e.operands(node.args)
        self._receiver = e.named(receiver)
        generic = generic_of(e, node.generics)
        self._table = e.linker.method_table(node.name.text, len(node.args), generic)
        if not is_inlined or self._table.depth_step:
            e.calls()
        # In a chain over several lines, the place of a call is the line of its name.
        source = e.info.source
        is_chained = source.line_of(node.start) != source.line_of(node.name.start)
        e.at(node, node.name.start if is_chained else None)

    def general(self, receiver: ast.expr | None = None) -> ast.expr:
        depth = f"depth + {self._table.depth_step}, " if self._table.depth_step else ""
        return self._e.code(
            f"table[type(receiver)]({depth}receiver, *given)",
            table=self._e.linker.refer(self._table),
            receiver=receiver or self._receiver.code,
            given=[argument.code for argument in self._arguments],
        )

    def expression(
        self, cases: Sequence[Case], general: ast.expr, makes_option: bool = False
    ) -> ast.expr:
        e, holes, code = self._e, self._holes(), general
        for case, guards in self._guarded(cases, holes):
            result = e.code(case.result, **holes)
            if makes_option:
                result = e.code(_AS_OPTION, contents=result)
            code = e.choice(result, guards, code)
        return code

    def emit(self, cases: Sequence[Case]) -> None:
        e, holes = self._e, self._holes()
        code = templates.statement("call", e.line, {"call": self.general()})
        for case, guards in self._guarded(cases, holes):
            fast = templates.statement(case.result, e.line, holes)
            code = templates.branch(templates.all_of(guards, e.line), [fast], [code], e.line)
        e.statements.append(code)

    def drain(self, how: fusion.Drain, stages: list[str]) -> Operand:
        e, chain = self._e, self._receiver.code
        # Only an iterator has the method, so this refuses an option that was mapped.
        e.emit("table[type(chain)]", table=e.linker.refer(self._table), chain=chain)
        return fusion.drain(e, how, chain, stages, self._arguments)

    def _holes(self) -> dict[str, ast.expr]:
        holes = dict(zip("rab", [o.code for o in (self._receiver, *self._arguments)], strict=False))
        if self._arguments:
            e, first = self._e, self._arguments[0]
            is_text = first.type is Str or first.type is Char
            holes["text"] = e.raw(first) if is_text else e.code("a.text", a=first.code)
            if first.type is int or first.type is Str:
                holes["key"] = first.code if first.type is int else holes["text"]
            else:
                key = "a if a.__class__ is int else a.text if type(a) is Str else hash_key(a)"
                holes["key"] = e.code(key, a=first.code)
        return holes

    def _guarded(
        self, cases: Sequence[Case], holes: dict[str, ast.expr]
    ) -> Iterator[tuple[Case, list[ast.expr]]]:
        """Those that can apply, last first."""
        e = self._e
        for case in reversed(cases):
            if case.receiver in recipes.ONLY_IF_NAMED and not e.linker.mentions(case.receiver):
                continue
            wanted = [(self._receiver, case.receiver)]
            if case.argument:
                wanted.append((self._arguments[0], case.argument))
            if all(operand.type in (None, kind) for operand, kind in wanted):
                guards = [self._is(operand, kind) for operand, kind in wanted if not operand.type]
                yield case, guards + ([e.code(case.guard, **holes)] if case.guard else [])

    def _is(self, operand: Operand, kind: type) -> ast.expr:
        test = "isinstance(value, kind)" if kind is Iter else "type(value) is kind"
        return self._e.code(test, value=operand.code, kind=self._e.linker.refer(kind))


def _signature(e: Emitter, node: n.Expr) -> tuple[str, int] | None:
    """For a call that can only be of a native method."""
    if type(node) is n.MethodCall and e.inlines and not node.generics:
        if node.name.text == "next" and e.linker.has_streams:  # theirs gives a future
            return None
        if not e.linker.methods_named(node.name.text):
            return node.name.text, len(node.args)
    return None


def _recipe(e: Emitter, node: n.Expr, table: dict[tuple[str, int], Recipe]) -> Recipe | None:
    signature = _signature(e, node)
    return table.get(signature) if signature else None


def option_contents(e: Emitter, node: n.Expr) -> Operand | None:
    """If this call's option need not be made: evaluate it, to the value in that or `ABSENT`."""
    recipe = _recipe(e, node, recipes.VALUES)
    if recipe is None or not recipe.is_optional:
        return None
    assert isinstance(node, n.MethodCall)
    call = _Call(e, node, is_inlined=True)
    general = e.code("contents_of(option)", option=call.general())
    return e.store(Operand(call.expression(recipe.cases, general)))


@lowers(n.MethodCall)
def _method_call(e: Emitter, node: n.MethodCall) -> Operand:
    if node.name.text in recipes.GIVE_UNIT and _emit_as_statement(e, node):
        return UNIT
    if fused := _fused(e, node):
        return fused
    recipe = _recipe(e, node, recipes.ON_CONTENTS)
    if recipe and (contents := option_contents(e, node.receiver)):
        call = _Call(e, node, is_inlined=True, receiver=Operand(contents.code, Some))
        on_nothing = call.general(templates.name("NOTHING"))
        return Operand(call.expression(recipe.cases, on_nothing), recipe.result_type)
    recipe = _recipe(e, node, recipes.VALUES)
    call = _Call(e, node, is_inlined=recipe is not None)
    if recipe is None:
        return Operand(call.general())
    if recipe.result_type is U64:
        return e.boxed(U64, call.expression(recipe.cases, e.code("box.value", box=call.general())))
    code = call.expression(recipe.cases, call.general(), recipe.is_optional)
    result = Operand(code, recipe.result_type)
    # A case may give an argument as it is, and its variable may be assigned before it is read.
    return e.store(result) if type(code) is ast.Name else result


@lowers_into(n.MethodCall)
def _method_call_into(e: Emitter, node: n.MethodCall, destination: Destination) -> None:
    if destination is not Sink.DISCARD or not _emit_as_statement(e, node):
        e.deliver(_method_call(e, node), destination)


def _fused(e: Emitter, node: n.MethodCall) -> Operand | None:
    name = node.name.text
    how = fusion.DRAINS.get((name, len(node.args), generic_of(e, node.generics)))
    if how is None or e.linker.methods_named(name):
        return None
    stages = fusion.stages_of(e, node.receiver)
    return _Call(e, node, is_inlined=False).drain(how, stages) if stages else None


def _emit_as_statement(e: Emitter, node: n.MethodCall) -> bool:
    signature = _signature(e, node)
    if signature not in recipes.STATEMENTS:
        return False
    _Call(e, node, is_inlined=True).emit(recipes.STATEMENTS[signature])
    return True
