"""The walk over a body: blocks, control flow, closures and the items nested in them."""

from collections.abc import Callable, Sequence
from typing import Any

from runa_core.rune.analysis import fixes
from runa_core.rune.analysis.calls import (
    resolve_assign,
    resolve_call,
    resolve_field,
    resolve_macro_call,
    resolve_method_call,
    resolve_path,
)
from runa_core.rune.analysis.model import Body, Breakable, ConstDef, FunctionDef, ModuleDef
from runa_core.rune.analysis.names import Names
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.patterns import (
    check_fields,
    resolve_let_pattern,
    resolve_parameters,
    resolve_pattern,
    resolve_unpacking_pattern,
)
from runa_core.rune.analysis.site import Site
from runa_core.rune.analysis.variables import Walk
from runa_core.rune.diagnostics import Code
from runa_core.rune.source import Span
from runa_core.rune.syntax import nodes as n

_BLOCK_LIKE = frozenset((n.If, n.Match, n.Select, n.While, n.Loop, n.For, n.Block))
_CAST_TYPES = ("std::i64", "std::u64", "std::f64")


def start_walk(
    names: Names, site: Site, body: Body, outer: Walk | None = None, is_constant: bool = False
) -> Walk:
    return Walk(names, site, body, resolve_expr, outer, is_constant)


def resolve_items(names: Names, items: Sequence[n.Node], outer: Walk | None = None) -> None:
    """Resolve the bodies of these items, and of the items in them."""
    around = outer.site.function if outer else None
    for item in items:
        if isinstance(item, n.Impl):
            resolve_items(names, item.functions, outer)
        definition = names.analysis.declared.get(item)
        if isinstance(definition, FunctionDef):
            _function(names, definition, outer)
        elif isinstance(definition, ConstDef):
            body = Body("constant", item, definition.source, definition.path)
            site = Site(definition.scope, body.source, body.uses, around)
            w = start_walk(names, site, body, outer, is_constant=True)
            w.note(item)
            resolve_expr(w, definition.node.value)
        elif isinstance(definition, ModuleDef):
            node = definition.node
            resolve_items(names, node.statements if isinstance(node, n.File) else node.items or ())


def _function(names: Names, function: FunctionDef, outer: Walk | None) -> None:
    node, source = function.node, function.source
    body = Body("function", node, source, function.path, is_async=node.is_async)
    site = Site(function.scope, source, body.uses, outer.site.function if outer else None)
    site.enter(function)
    w = start_walk(names, site, body, outer, node.is_const)
    w.note(node)
    resolve_parameters(w, node.params, may_take_self=function.is_associated)
    resolve_block(w, node.body)


def resolve_expr(w: Walk, node: n.Expr) -> bool | None:
    return _VISITORS[type(node)](w, node)


def resolve_statements(w: Walk, statements: list[n.Stmt], tail: n.Expr | None) -> bool:
    mark = w.open_scope()
    diverges = False
    unreachable: list[n.Node] = []
    for statement in statements:
        if type(statement) is n.Let:
            if diverges:
                unreachable.append(statement)
            w.note(statement)
            value = statement.value
            diverges = _VISITORS[type(value)](w, value) or diverges
            resolve_let_pattern(w, statement.pattern)
        elif type(statement) is n.ExprStmt:
            if diverges:
                unreachable.append(statement)
            is_last = tail is None and statement is statements[-1]
            diverges = _expression_statement(w, statement, is_last) or diverges
        elif w.names.collector is None:
            w.error(Code.MISPLACED_STATEMENT, "an item cannot be declared here", statement)
        else:
            resolve_items(w.names, [statement], w)
    if tail is not None:
        if diverges:
            unreachable.append(tail)
        diverges = resolve_expr(w, tail) or diverges
    if unreachable:
        span = Span(unreachable[0].start, unreachable[-1].end)
        w.report.warn(Code.UNREACHABLE_CODE, "this code is unreachable", w.source, span)
    w.close_scope(mark)
    return diverges


def resolve_block(w: Walk, node: n.Block) -> bool:
    site, names = w.site, w.names
    scope = site.scope
    for statement in node.statements:
        if isinstance(statement, n.Item) and names.collector is not None:
            site.scope = names.collector.block_scope(node, scope, w.body.path)
            names.settle()
            break
    if node.label is not None:
        w.loops.append(node)
    diverges = resolve_statements(w, node.statements, node.tail)
    if node.label is not None:
        w.loops.pop()
    site.scope = scope
    return diverges and node not in w.exited


def _expression_statement(w: Walk, statement: n.ExprStmt, is_last: bool) -> bool | None:
    node = statement.expr
    kind = type(node)
    diverges = _VISITORS[kind](w, node)
    if kind in _BLOCK_LIKE:
        # After the last statement, a semicolon is what discards the block's value.
        if statement.has_semicolon and (not is_last or kind in (n.While, n.For)):
            span = Span(statement.end - 1, statement.end)
            fix = fixes.remove("Remove the semicolon", span)
            message = "a block needs no semicolon"
            w.report.warn(Code.NEEDLESS_SEMICOLON, message, w.source, span, fix)
    elif kind in (n.Lit, n.Closure, n.Path):
        target = w.tables.targets.get(node)
        if kind is not n.Path or isinstance(target, ConstDef):
            w.report.warn(Code.UNUSED_VALUE, "this value is never used", w.source, node)
    return diverges


# Values


def _leaf(w: Walk, node: n.Expr) -> None:
    pass


def _template(w: Walk, node: n.Template) -> None:
    expansions = [part for part in node.parts if not isinstance(part, str)]
    for expansion in expansions:
        resolve_expr(w, expansion)
    if not expansions:
        message = "this template has no `${}` in it; a plain string would do"
        w.report.warn(Code.PLAIN_TEMPLATE, message, w.source, node)


def _sequence(w: Walk, node: n.TupleExpr | n.VecExpr) -> None:
    for item in node.items:
        resolve_expr(w, item)


def _object(w: Walk, node: n.ObjectExpr) -> None:
    w.note(node)
    check_fields(w, node.path, [entry.key for entry in node.entries], is_open=False)
    for entry in node.entries:
        resolve_expr(w, entry.value)


def _group(w: Walk, node: n.Group) -> bool | None:
    return resolve_expr(w, node.inner)


def _unary(w: Walk, node: n.Unary) -> None:
    resolve_expr(w, node.operand)


def _binary(w: Walk, node: n.Binary) -> None:
    left, right = node.left, node.right
    _VISITORS[type(left)](w, left)
    _VISITORS[type(right)](w, right)


def _type_op(w: Walk, node: n.TypeOp) -> None:
    w.note(node)
    resolve_expr(w, node.value)
    target = w.names.resolve_type(node.type, w.site)
    is_number = isinstance(target, Native) and target.path in _CAST_TYPES
    if node.op == "as" and target is not None and not is_number:
        w.names.wrong_kind(target, "`i64`, `u64` or `f64`", w.site, node.type)


def _range(w: Walk, node: n.Range) -> None:
    for bound in (node.low, node.high):
        if bound is not None:
            resolve_expr(w, bound)


def _tuple_field(w: Walk, node: n.TupleField) -> None:
    resolve_expr(w, node.target)


def _index(w: Walk, node: n.Index) -> None:
    resolve_expr(w, node.target)
    resolve_expr(w, node.index)


# Branches


def _let(w: Walk, node: n.LetExpr) -> None:
    w.note(node)
    resolve_expr(w, node.value)
    resolve_let_pattern(w, node.pattern)


def _condition(w: Walk, node: n.Expr) -> None:
    if isinstance(node, n.LetExpr):
        w.note(node)
        resolve_expr(w, node.value)
        resolve_pattern(w, node.pattern)
    else:
        resolve_expr(w, node)


def _if(w: Walk, node: n.If) -> bool:
    diverges = True
    for branch in node.branches:
        mark = w.open_scope()
        _condition(w, branch.condition)
        diverges = resolve_block(w, branch.body) and diverges
        w.close_scope(mark)
    return node.otherwise is not None and resolve_block(w, node.otherwise) and diverges


def _match(w: Walk, node: n.Match) -> bool:
    w.note(node)
    resolve_expr(w, node.subject)
    diverges = bool(node.arms)
    for arm in node.arms:
        mark = w.open_scope()
        resolve_pattern(w, arm.pattern)
        if arm.guard is not None:
            _condition(w, arm.guard)
        diverges = bool(resolve_expr(w, arm.body)) and diverges
        w.close_scope(mark)
    # When no arm matches, control goes on.
    return diverges and any(_always_matches(w, arm) for arm in node.arms)


def _always_matches(w: Walk, arm: n.MatchArm) -> bool:
    catches_all = type(arm.pattern) is n.WildcardPattern or arm.pattern in w.tables.bindings
    return catches_all and arm.guard is None


# Loops and jumps


def _while(w: Walk, node: n.While) -> None:
    mark = w.open_scope()
    w.loops.append(node)
    _condition(w, node.condition)
    resolve_block(w, node.body)
    w.loops.pop()
    w.close_scope(mark)


def _loop(w: Walk, node: n.Loop) -> None:
    w.loops.append(node)
    resolve_block(w, node.body)
    w.loops.pop()


def _for(w: Walk, node: n.For) -> None:
    w.note(node)
    resolve_expr(w, node.iterable)
    mark = w.open_scope()
    resolve_unpacking_pattern(w, node.pattern)
    w.loops.append(node)
    resolve_block(w, node.body)
    w.loops.pop()
    w.close_scope(mark)


def _break(w: Walk, node: n.Break) -> bool:
    if node.value is not None:
        resolve_expr(w, node.value)
    target = _jump(w, node, "break", w.loops)
    if target is not None:
        w.exited.add(target)
    if isinstance(target, n.For) and node.value is not None:
        w.error(Code.MISPLACED_JUMP, "a `for` loop has no value to `break` with", node)
    return target is not None


def _continue(w: Walk, node: n.Continue) -> bool:
    loops = [loop for loop in w.loops if node.label or not isinstance(loop, n.Block)]
    target = _jump(w, node, "continue", loops)
    if isinstance(target, n.Block):
        w.error(Code.MISPLACED_JUMP, "`continue` needs a loop, but this names a block", node)
    return target is not None


def _jump(
    w: Walk, node: n.Break | n.Continue, keyword: str, loops: list[Breakable]
) -> Breakable | None:
    label = node.label
    for loop in reversed(loops):
        if label is None or (loop.label is not None and loop.label.text == label.text):
            w.tables.jumps[node] = loop
            return loop
    if label is None:
        w.error(Code.MISPLACED_JUMP, f"`{keyword}` can only be used inside a loop", node)
    else:
        labels = [loop.label.text for loop in loops if loop.label]
        message = f"no enclosing loop has the label `{label.text}`"
        w.report.misspelt(Code.UNKNOWN_LABEL, message, w.source, label, labels)
    return None


def _return(w: Walk, node: n.Return) -> bool:
    w.note(node)
    if node.value is not None:
        resolve_expr(w, node.value)
    if w.body.kind == "constant":
        w.not_constant("`return`", node)
    return True


def _try(w: Walk, node: n.Try) -> None:
    w.note(node)
    resolve_expr(w, node.value)
    if w.body.kind == "constant":
        w.not_constant("`?`", node)


# Suspending


def _yield(w: Walk, node: n.Yield) -> None:
    if node.value is not None:
        resolve_expr(w, node.value)
    if w.is_constant:
        w.not_constant("`yield`", node)
    elif w.body.kind in ("script", "expression"):
        w.error(Code.MISPLACED_YIELD, "`yield` can only be used inside a function", node)
    else:
        w.body.is_generator = True


def _await(w: Walk, node: n.Await) -> None:
    resolve_expr(w, node.value)
    _require_async(w, "`.await`", Span(node.end - len("await"), node.end))


def _select(w: Walk, node: n.Select) -> None:
    _require_async(w, "`select`", Span(node.start, node.start + len("select")))
    for arm in node.arms:
        if arm.future is not None:
            resolve_expr(w, arm.future)
    for extra in [arm for arm in node.arms if arm.future is None][1:]:
        w.error(Code.DUPLICATE_DEFAULT, "a `select` can have only one `default`", extra)
    for arm in node.arms:
        mark = w.open_scope()
        if arm.pattern is not None:
            resolve_pattern(w, arm.pattern)
        resolve_expr(w, arm.body)
        w.close_scope(mark)


def _require_async(w: Walk, what: str, span: Span) -> None:
    if w.is_constant:
        w.not_constant(what, span)
    elif not w.body.is_async:
        message = f"{what} can only be used in an `async` function, closure or block"
        fix = fixes.make_async(w.body)
        w.report.error(Code.AWAIT_OUTSIDE_ASYNC, message, w.source, span, *fix)


# Inner bodies


def _closure(w: Walk, node: n.Closure | n.AsyncBlock) -> None:
    parent, loops, moved_before = w.body, w.loops, len(w.moved)
    if isinstance(node, n.Closure):
        body = Body("closure", node, w.source, parent.path, parent, node.is_async)
    else:
        body = Body("async block", node, w.source, parent.path, parent, is_async=True)
    if w.is_constant:
        w.not_constant(f"this {body.kind}", node)
    w.tables.bodies[node] = w.body = body
    w.loops = []
    mark = w.open_scope()
    if isinstance(node, n.Closure):
        resolve_parameters(w, node.params)
    resolve_expr(w, node.body)
    w.close_scope(mark)
    w.body, w.loops = parent, loops
    while len(w.moved) > moved_before:
        w.moved.popitem()
    for variable in body.captures if node.is_move else ():
        w.moved.setdefault(variable, node)


def _const_block(w: Walk, node: n.ConstBlock) -> None:
    body = Body("constant", node, w.source, w.body.path)
    body.uses = w.body.uses
    resolve_block(start_walk(w.names, w.site, body, w, is_constant=True), node.body)


_VISITORS: dict[type, Callable[[Walk, Any], bool | None]] = {
    n.Assign: resolve_assign,
    n.AsyncBlock: _closure,
    n.Await: _await,
    n.Binary: _binary,
    n.Block: resolve_block,
    n.Break: _break,
    n.Call: resolve_call,
    n.Closure: _closure,
    n.ConstBlock: _const_block,
    n.Continue: _continue,
    n.ErrorExpr: _leaf,
    n.Field: resolve_field,
    n.For: _for,
    n.Group: _group,
    n.If: _if,
    n.Index: _index,
    n.LetExpr: _let,
    n.Lit: _leaf,
    n.Loop: _loop,
    n.MacroCall: resolve_macro_call,
    n.Match: _match,
    n.MethodCall: resolve_method_call,
    n.ObjectExpr: _object,
    n.Path: resolve_path,
    n.Range: _range,
    n.Return: _return,
    n.Select: _select,
    n.Template: _template,
    n.Try: _try,
    n.TupleExpr: _sequence,
    n.TupleField: _tuple_field,
    n.TypeOp: _type_op,
    n.Unary: _unary,
    n.VecExpr: _sequence,
    n.While: _while,
    n.Yield: _yield,
}
