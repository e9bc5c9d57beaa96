"""The built-in macros, and templates, which share their formatting."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from runa_core.rune.codegen.branching import fork
from runa_core.rune.codegen.emitter import Emitter, lowers
from runa_core.rune.codegen.operands import UNIT, Operand
from runa_core.rune.codegen.operators import operate
from runa_core.rune.codegen.templates import constant
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.bulk import FREE_BULK
from runa_core.rune.vm.values import U64, Char, Str

# With more parts than this, the length is checked before they are joined, not after.
_FEW_PARTS = 6


@lowers(n.Template)
def _template(e: Emitter, node: n.Template) -> Operand:
    values = iter(e.operands([part for part in node.parts if isinstance(part, n.Expr)]))
    e.at(node)
    texts = [constant(p) if isinstance(p, str) else _display(e, next(values)) for p in node.parts]
    return e.boxed(Str, _joined(e, texts))


def _display(e: Emitter, value: Operand) -> ast.expr:
    if value.type in (Str, Char):
        return e.raw(value)
    if value.type in (int, U64):
        return e.code("str(value)", value=e.raw(value) if value.type is U64 else value.code)
    return e.code("value.text if type(value) is Str else display(value)", value=value.code)


def _joined(e: Emitter, texts: list[ast.expr]) -> ast.expr:
    if len(texts) < 2:
        return texts[0] if texts else constant("")
    if len(texts) > _FEW_PARTS:
        return e.code("concatenate([*texts])", texts=texts)
    parts: list[ast.expr] = [
        text
        if type(text) is ast.Constant
        else ast.FormattedValue(text, -1, lineno=e.line, col_offset=0)
        for text in texts
    ]
    return e.code(
        f"unchecked if len(unchecked := text) <= {FREE_BULK} else concatenate([unchecked])",
        text=ast.JoinedStr(parts, lineno=e.line, col_offset=0),
    )


def _placeholder(e: Emitter, node: n.Placeholder, arguments: Sequence[Operand]) -> ast.expr:
    def count(literal: int | None, argument: int | None) -> ast.expr:
        return constant(literal) if argument is None else arguments[argument].code

    value = arguments[node.argument]
    sizes = (node.width, node.width_argument, node.precision, node.precision_argument)
    flags = (node.align, node.sign, node.alternate, node.zero_pad)
    if not node.style and not any(flags) and sizes == (None,) * len(sizes):
        return _display(e, value)
    options: list[ast.expr] = [constant(option) for option in (node.fill, *flags)]
    options += [count(*sizes[:2]), count(*sizes[2:]), constant(node.style)]
    return e.code("format_value(value, *options)", value=value.code, options=options)


def _formatted(e: Emitter, call: n.MacroCall, before: str = "", after: str = "") -> ast.expr:
    arguments = e.operands([argument.value for argument in call.format.args] if call.format else [])
    e.at(call)
    pieces = [before, *(call.format.pieces if call.format else ()), after]
    texts = [
        constant(piece) if isinstance(piece, str) else _placeholder(e, piece, arguments)
        for piece in pieces
        if piece != ""
    ]
    return _joined(e, texts)


def _write(e: Emitter, call: n.MacroCall, text: ast.expr) -> None:
    text = e.settle(Operand(text)).code
    e.calls()  # the host may want to know the exact instruction, or stop here
    e.at(call)
    e.emit("write(text)", text=text)


@lowers(n.MacroCall)
def _macro(e: Emitter, call: n.MacroCall) -> Operand:
    match name := call.path.segments[-1].text:
        case "format":
            return e.boxed(Str, _formatted(e, call))
        case "stringify":
            return e.boxed(Str, constant(call.text), settled=True)
        case "file":
            return e.boxed(Str, constant(e.info.source.name), settled=True)
        case "line":
            return Operand(constant(e.info.source.line_of(call.start) + 1), int)
        case "print" | "println":
            _write(e, call, _formatted(e, call, after="\n" * (name == "println")))
        case "dbg":
            for value in e.operands(call.args):
                e.at(call)
                _write(e, call, e.code("debug(value) + '\\n'", value=value.code))
        case "panic":
            e.emit("panic(reason)", reason=_formatted(e, call))
        case "assert":
            _assert(e, call)
        case _:
            _assert_comparison(e, call, "==" if name == "assert_eq" else "!=")
    return UNIT


def _assert(e: Emitter, call: n.MacroCall) -> None:
    def fail() -> None:
        condition = call.args[0]
        text = "" if call.format else e.info.source.text[condition.start : condition.end]
        e.emit("panic(reason)", reason=_formatted(e, call, f"assertion failed: {text}"))

    holds = e.named(e.value(call.args[0]))
    e.at(call)
    fork(e, e.code("holds is not True and invert(holds) is True", holds=holds.code), fail)


def _assert_comparison(e: Emitter, call: n.MacroCall, symbol: str) -> None:
    def fail() -> None:
        message = _formatted(e, call)
        shown = [constant(symbol), left.code, right.code, message]
        e.emit("fail_comparison(*shown)", shown=shown)

    left, right = e.operands(call.args)
    e.at(call)
    holds = operate(e, symbol, left, right, f"assertion_holds(a, b, {symbol == '=='})")
    fork(e, e.code("not holds", holds=holds.code), fail)
