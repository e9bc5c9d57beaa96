"""What a portable value may hold, and how its size is counted.

A value's *weight* packs its node count (high bits) and its bytes (low bits) into one integer, so
that a container's weight is a plain sum and a change to it is a plain difference.
"""

import json
from collections.abc import Callable, Hashable
from typing import Any

from runa_core.rune.vm.limits import I64_MAX, I64_MIN

MAX_DEPTH = 64
MAX_NODES = 250_000
MAX_STRING_BYTES = 256 * 1024
MAX_VALUE_BYTES = 16 * 1024 * 1024

NODE_SHIFT = 40
BYTES_MASK = (1 << NODE_SHIFT) - 1
NODE = (1 << NODE_SHIFT) + 8
"""The weight of one node, which counts as eight bytes besides its text."""
TOO_MANY_NODES = (MAX_NODES + 1) << NODE_SHIFT

FUEL_PER_NODE = 8
"""Thawing or freezing a node takes about as long as this many instructions."""

TOO_DEEP = f"a value may nest at most {MAX_DEPTH} levels deep"
TOO_MANY = f"a value may hold at most {MAX_NODES:,} nodes"
_LONGEST_SHOWN_KEY = 40
_LONGEST_SHOWN_PATH = 12


class NotPortable(Exception):
    """A value that cannot be stored or sent. Each container adds its key as this passes by."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.keys: list[Any] = []

    def under(self, key: Hashable) -> None:
        self.keys.append(key)

    def rename_last(self, rename: Callable[[Any], Hashable]) -> None:
        """Give a better name to the key that was added last, if any was."""
        self.keys[-1:] = map(rename, self.keys[-1:])

    def describe(self, root: str) -> str:
        steps = [_step(key) for key in reversed(self.keys)]
        if len(steps) > _LONGEST_SHOWN_PATH:
            steps[_LONGEST_SHOWN_PATH:] = ["..."]
        return f"{root}{''.join(steps)}: {self.reason}"


class Field(str):
    """A step of a path that is written after a dot even if it is a number, as in `pair.0`."""


def _step(key: Hashable) -> str:
    if not isinstance(key, str):
        return f"[{key if isinstance(key, int) else '...'}]"
    if len(key) > _LONGEST_SHOWN_KEY:
        return f"[{json.dumps(key[:_LONGEST_SHOWN_KEY] + '...')}]"
    return f".{key}" if key.isidentifier() or type(key) is Field else f"[{json.dumps(key)}]"


def text_bytes(text: str) -> int:
    """The UTF-8 length of a string or key that is within the limits."""
    try:
        size = len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        raise NotPortable("a string may not hold a lone surrogate") from None
    if size > MAX_STRING_BYTES:
        raise NotPortable(f"a string may hold at most {MAX_STRING_BYTES // 1024} KiB")
    return size


def check_integer(number: int) -> int:
    if not I64_MIN <= number <= I64_MAX:
        raise NotPortable("an integer must fit in i64")
    return number


def is_too_heavy(weight: int) -> bool:
    return weight >= TOO_MANY_NODES or weight & BYTES_MASK > MAX_VALUE_BYTES


def too_heavy(weight: int) -> NotPortable:
    too_large = f"a value may hold at most {MAX_VALUE_BYTES >> 20} MiB"
    return NotPortable(TOO_MANY if weight >= TOO_MANY_NODES else too_large)


def check_weight(weight: int) -> None:
    if is_too_heavy(weight):
        raise too_heavy(weight)
