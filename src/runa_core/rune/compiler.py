"""From source text to something that runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from runa_core.rune.analysis import analyze, analyze_expression
from runa_core.rune.codegen.program import (
    EXPRESSION_NAME,
    ExpressionCode,
    generate,
    generate_expression,
)
from runa_core.rune.codegen.unit import Unit
from runa_core.rune.collector import collector_paused
from runa_core.rune.diagnostics import Diagnostic, render
from runa_core.rune.source import SourceFile
from runa_core.rune.vm.library import Library
from runa_core.rune.vm.sites import Location

__all__ = ["CompileError", "compile_expression", "compile_unit"]


class CompileError(Exception):
    """Every error of one compilation. Its text draws each under its source line."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__()
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n".join(render(diagnostic) for diagnostic in self.diagnostics)


def compile_unit(
    root: SourceFile,
    library: Library,
    load_module: Callable[[str], SourceFile | None] | None = None,
    optimize: bool = True,
    source_root: str = "",
) -> Unit:
    """Warnings are in the unit's `analysis`. `optimize` changes nothing but speed."""
    with collector_paused():
        analysis = analyze(root, library, load_module, source_root=source_root)
        if analysis.errors:
            raise CompileError(analysis.errors)
        return generate(analysis, library, optimize, source_root)


def compile_expression(
    unit: Unit, at: Location | None, names: Sequence[str], text: str
) -> ExpressionCode:
    """Compile `text` as if it stood at a location, where the variables `names` are in scope."""
    source = SourceFile(EXPRESSION_NAME, text)
    body = unit.analysis.bodies.get(at.function.node) if at else None
    analysis = analyze_expression(unit.analysis, body, names, source)
    if analysis.errors:
        raise CompileError(analysis.errors)
    return generate_expression(unit, analysis, names)
