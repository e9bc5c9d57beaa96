"""Private copies of a handler's values, which are all that a watch or a condition is given.

Only what is known to be immutable is shared, and what cannot be copied is withheld. A container is
copied when an expression reaches into it, so an expression costs what it touches.
"""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from types import FunctionType, MemberDescriptorType
from typing import Any

from runa_core.rune.std.iterators.base import Iter
from runa_core.rune.vm.drafted import Draft
from runa_core.rune.vm.futures import Future
from runa_core.rune.vm.generators import Resumable
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.types import Show
from runa_core.rune.vm.values import ABSENT, U64, Boxed, Char, Function, RuneType, TypeValue, Value
from runa_core.values import ActorRef

_IMMUTABLE = frozenset(
    {type(None), bool, int, float, str, bytes, range, ActorRef, Char, RuneType, TypeValue, U64}
)
_BATCH = 256


class Withheld(Boxed):
    """Stands for a value that cannot be copied. Whatever uses it fails, naming this type."""

    __slots__ = ("_original",)
    rune_type = RuneType("iterator or future that only the console may advance")

    def __init__(self, original: object) -> None:
        self._original = original

    def debug(self, show: Show) -> str:
        return self._original.debug(show) if isinstance(self._original, Boxed) else "<?>"


def for_display(result: Value) -> Value:
    """An expression's result as the debugger should show it. No Rune code may be given this."""
    original = getattr(result, "_original", None) if type(result) is Withheld else None
    return original if isinstance(original, Boxed) else result


class Copier:
    """Copies values, keeping the aliases among them. A draft's committed base stays shared."""

    def __init__(self) -> None:
        self._twins: dict[int, tuple[object, Any]] = {}
        """By the original's id. The original is kept too, so that its id is not used again."""
        self._unfilled: list[tuple[Boxed, Boxed]] = []

    def stand_in(self, original: Value, replacement: Value) -> None:
        self._twins[id(original)] = original, replacement

    def copy(self, value: Any) -> Any:
        twin = self._twin(value)
        while self._unfilled:  # not by recursion: a chain of structs may be any length
            self._fill(*self._unfilled.pop())
        return twin

    def _twin(self, value: Any) -> Any:
        if type(value) in _IMMUTABLE or value is ABSENT:
            return value
        if id(value) not in self._twins:
            self.stand_in(value, self._new_twin(value))
        return self._twins[id(value)][1]

    def _new_twin(self, value: Any) -> Any:
        kind = type(value)
        if kind is list or kind is deque:
            return _LazySequence(value, self.copy)
        if isinstance(value, Draft):
            burn(1)
            return value.fork(self._twin)
        if kind is dict:
            return _LazyDict(value, self.copy)
        if kind is tuple:
            return tuple(map(self._twin, value))
        if kind is bytearray or kind is set:
            return value.copy()
        if kind is FunctionType:  # a closure keeps what it has captured in its defaults
            if not value.__defaults__:
                return value
            captured = self._twin(value.__defaults__)
            return FunctionType(
                value.__code__, value.__globals__, None, captured, value.__closure__
            )
        if kind is Function and not getattr(value, "captures", True):
            return value
        if not isinstance(value, Boxed) or isinstance(value, Iter | Future | Resumable):
            return Withheld(value)
        twin = object.__new__(kind)
        self._unfilled.append((value, twin))
        return twin

    def _fill(self, original: Boxed, twin: Boxed) -> None:
        burn(1)
        for cls in type(original).__mro__:
            for slot in vars(cls).values():
                if type(slot) is MemberDescriptorType:
                    try:
                        held = slot.__get__(original)
                    except AttributeError:  # an empty slot marks a value that was dropped
                        continue
                    slot.__set__(twin, self._twin(held))


class _Lazy:
    """Stands for a copy of a Python container, which is made when more than a read needs it."""

    def __init__(self, original: Any, copy: Callable[[Any], Any]) -> None:
        self._original = original
        self._copy = copy

    @cached_property
    def _whole(self) -> Any:
        original = self._original
        items = list(original.values() if type(original) is dict else original)
        for start in range(0, len(items), _BATCH):
            batch = items[start : start + _BATCH]
            burn(len(batch))
            if not _IMMUTABLE.issuperset(map(type, batch)):
                items[start : start + _BATCH] = map(self._copy, batch)
        whole = type(original)(
            zip(original, items, strict=True) if type(original) is dict else items
        )
        self._original, self._copy = whole, lambda item: item
        return whole

    def __len__(self) -> int:
        return len(self._original)

    def __getitem__(self, key: Any) -> Any:
        found = self._original[key]
        return list(map(self._copy, found)) if type(key) is slice else self._copy(found)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._whole, name)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._whole[key] = value

    def __delitem__(self, key: Any) -> None:
        del self._whole[key]

    def __reversed__(self) -> Any:
        return reversed(self._whole)


class _LazySequence(_Lazy):
    def __iter__(self) -> Any:
        return iter(self._whole)

    def __add__(self, other: Any) -> Any:
        return [*self, *other]

    def __radd__(self, other: Any) -> Any:
        return [*other, *self]

    def __iadd__(self, other: Any) -> Any:
        self._whole.extend(other)
        return self


class _LazyDict(_Lazy):
    """Its keys are immutable, so they are shared."""

    def __iter__(self) -> Any:
        return iter(self._original)

    def __contains__(self, key: Any) -> bool:
        return key in self._original

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self._original else default

    def __ror__(self, other: Any) -> Any:
        return other | self._whole
