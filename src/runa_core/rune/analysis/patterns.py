"""Patterns, and the field checks that they share with struct literals."""

from collections.abc import Collection, Sequence
from itertools import islice

from runa_core.rune.analysis.model import Import, StructDef, Symbol, VariantDef, is_self
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.reporter import count
from runa_core.rune.analysis.site import PATH_KEYWORDS, Site
from runa_core.rune.analysis.variables import VariableResolver
from runa_core.rune.diagnostics import Code
from runa_core.rune.syntax import nodes as n

MAX_LISTED_FIELDS = 20


def layout(symbol: Symbol) -> tuple[n.Shape | None, Collection[str]]:
    """The shape and the fields of a struct or a variant; no shape for anything else."""
    if isinstance(symbol, StructDef | VariantDef | Native):
        return symbol.shape, symbol.fields
    return None, ()


def _is_testable(symbol: Symbol) -> bool:
    shape, fields = layout(symbol)
    return symbol.kind == "constant" or (shape in ("unit", "tuple") and not fields)


def _only_unpacks(pattern: n.Pattern, bindings: Collection[n.PathPattern]) -> bool:
    if isinstance(pattern, n.TuplePattern) and pattern.path is None:
        return all(_only_unpacks(item, bindings) for item in pattern.items)
    return pattern in bindings or isinstance(pattern, n.WildcardPattern | n.ErrorPattern)


class PatternResolver(VariableResolver):
    def parameters(self, patterns: list[n.Pattern], may_take_self: bool = False) -> None:
        for index, pattern in enumerate(patterns):
            if isinstance(pattern, n.PathPattern) and is_self(pattern):
                if index or not may_take_self:
                    message = "`self` can only be the first parameter of a function in an `impl`"
                    self.error(Code.MISPLACED_SELF, message, pattern)
                self.tables.bindings[pattern] = self.declare(pattern.path.segments[0], True)
            else:
                self.unpacking_pattern(pattern, is_parameter=True)

    def let_pattern(self, pattern: n.Pattern) -> None:
        self.pattern(pattern)
        if pattern not in self.tables.bindings and not isinstance(
            pattern, n.WildcardPattern | n.ErrorPattern
        ):
            self._warn_might_panic(pattern)

    def unpacking_pattern(self, pattern: n.Pattern, is_parameter: bool = False) -> None:
        """A `for` or a parameter has no `if let` form, so a tuple of names passes unwarned."""
        self.pattern(pattern, is_parameter)
        if not _only_unpacks(pattern, self.tables.bindings):
            self._warn_might_panic(pattern)

    def pattern(self, pattern: n.Pattern, is_parameter: bool = False) -> None:
        if isinstance(pattern, n.PathPattern):
            self._path_pattern(pattern, is_parameter)
        elif isinstance(pattern, n.TuplePattern | n.VecPattern):
            if isinstance(pattern, n.TuplePattern) and pattern.path:
                self._check_tuple(pattern, pattern.path)
            for item in pattern.items:
                self.pattern(item, is_parameter)
        elif isinstance(pattern, n.ObjectPattern):
            keys = [entry.key for entry in pattern.entries]
            self.check_fields(pattern.path, keys, is_open=pattern.has_rest)
            for entry in pattern.entries:
                if entry.shorthand and isinstance(entry.pattern, n.PathPattern):
                    name = entry.pattern.path.segments[0]
                    self.tables.bindings[entry.pattern] = self.declare(name, is_parameter, True)
                else:
                    self.pattern(entry.pattern, is_parameter)

    def check_fields(self, path: n.Path | None, keys: Sequence[n.Name], is_open: bool) -> None:
        given: set[str] = set()
        for key in keys:
            if key.text in given:
                self.error(Code.DUPLICATE_FIELD, f"`{key.text}` is given more than once", key)
            given.add(key.text)
        symbol = self.names.resolve(path, self.site) if path else None
        if path is None or symbol is None:
            return
        shape, fields = layout(symbol)
        if shape is None or (shape != "named" and fields):
            self.names.wrong_kind(symbol, "a struct or variant with named fields", self.site, path)
            return
        present = {key for key in given if key in fields}
        for key in keys:
            if key.text and key.text not in fields:
                message = f"`{symbol.path}` has no field `{key.text}`"
                unused = (field for field in fields if field not in present)
                if meant := self.report.misspelt(
                    Code.UNKNOWN_FIELD, message, self.source, key, unused
                ):
                    present.add(meant)
        if (missing := len(fields) - len(present)) and not is_open:
            names = (f"`{field}`" for field in fields if field not in present)
            listed = ", ".join(islice(names, MAX_LISTED_FIELDS))
            listed += ", ..." if missing > MAX_LISTED_FIELDS else ""
            message = f"`{symbol.path}` is missing {count(missing, 'field')}: {listed}"
            self.error(Code.MISSING_FIELD, message, path)

    def _path_pattern(self, pattern: n.PathPattern, is_parameter: bool) -> None:
        path = pattern.path
        name = path.segments[0]
        if len(path.segments) == 1 and not path.is_global and self._binds(name.text):
            if name.text:
                self.tables.bindings[pattern] = self.declare(name, is_parameter)
            return
        symbol = self.names.resolve(path, self.site)
        if symbol is not None and not _is_testable(symbol):
            expected = "a constant, or a struct or variant without fields"
            self.names.wrong_kind(symbol, expected, self.site, path)

    def _binds(self, name: str) -> bool:
        if name in PATH_KEYWORDS:
            return False
        # A variable that merely shares an item's name is no use of that item.
        site = self.site
        entry = self.names.lookup(name, Site(site.scope, site.source, set(), site.function))
        symbol = self.names.follow(entry) if isinstance(entry, Import) else entry
        return symbol is None or not _is_testable(symbol)

    def _check_tuple(self, pattern: n.TuplePattern, path: n.Path) -> None:
        symbol = self.names.resolve(path, self.site)
        if symbol is None:
            return
        shape, fields = layout(symbol)
        given = len(pattern.items)
        if shape not in ("unit", "tuple"):
            self.names.wrong_kind(symbol, "a tuple struct or variant", self.site, path)
        elif given > len(fields) or (given < len(fields) and not pattern.has_rest):
            message = (
                f"`{symbol.path}` has {count(len(fields), 'field')}, but the pattern has {given}"
            )
            self.error(Code.ARGUMENT_COUNT, message, pattern)

    def _warn_might_panic(self, pattern: n.Pattern) -> None:
        message = "this pattern panics on a value that does not match; `if let` would not"
        self.report.warn(Code.PATTERN_MIGHT_PANIC, message, self.source, pattern)
