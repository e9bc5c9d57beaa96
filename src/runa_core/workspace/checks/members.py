"""Warnings about a method or a field that a value is sure to lack."""

from collections.abc import Collection

from runa_core.rune.analysis import Body, FunctionDef, Native, StructDef
from runa_core.rune.analysis.reporter import Reporter, count
from runa_core.rune.analysis.suggest import closest
from runa_core.rune.analysis.types import UNIT_TYPE, Owner, method_named, methods_of
from runa_core.rune.diagnostics import Code, Severity
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.library import NativeFunction
from runa_core.rune.vm.values import Obj
from runa_core.workspace.actors.entries import context_type, image_type
from runa_core.workspace.actors.state import STATE
from runa_core.workspace.knowledge import Knowledge


def check_members(knowledge: Knowledge, report: Reporter) -> None:
    checker = _Members(knowledge, report)
    for call, body in knowledge.analysis.nodes[n.MethodCall]:
        checker.check_call(call, body)
    for access, body in knowledge.analysis.nodes[n.Field]:
        checker.check_field(access, body)


class _Members:
    """Stays silent about a value whose type the program tests, since that may guard its use."""

    def __init__(self, knowledge: Knowledge, report: Reporter) -> None:
        self._knowledge = knowledge
        self._analysis = analysis = knowledge.analysis
        self._report = report
        nodes = knowledge.analysis.nodes
        tested = [test.value for test, _ in nodes[n.TypeOp] if test.op != "as"]
        tested += [test.value for test, _ in nodes[n.LetExpr]]
        tested += [test.subject for test, _ in nodes[n.Match]]
        self._tested = {self._identity(node) for node in tested}
        self._checked_elsewhere = context_type(analysis), image_type(analysis)

    def check_call(self, call: n.MethodCall, body: Body) -> None:
        name, owner = call.name, self._owner_of(call.receiver)
        if owner is None or not name.text:
            return
        method = method_named(owner, name.text, self._analysis)
        if method is None:
            message = f"`{owner.name}` has no method `{name.text}`"
            methods = methods_of(owner, self._analysis) if self._report.may_suggest else ()
            known = [each.name for each in methods]
            if isinstance(owner, StructDef) and name.text in owner.fields:
                message, known = f"{message}; that is a field", []
            # A module that nobody has described may add methods to Rune's own types.
            is_sure = not (self._analysis.is_partial and isinstance(owner, Native))
            self._warn(message, name, body, known, is_sure and self._is_sure(call.receiver))
        elif (wanted := _arity(method)) not in (None, len(call.args)):
            takes = count(wanted or 0, "argument")
            message = f"`{owner.name}::{name.text}` takes {takes}, but got {len(call.args)}"
            self._report.warn(Code.CALL_WILL_FAIL, message, body.source, call)

    def check_field(self, access: n.Field, body: Body) -> None:
        name, state = access.name, self._knowledge.state
        found = self._knowledge.inference.of(access.target)
        if found is None or not name.text:
            return
        if found == STATE:
            if not state.may_have(name.text):
                message = f"the state has no field `{name.text}`"
                self._warn(message, name, body, state.fields, state.is_sure)
        elif isinstance(found, StructDef | type) and (owner := self._owner_of(access.target)):
            fields: Collection[str] = found.fields if isinstance(found, StructDef) else ()
            if found is not Obj and name.text not in fields:
                message = f"`{owner.name}` has no field `{name.text}`"
                if method_named(owner, name.text, self._analysis):
                    message, fields = f"{message}; add parentheses to call the method", []
                self._warn(message, name, body, fields, is_sure=True)

    def _warn(
        self, message: str, name: n.Name, body: Body, known: Collection[str], is_sure: bool
    ) -> None:
        """Where something unseen could supply the name, only one that looks like a typo counts."""
        if is_sure or (self._report.may_suggest and closest(name.text, known)):
            self._report.misspelt(
                Code.UNKNOWN_MEMBER, message, body.source, name, known, severity=Severity.WARNING
            )

    def _owner_of(self, node: n.Expr) -> Owner | None:
        found = self._knowledge.inference.of(node)
        if found is None or found is UNIT_TYPE or self._identity(node) in self._tested:
            return None
        owner = self._knowledge.owner(found)
        is_described = not isinstance(owner, Native | None) and owner.is_declared
        return None if is_described or owner in self._checked_elsewhere else owner

    def _is_sure(self, node: n.Expr) -> bool:
        while isinstance(node, n.Field) and not self._knowledge.is_state(node):
            node = node.target
        return self._knowledge.state.is_sure or not self._knowledge.is_state(node)

    def _identity(self, node: n.Expr) -> object:
        return (
            node.name.text if isinstance(node, n.Field) else self._analysis.targets.get(node, node)
        )


def _arity(method: FunctionDef | Native) -> int | None:
    """Without `self`; None if it takes any number."""
    if isinstance(method, FunctionDef):
        return len(method.node.params) - 1
    assert isinstance(method.entry, NativeFunction)
    return method.entry.arity - 1 if method.entry.arity > 0 else None
