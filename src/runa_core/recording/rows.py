"""The JSON inside a recording of format 1. Changing a row here changes the format.

A row names a turn by its position in `turns`, from 1, and by 0 if it is not there. It names a value
by its position in `values`, a table of `runa_core.values.stored`, and a bundle or a text by theirs.
"""

from typing import Any, Literal

from attrs import Factory, frozen

from runa_core.image.code.hosts import HostFunction
from runa_core.image.turn.effects import MessageKind
from runa_core.image.turn.turn import Edit, Question, Request, TurnFunction, TurnOutcome


@frozen
class HostRow:
    name: str
    functions: list[HostFunction]
    doc: str = ""


@frozen
class BundleRow:
    sources: list[tuple[str, int]]
    """Each path with its text, the root first."""
    hosts: list[HostRow]


@frozen
class MessageRow:
    id: int
    value: int
    to: int
    kind: MessageKind
    sender: str | None = None
    cause: int | None = None
    step: int = 0


@frozen
class EffectRow:
    """Only the fields that its kind has are written."""

    kind: Literal[
        "message",
        "timer",
        "cancel",
        "spawn",
        "switch",
        "stop",
        "monitor",
        "restart",
        "skip",
        "kill",
    ]
    message: MessageRow | None = None
    number: int = 0
    """A timer's delay, a cancelled timer's id, or a new actor's capacity."""
    target: int = 0
    state: int = 0
    path: str = ""
    bundle: int = 0
    name: str | None = None
    is_successor: bool = False


@frozen
class AnswerRow:
    """A call to the outside with its result, or else the arrivals that one wake showed."""

    question: Literal[Question, Request, "wake"]
    arguments: list[int] = Factory(list)
    result: int = 0
    refusal: str | None = None
    bundle: int | None = None
    is_successor: bool = False
    arrivals: list[tuple[int, bool, int]] = Factory(list)
    steps: int = 0
    latest: int = 0
    """The last of the recording's turns that had begun before the wake."""


@frozen
class TurnRow:
    actor: str
    incarnation: int
    path: str
    bundle: int
    function: TurnFunction
    time: int
    state: int
    outcome: TurnOutcome
    steps: int
    state_after: int
    previous: int | None = None
    name: str | None = None
    message: MessageRow | None = None
    effects: list[EffectRow] = Factory(list)
    answers: list[AnswerRow] = Factory(list)
    replayable: bool = True
    edits: list[Edit] = Factory(list)
    error: str | None = None


@frozen
class Contents:
    runa: str
    """The version of Runa that ran the turns."""
    time: int
    focus: int
    texts: list[str]
    bundles: list[BundleRow]
    values: list[Any]
    turns: list[TurnRow]
