"""Running a turn again from its record, with its effects muted."""

from collections.abc import Callable

from runa_core.errors import ErrorCode, ImageError
from runa_core.image.code.compiler import Code
from runa_core.image.turn.context import Context
from runa_core.image.turn.effects import Effect, Message, describe_value
from runa_core.image.turn.logs import LogLevel
from runa_core.image.turn.turn import Answer, Question, Request, Turn
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import UNLIMITED, Outcome
from runa_core.values.tree import Value, same


class Replay:
    """Stands in for the outside of a turn, and gives it the answers that it got the first time.

    `code` need not be what the turn ran. A call that the record lacks fails the replay.
    """

    def __init__(self, turn: Turn, code: Code) -> None:
        if not turn.replayable:
            raise ImageError(
                ErrorCode.INVALID_STATE, "this turn was too long for the journal to record"
            )
        self.turn = turn
        self.outbox: list[Effect] = []
        self.context = Context(turn, code, self, self.outbox, self._borrow_message_id)
        self.invocation = self.context.invocation
        self.effect_listeners: list[Callable[[Context, Effect], None]] = []
        self.cursor = 0
        """How many of the turn's answers have been used."""
        self.departure: str | None = None
        """The call that it made instead of the recorded one, if it did."""

    def run(self, budget: int = UNLIMITED) -> Outcome:
        """Like `Invocation.run`, but it waits only where the record has no more arrivals."""
        invocation = self.invocation
        limit = invocation.steps + invocation.burned + budget
        while invocation.outcome is not Outcome.WAITING or self._show_recorded():
            outcome = invocation.run(max(limit - invocation.steps - invocation.burned, 1))
            if outcome is not Outcome.WAITING:
                return outcome
        return Outcome.WAITING

    def close(self) -> None:
        if self.context.outside is self:  # unless an image has adopted it
            self.invocation.cancel()

    def _show_recorded(self) -> bool:
        recorded = self.turn.answers[self.cursor : self.cursor + 1]
        if not recorded or isinstance(recorded[0], Answer) or not self.context.requests:
            return False
        self.context.show(recorded[0].arrivals)
        self.cursor += 1
        return True

    def _borrow_message_id(self) -> int:
        """Rune code never sees the id, so it is taken from the effect that is being repeated."""
        original = self.turn.effects[len(self.outbox) : len(self.outbox) + 1]
        return original[0].id if original and isinstance(original[0], Message) else 0

    def answer(
        self, context: Context, question: Question | Request, arguments: tuple[Value, ...]
    ) -> object:
        recorded = next(iter(self.turn.answers[self.cursor : self.cursor + 1]), None)
        if (
            isinstance(recorded, Answer)
            and (recorded.question, len(recorded.arguments)) == (question, len(arguments))
            and all(map(same, recorded.arguments, arguments))
        ):
            self.cursor += 1
            return recorded.result
        made = describe_call(question, arguments)
        was = describe_call(*recorded[:2]) if isinstance(recorded, Answer) else "no call"
        self.departure = f"it calls {made} where the recording has {was}"
        raise RuneError(self.departure)

    def begin(
        self, context: Context, request: Request, arguments: tuple[Value, ...], ask: Message | None
    ) -> None:
        self.answer(context, request, arguments)

    def write(self, context: Context, text: str) -> None:
        context.finished_line(text)

    def log(self, context: Context, level: LogLevel, text: str) -> None:
        pass


def describe_call(question: Question | Request, arguments: tuple[Value, ...]) -> str:
    name = {"timer": "ctx.send_after", "load": "ctx.switch"}.get(question, f"ctx.{question}")
    if question == "call":
        name, arguments = "::".join(map(str, arguments[:2])), arguments[2:]
    elif question in ("look", "act", "run") and arguments:
        name, arguments = f"image.{arguments[0]!s}", arguments[1:]
    return f"`{name}({', '.join(map(describe_value, arguments))})`"
