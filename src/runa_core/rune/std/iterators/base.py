"""What every iterator is.

An iterator can be used in two ways, which share its position and may be mixed. `next` takes one
item. `each` gives a Python iterable over the rest; an adapter builds its own from its source's,
so a chain is drained without a method call for each stage and item.

Iterators burn the fuel for the items that they produce, so whoever drains one need not.
"""

from collections.abc import Iterable
from typing import TypeAlias

from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.generators import ASK_NEXT
from runa_core.rune.vm.values import ABSENT, Boxed, RuneType, Value, type_name

ITERATOR = RuneType("std::iter::Iterator")
DOUBLE_ENDED = RuneType("std::iter::DoubleEndedIterator")
EXACT_SIZE = RuneType("std::iter::ExactSizeIterator")

SizeHint: TypeAlias = tuple[int, int | None]


def iterator_type(path: str, *traits: RuneType) -> RuneType:
    return RuneType(path, (ITERATOR, *traits))


class Iter(Boxed):
    __slots__ = ()
    stages = 0
    """How many adapters this is made of."""

    def next(self, depth: int) -> Value:
        """The next item, or `ABSENT`."""
        raise NotImplementedError

    def next_back(self, depth: int) -> Value:
        raise RuneError(f"`{type_name(self)}` cannot be iterated from the back")

    def size_hint(self) -> SizeHint:
        return 0, None

    def length(self) -> int:
        raise RuneError(f"`{type_name(self)}` does not know its length")

    def each(self, depth: int) -> Iterable[Value]:
        while (item := self.next(depth)) is not ABSENT:
            yield item

    def each_unlocked(self, depth: int) -> Iterable[Value]:
        return ASK_NEXT

    def each_back(self, depth: int) -> Iterable[Value]:
        while (item := self.next_back(depth)) is not ABSENT:
            yield item


class IntoIter(Boxed):
    """A value that is no iterator itself, but makes one for each loop over it."""

    __slots__ = ()

    def iterate(self) -> Iter:
        raise NotImplementedError

    def each(self, depth: int) -> Iterable[Value]:
        return self.iterate().each(depth)

    def each_unlocked(self, depth: int) -> Iterable[Value]:
        return Iter.each(self.iterate(), depth)
