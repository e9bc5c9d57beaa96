"""The walk over a body: blocks, control flow, closures and the items nested in them."""

from collections.abc import Callable, Sequence
from typing import Any

from runa_core.rune.analysis import fixes
from runa_core.rune.analysis.calls import CallResolver
from runa_core.rune.analysis.model import Body, Breakable, ConstDef, FunctionDef, ModuleDef
from runa_core.rune.analysis.names import Names
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.site import Site
from runa_core.rune.analysis.variables import VariableResolver
from runa_core.rune.diagnostics import Code
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.syntax import nodes as n

_BLOCK_LIKE = frozenset((n.If, n.Match, n.Select, n.While, n.Loop, n.For, n.Block))
_CAST_TYPES = ("std::i64", "std::u64", "std::f64")


def resolve_items(
    names: Names, items: Sequence[n.Node], outer: VariableResolver | None = None
) -> None:
    """Resolve the bodies of these items, and of the items in them."""
    around = outer.site.function if outer else None
    for item in items:
        if isinstance(item, n.Impl):
            resolve_items(names, item.functions, outer)
        definition = names.analysis.declared.get(item)
        if isinstance(definition, FunctionDef):
            resolve_function(names, definition, definition.source, outer)
        elif isinstance(definition, ConstDef):
            body = Body("constant", item, definition.source, definition.path)
            site = Site(definition.scope, body.source, body.uses, around)
            BodyResolver(names, site, body, outer, is_constant=True).expr(definition.node.value)
        elif isinstance(definition, ModuleDef):
            node = definition.node
            resolve_items(names, node.statements if isinstance(node, n.File) else node.items or ())


def resolve_function(
    names: Names, function: FunctionDef, source: SourceFile, outer: VariableResolver | None
) -> None:
    node = function.node
    body = Body("function", node, source, function.path, is_async=node.is_async)
    site = Site(function.scope, source, body.uses, outer.site.function if outer else None)
    site.enter(function)
    resolver = BodyResolver(names, site, body, outer, node.is_const)
    resolver.parameters(node.params, may_take_self=function.is_associated)
    resolver.block(node.body)


class BodyResolver(CallResolver):
    def __init__(
        self,
        names: Names,
        site: Site,
        body: Body,
        outer: VariableResolver | None = None,
        is_constant: bool = False,
    ) -> None:
        super().__init__(names, site, body, outer)
        self.is_constant = is_constant
        self.tables.bodies[body.node] = body
        self._exited: set[Breakable] = set()

    def expr(self, node: n.Expr) -> bool | None:
        return _VISITORS[type(node)](self, node)

    def statements(self, statements: list[n.Stmt], tail: n.Expr | None) -> bool:
        mark = self.open_scope()
        diverges = False
        unreachable: list[n.Node] = []
        for statement in statements:
            if type(statement) is n.Let:
                if diverges:
                    unreachable.append(statement)
                value = statement.value
                diverges = _VISITORS[type(value)](self, value) or diverges
                self.let_pattern(statement.pattern)
            elif type(statement) is n.ExprStmt:
                if diverges:
                    unreachable.append(statement)
                is_last = tail is None and statement is statements[-1]
                diverges = self._expression_statement(statement, is_last) or diverges
            elif self.names.collector is None:
                self.error(Code.MISPLACED_STATEMENT, "an item cannot be declared here", statement)
            else:
                resolve_items(self.names, [statement], self)
        if tail is not None:
            if diverges:
                unreachable.append(tail)
            diverges = self.expr(tail) or diverges
        if unreachable:
            span = Span(unreachable[0].start, unreachable[-1].end)
            self.report.warn(Code.UNREACHABLE_CODE, "this code is unreachable", self.source, span)
        self.close_scope(mark)
        return diverges

    def block(self, node: n.Block) -> bool:
        site, names = self.site, self.names
        scope = site.scope
        for statement in node.statements:
            if isinstance(statement, n.Item) and names.collector is not None:
                site.scope = names.collector.block_scope(node, scope, self.body.path)
                names.settle()
                break
        if node.label is not None:
            self.loops.append(node)
        diverges = self.statements(node.statements, node.tail)
        if node.label is not None:
            self.loops.pop()
        site.scope = scope
        return diverges and node not in self._exited

    def _expression_statement(self, statement: n.ExprStmt, is_last: bool) -> bool | None:
        node = statement.expr
        kind = type(node)
        diverges = _VISITORS[kind](self, node)
        if kind in _BLOCK_LIKE:
            # After the last statement, a semicolon is what discards the block's value.
            if statement.has_semicolon and (not is_last or kind in (n.While, n.For)):
                span = Span(statement.end - 1, statement.end)
                fix = fixes.remove("Remove the semicolon", span)
                message = "a block needs no semicolon"
                self.report.warn(Code.NEEDLESS_SEMICOLON, message, self.source, span, fix)
        elif kind in (n.Lit, n.Closure, n.Path):
            target = self.tables.targets.get(node)
            if kind is not n.Path or isinstance(target, ConstDef):
                self.report.warn(Code.UNUSED_VALUE, "this value is never used", self.source, node)
        return diverges

    # Values

    def _leaf(self, node: n.Expr) -> None:
        pass

    def _template(self, node: n.Template) -> None:
        expansions = [part for part in node.parts if not isinstance(part, str)]
        for expansion in expansions:
            self.expr(expansion)
        if not expansions:
            message = "this template has no `${}` in it; a plain string would do"
            self.report.warn(Code.PLAIN_TEMPLATE, message, self.source, node)

    def _sequence(self, node: n.TupleExpr | n.VecExpr) -> None:
        for item in node.items:
            self.expr(item)

    def _object(self, node: n.ObjectExpr) -> None:
        self.check_fields(node.path, [entry.key for entry in node.entries], is_open=False)
        for entry in node.entries:
            self.expr(entry.value)

    def _group(self, node: n.Group) -> bool | None:
        return self.expr(node.inner)

    def _unary(self, node: n.Unary) -> None:
        self.expr(node.operand)

    def _binary(self, node: n.Binary) -> None:
        left, right = node.left, node.right
        _VISITORS[type(left)](self, left)
        _VISITORS[type(right)](self, right)

    def _type_op(self, node: n.TypeOp) -> None:
        self.expr(node.value)
        target = self.names.resolve_type(node.type, self.site)
        is_number = isinstance(target, Native) and target.path in _CAST_TYPES
        if node.op == "as" and target is not None and not is_number:
            self.names.wrong_kind(target, "`i64`, `u64` or `f64`", self.site, node.type)

    def _range(self, node: n.Range) -> None:
        for bound in (node.low, node.high):
            if bound is not None:
                self.expr(bound)

    def _tuple_field(self, node: n.TupleField) -> None:
        self.expr(node.target)

    def _index(self, node: n.Index) -> None:
        self.expr(node.target)
        self.expr(node.index)

    # Branches

    def _let(self, node: n.LetExpr) -> None:
        self.expr(node.value)
        self.let_pattern(node.pattern)

    def _condition(self, node: n.Expr) -> None:
        if isinstance(node, n.LetExpr):
            self.expr(node.value)
            self.pattern(node.pattern)
        else:
            self.expr(node)

    def _if(self, node: n.If) -> bool:
        diverges = True
        for branch in node.branches:
            mark = self.open_scope()
            self._condition(branch.condition)
            diverges = self.block(branch.body) and diverges
            self.close_scope(mark)
        return node.otherwise is not None and self.block(node.otherwise) and diverges

    def _match(self, node: n.Match) -> bool:
        self.expr(node.subject)
        diverges = bool(node.arms)
        for arm in node.arms:
            mark = self.open_scope()
            self.pattern(arm.pattern)
            if arm.guard is not None:
                self._condition(arm.guard)
            diverges = bool(self.expr(arm.body)) and diverges
            self.close_scope(mark)
        # When no arm matches, control goes on.
        return diverges and any(self._always_matches(arm) for arm in node.arms)

    def _always_matches(self, arm: n.MatchArm) -> bool:
        catches_all = type(arm.pattern) is n.WildcardPattern or arm.pattern in self.tables.bindings
        return catches_all and arm.guard is None

    # Loops and jumps

    def _while(self, node: n.While) -> None:
        mark = self.open_scope()
        self.loops.append(node)
        self._condition(node.condition)
        self.block(node.body)
        self.loops.pop()
        self.close_scope(mark)

    def _loop(self, node: n.Loop) -> None:
        self.loops.append(node)
        self.block(node.body)
        self.loops.pop()

    def _for(self, node: n.For) -> None:
        self.expr(node.iterable)
        mark = self.open_scope()
        self.unpacking_pattern(node.pattern)
        self.loops.append(node)
        self.block(node.body)
        self.loops.pop()
        self.close_scope(mark)

    def _break(self, node: n.Break) -> bool:
        if node.value is not None:
            self.expr(node.value)
        target = self._jump(node, "break", self.loops)
        if target is not None:
            self._exited.add(target)
        if isinstance(target, n.For) and node.value is not None:
            self.error(Code.MISPLACED_JUMP, "a `for` loop has no value to `break` with", node)
        return target is not None

    def _continue(self, node: n.Continue) -> bool:
        loops = [loop for loop in self.loops if node.label or not isinstance(loop, n.Block)]
        target = self._jump(node, "continue", loops)
        if isinstance(target, n.Block):
            self.error(Code.MISPLACED_JUMP, "`continue` needs a loop, but this names a block", node)
        return target is not None

    def _jump(
        self, node: n.Break | n.Continue, keyword: str, loops: list[Breakable]
    ) -> Breakable | None:
        label = node.label
        for loop in reversed(loops):
            if label is None or (loop.label is not None and loop.label.text == label.text):
                self.tables.jumps[node] = loop
                return loop
        if label is None:
            self.error(Code.MISPLACED_JUMP, f"`{keyword}` can only be used inside a loop", node)
        else:
            labels = [loop.label.text for loop in loops if loop.label]
            message = f"no enclosing loop has the label `{label.text}`"
            self.report.misspelt(Code.UNKNOWN_LABEL, message, self.source, label, labels)
        return None

    def _return(self, node: n.Return) -> bool:
        if node.value is not None:
            self.expr(node.value)
        if self.body.kind == "constant":
            self.not_constant("`return`", node)
        return True

    def _try(self, node: n.Try) -> None:
        self.expr(node.value)
        if self.body.kind == "constant":
            self.not_constant("`?`", node)

    # Suspending

    def _yield(self, node: n.Yield) -> None:
        if node.value is not None:
            self.expr(node.value)
        if self.is_constant:
            self.not_constant("`yield`", node)
        elif self.body.kind in ("script", "expression"):
            self.error(Code.MISPLACED_YIELD, "`yield` can only be used inside a function", node)
        else:
            self.body.is_generator = True

    def _await(self, node: n.Await) -> None:
        self.expr(node.value)
        self._require_async("`.await`", Span(node.end - len("await"), node.end))

    def _select(self, node: n.Select) -> None:
        self._require_async("`select`", Span(node.start, node.start + len("select")))
        for arm in node.arms:
            if arm.future is not None:
                self.expr(arm.future)
        for extra in [arm for arm in node.arms if arm.future is None][1:]:
            self.error(Code.DUPLICATE_DEFAULT, "a `select` can have only one `default`", extra)
        for arm in node.arms:
            mark = self.open_scope()
            if arm.pattern is not None:
                self.pattern(arm.pattern)
            self.expr(arm.body)
            self.close_scope(mark)

    def _require_async(self, what: str, span: Span) -> None:
        if self.is_constant:
            self.not_constant(what, span)
        elif not self.body.is_async:
            message = f"{what} can only be used in an `async` function, closure or block"
            fix = fixes.make_async(self.body)
            self.report.error(Code.AWAIT_OUTSIDE_ASYNC, message, self.source, span, *fix)

    # Inner bodies

    def _closure(self, node: n.Closure | n.AsyncBlock) -> None:
        parent, loops, moved_before = self.body, self.loops, len(self.moved)
        if isinstance(node, n.Closure):
            body = Body("closure", node, self.source, parent.path, parent, node.is_async)
        else:
            body = Body("async block", node, self.source, parent.path, parent, is_async=True)
        if self.is_constant:
            self.not_constant(f"this {body.kind}", node)
        self.tables.bodies[node] = self.body = body
        self.loops = []
        mark = self.open_scope()
        if isinstance(node, n.Closure):
            self.parameters(node.params)
        self.expr(node.body)
        self.close_scope(mark)
        self.body, self.loops = parent, loops
        while len(self.moved) > moved_before:
            self.moved.popitem()
        for variable in body.captures if node.is_move else ():
            self.moved.setdefault(variable, node)

    def _const_block(self, node: n.ConstBlock) -> None:
        body = Body("constant", node, self.source, self.body.path)
        body.uses = self.body.uses
        BodyResolver(self.names, self.site, body, self, is_constant=True).block(node.body)


_VISITORS: dict[type, Callable[[BodyResolver, Any], bool | None]] = {
    n.Assign: BodyResolver.assign,
    n.AsyncBlock: BodyResolver._closure,
    n.Await: BodyResolver._await,
    n.Binary: BodyResolver._binary,
    n.Block: BodyResolver.block,
    n.Break: BodyResolver._break,
    n.Call: BodyResolver.call,
    n.Closure: BodyResolver._closure,
    n.ConstBlock: BodyResolver._const_block,
    n.Continue: BodyResolver._continue,
    n.ErrorExpr: BodyResolver._leaf,
    n.Field: BodyResolver.field,
    n.For: BodyResolver._for,
    n.Group: BodyResolver._group,
    n.If: BodyResolver._if,
    n.Index: BodyResolver._index,
    n.LetExpr: BodyResolver._let,
    n.Lit: BodyResolver._leaf,
    n.Loop: BodyResolver._loop,
    n.MacroCall: BodyResolver.macro_call,
    n.Match: BodyResolver._match,
    n.MethodCall: BodyResolver.method_call,
    n.ObjectExpr: BodyResolver._object,
    n.Path: BodyResolver.path,
    n.Range: BodyResolver._range,
    n.Return: BodyResolver._return,
    n.Select: BodyResolver._select,
    n.Template: BodyResolver._template,
    n.Try: BodyResolver._try,
    n.TupleExpr: BodyResolver._sequence,
    n.TupleField: BodyResolver._tuple_field,
    n.TypeOp: BodyResolver._type_op,
    n.Unary: BodyResolver._unary,
    n.VecExpr: BodyResolver._sequence,
    n.While: BodyResolver._while,
    n.Yield: BodyResolver._yield,
}
