"""A running turn's transaction, which Rune code knows as `ctx`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from runa_core.image.code.compiler import Code
from runa_core.image.turn.effects import Effect, Message, Names
from runa_core.image.turn.limits import MAX_DELAY_MS
from runa_core.image.turn.logs import MAX_LOG_CHARACTERS, LogLevel, shortened
from runa_core.image.turn.test_image import run_test
from runa_core.image.turn.turn import Arrival, Question, Refusal, Request, Turn
from runa_core.rune.vm import types as rune
from runa_core.rune.vm.containers import ABSENT
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.futures import Future, wait_until
from runa_core.rune.vm.instances import NOTHING, Err, Some
from runa_core.rune.vm.invocation import Invocation, current
from runa_core.rune.vm.limits import I64_MAX
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import Boxed, RuneType, Show
from runa_core.values.freezing import Freezer
from runa_core.values.tree import Value

MAX_EFFECTS = 100_000
MAX_OUTBOX_BYTES = 256 * 1024 * 1024
_MILLISECOND = 1_000_000
FIELDS = ("state", "me", "sender", "message_id")


class ReturnedError(RuneError):
    """The function gave an `Err`, so its frames are gone."""


class Outside(Protocol):
    """Everything beyond a turn: a live image, the record of an earlier run, or a sandbox."""

    @property
    def effect_listeners(self) -> Sequence[Callable[[Context, Effect], None]]:
        """Each is called inside the turn when that makes an effect, and may suspend it there."""

    def answer(self, context: Context, question: Question, arguments: tuple[Value, ...]) -> object:
        """Give the answer to a question, or a `Refusal`."""

    def begin(
        self, context: Context, request: Request, arguments: tuple[Value, ...], ask: Message | None
    ) -> None:
        """Start the request numbered `context.requests`."""

    def write(self, context: Context, text: str) -> None:
        """Take what `print!` produces, which may be part of a line."""

    def log(self, context: Context, level: LogLevel, text: str) -> None: ...


class Context(Boxed):
    """Runs a turn's function on drafts, and buffers its effects in `outbox` for the commit.

    All that the function learns from beyond its message and its state comes through `outside`.
    """

    __slots__ = (
        "_names",
        "arrived",
        "code",
        "draft",
        "freezer",
        "invocation",
        "line",
        "message",
        "next_message_id",
        "outbox",
        "outside",
        "requests",
        "turn",
    )
    rune_type = RuneType("runa::Context")

    def __init__(
        self,
        turn: Turn,
        code: Code,
        outside: Outside,
        outbox: list[Effect],
        next_message_id: Callable[[], int],
    ) -> None:
        self.turn = turn
        self.code = code
        self.outside = outside
        self.outbox = outbox
        self.next_message_id = next_message_id
        self.invocation = Invocation(_transaction, (), self)
        self.freezer = Freezer()
        message = turn.message
        self.message: rune.Value = None if message is None else code.thaw(message.value)
        self.draft: rune.Value = ABSENT
        self.requests = 0
        """How many it has begun. They are numbered from 1."""
        self.arrived: dict[int, Arrival] | None = None
        """The ends of requests that it has been shown, and has not yet taken."""
        self._names: Names | None = None
        self.line = ""
        """What `print!` has written since the last line ended."""

    def _read_state(self) -> rune.Value:
        if self.draft is ABSENT:
            self.draft = self.code.thaw(self.turn.state)
        return self.draft

    @property
    def state(self) -> rune.Value:
        return self._read_state()

    @state.setter
    def state(self, value: rune.Value) -> None:
        self.draft = value

    @classmethod
    def field_reader(cls, name: str) -> Callable[[Any], rune.Value]:
        return cls._read_state if name == "state" else super().field_reader(name)

    def get_field(self, name: str) -> rune.Value:
        if name == "state":
            return self._read_state()
        if name == "me":
            return self.turn.actor
        message = self.turn.message
        if name == "sender":
            return Some(message.sender) if message and message.sender else NOTHING
        if name == "message_id":
            return message.id if message else None
        raise RuneError(f"`ctx` has no field `{name}`; it has {', '.join(FIELDS)}")

    def set_field(self, name: str, value: rune.Value) -> None:
        if name != "state":
            raise RuneError(f"`ctx.{name}` cannot be assigned to; only `ctx.state` can")
        self.draft = value

    def parts(self) -> Iterator[tuple[str, rune.Value]]:
        return ((name, self.get_field(name)) for name in FIELDS)

    def debug(self, show: Show) -> str:
        return f"Context({show(self.turn.actor)})"

    def invalidate(self) -> None:
        """The commit still needs it, so `drop(ctx)` does nothing."""

    def write(self, text: str) -> None:
        self.outside.write(self, text)

    def seed(self) -> int:
        """With `now` and `sleep_until`, this makes a turn the `World` of `rand` and `time`."""
        return int(self.answer("random", I64_MAX))

    def now(self) -> int:
        return int(self.answer("now")) * _MILLISECOND

    def sleep_until(self, time: int) -> None:
        if (delay := -((self.now() - time) // _MILLISECOND)) > 0:
            self.begin("sleep", (min(delay, MAX_DELAY_MS),), lambda arrival: None).wait(0)

    def answer(self, question: Question, *arguments: Value) -> Any:
        """Ask the outside. A refusal fails the turn."""
        answer = self.outside.answer(self, question, arguments)
        if type(answer) is Refusal:
            raise RuneError(answer.text)
        return answer

    def add(self, effect: Effect) -> None:
        outbox = self.outbox
        if len(outbox) >= MAX_EFFECTS or self.freezer.allocated > MAX_OUTBOX_BYTES:
            raise RuneError(
                f"a handler may buffer at most {MAX_EFFECTS:,} effects, "
                f"of {MAX_OUTBOX_BYTES >> 20} MiB in all"
            )
        outbox.append(effect)
        for hear in self.outside.effect_listeners:
            hear(self, effect)

    def names(self) -> Names:
        self._names = self._names or Names()
        self._names.catch_up(self.outbox)
        return self._names

    def begin(
        self,
        request: Request,
        arguments: tuple[Value, ...],
        convert: Callable[[Arrival], rune.Value],
        ask: Message | None = None,
    ) -> Future:
        """Start a request, and give the future of its converted arrival."""
        number = self.requests = self.requests + 1
        arrived = self.arrived = {} if self.arrived is None else self.arrived
        self.outside.begin(self, request, arguments, ask)

        def result(depth: int) -> rune.Value:
            wait_until(lambda: number in arrived, number)
            return convert(arrived.pop(number))

        return Future(result)

    def show(self, arrivals: list[Arrival]) -> None:
        """Let the turn see that requests have ended. Call this only while it is blocked.

        The turn records what it was shown each time, so a `select` goes the same way in a replay.
        """
        assert self.arrived is not None
        wakeups = self.invocation.wakeups
        for arrival in arrivals:
            self.arrived[arrival.number] = arrival
            if wakeups is not None:
                wakeups.wake(arrival.number)

    def steps_now(self) -> int:
        """The count of instructions, also when a debugger's evaluation is what is running."""
        invocation = self.invocation
        return invocation.count_steps() if current() is invocation else invocation.steps

    def finished_line(self, text: str) -> str | None:
        """Add printed text to `line`, and give that once it has ended or grown too long."""
        line, self.line = self.line + text, ""
        if line.endswith("\n") or len(line) > MAX_LOG_CHARACTERS:
            return line.removesuffix("\n")
        self.line = line
        return None


def _transaction() -> Value:
    """Run the turn's function, and give the new state."""
    context: Context = current().host  # type: ignore[assignment]
    turn, handle = context.turn, context.code.handle
    if turn.function == "handle" and handle is not None:
        result = handle.code(0, context, context.message)
    else:
        result = _run_other(context)
    if result is not None:
        _check_result(context, result.wait(0) if type(result) is Future else result)
    if context.draft is ABSENT:
        return turn.state
    return context.freezer.freeze(context.draft, "ctx.state", turn.state)


def _run_other(context: Context) -> rune.Value:
    name, code = context.turn.function, context.code
    if (test := context.turn.test) is not None:
        if objection := run_test(code.unit, test, context.answer):
            raise ReturnedError(objection)
        return None
    function = code.unit.entry() if name == "script" else code.unit.function(name)
    if function is None:
        raise RuneError(code.problem or f"the code has no `{name}`")
    return function.code(0) if name == "script" else function.code(0, context)


def _check_result(context: Context, result: rune.Value) -> None:
    if type(result) is Err:
        reason = result.value.text if type(result.value) is Str else debug(result.value)
        function = context.turn.function
        script = context.code.unit.entry() if function == "script" else None
        who = script.name if script else function
        raise ReturnedError(f"`{who}` returned an error: {shortened(reason)}")
