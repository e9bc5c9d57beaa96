"""Hints from the modules of `lib` that a program has not loaded, and so its resolver cannot see."""

from runa_core.rune.analysis import Analysis, ModuleDef
from runa_core.rune.analysis.fixes import MAX_IMPORT_FIXES, add_import
from runa_core.rune.analysis.module_files import LIB
from runa_core.rune.analysis.reporter import MAX_SUGGESTIONS
from runa_core.rune.analysis.suggest import closest
from runa_core.rune.analysis.unknown import import_hint, not_in_scope
from runa_core.rune.diagnostics import Code, Diagnostic, Edit, Fix
from runa_core.workspace.knowledge import Knowledge


def with_lib_hints(knowledge: Knowledge) -> list[Diagnostic]:
    """The resolver's diagnostics. One that has no fix yet may get it from `lib`."""
    found = list(knowledge.analysis.diagnostics)
    hints = {Code.UNKNOWN_NAME: _with_import, Code.MODULE_NOT_FOUND: _with_nearest_module}
    open_ones = [at for at, each in enumerate(found) if each.code in hints and not each.fixes]
    for at in open_ones[:MAX_SUGGESTIONS]:
        error = found[at]
        name = error.source.text[error.span.start : error.span.end]
        found[at] = hints[Code(error.code)](knowledge, error, name)
    return found


def _with_import(knowledge: Knowledge, error: Diagnostic, name: str) -> Diagnostic:
    is_unknown = error.message.startswith(not_in_scope(name))
    paths = knowledge.neighbours.lib_paths(name)[:MAX_IMPORT_FIXES] if is_unknown else ()
    if not paths:
        return error
    module = _module_around(knowledge.analysis, error)
    fixes = tuple(fix for path in paths for fix in add_import(module, path))
    return error._replace(message=not_in_scope(name) + import_hint(paths[0]), fixes=fixes)


def _with_nearest_module(knowledge: Knowledge, error: Diagnostic, name: str) -> Diagnostic:
    is_of_lib = f"`{LIB}::{name}`" in error.message
    meant = closest(name, knowledge.neighbours.lib_modules()) if is_of_lib else None
    if meant is None or meant == name:
        return error
    message = f"{error.message.partition(';')[0]}; did you mean `{meant}`?"
    fix = Fix(f"Change to `{meant}`", (Edit(error.span, meant),))
    return error._replace(message=message, fixes=(fix,))


def _module_around(analysis: Analysis, error: Diagnostic) -> ModuleDef:
    around = [
        module
        for module in (analysis.root, *analysis.definitions)
        if isinstance(module, ModuleDef)
        and module.file is error.source
        and module.node.start <= error.span.start <= module.node.end
    ]
    return max(around, key=lambda module: len(module.path), default=analysis.root)
