"""The time of day as clients see it: ISO 8601, in UTC, to the millisecond."""

from datetime import UTC, datetime, timedelta

from runa_core.errors import ErrorCode, quote
from runa_core.ops.errors import OpError

_EPOCH = datetime.fromtimestamp(0, UTC)


def iso_time(milliseconds: int) -> str:
    """Spell a time that is counted from 1970."""
    moment = _EPOCH + timedelta(milliseconds=milliseconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def milliseconds_of(text: str) -> int:
    """Read such a time. One that names no offset is in UTC."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise OpError(ErrorCode.INVALID_ARGUMENT, f"{quote(text)} is no time in ISO 8601") from None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)
