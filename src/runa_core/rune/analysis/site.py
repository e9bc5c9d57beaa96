"""Where a path is written, and what can be seen from there."""

from runa_core.rune.analysis.model import Definition, FunctionDef, Import, ModuleDef, Scope, Symbol
from runa_core.rune.analysis.natives import Native
from runa_core.rune.source import SourceFile

Entry = Definition | Import | Native
"""What a name stands for in a scope, before imports are followed."""

PATH_KEYWORDS = ("self", "Self", "super", "crate")


class Site:
    __slots__ = ("function", "scope", "source", "uses")

    def __init__(
        self,
        scope: Scope,
        source: SourceFile,
        uses: set[Definition | Import],
        function: FunctionDef | None = None,
    ) -> None:
        self.scope = scope
        self.source = source
        self.uses = uses
        self.function = function
        """The innermost enclosing function of an `impl`."""

    def enter(self, function: FunctionDef) -> None:
        if function.is_associated:
            self.function = function


def is_visible(entry: Entry, viewer: ModuleDef) -> bool:
    if isinstance(entry, Native) or entry.visibility in ("pub", "crate"):
        return True
    home = entry.scope.module
    if home.crate.is_declaration:
        return True
    if entry.visibility == "super":
        home = home.parent or home
    inside: ModuleDef | None = viewer
    while inside is not None and inside is not home:
        inside = inside.parent
    return inside is not None


def is_type(symbol: Symbol) -> bool:
    return symbol.kind in ("struct", "enum", "type")


def beside_module(name: str, site: Site) -> Entry | None:
    """For a module inside a function, `super::` starts with the items of the blocks around it."""
    scope = site.scope.module.scope
    while scope.parent is not None and name not in scope.names:
        scope = scope.parent
    return scope.names[name] if scope.parent is not None else None
