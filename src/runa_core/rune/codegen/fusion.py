"""The `map`s and `filter`s that end a chain, and what drains it, as one Python loop.

The chain is built as written, so it fails where it would have. Nothing else can refer to its last
stages, so the loop takes their callbacks and calls them itself. A callback stays a function, since
a debugger shows it as a frame.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import NamedTuple

from runa_core.rune.codegen import templates
from runa_core.rune.codegen.emitter import Emitter
from runa_core.rune.codegen.operands import Operand, StaticType
from runa_core.rune.std.iterators.adapters import STAGE_DEPTH
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.limits import NATIVE_CALL_DEPTH
from runa_core.rune.vm.types import I64, RuneType
from runa_core.rune.vm.values import U64

_MOST_STAGES = 8
_STAGES = {
    "map": ("item = code(depth + deeper, item)",),
    "filter": (
        "unchecked = code(depth + deeper, item)",
        "if unchecked is not True and (unchecked is False or as_bool(unchecked)): continue",
    ),
}


class Drain(NamedTuple):
    """Templates over the arguments `a` and `b`, the `item`, and the locals `total` and `code`."""

    start: tuple[str, ...]
    step: tuple[str, ...]
    result: str = "total"
    result_type: StaticType = None


DRAINS: dict[tuple[str, int, RuneType | None], Drain] = {
    ("fold", 2, None): Drain(
        ("code = callback(b, 2)", "total = a"),
        (f"total = code(depth + {NATIVE_CALL_DEPTH}, total, item)",),
    ),
    ("count", 0, None): Drain(("total = 0",), ("total += 1",), "U64(total)", U64),
    ("sum", 0, I64): Drain(
        ("total = 0",),
        (
            "total += item if item.__class__ is int else as_i64(item)",
            "if total.bit_length() > 63: check_total(total)",
        ),
        result_type=int,
    ),
}
"""`collect` is not among them: C fills a list faster than a loop does."""


def stages_of(e: Emitter, chain: n.Expr) -> list[str]:
    """Those that can be fused, last first."""
    stages: list[str] = []
    while (
        e.inlines
        and type(chain) is n.MethodCall
        and chain.name.text in _STAGES
        and not e.linker.methods_named(chain.name.text)
        and len(stages) < _MOST_STAGES
    ):
        stages.append(chain.name.text)
        chain = chain.receiver
    return stages


class Fused:
    """A chain that has been taken apart. Its code belongs to the location at which that was."""

    def __init__(self, e: Emitter, chain: ast.expr, stages: list[str]) -> None:
        self._line = e.line
        self._stages = stages
        self._codes = [e.temporary() for _ in stages]
        holes = {"chain": chain, "count": templates.constant(len(stages))}
        callbacks = e.code("last_callbacks(chain, count)", **holes)
        e.statements.append(templates.unpack(self._codes, callbacks, e.line))
        self.items = e.code(f"each_before(depth + {NATIVE_CALL_DEPTH}, chain, count)", **holes)
        """Not kept in a local, since a collection is locked for as long as they exist."""

    def pass_through(self, item: ast.Name) -> list[ast.stmt]:
        """The start of the loop's body."""
        statements = []
        for position in reversed(range(len(self._stages))):
            stage, code = self._stages[position], self._codes[position]
            deeper = templates.constant(NATIVE_CALL_DEPTH + position * STAGE_DEPTH)
            holes = {"item": item, "code": code, "deeper": deeper}
            statements += [templates.statement(each, self._line, holes) for each in _STAGES[stage]]
        return statements


def drain(
    e: Emitter, how: Drain, chain: ast.expr, stages: list[str], arguments: Sequence[Operand]
) -> Operand:
    item, total = e.temporary(), e.temporary()
    holes: dict[str, ast.expr] = {"item": item, "total": total, "code": e.temporary()}
    holes |= dict(zip("ab", [argument.code for argument in arguments], strict=False))
    for template in how.start:
        e.emit(template, **holes)
    fused = Fused(e, chain, stages)
    body = fused.pass_through(item) + [templates.statement(t, e.line, holes) for t in how.step]
    e.statements.append(templates.loop(item, fused.items, body, e.line))
    return Operand(e.code(how.result, **holes), how.result_type)
