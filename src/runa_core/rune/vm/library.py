"""The native items that Rune code can name, with their documentation.

Rune reaches nothing of Python but what is registered here. The resolver, the code generator and
the language server all read the same library.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from runa_core.rune.vm.functions import VARIADIC
from runa_core.rune.vm.instances import Instance
from runa_core.rune.vm.types import RuneType, Value

_F = TypeVar("_F", bound=Callable[..., Value])
_E = TypeVar("_E", bound="Entry")
_HAS_VARARGS = 0x04


class Entry:
    """Anything with a path. Only modules and types have `members`."""

    def __init__(self, path: str, doc: str) -> None:
        self.path = path
        self.name = path.rpartition("::")[2]
        self.doc = doc
        self.members: dict[str, Entry] = {}
        self.deprecated: str | None = None


class NativeFunction(Entry):
    """A Python function over Rune values.

    One that calls back into Rune names its first parameter `depth`, and passes that on to the
    callback. One that is called as `parse::<i64>` names its last parameter `generic`, and gets
    that `RuneType` there, or `None`. A method's `parameters` begin with `self`.
    """

    def __init__(
        self,
        path: str,
        function: Callable[..., Value],
        doc: str | None = None,
        parameters: Sequence[str] | None = None,
        receiver: RuneType | None = None,
        is_async: bool = False,
    ) -> None:
        super().__init__(path, doc or function.__doc__ or "")
        code = function.__code__
        names = code.co_varnames[: code.co_argcount]
        self.function = function
        self.takes_depth = names[:1] == ("depth",)
        self.takes_generic = names[-1:] == ("generic",)
        self.receiver = receiver
        self.is_async = is_async
        names = names[self.takes_depth : len(names) - self.takes_generic]
        declared = names if parameters is None else tuple(parameters)
        self.parameters = ("self", *declared[1:]) if receiver else declared
        variadic = parameters is None and code.co_flags & _HAS_VARARGS
        self.arity = VARIADIC if variadic else len(declared)


class NativeConstant(Entry):
    """Its value is shared by every use, so it must be immutable."""

    def __init__(self, path: str, value: Value, doc: str) -> None:
        super().__init__(path, doc)
        self.value = value


class NativeVariant(Entry):
    def __init__(self, path: str, shape: type[Instance], doc: str) -> None:
        super().__init__(path, doc)
        self.shape = shape


class NativeMacro(Entry):
    """A macro's name and documentation. The compiler expands it."""


class _Namespace(Entry):
    def add(self, entry: _E) -> _E:
        self.members[entry.name] = entry
        return entry

    def function(
        self, function: _F, name: str | None = None, doc: str | None = None, is_async: bool = False
    ) -> _F:
        """Register a function, by default under its own name (less a trailing `_`) and doc."""
        self.add(NativeFunction(self._path(function, name), function, doc, is_async=is_async))
        return function

    def constant(self, name: str, value: Value, doc: str) -> None:
        self.add(NativeConstant(f"{self.path}::{name}", value, doc))

    def _path(self, function: Callable[..., Value], name: str | None) -> str:
        return f"{self.path}::{name or function.__name__.strip('_')}"


class NativeType(_Namespace):
    """A type or a trait, with its functions, methods, constants and variants."""

    def __init__(self, rune_type: RuneType, doc: str) -> None:
        super().__init__(rune_type.path, doc)
        self.rune_type = rune_type
        self.fields: dict[str, str] = {}
        """Documentation by field name. The values' `get_field` implements them."""

    def method(
        self, function: _F, name: str | None = None, doc: str | None = None, is_async: bool = False
    ) -> _F:
        """Like `function`; the first argument is certain to be of this type."""
        path = self._path(function, name)
        self.add(NativeFunction(path, function, doc, receiver=self.rune_type, is_async=is_async))
        return function

    def variant(self, shape: type[Instance], doc: str) -> None:
        self.add(NativeVariant(f"{self.path}::{shape.label}", shape, doc))


class Module(_Namespace):
    """Its `macros` are apart from its `members`, since `panic` is both a macro and a function."""

    def __init__(self, path: str, doc: str) -> None:
        super().__init__(path, doc)
        self.macros: dict[str, NativeMacro] = {}

    def type(self, rune_type: RuneType, doc: str) -> NativeType:
        return self.add(NativeType(rune_type, doc))

    def macro(self, name: str, doc: str) -> None:
        self.macros[name] = NativeMacro(f"{self.path}::{name}", doc)


class Library:
    """A set of modules, and the names that are in scope without `use`.

    A module whose path is that of a type, such as `std::i64`, is merged into that type.
    """

    def __init__(
        self, modules: Iterable[Module], prelude: Mapping[str, str], is_open: bool = False
    ) -> None:
        self.is_open = is_open
        """Whether its functions can give a program structs that the program did not make."""
        self._modules = tuple(modules)
        self._prelude_paths = dict(prelude)
        self._root = Module("", "")
        self._types: dict[RuneType, NativeType] = {}
        self._methods_by_name: dict[str, list[NativeFunction]] = {}
        self.macros: dict[str, NativeMacro] = {}
        """Every macro by its bare name."""
        for module in sorted(self._modules, key=lambda module: module.path.count("::")):
            self._install(module)
        self.roots: Mapping[str, Entry] = self._root.members
        self.prelude = {name: self._require(path) for name, path in prelude.items()}

    def extended(self, modules: Iterable[Module]) -> Library:
        return Library([*self._modules, *modules], self._prelude_paths, is_open=True)

    def lookup(self, path: str) -> Entry | None:
        entry: Entry | None = self._root
        for name in path.split("::"):
            entry = entry and entry.members.get(name)
        return entry

    def types(self) -> Iterator[NativeType]:
        return iter(self._types.values())

    def methods(self, rune_type: RuneType) -> dict[str, NativeFunction]:
        """Every method of a type, those of its traits included."""
        found: dict[str, NativeFunction] = {}
        for trait in reversed(rune_type.traits):
            found.update(self.methods(trait))
        native = self._types.get(rune_type)
        for name, member in native.members.items() if native else ():
            if isinstance(member, NativeFunction) and member.receiver:
                found[name] = member
        return found

    def methods_named(self, name: str) -> Sequence[NativeFunction]:
        """The methods of that name, on whatever type."""
        return self._methods_by_name.get(name, ())

    def _require(self, path: str) -> Entry:
        entry = self.lookup(path)
        if entry is None:
            raise LookupError(f"the prelude names `{path}`, which no module defines")
        return entry

    def _install(self, module: Module) -> None:
        # Modules are copied so that libraries which share one do not see each other's submodules.
        home: Entry = self._root
        for name in module.path.split("::"):
            path = f"{home.path}::{name}" if home.path else name
            home = home.members.setdefault(name, Module(path, ""))
        home.doc = home.doc or module.doc
        home.members.update(module.members)
        if isinstance(home, Module):
            home.macros.update(module.macros)
        self.macros.update(module.macros)
        for member in module.members.values():
            if isinstance(member, NativeType) and member.rune_type not in self._types:
                self._types[member.rune_type] = member
                for name, method in member.members.items():
                    if isinstance(method, NativeFunction) and method.receiver:
                        self._methods_by_name.setdefault(name, []).append(method)
