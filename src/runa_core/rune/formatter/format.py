"""The formatter's entry point, and the check that it changed nothing but the layout."""

from runa_core.rune.formatter.items import write_block, write_file
from runa_core.rune.formatter.writer import Writer
from runa_core.rune.source import SourceFile
from runa_core.rune.stack import deep_recursion
from runa_core.rune.syntax import Parsed, ParseError, SyntaxCode, parse
from runa_core.rune.syntax import nodes as n

_MAX_PASSES = 8


class FormatError(ValueError):
    """The source has syntax errors, or cannot be laid out safely."""

    def __init__(self, errors: list[ParseError]) -> None:
        super().__init__(errors[0].message)
        self.errors = errors


@deep_recursion
def format_source(source: SourceFile) -> str:
    """Keeps the byte order mark, the shebang line and the kind of line ending."""
    original = parsed = parse(source)
    if original.errors:
        raise FormatError(original.errors)
    # A comma added or dropped can take the list around it across the width limit.
    for _ in range(_MAX_PASSES):
        text = write_file(Writer(parsed.tokens, write_block), parsed.tree)
        if text == parsed.source.text:
            break
        parsed = parse(SourceFile(source.name, text))
        if parsed.errors:
            raise _refusal(parsed.errors[0].message)
    if parsed is not original and _content(parsed) != _content(original):
        raise _refusal("its meaning would change")
    return parsed.source.text


def _refusal(reason: str) -> FormatError:
    message = f"this file cannot be formatted, because then {reason}"
    return FormatError([ParseError(SyntaxCode.UNSUPPORTED_SYNTAX, message, 0, 0)])


def _content(parsed: Parsed) -> list[object]:
    """The tree and the words of the comments, without their positions."""
    content: list[object] = [parsed.source.text[a:b].split() for a, b in parsed.comments]
    for node in n.walk(parsed.tree):
        if not isinstance(node, n.UseTree):  # these lose the braces around a single name
            values = (getattr(node, field) for field in node.fields if field != "docs")
            content.append((type(node), *map(_without_nodes, values)))
    return content


def _without_nodes(value: object) -> object:
    if isinstance(value, list):
        return [_without_nodes(item) for item in value]
    return type(value) if isinstance(value, n.Node) else value
