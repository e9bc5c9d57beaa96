"""The values of number, character and string literals."""

import re
from typing import Literal

from runa_core.rune.syntax.errors import Report, SyntaxCode, quoted
from runa_core.rune.syntax.nodes import Lit, LitKind

Quoting = Literal["string", "template", "bytes"]

_NUMBER = re.compile(
    r"(?:(0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+)|([0-9]+)(\.[0-9]*)?(e[+-]?[0-9]+)?)"
    r"([iu](?:8|16|32|64)|f32|f64)?"
)
_SPECIAL = re.compile(r"\r\n?|\$|\\(?:[\r\n]\s*|x[0-9a-fA-F]{2}|u\{[0-9a-fA-F]+\}|.?)", re.DOTALL)
_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\\": "\\", "'": "'", '"': '"'}
_MAX_DECIMAL_DIGITS = 20


def number(text: str, negative: bool, start: int, end: int, report: Report) -> Lit:
    match = _NUMBER.fullmatch(text.replace("_", ""))
    based, whole, fraction, exponent, suffix = match.groups("") if match else [""] * 5
    is_float = bool(fraction or exponent or suffix.startswith("f"))
    if not match or (is_float and (based or suffix.startswith(("i", "u")))):
        report(SyntaxCode.INVALID_LITERAL, f"{quoted(text)} is not a valid number", start, end)
        return Lit(start, end, "i64", 0)
    if is_float:
        real = float(whole + fraction + exponent)
        return Lit(start, end, "f64", -real if negative else real)

    # One digit more than fits is enough to be out of range, and `int` refuses thousands.
    value = int(based, 0) if based else int(whole.lstrip("0")[: _MAX_DECIMAL_DIGITS + 1] or "0")
    value = -value if negative else value
    suffix = suffix or "i64"
    bits = int(suffix[1:])
    kind: LitKind = "u64" if suffix[0] == "u" else "i64"
    low = 0 if kind == "u64" else -(1 << bits - 1)
    high = low + (1 << bits) - 1
    if not low <= value <= high:
        message = f"this number does not fit in `{suffix}`, which holds {low} to {high}"
        report(SyntaxCode.NUMBER_OUT_OF_RANGE, message, start, end)
        value = 0
    return Lit(start, end, kind, value)


def quoted_literal(kind: str, text: str, start: int, report: Report) -> Lit:
    """The value of a `STRING`, `CHAR`, `BYTES` or `BYTE` token."""
    end = start + len(text)
    if kind == "STRING":
        return Lit(start, end, "string", unescape(text[1:-1], start + 1, "string", report))
    if kind == "CHAR":
        char = unescape(text[1:-1], start + 1, "string", report)
        if len(char) != 1:
            message = "single quotes hold one character; a string takes double quotes"
            report(SyntaxCode.INVALID_LITERAL, message, start, end)
        return Lit(start, end, "char", char[:1] or "?")
    data = unescape(text[2:-1], start + 2, "bytes", report).encode("utf-8", "surrogateescape")
    if kind == "BYTES":
        return Lit(start, end, "bytes", data)
    if len(data) != 1:
        report(SyntaxCode.INVALID_LITERAL, "a byte literal holds exactly one byte", start, end)
    return Lit(start, end, "byte", data[0] if data else 0)


def unescape(raw: str, start: int, quoting: Quoting, report: Report) -> str:
    """Decode the inside of a literal. Bytes past ASCII come out as `surrogateescape` has them."""
    if not raw.isascii() and not _is_unicode(raw):
        report(
            SyntaxCode.INVALID_LITERAL, "this text is not valid Unicode", start, start + len(raw)
        )
        return "?"
    if "\\" not in raw and "\r" not in raw and "$" not in raw:
        return raw

    def replace(match: re.Match[str]) -> str:
        try:
            return _decode(match[0], quoting)
        except ValueError as error:
            report(
                SyntaxCode.INVALID_ESCAPE, str(error), start + match.start(), start + match.end()
            )
            return "?"

    return _SPECIAL.sub(replace, raw)


def source_offsets(raw: str, start: int) -> list[int]:
    """Where each character of `unescape(raw)` starts in the source, and where the last one ends."""
    offsets: list[int] = []
    done = 0
    for match in _SPECIAL.finditer(raw):
        offsets += range(start + done, start + match.start() + (not _joins_lines(match[0])))
        done = match.end()
    return [*offsets, *range(start + done, start + len(raw) + 1)]


def _is_unicode(text: str) -> bool:
    """False for a lone surrogate, which JSON from an editor or a client can carry."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _joins_lines(special: str) -> bool:
    return special.startswith(("\\\n", "\\\r"))


def _decode(special: str, quoting: Quoting) -> str:
    if special in ("\r\n", "\r"):
        return "\n"
    if special == "$":
        if quoting == "template":
            raise ValueError("in a template, write `${..}` for a value or `\\$` for a dollar sign")
        return special
    if _joins_lines(special):
        return ""
    escape = special[1:]
    if escape in _SIMPLE_ESCAPES:
        return _SIMPLE_ESCAPES[escape]
    if escape in ("$", "`") and quoting == "template":
        return escape
    if escape.startswith("x"):
        return _decode_hex(escape[1:], quoting)
    if escape.startswith("u"):
        return _decode_unicode(escape[2:-1], quoting)
    raise ValueError(f"unknown escape {quoted(special)}")


def _decode_hex(digits: str, quoting: Quoting) -> str:
    if not digits:
        raise ValueError("`\\x` takes two hexadecimal digits")
    data = bytes.fromhex(digits)
    if quoting != "bytes" and not data.isascii():
        raise ValueError("`\\x` reaches only `\\x7f` in text; use `\\u{..}`")
    return data.decode("ascii", "surrogateescape")


def _decode_unicode(digits: str, quoting: Quoting) -> str:
    if quoting == "bytes":
        raise ValueError("bytes take no `\\u` escape; use `\\x`")
    if not digits:
        raise ValueError("`\\u` takes hexadecimal digits in braces, as in `\\u{e9}`")
    code = int(digits, 16)
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        raise ValueError("this escape names no Unicode character")
    return chr(code)
