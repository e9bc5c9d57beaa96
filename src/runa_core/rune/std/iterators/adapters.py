"""Iterators that are made of other iterators."""

from collections.abc import Iterable, Iterator
from itertools import islice, repeat

from runa_core.rune.std.arguments import as_bool, as_option
from runa_core.rune.std.iterators.base import (
    DOUBLE_ENDED,
    EXACT_SIZE,
    Iter,
    SizeHint,
    iterator_type,
)
from runa_core.rune.std.iterators.sources import Indexed, into_iter
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.functions import Code
from runa_core.rune.vm.intrinsics import each
from runa_core.rune.vm.limits import I64_MAX, MAX_CALL_DEPTH, stack_overflow
from runa_core.rune.vm.types import Pair
from runa_core.rune.vm.values import ABSENT, U64, Nothing, Some, Tuple, Value

MAX_ITERATOR_STAGES = 1_000
# What each stage adds to the call depth, since the stages of a chain nest on the C stack.
STAGE_DEPTH = 4


def advance(iterator: Iter, depth: int, count: int) -> None:
    """Pass over so many items."""
    if isinstance(iterator, Indexed):
        iterator.skip(count)
    elif count:
        for _ in islice(iterator.each(depth), min(count, I64_MAX)):
            pass


def nth_back(iterator: Iter, depth: int, count: int) -> Value:
    return next(islice(iterator.each_back(depth), min(count, I64_MAX - 1), None), ABSENT)


class _Adapter(Iter):
    __slots__ = ("_source", "stages")

    def __init__(self, source: Iter, other_stages: int = 0) -> None:
        self._source = source
        self.stages = stages = source.stages + other_stages + 1
        if stages > MAX_ITERATOR_STAGES:
            raise RuneError(f"an iterator cannot have more than {MAX_ITERATOR_STAGES} stages")

    def size_hint(self) -> SizeHint:
        return self._source.size_hint()

    def length(self) -> int:
        return self._source.length()


class _Calling(_Adapter):
    __slots__ = ("_code",)

    def __init__(self, source: Iter, code: Code) -> None:
        _Adapter.__init__(self, source)
        self._code = code


class Map(_Calling):
    __slots__ = ()
    rune_type = iterator_type("std::iter::Map", DOUBLE_ENDED, EXACT_SIZE)

    def next(self, depth: int) -> Value:
        item = self._source.next(depth + STAGE_DEPTH)
        return item if item is ABSENT else self._code(depth, item)

    def next_back(self, depth: int) -> Value:
        item = self._source.next_back(depth + STAGE_DEPTH)
        return item if item is ABSENT else self._code(depth, item)

    def each(self, depth: int) -> Iterable[Value]:
        return map(self._code, repeat(depth), self._source.each(depth + STAGE_DEPTH))

    def each_back(self, depth: int) -> Iterable[Value]:
        return map(self._code, repeat(depth), self._source.each_back(depth + STAGE_DEPTH))


def last_callbacks(chain: Value, count: int) -> list[Code]:
    """For a loop that calls the last stages itself. The last comes first."""
    if not isinstance(chain, _Calling):  # an option or a result, which `map` has already changed
        return [lambda depth, item: item] * count
    return [chain._code, *last_callbacks(chain._source, count - 1)] if count else []


def each_before(depth: int, chain: Value, count: int) -> Iterable[Value]:
    """The items that enter those stages."""
    if count and isinstance(chain, _Calling):
        return each_before(depth + STAGE_DEPTH, chain._source, count - 1)
    return each(depth, chain)


class _Selecting(_Calling):
    """Leaves out some items, and so cannot know its length."""

    __slots__ = ()

    def _select(self, depth: int, items: Iterable[Value]) -> Iterator[Value]:
        raise NotImplementedError

    def next(self, depth: int) -> Value:
        return next(self._select(depth, Iter.each(self._source, depth + STAGE_DEPTH)), ABSENT)

    def next_back(self, depth: int) -> Value:
        return next(self._select(depth, Iter.each_back(self._source, depth + STAGE_DEPTH)), ABSENT)

    def each(self, depth: int) -> Iterable[Value]:
        return self._select(depth, self._source.each(depth + STAGE_DEPTH))

    def each_back(self, depth: int) -> Iterable[Value]:
        return self._select(depth, self._source.each_back(depth + STAGE_DEPTH))

    def size_hint(self) -> SizeHint:
        return 0, self._source.size_hint()[1]

    length = Iter.length


class Filter(_Selecting):
    __slots__ = ()
    rune_type = iterator_type("std::iter::Filter", DOUBLE_ENDED)

    def next(self, depth: int) -> Value:
        while (item := self._source.next(depth + STAGE_DEPTH)) is not ABSENT:
            keep = self._code(depth, item)
            if keep is True or (keep is not False and as_bool(keep)):
                break
        return item

    def _select(self, depth: int, items: Iterable[Value]) -> Iterator[Value]:
        code = self._code
        for item in items:
            keep = code(depth, item)
            if keep is True:
                yield item
            elif keep is not False:
                as_bool(keep)


class FilterMap(_Selecting):
    __slots__ = ()
    rune_type = iterator_type("std::iter::FilterMap", DOUBLE_ENDED)

    def _select(self, depth: int, items: Iterable[Value]) -> Iterator[Value]:
        code = self._code
        for item in items:
            option = code(depth, item)
            if type(option) is Some:
                yield option.value
            elif type(option) is not Nothing:
                as_option(option)


class FlatMap(_Adapter):
    """Flattens a source of iterables. `_first` and `_last` are the ones begun at either end."""

    __slots__ = ("_first", "_last")
    rune_type = iterator_type("std::iter::FlatMap", DOUBLE_ENDED)

    def __init__(self, source: Iter) -> None:
        _Adapter.__init__(self, source)
        self._first: Iter | None = None
        self._last: Iter | None = None

    def next(self, depth: int) -> Value:
        depth = _deeper(depth)
        while self._first is None or (item := self._first.next(depth)) is ABSENT:
            if not self._open_first(self._source.next(depth)):
                return ABSENT if self._last is None else self._last.next(depth)
        return item

    def next_back(self, depth: int) -> Value:
        depth = _deeper(depth)
        while self._last is None or (item := self._last.next_back(depth)) is ABSENT:
            inner = self._source.next_back(depth)
            self._last = None if inner is ABSENT else into_iter(inner)
            if inner is ABSENT:
                return ABSENT if self._first is None else self._first.next_back(depth)
        return item

    def each(self, depth: int) -> Iterable[Value]:
        depth = _deeper(depth)
        inners = iter(self._source.each(depth))
        while True:
            first = self._first
            if first is not None:
                yield from first.each(depth)
            # A call of `next` in the loop's body may have moved on to another.
            if self._first is first and not self._open_first(next(inners, ABSENT)):
                break
        if self._last is not None:
            yield from self._last.each(depth)

    def _open_first(self, inner: Value) -> bool:
        self._first = None if inner is ABSENT else into_iter(inner)
        return inner is not ABSENT

    def size_hint(self) -> SizeHint:
        begun = [inner.size_hint() for inner in (self._first, self._last) if inner is not None]
        lower, upper = _sum_of_hints(begun)
        return lower, upper if self._source.size_hint() == (0, 0) else None

    length = Iter.length


def _deeper(depth: int) -> int:
    """The inner iterators are not counted among the stages, so the depth must bound them."""
    if depth > MAX_CALL_DEPTH:
        raise stack_overflow()
    return depth + STAGE_DEPTH


def _sum_of_hints(hints: list[SizeHint]) -> SizeHint:
    uppers = [upper for _, upper in hints if upper is not None]
    return sum(lower for lower, _ in hints), sum(uppers) if len(uppers) == len(hints) else None


class Chain(_Adapter):
    __slots__ = ("_second",)
    rune_type = iterator_type("std::iter::Chain", DOUBLE_ENDED, EXACT_SIZE)

    def __init__(self, source: Iter, second: Iter) -> None:
        # Counted as a sum, so that chaining an iterator to itself cannot double the work for ever.
        _Adapter.__init__(self, source, second.stages)
        self._second = second

    def next(self, depth: int) -> Value:
        item = self._source.next(depth + STAGE_DEPTH)
        return self._second.next(depth + STAGE_DEPTH) if item is ABSENT else item

    def next_back(self, depth: int) -> Value:
        item = self._second.next_back(depth + STAGE_DEPTH)
        return self._source.next_back(depth + STAGE_DEPTH) if item is ABSENT else item

    def each(self, depth: int) -> Iterable[Value]:
        yield from self._source.each(depth + STAGE_DEPTH)
        yield from self._second.each(depth + STAGE_DEPTH)

    def size_hint(self) -> SizeHint:
        return _sum_of_hints([self._source.size_hint(), self._second.size_hint()])

    def length(self) -> int:
        return self._source.length() + self._second.length()


class Enumerate(_Adapter):
    __slots__ = ("_count",)
    rune_type = iterator_type("std::iter::Enumerate", DOUBLE_ENDED, EXACT_SIZE)

    def __init__(self, source: Iter) -> None:
        _Adapter.__init__(self, source)
        self._count = 0

    def next(self, depth: int) -> Value:
        item = self._source.next(depth + STAGE_DEPTH)
        if item is ABSENT:
            return item
        self._count += 1
        return Tuple([U64(self._count - 1), item])

    def next_back(self, depth: int) -> Value:
        item = self._source.next_back(depth + STAGE_DEPTH)
        return item if item is ABSENT else Tuple([U64(self._count + self.length()), item])

    def each(self, depth: int) -> Iterable[Value]:
        for item in self._source.each(depth + STAGE_DEPTH):
            count = self._count
            self._count = count + 1
            yield Tuple([U64(count), item])

    def each_pair(self, depth: int) -> Iterable[Pair]:
        for item in self._source.each(depth + STAGE_DEPTH):
            count = self._count
            self._count = count + 1
            yield U64(count), item


class Peekable(_Adapter):
    """`_peeked` holds the source's next answer, which may be `ABSENT`, once it has been asked."""

    __slots__ = ("_peeked",)
    rune_type = iterator_type("std::iter::Peekable", DOUBLE_ENDED, EXACT_SIZE)

    def __init__(self, source: Iter) -> None:
        _Adapter.__init__(self, source)
        self._peeked: list[Value] = []

    def peek(self, depth: int) -> Value:
        if not self._peeked:
            self._peeked.append(self._source.next(depth + STAGE_DEPTH))
        return self._peeked[0]

    def next(self, depth: int) -> Value:
        return self._peeked.pop() if self._peeked else self._source.next(depth + STAGE_DEPTH)

    def next_back(self, depth: int) -> Value:
        item = self._source.next_back(depth + STAGE_DEPTH)
        return self._peeked.pop() if item is ABSENT and self._peeked else item

    def size_hint(self) -> SizeHint:
        return _sum_of_hints([self._source.size_hint(), (self._held(), self._held())])

    def length(self) -> int:
        return self._source.length() + self._held()

    def _held(self) -> int:
        return int(bool(self._peeked) and self._peeked[0] is not ABSENT)


class _Counted(_Adapter):
    __slots__ = ("_count",)

    def __init__(self, source: Iter, count: int) -> None:
        _Adapter.__init__(self, source)
        self._count = count


class Skip(_Counted):
    __slots__ = ()
    rune_type = iterator_type("std::iter::Skip", DOUBLE_ENDED, EXACT_SIZE)

    def next(self, depth: int) -> Value:
        self._skip(depth)
        return self._source.next(depth + STAGE_DEPTH)

    def next_back(self, depth: int) -> Value:
        return self._source.next_back(depth + STAGE_DEPTH) if self.length() else ABSENT

    def each(self, depth: int) -> Iterable[Value]:
        self._skip(depth)
        yield from self._source.each(depth + STAGE_DEPTH)

    def _skip(self, depth: int) -> None:
        if count := self._count:
            self._count = 0
            advance(self._source, depth + STAGE_DEPTH, count)

    def size_hint(self) -> SizeHint:
        lower, upper = self._source.size_hint()
        return max(lower - self._count, 0), None if upper is None else max(upper - self._count, 0)

    def length(self) -> int:
        return max(self._source.length() - self._count, 0)


class Take(_Counted):
    __slots__ = ()
    rune_type = iterator_type("std::iter::Take", DOUBLE_ENDED, EXACT_SIZE)

    def next(self, depth: int) -> Value:
        if not self._count:
            return ABSENT
        self._count -= 1
        return self._source.next(depth + STAGE_DEPTH)

    def next_back(self, depth: int) -> Value:
        if not self._count:
            return ABSENT
        beyond = max(self._source.length() - self._count, 0)
        self._count -= 1
        return nth_back(self._source, depth + STAGE_DEPTH, beyond)

    def each(self, depth: int) -> Iterable[Value]:
        if self._count:
            for item in self._source.each(depth + STAGE_DEPTH):
                self._count -= 1
                yield item
                if self._count <= 0:
                    return

    def size_hint(self) -> SizeHint:
        lower, upper = self._source.size_hint()
        return min(lower, self._count), self._count if upper is None else min(upper, self._count)

    def length(self) -> int:
        return self._count and min(self._source.length(), self._count)


class Rev(_Adapter):
    __slots__ = ()
    rune_type = iterator_type("std::iter::Rev", DOUBLE_ENDED, EXACT_SIZE)

    def next(self, depth: int) -> Value:
        return self._source.next_back(depth + STAGE_DEPTH)

    def next_back(self, depth: int) -> Value:
        return self._source.next(depth + STAGE_DEPTH)

    def each(self, depth: int) -> Iterable[Value]:
        return self._source.each_back(depth + STAGE_DEPTH)

    def each_back(self, depth: int) -> Iterable[Value]:
        return self._source.each(depth + STAGE_DEPTH)
