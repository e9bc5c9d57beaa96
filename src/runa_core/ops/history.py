"""Questions about the past: kept failures, recordings, and what changed a part of the state."""

from attrs import frozen

from runa_core.debug.model import Explanation
from runa_core.ops.messages import Request


@frozen
class KeptFailure:
    id: str
    time: str
    """In ISO 8601 and UTC."""
    actor_ref: str
    name: str | None
    path: str
    error: str
    location: str | None
    still_failed: bool


@frozen
class Failures:
    """Newest first."""

    failures: list[KeptFailure]


@frozen
class ListFailures(Request[Failures]):
    op = "list_failures"


@frozen
class Recorded:
    data: str
    """The bytes of a `.runa` file, in base64."""


@frozen
class Record(Request[Recorded]):
    op = "record"
    subject: str
    """An actor's reference or name, or the id of a message or of a failure."""


@frozen
class ExplainState(Request[Explanation]):
    op = "explain_state"
    actor_ref: str
    path: str
