"""`VecDeque`, the double-ended queue of `std::collections`."""

from collections import deque
from collections.abc import Iterator

from runa_core.rune.std.arguments import for_type, of_type
from runa_core.rune.std.collections import Collection, define_collection
from runa_core.rune.std.iterators.base import DOUBLE_ENDED, EXACT_SIZE, Iter, iterator_type
from runa_core.rune.std.iterators.draining import drain
from runa_core.rune.std.iterators.sources import Indexed
from runa_core.rune.std.traits import ORDERED, implement
from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.comparison import compare_items, equal_items
from runa_core.rune.vm.containers import equals_iterable
from runa_core.rune.vm.drafted import Draft, burn_for_copy
from runa_core.rune.vm.limits import MAX_COLLECTION_LENGTH, check_collection_length
from runa_core.rune.vm.ranges import as_index
from runa_core.rune.vm.strings import out_of_range
from runa_core.rune.vm.types import Show, unsupported
from runa_core.rune.vm.values import NOTHING, RuneType, Some, Value, Vec

_PATH = "std::collections::vec_deque"


class _Items(Indexed):
    __slots__ = ()
    rune_type = iterator_type(f"{_PATH}::Iter", DOUBLE_ENDED, EXACT_SIZE)


class VecDeque(Collection):
    """A queue that can grow and shrink at both ends."""

    __slots__ = ("items",)
    rune_type = RuneType(f"{_PATH}::VecDeque")

    def __init__(self, items: deque[Value]) -> None:
        self.items = items
        self.readers = 0

    def length(self) -> int:
        return len(self.items)

    def writable(self, added: int = 0) -> deque[Value]:
        self.check_writable()
        if added:
            check_collection_length(len(self.items) + added)
        return self.items

    def position(self, index: Value, past_end: bool = False) -> int:
        position = as_index(index)
        if position >= len(self.items) + past_end:
            raise out_of_range(position, len(self.items))
        return position

    def burn_for_reaching(self, position: int) -> None:
        """Python's deque is a linked list, which is walked from the nearer end."""
        burn_bulk(min(position, len(self.items) - position))

    def get_index(self, index: Value) -> Value:
        return self.items[self.position(index)]

    def set_index(self, index: Value, value: Value) -> None:
        self.writable()[self.position(index)] = value

    def iterate(self) -> Iter:
        items = self.items
        burn_for_copy(items)
        return _Items(items.copy() if isinstance(items, Draft) else list(items), locked=self)

    def equals(self, other: Value, nesting: int) -> bool:
        if type(other) is VecDeque or isinstance(other, Vec):
            return equal_items(self.items, other.items, nesting)
        burn_for_copy(self.items)
        return equals_iterable(self, self.items.copy(), other, nesting)

    def compare(self, other: Value, nesting: int) -> int | None:
        if type(other) is not VecDeque:
            raise unsupported("<", self, other)
        return compare_items(self.items, other.items, nesting)

    def debug(self, show: Show) -> str:
        return "[" + ", ".join([show(item) for item in self.items]) + "]"

    def parts(self) -> Iterator[tuple[str, Value]]:
        return ((str(position), item) for position, item in enumerate(self.items))


MODULES, _deque = define_collection(
    _PATH,
    "A queue that grows and shrinks quickly at both ends.",
    VecDeque,
    lambda: VecDeque(deque()),
    "reserve",
)
MODULES[0].type(_Items.rune_type, "An iterator over the items of a queue, from the front.")
implement(_deque, *ORDERED)
_deque.method(lambda queue: not queue.items, "is_empty", "Whether there are no items.")
_deque.method(lambda queue: queue.writable().clear(), "clear", "Removes every item.")


@_deque.function
def from_iter(depth: int, items: Value) -> VecDeque:
    """Makes a queue of the items of something iterable."""
    return VecDeque(deque(drain(depth, items)))


@_deque.function
def from_(depth: int, vector: Value, generic: RuneType | None) -> VecDeque:
    """`VecDeque::from::<Vec>(vector)` makes a queue of a vector's items."""
    source = for_type("from", generic, {Vec.rune_type: Vec})
    return from_iter(depth, of_type(vector, source))


@_deque.method
def extend(depth: int, queue: VecDeque, items: Value) -> None:
    """Adds every item of something iterable at the back."""
    added = drain(depth, items)
    queue.writable(len(added)).extend(added)


@_deque.method
def front(queue: VecDeque) -> Value:
    """The first item, or `None`."""
    return Some(queue.items[0]) if queue.items else NOTHING


@_deque.method
def back(queue: VecDeque) -> Value:
    """The last item, or `None`."""
    return Some(queue.items[-1]) if queue.items else NOTHING


@_deque.method
def push_front(queue: VecDeque, value: Value) -> None:
    """Adds an item before the first."""
    queue.writable(1).appendleft(value)


@_deque.method
def push_back(queue: VecDeque, value: Value) -> None:
    """Adds an item after the last."""
    if queue.readers or len(queue.items) >= MAX_COLLECTION_LENGTH:
        queue.writable(1)
    queue.items.append(value)


@_deque.method
def pop_front(queue: VecDeque) -> Value:
    """Takes the first item, or gives `None` if there is none."""
    items = queue.writable() if queue.readers else queue.items
    return Some(items.popleft()) if items else NOTHING


@_deque.method
def pop_back(queue: VecDeque) -> Value:
    """Takes the last item, or gives `None` if there is none."""
    return Some(queue.items.pop()) if queue.writable() else NOTHING


@_deque.method
def insert(queue: VecDeque, index: Value, value: Value) -> None:
    """Puts an item at a position, moving those after it back."""
    queue.burn_for_reaching(as_index(index))
    queue.writable(1).insert(queue.position(index, past_end=True), value)


@_deque.method
def remove(queue: VecDeque, index: Value) -> Value:
    """Takes out the item at a position, or gives `None` if there is none."""
    queue.burn_for_reaching(as_index(index))
    position, items = as_index(index), queue.writable()
    if position >= len(items):
        return NOTHING
    item = items[position]
    del items[position]
    return Some(item)


@_deque.method
def rotate_left(queue: VecDeque, count: Value) -> None:
    """Moves the first `count` items to the back."""
    queue.burn_for_reaching(as_index(count))
    queue.writable().rotate(-queue.position(count, past_end=True))


@_deque.method
def rotate_right(queue: VecDeque, count: Value) -> None:
    """Moves the last `count` items to the front."""
    queue.burn_for_reaching(as_index(count))
    queue.writable().rotate(queue.position(count, past_end=True))
