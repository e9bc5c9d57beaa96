"""Operations on actors: making them, talking to them, looking at them, and their lifecycle."""

from typing import Literal, TypeAlias

from attrs import frozen

from runa_core.ops.messages import Done, Request, Value

Status: TypeAlias = Literal["idle", "running", "suspended", "paused", "failed"]
LogLevel: TypeAlias = Literal["trace", "debug", "info", "warn", "error", "fatal"]

MAX_PAGE = 1000


@frozen
class Spawned:
    actor_ref: str
    created: bool


@frozen
class SpawnActor(Request[Spawned]):
    op = "spawn_actor"
    path: str
    state: Value = None
    name: str | None = None
    mailbox: int = 64


@frozen
class Sent:
    message_id: str
    queued: bool = True


@frozen
class SendMessage(Request[Sent]):
    op = "send_message"
    actor_ref: str
    message: Value
    key: str | None = None


@frozen
class Reply:
    value: Value


@frozen
class AskActor(Request[Reply]):
    op = "ask_actor"
    actor_ref: str
    message: Value
    timeout_ms: int = 5000


@frozen
class FailureSite:
    """A span of a loaded text, in code points."""

    path: str
    source_id: str
    start: int
    end: int


@frozen
class ActorSummary:
    """What can be said of an actor in constant time and space."""

    actor_ref: str
    name: str | None
    status: Status
    incarnation: int
    behavior_path: str
    implementation_id: str
    pending_path: str | None
    temporary_behavior: bool
    stale: bool
    queued_count: int
    reserved_count: int
    failure: str | None
    failed_at: FailureSite | None
    waiting_for: str | None


@frozen
class ActorList:
    actors: list[ActorSummary]
    total: int


@frozen
class ListActors(Request[ActorList]):
    op = "list_actors"
    offset: int = 0
    limit: int = MAX_PAGE
    path: str | None = None
    status: Status | None = None
    search: str | None = None


@frozen
class Telemetry:
    """How far the active invocation has come."""

    function: str
    steps: int
    waiting_for: str | None


@frozen
class ActorSnapshot(ActorSummary):
    state: Value
    reserved: list[Value]
    queued: list[Value]
    mailbox_capacity: int
    log_level: LogLevel
    stopping: bool
    editable: bool
    handled: int
    failure_location: str | None
    execution: Telemetry | None
    state_id: str | None
    mailbox_id: str | None
    read_only: str | None


@frozen
class InspectActor(Request[ActorSnapshot]):
    op = "inspect_actor"
    actor_ref: str


@frozen
class PauseActor(Request[Done]):
    op = "pause_actor"
    actor_ref: str


@frozen
class ResumeActor(Request[Done]):
    op = "resume_actor"
    actor_ref: str


@frozen
class StopActor(Request[Done]):
    op = "stop_actor"
    actor_ref: str


@frozen
class KillActor(Request[Done]):
    op = "kill_actor"
    actor_ref: str


@frozen
class Killed:
    count: int


@frozen
class KillAllActors(Request[Killed]):
    op = "kill_all_actors"


@frozen
class RestartActor(Request[Done]):
    op = "restart_actor"
    actor_ref: str


@frozen
class SkipMessage(Request[Done]):
    op = "skip_message"
    actor_ref: str


@frozen
class SetState(Request[Done]):
    op = "set_state"
    actor_ref: str
    state: Value
    expected_state_id: str | None = None


@frozen
class SetMailbox(Request[Done]):
    op = "set_mailbox"
    actor_ref: str
    reserved: list[Value]
    queued: list[Value]
    expected_mailbox_id: str | None = None


@frozen
class SetLogLevel(Request[Done]):
    op = "set_log_level"
    actor_ref: str
    level: LogLevel


@frozen
class DeadLetter:
    message_id: str
    time: str
    to: str
    name: str | None
    sender: str | None
    kind: str
    reason: str
    message: Value


@frozen
class DeadLetterList:
    letters: list[DeadLetter]
    total: int
    dropped: int


@frozen
class ListDeadLetters(Request[DeadLetterList]):
    op = "list_dead_letters"
    offset: int = 0
    limit: int = MAX_PAGE


@frozen
class Resent:
    actor_ref: str


@frozen
class ResendDeadLetter(Request[Resent]):
    op = "resend_dead_letter"
    message_id: str
    actor_ref: str | None = None
