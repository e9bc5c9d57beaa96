"""The commonest methods of `std`, as Python to write out where they are called.

A template names the receiver `r` and the arguments `a` and `b`. `text` is the text of `a`, and
`key` its hash key. Whatever no case covers goes to the method itself, which also reports errors.
"""

from __future__ import annotations

from typing import NamedTuple

from runa_core.rune.codegen.operands import StaticType
from runa_core.rune.std.deques import VecDeque
from runa_core.rune.std.hash_maps import HashMap
from runa_core.rune.std.hash_sets import HashSet
from runa_core.rune.std.iterators.base import Iter
from runa_core.rune.vm.bulk import FREE_BULK
from runa_core.rune.vm.limits import I64_MIN, MAX_COLLECTION_LENGTH, NATIVE_CALL_DEPTH
from runa_core.rune.vm.values import U64, Char, Generator, Nothing, Obj, Ok, Some, Str, Vec


class Case(NamedTuple):
    receiver: type
    result: str
    guard: str = ""
    argument: type | None = None
    """The class that `a` must have."""


class Recipe(NamedTuple):
    cases: tuple[Case, ...]
    result_type: StaticType = None
    is_optional: bool = False
    """The method gives an option, and each case the value in that, or `ABSENT`."""


ONLY_IF_NAMED = (HashMap, HashSet, VecDeque)
"""A program that does not name one of these has none."""


def _predicate(*cases: Case) -> Recipe:
    return Recipe(cases, bool)


def _optional(*cases: Case) -> Recipe:
    return Recipe(cases, is_optional=True)


def _ascii(test: str) -> Recipe:
    return _predicate(Case(Char, f"r.text.{test}()", "r.text.isascii()"))


def _has_room(part: str) -> str:
    return f"not r.readers and len(r.{part}) < {MAX_COLLECTION_LENGTH}"


_NEXT = f"r.next(depth + {NATIVE_CALL_DEPTH})"
_ORDER = "LESS if r < a else GREATER if r > a else EQUAL"

VALUES = {
    ("cmp", 1): Recipe((Case(int, _ORDER, argument=int),)),
    ("min", 1): Recipe((Case(int, "r if r < a else a", argument=int),)),
    ("max", 1): Recipe((Case(int, "r if r > a else a", argument=int),)),
    ("abs", 0): Recipe((Case(int, "r if r >= 0 else -r", f"r > {I64_MIN}"),)),
    ("len", 0): Recipe(
        (
            Case(Vec, "len(r.items)"),
            Case(Str, "len(r.text)", "r.text.isascii()"),
            Case(HashMap, "len(r.entries)"),
            Case(HashSet, "len(r.entries)"),
            Case(VecDeque, "len(r.items)"),
        ),
        U64,
    ),
    ("is_empty", 0): _predicate(
        Case(Vec, "not r.items"),
        Case(Str, "not r.text"),
        Case(Obj, "not r.entries"),
        Case(HashMap, "not r.entries"),
    ),
    ("contains_key", 1): _predicate(
        Case(HashMap, "key in r.entries"), Case(Obj, "text in r.entries", argument=Str)
    ),
    ("contains", 1): _predicate(Case(HashSet, "key in r.entries")),
    ("get", 1): _optional(
        Case(HashMap, "r.entries.get(key, ABSENT)"),
        Case(Obj, "r.entries.get(text, ABSENT)", argument=Str),
        Case(Vec, "r.items[a] if a < len(r.items) else ABSENT", "a >= 0", int),
    ),
    ("pop", 0): _optional(Case(Vec, "r.items.pop() if r.items else ABSENT", "not r.readers")),
    ("pop_front", 0): _optional(
        Case(VecDeque, "r.items.popleft() if r.items else ABSENT", "not r.readers")
    ),
    ("pop_back", 0): _optional(
        Case(VecDeque, "r.items.pop() if r.items else ABSENT", "not r.readers")
    ),
    ("next", 0): _optional(Case(Generator, _NEXT), Case(Iter, _NEXT)),
    ("unwrap", 0): Recipe((Case(Some, "r.value"), Case(Ok, "r.value"))),
    ("unwrap_or", 1): Recipe((Case(Some, "r.value"), Case(Nothing, "a"))),
    ("is_some", 0): _predicate(Case(Some, "True"), Case(Nothing, "False")),
    ("is_none", 0): _predicate(Case(Some, "False"), Case(Nothing, "True")),
    ("is_alphabetic", 0): _ascii("isalpha"),
    ("is_alphanumeric", 0): _ascii("isalnum"),
    ("is_numeric", 0): _ascii("isdigit"),
}

_IS_SHORT = f"len(r.text) < {FREE_BULK}"  # a long string is appended to in place, not copied

STATEMENTS = {
    ("push", 1): (
        Case(Vec, "r.items.append(a)", _has_room("items")),
        Case(Str, "r.text += text", _IS_SHORT, Char),
    ),
    ("push_back", 1): (Case(VecDeque, "r.items.append(a)", _has_room("items")),),
    ("push_front", 1): (Case(VecDeque, "r.items.appendleft(a)", _has_room("items")),),
    ("insert", 1): (
        Case(HashSet, "r.entries[a] = None", _has_room("entries"), int),
        Case(HashSet, "r.entries[text] = None", _has_room("entries"), Str),
    ),
    ("insert", 2): (
        Case(HashMap, "r.entries[a] = b", _has_room("entries"), int),
        Case(HashMap, "r.entries[text] = b", _has_room("entries"), Str),
        Case(Obj, "r.entries[text] = b", f"len(r.entries) < {MAX_COLLECTION_LENGTH}", Str),
    ),
}
"""For a call whose result is not used, or is always `()`."""
GIVE_UNIT = ("push", "push_back", "push_front")
"""On every type that has them, so a call can be a statement wherever it stands."""

ON_CONTENTS = {
    ("unwrap", 0): Recipe((Case(Some, "r", "r is not ABSENT"),)),
    ("unwrap_or", 1): Recipe((Case(Some, "a if r is ABSENT else r"),)),
    ("is_some", 0): _predicate(Case(Some, "r is not ABSENT")),
    ("is_none", 0): _predicate(Case(Some, "r is ABSENT")),
}
"""For an option that was never made: `r` is its value, or `ABSENT`."""
