"""One breakpoint, and the small languages of its condition, hit count and log message."""

import json
import operator
import re
from collections import deque
from collections.abc import Callable

from runa_core.debug.expressions.evaluation import parse
from runa_core.debug.expressions.paths import StatePath
from runa_core.debug.model import EVENT_FILTERS, BreakpointKind, BreakpointSpec, BreakpointStatus
from runa_core.errors import ErrorCode, ImageError
from runa_core.rune.syntax.lexer import tokenize
from runa_core.values import load_json

_MAX_FIRINGS = 1_000
_ACTOR = re.compile(r"\s*@([^\s&]+)\s*(?:&&|$)(.*)", re.DOTALL)
_BRACE = re.compile(r"\{\{|\}\}|\{")
_MAX_LOG_MESSAGE = 4_000
_HITS = re.compile(r"\s*(==|=|>=|>|<=|<|%|)\s*([0-9]{1,18})\s*")
_HIT_TESTS: dict[str, Callable[[int, int], bool]] = {
    "": operator.eq,
    "=": operator.eq,
    "==": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "%": lambda hits, every: hits % every == 0,
}


def data_target(actor: str, path: StatePath) -> str:
    return json.dumps([actor, *path])


class Breakpoint:
    """A client's request for a breakpoint, parsed, with its hit count and its present status."""

    def __init__(self, number: int, kind: BreakpointKind, spec: BreakpointSpec) -> None:
        self.id = number
        self.kind = kind
        self.spec = spec
        self.lines: dict[str, int] = {}
        """Its line in each version of its text, the newest last."""
        self.hits = 0
        self.firings: deque[tuple[int, int]] = deque(maxlen=_MAX_FIRINGS)
        """The turns and instructions at which its hit count matched, for replays to look up."""
        self.status = BreakpointStatus(number, verified=False)
        self.flaw: str | None = None
        """What is wrong with the request, if it can never be bound."""
        self.complaint: str | None = None
        """How its condition last failed."""
        self.actor, self.condition = _split_condition(spec.condition or "")
        self.hit_test: Callable[[int], bool] | None = None
        self.log: list[str] | None = None
        self.path: StatePath = []
        self.owner = ""
        """For a data breakpoint: the name or reference of the actor whose state it watches."""
        try:
            self._read_spec()
        except ImageError as error:
            self.flaw = error.message

    @property
    def is_plain(self) -> bool:
        refined = self.actor or self.condition or self.hit_test or self.log or self.flaw
        return self.kind == "line" and self.spec.column is None and not refined

    def expressions(self) -> list[str]:
        return [*filter(None, [self.condition]), *(self.log or [])[1::2]]

    def _read_spec(self) -> None:
        spec = self.spec
        if spec.hit_condition and spec.hit_condition.strip():
            self.hit_test = _hit_test(spec.hit_condition)
        if spec.log_message:
            self.log = _split_log_message(spec.log_message)
        for text in self.expressions():
            try:
                parse(text)
            except ImageError as error:
                raise ImageError(error.code, f"`{text}`: {error.message}") from None
        if self.kind == "event" and spec.target not in EVENT_FILTERS:
            raise ImageError(
                ErrorCode.INVALID_ARGUMENT, f"the filters are {', '.join(EVENT_FILTERS)}"
            )
        if self.kind == "data":
            self.owner, self.path = _read_data_target(spec.target)


def _read_data_target(target: str) -> tuple[str, StatePath]:
    try:
        parts = load_json(target)
    except ImageError:
        parts = None
    match parts:
        case [str(owner), *path] if all(type(part) in (str, int) for part in path):
            return owner, path
    raise ImageError(ErrorCode.INVALID_ARGUMENT, "this is not a field of an actor's state")


def _split_condition(text: str) -> tuple[str | None, str | None]:
    """`@alice && n > 1` gives the actor, without its `@`, and the Rune expression."""
    found = _ACTOR.match(text)
    actor, rest = found.groups() if found else (None, text)
    return actor, rest.strip() or None


def _hit_test(text: str) -> Callable[[int], bool]:
    found = _HITS.fullmatch(text)
    if not found or (found[1] == "%" and not int(found[2])):
        hint = "write a count such as `5`, `>= 5` or `% 5`"
        raise ImageError(ErrorCode.INVALID_ARGUMENT, f"`{text}` is not a hit condition; {hint}")
    test, number = _HIT_TESTS[found[1]], int(found[2])
    return lambda hits: test(hits, number)


def _split_log_message(text: str) -> list[str]:
    """Literal text and `{expression}`s in turn, starting with text. `{{` and `}}` are braces."""
    if len(text) > _MAX_LOG_MESSAGE:
        limit = f"{_MAX_LOG_MESSAGE:,} characters"
        raise ImageError(ErrorCode.LIMIT_EXCEEDED, f"a log message may have at most {limit}")
    parts = [""]
    while brace := _BRACE.search(text):
        parts[-1] += text[: brace.start()]
        text = text[brace.end() :]
        if brace[0] == "{":
            end = _end_of_expression(text)
            parts += [text[:end], ""]
            text = text[end + 1 :]
        else:
            parts[-1] += brace[0][0]
    parts[-1] += text
    return parts


def _end_of_expression(text: str) -> int:
    """Rune's lexer finds the closing brace, since a string or a comment may hold others."""
    tokens, depth = tokenize(text), 0
    for token, start in zip(tokens.kinds, tokens.starts, strict=True):
        depth += (token in ("{", "#{")) - (token == "}")
        if depth < 0:
            return start
    raise ImageError(ErrorCode.INVALID_ARGUMENT, "the log message has a `{` that is not closed")
