"""The items of a vector or a queue that was thawed from a committed one."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from itertools import accumulate, chain
from typing import Any, TypeAlias

from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.drafted import Draft
from runa_core.rune.vm.invocation import burn
from runa_core.values.limits import FUEL_PER_NODE
from runa_core.values.tree import SHARED_AS_IS, Array, Value

Piece: TypeAlias = range | list[Any]
"""Some positions in the committed array, or some Rune values that were added. Never empty."""

_LONGEST_PIECE = 1024
"""A list of added values grows at its ends only to this length, so that both ends stay cheap."""
_SPARE_PIECES = 256
"""Edits that leave more pieces than this have touched so much that all is thawed."""


class DraftList(Draft, MutableSequence[Any]):
    """Behaves like a list or a deque of Rune values, but thaws each only when it is first read.

    It is a piece table, as in a text editor: `pieces` in a row, whose ranges ascend. By position
    in `base`, `written` has the items that were replaced, and `thawed` what was made of the others.
    Copies share `thawed`, as the copies of a list share their items.
    """

    __slots__ = ("_starts", "_thaw", "base", "is_rearranged", "pieces", "thawed", "written")

    def __init__(self, base: Array, thaw: Callable[[Value], Any]) -> None:
        length = base.starts[-1] - base.starts[0]
        self.base = base
        self._thaw = thaw
        self.thawed: dict[int, Any] = {}
        self.written: dict[int, Any] = {}
        self.is_rearranged = False
        """Whether an item has ever been added or removed."""
        self.pieces: list[Piece] = [range(length)] if length else []
        self._starts = [0, length] if length else [0]
        """The place of each piece and of the end, counted from the first, as in an `Array`."""

    def __len__(self) -> int:
        return self._starts[-1] - self._starts[0]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._stretches(self.pieces))

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            start, stop, _ = index.indices(len(self))
            return list(chain.from_iterable(self._stretches(self._between(start, stop))))
        if not self.is_rearranged and 0 <= index < self._starts[-1]:
            return self._from_base(index)
        number, offset = self._locate(index)
        piece = self.pieces[number]
        return self._from_base(piece[offset]) if type(piece) is range else piece[offset]

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(index) is slice:
            start, stop, _ = index.indices(len(self))
            self._splice(start, stop, list(value))
            return
        number, offset = self._locate(index)
        piece = self.pieces[number]
        if isinstance(piece, range):
            self.written[piece[offset]] = value
        else:
            piece[offset] = value

    def __delitem__(self, index: Any) -> None:
        if type(index) is slice:
            self[index] = ()
        else:
            self.pop(index)

    def insert(self, index: int, value: Any) -> None:
        starts, pieces = self._starts, self.pieces
        place = starts[0] + index
        after = bisect_right(starts, place) - 1
        for number in (after - 1, after) if place == starts[after] else (after,):
            piece = pieces[number] if 0 <= number < len(pieces) else None
            if isinstance(piece, list) and (len(piece) < _LONGEST_PIECE or place != starts[after]):
                piece.insert(place - starts[number], value)
                self._resize(number, 1)
                return
        self._splice(index, index, [value])

    def append(self, value: Any) -> None:
        self.is_rearranged = True
        last = self.pieces[-1] if self.pieces else None
        if isinstance(last, list) and len(last) < _LONGEST_PIECE:
            last.append(value)
            self._starts[-1] += 1
        else:
            self.pieces.append([value])
            self._starts.append(self._starts[-1] + 1)

    def appendleft(self, value: Any) -> None:
        self.insert(0, value)

    def pop(self, index: int = -1) -> Any:
        number, offset = self._locate(index)
        piece = self.pieces[number]
        item = self._from_base(piece[offset]) if type(piece) is range else piece[offset]
        if isinstance(piece, list) and len(piece) > 1:
            del piece[offset]
        elif len(piece) > 1 and offset in (0, len(piece) - 1):
            self.pieces[number] = piece[:-1] if offset else piece[1:]
        else:
            position = index % len(self)
            self._splice(position, position + 1, [])
            return item
        self._resize(number, -1)
        return item

    def popleft(self) -> Any:
        return self.pop(0)

    def rotate(self, steps: int) -> None:
        """Move items from the back to the front, or if `steps` is negative the other way."""
        length = len(self)
        steps %= length or 1
        burn(min(steps, length - steps) * FUEL_PER_NODE)
        for _ in range(steps if 2 * steps <= length else 0):
            self.appendleft(self.pop())
        for _ in range(length - steps if 2 * steps > length else 0):
            self.append(self.popleft())

    def clear(self) -> None:
        self._arrange([])

    def copy(self) -> DraftList:
        added = [len(piece) for piece in self.pieces if isinstance(piece, list)]
        burn_bulk(len(self.written) + sum(added))
        twin = DraftList(self.base, self._thaw)
        twin.thawed, twin.written = self.thawed, self.written.copy()
        twin._arrange([piece[:] for piece in self.pieces])
        return twin

    def whole(self) -> list[Any]:
        return [
            self._from_base(each) if type(piece) is range else each
            for piece in self.pieces
            for each in piece
        ]

    def fork(self, copy_value: Callable[[Any], Any]) -> DraftList:
        twin = DraftList(self.base, self._thaw)
        twin.thawed = {at: copy_value(item) for at, item in self.thawed.items()}
        twin.written = {at: copy_value(item) for at, item in self.written.items()}
        twin._arrange([p if type(p) is range else list(map(copy_value, p)) for p in self.pieces])
        return twin

    def touched(self) -> dict[int, Any]:
        """The items of ranges that may differ from `base`, by their position there."""
        items = self.thawed | self.written
        if not (items and self.is_rearranged):
            return items
        ranges = [piece for piece in self.pieces if isinstance(piece, range)]
        stops = [piece.stop for piece in ranges]
        ranges.append(range(0))
        return {at: item for at, item in items.items() if at in ranges[bisect_right(stops, at)]}

    def position_now(self, position: int) -> int:
        """Where the item that is at a position in `base` has come to stand."""
        for piece, start in zip(self.pieces, self._starts, strict=False):
            if isinstance(piece, range) and position in piece:
                return start - self._starts[0] + position - piece.start
        return position

    def _locate(self, index: int) -> tuple[int, int]:
        """The number of the piece that holds an item, and its offset in that."""
        starts = self._starts
        place = index + starts[0 if index >= 0 else -1]
        if not starts[0] <= place < starts[-1]:
            raise IndexError(index)
        number = bisect_right(starts, place) - 1
        return number, place - starts[number]

    def _from_base(self, position: int) -> Any:
        if position in self.written:
            return self.written[position]
        if position in self.thawed:
            return self.thawed[position]
        item = self.base.at(position)
        if type(item) not in SHARED_AS_IS:
            item = self.thawed[position] = self._thaw(item)
        return item

    def _stretches(self, pieces: list[Piece]) -> Iterator[Iterable[Any]]:
        """The items, a chunk at a time, so that numbers go by at the speed of a list."""
        for piece in pieces:
            if isinstance(piece, list):
                yield piece
                continue
            position = piece.start
            for number, chunk in enumerate(self.base.chunks_in(piece)[1]):
                if not self.written and SHARED_AS_IS.issuperset(map(type, chunk)):
                    yield chunk
                else:
                    if number:
                        burn(len(chunk) * FUEL_PER_NODE)
                    yield map(self._from_base, range(position, position + len(chunk)))
                position += len(chunk)

    def _between(self, start: int, stop: int) -> list[Piece]:
        if start >= stop:
            return []
        (first, head), (last, tail) = self._locate(start), self._locate(stop - 1)
        pieces = self.pieces[first : last + 1]
        pieces[-1] = pieces[-1][: tail + 1]
        pieces[0] = pieces[0][head:]
        return pieces

    def _splice(self, start: int, stop: int, items: list[Any]) -> None:
        """Put `items` in place of those from `start` to `stop`."""
        length = len(self)
        self._arrange(self._between(0, start) + _cut(items) + self._between(stop, length))
        if len(self.pieces) > _SPARE_PIECES + 2 * length // _LONGEST_PIECE:
            self._arrange(_cut(self.whole()))
            burn_bulk(length * FUEL_PER_NODE)

    def _arrange(self, pieces: list[Piece]) -> None:
        self.is_rearranged = True
        self.pieces, self._starts = pieces, list(accumulate(map(len, pieces), initial=0))

    def _resize(self, number: int, change: int) -> None:
        """Renumber the pieces before or after one that changed its length, whichever are fewer."""
        starts, self.is_rearranged = self._starts, True
        if 2 * number + 1 < len(starts):
            for before in range(number + 1):
                starts[before] -= change
        else:
            for after in range(number + 1, len(starts)):
                starts[after] += change


def _cut(items: list[Any]) -> list[Piece]:
    return [items[at : at + _LONGEST_PIECE] for at in range(0, len(items), _LONGEST_PIECE)]
