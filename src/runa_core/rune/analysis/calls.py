"""Expressions that name something: paths, calls, macros and assignments."""

from runa_core.rune.analysis import fixes
from runa_core.rune.analysis.model import FunctionDef, Target, Variable
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.patterns import layout
from runa_core.rune.analysis.reporter import count
from runa_core.rune.analysis.suggest import closest
from runa_core.rune.analysis.unknown import Usage, how_to_declare
from runa_core.rune.analysis.variables import Walk
from runa_core.rune.diagnostics import Code
from runa_core.rune.source import Span
from runa_core.rune.syntax import nodes as n

CONSTANT_MACROS = ("file", "line", "stringify")
MACROS = (
    *("assert", "assert_eq", "assert_ne", "dbg", "format", "panic", "print", "println"),
    *CONSTANT_MACROS,
)


def _wrong_count(call: n.Call, name: str, expected: int) -> str:
    return f"`{name}` takes {count(expected, 'argument')}, but got {len(call.args)}"


def resolve_path(w: Walk, node: n.Path) -> None:
    segments = node.segments
    variable = w.visible.get(segments[0].text)
    if variable is not None and len(segments) == 1 and not (node.is_global or node.generics):
        variable.is_read = True
        if variable.body is w.body and not w.moved:
            w.tables.targets[node] = variable
        else:
            w.use(variable, node)
        return
    target = _target(w, node, Usage.VALUE)
    if target is None or isinstance(target, Variable):
        return
    if target.kind in ("module", "macro") or (
        target.kind == "variant" and layout(target)[0] == "named"
    ):
        w.names.wrong_kind(target, "a value", w.site, node)
    elif w.is_constant and target.kind == "function":
        w.not_constant("a function", node)


def resolve_call(w: Walk, node: n.Call) -> None:
    w.note(node)
    callee = node.callee
    if isinstance(callee, n.Path):
        target = _target(w, callee, Usage.CALLEE)
        if target is not None:
            _check_call(w, node, callee, target)
    else:
        w.resolve(w, callee)
        if w.is_constant:
            w.not_constant("this call", node)
    for argument in node.args:
        w.resolve(w, argument)
        if type(argument) is n.Path:
            _note_operation(w, argument, node)


def resolve_method_call(w: Walk, node: n.MethodCall) -> None:
    w.note(node)
    w.resolve(w, node.receiver)
    _note_operation(w, node.receiver, node)
    for argument in node.generics:
        w.names.resolve_type(argument, w.site)
    for value in node.args:
        w.resolve(w, value)
    if w.is_constant:
        w.not_constant("a method call", node.name)


def resolve_field(w: Walk, node: n.Field) -> None:
    w.note(node)
    w.resolve(w, node.target)
    _note_operation(w, node.target, node)


def resolve_macro_call(w: Walk, node: n.MacroCall) -> None:
    name = node.path.segments[-1]
    if name.text not in MACROS:
        _foreign_macro(w, node)
        return
    if len(node.path.segments) > 1 or w.names.lookup(name.text, w.site):
        w.names.resolve(node.path, w.site)  # so that its import counts as used
    if name.text in ("file", "line") and node.args:
        w.error(Code.ARGUMENT_COUNT, f"`{name.text}!` takes no arguments", node)
    elif w.is_constant and name.text not in CONSTANT_MACROS:
        w.not_constant(f"`{name.text}!`", node.path)
    for argument in node.args:
        w.resolve(w, argument)
    for formatted in node.format.args if node.format else ():
        w.resolve(w, formatted.value)


def _foreign_macro(w: Walk, node: n.MacroCall) -> None:
    """Only a declaration can explain it. Its input is code if that gives it parameters."""
    name, macro = node.path.segments[-1], None
    if len(node.path.segments) > 1 or w.names.lookup(name.text, w.site):
        macro = w.names.resolve(node.path, w.site)
        is_reported = macro is None
    else:
        is_reported = w.names.may_be_hidden(w.site)
    is_macro = isinstance(macro, FunctionDef) and macro.kind == "macro"
    if not (is_macro or is_reported) and w.report.is_first(w.source, f"{name.text}!"):
        message, known = f"there is no macro `{name.text}!`", [*MACROS]
        known += (d.name for d in w.names.analysis.provided.definitions if d.kind == "macro")
        if w.report.may_suggest and closest(name.text, known) is None:
            declaration = f"#[macro] pub fn {name.text}() {{}}"
            message += how_to_declare(declaration, w.names.analysis.provided)
        w.report.misspelt(Code.UNKNOWN_MACRO, message, w.source, name, known)
    if isinstance(macro, FunctionDef) and is_macro and macro.node.params and node.args:
        for argument in node.args:
            w.resolve(w, argument)
        return
    for word in node.text.split():
        if variable := w.visible.get(word):
            variable.is_read = True
        elif (entry := w.names.lookup(word, w.site)) and not isinstance(entry, Native):
            w.site.uses.add(entry)


def resolve_assign(w: Walk, node: n.Assign) -> bool | None:
    w.note(node)
    place = node.target
    if isinstance(place, n.Path):
        target = _target(w, place, Usage.VALUE, is_read=node.op is not None)
        if isinstance(target, Variable):
            target.is_assigned = True
            w.body.assigned.add(target)
        elif target is not None:
            message = f"cannot assign to the {target.kind} `{target.path}`"
            w.error(Code.BAD_ASSIGNMENT, message, place)
    else:
        w.resolve(w, place)
        if not isinstance(place, n.Field | n.TupleField | n.Index | n.ErrorExpr):
            message = "only a variable, a field or an index can be assigned to"
            w.error(Code.BAD_ASSIGNMENT, message, place)
    return w.resolve(w, node.value)


def _note_operation(w: Walk, operand: n.Expr, operation: n.Expr) -> None:
    target = w.tables.targets.get(operand)
    if type(target) is Variable and target.operations is not None:
        target.operations.append(operation)


def _target(w: Walk, path: n.Path, usage: Usage, is_read: bool = True) -> Target | None:
    if len(path.segments) > 1 or path.is_global or path.generics:
        symbol = w.names.resolve(path, w.site, usage)
    elif variable := w.visible.get(name := path.segments[0].text):
        variable.is_read |= is_read
        w.use(variable, path)
        return variable
    elif name == "self":
        message = "`self` exists only in a function that takes it as its first parameter"
        w.error(Code.MISPLACED_SELF, message, path)
        return None
    elif w.outer and w.is_out_of_reach(name) and not w.names.lookup(name, w.site):
        reader = "a constant" if w.is_constant else "a `fn`, unlike a closure,"
        w.error(Code.OUTER_VARIABLE, f"{reader} cannot use the outer `{name}`", path)
        return None
    else:
        symbol = w.names.resolve(path, w.site, usage, w.variable_names())
    if isinstance(symbol, Native) and symbol.entry.deprecated is not None:
        message = f"`{symbol.path}` is deprecated: {symbol.entry.deprecated}"
        w.report.warn(Code.DEPRECATED, message, w.source, path)
    return symbol


def _check_call(w: Walk, node: n.Call, callee: n.Path, target: Target) -> None:
    if isinstance(target, Variable) or target.kind == "function":
        is_const_fn = isinstance(target, FunctionDef) and target.node.is_const
        if w.is_constant and not is_const_fn:
            w.not_constant(f"a call of `{target.name}`, which is no `const fn`,", callee)
        if isinstance(target, FunctionDef) and len(node.args) != len(target.node.params):
            # Only a warning, since the reference runs such a program until the call.
            message = _wrong_count(node, target.path, len(target.node.params))
            w.report.warn(Code.CALL_WILL_FAIL, message, w.source, node)
        return
    shape, fields = layout(target)
    if shape not in ("unit", "tuple") or target.kind == "type":
        w.names.wrong_kind(target, "something to call", w.site, callee)
    elif len(node.args) != len(fields):
        w.error(Code.ARGUMENT_COUNT, _wrong_count(node, target.path, len(fields)), node)
    elif shape == "tuple" and not fields:
        span = Span(callee.end, node.end)
        fix = fixes.remove("Remove the parentheses", span)
        message = f"`{target.path}` has no fields, so it needs no parentheses"
        w.report.warn(Code.NEEDLESS_PARENTHESES, message, w.source, span, fix)
