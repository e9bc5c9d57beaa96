"""The library's entries, in the terms that the resolver uses for items written in Rune."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from runa_core.rune.syntax.nodes import Shape
from runa_core.rune.vm.library import (
    Entry,
    Library,
    Module,
    NativeConstant,
    NativeFunction,
    NativeMacro,
    NativeType,
    NativeVariant,
)
from runa_core.rune.vm.ranges import AnyRange

_KINDS: dict[type, str] = {
    Module: "module",
    NativeType: "type",
    NativeFunction: "function",
    NativeConstant: "constant",
    NativeVariant: "variant",
    NativeMacro: "macro",
}
_SHAPES: dict[str, Shape] = {"unit": "unit", "tuple": "tuple", "struct": "named"}
_RANGES = {form.rune_type: form for form in AnyRange.__subclasses__()}
"""The only native types that can be built and matched like structs."""


class Native:
    def __init__(self, entry: Entry, natives: "Natives") -> None:
        self.entry = entry
        self.name = entry.name
        self.path = entry.path
        self.docs = entry.doc
        self.kind = _KINDS[type(entry)]
        self.shape: Shape | None = None
        self.fields: tuple[str, ...] = ()
        if isinstance(entry, NativeVariant):
            self.shape, self.fields = _SHAPES[entry.shape.form], tuple(entry.shape.slots)
        elif isinstance(entry, NativeType) and entry.rune_type in _RANGES:
            self.fields = _RANGES[entry.rune_type].fields
            self.shape = "named" if self.fields else "unit"
        self._natives = natives

    def __repr__(self) -> str:
        return f"Native({self.path})"

    @cached_property
    def members(self) -> dict[str, "Native"]:
        entry = self.entry
        found: dict[str, Entry] = {}
        if isinstance(entry, Module):
            found |= entry.macros
        elif isinstance(entry, NativeType):
            found |= self._natives.library.methods(entry.rune_type)
        return {name: self._natives.of(member) for name, member in (found | entry.members).items()}


class Natives:
    """Keeps one `Native` for each entry, so that they compare by identity."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._by_entry: dict[Entry, Native] = {}
        self.crates = {name: self.of(entry) for name, entry in library.roots.items()}
        self.prelude = {name: self.of(entry) for name, entry in library.prelude.items()}

    def of(self, entry: Entry) -> Native:
        if entry not in self._by_entry:
            self._by_entry[entry] = Native(entry, self)
        return self._by_entry[entry]

    def at(self, path: str) -> Native | None:
        entry = self.library.lookup(path)
        return self.of(entry) if entry else None

    def paths_of(self, name: str, fits: Callable[[Native], bool]) -> list[str]:
        """The paths under which `name` can be imported, without the longer ways to the same."""
        named = (path for path in self._paths if path.endswith(f"::{name}"))
        found = [path for path in named if (native := self.at(path)) and fits(native)]
        fewest = min((path.count("::") for path in found), default=0)
        return [path for path in found if path.count("::") == fewest]

    @cached_property
    def _paths(self) -> list[str]:
        def under(owner: Entry, path: str) -> Iterator[str]:
            for name, member in owner.members.items():
                if isinstance(owner, Module) or isinstance(member, NativeVariant):
                    yield f"{path}::{name}"
                    yield from under(member, f"{path}::{name}")

        return [path for name, root in self.library.roots.items() for path in under(root, name)]


@lru_cache(maxsize=8)
def natives_of(library: Library) -> Natives:
    return Natives(library)
