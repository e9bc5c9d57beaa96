"""Tuples and `VecDeque` as portable values."""

from collections import deque
from collections.abc import Hashable
from typing import Any

from runa_core.values.kind import Convert, Kind, Reader, RuneForm, Thawing, register
from runa_core.values.limits import NotPortable
from runa_core.values.tree import Array, Compound, Value, make_array


class Tuple(tuple[Any, ...]):
    """Rune's tuple, made as `Tuple([1, "a"])`. A plain Python tuple is sent as a vector."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Tuple({list(self)!r})"


class VecDeque(deque[Any]):
    """Rune's `VecDeque`. A plain `collections.deque` is sent as one too."""

    __slots__ = ()


class FrozenTuple(Compound):
    __slots__ = ()


class FrozenDeque(Array):
    __slots__ = ()


class _Tuple(Kind):
    tag, frozen, python = "tuple", FrozenTuple, (Tuple,)

    def to_content(self, value: FrozenTuple, part: Convert) -> list[Any]:
        return [part(item) for item in value.items]

    def from_content(self, content: Any, reader: Reader) -> Value:
        if not self.require(content, list, "an array"):
            raise NotPortable("the empty tuple is written as null")
        return self.from_python(content, reader)

    def to_python(self, value: FrozenTuple, part: Convert) -> Tuple:
        return Tuple(self.to_content(value, part))

    def from_python(self, data: Any, reader: Reader) -> Value:
        return FrozenTuple.of(None, reader.positional(data)) if data else None

    def hash_key(self, value: FrozenTuple, part: Convert) -> Hashable:
        return tuple(self.to_content(value, part))

    def in_rune(self) -> RuneForm:
        from runa_core.rune.vm import containers

        return RuneForm(
            (containers.Tuple,),
            lambda freezer, value, old, levels: freezer.compound(
                FrozenTuple, None, value.items.copy(), old, levels
            ),
            lambda thawer, value: containers.Tuple(thawer.each(value.items)),
        )


class _Deque(Kind):
    tag, frozen, python = "deque", FrozenDeque, (deque,)

    def to_content(self, value: FrozenDeque, part: Convert) -> list[Any]:
        return [part(item) for item in value]

    def from_content(self, content: Any, reader: Reader) -> Value:
        return self.from_python(self.require(content, list, "an array"), reader)

    def to_python(self, value: FrozenDeque, part: Convert) -> VecDeque:
        return VecDeque(self.to_content(value, part))

    def from_python(self, data: Any, reader: Reader) -> Value:
        return make_array(reader.items(data), FrozenDeque)

    def in_rune(self) -> RuneForm:
        from runa_core.rune.std import deques

        def thaw(thawer: Thawing, value: FrozenDeque) -> deques.VecDeque:
            items = thawer.items(value)
            return deques.VecDeque(deque(items) if type(items) is list else items)

        return RuneForm(
            (deques.VecDeque,),
            lambda freezer, value, old, levels: freezer.array(value, old, levels, FrozenDeque),
            thaw,
        )


register(_Tuple(), _Deque())
