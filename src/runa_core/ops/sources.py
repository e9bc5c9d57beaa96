"""Operations on working sources and their history."""

from typing import Literal

from attrs import frozen

from runa_core.ops.messages import Done, Request


@frozen
class SourceInfo:
    path: str
    source_id: str
    size: int


@frozen
class SourceList:
    sources: list[SourceInfo]


@frozen
class ListSources(Request[SourceList]):
    op = "list_sources"


@frozen
class SourceText:
    path: str
    source_id: str
    text: str


@frozen
class ReadSource(Request[SourceText]):
    op = "read_source"
    path: str
    revision: str | None = None


@frozen
class WriteSource(Request[SourceInfo]):
    op = "write_source"
    path: str
    text: str
    expected_source_id: str | None = None


@frozen
class ChangedLine:
    line: int
    text: str


@frozen
class Revision:
    revision: str
    source_id: str
    committed_at: str | None
    first_change: ChangedLine | None
    """The first line that differs from the revision before."""


@frozen
class CommitSource(Request[Revision]):
    op = "commit_source"
    path: str


@frozen
class History:
    revisions: list[Revision]


@frozen
class SourceHistory(Request[History]):
    op = "source_history"
    path: str


@frozen
class RollbackSource(Request[SourceInfo]):
    op = "rollback_source"
    path: str
    revision: str
    expected_source_id: str | None = None


@frozen
class RenameSource(Request[SourceInfo]):
    op = "rename_source"
    path: str
    new_path: str
    update_actors: bool = False


@frozen
class DeleteSource(Request[Done]):
    op = "delete_source"
    path: str


@frozen
class Position:
    """Zero-based; `character` counts UTF-16 code units."""

    line: int
    character: int


@frozen
class Range:
    start: Position
    end: Position


@frozen
class Problem:
    severity: Literal["error", "warning"]
    code: str
    message: str
    range: Range


@frozen
class Validation:
    diagnostics: list[Problem]


@frozen
class ValidateSource(Request[Validation]):
    op = "validate_source"
    text: str
    path: str | None = None
