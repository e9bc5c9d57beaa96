"""Stable sorts. `list.sort` would call Rune back from C, where a deep recursion is a crash."""

from collections.abc import Sequence
from typing import Any

from runa_core.rune.std.traits import cmp
from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.functions import Code
from runa_core.rune.vm.instances import Equal, Greater, Less
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.values import U64, Char, Str, Tuple, Value, expected

_SHORT_RUN = 8
# One call of `list.sort` cannot be preempted, so it gets no more than this many items.
_LONGEST_NATIVE_SORT = 2**20
_DEEPEST_KEY = 4


def sorted_by(depth: int, items: list[Value], compare: Code) -> list[Value]:
    """A merge sort, by `compare(depth, a, b)`, which gives an `Ordering`."""
    if len(items) <= _SHORT_RUN:
        return _insertion_sorted(depth, items, compare)
    middle = len(items) // 2
    lefts = iter(sorted_by(depth, items[:middle], compare))
    rights = iter(sorted_by(depth, items[middle:], compare))
    burn(len(items))
    merged = []
    right = next(rights)
    for left in lefts:
        while type(order := compare(depth, left, right)) is Greater:
            merged.append(right)
            for right in rights:  # noqa: B007 (cheaper than calling `next`)
                break
            else:
                return [*merged, left, *lefts]
        if type(order) is not Less and type(order) is not Equal:
            raise expected("Ordering", order)
        merged.append(left)
    return [*merged, right, *rights]


def _insertion_sorted(depth: int, items: list[Value], compare: Code) -> list[Value]:
    result: list[Value] = []
    for item in items:
        low, high = 0, len(result)
        while low < high:
            middle = (low + high) >> 1
            order = compare(depth, item, result[middle])
            if type(order) is Less:
                high = middle
            elif type(order) is Greater or type(order) is Equal:
                low = middle + 1
            else:
                raise expected("Ordering", order)
        result.insert(low, item)
    return result


def sorted_naturally(items: list[Value]) -> list[Value]:
    keys = _python_keys(items, 0) if len(items) <= _LONGEST_NATIVE_SORT else None
    if keys is None:
        return sorted_by(0, items, lambda depth, left, right: cmp(left, right))
    burn_bulk(len(items) * len(items).bit_length())
    if keys is items:
        return sorted(keys)
    return [items[position] for position in sorted(range(len(keys)), key=keys.__getitem__)]


def _python_keys(items: Sequence[Any], nesting: int) -> Sequence[Any] | None:
    """Keys that Python orders as Rune orders the items, if the items are plain and all alike."""
    kinds = set(map(type, items))
    if len(kinds) != 1:
        return None
    kind = kinds.pop()
    if kind is int or kind is bool:
        return items
    if kind is float:
        return items if all(item == item for item in items) else None
    if kind is Str or kind is Char:
        return [item.text for item in items]
    if kind is U64:
        return [item.value for item in items]
    if kind is not Tuple or nesting > _DEEPEST_KEY or len({len(it.items) for it in items}) > 1:
        return None
    burn_bulk(len(items) * len(items[0].items))
    columns = []
    for column in zip(*[item.items for item in items], strict=True):
        if (keys := _python_keys(column, nesting + 1)) is None:
            return None
        columns.append(keys)
    return list(zip(*columns, strict=True))
