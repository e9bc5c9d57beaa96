"""Checks on the functions that an image calls: handlers, hooks and tests."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from runa_core.rune.analysis.model import Analysis, FunctionDef, Variable
from runa_core.rune.analysis.reporter import Reporter, count
from runa_core.rune.analysis.resolver import arrange
from runa_core.rune.diagnostics import Code, Diagnostic, Severity
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.errors import quoted
from runa_core.rune.vm.library import NativeType

ENTRY_PARAMETERS = {"handle": ("ctx", "msg"), "shutdown": ("ctx",), "upgrade": ("ctx",)}

SOURCE_PATH_METHODS = ("spawn", "spawn_with", "switch")
"""The methods whose first argument is a source path."""

_PORTABLE_ARGUMENT = {"send": 1, "reply": 0, "send_after": 2, "ask": 1, "spawn": 1, "spawn_with": 1}
_ARITHMETIC = ("+", "-", "*", "/", "%")


class Provided(NamedTuple):
    """The types of what an image passes in."""

    context: NativeType
    """The `ctx` of a handler or a hook."""
    image: NativeType
    """The `image` of a test."""


class Sources(NamedTuple):
    exists: Callable[[str], bool]
    paths: Callable[[], Iterable[str]]


def handler_of(analysis: Analysis) -> FunctionDef | None:
    """The root's `handle`, unless it is only a namesake in a program with a `main`."""
    handle = analysis.entry("handle")
    if handle is None:
        return None
    is_program = analysis.is_script or analysis.entry("main") is not None
    first = _parameter(analysis, handle, 0)
    return None if is_program and (first is None or first.name != "ctx") else handle


def provided_parameters(analysis: Analysis, provided: Provided) -> dict[Variable, NativeType]:
    """The parameters that the image fills, and those that they are passed on to."""

    @cache
    def positions(call: n.Call) -> dict[object, list[int]]:
        by_target: dict[object, list[int]] = {}
        for index, argument in enumerate(call.args):
            by_target.setdefault(analysis.targets.get(argument), []).append(index)
        return by_target

    found: dict[Variable, NativeType] = {}
    pending = [(test, 0, provided.image) for test in analysis.tests]
    pending += [(entry, 0, provided.context) for _, entry in _entry_points(analysis)]
    while pending:
        function, position, kind = pending.pop()
        variable = _parameter(analysis, function, position)
        if variable is None or variable.is_assigned or variable in found:
            continue
        found[variable] = kind
        for call in dict.fromkeys(variable.operations or ()):
            if isinstance(call, n.Call):
                callee = analysis.targets.get(call.callee)
                if isinstance(callee, FunctionDef):
                    pending += [(callee, index, kind) for index in positions(call)[variable]]
    return found


def check_actors(analysis: Analysis, provided: Provided, sources: Sources) -> list[Diagnostic]:
    """The analysis's diagnostics, together with those that know about actors."""
    return arrange(analysis.diagnostics + actor_findings(analysis, provided, sources), analysis)


def actor_findings(analysis: Analysis, provided: Provided, sources: Sources) -> list[Diagnostic]:
    report = Reporter([])
    _check_shapes(analysis, report)
    for variable, kind in provided_parameters(analysis, provided).items():
        checker = _Checker(analysis, variable, kind, sources, report)
        for operation in variable.operations or ():
            checker.check(operation)
    return report.diagnostics


def _check_shapes(analysis: Analysis, report: Reporter) -> None:
    for name, function in _entry_points(analysis):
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


def _parameter(analysis: Analysis, function: FunctionDef, position: int) -> Variable | None:
    pattern = next(iter(function.node.params[position : position + 1]), None)
    return analysis.bindings.get(pattern) if type(pattern) is n.PathPattern else None


def _entry_points(analysis: Analysis) -> list[tuple[str, FunctionDef]]:
    if handler_of(analysis) is None:
        return []
    return [(name, found) for name in ENTRY_PARAMETERS if (found := analysis.entry(name))]


def _floats(node: n.Expr) -> Iterator[n.Expr]:
    """The float literals that are sure to make the value of `node` a float, or hold one."""
    match node:
        case n.Lit(kind="f64"):
            yield node
        case n.Group(inner=inner) | n.Unary(operand=inner):
            yield from _floats(inner)
        case n.Binary(left=left, right=right) if node.op in _ARITHMETIC:
            yield from (
                side for side in (left, right) if type(side) is n.Lit and side.kind == "f64"
            )
        case n.VecExpr(items=items) | n.TupleExpr(items=items):
            for item in items:
                yield from _floats(item)
        case n.ObjectExpr(entries=entries):
            for entry in entries:
                yield from _floats(entry.value)


def _starts_at_state(place: n.Expr) -> bool:
    while isinstance(place, n.Field | n.TupleField | n.Index):
        if isinstance(place.target, n.Path):
            return isinstance(place, n.Field) and place.name.text == "state"
        place = place.target
    return False


class _Checker:
    """Checks what is done with one variable, whose type is `kind`."""

    def __init__(
        self,
        analysis: Analysis,
        variable: Variable,
        kind: NativeType,
        sources: Sources,
        report: Reporter,
    ) -> None:
        self.report = report
        self._name = variable.name
        self._source = variable.body.source
        self._fields = kind.fields
        self._methods = analysis.natives.library.methods(kind.rune_type)
        self._added_methods = analysis.methods.get(analysis.natives.of(kind), {})
        self._sources = sources

    def check(self, operation: n.Expr) -> None:
        match operation:
            case n.MethodCall(receiver=n.Path()):
                self._check_method(operation)
            case n.MethodCall(receiver=place, args=values) if _starts_at_state(place):
                self._check_portable(values[-1:], "state")
            case n.Assign(target=place, value=value) if _starts_at_state(place):
                self._check_portable([value], "state")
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
        if name in _PORTABLE_ARGUMENT:
            what = "state" if name in SOURCE_PATH_METHODS else "a message"
            self._check_portable([call.args[_PORTABLE_ARGUMENT[name]]], what)
        if name in SOURCE_PATH_METHODS:
            self._check_source(call.args[0])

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

    def _check_portable(self, values: list[n.Expr], what: str) -> None:
        for literal in (found for value in values for found in _floats(value)):
            message = f"{what} cannot hold a float; use an integer, such as a count of thousandths"
            self.report.error(Code.NOT_PORTABLE, message, self._source, literal)

    def _check_source(self, argument: n.Expr) -> None:
        if not (type(argument) is n.Lit and isinstance(path := argument.value, str)):
            return
        if argument.kind == "string" and not self._sources.exists(path):
            name = n.Name(argument.start, argument.end, path)
            message = f"there is no source {quoted(path)}"
            known = self._sources.paths() if self.report.may_suggest else ()
            self.report.misspelt(Code.UNKNOWN_SOURCE, message, self._source, name, known)
            # The source may yet be written, or live in another image.
            found = self.report.diagnostics
            found[-1] = found[-1]._replace(severity=Severity.WARNING)
