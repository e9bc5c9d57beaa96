"""`loop`, `while` and `for`."""

from __future__ import annotations

import ast

from runa_core.rune.codegen import fusion, patterns, templates
from runa_core.rune.codegen.branching import fork, header_end, test_of
from runa_core.rune.codegen.emitter import Emitter, lowers_into
from runa_core.rune.codegen.jumps import breakable
from runa_core.rune.codegen.operands import Destination, Operand, Sink
from runa_core.rune.codegen.operators import integer_operands
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.limits import NATIVE_CALL_DEPTH

_ASK_NEXT = (
    f"if item is ABSENT and (item := source.next(depth + {NATIVE_CALL_DEPTH})) is ABSENT: break"
)


@lowers_into(n.Loop, n.While)
def _loop(e: Emitter, node: n.Loop | n.While, destination: Destination) -> None:
    with breakable(e, node, destination) as result:
        with e.nested() as body, e.statement():
            e.point = None
            e.safepoint(node, "loop", header_end(node))
            if type(node) is n.While:
                _leave_unless(e, node.condition, result)
            e.into(node.body, Sink.DISCARD)
        e.statements.append(templates.forever(body, e.line))


def _leave_unless(e: Emitter, condition: n.Expr, destination: Destination) -> None:
    def leave() -> None:
        e.rarely()
        e.deliver_unit(destination)
        e.emit("break")
        e.diverges()

    test = test_of(e, condition)
    fork(e, e.code("not test", test=test.code), leave)
    test.bind()


@lowers_into(n.For)
def _for(e: Emitter, node: n.For, destination: Destination) -> None:
    halves = _halves(e, node.pattern)
    way = "each_unlocked" if _may_be_abandoned(e, node.body) else "each_pair" if halves else "each"
    items, source = _items(e, node.iterable, way)
    stages = [] if way == "each_unlocked" else fusion.stages_of(e, node.iterable)
    fused = fusion.Fused(e, source, stages) if source and stages else None
    line = e.line
    variable = patterns.variable_of(e, node.pattern)
    item = e.local(variable) if variable else e.temporary()
    with breakable(e, node, Sink.DISCARD):
        with e.nested() as body, e.statement():
            e.point = None
            if source and way == "each_unlocked":
                e.emit(_ASK_NEXT, item=item, source=source)
            body += fused.pass_through(item) if fused else ()
            if variable:
                e.declare(variable)
            elif halves:
                _take_apart(e, node.pattern, item, halves)
            else:
                patterns.destructure(e, node.pattern, Operand(item))
            e.safepoint(node, "iteration", header_end(node))
            e.into(node.body, Sink.DISCARD)
        e.statements.append(templates.loop(item, fused.items if fused else items, body, line))
    e.deliver_unit(destination)


def _halves(e: Emitter, pattern: n.Pattern) -> list[ast.Name] | None:
    """Where the two parts go, if the pattern only names those of a pair."""
    if not e.inlines or type(pattern) is not n.TuplePattern:
        return None
    if pattern.path or pattern.has_rest or len(pattern.items) != 2:
        return None
    halves = []
    for part in pattern.items:
        variable = patterns.variable_of(e, part)
        if variable is None and type(part) is not n.WildcardPattern:
            return None
        halves.append(e.local(variable) if variable else e.temporary())
    return halves


def _take_apart(e: Emitter, pattern: n.Pattern, item: ast.Name, halves: list[ast.Name]) -> None:
    with e.nested() as general:
        patterns.destructure(e, pattern, Operand(item))
        scope = e.scope
    holes = {"first": halves[0], "second": halves[1], "item": item}
    bare = templates.statement("first, second = item", e.line, holes)
    is_bare = e.code("type(item) is tuple", item=item)
    e.statements.append(templates.branch(is_bare, [bare], general, e.line))
    e.scope = scope


def _may_be_abandoned(e: Emitter, code: n.Node) -> bool:
    """Whether a generator or a future can be left standing in this code for good."""
    can_pause = e.body.is_generator or e.body.is_async
    return can_pause and any(type(part) in (n.Yield, n.Await, n.Select) for part in n.walk(code))


def _items(e: Emitter, iterable: n.Expr, way: str) -> tuple[ast.expr, ast.expr | None]:
    """A Python iterable, and the value behind it if getting an item may run Rune code."""
    general = f"{way}(depth + {NATIVE_CALL_DEPTH}, iterable)"
    if type(iterable) is n.VecExpr and e.inlines:  # nothing else can reach the vector
        items = [item.code for item in e.operands(iterable.items)]
        e.calls()
        e.at(iterable)
        return e.code("(*items,)", items=items), None
    if not (type(iterable) is n.Range and iterable.low and iterable.high and e.inlines):
        value = e.store(e.value(iterable)) if way == "each_unlocked" else e.operand(iterable)
        e.calls()
        e.at(iterable)
        return e.code(general, iterable=value.code), value.code
    low, high = e.operand(iterable.low), e.operand(iterable.high)
    e.calls()
    e.at(iterable)
    kind = templates.name("RangeInclusive" if iterable.inclusive else "Range")
    boxed = e.code("kind(low, high)", kind=kind, low=low.code, high=high.code)
    slow = e.code(general, iterable=boxed)
    integers = integer_operands(e, low, high)
    if integers is None or low.type not in (int, None):
        return slow, None
    guards, start, stop = integers
    numbers = "range(start, stop + 1)" if iterable.inclusive else "range(start, stop)"
    return e.choice(e.code(numbers, start=start, stop=stop), guards, slow), None
