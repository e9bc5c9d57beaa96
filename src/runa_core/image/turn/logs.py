"""The levels and entries of an actor's log."""

from enum import StrEnum
from typing import NamedTuple

MAX_LOG_CHARACTERS = 16_384


class LogLevel(StrEnum):
    TRACE = "trace"
    DEBUG = "debug"
    INFO = "info"
    WARN = "warn"
    ERROR = "error"
    FATAL = "fatal"


SEVERITY = {level: rank for rank, level in enumerate(LogLevel)}


class LogEntry(NamedTuple):
    sequence: int
    """Rises across the whole image."""
    time: int
    """By the image's clock."""
    time_of_day: int
    actor: str
    """The text of its reference."""
    name: str | None
    level: LogLevel
    text: str


def shortened(text: str) -> str:
    if len(text) <= MAX_LOG_CHARACTERS:
        return text
    return f"{text[:MAX_LOG_CHARACTERS]}... ({len(text) - MAX_LOG_CHARACTERS:,} more characters)"
