"""The one error that an operation can answer with."""

from typing import Any

from runa_core.errors import ErrorCode


class OpError(Exception):
    """A refusal. Programs match on `code`; `message` is for people; `data` is plain JSON."""

    def __init__(self, code: ErrorCode | str, message: str, data: dict[str, Any] | None = None):
        super().__init__(message)
        self.code = str(code)
        self.message = message
        self.data = data or {}

    def __reduce__(self) -> tuple[type["OpError"], tuple[str, str, dict[str, Any]]]:
        """So that it can come back from a worker process."""
        return type(self), (self.code, self.message, self.data)


def require_range(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise OpError(
            ErrorCode.INVALID_ARGUMENT, f"{name} must be from {least:,} to {most:,}, not {value}"
        )
