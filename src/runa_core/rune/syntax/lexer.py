"""Text to tokens.

The kind of a keyword or of punctuation is its own text. The other kinds are upper case: `NAME`,
`NUMBER`, `STRING`, `BYTES`, `CHAR`, `BYTE`, `LABEL`, `INVALID` and `EOF`; and for a template
`OPEN`, `TEXT`, `EXPAND` (`${`), `EXPANDED` (its `}`) and `CLOSE`. Comments lie between tokens.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from runa_core.rune.source import BOM, Span
from runa_core.rune.syntax.errors import Report, SyntaxCode, quoted

_WORDS = """as async await break const continue crate default else enum false fn for if impl in is
    let loop match mod move mut not pub return select self Self struct super true use while yield"""
_RESERVED = """abstract alignof become do extern final macro offsetof override priv proc pure ref
    sizeof static typeof unsafe virtual"""
_PUNCTUATION = """( ) [ ] { } , ; : :: . .. ..= # ? _ => -> @ $ ~ ! = == != < <= > >= && ||
    + - * / % & | ^ << >> += -= *= /= %= &= |= ^= <<= >>="""

KEYWORDS = frozenset(_WORDS.split())
RESERVED_WORDS = frozenset(_RESERVED.split())
ITEM_KEYWORDS = frozenset(("fn", "pub", "struct", "enum", "impl", "mod", "use"))
MAY_START_AN_ITEM = ITEM_KEYWORDS | {"#", "async", "const"}
_FIXED_KINDS = {text: text for text in (*KEYWORDS, *RESERVED_WORDS, *_PUNCTUATION.split())}

_COMMENT = r"//[^\r\n]*+|/\*.*?\*/"
_WORD = r"[^\x00-/:-@\[-^`{-\x7f\s]"  # all but ASCII punctuation; `_Kinds` checks the rest
_STRING = r""""(?:[^"\\]++|\\.)*+"|"[^\r\n]*+"""  # an unterminated one ends with its line
_CHAR = r"'(?:\\[^\r\n][^'\s]{0,9}|[^\\\r\n]|\w{2,}+|)'"
_NUMBER = r"0[xob]\w*+|[0-9][0-9_]*+(?:\.(?![A-Za-z_.])[0-9_]*+)?+(?:e[+-])?+\w*+"
_TOKEN = re.compile(
    rf"(\s*+(?:(?:{_COMMENT})\s*+)*+)"
    rf"([(){{}}\[\],;]|b?(?:{_STRING}|{_CHAR})|{_NUMBER}|'?{_WORD}++"
    r"|::|\.\.=?|[=-]>|&&|\|\||/\*.*|(?:<<|>>|[-+*/%&|^<>=!])=?|\\?.|\Z)",
    re.DOTALL,
)
_UP_TO_TEMPLATE = re.compile(
    rf"""(?:[^`"'/\\]++|{_STRING}|{_CHAR}|{_COMMENT}|/\*.*|\\.|[^`])*+""", re.DOTALL
)
_TEMPLATE_TEXT = re.compile(r"(?:[^`$\\]++|\\.?|\$(?!\{))*+", re.DOTALL)
_COMMENTS = re.compile(_COMMENT, re.DOTALL)
_PREAMBLE = re.compile(rf"{BOM}?(?:#!(?!\[)[^\r\n]*)?")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_TERMINATED_STRING = re.compile(r'b?"(?:[^"\\]++|\\.)*+"', re.DOTALL)


class _Kinds(dict[str, str]):
    """Classifies each distinct text once."""

    def __missing__(self, text: str) -> str:
        self[text] = kind = _classify(text)
        return kind


def _classify(text: str) -> str:
    if text.isidentifier():
        return "NAME"
    if "0" <= text[0] <= "9":
        return "NUMBER"
    if text.startswith(('"', 'b"')):
        if not _TERMINATED_STRING.fullmatch(text):
            return "INVALID"
        return "STRING" if text[0] == '"' else "BYTES"
    if len(text) > 1 and text[-1] == "'" and text[0] != "\\":
        return "CHAR" if text[0] == "'" else "BYTE"
    if text[0] == "'" and f"_{text[1:]}".isidentifier() and len(text) > 1:
        return "LABEL"
    return "INVALID"


class Tokens:
    """Parallel lists, which cost far less than an object for each token. The last is `EOF`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.kinds: list[str] = []
        self.texts: list[str] = []
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.code_start = _end(_PREAMBLE, text, 0)
        """The offset past a byte order mark and a shebang line."""

    def append(self, kind: str, start: int, end: int) -> None:
        self.kinds.append(kind)
        self.texts.append(self.text[start:end])
        self.starts.append(start)
        self.ends.append(end)

    def copy(self, other: "Tokens", part: slice) -> None:
        self.kinds += other.kinds[part]
        self.texts += other.texts[part]
        self.starts += other.starts[part]
        self.ends += other.ends[part]

    def gap_before(self, index: int) -> Span:
        return Span(self.ends[index - 1] if index else self.code_start, self.starts[index])

    def starts_line(self, index: int) -> bool:
        if index and not self.texts[index - 1]:
            return True  # after a closer that is missing from the text
        gap = self.text[self.ends[index - 1] : self.starts[index]]
        return index == 0 or "\n" in gap or "\r" in gap

    def comments_before(self, index: int) -> Iterator[re.Match[str]]:
        return _COMMENTS.finditer(self.text, *self.gap_before(index))


def tokenize(text: str, report: Report = lambda *_error: None) -> Tokens:
    tokens = Tokens(text)
    kinds = _Kinds(_FIXED_KINDS)
    offset = tokens.code_start
    has_templates = "`" in text
    while offset < len(text):
        stop = _end(_UP_TO_TEMPLATE, text, offset) if has_templates else len(text)
        _add_plain_tokens(tokens, kinds, offset, stop)
        offset = _add_template(tokens, kinds, stop, report) if stop < len(text) else stop
    tokens.append("EOF", len(text), len(text))
    if "INVALID" in kinds.values():
        for kind, token, start in zip(tokens.kinds, tokens.texts, tokens.starts, strict=True):
            if kind == "INVALID":
                _report_invalid(token, start, report)
    return tokens


def rest_of_line(text: str, offset: int) -> int:
    """Where the line ends."""
    return _end(_REST_OF_LINE, text, offset)


def _end(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    assert match, "these patterns match the empty text"
    return match.end()


def _add_plain_tokens(tokens: Tokens, kinds: _Kinds, start: int, stop: int) -> None:
    """The fast path: no Python code runs for a token, unless its text is new."""
    parts = _TOKEN.split(tokens.text[start:stop])  # an empty text, a gap, a token, and so on
    del parts[::3]
    while parts and not parts[-1]:
        del parts[-2:]
    offsets = list(accumulate(map(len, parts), initial=start))
    texts = parts[1::2]
    tokens.kinds += map(kinds.__getitem__, texts)
    tokens.texts += texts
    tokens.starts += offsets[1::2]
    tokens.ends += offsets[2::2]


def _add_template(tokens: Tokens, kinds: _Kinds, start: int, report: Report) -> int:
    """Add the template at `start` and those inside it, and return the offset past it."""
    text = tokens.text
    tokens.append("OPEN", start, start + 1)
    offset = start + 1
    open_braces = [0]  # for each open template; 0 while in its text
    while open_braces:
        if open_braces[-1]:
            offset = _add_expanded_token(tokens, kinds, offset, open_braces)
            continue
        stop = _end(_TEMPLATE_TEXT, text, offset)
        unterminated = stop == len(text)
        if unterminated:
            stop = rest_of_line(text, offset)
        if stop > offset:
            tokens.append("TEXT", offset, stop)
        if unterminated:
            report(SyntaxCode.UNTERMINATED, "this template has no closing backtick", start, stop)
            kind, offset = "CLOSE", stop
        else:
            kind, offset = ("CLOSE", stop + 1) if text[stop] == "`" else ("EXPAND", stop + 2)
        tokens.append(kind, stop, offset)
        if kind == "CLOSE":
            open_braces.pop()
        else:
            open_braces[-1] = 1
    return offset


def _add_expanded_token(tokens: Tokens, kinds: _Kinds, offset: int, open_braces: list[int]) -> int:
    match = _TOKEN.match(tokens.text, offset)
    assert match, "any text starts with a token"
    token = match[2]
    if token == "`":
        kind = "OPEN"
        open_braces.append(0)
    elif token in ("}", ""):
        open_braces[-1] = open_braces[-1] - 1 if token else 0
        kind = "}" if open_braces[-1] else "EXPANDED"
    else:
        kind = kinds[token]
        open_braces[-1] += token == "{"
    tokens.append(kind, *match.span(2))
    return match.end()


def _report_invalid(token: str, start: int, report: Report) -> None:
    if token.startswith("/*"):
        report(SyntaxCode.UNTERMINATED, "this comment has no closing `*/`", start, start + 2)
    elif token.startswith(('"', 'b"')):
        report(
            SyntaxCode.UNTERMINATED, "this string has no closing quote", start, start + len(token)
        )
    elif token[0] == "'":
        report(SyntaxCode.UNTERMINATED, "this character has no closing quote", start, start + 1)
    else:
        index = next((i for i, c in enumerate(token) if not f"_{c}".isidentifier()), 0)
        message = f"unexpected character {quoted(token[index])}"
        if token[index] == "\0":
            message += "; if the file is UTF-16, save it as UTF-8"
        report(SyntaxCode.UNEXPECTED_CHARACTER, message, start + index, start + index + 1)
