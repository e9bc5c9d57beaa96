"""`break`, `continue` and `return`, across as many Python loops as it takes.

Python has no labels, and refuses more than 20 nested loops. So a jump out of several loops sets a
flag that each passes on, and every fifteenth loop moves into an inner function.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import contextmanager

from runa_core.rune.codegen import templates
from runa_core.rune.codegen.emitter import Emitter, Enclosure, Jump, lowers
from runa_core.rune.codegen.operands import UNIT, Destination, Operand, Sink
from runa_core.rune.codegen.templates import constant
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.frames import LOOP_FUNCTION

_LOOPS_IN_A_FUNCTION = 15
_RESULT = templates.name("result")


@contextmanager
def breakable(e: Emitter, node: n.Node, destination: Destination) -> Iterator[Destination]:
    """Inside this, emit one Python loop for `node`. Gives the destination of its value."""
    inner = e.temporary() if destination is Sink.RETURN else destination
    was_reachable = e.reachable
    if len(e.enclosures) % (_LOOPS_IN_A_FUNCTION + 1) < _LOOPS_IN_A_FUNCTION:
        with _enclosed(e, node, inner):
            yield inner
    else:
        with _enclosed(e, None, inner), _in_function(e, node), _enclosed(e, node, inner):
            yield inner
    e.reachable = was_reachable
    if destination is Sink.RETURN and isinstance(inner, ast.Name):
        return_value(e, Operand(inner))


@contextmanager
def _enclosed(e: Emitter, node: n.Node | None, destination: Destination) -> Iterator[None]:
    enclosure, start = Enclosure(node, destination, e.temporary()), len(e.statements)
    e.enclosures.append(enclosure)
    yield
    e.enclosures.pop()
    e.point = None
    if enclosure.passing:
        lowered = templates.assign(templates.stored(enclosure.flag), constant(0), e.line)
        e.statements.insert(start, lowered)
    for jump, number in enclosure.passing.items():
        with e.nested() as onward:
            _jump(e, jump)
        test = e.code("flag == number", flag=enclosure.flag, number=constant(number))
        e.statements.append(templates.branch(test, onward, [], e.line))


@contextmanager
def _in_function(e: Emitter, node: n.Node) -> Iterator[None]:
    with e.nested() as body:
        yield
    assigned, yields = {"fuel": None}, False
    pending: list[ast.AST] = [*body]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            assigned[part.id] = None
        yields = yields or isinstance(part, ast.Yield | ast.YieldFrom)
        if not isinstance(part, ast.FunctionDef):
            pending += ast.iter_child_nodes(part)
    e.shared.update(assigned)
    e.at(node)
    body.insert(0, templates.nonlocals(list(assigned)))
    e.statements.append(templates.function(LOOP_FUNCTION, [], [], body, e.line))
    e.emit(f"(yield from {LOOP_FUNCTION}())" if yields else f"{LOOP_FUNCTION}()")


def _jump(e: Emitter, jump: Jump) -> None:
    kind, target = jump
    if kind == "return" and not _in_inner_function(e):
        e.emit("return value", value=e.returning(_RESULT))
        return
    enclosure = e.enclosures[-1]
    if target is not None and enclosure.node is target:
        e.emit(kind)
        return
    number = enclosure.passing.setdefault(jump, len(enclosure.passing) + 1)
    e.emit("flag = number", flag=enclosure.flag, number=constant(number))
    e.emit("break" if enclosure.node else "return")


def _in_inner_function(e: Emitter) -> bool:
    return len(e.enclosures) > _LOOPS_IN_A_FUNCTION


def return_value(e: Emitter, value: Operand) -> None:
    if _in_inner_function(e):
        e.deliver(value, _RESULT)
        _jump(e, ("return", None))
        e.diverges()
    else:
        e.deliver(value, Sink.RETURN)


@lowers(n.Return)
def _return(e: Emitter, node: n.Return) -> Operand:
    return_value(e, e.value(node.value) if node.value else UNIT)
    return UNIT


@lowers(n.Break)
def _break(e: Emitter, node: n.Break) -> Operand:
    target = e.resolution.jumps[node]
    destination = next(found for found in e.enclosures if found.node is target).destination
    e.deliver(e.value(node.value) if node.value else UNIT, destination)
    _jump(e, ("break", target))
    e.diverges()
    return UNIT


@lowers(n.Continue)
def _continue(e: Emitter, node: n.Continue) -> Operand:
    _jump(e, ("continue", e.resolution.jumps[node]))
    e.diverges()
    return UNIT
