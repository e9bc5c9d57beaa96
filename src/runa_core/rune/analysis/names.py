"""Paths: from a scope, through imports and members, to an item."""

from collections.abc import Iterator, Mapping, Sequence

from runa_core.rune.analysis.items import Collector
from runa_core.rune.analysis.model import (
    Definition,
    EnumDef,
    FunctionDef,
    Import,
    ModuleDef,
    Scope,
    StructDef,
    Symbol,
)
from runa_core.rune.analysis.module_files import LIB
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
from runa_core.rune.analysis.tables import Analysis, Resolution
from runa_core.rune.analysis.unknown import Usage, importable, report_unknown
from runa_core.rune.diagnostics import Code, Related
from runa_core.rune.syntax import nodes as n


class Names:
    """Resolves paths to the items that they name, and reports those that name nothing."""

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
        self._incomplete: set[Scope] = set()

    def settle(self) -> None:
        """Resolve the `impl`s and imports that have been collected since the last call."""
        self._attach_impls()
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
        declared = self.analysis.provided.names.get(name)
        found = declared or natives.prelude.get(name) or natives.crates.get(name)
        return found or (self.analysis.lib if name == LIB else None)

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
            if entry.leaf.is_wildcard and (entry.target is None or self._is_open(entry.target)):
                self._incomplete.add(entry.scope)
                self.analysis.item_uses.add(entry)
        return entry.target

    def resolve(
        self,
        path: n.Path,
        site: Site,
        usage: Usage = Usage.ANY,
        variables: Iterator[str] | None = None,
    ) -> Symbol | None:
        """Record and give what `path` names, or report why it names nothing."""
        symbol = self._walk(path.segments, path.is_global, site, usage, variables)
        if symbol is not None:
            self.tables.targets[path] = symbol
        for argument in path.generics:
            self.resolve_type(argument, site)
        return symbol

    def resolve_type(self, path: n.Path, site: Site) -> Symbol | None:
        symbol = self.resolve(path, site, Usage.TYPE)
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
        outer = {**natives.crates, **natives.prelude, **self.analysis.provided.names}
        return found | {name: entry for name, entry in outer.items() if name not in found}

    def may_be_hidden(self, site: Site) -> bool:
        """Whether a `*` import that could not be read fully may supply any name here."""
        scope: Scope | None = site.scope
        while scope is not None and scope not in self._incomplete:
            scope = scope.parent
        return scope is not None

    def members(self, owner: Symbol, viewer: ModuleDef) -> dict[str, Entry]:
        """Every name that can follow `owner::`."""
        found: dict[str, Entry] = {}
        if isinstance(owner, ModuleDef):
            self._gather(owner.inner, viewer, found, set())
            return {**self._extended(owner), **found}
        if isinstance(owner, Native):
            found |= owner.members
        elif isinstance(owner, EnumDef):
            found |= owner.variants
        if isinstance(owner, Definition) and owner.constants:
            found |= owner.constants.inner.names
        return found | {k: f for k, f in self._methods(owner).items() if is_visible(f, viewer)}

    def _extended(self, module: ModuleDef) -> Mapping[str, Native]:
        """A declared module adds to the native one of the same path, if there is one."""
        native = self.analysis.natives.at(module.path) if module.is_declared else None
        return native.members if native else {}

    def _is_open(self, owner: Symbol) -> bool:
        """Whether it may have items that cannot be seen, so that none is reported as unknown."""
        if isinstance(owner, ModuleDef):
            return owner.is_missing or owner.inner in self._incomplete
        return isinstance(owner, Native) and owner.path in self.analysis.provided.open_modules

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

    def _methods(self, owner: Symbol) -> Mapping[str, FunctionDef]:
        if isinstance(owner, StructDef | EnumDef | Native):
            return self.analysis.methods_of(owner)
        return {}

    def _walk(
        self,
        segments: Sequence[n.Name],
        is_global: bool,
        site: Site,
        usage: Usage,
        variables: Iterator[str] | None = None,
    ) -> Symbol | None:
        if not segments[0].text:
            return None
        usage = Usage.OWNER if len(segments) > 1 else usage
        symbol = self._first(segments[0], is_global, site, usage, variables)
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
        self,
        name: n.Name,
        is_global: bool,
        site: Site,
        usage: Usage,
        variables: Iterator[str] | None,
    ) -> Symbol | None:
        text, provided = name.text, self.analysis.provided
        if is_global:
            entry = provided.names.get(text) or provided.natives.crates.get(text)
        elif text in PATH_KEYWORDS:
            return self._keyword(name, site)
        else:
            entry = self.lookup(text, site, name) or self._exposed_by_glob(text, site)
        if entry is None:
            self._unknown(name, site, Usage.OWNER if is_global else usage, variables, is_global)
            return None
        if entry in provided.doubtful and self.report.is_first(site.source, text):
            message = (
                f"`{text}` is an optional module of the reference Rune, which Runa does not run; "
                "if a Rust program runs this file, write `declarations = []` in `runa.toml`"
            )
            self.analysis.uses_doubtful = True
            self.report.warn(Code.NOT_RUNNABLE, message, site.source, name)
        return self._enter(entry, site)

    def _is_exposed(self, entry: Entry | None) -> bool:
        """The reference lets anyone name a private enum, or a private struct that has an `impl`."""
        is_struct = isinstance(entry, StructDef)
        return isinstance(entry, EnumDef) or (is_struct and entry in self.analysis.methods)

    def _exposed_by_glob(self, name: str, site: Site) -> Entry | None:
        """Such a type hides no other name, so it is looked for last."""
        scope: Scope | None = site.scope
        while scope is not None and self.report.may_suggest:  # or errors would cost a search each
            for glob in scope.globs:
                entry = (
                    glob.target.inner.names.get(name) if type(glob.target) is ModuleDef else None
                )
                if self._is_exposed(entry):
                    site.uses.add(glob)
                    return entry
            scope = scope.parent
        return None

    def _keyword(self, name: n.Name, site: Site) -> Symbol | None:
        match name.text:
            case "self":
                return site.scope.module
            case "crate":
                return site.scope.module.crate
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
        if entry is None and text == LIB and isinstance(owner, ModuleDef) and owner.crate is owner:
            return self.analysis.lib
        if entry is None and owner is self.analysis.lib:
            return self._load_lib(name, site)
        if entry is None and is_type(owner) and self._find_impls_in_blocks():
            entry = self._member(owner, text, site, name, set())
        if entry in self._resolving:
            self._cycle(name, site)
            return None
        if entry is None:
            if not self._is_open(owner):
                message = f"the {owner.kind} `{owner.path or 'crate'}` has no item `{text}`"
                members = self.members(owner, viewer) if self.report.may_suggest else ()
                self.report.misspelt(Code.UNKNOWN_NAME, message, site.source, name, members)
            return None
        if not (is_visible(entry, viewer) or self._is_exposed(entry)):
            self._private(entry, name, site)
        return self._enter(entry, site)

    def _load_lib(self, name: n.Name, site: Site) -> ModuleDef | None:
        """A module of `lib` becomes part of a program when a path first names it."""
        if self.collector is None:
            message = f"this program does not use `{LIB}::{name.text}`, so it is not loaded"
            self.report.error(Code.MODULE_NOT_FOUND, message, site.source, name)
            return None
        module = self.collector.collect_lib(name, site.source)
        self._has_seen_blocks &= module is None
        if self._resolving:  # `settle` is under way, and will come to the new imports
            self._attach_impls()
        else:
            self.settle()
        return module

    def _member(
        self, owner: Symbol, name: str, site: Site, at: n.Name | None, seen: set[Scope]
    ) -> Entry | None:
        if isinstance(owner, ModuleDef):
            scope = owner.inner
            if scope in seen:
                return None
            seen.add(scope)
            entry = scope.names.get(name) or self._from_globs(scope, name, site, at, seen)
            return entry or self._extended(owner).get(name)
        if isinstance(owner, EnumDef) and name in owner.variants:
            return owner.variants[name]
        if isinstance(owner, Native) and name in owner.members:
            return owner.members[name]
        constants = owner.constants if isinstance(owner, Definition) else None
        return self._methods(owner).get(name) or (constants and constants.inner.names.get(name))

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
        symbol = self._walk(entry.segments, entry.is_global, site, Usage.OWNER)
        if symbol is None:
            return None
        last = entry.segments[-1]
        self.tables.targets[last] = symbol
        if entry.leaf.is_wildcard and symbol.kind != "module" and not is_type(symbol):
            self.wrong_kind(symbol, "a module or an enum", site, last)
            return None
        if entry.leaf.is_wildcard and symbol is self.analysis.lib:
            message = f"`*` cannot import from `{LIB}`; name each module, as in `{LIB}::{{a, b}}`"
            self.report.error(Code.BAD_PATH, message, site.source, entry.leaf)
            return None
        if last.text in PATH_KEYWORDS and not (entry.leaf.is_wildcard or entry.leaf.alias):
            message = f"`{last.text}` needs a name here; add `as name` or `::*`"
            self.report.error(Code.BAD_PATH, message, site.source, last)
        return symbol

    def _attach_impls(self) -> None:
        assert self.collector is not None
        impls, self.collector.impls = self.collector.impls, []
        for impl, scope in impls:
            self._attach(impl, scope, self.collector)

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

    def _unknown(
        self,
        name: n.Name,
        site: Site,
        usage: Usage,
        variables: Iterator[str] | None,
        is_global: bool,
    ) -> None:
        if len(self._resolving) > 1 and site.scope.names.get(name.text) in self._resolving:
            self._cycle(name, site)
            return
        provided, module = self.analysis.provided, site.scope.module
        if not self._resolving and self.may_be_hidden(site):
            return
        if usage is Usage.OWNER:
            self.analysis.is_partial |= self.collector is not None
            if not (provided.knows_all_modules and self.report.is_first(site.source, name.text)):
                return
        paths: list[str] = []
        candidates: list[str] = []
        if is_global:
            candidates += provided.natives.crates
        elif self.report.may_suggest:
            if site.source.name == module.file.name:
                paths = importable(self.analysis, name.text, module, usage)
            candidates += variables or ()
            for text, entry in () if paths else self.visible(site.scope).items():
                symbol = entry.target if isinstance(entry, Import) else entry
                if entry not in provided.doubtful and (symbol is None or usage.fits(symbol)):
                    candidates.append(text)
        report_unknown(self.report, name, site, usage, paths, candidates, provided)
