"""Parsing JSON that comes from outside, without losing what a decoder has to refuse."""

from __future__ import annotations

import json
import re
from collections import Counter
from decimal import Decimal, InvalidOperation
from math import isfinite
from typing import Any

from runa_core.errors import ErrorCode, ImageError
from runa_core.values.limits import TOO_DEEP

MAX_JSON_NESTING = 256
"""Room for a tagged value of full depth, at three levels each, inside a request."""

_LONGEST_INTEGER = 21
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[\[\]{}]")


class DuplicateKeys(dict[str, Any]):
    """A JSON object that named `key` twice. Decoders refuse it, and say where it stands."""

    key: str


class Inexact(float):
    """A number that was written as `text`, which no float equals. Decoders refuse it."""

    text: str


def load_json(text: str) -> Any:
    """Like `json.loads`, but safe on any text, and it keeps what a decoder has to refuse."""
    text = text.removeprefix("\ufeff")
    _check_nesting(text)
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        raise ImageError(
            ErrorCode.INVALID_VALUE,
            f"invalid JSON at line {error.lineno}, column {error.colno}: {error.msg}",
        ) from None


def _check_nesting(text: str) -> None:
    # The C parser recurses once a level, and a process that runs Rune has no limit to stop it.
    if text.count("[") + text.count("{") <= MAX_JSON_NESTING:
        return
    depth = 0
    for bracket in _BRACKET.findall(_STRING.sub("", text)):
        depth += 1 if bracket in "[{" else -1
        if depth > MAX_JSON_NESTING:
            raise ImageError(ErrorCode.INVALID_VALUE, f"the JSON nests too deeply: {TOO_DEEP}")


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) == len(pairs):
        return fields
    marked = DuplicateKeys(fields)
    marked.key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return marked


def read_integer(digits: str) -> int:
    # Any longer number is refused all the same, and converting one takes quadratic time.
    return int(digits[:_LONGEST_INTEGER])


def read_decimal(text: str) -> float:
    """The nearest float, marked as `Inexact` unless it equals the text to the digits given."""
    number = float(text)
    if repr(number) == text and isfinite(number):
        return number
    try:
        given = Decimal(text)
    except InvalidOperation:  # an exponent of twenty digits
        return _inexact(text)
    digits = given.as_tuple()
    # At a few powers of two, the shortest text that reads back is not the nearest of its length.
    is_exact = isfinite(number) and (
        Decimal(f"{number:.{len(digits.digits) - 1}e}") == given
        or Decimal(repr(number)).as_tuple() == digits
    )
    return number if is_exact else _inexact(text)


def _inexact(text: str) -> Inexact:
    number = Inexact(text)
    number.text = text
    return number


_JSON = json.JSONDecoder(
    object_pairs_hook=_json_object,
    parse_int=read_integer,
    parse_float=read_decimal,
    parse_constant=_inexact,
)
