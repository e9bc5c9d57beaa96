"""A turn is one run of a handler or a hook, written down as plain data.

It holds all that the run was given and all that it learnt from outside, so it can be run again,
here or in another process. Once it has ended, nothing changes it.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from attrs import define

from runa_core.image.code.bundle import Bundle
from runa_core.image.turn.effects import Effect, Message
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Value

MAX_ANSWERS = 1_000_000
MAX_ANSWER_BYTES = 64 * 1024 * 1024
"""A turn that is given more answers than this goes on, but cannot be replayed."""

FORGOTTEN = 0
"""Stands for the id of a turn that a recording leaves out."""

TurnFunction: TypeAlias = Literal["handle", "init", "upgrade", "shutdown", "script"]
TurnOutcome: TypeAlias = Literal["active", "committed", "failed", "abandoned"]
Question: TypeAlias = Literal[
    "now", "time", "random", "lookup", "timer", "spawn", "load", "look", "act"
]
"""What a turn can ask its image, and be answered at once. Only a test can `look` and `act`."""
Request: TypeAlias = Literal["ask", "sleep", "call", "run"]
"""What a turn can begin, and then await. Only a test can `run` the other actors."""


class Refusal(NamedTuple):
    """The answer to a question that the image refused. It fails the turn."""

    text: str


class Birth(NamedTuple):
    """The answer to a spawn. With no `bundle`, the name belongs to `ref` already."""

    ref: ActorRef
    bundle: Bundle | None = None
    is_successor: bool = False


class Answer(NamedTuple):
    """One call to the outside, with its result. A request's result comes later, as an arrival."""

    question: Question | Request
    arguments: tuple[Value, ...]
    result: Value | Refusal | Birth | Bundle = None


class Arrival(NamedTuple):
    """The end of the turn's request of that number. On an error, `value` is its text."""

    number: int
    ok: bool
    value: Value


class Wake(NamedTuple):
    """The end of an await: what had arrived, and when the turn went on."""

    arrivals: list[Arrival]
    steps: int
    """How many instructions it had begun."""
    latest: int
    """The id of the image's newest turn."""


@define
class Edit:
    """Rune text that a user ran in a frame. Every replay runs it again at the same moment."""

    steps: int
    effect: int | str | None
    """The message id or new reference at which the turn stood, if not before an instruction."""
    frame: int
    text: str
    fuel: int = 0
    """What it was given, so that one which was cut short is cut short again."""


@define(eq=False)
class Turn:
    """One attempt at one message, or one run of a hook."""

    id: int
    previous: int | None
    """The id of the same actor's turn before this one."""
    actor: ActorRef
    name: str | None
    incarnation: int
    path: str
    bundle: Bundle
    function: TurnFunction
    message: Message | None
    time: int
    state: Value
    """As it was before."""
    effects: list[Effect]
    answers: Sequence[Answer | Wake] = ()
    """In order, all that it learnt from outside."""
    answer_bytes: int = 0
    replayable: bool = True
    edits: Sequence[Edit] = ()
    outcome: TurnOutcome = "active"
    steps: int = 0
    state_after: Value = None
    error: str | None = None
    is_imported: bool = False
    """It was read from a recording, so it may not replay here as it ran there."""

    @property
    def label(self) -> str:
        return self.name or self.actor.text

    @property
    def test(self) -> str | None:
        """A script with a state runs the test function of that path, in place of its `main`."""
        return self.state if self.function == "script" and type(self.state) is str else None

    def add_answer(self, answer: Answer | Wake, size: int = 0) -> None:
        self.answer_bytes += size
        if len(self.answers) >= MAX_ANSWERS or self.answer_bytes > MAX_ANSWER_BYTES:
            self.forget_answers()
        elif type(self.answers) is list:
            self.answers.append(answer)
        elif self.replayable:
            self.answers = [answer]

    def forget_answers(self) -> None:
        self.replayable, self.answers, self.answer_bytes = False, (), 0
