"""The limits on what a spawn or a timer is given, be it by a handler or by a client."""

from runa_core.errors import ErrorCode, ImageError, quote

DEFAULT_MAILBOX = 64
MAX_MAILBOX = 1_000_000
MAX_NAME_CHARACTERS = 200
MAX_DELAY_MS = 100 * 365 * 24 * 3600 * 1000


def check_name(name: str) -> None:
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        problem = f"it must have 1 to {MAX_NAME_CHARACTERS} characters"
    elif name.startswith("@"):
        problem = "only a reference starts with @"
    elif not name.isprintable():
        problem = "it must be printable"
    else:
        return
    raise ImageError(ErrorCode.INVALID_ARGUMENT, f"{quote(name)} cannot name an actor: {problem}")


def check_capacity(capacity: int) -> None:
    if not 1 <= capacity <= MAX_MAILBOX:
        raise ImageError(
            ErrorCode.INVALID_ARGUMENT, f"a mailbox must hold from 1 to {MAX_MAILBOX:,} messages"
        )


def check_delay(ms: int) -> int:
    if not 0 <= ms <= MAX_DELAY_MS:
        raise ImageError(ErrorCode.INVALID_ARGUMENT, "a time must be from 0 ms to 100 years")
    return ms
