"""The outside of a test's turn: it carries out what the test asks of its `image`."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import define

from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Ask, Behavior, Context, Effect, Image, LogLevel, Message
from runa_core.image.actors.asks import obstacle, refusal
from runa_core.image.operations.looking import describe, look
from runa_core.image.turn.turn import Answer, Arrival, Question, Refusal, Request
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import current
from runa_core.testing.network import Faults, Network
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Value

ASK_TIMEOUT_MS = 5_000
RUNS_WITH_FAULTS = 100


@define(eq=False)
class Goal:
    """What the test waits for while its actors run."""

    method: str
    until: int = 0
    """How far the clock may move."""
    ticks: int = 0
    """How many have not begun."""
    ask: Ask | None = None
    blocker: None = None

    def describe(self) -> str:
        return self.ask.describe() if self.ask else f"the end of image.{self.method}"

    def drop(self) -> None:
        pass


class Rig:
    """Answers `look`, `act` and `run`. All else goes the way of any other turn's."""

    def __init__(
        self, image: Image, test: Actor, network: Network, draw: Callable[[int], int]
    ) -> None:
        self._image, self._parts, self._gateway = image, image.parts, image.parts.gateway
        self._test, self._network, self._draw = test, network, draw
        self._request: int | None = None
        self._is_used = False
        self._asked_runs: int | None = None
        self._installed: list[Behavior] = []
        """The code that the test has given to actors."""
        self.goal = Goal("settle")
        self.has_invariants = False
        self.has_faults = False

    @property
    def is_waiting(self) -> bool:
        return self._request is not None

    @property
    def wanted_runs(self) -> int | None:
        """How many runs the test itself has asked for."""
        return self._asked_runs or (RUNS_WITH_FAULTS if self.has_faults else None)

    def refused_upgrade(self, actor: Actor) -> str | None:
        """Why the actor has not kept code that the test gave it, as `runa reload` would say."""
        if actor.refused and any(actor.refused[0] is each for each in self._installed):
            return f"`upgrade` failed in {describe(actor)}: {actor.refused[1]}"
        return None

    def wake(self, ok: bool, value: Value) -> None:
        """End the test's wait."""
        assert self._request is not None
        self._parts.waits.arrive(self._test, Arrival(self._request, ok, value))
        self._request = None

    @property
    def effect_listeners(self) -> Sequence[Callable[[Context, Effect], None]]:
        return self._gateway.effect_listeners

    def write(self, context: Context, text: str) -> None:
        self._gateway.write(context, text)

    def log(self, context: Context, level: LogLevel, text: str) -> None:
        self._gateway.log(context, level, text)

    def answer(self, context: Context, question: Question, arguments: tuple[Any, ...]) -> object:
        if question not in ("look", "act"):
            return self._gateway.answer(context, question, arguments)
        result: Value | Refusal
        try:
            if question == "look":
                result = look(self._parts, *arguments)
            else:
                result = self._act(context, *arguments)
        except ImageError as error:
            result = Refusal(error.message)
        self._is_used = True
        context.turn.add_answer(Answer(question, arguments, result))
        return result

    def _act(self, context: Context, method: str, *arguments: Any) -> Value:
        image, network = self._image, self._network
        match method:
            case "spawn":
                path, state, name, capacity = arguments
                return image.control.spawn(path, state, name=name, mailbox=capacity).ref
            case "send":
                self._send(_last_message(context))
            case "stop" | "kill" | "restart" | "skip":
                getattr(image.control, method)(self._other(arguments[0]))
            case "reload" | "switch":
                actor = self._other(arguments[0])
                if method == "reload":
                    image.code.reload(actor)
                else:
                    image.code.become(actor, arguments[1])
                self._installed.append(actor.pending or actor.behavior)
            case "explore" if self._is_used:
                raise ImageError(
                    ErrorCode.INVALID_STATE, "`image.explore` must be the first call on `image`"
                )
            case "explore":
                self._asked_runs = arguments[0]
            case "invariant":
                self.has_invariants = True
            case "random":
                return self._draw(arguments[0])
            case "faults":
                network.faults = Faults(*arguments)
                self.has_faults |= any(arguments)
            case "partition":
                network.partition(*([*map(self._other, side)] for side in arguments))
            case "heal":
                network.heal()
        return None

    def _other(self, address: str | ActorRef) -> Actor:
        actor = self._image.actor(address)
        if actor is self._test:
            raise ImageError(ErrorCode.INVALID_ARGUMENT, f"{actor.label} is the test itself")
        return actor

    def _send(self, message: Message) -> None:
        if str(message.to) not in self._parts.asks.by_address:  # or else it is a reply
            actor = self._other(message.to)
            if actor.room < 1:
                raise refusal(ErrorCode.MAILBOX_FULL, actor)
        self._parts.post.deliver(message)

    def begin(
        self, context: Context, request: Request, arguments: tuple[Any, ...], ask: Message | None
    ) -> None:
        if request == "sleep" and self.has_invariants:
            raise RuneError("a test with an invariant cannot sleep; use `image.advance`")
        if request != "run":
            self._gateway.begin(context, request, arguments, ask)
            return
        if current() is not context.invocation:
            raise RuneError("only the test itself can let its actors run")
        context.turn.add_answer(Answer(request, arguments))
        self._request, self._is_used = context.requests, True
        try:
            self.goal = self._goal(context, *arguments)
        except ImageError as error:
            self.wake(False, error.message)
        else:
            self._parts.waits.attach(self._test, context.requests, self.goal)

    def _goal(self, context: Context, method: str, *arguments: Any) -> Goal:
        now = self._image.now
        match method:
            case "ask":
                return Goal(method, now + ASK_TIMEOUT_MS, ask=self._ask(_last_message(context)))
            case "advance":
                return Goal(method, now + arguments[0])
            case "tick":
                return Goal(method, ticks=arguments[0])
            case "settle":
                return Goal(method)
        return self.goal  # It goes on, now that the invariants have been checked.

    def _ask(self, message: Message) -> Ask:
        actor = self._other(message.to)
        if code := obstacle(actor, None):
            raise refusal(code, actor)
        ask = self._parts.asks.open(actor, message, self._test, None, lambda ask: None)
        self._network.note_ask(message, self._test)
        self._parts.post.enqueue(actor, message)
        return ask


def _last_message(context: Context) -> Message:
    message = context.outbox[-1]
    assert isinstance(message, Message)
    return message
