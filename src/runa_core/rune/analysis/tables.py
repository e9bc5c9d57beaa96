"""The results of name resolution, as tables that are keyed by syntax node."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from runa_core.rune.analysis.globs import GlobIndex
from runa_core.rune.analysis.model import (
    Body,
    Breakable,
    Definition,
    FunctionDef,
    Import,
    ModuleDef,
    Scope,
    Target,
    TypeDef,
    Variable,
)
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.provided import Provided
from runa_core.rune.diagnostics import Diagnostic
from runa_core.rune.syntax import Parsed
from runa_core.rune.syntax import nodes as n


class Resolution:
    """Tables keyed by syntax node. Where there are no errors, no lookup in them fails."""

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.targets: dict[n.Node, Target] = {}
        """For each `Path` that is neither a binding nor a macro's name; and for the `Name` of each
        of its segments but the last, and of each segment of a `use`."""
        self.bindings: dict[n.PathPattern, Variable] = {}
        """A `PathPattern` that is not here tests for the constant or variant in `targets`."""
        self.bodies: dict[n.Node, Body] = {}
        """For each `Fn`, `Closure`, `AsyncBlock`, `Const` and `ConstBlock`, and the root `File`."""
        self.nodes: defaultdict[type, list[tuple[Any, Body]]] = defaultdict(list)
        """By class: the nodes that move or test a value, each with the body that it is in. Later
        passes read these, and so need not walk the tree again."""
        self.jumps: dict[n.Break | n.Continue, Breakable] = {}

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.is_error]


class Analysis(Resolution):
    """A root file and every module that it loads."""

    root: ModuleDef
    lib: ModuleDef
    """It holds those modules of the project's `lib` that the program names."""

    def __init__(self, provided: Provided) -> None:
        super().__init__()
        self.provided = provided
        self.natives = provided.natives
        self.uses_doubtful = False
        self.is_partial = False
        """Whether it names an undescribed module, which may add methods to any type."""
        self.globs = GlobIndex()
        self.files: dict[str, Parsed] = {}
        """By source name, the root first."""
        self.definitions: list[Definition] = []
        """All but the root module, those in blocks and `impl`s included."""
        self.declared: dict[n.Node, Definition] = {}
        """For each `Fn`, `Struct`, `Enum`, `Variant`, `Const` and `Mod`."""
        self.methods: dict[TypeDef | Native, dict[str, FunctionDef]] = {}
        """The functions of each type's `impl`s, with or without `self`."""
        self.imports: list[Import] = []
        self.scopes: dict[n.Node, Scope] = {}
        """For each `File` and inline `Mod`, and each `Block` that has items."""
        self.item_uses: set[Definition | Import] = set()
        """What imports and the types of `impl`s lead to or through."""

    @property
    def tree(self) -> n.File:
        """The root's tree. What is not an `Item` in it, and its tail, make up a script."""
        return next(iter(self.files.values())).tree

    @property
    def is_script(self) -> bool:
        tree = self.tree
        return tree.tail is not None or not all(isinstance(s, n.Item) for s in tree.statements)

    @cached_property
    def functions(self) -> list[FunctionDef]:
        """Only for a finished analysis, like `tests`."""
        return [found for found in self.definitions if isinstance(found, FunctionDef)]

    @cached_property
    def tests(self) -> list[FunctionDef]:
        return [function for function in self.functions if function.is_test]

    def methods_of(self, owner: TypeDef | Native) -> Mapping[str, FunctionDef]:
        """The functions of a type's `impl`s, here and in the declarations."""
        own, declared = self.methods.get(owner, {}), self.provided.methods.get(owner)
        return {**declared, **own} if declared and own else declared or own

    def entry(self, name: str) -> FunctionDef | None:
        """The function that the root module declares or imports as `name`, such as `main`."""
        found = self.root.inner.names.get(name)
        target = found.target if isinstance(found, Import) else found
        return target if isinstance(target, FunctionDef) else None


class ExpressionAnalysis(Resolution):
    """An expression typed into a debugger. Its tables hold its own nodes only."""

    body: Body

    def __init__(self) -> None:
        super().__init__()
        self.variables: dict[str, Variable] = {}
        """The variables that were given to it; see `is_read` and `is_assigned`."""
