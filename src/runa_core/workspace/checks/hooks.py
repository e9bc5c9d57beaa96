"""Checks on the functions that an image calls: handlers, hooks and tests."""

from collections.abc import Iterable

from runa_core.rune.analysis import Analysis, Native, Variable
from runa_core.rune.analysis.reporter import Reporter, count
from runa_core.rune.analysis.suggest import closest_path
from runa_core.rune.diagnostics import Code, Severity
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.errors import quoted
from runa_core.rune.vm.library import NativeType
from runa_core.workspace.actors.entries import (
    ENTRY_PARAMETERS,
    entry_points,
)
from runa_core.workspace.actors.neighbours import Neighbours, source_path_in
from runa_core.workspace.knowledge import Knowledge


def check_hooks(knowledge: Knowledge, report: Reporter) -> None:
    analysis = knowledge.analysis
    _check_shapes(analysis, report)
    for variable, kind in knowledge.image_parameters.items():
        checker = _Checker(analysis, variable, kind, knowledge.neighbours, report)
        for operation in variable.operations or ():
            checker.check(operation)


def _check_shapes(analysis: Analysis, report: Reporter) -> None:
    for name, function in entry_points(analysis).items():
        expected, body = ENTRY_PARAMETERS[name], analysis.bodies.get(function.node)
        if len(function.node.params) != len(expected):
            fault = f"takes {count(len(function.node.params), 'parameter')}"
        elif body is not None and body.is_generator:
            fault = "yields"
        else:
            continue
        message = f"an actor needs `fn {name}({', '.join(expected)})`, but this one {fault}"
        report.error(Code.HANDLER_SHAPE, message, function.source, function.name_node)
    for test in analysis.tests:
        if len(test.node.params) > 1:
            message = "a test takes no parameter, or only `image`"
            report.error(Code.HANDLER_SHAPE, message, test.source, test.name_node)


class _Checker:
    """Checks what is done with one variable, whose type is `kind`."""

    def __init__(
        self,
        analysis: Analysis,
        variable: Variable,
        kind: Native,
        neighbours: Neighbours,
        report: Reporter,
    ) -> None:
        self.report = report
        self._name = variable.name
        self._source = variable.body.source
        assert isinstance(kind.entry, NativeType)
        self._fields = kind.entry.fields
        self._methods = analysis.natives.library.methods(kind.entry.rune_type)
        self._added_methods = analysis.methods_of(kind)
        self._neighbours = neighbours

    def check(self, operation: n.Expr) -> None:
        match operation:
            case n.MethodCall(receiver=n.Path()):
                self._check_method(operation)
            case n.Field(name=name) if name.text and name.text not in self._fields:
                self._unknown_member(name, "field", self._fields)

    def _check_method(self, call: n.MethodCall) -> None:
        name = call.name.text
        method = self._methods.get(name)
        if method is None:
            if name and name not in self._added_methods:
                self._unknown_member(call.name, "method", self._methods)
            return
        if method.arity >= 0 and len(call.args) != method.arity - 1:
            signature = f"{self._name}.{name}({', '.join(method.parameters[1:])})"
            wanted = count(method.arity - 1, "argument")
            message = f"`{signature}` takes {wanted}, but got {len(call.args)}"
            self.report.error(Code.ARGUMENT_COUNT, message, self._source, call)
            return
        if path := source_path_in(call):
            self._check_source(path)

    def _unknown_member(self, name: n.Name, kind: str, candidates: Iterable[str]) -> None:
        message = f"`{self._name}` has no {kind} `{name.text}`"
        if name.text in self._fields:
            message, candidates = (
                f"`{self._name}.{name.text}` is a field; remove the parentheses",
                (),
            )
        elif name.text in self._methods:
            message, candidates = (
                f"`{self._name}.{name.text}` is a method; add parentheses to call it",
                (),
            )
        self.report.misspelt(Code.UNKNOWN_CONTEXT_MEMBER, message, self._source, name, candidates)

    def _check_source(self, argument: n.Lit) -> None:
        if not self._neighbours.has_source(path := str(argument.value)):
            name = n.Name(argument.start, argument.end, path)
            message = f"there is no source {quoted(path)}"
            known = self._neighbours.source_paths() if self.report.may_suggest else ()
            # Only a warning, since the source may yet be written, or live in another image.
            self.report.misspelt(
                Code.UNKNOWN_SOURCE,
                message,
                self._source,
                name,
                known,
                severity=Severity.WARNING,
                choose=closest_path,
            )
