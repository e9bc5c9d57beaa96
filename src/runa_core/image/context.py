"""One invocation's transaction, which Rune code knows as `ctx`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from runa_core.image.effects import Address, Effect, Message, MessageKind, Spawn, Timer
from runa_core.image.errors import ErrorCode, ImageError
from runa_core.image.logs import MAX_LOG_CHARACTERS, LogLevel, shortened
from runa_core.image.portable.drafts import thaw
from runa_core.image.portable.freezing import Freezer
from runa_core.image.portable.tree import Value, size_of
from runa_core.image.waits import MAX_WAITS, Arrival, Awaited, Wait
from runa_core.rune.vm.containers import ABSENT
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.futures import Future, wait_until
from runa_core.rune.vm.instances import NOTHING, Err, Some
from runa_core.rune.vm.invocation import Invocation, current
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import Boxed, RuneType, Show, blank

if TYPE_CHECKING:
    from runa_core.image.actor import Actor
    from runa_core.image.journal import Entry
    from runa_core.image.kernel import Kernel

MAX_EFFECTS = 100_000
MAX_OUTBOX_BYTES = 256 * 1024 * 1024
MAX_ANSWER_BYTES = 64 * 1024 * 1024
FIELDS = ("state", "me", "sender", "message_id")

_T = TypeVar("_T")


class ReturnedError(RuneError):
    """The function gave an `Err`, so its frames are gone."""


class Context(Freezer, Boxed):
    """Everything that the handler learns from outside passes through `answer` or `Awaited`."""

    __slots__ = (
        "_awaited",
        "_line",
        "actor",
        "answered",
        "blocked",
        "cursor",
        "draft",
        "entry",
        "invocation",
        "is_plain",
        "kernel",
        "lacks",
        "message",
        "outbox",
    )
    rune_type = RuneType("runa::Context")

    def __init__(self, kernel: Kernel, actor: Actor, entry: Entry) -> None:
        self.kernel = kernel
        self.actor = actor
        self.entry = entry
        self.outbox = entry.effects
        self.invocation = Invocation(_transaction, (), self)
        message = entry.message
        self.message: Any = None if message is None else thaw(message.value)
        self.cursor: int | None = None
        """In a replay, how many of the entry's answers have been used."""
        self.blocked = False
        self.is_plain = True
        """It has waited for nothing and left no line unfinished, so it needs no `release`."""
        self.lacks: tuple[Actor, int] | None = None
        """The mailbox for which the commit waits, and how much room it needs there."""
        self.allocated = self.unburned = self.answered = 0
        self.draft: Any = ABSENT
        self._awaited: Awaited | None = None
        self._line = ""

    def _read_state(self) -> Any:
        if self.draft is ABSENT:
            self.draft = thaw(self.entry.state)
        return self.draft

    @property
    def state(self) -> Any:
        return self._read_state()

    @state.setter
    def state(self, value: Any) -> None:
        self.draft = value

    @classmethod
    def field_reader(cls, name: str) -> Callable[[Any], Any]:
        return cls._read_state if name == "state" else super().field_reader(name)

    def get_field(self, name: str) -> Any:
        if name == "state":
            return self._read_state()
        entry = self.entry
        if name == "me":
            return entry.actor
        message = entry.message
        if name == "sender":
            return Some(message.sender) if message and message.sender else NOTHING
        if name == "message_id":
            return message.id if message else None
        raise RuneError(f"`ctx` has no field `{name}`; it has {', '.join(FIELDS)}")

    def set_field(self, name: str, value: Any) -> None:
        if name != "state":
            raise RuneError(f"`ctx.{name}` cannot be assigned to; only `ctx.state` can")
        self.draft = value

    def parts(self) -> Iterator[tuple[str, Any]]:
        return ((name, self.get_field(name)) for name in FIELDS)

    def debug(self, show: Show) -> str:
        return f"Context({self.entry.actor})"

    def invalidate(self) -> None:
        """The commit still needs it, so `drop(ctx)` does nothing."""

    def answer(self, ask_image: Callable[[], _T], harmless: bool = False) -> _T:
        """What the image says, or in a replay what it said. A refusal fails the invocation.

        A `harmless` question changes nothing in the image, so a sandbox may ask it too.
        """
        answer: Any
        if self.cursor is None:
            try:
                answer = ask_image()
            except ImageError as refusal:
                answer = ImageError(refusal.code, refusal.message)
            self.entry.add_answer(answer)
        else:
            answers = self.entry.answers
            if self.cursor >= len(answers) or type(answers[self.cursor]) is list:
                raise RuneError("the recording has no answer to this")
            answer = answers[self.cursor]
            self.cursor += 1
        if type(answer) is ImageError:
            raise RuneError(answer.message)
        return answer  # type: ignore[no-any-return]

    def next_message_id(self) -> int:
        """Rune code never sees it, so a replay borrows it from the effect that it repeats."""
        if self.cursor is None:
            kernel = self.kernel
            kernel.last_message = number = kernel.last_message + 1
            return number
        original = self.entry.effects[len(self.outbox) : len(self.outbox) + 1]
        return original[0].id if original and isinstance(original[0], Message) else 0

    def post(self, kind: MessageKind, to: Address, value: Value) -> None:
        """Buffer a message. The first of a live handler needs none of the general case's care."""
        entry, invocation, kernel = self.entry, self.invocation, self.kernel
        if self.outbox or self.cursor is not None or current() is not invocation:
            number, step = self.next_message_id(), self.step_now()
            self.add(Message(number, value, to, entry.actor, kind, entry.id, step))
            return
        message = blank(Message)
        message.id = kernel.last_message = kernel.last_message + 1
        message.value = value
        message.to = to
        message.sender = entry.actor
        message.kind = kind
        message.cause = entry.id
        message.step = invocation.count_steps()
        self.outbox.append(message)
        if kernel.hook is not None and kernel.hook.is_attentive:
            kernel.hook.effect(self.actor, self, message)

    def add(self, effect: Effect) -> None:
        outbox = self.outbox
        if len(outbox) >= MAX_EFFECTS or self.allocated > MAX_OUTBOX_BYTES:
            raise RuneError(
                f"a handler may buffer at most {MAX_EFFECTS:,} effects, "
                f"of {MAX_OUTBOX_BYTES >> 20} MiB in all"
            )
        outbox.append(effect)
        if self.cursor is not None or self.kernel.hook is not None:
            self.report(effect)

    def report(self, effect: Effect) -> None:
        shown = effect.message if type(effect) is Timer else effect
        if type(shown) is Message or type(shown) is Spawn:
            self.on_report(shown)

    def on_report(self, effect: Message | Spawn) -> None:
        if self.kernel.hook is not None:
            self.kernel.hook.effect(self.actor, self, effect)

    def check_writable(self) -> None:
        """Before anything that reaches outside the invocation."""

    def log(self, level: LogLevel, text: str) -> None:
        self.check_writable()
        if self.cursor is None:
            self.kernel.log(self.actor, level, text)

    def write(self, text: str) -> None:
        """What `print!` writes is logged once its line ends."""
        self.check_writable()
        line, self._line = self._line + text, ""
        if line.endswith("\n") or len(line) > MAX_LOG_CHARACTERS:
            self.log(LogLevel.INFO, line.removesuffix("\n"))
        else:
            self._line, self.is_plain = line, False

    def awaited(self) -> Awaited:
        if self._awaited is None:
            self._awaited, self.is_plain = Awaited(), False
        return self._awaited

    def waits(self) -> Iterable[Wait]:
        return self._awaited.waits.values() if self._awaited else ()

    def begin(
        self, start: Callable[[], Wait | ErrorCode], convert: Callable[[Arrival], Any]
    ) -> Future:
        """A future for what `start` begins. A replay begins nothing."""
        self.check_writable()
        awaited = self.awaited()
        number = awaited.count = awaited.count + 1
        if self.cursor is None:
            if len(awaited.waits) >= MAX_WAITS:
                self.entry.forget_answers()
                raise RuneError(f"a handler may wait for at most {MAX_WAITS:,} things at once")
            begun = start()
            if isinstance(begun, Wait):
                begun.attach(self, number)
            else:
                self.arrive(Arrival(number, False, begun.value))

        def result(depth: int) -> Any:
            wait_until(lambda: number in awaited.results)
            return convert(awaited.results.pop(number))

        return Future(result)

    def arrive(self, arrival: Arrival) -> None:
        self.awaited().arrivals.append(arrival)
        if self.blocked and self.lacks is None:
            self.blocked = False
            self.kernel.reconsider(self.actor)

    def show_arrivals(self) -> bool:
        """To an invocation that has blocked. False if there are none."""
        awaited = self.awaited()
        arrivals, awaited.arrivals = awaited.arrivals, []
        if arrivals:
            awaited.show(arrivals)
            self.entry.add_answer(arrivals)
            self.answered += sum(size_of(arrival.value) for arrival in arrivals)
            if self.answered > MAX_ANSWER_BYTES:
                self.entry.forget_answers()
        return bool(arrivals)

    def mailbox_in_the_way(self) -> Actor | None:
        return self.lacks[0] if self.lacks and self.lacks[0].room < self.lacks[1] else None

    def waiting_for(self) -> str | None:
        if not self.blocked:
            return None
        if self.lacks:
            return f"room in the mailbox of {self.lacks[0].label}"
        first, *others = [wait.describe() for wait in self.waits()] or ["nothing that can come"]
        return f"{first}, and {len(others)} more" if others else first

    def step_now(self) -> int:
        """The count of instructions, also when a debugger's evaluation is what is running."""
        invocation = self.invocation
        return invocation.count_steps() if current() is invocation else invocation.steps

    def release(self) -> None:
        """The invocation has ended, one way or another: nothing waits on its behalf any more."""
        if self._line:
            self.write("\n")
        if self._awaited is not None:
            for wait in list(self._awaited.waits.values()):
                wait.drop()
        if self.lacks is not None:
            waiters = self.lacks[0].waiters
            assert waiters is not None
            del waiters[self.actor]
            self.lacks = None


def _transaction() -> Value:
    """Run the entry's function, and give the new state."""
    context: Context = current().host  # type: ignore[assignment]
    entry = context.entry
    if entry.function == "handle":
        run = entry.behavior.code.handle.code  # type: ignore[union-attr]
        result = run(0, context, context.message)
    else:
        result = _run_other(context)
    if result is not None:
        _check_result(entry, result.wait(0) if type(result) is Future else result)
    if context.draft is ABSENT:
        return entry.state
    return context.freeze(context.draft, "ctx.state", entry.state)


def _run_other(context: Context) -> Any:
    name, code = context.entry.function, context.entry.code
    function = code.unit.entry() if name == "script" else code.unit.function(name)
    assert function
    return function.code(0) if name == "script" else function.code(0, context)


def _check_result(entry: Entry, result: Any) -> None:
    if type(result) is Err:
        reason = result.value.text if type(result.value) is Str else debug(result.value)
        script = entry.code.unit.entry() if entry.function == "script" else None
        who = script.name if script else entry.function
        raise ReturnedError(f"`{who}` returned an error: {shortened(reason)}")
