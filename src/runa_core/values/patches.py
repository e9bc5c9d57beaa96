"""Finding what changed between two versions of a value, as the edits that `stored` describes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import compress
from operator import is_not
from typing import Any, TypeAlias

from runa_core.values.tables import Table
from runa_core.values.tree import (
    CHUNK,
    SHARED_AS_IS,
    Array,
    Compound,
    Container,
    Key,
    Record,
    Value,
    same,
)

Path: TypeAlias = tuple[Hashable, ...] | None
"""The keys and positions that lead to a part of the earlier value. Inside a map there is none."""
Edits: TypeAlias = tuple[list[Key], dict[Key, Any]]
"""The keys that a record lost, and the patches of those that it changed or then gained."""

_SMALLEST_NAMED_BYTES = 256
"""A smaller subtree is written out again rather than named."""
_SMALL_ENTRY_BYTES = 128
_KEY_BYTES = 8


class Patcher:
    """Makes one patch: lists and dicts of edits, with the new values left whole among them.

    It looks only into the chunks that the two versions do not share. `paths` collects, by id, the
    large subtrees of the earlier value that it passed, which a new value may have moved into it.
    """

    def __init__(self) -> None:
        self.paths: dict[int, Path] = {}
        self.replay_cost = 0
        """Applying a patch copies a list of chunks for each container; this counts that."""

    def patch(self, old: Value, new: Value) -> Any:
        if isinstance(old, Container):
            self.paths[id(old)] = ()
        return self._patch(old, new, ())

    def _patch(self, old: Value, new: Value, path: Path) -> Any:
        if not isinstance(new, Container) or id(new) in self.paths:
            return new
        if isinstance(old, Record) and isinstance(new, Record):
            edits = self._record(old, new, path)
            return ["keys", *edits] if edits else new
        if type(old) is not type(new):
            return new
        if isinstance(old, Array) and isinstance(new, Array):
            return self._array(old, new, path)
        if isinstance(old, Compound) and isinstance(new, Compound):
            return self._compound(old, new, path)
        if isinstance(old, Table) and isinstance(new, Table):
            return self._table(old, new)
        return new

    def _remember(self, path: Path, children: Iterable[tuple[Hashable, Value]]) -> None:
        for key, child in children if path is not None else ():
            if isinstance(child, Container) and child.size >= _SMALLEST_NAMED_BYTES:
                self.paths[id(child)] = _below(path, key)

    def _compound(self, old: Compound, new: Compound, path: Path) -> Any:
        self._remember(path, enumerate(old.items))
        if old.layout != new.layout or len(old.items) != len(new.items):
            return new
        pairs = enumerate(zip(old.items, new.items, strict=True))
        return [
            "items",
            [[at, self._patch(a, b, _below(path, at))] for at, (a, b) in pairs if _differ(a, b)],
        ]

    def _table(self, old: Table, new: Table) -> Any:
        def keeps(hashed: Key) -> bool:
            return same(old.key(hashed), new.key(hashed))  # `1` and `1u64` have one hash key

        if new.entries is old.entries:
            return new
        has_same_keys = new.originals is old.originals
        edits = self._record(old.entries, new.entries, None, None if has_same_keys else keeps)
        if edits is None:
            return new
        removed, written = edits
        return ["pairs", [*map(old.key, removed)], [[new.key(k), v] for k, v in written.items()]]

    def _record(
        self, old: Record, new: Record, path: Path, keeps: Callable[[Key], bool] | None = None
    ) -> Edits | None:
        """`None` if the new one is better written whole. A key stays only if `keeps` agrees."""
        if len(old) - len(new) > max(CHUNK, new.size // _KEY_BYTES):
            return None  # Listing the keys that went would take more than writing what is left.
        self.replay_cost += len(old) // CHUNK
        old_parts, new_parts = old.parts(), new.parts()
        differing = list(compress(range(len(old_parts)), map(is_not, old_parts, new_parts)))
        common = min(len(old_parts), len(new_parts))
        if len(differing) == common and CHUNK < len(new) > new.size // _SMALL_ENTRY_BYTES:
            return (
                None  # The handler went through all of it, and comparing costs more than writing.
            )
        if len(old_parts) == len(new_parts) and keeps is None:
            pairs = [(old_parts[number], new_parts[number]) for number in differing]
            if all(list(before) == list(after) for before, after in pairs):
                return [], self._same_keys(pairs, path if old.depth > 1 else None)
        shared = set(range(common)).difference(differing)
        earlier: dict[Key, tuple[tuple[int, int], Value]] = {}
        for number in [*differing, *range(common, len(old_parts))]:
            self._remember(path, old_parts[number].items())
            for offset, (key, value) in enumerate(old_parts[number].items()):
                earlier[key] = ((number, offset), value)

        written: dict[Key, Any] = {}
        reached, appending = (-1, 0), False
        for number, part in enumerate(new_parts):
            if number in shared:
                if appending or reached > (number, 0):
                    return None
                reached = (number, CHUNK)
                continue
            for key, value in part.items():
                appending = appending or key not in earlier or earlier[key][0] < reached
                if appending := appending or (keeps is not None and not keeps(key)):
                    written[key] = value
                    continue
                reached, before = earlier.pop(key)
                if _differ(before, value):
                    written[key] = self._patch(before, value, _below(path, key))
        return list(earlier), written

    def _same_keys(
        self, pairs: list[tuple[dict[Key, Value], dict[Key, Value]]], path: Path
    ) -> dict[Key, Any]:
        """The usual edit of a record, which needs no search for what has moved."""
        for before, _ in pairs:
            self._remember(path, before.items())
        return {
            key: self._patch(before[key], after[key], _below(path, key))
            for before, after in pairs
            for key in compress(after, map(is_not, before.values(), after.values()))
            if _differ(before[key], after[key])
        }

    def _array(self, old: Array, new: Array, path: Path) -> Any:
        self.replay_cost += len(old) // CHUNK
        origin = old.starts[0]
        starts = dict(zip(map(id, old.chunks), old.starts, strict=False))
        fresh = [chunk for chunk in new.chunks if id(chunk) not in starts]
        if 1 < len(fresh) == len(new.chunks) and new.size < _SMALL_ENTRY_BYTES * len(new):
            return new
        kept = set(map(id, new.chunks))
        earlier: dict[int, Value] = {}
        for start, chunk in zip(old.starts, old.chunks, strict=False):
            if id(chunk) not in kept:
                earlier.update(enumerate(chunk, start - origin))
        self._remember(path, earlier.items())
        positions = {id(item): position for position, item in earlier.items()}
        surviving = {id(item) for chunk in fresh for item in chunk}

        runs: list[list[Any]] = []
        cursor = 0
        for chunk in new.chunks:
            if id(chunk) in starts:
                cursor = _copy(runs, starts[id(chunk)] - origin, len(chunk))
                continue
            for item in chunk:
                if cursor in earlier and not _differ(earlier[cursor], item):
                    cursor = _copy(runs, cursor, 1)
                elif id(item) in positions and (
                    type(item) not in SHARED_AS_IS or positions[id(item)] == cursor + 1
                ):
                    cursor = _copy(runs, positions[id(item)], 1)
                elif cursor in earlier and not (
                    isinstance(earlier[cursor], Container) and id(earlier[cursor]) in surviving
                ):
                    edit = self._patch(earlier[cursor], item, _below(path, cursor))
                    runs.append(["edit", cursor, edit])
                    cursor += 1
                else:
                    runs.append(["new", item])
        return ["runs", runs]


def _below(path: Path, key: Hashable) -> Path:
    return None if path is None else (*path, key)


def _differ(old: Value, new: Value) -> bool:
    """Two containers differ unless they are one object, since comparing them could take long."""
    return old is not new and (isinstance(new, Container) or not same(old, new))


def _copy(runs: list[list[Any]], start: int, count: int) -> int:
    if runs and runs[-1][0] == "copy" and runs[-1][1] + runs[-1][2] == start:
        runs[-1][2] += count
    else:
        runs.append(["copy", start, count])
    return start + count
