"""Macro calls. Rune code cannot define macros, so the parser knows how to read each one's input."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from runa_core.rune.syntax import literals
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.control import ControlParser
from runa_core.rune.syntax.cursor import OPENERS
from runa_core.rune.syntax.errors import MAX_FORMAT_COUNT, MAX_SOURCE_LENGTH, ErrorCode
from runa_core.rune.syntax.format_strings import FormatString

_ARGUMENTS_BEFORE_FORMAT = {
    "print": 0,
    "println": 0,
    "format": 0,
    "panic": 0,
    "assert": 1,
    "assert_eq": 2,
    "assert_ne": 2,
}


class MacroParser(ControlParser):
    reads_constants = False
    _expanded = 0

    def macro_call(self, path: n.Path) -> n.Expr:
        self.pos += 1
        opener = self.pos
        if self.kinds[opener] not in ("(", "[", "{"):
            self.expected("`(`")
            return n.MacroCall(path.start, self.last_end(), path, [], None, "")
        closer = OPENERS[self.kinds[opener]]
        name = path.segments[-1].text
        args: list[n.Expr] = []
        message = None
        if name == "stringify":
            self.skip_tree()
            if self.kinds[self.pos - 1] != closer:
                self.expected(f"`{closer}`", ErrorCode.UNCLOSED_DELIMITER)
        elif name in _ARGUMENTS_BEFORE_FORMAT:
            self.pos += 1
            args, message = self._formatting_input(path, closer)
        else:
            self.pos += 1
            args = self.separated(closer, self.expression)
        text = " ".join(self.texts[opener + 1 : self.pos - 1])
        return n.MacroCall(path.start, self.last_end(), path, args, message, text)

    def builtin_format(self, start: int) -> n.Expr:
        """`(value, fill = '0', width = 9)` is read as `format!("{:0<9}", value)`."""
        path = self.path()
        self.pos += 2
        args = [_format_arg(value) for value in self.separated(")", self.expression)]
        end = self.last_end()
        spec = n.Placeholder(
            start, end, 0, " ", None, None, False, False, None, None, None, None, ""
        )
        for option in args[1:]:
            match option.name and option.name.text, option.value:
                case "fill", n.Lit(kind="char", value=str(fill)):
                    spec.fill = fill
                case "width", n.Lit(kind="i64", value=int(width)) if 0 <= width <= MAX_FORMAT_COUNT:
                    spec.width = width
                case _:
                    message = "expected `fill = CHARACTER` or `width = NUMBER`"
                    self.report(ErrorCode.MACRO_ARGUMENTS, message, option.start, option.end)
        if not args:
            self.report(ErrorCode.MACRO_ARGUMENTS, "`format!` needs a value", start, end)
            return n.ErrorExpr(start, end)
        return n.MacroCall(start, end, path, [], n.Format(start, end, [spec], args[:1]), "")

    def _formatting_input(self, path: n.Path, closer: str) -> tuple[list[n.Expr], n.Format | None]:
        name = path.segments[-1].text
        leading = _ARGUMENTS_BEFORE_FORMAT[name]
        values = self.separated(closer, self.expression)
        if len(values) < max(leading, 1) and self.confused_at != self.pos:
            needs = ("a format string", "a condition", "two values to compare")[leading]
            message = f"`{name}!` needs {needs}"
            self.report(ErrorCode.MACRO_ARGUMENTS, message, path.start, self.last_end())
        if len(values) <= leading:
            return values, None
        return values[:leading], self._format(values[leading], values[leading + 1 :])

    def _format(self, template: n.Expr, values: list[n.Expr]) -> n.Format:
        args = [_format_arg(value) for value in values]
        end = (values[-1] if values else template).end
        for earlier, later in pairwise(args):
            if earlier.name and not later.name:
                message = "an argument without a name must come before the named ones"
                self.report(ErrorCode.MACRO_ARGUMENTS, message, later.start, later.end)
        text = self._constant_text(template)
        if text is None:
            if not isinstance(template, n.ErrorExpr):
                message = 'expected a format string; to show a value, start with `"{}", `'
                self.report(ErrorCode.INVALID_FORMAT, message, template.start, template.end)
            return n.Format(template.start, end, [], [_format_arg(template), *args])
        pieces = FormatString(text, self._offsets(template, text), args, self.report).pieces()
        return n.Format(template.start, end, pieces, args)

    def _offsets(self, template: n.Expr, text: str) -> Sequence[int]:
        if not isinstance(template, n.Lit):
            return [template.start] * len(text) + [template.end]
        if template.end - template.start == len(text) + 2:
            return range(template.start + 1, template.end)
        raw = self.tokens.text[template.start + 1 : template.end - 1]
        return literals.source_offsets(raw, template.start + 1)

    def _constant_text(self, value: n.Expr) -> str | None:
        parts: list[str] = []
        pending: list[str | n.Expr] = [value]
        while pending:
            match pending.pop():
                case str(text) | n.Lit(kind="string", value=str(text)):
                    parts.append(text)
                case n.Template(parts=inner):
                    pending += reversed(inner)
                case n.ConstBlock(body=n.Block(statements=[], tail=n.Expr() as tail)):
                    pending.append(tail)
                case n.Binary(left=left, op="+", right=right):
                    pending += (right, left)
                case n.Path(segments=[name]) if self._string_constants.get(name.text) is not None:
                    parts.append(self._string_constants[name.text] or "")
                    self._count_expansion(parts[-1], name)
                case _:
                    return None
        return "".join(parts)

    def _count_expansion(self, text: str, use: n.Name) -> None:
        """A long constant used many times must not cost more than the longest source does."""
        self._expanded += len(text)
        if self._expanded > MAX_SOURCE_LENGTH:
            message = f"constants put more than {MAX_SOURCE_LENGTH:,} characters in format strings"
            raise self.log.refuse(ErrorCode.SOURCE_TOO_LARGE, message, use.start, use.end)

    @cached_property
    def _string_constants(self) -> dict[str, str | None]:
        """Each `const NAME = "text";` of the file; None for other values and repeated names."""
        self.reads_constants = True
        found: dict[str, str | None] = {}
        for pos, kind in enumerate(self.kinds):
            if kind == "const" and self.kinds[pos + 1] == "NAME":
                name, text = self.texts[pos + 1], None
                if name not in found and self.kinds[pos + 2 : pos + 5] == ["=", "STRING", ";"]:
                    # The constant's own item reports any bad escape.
                    text = literals.unescape(self.texts[pos + 3][1:-1], 0, "string", _ignore)
                found[name] = text
        return found


def _ignore(*_: object) -> None:
    pass


def _format_arg(value: n.Expr) -> n.FormatArg:
    match value:
        case n.Assign(target=n.Path(segments=[name]), op=None):
            return n.FormatArg(value.start, value.end, name, value.value, False)
    return n.FormatArg(value.start, value.end, None, value, False)
