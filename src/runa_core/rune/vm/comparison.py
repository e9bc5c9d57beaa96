"""Equality, order and hashing.

These are functions that count their depth, not Python's operators, because a value may contain
itself and Python's operators would recurse on the C stack.
"""

from collections.abc import Hashable, Sequence

from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.limits import MAX_VALUE_DEPTH, too_deep
from runa_core.rune.vm.types import Boxed, Value, type_of, unsupported


def equal(left: Value, right: Value, nesting: int = 0) -> bool:
    if isinstance(left, Boxed):
        if nesting > MAX_VALUE_DEPTH:
            raise too_deep()
        return left.equals(right, nesting + 1)
    if type(left) is type(right):
        return bool(left == right)
    return _compare_unlike("==", left, right) == 0


def compare(left: Value, right: Value, nesting: int = 0) -> int | None:
    """-1, 0 or 1; `None` when the two have no order, as with NaN."""
    if isinstance(left, Boxed):
        if nesting > MAX_VALUE_DEPTH:
            raise too_deep()
        return left.compare(right, nesting + 1)
    if type(left) is not type(right):
        return _compare_unlike("<", left, right)
    if left == right:
        return 0
    return -1 if left < right else 1 if left > right else None  # type: ignore[operator]


def _compare_unlike(operator: str, left: Value, right: Value) -> int:
    """An i64 and a u64 are the only two types that compare with each other."""
    if type(left) is int and isinstance(right, Boxed) and right.rune_type.path == "std::u64":
        return -(right.compare(left, 0) or 0)
    raise unsupported(operator, left, right)


def hash_key(value: Value, nesting: int = 0) -> Hashable:
    """An immutable Python value that is equal exactly when the Rune values are."""
    if type(value) is int or value is None:
        return value
    if isinstance(value, Boxed):
        if nesting > MAX_VALUE_DEPTH:
            raise too_deep()
        return value.hash_key(nesting + 1)
    if value != value:
        raise RuneError("NaN cannot be hashed")
    return (type_of(value), value)  # Python takes `True` and `1.0` for `1`.


def equal_items(left: Sequence[Value], right: Sequence[Value], nesting: int) -> bool:
    if len(left) != len(right):
        return False
    burn(len(left))
    for ours, theirs in zip(left, right, strict=True):  # noqa: SIM110 (`all` nests on the C stack)
        if not equal(ours, theirs, nesting):
            return False
    return True


def compare_items(left: Sequence[Value], right: Sequence[Value], nesting: int) -> int | None:
    burn(min(len(left), len(right)))
    for ours, theirs in zip(left, right, strict=False):
        order = compare(ours, theirs, nesting)
        if order != 0:
            return order
    return (len(left) > len(right)) - (len(left) < len(right))


def hash_items(items: Sequence[Value], nesting: int) -> Hashable:
    burn(len(items))
    return tuple([item if type(item) is int else hash_key(item, nesting) for item in items])
