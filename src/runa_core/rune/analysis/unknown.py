"""Reporting a name that is not in scope: once if it is a module's, and with a hint that fits."""

from collections.abc import Iterable
from enum import Enum, auto

from runa_core.rune.analysis.fixes import MAX_IMPORT_FIXES, add_import
from runa_core.rune.analysis.model import Definition, FunctionDef, ModuleDef, Symbol, VariantDef
from runa_core.rune.analysis.provided import Provided
from runa_core.rune.analysis.reporter import Reporter
from runa_core.rune.analysis.site import Site, is_type, is_visible
from runa_core.rune.analysis.suggest import closest
from runa_core.rune.analysis.tables import Analysis
from runa_core.rune.diagnostics import Code
from runa_core.rune.syntax import nodes as n


class Usage(Enum):
    """What a name has to stand for, going by where it is written."""

    ANY = auto()
    VALUE = auto()
    CALLEE = auto()
    TYPE = auto()
    CONSTRUCTOR = auto()
    OWNER = auto()
    """It is followed by `::`."""

    def fits(self, symbol: Symbol) -> bool:
        shape = getattr(symbol, "shape", None)
        match self:
            case Usage.VALUE:
                return symbol.kind not in ("module", "macro")
            case Usage.CALLEE:
                return symbol.kind == "function" or shape in ("tuple", "unit")
            case Usage.TYPE:
                return is_type(symbol)
            case Usage.CONSTRUCTOR:
                return shape is not None
            case Usage.OWNER:
                return symbol.kind == "module" or is_type(symbol)
        return True


def not_in_scope(name: str) -> str:
    return f"cannot find `{name}` in this scope"


def import_hint(path: str) -> str:
    return f"; import it with `use {path};`"


def how_to_declare(declaration: str, provided: Provided) -> str:
    """Only a checker reads declarations, so a program that is about to run gets no such hint."""
    if not provided.definitions:
        return ""
    return (
        f"; if a Rust program provides it, write `{declaration}` in `host.d.rn`, "
        'and `declarations = ["host.d.rn"]` in `runa.toml`'
    )


def importable(analysis: Analysis, name: str, viewer: ModuleDef, usage: Usage) -> list[str]:
    """The paths by which a `use` in `viewer` could bring `name` into scope."""
    lib, provided = analysis.lib, analysis.provided
    own = [
        "crate::" * bool(viewer.path and found.scope.module.crate is not lib) + found.path
        for found in analysis.definitions
        if found.name == name
        and usage.fits(found)
        and found.scope.module.crate in (viewer.crate, lib)
        and _is_reachable(found, viewer)
    ]
    declared = [
        found.path
        for found in provided.definitions
        if found.name == name
        and usage.fits(found)
        and provided.names.get(found.path.partition("::")[0]) not in provided.doubtful
        and _is_reachable(found, viewer)
    ]
    return own + declared + analysis.natives.paths_of(name, usage.fits)


def _is_reachable(definition: Definition, viewer: ModuleDef) -> bool:
    if isinstance(definition, FunctionDef) and definition.owner is not None:
        return False
    step = definition.enum if isinstance(definition, VariantDef) else definition
    while step is not step.scope.module:
        if step.scope.parent is not None or not is_visible(step, viewer):
            return False
        step = step.scope.module
    return True


def report_unknown(
    report: Reporter,
    name: n.Name,
    site: Site,
    usage: Usage,
    paths: list[str],
    candidates: Iterable[str],
    provided: Provided,
) -> None:
    """`paths` could be imported to give the name, and `candidates` are the names in scope."""
    candidates = list(candidates)
    message = not_in_scope(name.text)
    if closest(name.text, candidates) is None:
        if paths:
            message += import_hint(paths[0])
        elif usage is Usage.OWNER:
            is_type_name = name.text[0].isupper()
            item = f"pub struct {name.text};" if is_type_name else f"pub mod {name.text} {{}}"
            message += how_to_declare(item, provided)
    module = site.scope.module
    imports = [fix for path in paths[:MAX_IMPORT_FIXES] for fix in add_import(module, path)]
    report.misspelt(Code.UNKNOWN_NAME, message, site.source, name, candidates, *imports)
