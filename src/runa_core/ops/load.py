"""Measuring what keeps an image busy: which actors, and which lines."""

from attrs import frozen

from runa_core.ops.actors import MAX_PAGE, Status
from runa_core.ops.messages import Request


@frozen
class ActorLoad:
    actor_ref: str
    name: str | None
    behavior_path: str
    status: Status
    messages: int
    instructions: int
    mailbox: int
    state_bytes: int
    failures: int
    waiting_for: str | None


@frozen
class Load:
    actors: list[ActorLoad]
    actor_count: int
    duration_ms: int
    messages: int
    instructions: int


@frozen
class GetLoad(Request[Load]):
    op = "get_load"
    duration_ms: int = 1000
    limit: int = MAX_PAGE


@frozen
class ProfiledLine:
    function: str
    file: str
    line: int


@frozen
class ProfiledStack:
    lines: list[int]
    instructions: int


@frozen
class Profile:
    lines: list[ProfiledLine]
    stacks: list[ProfiledStack]
    turns: int
    left_out: int


@frozen
class GetProfile(Request[Profile]):
    op = "get_profile"
    actor_ref: str | None = None
