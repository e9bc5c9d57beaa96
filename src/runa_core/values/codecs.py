"""Portable values as natural JSON, as the tagged JSON of the wire, and as plain Python.

The types that JSON has are handled here. Every other one is a `Kind`, whose content stands under
a marker in natural JSON, `{"$tuple": [1, 2]}`, and beside a tag on the wire.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable
from math import isfinite
from typing import Any

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.rune.vm.limits import I64_MAX
from runa_core.rune.vm.scalars import U64
from runa_core.values.json_text import load_json
from runa_core.values.kind import Reader, check_keys
from runa_core.values.kinds import BY_CLASS, BY_TAG, KINDS, hash_key
from runa_core.values.kinds.numbers import parse_integer
from runa_core.values.limits import NotPortable, check_integer, text_bytes
from runa_core.values.tree import Array, Container, Record, Value, make_array, make_record

RECORD_MARKER = "$record"
"""Wraps a plain object that would otherwise be taken for a marker."""
MARKERS = frozenset({RECORD_MARKER, *(f"${tag}" for tag in BY_TAG)})

_BY_PYTHON_CLASS = {cls: kind for kind in KINDS for cls in kind.python}
_PLAIN = frozenset({type(None), bool, int, str})
_PLAIN_TAGS: dict[str, tuple[type, str]] = {
    "null": (type(None), 'no "value"'),
    "bool": (bool, 'true or false as its "value"'),
    "integer": (str, 'decimal text as its "value"'),
    "string": (str, 'a string as its "value"'),
    "array": (list, 'an array as its "value"'),
    "record": (dict, 'an object as its "value"'),
}


def read_python(data: Any, reader: Reader) -> Value:
    """One value from plain Python, of which parsed JSON is a part."""
    for cls in type(data).__mro__:
        if cls is str:
            text_bytes(data)
            return str.__str__(data)  # An exact str, should this be an enum's member.
        if cls is int:
            return data if type(data) is bool else check_integer(int(data))
        if cls is dict:
            return make_record(reader.fields(data))
        if cls is list or cls is tuple:
            return make_array(reader.items(data))
        if cls in _BY_PYTHON_CLASS:
            return _BY_PYTHON_CLASS[cls].from_python(data, reader)
    if data is None or isinstance(data, Container) or type(data) in BY_CLASS:
        return data  # type: ignore[no-any-return]
    hint = "; use `HashSet`, which keeps its order" if isinstance(data, set | frozenset) else ""
    raise NotPortable(f"a Python {type(data).__name__} is not portable{hint}")


def _read_natural(data: Any, reader: Reader) -> Value:
    if not isinstance(data, dict) or not _looks_marked(data):
        return read_python(data, reader)
    check_keys(data)
    [(marker, content)] = data.items()
    if marker != RECORD_MARKER:
        return BY_TAG[marker[1:]].from_content(content, reader)
    if not isinstance(content, dict):
        raise NotPortable(f"the {RECORD_MARKER} marker must hold an object")
    return read_python(content, reader)


def _read_tagged(data: Any, reader: Reader) -> Value:
    if not isinstance(data, dict) or not isinstance(data.get("type"), str):
        raise NotPortable('a tagged value must be an object with a "type"')
    check_keys(data)
    tag, content = data["type"], data.get("value")
    if tag not in _PLAIN_TAGS and tag not in BY_TAG:
        tags = ", ".join([*_PLAIN_TAGS, *BY_TAG])
        raise NotPortable(f"{quote(tag)} is not one of the tags {tags}")
    shape, expected = _PLAIN_TAGS.get(tag, (object, 'a "value"'))
    if not isinstance(content, shape) or data.keys() - {"type", "value"}:
        raise NotPortable(f'the tag "{tag}" takes {expected}, and nothing else')
    if tag in BY_TAG:
        return BY_TAG[tag].from_content(content, reader)
    return read_python(parse_integer(data["value"]) if tag == "integer" else content, reader)


def _looks_marked(fields: dict[str, Any]) -> bool:
    return len(fields) == 1 and not MARKERS.isdisjoint(fields)


def decode(
    read: Callable[[Any, Reader], Value],
    data: object,
    root: str,
    hash_key: Callable[[Value], Hashable] = hash_key,
) -> Value:
    """Read a whole value, which an `ImageError` calls `root`."""
    try:
        return Reader(read, hash_key).value(data)
    except NotPortable as refusal:
        raise ImageError(ErrorCode.INVALID_VALUE, refusal.describe(root)) from None


def from_python(data: object, root: str = "$") -> Value:
    return decode(read_python, data, root)


def from_natural(data: object, root: str = "$") -> Value:
    """`data` should come from `load_json`, which notes inexact numbers and duplicate keys."""
    return decode(_read_natural, data, root)


def from_tagged(data: object, root: str = "$") -> Value:
    return decode(_read_tagged, data, root)


def parse_natural(text: str, root: str = "$") -> Value:
    return from_natural(load_json(text), root)


def to_python(value: Value) -> Any:
    if type(value) in _PLAIN:
        return value
    if type(value) in BY_CLASS:
        return BY_CLASS[type(value)].to_python(value, to_python)
    return _convert_parts(value, to_python)


def to_natural(value: Value, bare_lengths: bool = False) -> Any:
    """With `bare_lengths`, a `u64` that fits an `i64` is a bare number, as a count should read."""
    if type(value) in _PLAIN or (type(value) is float and isfinite(value)):
        return value
    if bare_lengths and type(value) is U64 and value.value <= I64_MAX:
        return value.value
    convert = _with_bare_lengths if bare_lengths else to_natural
    if kind := BY_CLASS.get(type(value)):
        return {f"${kind.tag}": kind.to_content(value, convert)}
    data = _convert_parts(value, convert)
    return {RECORD_MARKER: data} if type(data) is dict and _looks_marked(data) else data


def _with_bare_lengths(value: Value) -> Any:
    return to_natural(value, bare_lengths=True)


def dump_natural(value: Value, indent: int | None = None) -> str:
    return json.dumps(to_natural(value), indent=indent, ensure_ascii=False)


def to_tagged(value: Value) -> dict[str, Any]:
    content: Any
    if type(value) is str:
        tag, content = "string", value
    elif type(value) is int:
        tag, content = "integer", str(value)
    elif value is None or type(value) is bool:
        tag, content = "null" if value is None else "bool", value
    elif kind := BY_CLASS.get(type(value)):
        tag, content = kind.tag, kind.to_content(value, to_tagged)
    else:
        tag, content = (
            "array" if type(value) is Array else "record",
            _convert_parts(value, to_tagged),
        )
    return {"type": tag} if content is None else {"type": tag, "value": content}


def _convert_parts(value: Value, convert: Callable[[Value], Any]) -> Any:
    if isinstance(value, Array):
        return [convert(item) for item in value]
    assert isinstance(value, Record)
    return {key: convert(item) for key, item in value.entries()}
