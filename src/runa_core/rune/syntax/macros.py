"""Macro calls. Rune code cannot define macros, so the parser knows how to read each one's input."""

from collections.abc import Sequence
from itertools import pairwise

from runa_core.rune.syntax import literals
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.cursor import OPENERS, Cursor
from runa_core.rune.syntax.errors import MAX_FORMAT_COUNT, SyntaxCode
from runa_core.rune.syntax.expressions import parse_expression
from runa_core.rune.syntax.format_strings import FormatString
from runa_core.rune.syntax.patterns import parse_path

_ARGUMENTS_BEFORE_FORMAT = {
    "print": 0,
    "println": 0,
    "format": 0,
    "panic": 0,
    "assert": 1,
    "assert_eq": 2,
    "assert_ne": 2,
}
_TAKE_EXPRESSIONS = ("dbg", "file", "line")


def parse_macro_call(p: Cursor, path: n.Path) -> n.Expr:
    p.pos += 1
    opener = p.pos
    if p.kinds[opener] not in ("(", "[", "{"):
        p.expected("`(`")
        return n.MacroCall(path.start, p.last_end(), path, [], None, "")
    closer = OPENERS[p.kinds[opener]]
    name = path.segments[-1].text
    args: list[n.Expr] = []
    message = None
    if name == "stringify":
        p.skip_tree()
        if p.kinds[p.pos - 1] != closer:
            p.expected(f"`{closer}`", SyntaxCode.UNCLOSED_DELIMITER)
    elif name in _ARGUMENTS_BEFORE_FORMAT:
        p.pos += 1
        args, message = _formatting_input(p, path, closer)
    elif name in _TAKE_EXPRESSIONS:
        p.pos += 1
        args = p.separated(closer, parse_expression)
    else:
        args = _foreign_input(p, closer)
    text = " ".join(p.texts[opener + 1 : p.pos - 1])
    return n.MacroCall(path.start, p.last_end(), path, args, message, text)


def _foreign_input(p: Cursor, closer: str) -> list[n.Expr]:
    """An embedder's macro may take any tokens. They are arguments if they read as such."""
    opener, errors, confused_at = p.pos, len(p.log.errors), p.confused_at
    p.skip_tree()
    end, p.pos = p.pos, opener + 1
    args = p.separated(closer, parse_expression)
    if len(p.log.errors) == errors or p.kinds[end - 1] != closer:
        return args
    del p.log.errors[errors:]
    p.pos, p.confused_at = end, confused_at
    return []


def parse_builtin_format(p: Cursor, start: int) -> n.Expr:
    """`(value, fill = '0', width = 9)` is read as `format!("{:0<9}", value)`."""
    path = parse_path(p)
    p.pos += 2
    args = [_format_arg(value) for value in p.separated(")", parse_expression)]
    end = p.last_end()
    spec = n.Placeholder(start, end, 0, " ", None, None, False, False, None, None, None, None, "")
    for option in args[1:]:
        match option.name and option.name.text, option.value:
            case "fill", n.Lit(kind="char", value=str(fill)):
                spec.fill = fill
            case "width", n.Lit(kind="i64", value=int(width)) if 0 <= width <= MAX_FORMAT_COUNT:
                spec.width = width
            case _:
                message = "expected `fill = CHARACTER` or `width = NUMBER`"
                p.report(SyntaxCode.MACRO_ARGUMENTS, message, option.start, option.end)
    if not args:
        p.report(SyntaxCode.MACRO_ARGUMENTS, "`format!` needs a value", start, end)
        return n.ErrorExpr(start, end)
    return n.MacroCall(start, end, path, [], n.Format(start, end, [spec], args[:1]), "")


def _formatting_input(p: Cursor, path: n.Path, closer: str) -> tuple[list[n.Expr], n.Format | None]:
    name = path.segments[-1].text
    leading = _ARGUMENTS_BEFORE_FORMAT[name]
    values = p.separated(closer, parse_expression)
    if len(values) < max(leading, 1) and p.confused_at != p.pos:
        needs = ("a format string", "a condition", "two values to compare")[leading]
        message = f"`{name}!` needs {needs}"
        p.report(SyntaxCode.MACRO_ARGUMENTS, message, path.start, p.last_end())
    if len(values) <= leading:
        return values, None
    return values[:leading], _format(p, values[leading], values[leading + 1 :])


def _format(p: Cursor, template: n.Expr, values: list[n.Expr]) -> n.Format:
    args = [_format_arg(value) for value in values]
    end = (values[-1] if values else template).end
    for earlier, later in pairwise(args):
        if earlier.name and not later.name:
            message = "an argument without a name must come before the named ones"
            p.report(SyntaxCode.MACRO_ARGUMENTS, message, later.start, later.end)
    text = p.constants.text_of(template)
    if text is None:
        if not isinstance(template, n.ErrorExpr):
            message = 'expected a format string; to show a value, start with `"{}", `'
            p.report(SyntaxCode.INVALID_FORMAT, message, template.start, template.end)
        return n.Format(template.start, end, [], [_format_arg(template), *args])
    pieces = FormatString(text, _offsets(p, template, text), args, p.report).pieces()
    return n.Format(template.start, end, pieces, args)


def _offsets(p: Cursor, template: n.Expr, text: str) -> Sequence[int]:
    if not isinstance(template, n.Lit):
        return [template.start] * len(text) + [template.end]
    if template.end - template.start == len(text) + 2:
        return range(template.start + 1, template.end)
    raw = p.tokens.text[template.start + 1 : template.end - 1]
    return literals.source_offsets(raw, template.start + 1)


def _format_arg(value: n.Expr) -> n.FormatArg:
    match value:
        case n.Assign(target=n.Path(segments=[name]), op=None):
            return n.FormatArg(value.start, value.end, name, value.value, False)
    return n.FormatArg(value.start, value.end, None, value, False)
