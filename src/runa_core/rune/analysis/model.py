"""The things that names stand for: variables, items and imports. They compare by identity."""

from __future__ import annotations

from typing import Literal, TypeAlias

from runa_core.rune.analysis.natives import Native
from runa_core.rune.source import SourceFile
from runa_core.rune.syntax import nodes as n


class Variable:
    """One binding: a parameter, or a name in the pattern of a `let`, an arm or a `for`."""

    __slots__ = ("body", "is_assigned", "is_parameter", "is_read", "name", "node", "operations")

    def __init__(self, name: str, node: n.Name, body: Body, is_parameter: bool = False) -> None:
        self.name = name
        self.node = node
        self.body = body
        self.is_parameter = is_parameter
        self.is_assigned = False
        """Whether it is the whole target of an `=` or a `+=`, here or in a closure."""
        self.is_read = False
        self.operations: list[n.Expr] | None = [] if is_parameter else None
        """For a parameter: the accesses of its members, and the calls that it is passed to."""

    def __repr__(self) -> str:
        return f"Variable({self.name})"


BodyKind = Literal["function", "closure", "async block", "constant", "script", "expression"]


class Body:
    """Code that runs in a frame of its own."""

    __slots__ = (
        "assigned",
        "captures",
        "is_async",
        "is_generator",
        "kind",
        "node",
        "parent",
        "path",
        "source",
        "uses",
        "variables",
    )

    def __init__(
        self,
        kind: BodyKind,
        node: n.Node,
        source: SourceFile,
        path: str,
        parent: Body | None = None,
        is_async: bool = False,
    ) -> None:
        self.kind = kind
        self.node = node
        self.source = source
        self.path = path
        """The Rune path of the item that it is or lies in; empty at the top level of a script."""
        self.parent = parent
        """For a closure or an async block, the body that it captures from."""
        self.is_async = is_async
        self.is_generator = False
        """Whether it yields. If it is async too, it is a stream."""
        self.variables: list[Variable] = []
        self.captures: dict[Variable, None] = {}
        """An ordered set. It includes what the closures inside capture from further out."""
        self.assigned: set[Variable] = set()
        """The variables, its own or captured, that this very body assigns."""
        self.uses: set[Definition | Import] = set() if parent is None else parent.uses
        """What its paths lead to or through; shared with the body that it captures from."""


class Scope:
    """The items and imports of a module, or of a block that has any."""

    __slots__ = ("globs", "module", "names", "parent", "path")

    def __init__(self, module: ModuleDef, path: str, parent: Scope | None = None) -> None:
        self.module = module
        self.path = path
        self.parent = parent
        self.names: dict[str, Definition | Import] = {}
        self.globs: list[Import] = []


class Import:
    """One leaf of a `use`."""

    __slots__ = ("is_global", "is_tried", "item", "leaf", "scope", "segments", "target")

    def __init__(
        self, item: n.Use, leaf: n.UseTree, segments: list[n.Name], is_global: bool, scope: Scope
    ) -> None:
        self.item = item
        self.leaf = leaf
        self.segments = segments
        self.is_global = is_global
        self.scope = scope
        self.is_tried = False
        """Set as its resolution begins, so that a cycle finds no target."""
        self.target: Symbol | None = None

    @property
    def visibility(self) -> n.Visibility:
        return self.item.visibility


class Definition:
    """An item written in Rune."""

    kind: str
    constants: ModuleDef | None = None
    """Rune has no constants in an `impl`, so a declared type has them in a module of its name."""

    def __init__(
        self, node: n.Item | n.Variant, name_node: n.Name, source: SourceFile, scope: Scope
    ) -> None:
        self.name = name_node.text
        self.name_node = name_node
        self.path = f"{scope.path}::{self.name}" if scope.path else self.name
        """As in `shapes::Point::new`, with no `crate::`. Items of sibling blocks may share one."""
        self.docs = node.docs
        self.visibility: n.Visibility = node.visibility if isinstance(node, n.Item) else "pub"
        self.source = source
        self.scope = scope
        """Where it is declared."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.path})"

    @property
    def is_declared(self) -> bool:
        """Whether it only describes something that an embedder provides."""
        return self.scope.module.crate.is_declaration


class ModuleDef(Definition):
    kind = "module"
    node: n.Mod | n.File
    parent: ModuleDef | None
    inner: Scope
    file: SourceFile
    """The file that holds its items, which for `mod name;` is not `source`."""
    is_missing = False
    is_declaration = False
    """Whether it is the root of a file of declarations."""

    @property
    def crate(self) -> ModuleDef:
        """What `crate::` means here: `lib` in the modules of `lib`, and else the root."""
        return self.parent.crate if self.path and self.parent else self


class FunctionDef(Definition):
    kind = "function"
    node: n.Fn
    owner: TypeDef | Native | None = None
    """The type of its `impl`."""
    is_associated = False
    """Whether it is in an `impl`, even one whose type is unknown."""
    is_test = False
    is_bench = False

    @property
    def takes_self(self) -> bool:
        return bool(self.node.params) and is_self(self.node.params[0])


class ConstDef(Definition):
    kind = "constant"
    node: n.Const


class StructDef(Definition):
    kind = "struct"
    node: n.Struct
    shape: n.Shape
    fields: dict[str, n.FieldDecl]
    """By name, in declared order. The fields of a tuple shape are named `0`, `1` and so on."""


class EnumDef(Definition):
    kind = "enum"
    node: n.Enum
    variants: dict[str, VariantDef]


class VariantDef(Definition):
    kind = "variant"
    node: n.Variant
    enum: EnumDef
    index: int
    shape: n.Shape
    fields: dict[str, n.FieldDecl]


TypeDef: TypeAlias = StructDef | EnumDef
Symbol: TypeAlias = Definition | Native
Target: TypeAlias = Variable | Definition | Native
Breakable: TypeAlias = n.While | n.Loop | n.For | n.Block


def is_self(pattern: n.Pattern) -> bool:
    return type(pattern) is n.PathPattern and [s.text for s in pattern.path.segments] == ["self"]
