"""Finding a method or a field by the type of its owner, and calling natives as Rune's own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.functions import VARIADIC, Code, Function, wrong_arity
from runa_core.rune.vm.instances import Foreign
from runa_core.rune.vm.library import Library, NativeFunction
from runa_core.rune.vm.limits import NATIVE_CALL_DEPTH
from runa_core.rune.vm.types import Boxed, RuneType, Value, expected, type_of, type_of_class

Method: TypeAlias = Callable[..., Value]

_MOST_CLASSES = 1024
"""Each foreign struct has a class of its own, and a client can send any number of them."""


class MethodTable(dict[type, Method]):
    """The method that one call reaches for each class of receiver, filled in on first use.

    A call passes the depth, raised by `depth_step`, only if some method of that name needs it.
    """

    def __init__(
        self,
        library: Library,
        name: str,
        argument_count: int,
        generic: RuneType | None,
        written: Mapping[RuneType, Callable[[], Function]],
        written_names: Callable[[RuneType], Iterable[str]],
    ) -> None:
        self._library = library
        self._name = name
        self._arity = argument_count + 1
        self._generic = generic
        self._written = written
        self._written_names = written_names
        calls_back = any(native.takes_depth for native in library.methods_named(name))
        self.depth_step = 1 if written else NATIVE_CALL_DEPTH if calls_back else 0

    def __missing__(self, cls: type) -> Method:
        rune_type = type_of_class(cls)
        if rune_type in self._written:
            function = self._written[rune_type]()
            self._check_arity(rune_type, function.arity)
            method = function.code
        else:
            native = self._library.methods(rune_type).get(self._name)
            if native is None:
                raise self._no_such_method(cls, rune_type)
            self._check_arity(rune_type, native.arity)
            method = _with_generic(native, self._generic)
            if self.depth_step and not native.takes_depth:
                method = _ignoring_depth(method, self._arity)
            elif self.depth_step == 1:
                method = _deepening(method)
        self[cls] = method
        return method

    def _check_arity(self, rune_type: RuneType, arity: int) -> None:
        if arity not in (self._arity, VARIADIC):
            raise wrong_arity(f"{rune_type.name}::{self._name}", arity - 1, self._arity - 1)

    def _no_such_method(self, cls: type, rune_type: RuneType) -> RuneError:
        from difflib import get_close_matches

        if issubclass(cls, Foreign):
            return RuneError(
                f"this {cls.layout.describe()} has no method `{self._name}`, since it fits no type "
                "of this program; if the type is in `lib`, name it with `use`"
            )
        names = [*self._written_names(rune_type), *self._library.methods(rune_type)]
        close = get_close_matches(self._name, names, n=1, cutoff=0.75)
        hint = f"; did you mean `{close[0]}`?" if close else ""
        receiver = "()" if cls is type(None) else rune_type.name
        return RuneError(f"`{receiver}` has no method `{self._name}`{hint}")


class FieldTable(dict[type, Callable[[Value], Value]]):
    """What reads one field from each class of owner, filled in as they turn up."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __missing__(self, cls: type) -> Callable[[Value], Value]:
        if len(self) >= _MOST_CLASSES:
            self.clear()
        # `Boxed` itself only reports that there is none, which is right for a primitive too.
        reader = self[cls] = (cls if issubclass(cls, Boxed) else Boxed).field_reader(self._name)
        return reader


def native_function(native: NativeFunction, generic: RuneType | None = None) -> Function:
    """A native function as a value. Nothing has vouched for a method's receiver, so it checks."""
    call = _with_generic(native, generic)
    code = _deepening(call) if native.takes_depth else _ignoring_depth(call, native.arity)
    receiver = native.receiver
    if receiver is None:
        return Function(code, native.arity, native.path)

    def checked(depth: int, *arguments: Value) -> Value:
        first = arguments[0] if arguments else None
        if not _has_methods_of(type_of(first), receiver):
            raise expected(receiver.name, first)
        return code(depth, *arguments)

    return Function(checked, native.arity, native.path)


def _has_methods_of(rune_type: RuneType, owner: RuneType) -> bool:
    return rune_type is owner or any(_has_methods_of(trait, owner) for trait in rune_type.traits)


def _with_generic(native: NativeFunction, generic: RuneType | None) -> Method:
    function = native.function
    if native.takes_generic:
        return lambda *arguments: function(*arguments, generic)
    return function


def _deepening(function: Method) -> Code:
    return lambda depth, *arguments: function(depth + NATIVE_CALL_DEPTH - 1, *arguments)


def _ignoring_depth(function: Method, arity: int) -> Code:
    # A starred call takes three times as long.
    if arity == 1:
        return lambda depth, first: function(first)
    if arity == 2:
        return lambda depth, first, second: function(first, second)
    return lambda depth, *arguments: function(*arguments)
