"""Portable values: immutable trees that state, messages and the journal share.

Wide containers are cut into chunks, so that a changed copy costs one chunk and a short list of
them. Nothing here is ever changed once built, though dicts and lists hold it for speed.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from math import gcd
from typing import Any, Self, TypeAlias, overload

from runa_core.rune.vm.scalars import U64, Char
from runa_core.values.limits import BYTES_MASK, NODE, NODE_SHIFT, text_bytes
from runa_core.values.reference import ActorRef

CHUNK = 64
"""Entries in a chunk. A record with more than this many is wide."""

SHARED_AS_IS = frozenset({type(None), bool, int, float, U64, Char, ActorRef})
"""The immutable Rune values, which are portable values as they are, and weigh one node."""

Key: TypeAlias = Any
"""A string in an object. In a map or a set, the hash key of any Rune value."""

Pace: TypeAlias = Callable[[int], None]
"""Told how many nodes were just worked through, so that a long job can yield."""


def unpaced(nodes: int) -> None:
    """The pace of work that runs outside any invocation."""


class Container:
    """A value that holds others. It caches its size, so that limits are checked without a walk."""

    __slots__ = ("depth", "weight")

    weight: int
    depth: int
    """Never less than the true depth, but removing the deepest child does not lower it."""

    @property
    def nodes(self) -> int:
        return self.weight >> NODE_SHIFT

    @property
    def size(self) -> int:
        """Bytes, as counted against the limit."""
        return self.weight & BYTES_MASK

    def children(self) -> Iterable[Value]:
        raise NotImplementedError

    def holds_the_same(self, other: Self) -> bool:
        """The part of `same` for two containers of one weight and kind."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Container) and same(self, other)

    def fits(self, levels: int) -> bool:
        """Whether the true depth is at most `levels`. Tightens `depth` where it has to look."""
        if self.depth <= levels:
            return True
        if levels < 1:
            return False
        if all(c.fits(levels - 1) for c in self.children() if isinstance(c, Container)):
            self.depth = levels
            return True
        return False


Value: TypeAlias = bool | int | float | str | bytes | U64 | Char | ActorRef | Container | None


class Record(Container, Mapping[Key, Value]):
    """A committed object: values by key, in insertion order."""

    __slots__ = ()

    def children(self) -> Iterable[Value]:
        return chain.from_iterable(part.values() for part in self.parts())

    def parts(self) -> Sequence[dict[Key, Value]]:
        """The entries in order, as the dicts that hold them."""
        raise NotImplementedError

    def edited(
        self, removed: Iterable[Key], written: dict[Key, Value], pace: Pace = unpaced
    ) -> Record:
        """A copy without `removed`, and then with `written`, whose new keys go last."""
        raise NotImplementedError

    def entries(self) -> Iterator[tuple[Key, Value]]:
        return chain.from_iterable(part.items() for part in self.parts())

    def holds_the_same(self, other: Record) -> bool:
        shared = set(map(id, other.parts()))
        return len(self) == len(other) and all(
            key in other and same(value, other[key])
            for part in self.parts()
            if id(part) not in shared
            for key, value in part.items()
        )

    def __iter__(self) -> Iterator[Key]:
        return chain.from_iterable(self.parts())

    def __repr__(self) -> str:
        return f"Record({dict(self.entries())!r})"


class SmallRecord(Record):
    """A record that fits in one chunk."""

    __slots__ = ("fields",)

    def __init__(self, fields: dict[Key, Value], weight: int, depth: int) -> None:
        self.fields = fields
        self.weight = weight
        self.depth = depth

    def parts(self) -> Sequence[dict[Key, Value]]:
        return (self.fields,)

    def __getitem__(self, key: Key) -> Value:
        return self.fields[key]

    def __len__(self) -> int:
        return len(self.fields)

    def __contains__(self, key: object) -> bool:
        return key in self.fields

    def get(self, key: Key, default: Any = None) -> Any:
        return self.fields.get(key, default)

    def edited(
        self, removed: Iterable[Key], written: dict[Key, Value], pace: Pace = unpaced
    ) -> Record:
        fields, weight, depth = self.fields.copy(), self.weight, self.depth
        for key in removed:
            weight -= weight_of(fields.pop(key)) + key_bytes(key)
        for key, value in written.items():
            if key not in fields:
                weight += weight_of(value) + key_bytes(key)
            elif type(value) not in SHARED_AS_IS or type(fields[key]) not in SHARED_AS_IS:
                weight += weight_of(value) - weight_of(fields[key])
            if isinstance(value, Container) and value.depth >= depth:
                depth = value.depth + 1
            fields[key] = value
        return build_record(fields, weight, depth, pace)


class WideRecord(Record):
    """Chunks in insertion order, and hash buckets that say which chunk holds a key."""

    __slots__ = ("buckets", "chunks", "length")

    def __init__(
        self,
        chunks: list[dict[Key, Value]],
        buckets: list[dict[Key, int]],
        length: int,
        weight: int,
        depth: int,
    ) -> None:
        self.chunks = chunks
        self.buckets = buckets
        self.length = length
        self.weight = weight
        self.depth = depth

    def parts(self) -> Sequence[dict[Key, Value]]:
        return self.chunks

    def __getitem__(self, key: Key) -> Value:
        buckets = self.buckets
        return self.chunks[buckets[hash(key) % len(buckets)][key]][key]

    def __contains__(self, key: object) -> bool:
        buckets = self.buckets
        return key in buckets[hash(key) % len(buckets)]

    def get(self, key: Key, default: Any = None) -> Any:
        buckets = self.buckets
        number = buckets[hash(key) % len(buckets)].get(key)
        return default if number is None else self.chunks[number][key]

    def __len__(self) -> int:
        return self.length

    def edited(
        self, removed: Iterable[Key], written: dict[Key, Value], pace: Pace = unpaced
    ) -> Record:
        if not removed and len(written) == 1:
            [(key, value)] = written.items()
            number = self.buckets[hash(key) % len(self.buckets)].get(key)
            if number is not None:
                return self._replaced(number, key, value)
        edit = _WideEdit(self)
        for count, key in enumerate(removed, 1):
            edit.remove(key)
            if not count % CHUNK:
                pace(CHUNK)
        for count, (key, value) in enumerate(written.items(), 1):
            edit.write(key, value)
            if not count % CHUNK:
                pace(CHUNK)
        return edit.finish(pace)

    def _replaced(self, number: int, key: Key, value: Value) -> Record:
        chunks = self.chunks.copy()
        chunk = chunks[number] = chunks[number].copy()
        weight = self.weight + weight_of(value) - weight_of(chunk[key])
        chunk[key] = value
        depth = max(self.depth, depth_of(value) + 1)
        return WideRecord(chunks, self.buckets, self.length, weight, depth)


class _WideEdit:
    """Copies each chunk and bucket of a wide record when it is first written to."""

    __slots__ = ("base", "buckets", "chunks", "depth", "length", "weight")

    def __init__(self, base: WideRecord) -> None:
        self.base = base
        self.chunks = base.chunks.copy()
        self.buckets = base.buckets
        self.length = base.length
        self.weight = base.weight
        self.depth = base.depth

    def _own_chunk(self, number: int) -> dict[Key, Value]:
        chunk, shared = self.chunks[number], self.base.chunks
        if number < len(shared) and chunk is shared[number]:
            chunk = self.chunks[number] = chunk.copy()
        return chunk

    def _own_bucket(self, key: Key) -> dict[Key, int]:
        shared = self.base.buckets
        if self.buckets is shared:
            self.buckets = shared.copy()
        number = hash(key) % len(shared)
        bucket = self.buckets[number]
        if bucket is shared[number]:
            bucket = self.buckets[number] = bucket.copy()
        return bucket

    def remove(self, key: Key) -> None:
        chunk = self._own_chunk(self._own_bucket(key).pop(key))
        self.weight -= weight_of(chunk.pop(key)) + key_bytes(key)
        self.length -= 1

    def write(self, key: Key, value: Value) -> None:
        number = self.buckets[hash(key) % len(self.buckets)].get(key)
        if number is None:
            if len(self.chunks[-1]) >= CHUNK:
                self.chunks.append({})
            number = self._own_bucket(key)[key] = len(self.chunks) - 1
            self.weight += key_bytes(key)
            self.length += 1
        else:
            self.weight -= weight_of(self.chunks[number][key])
        self._own_chunk(number)[key] = value
        self.weight += weight_of(value)
        self.depth = max(self.depth, depth_of(value) + 1)

    def finish(self, pace: Pace) -> Record:
        length = self.length
        record = WideRecord(self.chunks, self.buckets, length, self.weight, self.depth)
        sparse = len(self.chunks) * CHUNK > 4 * length
        crowded = length > 4 * CHUNK * len(self.buckets)
        if sparse or crowded:
            return _chunked(record.entries(), length, self.weight, self.depth, pace)
        return record


class Array(Container, Sequence[Value]):
    """A committed vector: non-empty chunks of at most `CHUNK` items.

    `starts` has the place of each chunk, and then of the end. Places count from `starts[0]`, which
    need not be zero, so that a change at the front renumbers nothing behind it.
    """

    __slots__ = ("chunks", "starts")

    def __init__(
        self, chunks: list[list[Value]], starts: list[int], weight: int, depth: int
    ) -> None:
        self.chunks = chunks
        self.starts = starts
        self.weight = weight
        self.depth = depth

    @classmethod
    def of(cls, items: list[Value], weight: int, depth: int) -> Self:
        """An array that takes over `items`, whose weight and depth the caller has counted."""
        count = len(items)
        if 0 < count <= CHUNK:
            return cls([items], [0, count], weight, depth)
        return cls(cut(items), [*range(0, count, CHUNK), count], weight, depth)

    def children(self) -> Iterable[Value]:
        return self

    def holds_the_same(self, other: Array) -> bool:
        if self.starts == other.starts:
            pairs = zip(self.chunks, other.chunks, strict=True)
            return all(ours is theirs or all(map(same, ours, theirs)) for ours, theirs in pairs)
        return len(self) == len(other) and all(map(same, self, other))

    def __iter__(self) -> Iterator[Value]:
        return chain.from_iterable(self.chunks)

    def __len__(self) -> int:
        return self.starts[-1] - self.starts[0]

    @overload
    def __getitem__(self, index: int) -> Value: ...
    @overload
    def __getitem__(self, index: slice) -> list[Value]: ...
    def __getitem__(self, index: int | slice) -> Value | list[Value]:
        if isinstance(index, slice):
            return [self.at(each) for each in range(len(self))[index]]
        return self.at(range(len(self))[index])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self)!r})"

    def at(self, position: int) -> Value:
        """The item at a position that is known to exist."""
        starts = self.starts
        place = starts[0] + position
        number = bisect_right(starts, place) - 1
        return self.chunks[number][place - starts[number]]

    def chunks_in(self, run: range) -> tuple[int, list[list[Value]]]:
        """The number of the chunk where a run begins, and its chunks, the outer two trimmed."""
        starts = self.starts
        start, stop = starts[0] + run.start, starts[0] + run.stop
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, stop - 1) - 1
        chunks = self.chunks[first : last + 1]
        if stop < starts[last + 1]:
            chunks[-1] = chunks[-1][: stop - starts[last]]
        if start > starts[first]:
            chunks[0] = chunks[0][start - starts[first] :]
        return first, chunks

    def edited(self, written: dict[int, Value]) -> Self:
        """A copy with other items at some positions."""
        chunks, starts, weight, depth = self.chunks.copy(), self.starts, self.weight, self.depth
        for position, value in written.items():
            place = starts[0] + position
            number = bisect_right(starts, place) - 1
            chunk, offset = chunks[number], place - starts[number]
            if chunk is self.chunks[number]:
                chunk = chunks[number] = chunk.copy()
            weight += weight_of(value) - weight_of(chunk[offset])
            depth = max(depth, depth_of(value) + 1)
            chunk[offset] = value
        return type(self)(chunks, starts, weight, depth)

    def spliced(self, runs: Sequence[range | list[Value]]) -> Self:
        """An array made of non-empty runs: ranges of positions in this one, and new items."""
        kept = [run for run in runs if isinstance(run, range)]
        weight, depth = self._weight_with_only(kept), self.depth if kept else 1
        place = 0
        if kept:  # The longest run keeps its places, so that they are copied and not computed.
            longest = max(kept, key=len)
            place = self.starts[0] + longest.start - sum(map(len, runs[: runs.index(longest)]))
        chunks: list[list[Value]] = []
        starts: list[int] = []
        for run in runs:
            inner: Sequence[int]
            if isinstance(run, range):
                first, parts = self.chunks_in(run)
                inner = self.starts[first + 1 : first + len(parts)]
                if shift := place - self.starts[0] - run.start:
                    inner = [start + shift for start in inner]
            else:
                parts, inner = cut(run), range(place + CHUNK, place + len(run), CHUNK)
                weight, depth = weight + sum(map(weight_of, run)), max(depth, depth_over(run))
            if chunks and len(chunks[-1]) + len(parts[0]) <= CHUNK:
                parts[0] = chunks.pop() + parts[0]
            else:
                starts.append(place)
            chunks += parts
            starts += inner
            place += len(run)
        starts.append(place)
        if len(chunks) > 2 + 4 * (place - starts[0]) // CHUNK:
            return self.of(list(chain.from_iterable(chunks)), weight, depth)
        return type(self)(chunks, starts, weight, depth)

    def cost_of_splicing(self, runs: Sequence[range | list[Value]]) -> int:
        """About how many of the present items and chunks `spliced` has to go through."""
        kept = [run for run in runs if isinstance(run, range)]
        return sum(map(len, self._to_weigh(kept)[0])) + sum(map(len, kept)) // CHUNK

    def _weight_with_only(self, kept: list[range]) -> int:
        runs, are_kept = self._to_weigh(kept)
        weight = sum(map(self._weigh, runs))
        return NODE + weight if are_kept else self.weight - weight

    def _to_weigh(self, kept: list[range]) -> tuple[list[range], bool]:
        """The runs that stay or those that go, whichever are shorter, and whether they stay."""
        length = len(self)
        if 2 * sum(map(len, kept)) > length:
            edges = pairwise([range(0), *kept, range(length, length)])
            gaps = [range(before.stop, after.start) for before, after in edges]
            if all(gap.start <= gap.stop for gap in gaps):
                return list(filter(None, gaps)), False
        return kept, True

    def _weigh(self, run: range) -> int:
        return sum(map(weight_of, chain.from_iterable(self.chunks_in(run)[1])))


class Compound(Container):
    """A fixed list of items, as in a tuple, an option or a struct. Each of those is a subclass.

    `layout` is whatever else tells two values of one subclass apart, such as a struct's type.
    Unless it is `None`, it names the items in `fields`, and counts as `size` bytes.
    """

    __slots__ = ("items", "layout")

    def __init__(self, layout: Any, items: list[Value], weight: int, depth: int) -> None:
        self.layout = layout
        self.items = items
        self.weight = weight
        self.depth = depth

    @classmethod
    def of(cls, layout: Any, items: list[Value]) -> Self:
        weight = NODE + (layout.size if layout else 0) + sum(map(weight_of, items))
        return cls(layout, items, weight, depth_over(items))

    def children(self) -> Iterable[Value]:
        return self.items

    def holds_the_same(self, other: Compound) -> bool:
        return self.layout == other.layout and all(map(same, self.items, other.items))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.layout!r}, {self.items!r})"


def key_bytes(key: Key) -> int:
    return text_bytes(key) if type(key) is str else 0


def weight_of(value: Value) -> int:
    if type(value) in SHARED_AS_IS:
        return NODE
    if isinstance(value, Container):
        return value.weight
    return NODE + (text_bytes(value) if type(value) is str else len(value))  # type: ignore[arg-type]


def size_of(value: Value) -> int:
    return (value.weight if isinstance(value, Container) else weight_of(value)) & BYTES_MASK


def depth_of(value: Value) -> int:
    return value.depth if isinstance(value, Container) else 0


def depth_over(values: Iterable[Value]) -> int:
    """The depth of a container that holds `values`."""
    return 1 + max([value.depth for value in values if isinstance(value, Container)], default=0)


def build_record(fields: dict[Key, Value], weight: int, depth: int, pace: Pace = unpaced) -> Record:
    """A record that takes over `fields`, whose weight and depth the caller has counted."""
    if len(fields) <= CHUNK:
        return SmallRecord(fields, weight, depth)
    return _chunked(iter(fields.items()), len(fields), weight, depth, pace)


def _chunked(
    entries: Iterator[tuple[Key, Value]], length: int, weight: int, depth: int, pace: Pace
) -> Record:
    if length <= CHUNK:
        return SmallRecord(dict(entries), weight, depth)
    count = length // CHUNK + 1
    while gcd(count, 30) > 1:  # An integer is its own hash, and keys are often round numbers.
        count += 1
    buckets: list[dict[Key, int]] = [{} for _ in range(count)]
    chunks: list[dict[Key, Value]] = []
    while chunk := dict(islice(entries, CHUNK)):
        number = len(chunks)
        chunks.append(chunk)
        for key in chunk:
            buckets[hash(key) % count][key] = number
        pace(CHUNK)
    return WideRecord(chunks, buckets, length, weight, depth)


def cut(items: list[Value]) -> list[list[Value]]:
    return [items[start : start + CHUNK] for start in range(0, len(items), CHUNK)]


def make_record(fields: dict[Key, Value]) -> Record:
    values = fields.values()
    weight = NODE + sum(map(key_bytes, fields)) + sum(map(weight_of, values))
    return build_record(fields, weight, depth_over(values))


def make_array(items: list[Value], cls: type[Array] = Array) -> Array:
    return cls.of(items, NODE + sum(map(weight_of, items)), depth_over(items))


def same(left: Value, right: Value) -> bool:
    """Equality that tells `true` from `1` and `0.0` from `-0.0`, and takes NaN for itself.

    The order of keys does not count. The chunks that two versions share are not looked into.
    """
    if left is right:
        return True
    if isinstance(left, Container):
        return (
            isinstance(right, Container)
            and left.weight == right.weight
            and (
                isinstance(right, Record) if isinstance(left, Record) else type(right) is type(left)
            )
            and left.holds_the_same(right)
        )
    if type(left) is not type(right):
        return False
    if isinstance(left, U64 | Char) and isinstance(right, U64 | Char):
        return left.equals(right, 0)
    return repr(left) == repr(right) if type(left) is float else left == right
