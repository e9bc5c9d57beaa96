"""Which `*` imports of a scope may supply a name, so that a lookup need not try them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import inf

from runa_core.rune.analysis.model import EnumDef, Import, ModuleDef, Scope, Symbol
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.site import is_visible


class GlobIndex:
    """Finds the `*` imports that may supply a name, by going back from the items that have it."""

    def __init__(self) -> None:
        self._holders: defaultdict[str, list[Symbol]] = defaultdict(list)
        self._exporters: dict[Symbol, list[ModuleDef]] = {}
        """For whatever a glob imports from: the modules where that glob is not private."""
        self._by_target: defaultdict[Scope, dict[Symbol, dict[str, Import]]] = defaultdict(dict)
        """Of the globs with one target and one visibility, only the first can supply anything."""
        self._untried: dict[Scope, dict[str, list[Import]]] = {}
        self._unknown_exports: list[Import] = []

    def add_glob(self, glob: Import, target: Symbol) -> None:
        alike = self._by_target[glob.scope].setdefault(target, {})
        alike[glob.visibility] = min(alike.get(glob.visibility, glob), glob, key=_position)
        if target not in self._exporters:
            self._exporters[target] = []
            for name in _own_names(target):
                self._holders[name].append(target)
            if isinstance(target, ModuleDef):
                self._unknown_exports += filter(_is_export, target.inner.globs)
        if _is_export(glob):
            self._exporters[target].append(glob.scope.module)

    def add_method(self, name: str, owner: Symbol) -> None:
        self._holders[name].append(owner)

    def candidates(self, scope: Scope, name: str, viewer: ModuleDef) -> Iterator[Import]:
        """In source order, with all that are yet to be resolved, which the caller must do."""
        passed = -1
        while (suppliers := self._suppliers(name, viewer, limit=len(scope.globs))) is not None:
            by_target = self._by_target[scope]
            known = [glob for owner in suppliers for glob in by_target.get(owner, {}).values()]
            untried = self._first_untried(scope, viewer)
            end = _position(untried) if untried else inf
            yield from sorted((g for g in known if passed < _position(g) < end), key=_position)
            if untried is None:
                return
            yield untried
            passed = _position(untried)
        yield from (glob for glob in scope.globs if passed < _position(glob))

    def _first_untried(self, scope: Scope, viewer: ModuleDef) -> Import | None:
        if scope not in self._untried:
            self._untried[scope] = {}
            for glob in reversed(scope.globs):
                self._untried[scope].setdefault(glob.visibility, []).append(glob)
        firsts = []
        for stack in self._untried[scope].values():
            while stack and stack[-1].is_tried:
                stack.pop()
            firsts += [glob for glob in stack[-1:] if is_visible(glob, viewer)]
        return min(firsts, key=_position, default=None)

    def _suppliers(self, name: str, viewer: ModuleDef, limit: int) -> set[Symbol] | None:
        """None if they are not known yet, or if trying `limit` globs is quicker."""
        while self._unknown_exports and self._unknown_exports[-1].is_tried:
            self._unknown_exports.pop()
        if self._unknown_exports:
            return None
        pending: list[list[Symbol] | list[ModuleDef]] = [self._holders.get(name, [])]
        around: ModuleDef | None = viewer
        while around is not None:  # even the private globs of these are open to the viewer
            pending.append([around] if around.inner.globs else [])
            around = around.parent
        found: set[Symbol] = set()
        while pending:
            owners = pending.pop()
            if (limit := limit - len(owners)) < 0:
                return None
            pending += [self._exporters.get(owner, []) for owner in owners if owner not in found]
            found.update(owners)
        return found


def _own_names(owner: Symbol) -> Iterable[str]:
    if isinstance(owner, ModuleDef):
        return owner.inner.names
    if isinstance(owner, EnumDef):
        return owner.variants
    return owner.members if isinstance(owner, Native) else ()


def _is_export(glob: Import) -> bool:
    return glob.visibility != "private"


def _position(glob: Import) -> int:
    return glob.leaf.start
