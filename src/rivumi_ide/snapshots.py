"""The two snapshots as values: normalised, ordered and fingerprinted."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Self

from attrs import asdict, field, frozen

MAX_DIAGNOSTICS = 200
MAX_DIAGNOSTICS_BYTES = 256 * 1024
MAX_OPEN_FILES = 32
MAX_OPEN_FILES_BYTES = 128 * 1024
MAX_PATH_CHARS = 512
MAX_URI_CHARS = 1_024
MAX_MESSAGE_CHARS = 2_000
MAX_LABEL_CHARS = 128  # a diagnostic's source or code


class Severity(IntEnum):
    ERROR = 1
    WARNING = 2
    INFORMATION = 3
    HINT = 4

    @property
    def word(self) -> str:
        return self.name.lower()


@frozen(order=True)
class Position:
    """Zero-based, as in LSP."""

    line: int
    character: int


@frozen(order=True)
class Range:
    start: Position
    end: Position


@frozen
class Diagnostic:
    """One problem that a source found in one file of the project."""

    path: str
    range: Range
    message: str
    severity: Severity = Severity.ERROR
    source: str = "lsp"
    code: int | str | None = None
    checked_at: float | None = field(default=None, eq=False)
    """When the file's text was diagnosed, in milliseconds since the epoch; 0 for unsaved text."""
    stale: bool = field(default=False, eq=False)

    def to_json(self) -> dict[str, object]:
        """Only the fields that every Rivumi loader accepts."""
        item = {
            "path": self.path,
            "range": asdict(self.range),
            "severity": int(self.severity),
            "message": self.message,
            "source": self.source,
        }
        return item if self.code is None else {**item, "code": self.code}


@frozen
class Check:
    """A source that had diagnostics for a file has checked it again, and found none."""

    path: str
    source: str
    at: float
    """0 until it has."""


@frozen
class DiagnosticsSnapshot:
    """Distinct diagnostics, errors first, and a count of those that a writer had no room for."""

    diagnostics: tuple[Diagnostic, ...] = ()
    omitted: Mapping[Severity, int] = field(factory=dict)
    checked: tuple[Check, ...] = ()

    @classmethod
    def of(
        cls,
        diagnostics: Iterable[Diagnostic],
        omitted: Mapping[Severity, int] | None = None,
        checked: Iterable[Check] = (),
    ) -> Self:
        """Order the diagnostics, keeping the most recently checked of any duplicates."""
        newest_first = sorted(diagnostics, key=lambda item: -(item.checked_at or 0))
        checks: dict[tuple[str, str], Check] = {}
        for check in sorted(checked, key=lambda check: -check.at):
            checks.setdefault((check.path, check.source), check)
        ordered = tuple(sorted(dict.fromkeys(newest_first), key=_rank))
        return cls(ordered, +Counter(omitted), tuple(checks.values())[:MAX_DIAGNOSTICS])

    @property
    def totals(self) -> Counter[Severity]:
        return Counter(item.severity for item in self.diagnostics) + Counter(self.omitted)

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(item.path for item in self.diagnostics))

    @property
    def fingerprint(self) -> str:
        items = [(item.to_json(), item.stale) for item in self.diagnostics]
        return _digest([items, sorted(self.omitted.items())])


@frozen
class OpenFile:
    path: str
    active: bool = False
    cursor: Position | None = None
    selection: Range | None = None


@frozen
class OpenFilesSnapshot:
    """Distinct open files, the active one first."""

    files: tuple[OpenFile, ...] = ()

    @classmethod
    def of(cls, files: Iterable[OpenFile]) -> Self:
        return cls(tuple(sorted(set(files), key=lambda f: (not f.active, f.path, repr(f)))))

    @property
    def fingerprint(self) -> str:
        return _digest([asdict(file) for file in self.files])


def _rank(item: Diagnostic) -> tuple[Severity, str, Range, str, str, str]:
    return item.severity, item.path, item.range, item.message, item.source, repr(item.code)


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
