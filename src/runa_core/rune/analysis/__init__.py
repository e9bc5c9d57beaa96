"""Name resolution and every compile error after syntax. It does no I/O, and never raises."""

from runa_core.rune.analysis.items import LoadModule
from runa_core.rune.analysis.model import (
    Body,
    ConstDef,
    Definition,
    EnumDef,
    FunctionDef,
    ModuleDef,
    StructDef,
    Target,
    Variable,
    VariantDef,
)
from runa_core.rune.analysis.module_files import module_candidates
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.resolver import analyze, analyze_expression
from runa_core.rune.analysis.tables import Analysis, ExpressionAnalysis, Resolution

__all__ = [
    "Analysis",
    "Body",
    "ConstDef",
    "Definition",
    "EnumDef",
    "ExpressionAnalysis",
    "FunctionDef",
    "LoadModule",
    "ModuleDef",
    "Native",
    "Resolution",
    "StructDef",
    "Target",
    "Variable",
    "VariantDef",
    "analyze",
    "analyze_expression",
    "module_candidates",
]
