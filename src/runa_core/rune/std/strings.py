"""`std::string`. Lengths and positions count UTF-8 bytes."""

from runa_core.rune.std.arguments import as_bool, as_text, for_type, of_type
from runa_core.rune.std.capacity import add_capacity, capacity_of
from runa_core.rune.std.chars import WHITESPACE
from runa_core.rune.std.iterators.base import DOUBLE_ENDED, Iter, iterator_type
from runa_core.rune.std.iterators.sources import Indexed
from runa_core.rune.std.parsing import PARSERS, ErrorValue
from runa_core.rune.std.traits import ORDERED, implement, implement_clone
from runa_core.rune.vm.bulk import FREE_BULK, burn_bulk
from runa_core.rune.vm.functions import Code
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.limits import check_collection_length, check_string_length
from runa_core.rune.vm.ranges import as_index
from runa_core.rune.vm.strings import is_inside_character
from runa_core.rune.vm.values import (
    ABSENT,
    NOTHING,
    U64,
    AnyRange,
    Bytes,
    Char,
    Err,
    Function,
    Ok,
    RuneType,
    Some,
    Str,
    Tuple,
    Value,
    callback,
    expected,
)

_module = Module("std::string", "Text.")
MODULES = [_module]


class _FromUtf8Error(ErrorValue):
    __slots__ = ()
    rune_type = RuneType("std::string::FromUtf8Error")


class _CharCache(dict[str, Char]):
    """Chars are immutable, and finding one is several times faster than making one."""

    def __missing__(self, text: str) -> Char:
        char = Char(text)
        if text < "\u0800":
            self[text] = char
        return char


_CHARS = _CharCache()


class _Chars(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::string::Chars", DOUBLE_ENDED)


class _Split(Indexed):
    __slots__ = ()
    rune_type = iterator_type("std::string::Split")


class _SplitWhere(Iter):
    __slots__ = ("_start", "_test", "_text")
    rune_type = _Split.rune_type

    def __init__(self, text: str, test: Code) -> None:
        self._text = text
        self._test = test
        self._start = 0

    def next(self, depth: int) -> Value:
        start = self._start
        if start > len(self._text):
            return ABSENT
        end = _find_where(depth, self._text, self._test, start)
        self._start = end + 1
        return Str(self._text[start:end])


def _find_where(depth: int, text: str, test: Code, start: int) -> int:
    """Where the first char that passes the test is, or else the end."""
    for position in range(start, len(text)):
        if position % 64 == 63:
            burn(64)
        if as_bool(test(depth, Char(text[position]))):
            return position
    return len(text)


def _scanned(string: Str) -> str:
    """The text, for a function that goes through all of it. A copy does, when it first changes."""
    text = string.text
    if len(text) > FREE_BULK:
        burn_bulk(len(text))
    return text


def _byte_length(string: Str) -> int:
    return len(string.text) if string.text.isascii() else len(string.encoded())


def _checked(text: str) -> Str:
    check_string_length(len(text))
    return Str(text)


_module.type(_Chars.rune_type, "An iterator over the chars of a string.")
_module.type(_Split.rune_type, "An iterator over the parts of a string between separators.")
_module.type(_FromUtf8Error.rune_type, "Why some bytes are not text.")
_string = _module.type(Str.rune_type, "Growable UTF-8 text. Assignment shares it; see `clone`.")
implement(_string, *ORDERED)
implement_clone(_string, lambda string, nesting: Str(_scanned(string)))
add_capacity(
    _string,
    lambda: Str(""),
    _byte_length,
    check_string_length,
    "reserve",
    "reserve_exact",
    "shrink_to_fit",
)


@_string.function
def from_(text: Value) -> Str:
    """A new string with the same text."""
    return Str(_scanned(of_type(text, Str)))


_string.function(from_, "from_str")
_string.members["from_str"].deprecated = "use `String::from`"


@_string.function
def from_utf8(data: Value) -> Value:
    """Decodes bytes, giving `Ok(string)`, or an `Err` if they are not UTF-8."""
    encoded = of_type(data, Bytes).data
    burn_bulk(len(encoded))
    try:
        return Ok(Str(encoded.decode()))
    except UnicodeDecodeError as error:
        return Err(_FromUtf8Error(f"the bytes are not UTF-8 at position {error.start}"))


@_string.method
def len_(string: Str) -> U64:
    """The length in UTF-8 bytes. `chars().count()` counts chars."""
    text = string.text
    return U64(len(text) if text.isascii() else _byte_length(string))


@_string.method
def is_empty(string: Str) -> bool:
    """Whether there is no text."""
    return not string.text


@_string.method
def starts_with(string: Str, prefix: Value) -> bool:
    """Whether the text begins with another string."""
    return string.text.startswith(_scanned(of_type(prefix, Str)))


@_string.method
def ends_with(string: Str, suffix: Value) -> bool:
    """Whether the text ends with another string."""
    return string.text.endswith(_scanned(of_type(suffix, Str)))


@_string.method
def contains(string: Str, part: Value) -> bool:
    """Whether another string occurs anywhere in the text."""
    return as_text(part) in _scanned(string)


@_string.method
def clear(string: Str) -> None:
    """Removes all the text."""
    string.reserved = capacity_of(string, _byte_length(string))
    string.text = ""


@_string.method
def push(string: Str, char: Value) -> None:
    """Adds a char at the end."""
    if type(char) is not Char:
        raise expected("char", char)
    string.append(char.text)


@_string.method
def push_str(string: Str, suffix: Value) -> None:
    """Adds another string at the end, as `+=` does."""
    string.append(as_text(suffix))


@_string.method
def as_bytes(string: Str) -> Bytes:
    """A copy of the text as UTF-8."""
    return Bytes(_scanned(string).encode())


@_string.method
def into_bytes(string: Str) -> Bytes:
    """The text as UTF-8. The string cannot be used afterwards."""
    data = as_bytes(string)
    string.invalidate()
    return data


@_string.method
def char_at(string: Str, index: Value) -> Value:
    """The char that begins at a byte position, or `None` if none does."""
    position, text = as_index(index), string.text
    if text.isascii():
        return Some(Char(text[position])) if position < len(text) else NOTHING
    encoded = string.encoded()
    if position >= len(encoded) or is_inside_character(encoded, position):
        return NOTHING
    return Some(Char(encoded[position : position + 4].decode(errors="ignore")[0]))


@_string.method
def get(string: Str, span: Value) -> Value:
    """The text in a range of bytes; `None` if that lies outside, or would split a char."""
    if not isinstance(span, AnyRange):
        raise expected("Range", span)
    bounds = span.bounds(_byte_length(string))
    if bounds is None:
        return NOTHING
    if not string.text.isascii():
        encoded = string.encoded()
        if any(is_inside_character(encoded, edge) for edge in bounds):
            return NOTHING
    return Some(string.get_index(span))


@_string.method
def chars(string: Str) -> Iter:
    """An iterator over the chars."""
    return _Chars(string.text, _CHARS.__getitem__)


def _separator(value: Value) -> str:
    return value.text if type(value) is Char else as_text(value)


@_string.method
def split(string: Str, separator: Value) -> Iter:
    """An iterator over the parts between separators: a string, a char, or a test of chars."""
    if type(separator) is Function:
        return _SplitWhere(string.text, callback(separator, 1))
    text, mark = _scanned(string), _separator(separator)
    check_collection_length(text.count(mark) + 1)
    if mark:
        return _Split(text.split(mark), Str)
    return _Split(["", *text, ""] if text else [""], Str)


_string.method(split, "split_str")
_string.members["split_str"].deprecated = "use `split`"


@_string.method
def split_once(depth: int, string: Str, separator: Value) -> Value:
    """The text before and after the first separator, as a pair; `None` if there is none."""
    text = _scanned(string)
    if type(separator) is Function:
        start, width = _find_where(depth, text, callback(separator, 1), 0), 1
    else:
        mark = _separator(separator)
        start, width = text.find(mark), len(mark)
    if not 0 <= start <= len(text) - width:
        return NOTHING
    return Some(Tuple([Str(text[:start]), Str(text[start + width :])]))


@_string.method
def trim(string: Str) -> Str:
    """A copy without the white space at either end."""
    return Str(_scanned(string).strip(WHITESPACE))


@_string.method
def trim_end(string: Str) -> Str:
    """A copy without the white space at the end."""
    return Str(_scanned(string).rstrip(WHITESPACE))


@_string.method
def replace(string: Str, old: Value, new: Value) -> Str:
    """A copy with every occurrence of `old` replaced by `new`."""
    text, replacement, wanted = _scanned(string), as_text(new), as_text(old)
    if (growth := len(replacement) - len(wanted)) > 0:
        length = len(text) + growth * text.count(wanted)
        check_string_length(length)
        burn_bulk(length)
    return Str(text.replace(wanted, replacement))


@_string.method
def to_lowercase(string: Str) -> Str:
    """A copy in small letters."""
    return _checked(_scanned(string).lower())


@_string.method
def to_uppercase(string: Str) -> Str:
    """A copy in capital letters."""
    return _checked(_scanned(string).upper())


@_string.method
def parse(string: Str, generic: RuneType | None) -> Value:
    """Reads an `i64`, an `f64` or a `char`, as in `parse::<i64>()`. Gives `Ok` or `Err`."""
    return for_type("parse", generic, PARSERS)(string.text)
