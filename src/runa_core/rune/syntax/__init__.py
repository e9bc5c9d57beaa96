"""Text to tree. Parsing never raises: broken text gives a partial tree and a list of errors."""

from runa_core.rune.syntax.errors import ParseError, SyntaxCode
from runa_core.rune.syntax.parser import Parsed, ParsedExpression, parse, parse_expression

__all__ = ["ParseError", "Parsed", "ParsedExpression", "SyntaxCode", "parse", "parse_expression"]
