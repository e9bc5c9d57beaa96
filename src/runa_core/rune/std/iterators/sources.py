"""The iterators that chains begin with."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import length_hint
from typing import Any, Protocol

from runa_core.rune.std.arguments import items_of
from runa_core.rune.std.iterators.base import (
    DOUBLE_ENDED,
    EXACT_SIZE,
    IntoIter,
    Iter,
    SizeHint,
    iterator_type,
)
from runa_core.rune.vm.drafted import Draft, Unfolding, listed, pairs_of
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.ranges import RangeFrom
from runa_core.rune.vm.values import ABSENT, AnyRange, Generator, Obj, Str, Tuple, Value, Vec

_FIRST_WINDOW = 64
_LARGEST_WINDOW = 512
_NO_WINDOW: Iterator[Value] = iter(())


class _Lockable(Protocol):
    readers: int

    def length(self) -> int: ...


class Indexed(Iter):
    """An iterator over `sequence[front:back]`, whose items may each pass through `convert`.

    `each` lends out the items a window at a time, as a Python iterator, so that Python code runs
    and fuel is burned only once a window. Any other use first takes back what is left of it.

    The `locked` collection cannot change while `each` is at work. The reference holds that lock
    for as long as the iterator exists, but Python frees an object at no moment to rely on. So
    between calls of `next` a change is allowed, and one of length fails the next call.
    """

    __slots__ = (
        "_back",
        "_backward",
        "_convert",
        "_front",
        "_length",
        "_locked",
        "_sequence",
        "_window",
    )

    def __init__(
        self,
        sequence: Sequence[Any],
        convert: Callable[[Any], Value] | None = None,
        locked: _Lockable | None = None,
    ) -> None:
        self._sequence = sequence
        self._convert = convert
        self._locked = locked
        self._front = 0
        if type(sequence) is range:  # `len` fails on the longest ranges
            self._length = self._back = max(sequence.stop - sequence.start, 0)
        else:
            self._length = self._back = len(sequence)
        self._window = _NO_WINDOW
        self._backward = False

    def next(self, depth: int) -> Value:
        if self._window is not _NO_WINDOW:
            self._take_back()
        position = self._front
        if position >= self._back:
            return ABSENT
        self._front = position + 1
        return self._item(position)

    def next_back(self, depth: int) -> Value:
        if self._window is not _NO_WINDOW:
            self._take_back()
        if self._front >= self._back:
            return ABSENT
        self._back -= 1
        return self._item(self._back)

    def length(self) -> int:
        return self._back - self._front + length_hint(self._window)

    def size_hint(self) -> SizeHint:
        return self.length(), self.length()

    def skip(self, count: int) -> None:
        self._take_back()
        self._front = min(self._front + count, self._back)

    def remaining(self) -> Sequence[Value]:
        self._take_back()
        return self._sequence[self._front : self._back]

    def each(self, depth: int) -> Iterable[Value]:
        items = chain.from_iterable(self._lend(False))
        return items if self._convert is None else map(self._convert, items)

    def each_back(self, depth: int) -> Iterable[Value]:
        items = chain.from_iterable(self._lend(True))
        return items if self._convert is None else map(self._convert, items)

    def _item(self, position: int) -> Value:
        if not position % _LARGEST_WINDOW and position:
            burn(_LARGEST_WINDOW)
        if self._locked is not None and self._locked.length() != self._length:
            raise _changed()
        item: Value = self._sequence[position]
        return item if self._convert is None else self._convert(item)

    def _lend(self, backward: bool) -> Iterator[Iterator[Value]]:
        # A draft makes every item of a window, so a loop that ends early should get few.
        is_lazy = isinstance(self._sequence, Draft) or type(self._sequence) is Unfolding
        locked, size = self._locked, 1 if is_lazy else _FIRST_WINDOW
        if locked is not None:
            if locked.length() != self._length:
                raise _changed()
            locked.readers += 1
        try:
            while True:
                if self._window is not _NO_WINDOW:
                    self._take_back()
                front, back = self._front, self._back
                if back - front < size:
                    if back == front:
                        return
                    size = back - front
                if backward:
                    self._back = back - size
                    window = reversed(self._sequence[back - size : back])
                else:
                    self._front = front + size
                    window = iter(self._sequence[front : front + size])
                self._window, self._backward = window, backward
                yield window
                if self._window is window:
                    self._window = _NO_WINDOW
                if size >= _FIRST_WINDOW:
                    burn(size)
                if size < _LARGEST_WINDOW:
                    size *= 2
        finally:
            if locked is not None:
                locked.readers -= 1

    def _take_back(self) -> None:
        window, self._window = self._window, _NO_WINDOW
        if unused := length_hint(window):
            deque(window, maxlen=0)
            if self._backward:
                self._back += unused
            else:
                self._front -= unused


def _changed() -> RuneError:
    return RuneError("a collection cannot be changed while it is being iterated")


SLICE_ITER = iterator_type("std::slice::Iter", DOUBLE_ENDED)


class _SliceIter(Indexed):
    __slots__ = ()
    rune_type = SLICE_ITER


class RangeIter(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::ops::RangeIter", DOUBLE_ENDED, EXACT_SIZE)


class RangeInclusiveIter(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::ops::RangeInclusiveIter", DOUBLE_ENDED, EXACT_SIZE)


class RangeFromIter(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::ops::RangeFromIter")

    def size_hint(self) -> SizeHint:
        return 2**64 - 1, None


class ObjectIter(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::object::Iter", EXACT_SIZE)


class Empty(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::iter::Empty", DOUBLE_ENDED)


class Once(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::iter::Once", DOUBLE_ENDED)


class GeneratorIter(Iter):
    __slots__ = ("_generator",)
    rune_type = iterator_type("std::ops::generator::Iter")

    def __init__(self, generator: Generator) -> None:
        self._generator = generator

    def next(self, depth: int) -> Value:
        return self._generator.next(depth)

    def each(self, depth: int) -> Iterable[Value]:
        return self._generator.each(depth)


def iterate_vector(vector: Vec) -> Iter:
    """An iterator over the items. The vector cannot change while that is in use."""
    return _SliceIter(vector.items, None, vector)


def iterate_object(record: Obj) -> Iter:
    """An iterator over the `(key, value)` pairs that are there now."""
    return ObjectIter(listed(record.entries, pairs_of), lambda pair: Tuple([Str(pair[0]), pair[1]]))


def iterate_range(bounds: AnyRange) -> Iter:
    if type(bounds) is RangeFrom:
        return RangeFromIter(*bounds.steps())
    return (RangeInclusiveIter if bounds.inclusive else RangeIter)(*bounds.steps())


def into_iter(value: Value) -> Iter:
    """An iterator over anything that a `for` loop accepts."""
    if isinstance(value, Iter):
        return value
    if isinstance(value, Vec):
        return iterate_vector(value)
    if isinstance(value, AnyRange):
        return iterate_range(value)
    if type(value) is Generator:
        return GeneratorIter(value)
    if type(value) is Tuple:
        return _SliceIter(value.items)
    if isinstance(value, Obj):
        return iterate_object(value)
    if isinstance(value, IntoIter):
        return value.iterate()
    # What is left, such as an option, is small and runs no Rune code, so it needs no depth.
    return _SliceIter(list(items_of(0, value)))
