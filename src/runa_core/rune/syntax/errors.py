"""What can be wrong with the form of a text."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

MAX_SOURCE_LENGTH = 2 * 1024 * 1024
"""In characters."""

MAX_NESTING = 128
"""Brackets, blocks, prefix operators, patterns and items inside one another."""

MAX_TREE_DEPTH = 10_000
"""Nesting and the links of chains (`a + b + ..`, `a.f().g()..`) together."""

MAX_ERRORS = 1_000

MAX_FORMAT_COUNT = 65_535
"""A width, a precision or an argument's index in a format string."""


class SyntaxCode(StrEnum):
    UNEXPECTED_CHARACTER = "unexpected-character"
    UNEXPECTED_TOKEN = "unexpected-token"
    UNTERMINATED = "unterminated"
    UNCLOSED_DELIMITER = "unclosed-delimiter"
    MISSING_SEMICOLON = "missing-semicolon"
    RESERVED_WORD = "reserved-word"
    INVALID_LITERAL = "invalid-literal"
    INVALID_ESCAPE = "invalid-escape"
    NUMBER_OUT_OF_RANGE = "number-out-of-range"
    GROUP_REQUIRED = "group-required"
    UNSUPPORTED_SYNTAX = "unsupported-syntax"
    INVALID_FORMAT = "invalid-format"
    MACRO_ARGUMENTS = "macro-arguments"
    NESTING_TOO_DEEP = "nesting-too-deep"
    SOURCE_TOO_LARGE = "source-too-large"
    TOO_MANY_ERRORS = "too-many-errors"


class ParseError(NamedTuple):
    code: SyntaxCode
    message: str
    start: int
    end: int


Report = Callable[[SyntaxCode, str, int, int], None]


class LimitExceeded(Exception):
    """Ends parsing early. It never leaves the parser."""


class ErrorLog:
    def __init__(self) -> None:
        self.errors: list[ParseError] = []

    def report(self, code: SyntaxCode, message: str, start: int, end: int) -> None:
        if len(self.errors) >= MAX_ERRORS:
            message = f"gave up after {MAX_ERRORS:,} syntax errors"
            raise self.refuse(SyntaxCode.TOO_MANY_ERRORS, message, start, end)
        self.errors.append(ParseError(code, message, start, end))

    def refuse(self, code: SyntaxCode, message: str, start: int, end: int) -> LimitExceeded:
        self.errors.append(ParseError(code, message, start, end))
        return LimitExceeded()


def quoted(text: str) -> str:
    """Source text as it may stand in a message: short, on one line, with no control characters."""
    shown = "".join(c if c.isprintable() else f"\\u{{{ord(c):x}}}" for c in text[:40])
    return f"`{shown}...`" if len(text) > 40 else f"`{shown}`"
