"""Generating a whole program, or one expression for a debugger."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

from runa_core.rune.analysis.model import ConstDef, FunctionDef
from runa_core.rune.analysis.tables import Analysis, ExpressionAnalysis

# These register how their syntax is lowered.
from runa_core.rune.codegen import loops, macros, methods, places  # noqa: F401
from runa_core.rune.codegen.calls import deferring_class
from runa_core.rune.codegen.emitter import Emitter
from runa_core.rune.codegen.functions import write_function, write_starter
from runa_core.rune.codegen.linker import Compiled, Linker, Types
from runa_core.rune.codegen.specialising import Inferred, infer
from runa_core.rune.codegen.unit import Unit
from runa_core.rune.stack import deep_recursion
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.functions import Function
from runa_core.rune.vm.library import Library
from runa_core.rune.vm.types import Value

SCRIPT_NAME = "<script>"
EXPRESSION_NAME = "<expression>"
ExpressionCode: TypeAlias = Callable[..., tuple[Value, list[Value]]]
"""`code(depth, *values)` gives the result, and the values that the variables then have."""


@deep_recursion
def generate(
    analysis: Analysis, library: Library, optimize: bool = True, source_root: str = ""
) -> Unit:
    """The analysis must have no errors."""
    types = Types(analysis, source_root)
    linker = Linker(analysis, library, types, optimize)
    inferred = infer(linker)
    script = _write_program(linker, inferred)

    @cache
    @deep_recursion
    def unspecialised() -> Linker:
        plain = Linker(analysis, library, types, optimize=False)
        _write_program(plain, {})
        return plain

    def home_of(definition: Compiled) -> Linker:
        """A function compiled for the arguments of its own callers cannot serve anyone else."""
        variables = analysis.bodies[definition.node].variables
        specialised = any(found.is_parameter and inferred.get(found) for found in variables)
        return unspecialised() if specialised else linker

    return Unit(linker, script, home_of)


def _write_program(linker: Linker, inferred: Inferred) -> Function | None:
    analysis = linker.analysis
    entries: dict[FunctionDef, str] = {}

    def write(
        node: n.Node,
        name: str,
        python_name: str,
        parameters: list[n.Pattern],
        code: n.Expr | n.File,
    ) -> ast.FunctionDef:
        emitter = Emitter(linker, analysis, inferred, analysis.bodies[node], name)
        function = write_function(emitter, python_name, parameters, (), code)
        linker.define(function, code.end - code.start)
        return function

    for found in analysis.definitions:
        if isinstance(found, ConstDef) and type(found.node.value) is not n.Lit:
            write(found.node, found.path, linker.code(found).id, [], found.node.value)
        elif isinstance(found, FunctionDef):
            node = found.node
            function = write(node, found.path, linker.code(found).id, node.params, node.body)
            if kind := deferring_class(analysis.bodies[node]):
                function = write_starter(linker.fresh("f").id, function, kind)
                linker.define(function)
            entries[found] = function.name
    if analysis.is_script:
        write(analysis.tree, SCRIPT_NAME, "script", [], analysis.tree)
    linker.load()
    for definition, python_name in entries.items():
        linker.function_value(definition).code = linker.namespace[python_name]
    return Function(linker.namespace["script"], 0, SCRIPT_NAME) if analysis.is_script else None


class _ExpressionLinker(Linker):
    """Links to the functions of a program that is already loaded."""

    def __init__(self, program: Linker, home_of: Callable[[Compiled], Linker]) -> None:
        super().__init__(program.analysis, program.library, program.types, optimize=False)
        self._home_of = home_of

    def code(self, definition: Compiled) -> ast.Name:
        home = self._home_of(definition)
        return self.refer(home.namespace[home.code(definition).id])

    def function_value(self, definition: FunctionDef) -> Function:
        return self._home_of(definition).function_value(definition)


@deep_recursion
def generate_expression(
    unit: Unit, analysis: ExpressionAnalysis, names: Sequence[str]
) -> ExpressionCode:
    linker = _ExpressionLinker(unit.linker, unit.home_of)
    e = Emitter(linker, analysis, {}, analysis.body, EXPRESSION_NAME)
    given = [analysis.variables[name] for name in names]
    after: list[ast.expr] = [e.local(variable) for variable in given]
    e.returning = lambda value: e.code("(value, [*after])", value=value, after=after)
    assert isinstance(analysis.body.node, n.Expr)
    linker.define(write_function(e, "evaluate", (), given, analysis.body.node))
    linker.load()
    code: ExpressionCode = linker.namespace["evaluate"]
    return code
