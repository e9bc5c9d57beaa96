"""The text of a format string, which may be put together from the file's string constants."""

from functools import cached_property

from runa_core.rune.syntax import literals
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.errors import MAX_SOURCE_LENGTH, ErrorLog, SyntaxCode
from runa_core.rune.syntax.lexer import Tokens


class StringConstants:
    """Evaluates format strings while parsing, before any name is resolved."""

    def __init__(self, tokens: Tokens, log: ErrorLog) -> None:
        self._tokens, self._log = tokens, log
        self._expanded = 0
        self.were_read = False

    def text_of(self, value: n.Expr) -> str | None:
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
            raise self._log.refuse(SyntaxCode.SOURCE_TOO_LARGE, message, use.start, use.end)

    @cached_property
    def _string_constants(self) -> dict[str, str | None]:
        """Each `const NAME = "text";` of the file; None for other values and repeated names."""
        self.were_read = True
        kinds, texts = self._tokens.kinds, self._tokens.texts
        found: dict[str, str | None] = {}
        for pos, kind in enumerate(kinds):
            if kind == "const" and kinds[pos + 1] == "NAME":
                name, text = texts[pos + 1], None
                if name not in found and kinds[pos + 2 : pos + 5] == ["=", "STRING", ";"]:
                    # The constant's own item reports any bad escape.
                    text = literals.unescape(texts[pos + 3][1:-1], 0, "string", _ignore)
                found[name] = text
        return found


def _ignore(*_: object) -> None:
    pass
