"""The `json` module. `orjson` does the work, and is imported on first use."""

from typing import Any

from runa_core.rune.std.arguments import as_text, of_type
from runa_core.rune.std.parsing import ErrorValue
from runa_core.rune.vm.drafted import Draft
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.limits import (
    I64_MAX,
    MAX_COLLECTION_LENGTH,
    MAX_STRING_LENGTH,
    check_collection_length,
    check_string_length,
)
from runa_core.rune.vm.values import (
    U64,
    Bytes,
    Char,
    Err,
    Nothing,
    Obj,
    Ok,
    RuneType,
    Some,
    Str,
    Tuple,
    Value,
    Vec,
    type_name,
)

_module = Module("json", "Reading and writing JSON.")
MODULES = [_module]

MAX_WRITTEN_PARTS = 2_000_000
_CHARS_PER_FUEL = 8
_SHORT = MAX_STRING_LENGTH // MAX_WRITTEN_PARTS
"""The limit on parts bounds the text of strings and keys that are no longer than this."""
_KEYS_REMEMBERED = 1_000


class _JsonError(ErrorValue):
    __slots__ = ()
    rune_type = RuneType("json::Error")


_module.type(_JsonError.rune_type, "Why a text is not JSON, or a value cannot be written as JSON.")


@_module.function
def from_string(text: Value) -> Value:
    """Reads JSON, giving `Ok(value)` or an `Err`. `null` is `()`."""
    return _read(as_text(text).encode())


@_module.function
def from_bytes(data: Value) -> Value:
    """Reads JSON in UTF-8, giving `Ok(value)` or an `Err`. `null` is `()`."""
    return _read(bytes(of_type(data, Bytes).data))


@_module.function
def to_string(value: Value) -> Value:
    """Writes a value as JSON, giving `Ok(string)`, or an `Err` for a struct, say."""
    written = _write(value)
    return Err(written) if isinstance(written, _JsonError) else Ok(Str(written.decode()))


@_module.function
def to_bytes(value: Value) -> Value:
    """Writes a value as JSON in UTF-8, giving `Ok(bytes)` or an `Err`."""
    written = _write(value)
    return Err(written) if isinstance(written, _JsonError) else Ok(Bytes(written))


def _read(encoded: bytes) -> Value:
    import orjson

    burn(len(encoded) // _CHARS_PER_FUEL)
    if len(encoded) > MAX_COLLECTION_LENGTH:
        check_collection_length(encoded.count(b","))
    try:
        plain = orjson.loads(encoded.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        return Err(_JsonError(f"{error.msg} at line {error.lineno} column {error.colno}"))
    return Ok(_boxed(plain))


def _boxed(plain: Any) -> Value:
    """Turns what the parser made into a Rune value, reusing its dicts and lists."""
    kind = type(plain)
    if kind is str:
        return Str(plain)
    if kind is dict:
        for key, item in plain.items():
            if type(item) is not int or item > I64_MAX:
                plain[key] = _boxed(item)
        return Obj(plain)
    if kind is list:
        for position, item in enumerate(plain):
            if type(item) is not int or item > I64_MAX:
                plain[position] = _boxed(item)
        return Vec(plain)
    return U64(plain) if kind is int and plain > I64_MAX else plain


def _write(root: Value) -> bytes | _JsonError:
    import orjson

    # A small value whose parts are shared can have endless text, so they are counted as they come.
    parts = length = 0
    short_keys: set[str] = set()
    are_short = short_keys.issuperset

    def unbox(value: Value) -> object:
        nonlocal parts, length
        plain: Any
        if type(value) is Str:
            plain = value.text
            if len(plain) <= _SHORT:
                return plain
            length += len(plain)
        elif type(value) is Vec:
            plain = value.items
            parts += len(plain)
        elif type(value) is Obj:
            plain = value.entries
            parts += len(plain)
            if not are_short(plain):
                length += sum(map(len, plain))
                if len(short_keys) < _KEYS_REMEMBERED:
                    short_keys.update([key for key in plain if len(key) <= _SHORT])
        elif isinstance(value, Draft):  # what one of those gave, so its parts are counted
            return value.whole()
        else:
            plain = _unbox_rare(value)
            parts += len(plain) if type(plain) is list else 1
        if parts > MAX_WRITTEN_PARTS or length > MAX_STRING_LENGTH:
            check_string_length(length)
            raise RuneError(f"a value of more than {MAX_WRITTEN_PARTS} parts cannot be written")
        return plain

    try:
        written = orjson.dumps(root, unbox)
    except orjson.JSONEncodeError as error:
        if isinstance(error.__cause__, TypeError):
            return _JsonError(str(error.__cause__))
        if error.__cause__ is not None:
            raise error.__cause__ from None
        return _JsonError("the value contains itself, or is nested too deep")
    check_string_length(len(written))
    # Only now, since a debugger could change a list under `orjson` if it were suspended.
    burn(len(written) // _CHARS_PER_FUEL)
    return written


def _unbox_rare(value: Value) -> Any:
    if type(value) is Tuple:
        return value.items
    if type(value) is Some or type(value) is U64:
        return value.value
    if type(value) is Nothing:
        return None
    if type(value) is Char:
        return value.text
    if type(value) is Bytes:
        check_collection_length(len(value.data))
        return list(value.data)
    raise TypeError(f"`{type_name(value)}` cannot be written as JSON")
