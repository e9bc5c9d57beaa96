"""An error or a warning as data: its place, its message, and the edits that would mend it."""

from enum import IntEnum
from typing import NamedTuple

from runa_core.rune.source import SourceFile, Span


class Severity(IntEnum):
    """Numbered as in the Language Server Protocol."""

    ERROR = 1
    WARNING = 2


class Edit(NamedTuple):
    span: Span
    text: str


class Fix(NamedTuple):
    """A change to the diagnostic's own file that makes it go away."""

    title: str
    edits: tuple[Edit, ...]


class Related(NamedTuple):
    source: SourceFile
    span: Span
    message: str


class Diagnostic(NamedTuple):
    severity: Severity
    code: str
    message: str
    """One line that stands on its own, with the suggestion if there is one."""
    source: SourceFile
    span: Span
    related: tuple[Related, ...] = ()
    fixes: tuple[Fix, ...] = ()

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR
