"""Why the image refuses an operation."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runa_core.rune.diagnostics import Diagnostic


class ErrorCode(StrEnum):
    """The stable codes of refusals, which clients may match on."""

    # The frame or the request
    MALFORMED_REQUEST = "malformed_request"
    UNSUPPORTED_VERSION = "unsupported_version"
    UNKNOWN_OPERATION = "unknown_operation"
    INVALID_ARGUMENT = "invalid_argument"
    INVALID_VALUE = "invalid_value"
    LIMIT_EXCEEDED = "limit_exceeded"
    # Actors
    UNKNOWN_ACTOR = "unknown_actor"
    INVALID_STATE = "invalid_state"
    EDIT_CONFLICT = "edit_conflict"
    MAILBOX_FULL = "mailbox_full"
    TIMEOUT = "timeout"
    FAILED = "failed"
    GONE = "gone"
    DEADLOCK = "deadlock"
    # Sources
    INVALID_PATH = "invalid_path"
    UNKNOWN_SOURCE = "unknown_source"
    UNKNOWN_REVISION = "unknown_revision"
    SOURCE_EXISTS = "source_exists"
    SOURCE_CONFLICT = "source_conflict"
    SOURCE_IN_USE = "source_in_use"
    COMPILE_ERROR = "compile_error"
    # Debugging
    UNKNOWN_SESSION = "unknown_session"
    STALE_HANDLE = "stale_handle"
    EVALUATION_FAILED = "evaluation_failed"
    READ_ONLY = "read_only"
    # The image itself
    STORAGE_ERROR = "storage_error"
    CANCELLED = "cancelled"
    INTERNAL_ERROR = "internal_error"
    # Raised by a client, never sent by a server
    CONNECTION_FAILED = "connection_failed"
    CONNECTION_CLOSED = "connection_closed"


class ImageError(Exception):
    """A refusal. The operation that raised it has changed nothing."""

    def __init__(
        self, code: ErrorCode, message: str, diagnostics: Sequence[Diagnostic] = ()
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.diagnostics = tuple(diagnostics)


def quote(text: str, limit: int = 80) -> str:
    """A user's text as it may stand in a message: short, on one line, without control codes."""
    return repr(text if len(text) <= limit else text[:limit] + "...")
