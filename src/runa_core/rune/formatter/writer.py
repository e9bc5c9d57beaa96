"""Copies the source's tokens out in order, with the spacing asked for and the comments between.

Layout code never spells a token, but for a trailing comma: it only says what comes before the next
one. So no layout can lose code or a comment.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from runa_core.rune.source import BOM
from runa_core.rune.syntax.cursor import CLOSERS, OPENERS
from runa_core.rune.syntax.lexer import Tokens
from runa_core.rune.syntax.nodes import Block

_INDENT = "    "
_LINE_BREAK = re.compile(r"\r\n?|\n")


class _Comment(NamedTuple):
    text: str
    breaks_before: int

    @property
    def ends_line(self) -> bool:
        return self.text.startswith("//")


class Writer:
    """Copies the tokens to the output one by one, with the white space that it is told to put."""

    def __init__(self, tokens: Tokens, write_block: Callable[["Writer", Block], None]) -> None:
        self.write_block = write_block
        """Passed in, since blocks and expressions hold each other."""
        self.tokens = tokens
        self.pos = 0
        self.indent = 0
        first_break = _LINE_BREAK.search(tokens.text)
        self._newline = first_break[0] if first_break else "\n"
        shebang = tokens.text[: tokens.code_start].removeprefix(BOM)
        self._out = [shebang] if shebang else []
        self._space = False
        self._lines = 0
        # What the source has between the last token written and the next.
        self._comments: list[_Comment] = []
        self._breaks = 0
        self._read_gap()

    @property
    def kind(self) -> str:
        return self.tokens.kinds[self.pos]

    @property
    def offset(self) -> int:
        return self.tokens.starts[self.pos]

    def space(self) -> None:
        self._space = True

    def line(self, breaks: int = 1) -> None:
        """Start a new line. If the source does too, it decides whether a blank one comes first."""
        self._lines = breaks

    def token(self) -> None:
        self._separate()
        self._out.append(self.tokens.texts[self.pos])
        self.drop()

    def keyword(self) -> None:
        self.token()
        self.space()

    def operator(self) -> None:
        self.space()
        self.keyword()

    def drop(self) -> None:
        """Pass a token. The comments before it go to the next."""
        self.pos += 1
        self._read_gap()

    def comma(self) -> None:
        """Write a comma, whether or not the source has one."""
        if self.kind == "," and not any(comment.ends_line for comment in self._comments):
            self.token()
        else:
            self._out.append(",")
            self.drop_comma()

    def drop_comma(self) -> None:
        if self.kind == ",":
            self.drop()

    def verbatim(self, end: int) -> None:
        """Copy the source from the next token up to the offset `end`."""
        self.token()
        while self.offset < end:
            self.token_as_spaced()

    def token_as_spaced(self) -> None:
        """Write the next token after just the spaces and comments that it has in the source."""
        start, end = self.tokens.gap_before(self.pos)
        gap = _LINE_BREAK.sub(self._newline, self.tokens.text[start:end])
        self._out += (gap, self.tokens.texts[self.pos])
        self._comments.clear()
        self.drop()

    def open_lines(self) -> None:
        """Write an opening bracket whose content goes on lines of its own."""
        self.token()
        self.indent += 1
        self.line()

    def close_lines(self) -> None:
        self._comments_on_lines()
        self.indent -= 1
        self.line()
        self.token()

    def finish(self) -> str:
        self._comments_on_lines()
        mark = BOM if self.tokens.text.startswith(BOM) else ""
        return mark + "".join(self._out) + self._newline * bool(self._out)

    def _read_gap(self) -> None:
        text = self.tokens.text
        start, end = self.tokens.gap_before(self.pos)
        self._breaks = 0
        if end == start:
            return
        for match in self.tokens.comments_before(self.pos):
            breaks = len(_LINE_BREAK.findall(text, start, match.start()))
            if self._comments and self._comments[-1].ends_line:
                breaks = max(breaks, 1)
            self._comments.append(
                _Comment(_LINE_BREAK.sub(self._newline, match[0]).rstrip(), breaks)
            )
            start = match.end()
        self._breaks = len(_LINE_BREAK.findall(text, start, end))

    def _separate(self) -> None:
        if self._lines:
            default = 1 if self._comments else self._lines * bool(self._out)
            self._comments_on_lines()
            self._break(self._breaks or default, self.indent)
        elif self._comments:
            self._comments_inline()
        elif self._space or self._would_fuse():
            self._out.append(" ")
        self._lines, self._space = 0, False

    def _break(self, breaks: int, indent: int) -> None:
        if breaks:
            self._out.append(self._newline * min(breaks, 2) + _INDENT * indent)

    def _comments_on_lines(self) -> None:
        for comment in self._comments:
            if comment.breaks_before:
                self._break(comment.breaks_before, self.indent)
            elif self._out:
                self._out.append(" ")
            self._out.append(comment.text)
        self._comments.clear()

    def _comments_inline(self) -> None:
        """Comments in the middle of what would be one line."""
        after_opener = bool(self._out) and self._out[-1] in OPENERS
        indent = self.indent + (self.kind not in ("else", "{"))
        line_ended = False
        for index, comment in enumerate(self._comments):
            if line_ended or (comment.ends_line and comment.breaks_before):
                self._break(1, indent)
            elif index or comment.ends_line or not after_opener:
                self._out.append(" ")
            self._out.append(comment.text)
            line_ended = comment.ends_line
        self._comments.clear()
        if line_ended:
            self._break(1, self.indent if self.kind in CLOSERS else indent)
        elif self._space or self.kind not in (*CLOSERS, ",", ";", ".", "?"):
            self._out.append(" ")

    def _would_fuse(self) -> bool:
        """Whether the last token and the next would read as something else with no space."""
        kinds, texts, pos = self.tokens.kinds, self.tokens.texts, self.pos
        if kinds[pos - 1] == "NUMBER" and texts[pos].startswith("."):
            if texts[pos - 1].endswith("."):
                return True
            first = texts[pos + 1][:1]
            before_word = first.isascii() and first.isidentifier()
            return kinds[pos] == "." and (
                not before_word or any(self.tokens.comments_before(pos + 1))
            )
        return kinds[pos] == ">" and self._out[-1] == ">"
