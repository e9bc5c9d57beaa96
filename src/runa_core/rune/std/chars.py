"""The functions of `std::char`."""

import unicodedata

from runa_core.rune.std.parsing import ParseCharError
from runa_core.rune.vm.errors import Panic, RuneError
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.scalars import as_i64, as_u64
from runa_core.rune.vm.values import NOTHING, U64, Char, Some, Value

_std = Module("std", "")
_module = Module("std::char", "")
MODULES = [_std, _module]

WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
"""Unicode's white space. Python's also takes in four control characters."""

_char = _std.type(Char.rune_type, "One Unicode scalar value, written `'a'`.")
_module.type(ParseCharError.rune_type, "Why a text is not a single char.")


@_char.function
def from_i64(code: Value) -> Value:
    """The char with this code point, or `None` if there is none."""
    number = as_i64(code)
    if not 0 <= number < 2**32:
        raise RuneError(f"{number} is outside the range of code points")
    return NOTHING if number > 0x10FFFF or 0xD800 <= number < 0xE000 else Some(Char(chr(number)))


@_char.method
def to_i64(char: Char) -> int:
    """The code point."""
    return ord(char.text)


@_char.method
def to_digit(char: Char, radix: Value) -> Value:
    """The char's value as a digit in a base from 2 to 36, or `None`."""
    base = as_u64(radix)
    if not 2 <= base <= 36:
        raise Panic(f"the base of a digit is from 2 to 36, not {base}")
    digit = int(char.text, 36) if char.text.isascii() and char.text.isalnum() else base
    return Some(U64(digit)) if digit < base else NOTHING


@_char.method
def is_alphabetic(char: Char) -> bool:
    """Whether this is a letter, in any script."""
    text = char.text
    if text.isalpha():
        return True
    if text < "\x80":
        return False
    # Python lacks Unicode's Other_Alphabetic property. These tests find most of it.
    category = unicodedata.category(text)
    is_vowel_sign = category[0] == "M" and "VOWEL" in unicodedata.name(text, "")
    return category == "Nl" or text.islower() or text.isupper() or is_vowel_sign


@_char.method
def is_numeric(char: Char) -> bool:
    """Whether this is a digit or another numeral, in any script."""
    return unicodedata.category(char.text)[0] == "N"


@_char.method
def is_alphanumeric(char: Char) -> bool:
    """Whether this is a letter or a numeral."""
    return is_alphabetic(char) or is_numeric(char)


@_char.method
def is_control(char: Char) -> bool:
    """Whether this is a control code, such as a line feed."""
    return unicodedata.category(char.text) == "Cc"


_char.method(lambda char: char.text.islower(), "is_lowercase", "Whether this is a small letter.")
_char.method(lambda char: char.text.isupper(), "is_uppercase", "Whether this is a capital letter.")
_char.method(lambda char: char.text in WHITESPACE, "is_whitespace", "Whether this is white space.")
