"""Split a format string into pieces, and match its placeholders with the arguments."""

import re
from collections.abc import Sequence
from typing import Any

from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.errors import MAX_FORMAT_COUNT, Report, SyntaxCode, quoted
from runa_core.rune.syntax.patterns import variable

_PIECE = re.compile(r"[^{}]+|\{\{|\}\}|\{[^{}:]*+(?::(?:.[<^>])?+[^{}]*+)?+\}|.", re.DOTALL)
_PLACEHOLDER = re.compile(
    r"\{(?P<argument>[^:]*)(?::(?:(?P<fill>.)?(?P<align>[<^>]))?(?P<sign>[+-])?(?P<alternate>#)?"
    r"(?P<zero>0(?!\$))?+(?P<width>\w++\$|[0-9]++)?"
    r"(?:\.(?P<precision>\*|\w++\$|[0-9]++)?)?(?P<style>[?xXbp])?)?\}",
    re.DOTALL,
)


class FormatString:
    """Parses one format string. `offsets` has the place of each character, and of its end."""

    def __init__(
        self, text: str, offsets: Sequence[int], args: list[n.FormatArg], report: Report
    ) -> None:
        self._text = text
        self._offsets = offsets
        self._args = args
        self._report = report
        self._positional = sum(arg.name is None for arg in args)
        self._named = {arg.name.text: index for index, arg in enumerate(args) if arg.name}
        self._unused = set(range(len(args)))
        self._next = 0
        self._failed = False

    def pieces(self) -> list[str | n.Placeholder]:
        """Also appends the inline arguments to `args`."""
        pieces: list[str | n.Placeholder] = []
        run: list[str] = []
        for match in _PIECE.finditer(self._text):
            piece = match[0]
            if piece in ("{", "}"):
                self._fail(f"unmatched `{piece}`; write `{piece * 2}` to show one", *match.span())
            elif piece in ("{{", "}}"):
                run.append(piece[0])
            elif piece[0] != "{":
                run.append(piece)
            elif placeholder := self._placeholder(*match.span()):
                pieces += ["".join(run), placeholder]
                run.clear()
        pieces.append("".join(run))
        if not self._failed:
            for index in sorted(self._unused):
                message = "the format string does not use this argument"
                self._report(SyntaxCode.MACRO_ARGUMENTS, message, *self._args[index].span)
        return [piece for piece in pieces if piece]

    def _fail(self, message: str, start: int, end: int) -> None:
        self._failed = True
        self._report(SyntaxCode.INVALID_FORMAT, message, self._offsets[start], self._offsets[end])

    def _placeholder(self, start: int, end: int) -> n.Placeholder | None:
        match = _PLACEHOLDER.fullmatch(self._text, start, end)
        if match is None:
            self._fail(f"{quoted(self._text[start:end])} is not a valid placeholder", start, end)
            return None
        width, width_argument = self._count(match, "width")
        precision, precision_argument = self._count(match, "precision")
        argument = self._argument(match, *match.span("argument"))
        if argument is None:
            return None
        spec: dict[str, Any] = match.groupdict()
        return n.Placeholder(
            self._offsets[start],
            self._offsets[end],
            argument,
            spec["fill"] or " ",
            spec["align"],
            spec["sign"],
            bool(spec["alternate"]),
            bool(spec["zero"]),
            width,
            width_argument,
            precision,
            precision_argument,
            spec["style"] or "",
        )

    def _count(self, match: re.Match[str], group: str) -> tuple[int | None, int | None]:
        """A width or a precision: either a number, or the argument that gives it."""
        text = match[group]
        start, end = match.span(group)
        if not text:
            return None, None
        if text[-1] in "*$":
            return None, self._argument(match, start, end - 1)
        return self._number(start, end), None

    def _number(self, start: int, end: int) -> int | None:
        digits = self._text[start:end].lstrip("0") or "0"
        if len(digits) <= len(str(MAX_FORMAT_COUNT)) and int(digits) <= MAX_FORMAT_COUNT:
            return int(digits)
        self._fail(f"a number in a placeholder is at most {MAX_FORMAT_COUNT}", start, end)
        return None

    def _argument(self, match: re.Match[str], start: int, end: int) -> int | None:
        text = self._text[start:end]
        index: int | None
        if text.isidentifier():
            index = self._named[text] if text in self._named else self._inline(start, end)
            self._unused.discard(index)
            return index
        if not text:
            index, self._next = self._next, self._next + 1
        elif text.isascii() and text.isdigit():
            index = self._number(start, end)
        else:
            self._fail(f"a placeholder takes a variable's name, not {quoted(text)}", start, end)
            return None
        if index is not None and index >= self._positional:
            self._fail("there is no argument for this placeholder", *match.span())
            return None
        self._unused.discard(index)
        return index

    def _inline(self, start: int, end: int) -> int:
        name = n.Name(self._offsets[start], self._offsets[end], self._text[start:end])
        self._args.append(n.FormatArg(name.start, name.end, None, variable(name), True))
        return len(self._args) - 1
