"""Every name in a file, with what it stands for."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from runa_core.rune.analysis import (
    Analysis,
    Definition,
    Native,
    StructDef,
    Variable,
    VariantDef,
)
from runa_core.rune.analysis.types import Owner
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.library import NativeType
from runa_lsp.members import Members


class Field(NamedTuple):
    owner: StructDef | VariantDef | Native
    name: str


Symbol = Variable | Definition | Native | Field
Role = Literal["declaration", "read", "write"]


class Occurrence(NamedTuple):
    span: Span
    text: str
    symbols: Sequence[Symbol]
    """More than one, or none, only for a member of a value whose type is unknown."""
    role: Role = "read"
    is_certain: bool = True
    shorthand: Literal["key", "value"] | None = None
    """In `#{ a }`, the one `a` is both a key and a value."""
    member: Literal["field", "method"] | None = None


def declaration(symbol: Symbol) -> tuple[SourceFile, n.Name] | None:
    if isinstance(symbol, Variable):
        return symbol.body.source, symbol.node
    if isinstance(symbol, Definition):
        return symbol.source, symbol.name_node
    if isinstance(symbol, Field) and not isinstance(symbol.owner, Native):
        return symbol.owner.source, symbol.owner.fields[symbol.name].name
    return None


def identity(symbol: Symbol) -> Hashable:
    """The same in every analysis that loads the symbol's file."""
    place = declaration(symbol)
    return symbol if place is None else (place[0].name, place[1].span)


def fields_of(owner: object) -> list[Field]:
    if isinstance(owner, StructDef | VariantDef) and owner.shape == "named":
        return [Field(owner, name) for name in owner.fields]
    if isinstance(owner, Native) and isinstance(owner.entry, NativeType):
        return [Field(owner, name) for name in owner.entry.fields]
    return []


def find_occurrences(analysis: Analysis, members: Members, root: n.Node) -> list[Occurrence]:
    """In source order."""
    finder = _Finder(analysis, members)
    found = [
        occurrence for node in n.walk(root) for occurrence in finder.at(node) if occurrence.text
    ]
    return sorted(found, key=lambda occurrence: (occurrence.span, occurrence.shorthand == "key"))


class _Finder:
    """Parents come before their children, and leave them notes."""

    def __init__(self, analysis: Analysis, members: Members) -> None:
        self._analysis = analysis
        self._members = members
        self._written: set[n.Node] = set()
        self._macro_paths: set[n.Node] = set()
        self._shorthands: set[n.Node] = set()
        self._fields: dict[str, list[Field]] = {}
        declared = analysis.provided.definitions if analysis.provided.has_embedder else ()
        for definition in (*analysis.definitions, *declared):
            for field in fields_of(definition):
                self._fields.setdefault(field.name, []).append(field)
        self._aliases = {
            entry.leaf: entry.target for entry in analysis.imports if entry.leaf.alias is not None
        }

    def at(self, node: n.Node) -> Iterator[Occurrence]:
        analysis = self._analysis
        match node:
            case n.Name() if target := analysis.targets.get(node):
                yield Occurrence(node.span, node.text, [target])
            case n.Path() if (
                target := analysis.targets.get(node)
            ) and node not in self._macro_paths:
                name = node.segments[-1]
                role: Role = "write" if node in self._written else "read"
                yield Occurrence(name.span, name.text, [target], role, True, self._side(node))
            case n.PathPattern() if variable := analysis.bindings.get(node):
                name = variable.node
                yield Occurrence(
                    name.span, name.text, [variable], "declaration", True, self._side(node)
                )
            case n.Assign():
                self._written.add(node.target)
            case n.MethodCall():
                receiver = self._members.owner(node.receiver)
                methods = self._members.methods_named(node.name.text, receiver)
                is_certain = receiver is not None or len(methods) == 1
                yield Occurrence(
                    node.name.span, node.name.text, methods, "read", is_certain, member="method"
                )
            case n.Field():
                yield self._access(node, self._members.owner(node.target))
            case n.ObjectExpr() | n.ObjectPattern():
                yield from self._keys(node)
            case n.MacroCall():
                name = node.path.segments[-1]
                if macro := analysis.natives.library.macros.get(name.text):
                    self._macro_paths.add(node.path)
                    yield Occurrence(name.span, name.text, [analysis.natives.of(macro)])
            case n.UseTree(alias=n.Name() as alias) if target := self._aliases.get(node):
                yield Occurrence(alias.span, alias.text, [target])
            case n.Item() | n.Variant() if definition := analysis.declared.get(node):
                declared: list[Symbol] = [definition, *fields_of(definition)]
                for symbol in declared:
                    if place := declaration(symbol):
                        yield Occurrence(place[1].span, place[1].text, [symbol], "declaration")

    def _side(self, node: n.Node) -> Literal["value"] | None:
        return "value" if node in self._shorthands else None

    def _access(self, node: n.Field, owner: Owner | None) -> Occurrence:
        name = node.name
        fields = self._fields.get(name.text, [])
        if isinstance(owner, StructDef | Native):
            fields = [field for field in fields_of(owner) if field.name == name.text]
        role: Role = "write" if node in self._written else "read"
        is_certain = isinstance(owner, StructDef | Native)
        return Occurrence(name.span, name.text, fields, role, is_certain, member="field")

    def _keys(self, node: n.ObjectExpr | n.ObjectPattern) -> Iterator[Occurrence]:
        owner = self._analysis.targets.get(node.path) if node.path else None
        fields = {field.name: field for field in fields_of(owner)}
        for entry in node.entries:
            key = entry.key
            if entry.shorthand:
                self._shorthands.add(
                    entry.value if isinstance(entry, n.FieldInit) else entry.pattern
                )
            if key.text in fields:
                side: Literal["key"] | None = "key" if entry.shorthand else None
                yield Occurrence(key.span, key.text, [fields[key.text]], shorthand=side)
