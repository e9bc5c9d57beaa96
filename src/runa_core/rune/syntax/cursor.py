"""The parser's place in the tokens, and how it reports and gets past what it did not expect.

Each rule of the grammar is a function of the cursor. There is a file for each group of rules:
patterns, expressions, control flow, macros and items.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.constants import StringConstants
from runa_core.rune.syntax.errors import MAX_NESTING, ErrorLog, LimitExceeded, SyntaxCode, quoted
from runa_core.rune.syntax.lexer import ITEM_KEYWORDS, KEYWORDS, RESERVED_WORDS, Tokens

_T = TypeVar("_T")

OPENERS = {"(": ")", "[": "]", "{": "}", "OPEN": "CLOSE", "EXPAND": "EXPANDED"}
CLOSERS = frozenset((*OPENERS.values(), "EOF"))
_ENDS_A_LIST = CLOSERS | ITEM_KEYWORDS | {";"}
_DESCRIPTIONS = {"EOF": "the end of the text", "STRING": "a string", "OPEN": "a template"}


class Grammar(NamedTuple):
    """The rules that are needed by files which they themselves import."""

    block: Callable[[Cursor], n.Block]
    control: Callable[[Cursor, bool], n.Expr]
    macro_call: Callable[[Cursor, n.Path], n.Expr]
    builtin_format: Callable[[Cursor, int], n.Expr]


class Cursor:
    """A position in the tokens of one file, with the means to report errors and recover."""

    def __init__(self, tokens: Tokens, log: ErrorLog, grammar: Grammar) -> None:
        self.grammar = grammar
        self.constants = StringConstants(tokens, log)
        self.tokens = tokens
        # The padding lets any rule look two tokens ahead.
        self.kinds = [*tokens.kinds, "EOF", "EOF"]
        self.texts = tokens.texts
        self.starts = tokens.starts
        self.ends = tokens.ends
        self.log = log
        self.report = log.report
        self.pos = 0
        self.depth = 0
        self.confused_at = -1
        """The last token that did not fit. A second complaint about it would be noise."""

    def eat(self, kind: str) -> bool:
        if self.kinds[self.pos] == kind:
            self.pos += 1
            return True
        return False

    def expect(self, kind: str) -> bool:
        if self.kinds[self.pos] == kind:
            self.pos += 1
            return True
        self.expected(f"`{kind}`")
        return False

    def last_end(self) -> int:
        return self.ends[self.pos - 1] if self.pos else self.starts[0]

    def on_new_line(self) -> bool:
        return self.tokens.starts_line(self.pos)

    def enter(self) -> None:
        """Go one level deeper. The caller lowers `depth` again."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.too_deep()

    def too_deep(self) -> LimitExceeded:
        message = f"this is nested more than {MAX_NESTING} levels deep"
        start, end = self.starts[self.pos], self.ends[self.pos]
        return self.log.refuse(SyntaxCode.NESTING_TOO_DEEP, message, start, end)

    # Errors

    def expected(self, what: str, code: SyntaxCode = SyntaxCode.UNEXPECTED_TOKEN) -> None:
        pos = self.pos
        kind, text = self.kinds[pos], self.texts[pos]
        known = pos == self.confused_at or kind == "INVALID" or (not text and kind != "EOF")
        follows_invalid = self.kinds[pos - 1] == "INVALID"
        self.confused_at = pos
        if known or follows_invalid:
            return
        message = f"expected {what}, found {_DESCRIPTIONS.get(kind) or quoted(text)}"
        # What is missing at the end of a line is shown there, not at whatever comes next.
        if pos and (kind == "EOF" or (self.on_new_line() and not self._after_statement())):
            pos -= 1
        self.report(code, message, self.starts[pos], self.ends[pos])

    def _after_statement(self) -> bool:
        return self.kinds[self.pos - 1] in (";", "{", "}", ",")

    def unsupported(self, message: str, first: int) -> None:
        """Report the tokens from index `first` up to here."""
        self.report(SyntaxCode.UNSUPPORTED_SYNTAX, message, self.starts[first], self.last_end())

    # Recovery

    def skip_tree(self) -> None:
        """Pass one token, or one bracketed group."""
        depth = 0
        while (kind := self.kinds[self.pos]) != "EOF":
            self.pos += 1
            depth += (kind in OPENERS) - (kind in CLOSERS)
            if depth <= 0:
                break

    def skip_line(self, *stops: str) -> None:
        """Pass the rest of a broken construct, up to a new line, a closer or one of `stops`."""
        while True:
            kind = self.kinds[self.pos]
            if kind in stops or kind in CLOSERS or self.on_new_line():
                break
            self.skip_tree()
        self.confused_at = self.pos

    def separated(self, closer: str, element: Callable[[Cursor], _T]) -> list[_T]:
        """Elements between commas, up to and including `closer`."""
        kinds = self.kinds
        found: list[_T] = []
        while kinds[self.pos] != closer:
            if self._list_was_left_open():
                self.expected(f"`{closer}`", SyntaxCode.UNCLOSED_DELIMITER)
                return found
            before = self.pos
            found.append(element(self))
            if kinds[self.pos] == ",":
                self.pos += 1
            elif kinds[self.pos] != closer and not self._find_next_element(closer, before):
                return found
        self.pos += 1
        return found

    def _list_was_left_open(self) -> bool:
        kind = self.kinds[self.pos]
        if kind in ITEM_KEYWORDS:
            # Never look past a `}`: what follows a function has no say in how it is read.
            second, third = self.kinds[self.pos + 1 : self.pos + 3]
            return self.on_new_line() and (second == "}" or third not in (",", "}"))
        return kind in _ENDS_A_LIST or (kind == "let" and self.on_new_line())

    def _find_next_element(self, closer: str, element_start: int) -> bool:
        left_open = self.kinds[self.pos] in _ENDS_A_LIST
        code = SyntaxCode.UNCLOSED_DELIMITER if left_open else SyntaxCode.UNEXPECTED_TOKEN
        self.expected(f"`,` or `{closer}`", code)
        if closer == "}":  # braces are balanced by now, so this one will come
            if self.pos == element_start or self.kinds[self.pos] in (";", ")", "]"):
                self.pos += self.kinds[self.pos] not in ("EOF", "EXPANDED", "CLOSE")
            self.skip_line(",")
            return self.eat(",") or self.kinds[self.pos] not in ("EOF", "EXPANDED", "CLOSE")
        self.skip_line(",", ";", "{", closer)
        return self.eat(",") or self.kinds[self.pos] == closer

    # Names

    def name(self, what: str = "a name") -> n.Name:
        pos = self.pos
        if self.kinds[pos] != "NAME" and not self.misused_keyword():
            self.expected(what)
            return n.Name(self.last_end(), self.last_end(), "")
        self.pos = pos + 1
        return n.Name(self.starts[pos], self.ends[pos], self.texts[pos])

    def misused_keyword(self) -> bool:
        """Report the next token if it is a keyword that seems to be meant as a name."""
        pos = self.pos
        kind = self.kinds[pos]
        in_place = self.kinds[pos + 1] in (":", ",") or not self.on_new_line()
        if kind not in RESERVED_WORDS and not (kind in KEYWORDS and in_place):
            return False
        message = f"`{kind}` is a reserved word, so it cannot be a name"
        self.report(SyntaxCode.RESERVED_WORD, message, self.starts[pos], self.ends[pos])
        return True
