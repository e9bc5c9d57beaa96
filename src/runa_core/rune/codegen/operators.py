"""Operators. Each is `fast if guard else general(...)`, less whatever the types make certain."""

from __future__ import annotations

import ast

from runa_core.rune.analysis.types import CAST_TYPES, COMPARISONS
from runa_core.rune.codegen import templates
from runa_core.rune.codegen.branching import lazy
from runa_core.rune.codegen.emitter import Emitter, lowers
from runa_core.rune.codegen.operands import Operand
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.bulk import FREE_BULK
from runa_core.rune.vm.limits import I64_MAX, I64_MIN
from runa_core.rune.vm.values import U64, Char, Str

_GENERAL = {
    "+": "add(a, b)",
    "+=": "add_in_place(a, b)",
    "-": "subtract(a, b)",
    "*": "multiply(a, b)",
    "/": "divide(a, b)",
    "%": "remainder(a, b)",
    "&": "bit_and(a, b)",
    "|": "bit_or(a, b)",
    "^": "bit_xor(a, b)",
    "<<": "shift_left(a, b)",
    ">>": "shift_right(a, b)",
    "==": "equal(a, b)",
    "!=": "not equal(a, b)",
    "<": "less(a, b)",
    "<=": "less_or_equal(a, b)",
    ">": "greater(a, b)",
    ">=": "greater_or_equal(a, b)",
}
_SCALARS = (int, float, bool, U64, Str, Char)
_SMALL = 2**30 - 1
"""CPython compares integers up to this size several times faster."""

Unboxed = tuple[list[ast.expr], ast.expr, ast.expr]
"""The guards under which two operands are plain Python values, and those values."""


@lowers(n.Binary)
def _binary(e: Emitter, node: n.Binary) -> Operand:
    if node.op in ("&&", "||"):
        return lazy(e, node)
    left, right = e.operand(node.left), e.operand(node.right)
    e.at(node)
    return operate(e, node.op, left, right)


def operate(
    e: Emitter, operator: str, left: Operand, right: Operand, slow_path: str | None = None
) -> Operand:
    """Apply a binary operator, or `+=`, to settled operands. `slow_path` replaces the general."""
    if operator in ("==", "!=") and left.type not in _SCALARS and right.type not in _SCALARS:
        e.point = None  # a vector compares with a generator by running it, so owe no fuel
        e.resume_at(e.line)
    general = e.code(slow_path or _GENERAL[operator], a=left.code, b=right.code)
    compares = operator in COMPARISONS
    fast = (_comparison if compares else _arithmetic) if e.inlines else None
    inline = fast and fast(e, operator, left, right)
    code = e.choice(*inline, general) if inline else general
    return Operand(code, bool if compares else left.type)


def _unboxed(e: Emitter, left: Operand, right: Operand, kind: type) -> Unboxed | None:
    guards, values = [], []
    for operand in (left, right):
        if operand.type is None:
            guard = f"value.__class__ is {kind.__name__}"
            guards.append(e.code(guard, value=operand.code))
        elif operand.type is not kind and (operand.type, kind) != (U64, int):
            return None
        is_boxed = operand.type is U64 or kind in (Str, Char)
        values.append(e.raw(operand) if is_boxed else operand.code)
    return guards, values[0], values[1]


def integer_operands(e: Emitter, left: Operand, right: Operand) -> Unboxed | None:
    """Two integers, of which the second can be converted to the type of the first."""
    unboxed = _unboxed(e, left, right, int)
    if unboxed and (left.type is U64) != (right.type is U64):
        guards, _, number = unboxed
        if right.integer is None or right.integer < 0:
            guards.append(e.code("b >= 0" if left.type is U64 else f"b <= {I64_MAX}", b=number))
    return unboxed


def _comparison(
    e: Emitter, operator: str, left: Operand, right: Operand
) -> tuple[ast.expr, list[ast.expr]] | None:
    kind = left.type or right.type or int
    if kind in (int, U64):
        unboxed = integer_operands(e, left, right)
    else:
        unboxed = _unboxed(e, left, right, kind) if kind in (float, bool, Str, Char) else None
    if unboxed is None:
        return None
    guards, first, second = unboxed
    if kind is Str and not (_is_short(first) or _is_short(second)):
        guards.append(e.code(f"len(a) <= {FREE_BULK}", a=first))
    return e.code(f"a {operator} b", a=first, b=second), guards


def _is_short(text: ast.expr) -> bool:
    """Whether it is a literal that can be compared without burning fuel."""
    return type(text) is ast.Constant and len(str(text.value)) <= FREE_BULK


def _arithmetic(
    e: Emitter, operator: str, left: Operand, right: Operand
) -> tuple[ast.expr, list[ast.expr]] | None:
    kind = left.type or right.type or int
    if kind is Str:
        return _concatenation(e, operator, left, right)
    operator = "+" if operator == "+=" else operator
    if kind is float and operator in ("+", "-", "*", "/"):
        if (unboxed := _unboxed(e, left, right, float)) is None:
            return None
        guards, first, second = unboxed
        if operator == "/":
            guards.append(second)
        return e.code(f"a {operator} b", a=first, b=second), guards
    if kind not in (int, U64) or (unboxed := integer_operands(e, left, right)) is None:
        return None
    guards, first, second = unboxed
    result, conditions = _integer_recipe(operator, right.integer, left.type is U64)
    holes = {"a": first, "b": second}
    guards += [e.code(condition, **holes) for condition in conditions]
    return e.code(f"U64({result})" if left.type is U64 else result, **holes), guards


def _integer_recipe(operator: str, literal: int | None, unsigned: bool) -> tuple[str, list[str]]:
    """The result's template, and the conditions under which Python's answer is Rune's."""
    if operator in ("&", "|", "^"):
        return f"a {operator} b", []
    if operator in ("/", "%"):
        conditions = [] if unsigned else ["a >= 0"]
        conditions += [] if literal is not None and literal > 0 else ["b > 0"]
        return "a // b" if operator == "/" else "a % b", conditions
    in_range = literal is not None and 0 <= literal < 64
    conditions = ["0 <= b < 64"] if operator in ("<<", ">>") and not in_range else []
    if operator == ">>":
        return "a >> b", conditions
    is_small = literal is not None and 0 <= literal < _SMALL
    result = f"(unchecked := a {operator} b)"
    if unsigned:
        fits = f"{result} >= 0" if operator == "-" else f"{result} <= {I64_MAX}"
    elif is_small and operator == "+":
        return "a + b", [f"a < {_SMALL} or a + b <= {I64_MAX}"]
    elif is_small and operator == "-":
        return "a - b", [f"a > -{_SMALL} or a - b >= {I64_MIN}"]
    else:
        fits = f"{result}.bit_length() < 64"
    return "unchecked", [*conditions, fits]


def _concatenation(
    e: Emitter, operator: str, left: Operand, right: Operand
) -> tuple[ast.expr, list[ast.expr]] | None:
    if operator not in ("+", "+=") or (unboxed := _unboxed(e, left, right, Str)) is None:
        return None
    guards, first, second = unboxed
    if operator == "+=":
        return e.code("a.append(b) or a", a=left.code, b=second), guards
    guards.append(e.code(f"len(a) + len(b) <= {FREE_BULK}", a=first, b=second))
    return e.code("Str(a + b)", a=first, b=second), guards


@lowers(n.Unary)
def _unary(e: Emitter, node: n.Unary) -> Operand:
    operand = e.operand(node.operand)
    e.at(node)
    if node.op == "!":
        template = "not a" if operand.type is bool else "a is False or a is not True and invert(a)"
        operand = operand if operand.type is bool else e.named(operand)
    elif operand.type is float:
        template = "-a"
    else:
        template = f"-a if a.__class__ is int and a != {I64_MIN} else negate(a)"
    return Operand(e.code(template, a=operand.code), operand.type)


@lowers(n.TypeOp)
def _type_operator(e: Emitter, node: n.TypeOp) -> Operand:
    operand = e.operand(node.value)
    e.at(node)
    target = e.resolution.targets[node.type]
    rune_type = e.linker.types.rune_type(target)
    if node.op != "as":
        shape = None if rune_type else e.linker.types.shape(target)
        test = f"{'type' if shape else 'type_of'}(a) {node.op} wanted"
        return Operand(
            e.code(test, a=operand.code, wanted=e.linker.refer(shape or rune_type)), bool
        )
    result_type = CAST_TYPES.get(rune_type)
    general = e.code("cast(a, wanted)", a=operand.code, wanted=e.linker.refer(rune_type))
    if e.inlines and operand.type is U64 and result_type is int:
        number = e.raw(operand)
        return Operand(e.choice(number, [e.code(f"a <= {I64_MAX}", a=number)], general), int)
    if e.inlines and operand.type is int and result_type is float:
        return Operand(e.code("float(a)", a=operand.code), float)
    return Operand(general, result_type)


@lowers(n.Range)
def _range(e: Emitter, node: n.Range) -> Operand:
    low = e.operand(node.low).code if node.low else templates.constant(None)
    high = e.operand(node.high).code if node.high else templates.constant(None)
    if node.high:
        kind = ("Range" if node.low else "RangeTo") + "Inclusive" * node.inclusive
    else:
        kind = "RangeFrom" if node.low else "RangeFull"
    return Operand(e.code(f"{kind}(low, high)", low=low, high=high))
