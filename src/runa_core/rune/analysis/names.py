"""Paths: from a scope, through imports and members, to an item."""

from collections.abc import Iterator, Sequence

from runa_core.rune.analysis.fixes import MAX_IMPORT_FIXES, add_import
from runa_core.rune.analysis.items import Collector
from runa_core.rune.analysis.model import (
    Analysis,
    Definition,
    EnumDef,
    FunctionDef,
    Import,
    ModuleDef,
    Resolution,
    Scope,
    StructDef,
    Symbol,
    VariantDef,
)
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.reporter import Reporter
from runa_core.rune.analysis.site import (
    PATH_KEYWORDS,
    Entry,
    Site,
    beside_module,
    is_type,
    is_visible,
)
from runa_core.rune.analysis.suggest import closest
from runa_core.rune.diagnostics import Code, Related
from runa_core.rune.syntax import nodes as n


class Names:
    def __init__(
        self,
        analysis: Analysis,
        tables: Resolution | None = None,
        collector: Collector | None = None,
    ) -> None:
        """With no `collector`, the analysis is finished and is only read."""
        self.analysis = analysis
        self.tables = tables or Resolution()
        self.report = Reporter(self.tables.diagnostics)
        self.collector = collector
        self._resolving: set[Import] = set()
        self._imports_done = 0
        self._has_seen_blocks = False

    def settle(self) -> None:
        """Resolve the `impl`s and imports that have been collected since the last call."""
        assert self.collector is not None
        impls, self.collector.impls = self.collector.impls, []
        for impl, scope in impls:
            self._attach(impl, scope, self.collector)
        while self._imports_done < len(self.analysis.imports):
            self._imports_done += 1
            self.follow(self.analysis.imports[self._imports_done - 1])

    def lookup(self, name: str, site: Site, at: n.Name | None = None) -> Entry | None:
        """What the first segment of a path stands for."""
        scope: Scope | None = site.scope
        function = site.function
        while scope is not None:
            if function and scope is function.scope and (sibling := self._sibling(function, name)):
                return sibling
            entry: Entry | None = scope.names.get(name)
            if entry is not None and entry not in self._resolving:
                return entry
            if scope.globs and (entry := self._from_globs(scope, name, site, at, {scope})):
                return entry
            scope = scope.parent
        natives = self.analysis.natives
        return natives.prelude.get(name) or natives.crates.get(name)

    def follow(self, entry: Entry) -> Symbol | None:
        """None for an import that failed, and has been reported."""
        if not isinstance(entry, Import):
            return entry
        if not entry.is_tried:
            entry.is_tried = True
            self._resolving.add(entry)
            entry.target = self._resolve_import(entry)
            self._resolving.remove(entry)
            if entry.leaf.is_wildcard and entry.target is not None:
                self.analysis.globs.add_glob(entry, entry.target)
        return entry.target

    def resolve(
        self, path: n.Path, site: Site, variables: Iterator[str] | None = None
    ) -> Symbol | None:
        """Record and give what `path` names, or report why it names nothing."""
        symbol = self._walk(path.segments, path.is_global, site, variables)
        if symbol is not None:
            self.tables.targets[path] = symbol
        for argument in path.generics:
            self.resolve_type(argument, site)
        return symbol

    def resolve_type(self, path: n.Path, site: Site) -> Symbol | None:
        symbol = self.resolve(path, site)
        if symbol is None or is_type(symbol):
            return symbol
        self.wrong_kind(symbol, "a type", site, path)
        return None

    def wrong_kind(self, symbol: Symbol, expected: str, site: Site, at: n.Node) -> None:
        message = f"expected {expected}, but found the {symbol.kind} `{symbol.path or 'crate'}`"
        self.report.error(Code.WRONG_KIND, message, site.source, at)

    def visible(self, scope: Scope) -> dict[str, Entry]:
        """Every name that can start a path in `scope`, the nearest first."""
        found: dict[str, Entry] = {}
        inner: Scope | None = scope
        while inner is not None:
            self._gather(inner, scope.module, found, set())
            inner = inner.parent
        natives = self.analysis.natives
        return found | {
            k: v for k, v in (natives.crates | natives.prelude).items() if k not in found
        }

    def members(self, owner: Symbol, viewer: ModuleDef) -> dict[str, Entry]:
        """Every name that can follow `owner::`."""
        found: dict[str, Entry] = {}
        if isinstance(owner, ModuleDef):
            self._gather(owner.inner, viewer, found, set())
            return found
        if isinstance(owner, Native):
            found |= owner.members
        elif isinstance(owner, EnumDef):
            found |= owner.variants
        return found | {k: f for k, f in self._methods(owner).items() if is_visible(f, viewer)}

    def importable(self, name: str, viewer: ModuleDef) -> list[str]:
        """The paths by which a `use` in `viewer` could bring `name` into scope."""
        prefix = "" if viewer.parent is None else "crate::"
        own = [
            prefix + found.path
            for found in self.analysis.definitions
            if found.name == name and self._is_reachable(found, viewer)
        ]
        return own + self.analysis.natives.paths_of(name)

    def _is_reachable(self, definition: Definition, viewer: ModuleDef) -> bool:
        if isinstance(definition, FunctionDef) and definition.owner is not None:
            return False
        step = definition.enum if isinstance(definition, VariantDef) else definition
        while step is not self.analysis.root:
            if step.scope.parent is not None or not is_visible(step, viewer):
                return False
            step = step.scope.module
        return True

    def _gather(
        self, scope: Scope, viewer: ModuleDef, found: dict[str, Entry], seen: set[Scope]
    ) -> None:
        seen.add(scope)
        for name, entry in scope.names.items():
            if is_visible(entry, viewer):
                found.setdefault(name, entry)
        for glob in scope.globs:
            owner = glob.target if is_visible(glob, viewer) else None
            if isinstance(owner, ModuleDef):
                if owner.inner not in seen:
                    self._gather(owner.inner, scope.module, found, seen)
            elif owner is not None:
                found |= {k: v for k, v in self.members(owner, viewer).items() if k not in found}

    def _sibling(self, function: FunctionDef, name: str) -> Definition | None:
        """In an `impl`, the type's variants and its functions without `self` need no `Self::`."""
        owner = function.owner
        if isinstance(owner, EnumDef) and name in owner.variants:
            return owner.variants[name]
        found = self._methods(owner).get(name) if owner else None
        return found if found and not found.takes_self else None

    def _methods(self, owner: Symbol) -> dict[str, FunctionDef]:
        if isinstance(owner, StructDef | EnumDef | Native):
            return self.analysis.methods.get(owner, {})
        return {}

    def _walk(
        self,
        segments: Sequence[n.Name],
        is_global: bool,
        site: Site,
        variables: Iterator[str] | None = None,
    ) -> Symbol | None:
        if not segments[0].text:
            return None
        symbol = self._first(segments[0], is_global, site, variables)
        for index in range(1, len(segments)):
            if symbol is None:
                return None
            self.tables.targets[segments[index - 1]] = symbol
            name = segments[index]
            if (
                index == 1
                and segments[0].text == "super"
                and (entry := beside_module(name.text, site))
            ):
                symbol = self._enter(entry, site)
            else:
                symbol = self._next(symbol, name, site) if name.text else None
        return symbol

    def _enter(self, entry: Entry, site: Site) -> Symbol | None:
        if not isinstance(entry, Native):
            site.uses.add(entry)
        return self.follow(entry)

    def _first(
        self, name: n.Name, is_global: bool, site: Site, variables: Iterator[str] | None
    ) -> Symbol | None:
        text = name.text
        if is_global:
            crates = self.analysis.natives.crates
            if text not in crates:
                message = f"there is no native module `{text}`"
                self.report.misspelt(Code.UNKNOWN_NAME, message, site.source, name, crates)
            return crates.get(text)
        if text in PATH_KEYWORDS:
            return self._keyword(name, site)
        entry = self.lookup(text, site, name)
        if entry is None:
            self._unknown(name, site, variables)
            return None
        return self._enter(entry, site)

    def _keyword(self, name: n.Name, site: Site) -> Symbol | None:
        match name.text:
            case "self":
                return site.scope.module
            case "crate":
                return self.analysis.root
            case "super":
                return self._next(site.scope.module, name, site)
        if site.function is None:
            message = "`Self` can only be used inside an `impl`"
            self.report.error(Code.MISPLACED_SELF, message, site.source, name)
        return site.function.owner if site.function else None

    def _next(self, owner: Symbol, name: n.Name, site: Site) -> Symbol | None:
        text, viewer = name.text, site.scope.module
        if text == "super" and isinstance(owner, ModuleDef):
            if owner.parent is None:
                message = "the root module has no `super`"
                self.report.error(Code.BAD_PATH, message, site.source, name)
            return owner.parent
        if text in PATH_KEYWORDS:
            self.report.error(Code.BAD_PATH, f"`{text}` can only start a path", site.source, name)
            return None
        entry = self._member(owner, text, site, name, set())
        if entry is None and is_type(owner) and self._find_impls_in_blocks():
            entry = self._member(owner, text, site, name, set())
        if entry in self._resolving:
            self._cycle(name, site)
            return None
        if entry is None:
            if not (isinstance(owner, ModuleDef) and owner.is_missing):
                message = f"the {owner.kind} `{owner.path or 'crate'}` has no item `{text}`"
                members = self.members(owner, viewer) if self.report.may_suggest else ()
                self.report.misspelt(Code.UNKNOWN_NAME, message, site.source, name, members)
            return None
        if not is_visible(entry, viewer):
            self._private(entry, name, site)
        return self._enter(entry, site)

    def _member(
        self, owner: Symbol, name: str, site: Site, at: n.Name | None, seen: set[Scope]
    ) -> Entry | None:
        if isinstance(owner, ModuleDef):
            scope = owner.inner
            if scope in seen:
                return None
            seen.add(scope)
            return scope.names.get(name) or self._from_globs(scope, name, site, at, seen)
        if isinstance(owner, EnumDef) and name in owner.variants:
            return owner.variants[name]
        if isinstance(owner, Native) and name in owner.members:
            return owner.members[name]
        return self._methods(owner).get(name)

    def _from_globs(
        self, scope: Scope, name: str, site: Site, at: n.Name | None, seen: set[Scope]
    ) -> Entry | None:
        found: Entry | None = None
        viewer = site.scope.module
        for glob in self.analysis.globs.candidates(scope, name, viewer):
            owner = self.follow(glob) if is_visible(glob, viewer) else None
            entry = self._member(owner, name, site, at, seen) if owner else None
            if entry is None or entry in self._resolving or not is_visible(entry, scope.module):
                continue
            if found is None:
                found = entry
                site.uses.add(glob)
            elif at is not None and self.follow(found) is not self.follow(entry):
                message = f"`{name}` is ambiguous, since more than one `*` imports it"
                related = Related(scope.module.file, glob.leaf.span, "also imported here")
                self.report.error(Code.AMBIGUOUS_NAME, message, site.source, at, related=related)
                break
        return found

    def _resolve_import(self, entry: Import) -> Symbol | None:
        site = Site(entry.scope, entry.scope.module.file, self.analysis.item_uses)
        symbol = self._walk(entry.segments, entry.is_global, site)
        if symbol is None:
            return None
        last = entry.segments[-1]
        self.tables.targets[last] = symbol
        if entry.leaf.is_wildcard and symbol.kind != "module" and not is_type(symbol):
            self.wrong_kind(symbol, "a module or an enum", site, last)
            return None
        if last.text in PATH_KEYWORDS and not (entry.leaf.is_wildcard or entry.leaf.alias):
            message = f"`{last.text}` needs a name here; add `as name` or `::*`"
            self.report.error(Code.BAD_PATH, message, site.source, last)
        return symbol

    def _attach(self, impl: n.Impl, scope: Scope, collector: Collector) -> None:
        site = Site(scope, scope.module.file, self.analysis.item_uses)
        owner = self.resolve_type(impl.path, site)
        for node in impl.functions:
            function = collector.function(node, scope, is_nested=scope.parent is not None)
            function.is_associated = True
            if not isinstance(owner, StructDef | EnumDef | Native):
                continue
            function.owner, function.path = owner, f"{owner.path}::{function.name}"
            self.analysis.globs.add_method(function.name, owner)
            first: Definition = self.analysis.methods.setdefault(owner, {}).setdefault(
                function.name, function
            )
            if isinstance(owner, EnumDef):
                first = owner.variants.get(function.name, first)
            if first is not function and function.name:
                collector.duplicate(node.name, function.source, first)

    def _find_impls_in_blocks(self) -> bool:
        """An `impl` inside a function is rare, so they are looked for only to avoid an error."""
        if self.collector is None or self._has_seen_blocks or self._resolving:
            return False
        self._has_seen_blocks = True
        self.collector.collect_blocks()
        self.settle()
        return True

    def _cycle(self, name: n.Name, site: Site) -> None:
        message = f"`{name.text}` is imported in a cycle that never reaches an item"
        self.report.error(Code.IMPORT_CYCLE, message, site.source, name)

    def _private(self, entry: Entry, name: n.Name, site: Site) -> None:
        assert not isinstance(entry, Native)
        home = entry.scope.module
        declared = entry.leaf if isinstance(entry, Import) else entry.name_node
        related = Related(home.file, declared.span, "declare it `pub` to use it outside")
        message = f"`{name.text}` is private to the module `{home.path}`"
        self.report.error(Code.PRIVATE_ITEM, message, site.source, name, related=related)

    def _unknown(self, name: n.Name, site: Site, variables: Iterator[str] | None) -> None:
        if len(self._resolving) > 1 and site.scope.names.get(name.text) in self._resolving:
            self._cycle(name, site)
            return
        module, message = site.scope.module, f"cannot find `{name.text}` in this scope"
        if not self.report.may_suggest:
            self.report.error(Code.UNKNOWN_NAME, message, site.source, name)
            return
        paths = self.importable(name.text, module) if site.source.name == module.file.name else []
        candidates = [*(variables or ()), *(() if paths else self.visible(site.scope))]
        if paths and closest(name.text, candidates) is None:
            message += f"; import it with `use {paths[0]};`"
        imports = [fix for path in paths[:MAX_IMPORT_FIXES] for fix in add_import(module, path)]
        self.report.misspelt(Code.UNKNOWN_NAME, message, site.source, name, candidates, *imports)
