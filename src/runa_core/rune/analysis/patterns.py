"""Patterns, and the field checks that they share with struct literals."""

from collections.abc import Collection, Sequence
from itertools import islice

from runa_core.rune.analysis.model import Import, StructDef, Symbol, VariantDef, is_self
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.reporter import count
from runa_core.rune.analysis.site import PATH_KEYWORDS, Site
from runa_core.rune.analysis.unknown import Usage
from runa_core.rune.analysis.variables import Walk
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


def resolve_parameters(w: Walk, patterns: list[n.Pattern], may_take_self: bool = False) -> None:
    for index, pattern in enumerate(patterns):
        if isinstance(pattern, n.PathPattern) and is_self(pattern):
            if index or not may_take_self:
                message = "`self` can only be the first parameter of a function in an `impl`"
                w.error(Code.MISPLACED_SELF, message, pattern)
            w.tables.bindings[pattern] = w.declare(pattern.path.segments[0], True)
        else:
            resolve_unpacking_pattern(w, pattern, is_parameter=True)


def resolve_let_pattern(w: Walk, pattern: n.Pattern) -> None:
    resolve_pattern(w, pattern)
    if pattern not in w.tables.bindings and not isinstance(
        pattern, n.WildcardPattern | n.ErrorPattern
    ):
        _warn_might_panic(w, pattern)


def resolve_unpacking_pattern(w: Walk, pattern: n.Pattern, is_parameter: bool = False) -> None:
    """A `for` or a parameter has no `if let` form, so a tuple of names passes unwarned."""
    resolve_pattern(w, pattern, is_parameter)
    if not _only_unpacks(pattern, w.tables.bindings):
        _warn_might_panic(w, pattern)


def resolve_pattern(w: Walk, pattern: n.Pattern, is_parameter: bool = False) -> None:
    if isinstance(pattern, n.PathPattern):
        _path_pattern(w, pattern, is_parameter)
    elif isinstance(pattern, n.TuplePattern | n.VecPattern):
        if isinstance(pattern, n.TuplePattern) and pattern.path:
            w.note(pattern)
            _check_tuple(w, pattern, pattern.path)
        for item in pattern.items:
            resolve_pattern(w, item, is_parameter)
    elif isinstance(pattern, n.ObjectPattern):
        w.note(pattern)
        keys = [entry.key for entry in pattern.entries]
        check_fields(w, pattern.path, keys, is_open=pattern.has_rest)
        for entry in pattern.entries:
            if entry.shorthand and isinstance(entry.pattern, n.PathPattern):
                name = entry.pattern.path.segments[0]
                w.tables.bindings[entry.pattern] = w.declare(name, is_parameter, True)
            else:
                resolve_pattern(w, entry.pattern, is_parameter)


def check_fields(w: Walk, path: n.Path | None, keys: Sequence[n.Name], is_open: bool) -> None:
    given: set[str] = set()
    for key in keys:
        if key.text in given:
            w.error(Code.DUPLICATE_FIELD, f"`{key.text}` is given more than once", key)
        given.add(key.text)
    symbol = w.names.resolve(path, w.site, Usage.CONSTRUCTOR) if path else None
    if path is None or symbol is None:
        return
    shape, fields = layout(symbol)
    if shape is None or (shape != "named" and fields):
        w.names.wrong_kind(symbol, "a struct or variant with named fields", w.site, path)
        return
    present = {key for key in given if key in fields}
    for key in keys:
        if key.text and key.text not in fields:
            message = f"`{symbol.path}` has no field `{key.text}`"
            unused = (field for field in fields if field not in present)
            if meant := w.report.misspelt(Code.UNKNOWN_FIELD, message, w.source, key, unused):
                present.add(meant)
    if (missing := len(fields) - len(present)) and not is_open:
        names = (f"`{field}`" for field in fields if field not in present)
        listed = ", ".join(islice(names, MAX_LISTED_FIELDS))
        listed += ", ..." if missing > MAX_LISTED_FIELDS else ""
        message = f"`{symbol.path}` is missing {count(missing, 'field')}: {listed}"
        w.error(Code.MISSING_FIELD, message, path)


def _path_pattern(w: Walk, pattern: n.PathPattern, is_parameter: bool) -> None:
    path = pattern.path
    name = path.segments[0]
    if len(path.segments) == 1 and not path.is_global and _binds(w, name.text):
        if name.text:
            w.tables.bindings[pattern] = w.declare(name, is_parameter)
        return
    symbol = w.names.resolve(path, w.site)
    if symbol is not None and not _is_testable(symbol):
        expected = "a constant, or a struct or variant without fields"
        w.names.wrong_kind(symbol, expected, w.site, path)


def _binds(w: Walk, name: str) -> bool:
    if name in PATH_KEYWORDS:
        return False
    # A variable that merely shares an item's name is no use of that item.
    site = w.site
    entry = w.names.lookup(name, Site(site.scope, site.source, set(), site.function))
    symbol = w.names.follow(entry) if isinstance(entry, Import) else entry
    return symbol is None or not _is_testable(symbol)


def _check_tuple(w: Walk, pattern: n.TuplePattern, path: n.Path) -> None:
    symbol = w.names.resolve(path, w.site, Usage.CONSTRUCTOR)
    if symbol is None:
        return
    shape, fields = layout(symbol)
    given = len(pattern.items)
    if shape not in ("unit", "tuple"):
        w.names.wrong_kind(symbol, "a tuple struct or variant", w.site, path)
    elif given > len(fields) or (given < len(fields) and not pattern.has_rest):
        message = f"`{symbol.path}` has {count(len(fields), 'field')}, but the pattern has {given}"
        w.error(Code.ARGUMENT_COUNT, message, pattern)


def _warn_might_panic(w: Walk, pattern: n.Pattern) -> None:
    message = "this pattern panics on a value that does not match; `if let` would not"
    w.report.warn(Code.PATTERN_MIGHT_PANIC, message, w.source, pattern)
