"""What `assert_eq!` and `assert_ne!` compare, and how they describe a failure."""

import json
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple, NoReturn

from runa_core.rune.vm.comparison import equal
from runa_core.rune.vm.containers import ABSENT, Obj, Tuple, Vec
from runa_core.rune.vm.errors import Panic, UnsupportedOperation
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.instances import Instance
from runa_core.rune.vm.limits import MAX_VALUE_DEPTH
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import Boxed, Value, type_name, type_of

_SHORT = 60
"""Two values of up to this many characters are easy to compare by eye."""
_MAX_SHOWN = 1_000
_TEXT_AROUND = 20
_INDEXED = ("Vec", "VecDeque", "Bytes", "HashMap")


class _Difference(NamedTuple):
    """The innermost parts that differ. A part that one side lacks is `ABSENT`."""

    path: str
    left: Value
    right: Value


def assertion_holds(left: Value, right: Value, wants_equal: bool) -> bool:
    """Values that cannot be compared satisfy neither macro."""
    return _equality(left, right) is wants_equal


def fail_comparison(symbol: str, left: Value, right: Value, message: str) -> NoReturn:
    shown = debug(left), debug(right)
    lines = [
        f"assertion failed (left {symbol} right):{message and ' '}{message}",
        f"left: {_cut(shown[0])}",
        f"right: {_cut(shown[1])}",
    ]
    path, ours, theirs = first_difference(left, right, _equality)
    where = f" at {path}" if path else ""
    if _cannot_compare(ours, theirs):
        names = f"`{type_name(ours)}` and `{type_name(theirs)}`"
        lines.append(f"`{symbol}` is not supported between {names}{where}")
    elif symbol == "==" and max(map(len, shown)) > _SHORT:
        if type(ours) is Str and type(theirs) is Str:
            lines.append(_text_difference(where, ours.text, theirs.text))
        elif path:
            lines.append(f"first difference{where}: {_part(ours)} != {_part(theirs)}")
    raise Panic("\n".join(lines))


def _equality(left: Value, right: Value) -> bool | None:
    try:
        return equal(left, right)
    except UnsupportedOperation:
        return None


def _cannot_compare(left: Value, right: Value) -> bool:
    return left is not ABSENT and right is not ABSENT and _equality(left, right) is None


def first_difference(
    left: Value, right: Value, is_alike: Callable[[Value, Value], bool | None]
) -> _Difference:
    found = _Difference("", left, right)
    for _ in range(MAX_VALUE_DEPTH):
        for step, ours, theirs in _paired_parts(found.left, found.right):
            if ours is ABSENT or theirs is ABSENT or not is_alike(ours, theirs):
                found = _Difference(found.path + step, ours, theirs)
                break
        else:
            break
    return found


def _paired_parts(left: Value, right: Value) -> Iterator[tuple[str, Value, Value]]:
    """Each step of a path into two values of one shape, with the parts that it leads to."""
    if not (isinstance(left, Boxed) and isinstance(right, Boxed)):
        return
    if type_of(left) is not type_of(right):
        return
    if isinstance(left, Instance) and type(left) is not type(right):
        return
    is_indexed = type_name(left) in _INDEXED
    if not (is_indexed or isinstance(left, Vec | Tuple | Obj | Instance)):
        return
    ours, theirs = dict(left.parts()), dict(right.parts())
    for key in ours | theirs:
        if is_indexed:
            step = f"[{key}]"
        elif isinstance(left, Obj) and not key.isidentifier():
            step = f"[{json.dumps(key, ensure_ascii=False)}]"
        else:
            step = f".{key}"
        yield step, ours.get(key, ABSENT), theirs.get(key, ABSENT)


def _text_difference(where: str, left: str, right: str) -> str:
    at = next(at for at, (a, b) in enumerate(zip_longest(left, right)) if a != b)
    start, end = max(at - _TEXT_AROUND, 0), at + _TEXT_AROUND
    ours, theirs = (
        "..." * (start > 0) + debug(Str(text[start:end])) + "..." * (end < len(text))
        for text in (left, right)
    )
    return f"first difference{where and where + ','} at character {at}: {ours} != {theirs}"


def _part(value: Value) -> str:
    return "(missing)" if value is ABSENT else _cut(debug(value))


def _cut(text: str) -> str:
    extra = len(text) - _MAX_SHOWN
    return f"{text[:_MAX_SHOWN]}... ({extra:,} more characters)" if extra > 0 else text
