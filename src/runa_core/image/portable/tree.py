"""Portable values: immutable trees that state, messages and the journal share.

Wide containers are cut into chunks, so that a changed copy costs one chunk and a short list of
them. Nothing here is ever changed once built, though dicts and lists hold it for speed.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, islice
from typing import Any, TypeAlias, overload

from runa_core.image.portable.limits import BYTES_MASK, NODE, NODE_SHIFT, text_bytes
from runa_core.image.portable.reference import ActorRef

CHUNK = 64
"""Entries in a chunk. A record with more than this many is wide."""

Pace: TypeAlias = Callable[[int], None]
"""Told how many nodes were just worked through, so that a long job can yield."""


def unpaced(nodes: int) -> None:
    """The pace of work that runs outside any invocation."""


class Container:
    """What records and arrays cache, so that limits are checked without a walk."""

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


class Record(Container, Mapping[str, "Value"]):
    """String keys in insertion order."""

    __slots__ = ()

    def children(self) -> Iterable[Value]:
        return chain.from_iterable(part.values() for part in self.parts())

    def parts(self) -> Sequence[dict[str, Value]]:
        """The entries in order, as the dicts that hold them."""
        raise NotImplementedError

    def edited(
        self, removed: Sequence[str], written: dict[str, Value], pace: Pace = unpaced
    ) -> Record:
        """A copy without `removed`, and then with `written`, whose new keys go last."""
        raise NotImplementedError

    def entries(self) -> Iterator[tuple[str, Value]]:
        return chain.from_iterable(part.items() for part in self.parts())

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.parts())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and same(self, other)

    def __repr__(self) -> str:
        return f"Record({dict(self.entries())!r})"


class SmallRecord(Record):
    __slots__ = ("fields", "may_hold_text")

    def __init__(self, fields: dict[str, Value], weight: int, depth: int) -> None:
        self.fields = fields
        self.may_hold_text = True
        self.weight = weight
        self.depth = depth

    def parts(self) -> Sequence[dict[str, Value]]:
        return (self.fields,)

    def __getitem__(self, key: str) -> Value:
        return self.fields[key]

    def __len__(self) -> int:
        return len(self.fields)

    def __contains__(self, key: object) -> bool:
        return key in self.fields

    def get(self, key: str, default: Any = None) -> Any:
        return self.fields.get(key, default)

    def edited(
        self, removed: Sequence[str], written: dict[str, Value], pace: Pace = unpaced
    ) -> Record:
        fields, weight, depth = self.fields.copy(), self.weight, self.depth
        for key in removed:
            weight -= weight_of(fields.pop(key)) + text_bytes(key)
        for count, (key, value) in enumerate(written.items(), 1):
            weight += weight_of(value)
            weight += -weight_of(fields[key]) if key in fields else text_bytes(key)
            if type(value) in CONTAINERS:
                depth = max(depth, depth_of(value) + 1)
            fields[key] = value
            if not count % CHUNK:
                pace(CHUNK)
        return build_record(fields, weight, depth, pace)


class WideRecord(Record):
    """Chunks in insertion order, and hash buckets that say which chunk holds a key."""

    __slots__ = ("buckets", "chunks", "length")

    def __init__(
        self,
        chunks: list[dict[str, Value]],
        buckets: list[dict[str, int]],
        length: int,
        weight: int,
        depth: int,
    ) -> None:
        self.chunks = chunks
        self.buckets = buckets
        self.length = length
        self.weight = weight
        self.depth = depth

    def parts(self) -> Sequence[dict[str, Value]]:
        return self.chunks

    def __getitem__(self, key: str) -> Value:
        buckets = self.buckets
        return self.chunks[buckets[hash(key) % len(buckets)][key]][key]

    def __contains__(self, key: object) -> bool:
        buckets = self.buckets
        return key in buckets[hash(key) % len(buckets)]

    def get(self, key: str, default: Any = None) -> Any:
        buckets = self.buckets
        number = buckets[hash(key) % len(buckets)].get(key)
        return default if number is None else self.chunks[number][key]

    def __len__(self) -> int:
        return self.length

    def edited(
        self, removed: Sequence[str], written: dict[str, Value], pace: Pace = unpaced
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

    def _replaced(self, number: int, key: str, value: Value) -> Record:
        chunks = self.chunks.copy()
        chunk = chunks[number] = chunks[number].copy()
        weight = self.weight + weight_of(value) - weight_of(chunk[key])
        chunk[key] = value
        depth = max(self.depth, depth_of(value) + 1) if type(value) in CONTAINERS else self.depth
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

    def _own_chunk(self, number: int) -> dict[str, Value]:
        chunk, shared = self.chunks[number], self.base.chunks
        if number < len(shared) and chunk is shared[number]:
            chunk = self.chunks[number] = chunk.copy()
        return chunk

    def _own_bucket(self, key: str) -> dict[str, int]:
        shared = self.base.buckets
        if self.buckets is shared:
            self.buckets = shared.copy()
        number = hash(key) % len(shared)
        bucket = self.buckets[number]
        if bucket is shared[number]:
            bucket = self.buckets[number] = bucket.copy()
        return bucket

    def remove(self, key: str) -> None:
        chunk = self._own_chunk(self._own_bucket(key).pop(key))
        self.weight -= weight_of(chunk.pop(key)) + text_bytes(key)
        self.length -= 1

    def write(self, key: str, value: Value) -> None:
        number = self.buckets[hash(key) % len(self.buckets)].get(key)
        if number is None:
            if len(self.chunks[-1]) >= CHUNK:
                self.chunks.append({})
            number = self._own_bucket(key)[key] = len(self.chunks) - 1
            self.weight += text_bytes(key)
            self.length += 1
        else:
            self.weight -= weight_of(self.chunks[number][key])
        self._own_chunk(number)[key] = value
        self.weight += weight_of(value)
        if type(value) in CONTAINERS:
            self.depth = max(self.depth, depth_of(value) + 1)

    def finish(self, pace: Pace) -> Record:
        length = self.length
        record = WideRecord(self.chunks, self.buckets, length, self.weight, self.depth)
        sparse = len(self.chunks) * CHUNK > 4 * length
        crowded = length > 4 * CHUNK * len(self.buckets)
        if sparse or crowded:
            return _chunked(record.entries(), length, self.weight, self.depth, pace)
        return record


class Array(Container, Sequence["Value"]):
    """Non-empty chunks of any length; `starts` has the index of each, and then the total."""

    __slots__ = ("chunks", "starts")

    def __init__(
        self, chunks: list[list[Value]], starts: list[int], weight: int, depth: int
    ) -> None:
        self.chunks = chunks
        self.starts = starts
        self.weight = weight
        self.depth = depth

    def children(self) -> Iterable[Value]:
        return self

    def __iter__(self) -> Iterator[Value]:
        return chain.from_iterable(self.chunks)

    def __len__(self) -> int:
        return self.starts[-1]

    @overload
    def __getitem__(self, index: int) -> Value: ...
    @overload
    def __getitem__(self, index: slice) -> list[Value]: ...
    def __getitem__(self, index: int | slice) -> Value | list[Value]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        number = bisect_right(self.starts, index) - 1
        return self.chunks[number][index - self.starts[number]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Array) and same(self, other)

    def __repr__(self) -> str:
        return f"Array({list(self)!r})"


Value: TypeAlias = bool | int | str | ActorRef | Record | Array | None

CONTAINERS = frozenset({SmallRecord, WideRecord, Array})
"""For `type(value) in CONTAINERS`, which is quicker than `isinstance`."""


def weight_of(value: Any) -> int:
    kind = type(value)
    if kind is str:
        return NODE + text_bytes(value)
    return value.weight if kind in CONTAINERS else NODE


def size_of(value: Value) -> int:
    return weight_of(value) & BYTES_MASK


def depth_of(value: Any) -> int:
    return value.depth if type(value) in CONTAINERS else 0


def depth_over(values: Iterable[Any]) -> int:
    """The depth of a container that holds `values`."""
    depths: list[int] = [value.depth for value in values if type(value) in CONTAINERS]
    return 1 + max(depths, default=0)


def starts_of(chunks: Iterable[Sequence[object]]) -> list[int]:
    return list(accumulate(map(len, chunks), initial=0))


def build_record(fields: dict[str, Value], weight: int, depth: int, pace: Pace = unpaced) -> Record:
    """A record that takes over `fields`, whose weight and depth the caller has counted."""
    if len(fields) <= CHUNK:
        return SmallRecord(fields, weight, depth)
    return _chunked(iter(fields.items()), len(fields), weight, depth, pace)


def _chunked(
    entries: Iterator[tuple[str, Value]], length: int, weight: int, depth: int, pace: Pace
) -> Record:
    if length <= CHUNK:
        return SmallRecord(dict(entries), weight, depth)
    count = length // CHUNK + 1
    buckets: list[dict[str, int]] = [{} for _ in range(count)]
    chunks: list[dict[str, Value]] = []
    while chunk := dict(islice(entries, CHUNK)):
        number = len(chunks)
        chunks.append(chunk)
        for key in chunk:
            buckets[hash(key) % count][key] = number
        pace(CHUNK)
    return WideRecord(chunks, buckets, length, weight, depth)


def cut(items: list[Value]) -> list[list[Value]]:
    return [items[start : start + CHUNK] for start in range(0, len(items), CHUNK)]


def build_array(items: list[Value], weight: int, depth: int) -> Array:
    """An array that takes over `items`, whose weight and depth the caller has counted."""
    if 0 < len(items) <= CHUNK:
        return Array([items], [0, len(items)], weight, depth)
    chunks = cut(items)
    return Array(chunks, starts_of(chunks), weight, depth)


def make_record(fields: dict[str, Value]) -> Record:
    values = fields.values()
    weight = NODE + sum(map(text_bytes, fields)) + sum(map(weight_of, values))
    return build_record(fields, weight, depth_over(values))


def make_array(items: list[Value]) -> Array:
    return build_array(items, NODE + sum(map(weight_of, items)), depth_over(items))


def same(left: Value, right: Value) -> bool:
    """Equality that tells `true` from `1`. The order of a record's keys does not count."""
    if left is right:
        return True
    if isinstance(left, Record):
        return (
            isinstance(right, Record)
            and left.weight == right.weight
            and len(left) == len(right)
            and all(key in right and same(value, right[key]) for key, value in left.entries())
        )
    if isinstance(left, Array):
        return (
            isinstance(right, Array)
            and left.weight == right.weight
            and len(left) == len(right)
            and all(map(same, left, right))
        )
    return type(left) is type(right) and left == right
