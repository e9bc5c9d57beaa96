"""Using the list or dict inside a collection, when it may be a draft of an actor's state.

A draft behaves like the list, deque or dict that it stands for, but makes each item only when it is
first read. Native code that would copy all the items goes through the functions here instead.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import islice
from typing import Any, Self

from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.types import Value


class Draft:
    """The base of drafted lists and dicts. Their `copy` costs only what has been touched."""

    __slots__ = ()

    def whole(self) -> Any:
        """A plain list or dict of all the items, made without being preempted."""
        raise NotImplementedError

    def fork(self, copy_value: Callable[[Value], Value]) -> Self:
        """A copy that shares no Rune value with this one."""
        raise NotImplementedError


class Unfolding(Sequence[Any]):
    """A list of a known length, which is filled from an iterator only as far as it is read."""

    def __init__(self, items: Iterator[Any], length: int) -> None:
        self._rest, self._length = items, length
        self._read: list[Any] = []

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        wanted = index.stop if type(index) is slice else index + 1
        self._read += islice(self._rest, max(wanted - len(self._read), 0))
        return self._read[index]


def burn_for_copy(items: Sized) -> None:
    if not isinstance(items, Draft):
        burn_bulk(len(items))


def listed(entries: Any, view: Callable[[Mapping[Any, Value]], Iterable[Any]]) -> Sequence[Any]:
    """The keys, values or pairs that `view` finds in a dict, as they are now."""
    if isinstance(entries, Draft):
        snapshot = entries.copy()  # type: ignore[attr-defined]
        return Unfolding(iter(view(snapshot)), len(snapshot))
    burn_bulk(len(entries))
    return list(view(entries))


def values_of(entries: Mapping[Any, Value]) -> Iterable[Value]:
    return entries.values()


def pairs_of(entries: Mapping[Any, Value]) -> Iterable[tuple[Any, Value]]:
    return entries.items()
