"""What a debugger's client sends and sees.

Lines and columns start at 1, columns count UTF-16 units, and an end is exclusive. An actor is named
by its reference. Frame ids and variable handles last until their actor moves, and never repeat.
"""

from typing import Literal

from attrs import Factory, frozen

BreakpointKind = Literal["line", "function", "instruction", "data", "event"]
Motion = Literal["continue", "into", "over", "out", "back", "reverse", "restart_frame"]
Granularity = Literal["line", "instruction"]
StepEnd = Literal["step", "breakpoint", "await", "completed", "failed", "budget"]
Purpose = Literal["watch", "hover", "clipboard", "console"]
EventKind = Literal["stopped", "continued", "output", "breakpoint", "source", "exited", "ended"]

EVENT_FILTERS = ("failure", "send", "receive", "spawn")


@frozen
class Location:
    """A span of one exact text. `path` is the source's name in the image."""

    source_id: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int


@frozen
class LoadedText:
    """`text` is left out of listings."""

    source_id: str
    path: str
    text: str | None = None


@frozen
class BreakpointSpec:
    """A line breakpoint has `line`; every other kind has `target`.

    The target is a function's name, an instruction's address, a state field as given by
    `debug_data_target`, or one of `EVENT_FILTERS`.
    """

    line: int = 0
    column: int | None = None
    target: str = ""
    condition: str | None = None
    hit_condition: str | None = None
    log_message: str | None = None


@frozen
class BreakpointStatus:
    id: int
    verified: bool
    message: str | None = None
    location: Location | None = None


@frozen
class Thread:
    """`number` is small, stays with the actor, and is never given to another."""

    number: int
    actor_ref: str
    name: str | None
    path: str
    status: str
    queued: int
    stopped: bool


@frozen
class Threads:
    threads: list[Thread]
    total: int


@frozen
class StackFrame:
    """A `label` is no frame, but the heading above a sender's frames or a note on what is cut."""

    id: int
    name: str
    kind: Literal["own", "sender", "label"]
    location: Location | None = None
    address: str | None = None
    can_restart: bool = False


@frozen
class Stack:
    frames: list[StackFrame]
    total: int


@frozen
class Variable:
    """A variable, a scope or the result of an expression. `handle` is 0 if it has no children."""

    name: str
    value: str
    type: str = ""
    handle: int = 0
    named: int = 0
    indexed: int = 0
    expression: str | None = None
    read_only: bool = False
    location: Location | None = None


@frozen
class Choice:
    """A completion, a target to step into, or a state field to watch."""

    label: str
    kind: str
    id: str = ""
    detail: str = ""
    location: Location | None = None


@frozen
class Instruction:
    """With no `location`, padding before or after the code."""

    address: str
    text: str
    function: str = ""
    location: Location | None = None


@frozen
class FailedFrame:
    name: str
    location: Location


@frozen
class FailureReport:
    """`frames` is innermost first."""

    message: str
    frames: list[FailedFrame]


@frozen
class DebugEvent:
    """All that a session is told. `docs/protocol-debug.md` gives the fields of each kind."""

    kind: EventKind
    thread: int = 0
    actor_ref: str | None = None
    reason: str = ""
    description: str = ""
    text: str = ""
    all_actors: bool = False
    hits: list[int] = Factory(list)
    location: Location | None = None
    breakpoint: BreakpointStatus | None = None
    source: LoadedText | None = None
    unfinished: bool = False


@frozen
class Execution:
    """Where an actor is, innermost frame first, with the text of every source that is named."""

    actor_ref: str
    incarnation: int
    status: str
    active: bool
    steps: int
    stop_reason: str | None
    awaiting: bool
    frames: list[StackFrame]
    truncated: bool
    sources: list[LoadedText]
    breakpoints: list[int]


@frozen
class StepResult:
    """`execution` is None if the step removed the actor."""

    reason: StepEnd
    error: str | None
    execution: Execution | None


@frozen
class TracedMessage:
    """One attempt at a message. `cause` is the entry whose handler sent it, at `sent_at`."""

    id: int
    message_id: str
    cause: int | None
    kind: str
    sender: str | None
    sender_name: str | None
    receiver: str
    receiver_name: str | None
    receiver_path: str
    preview: str
    outcome: Literal["running", "committed", "failed", "dropped"]
    failure: str | None
    sent_at: Location | None
    reply: str | None
    """A preview of what this handler answered to an ask."""


@frozen
class Trace:
    """`forgotten` counts the entries that the bounded journal no longer has."""

    messages: list[TracedMessage]
    truncated: bool
    forgotten: int


@frozen
class Explanation:
    """What last changed a part of the state. With no `turn`, `note` says why none is named."""

    path: str
    value: str
    before: str | None = None
    turn: int | None = None
    function: str | None = None
    location: Location | None = None
    messages: list[TracedMessage] = Factory(list)
    """That turn's message, then the one whose handler sent it, and so on."""
    note: str = ""

    def lines(self) -> list[str]:
        """The explanation in words."""
        if self.turn is None:
            return [f"{self.path} is {self.value}: {self.note}"]
        at = f" at {self.location.path}.rn:{self.location.line}" if self.location else ""
        change = f"{self.path} changed from {self.before} to {self.value}"
        lines = [f"{change}{at}, in turn {self.turn} (`{self.function}`)"]
        for message in self.messages:
            is_client = message.cause is None and message.sender is None
            sender = message.sender_name or message.sender or ("a client" if is_client else "?")
            sent = message.sent_at and f" at {message.sent_at.path}.rn:{message.sent_at.line}"
            lines.append(
                f"  {message.receiver_name or message.receiver} was handling "
                f"#{message.message_id} {message.preview}, from {sender}{sent or ''}"
            )
        return [*lines, self.note] if self.note else lines
