"""The first pass: load modules, and declare every item and import in its scope."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from runa_core.rune.analysis import fixes
from runa_core.rune.analysis.model import (
    ConstDef,
    Definition,
    EnumDef,
    FunctionDef,
    Import,
    ModuleDef,
    Scope,
    StructDef,
    VariantDef,
)
from runa_core.rune.analysis.module_files import LIB, lib_name, module_candidates
from runa_core.rune.analysis.reporter import Reporter
from runa_core.rune.analysis.tables import Analysis
from runa_core.rune.diagnostics import Code, Diagnostic, Related, Severity
from runa_core.rune.source import SourceDecodeError, SourceFile, Span
from runa_core.rune.syntax import Parsed, ParseError
from runa_core.rune.syntax import nodes as n

LoadModule = Callable[[str], SourceFile | None]
Parse = Callable[[SourceFile], Parsed]

_D = TypeVar("_D", bound=Definition)
_STARTS = ("main", "handle")
_SEMICOLON = re.compile(r"[ \t]*;")


def syntax_errors(source: SourceFile, errors: Iterable[ParseError]) -> list[Diagnostic]:
    return [
        Diagnostic(Severity.ERROR, e.code, e.message, source, Span(e.start, e.end)) for e in errors
    ]


def _empty_module(name: str, file: SourceFile, parent: ModuleDef | None) -> ModuleDef:
    """A module that no `mod` line declares: the root, `lib`, or one of `lib`."""
    name_node = n.Name(0, 0, name)
    scope = parent.inner if parent else Scope(None, "")  # type: ignore[arg-type]  # set below
    module = ModuleDef(n.Mod(0, 0, "", [], "pub", name_node, None), name_node, file, scope)
    module.node, module.parent, module.file = n.File(0, 0, "", [], [], None), parent, file
    module.inner = Scope(module, module.path)
    scope.module = parent or module
    return module


def _is_program(tree: n.File) -> bool:
    return tree.tail is not None or any(
        not isinstance(item, n.Item) or (type(item) is n.Fn and item.name.text in _STARTS)
        for item in tree.statements
    )


class Collector:
    """Loads the files of a program, and declares their items and imports in their scopes."""

    def __init__(
        self,
        analysis: Analysis,
        report: Reporter,
        load_module: LoadModule,
        parse: Parse,
        source_root: str,
    ) -> None:
        self._analysis = analysis
        self._report = report
        self._load_module = load_module
        self._parse = parse
        self._source_root = source_root
        self.lib_modules: list[ModuleDef] = []
        """The modules of `lib` that paths have named so far, in that order."""
        self.impls: list[tuple[n.Impl, Scope]] = []
        """Those whose type has not been looked up yet."""

    def collect_root(self, source: SourceFile, is_declaration: bool) -> None:
        """A file of `lib` is read as the module that it is, unless it can run by itself."""
        analysis, tree = self._analysis, self._add_file(source)
        lib = analysis.lib = _empty_module(LIB, source, None)
        name = None if is_declaration else lib_name(source.name, self._source_root)
        if name is None or _is_program(tree):
            root = _empty_module("", source, None)
        else:
            root = _empty_module(name, source, lib)
        root.node, root.docs, root.is_declaration = tree, tree.docs, is_declaration
        if name is not None:
            root.parent, lib.inner.names[name] = lib, root
        analysis.root, analysis.scopes[tree] = root, root.inner
        self._items(tree.statements, root.inner, is_nested=False)
        if is_declaration:
            self._reject_statements(tree, source, "declarations are only items")

    def collect_lib(self, name: n.Name, user: SourceFile) -> ModuleDef | None:
        """Load `lib::name`, which a path in the file `user` names; or report why it cannot be."""
        lib = self._analysis.lib
        module = _empty_module(name.text, user, lib)
        source = self._find_file(module, user, name)
        if source is None:
            return None
        module.source, lib.inner.names[name.text] = source, module
        self._analysis.definitions.append(module)
        self.lib_modules.append(module)
        self._fill(module, source)
        return module

    def block_scope(self, block: n.Block, parent: Scope, path: str) -> Scope:
        """The scope of a block that has items, which are declared on the first call."""
        scope = self._analysis.scopes.get(block)
        if scope is None:
            scope = self._analysis.scopes[block] = Scope(parent.module, path, parent)
            self._items(block.statements, scope, is_nested=True)
        return scope

    def collect_blocks(self) -> None:
        """Declare the items of every block now, instead of when its body is resolved."""
        analysis = self._analysis
        pending: list[tuple[n.Node, Scope, str]] = [
            (analysis.tree, analysis.root.inner, analysis.root.path)
        ]
        pending += [(module.node, module.inner, module.path) for module in self.lib_modules]
        while pending:
            node, scope, path = pending.pop()
            if isinstance(definition := analysis.declared.get(node), ModuleDef):
                node, scope = definition.node, definition.inner
            elif isinstance(node, n.Block) and any(isinstance(s, n.Item) for s in node.statements):
                scope = self.block_scope(node, scope, path)
            path = definition.path if definition else path
            # The statements that stray into a module's file are never resolved.
            kept = n.Item if isinstance(definition, ModuleDef) else n.Node
            pending += [(part, scope, path) for part in n.children(node) if isinstance(part, kept)]

    def function(self, node: n.Fn, scope: Scope, is_nested: bool) -> FunctionDef:
        function = FunctionDef(node, node.name, scope.module.file, scope)
        function.node = node
        self._record(node, function)
        if node.is_const and node.is_async:
            message = "a function cannot be both `const` and `async`"
            self._report.error(Code.NOT_CONSTANT, message, function.source, node.name)
        for attribute in node.attributes:
            if attribute.name == "macro" and function.is_declared:
                function.kind = "macro"
            elif attribute.name not in ("test", "bench"):
                self._reject_attributes([attribute], function.source)
            elif is_nested or function.takes_self:
                which = "inside another function" if is_nested else "that takes `self`"
                message = f"`#[{attribute.name}]` cannot mark a function {which}"
                self._report.error(Code.BAD_ATTRIBUTE, message, function.source, attribute)
            elif attribute.name == "test":
                function.is_test = True
            else:
                function.is_bench = True
        return function

    def duplicate(self, name: n.Name, source: SourceFile, first: Definition | Import) -> None:
        if isinstance(first, Import):
            place = first.scope.module.file, first.leaf.span
        else:
            place = first.source, first.name_node.span
        message = f"`{name.text}` is defined more than once"
        related = Related(*place, "first defined here")
        self._report.error(Code.DUPLICATE_ITEM, message, source, name, related=related)

    def _add_file(self, source: SourceFile) -> n.File:
        parsed = self._analysis.files[source.name] = self._parse(source)
        self._analysis.diagnostics += syntax_errors(source, parsed.errors)
        self._reject_attributes(parsed.tree.attributes, source)
        return parsed.tree

    def _items(self, statements: Sequence[n.Stmt], scope: Scope, is_nested: bool) -> None:
        source = scope.module.file
        for item in statements:
            if not isinstance(item, n.Item):
                continue
            if type(item) is n.Fn:
                self._declare(self.function(item, scope, is_nested))
            else:
                self._reject_attributes(item.attributes, source)
                self._other_item(item, scope, is_nested)
            if source.text.endswith("}", item.start, item.end):
                self._check_semicolon(item, source)

    def _other_item(self, item: n.Item, scope: Scope, is_nested: bool) -> None:
        source = scope.module.file
        match item:
            case n.Const():
                constant = ConstDef(item, item.name, source, scope)
                constant.node = item
                self._declare(self._record(item, constant))
            case n.Struct():
                struct = StructDef(item, item.name, source, scope)
                struct.node, struct.shape = item, item.shape
                struct.fields = self._fields(item, source)
                self._declare(self._record(item, struct))
            case n.Enum():
                self._enum(item, scope)
            case n.Impl():
                self.impls.append((item, scope))
            case n.Mod():
                self._module(item, scope, is_nested)
            case n.Use():
                self._use(item, item.tree, [], item.tree.is_global, scope)

    def _record(self, node: n.Node, definition: _D) -> _D:
        self._analysis.definitions.append(definition)
        self._analysis.declared[node] = definition
        return definition

    def _declare(self, definition: Definition) -> bool:
        return self._add_name(definition.name_node, definition, definition.scope)

    def _add_name(self, name: n.Name, entry: Definition | Import, scope: Scope) -> bool:
        if not name.text:
            return False
        first = scope.names.setdefault(name.text, entry)
        if first is not entry:
            self.duplicate(name, scope.module.file, first)
        return first is entry

    def _fields(self, node: n.Struct | n.Variant, source: SourceFile) -> dict[str, n.FieldDecl]:
        if node.shape == "tuple":
            return {str(index): member for index, member in enumerate(node.members)}
        fields: dict[str, n.FieldDecl] = {}
        for member in node.members:
            if member.name.text and fields.setdefault(member.name.text, member) is not member:
                message = f"the field `{member.name.text}` is declared more than once"
                self._report.error(Code.DUPLICATE_FIELD, message, source, member.name)
        return fields

    def _enum(self, node: n.Enum, scope: Scope) -> None:
        source = scope.module.file
        enum = EnumDef(node, node.name, source, scope)
        enum.node, enum.variants = node, {}
        self._declare(self._record(node, enum))
        for index, declared in enumerate(node.variants):
            variant = VariantDef(declared, declared.name, source, scope)
            variant.node, variant.enum, variant.index = declared, enum, index
            variant.path = f"{enum.path}::{variant.name}"
            variant.shape, variant.fields = declared.shape, self._fields(declared, source)
            self._record(declared, variant)
            first = enum.variants.setdefault(variant.name, variant)
            if first is not variant and variant.name:
                self.duplicate(declared.name, source, first)

    def _module(self, node: n.Mod, scope: Scope, is_nested: bool) -> None:
        module = ModuleDef(node, node.name, scope.module.file, scope)
        module.node, module.parent, module.file = node, scope.module, module.source
        module.inner = Scope(module, module.path)
        namesake = scope.names.get(module.name)
        if module.is_declared and isinstance(namesake, StructDef | EnumDef):
            namesake.constants, is_new = self._record(node, module), True
        else:
            is_new = self._declare(self._record(node, module))
        if node.items is not None:
            self._analysis.scopes[node] = module.inner
            self._items(node.items, module.inner, is_nested)
            return
        if is_new and (is_nested or module.is_declared):
            where = "inside a function" if is_nested else "among declarations"
            message = f"a module {where} needs its items in braces"
            self._report.error(Code.MISPLACED_MODULE, message, module.source, node.name)
        elif is_new and (source := self._find_file(module, module.source, node.name)):
            self._fill(module, source)
            return
        module.is_missing = True

    def _fill(self, module: ModuleDef, source: SourceFile) -> None:
        tree = self._add_file(source)
        module.node, module.file, module.docs = tree, source, module.docs or tree.docs
        self._analysis.scopes[tree] = module.inner
        self._items(tree.statements, module.inner, is_nested=False)
        advice = "a module holds only items; move this statement into a function"
        self._reject_statements(tree, source, advice)

    def _reject_statements(self, tree: n.File, source: SourceFile, message: str) -> None:
        for stray in (*tree.statements, tree.tail):
            if stray is not None and not isinstance(stray, n.Item | n.ErrorExpr):
                self._report.error(Code.MISPLACED_STATEMENT, message, source, stray)

    def _find_file(self, module: ModuleDef, user: SourceFile, at: n.Name) -> SourceFile | None:
        def fail(code: Code, message: str) -> None:
            self._report.error(code, message, user, at)

        is_shared = module.crate is self._analysis.lib
        beside = self._source_root if is_shared else self._analysis.root.file.name
        for name in module_candidates(beside, module.path):
            try:
                source = self._load_module(name)
            except (OSError, SourceDecodeError) as error:
                cause = getattr(error, "strerror", None) or error
                fail(Code.UNREADABLE_FILE, f"cannot read the module `{module.path}`: {cause}")
                return None
            if source is not None and source.name in self._analysis.files:
                fail(Code.MISPLACED_MODULE, f"the file of `{module.path}` is already loaded")
                return None
            if source is not None:
                return source
        nested, flat = module_candidates("source/" * is_shared, module.path)
        message = f"no file holds the module `{module.path}`; create `{flat}` or `{nested}`"
        fail(Code.MODULE_NOT_FOUND, message)
        return None

    def _use(
        self, item: n.Use, tree: n.UseTree, prefix: list[n.Name], is_global: bool, scope: Scope
    ) -> None:
        source = scope.module.file
        segments = prefix + tree.segments
        is_global = is_global or (tree.is_global and not prefix)
        if tree.alias and (tree.is_wildcard or tree.group is not None):
            self._report.error(Code.BAD_PATH, "only a single item can be renamed", source, tree)
        if tree.group is not None:
            for branch in tree.group:
                self._use(item, branch, segments, is_global, scope)
            return
        if len(segments) > 1 and segments[-1].text == "self":
            segments = segments[:-1]
        if not segments:
            if tree.is_wildcard:
                self._report.error(Code.BAD_PATH, "`*` needs a path before it", source, tree)
            return
        entry = Import(item, tree, segments, is_global, scope)
        self._analysis.imports.append(entry)
        if tree.is_wildcard:
            scope.globs.append(entry)
        else:
            self._add_name(tree.alias or segments[-1], entry, scope)

    def _reject_attributes(self, attributes: list[n.Attribute], source: SourceFile) -> None:
        for attribute in attributes:
            if attribute.name == "doc":
                continue
            if attribute.name in ("test", "bench"):
                message = f"`#[{attribute.name}]` can only mark a function"
            elif attribute.name == "macro":
                message = (
                    "`#[macro]` marks a function in a file that `runa.toml` lists as declarations"
                )
            else:
                message = f"unknown attribute `{attribute.name}`; Rune has `test` and `bench`"
            self._report.error(Code.BAD_ATTRIBUTE, message, source, attribute)

    def _check_semicolon(self, item: n.Item, source: SourceFile) -> None:
        found = _SEMICOLON.match(source.text, item.end)
        if found and not isinstance(item, n.Use | n.Const):
            span = Span(found.end() - 1, found.end())
            fix = fixes.remove("Remove the semicolon", span)
            message = "this item needs no semicolon"
            self._report.warn(Code.NEEDLESS_SEMICOLON, message, source, span, fix)
