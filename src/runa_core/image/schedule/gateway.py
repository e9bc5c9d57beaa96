"""The live image as a running turn sees it: answers to its questions, and a start for its waits."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import Factory, frozen

from runa_core.errors import ErrorCode, ImageError
from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.asks import Ask, Asks, obstacle
from runa_core.image.actors.clock import Clock
from runa_core.image.actors.directory import Directory
from runa_core.image.actors.holds import Holds
from runa_core.image.actors.observers import Observers
from runa_core.image.actors.post import MAX_TIMERS, Post
from runa_core.image.actors.waits import MAX_WAITS, Waits
from runa_core.image.code.bundle import Bundle
from runa_core.image.code.compiler import Behavior
from runa_core.image.turn.context import Context
from runa_core.image.turn.effects import Effect, Message, Spawn
from runa_core.image.turn.limits import check_capacity, check_name
from runa_core.image.turn.logs import LogLevel
from runa_core.image.turn.turn import Answer, Arrival, Birth, Question, Refusal, Request
from runa_core.rune.vm.errors import RuneError
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Value, size_of


@frozen
class Gateway:
    """The outside of every live turn. It writes each call and its answer into the turn."""

    _directory: Directory
    _post: Post
    _holds: Holds
    _asks: Asks
    _waits: Waits
    _clock: Clock
    _activity: Activity
    _observers: Observers
    _load: Callable[[str], Behavior]
    loaded: dict[str, Bundle] = Factory(dict)
    """The sources that turns have read, by path. The scheduler clears it after each run."""

    @property
    def effect_listeners(self) -> Sequence[Callable[[Context, Effect], None]]:
        return self._observers.effect

    def answer(self, context: Context, question: Question, arguments: tuple[Value, ...]) -> object:
        try:
            result = self.look_up(context, question, arguments)
        except ImageError as refusal:
            result = Refusal(refusal.message)
        context.turn.add_answer(Answer(question, arguments, result))
        return result

    def look_up(self, context: Context, question: Question, arguments: tuple[Any, ...]) -> Any:
        """Answer a question without recording it."""
        match question:
            case "now":
                return self._clock.now
            case "time":
                return self._clock.time_of_day()
            case "lookup":
                found = self._directory.find(arguments[0])
                return found.ref if found else None
            case "random":
                return self._directory.draws_of(self._actor(context)).below(arguments[0])
            case "timer" if len(self._post.timers) >= MAX_TIMERS:
                problem = f"an image may hold at most {MAX_TIMERS:,} timers"
                raise ImageError(ErrorCode.INVALID_STATE, problem)
            case "timer":
                return context.next_message_id()
            case "load":
                return self._bundle_at(arguments[0])
            case "spawn":
                return self._birth(context, *arguments)

    def _bundle_at(self, path: str) -> Bundle:
        if path not in self.loaded:
            self.loaded[path] = self._load(path).code.bundle
        return self.loaded[path]

    def _birth(self, context: Context, path: str, name: str | None, capacity: int) -> Birth:
        directory, is_successor = self._directory, False
        check_capacity(capacity)
        if name is not None:
            check_name(name)
            holder, is_successor = self._holder(context, name)
            if holder and not is_successor:
                return Birth(holder)
        directory.check_population(len(context.outbox))
        existing = name and directory.find(name)
        bundle = self._bundle_at(path)
        if name and directory.find(name) is not existing:  # Others may run while it is compiled.
            return self._birth(context, path, name, capacity)
        ref = directory.draws_of(self._actor(context)).reference()
        if name is not None and not is_successor:
            ref = directory.promise(name, ref)
        return Birth(ref, bundle, is_successor)

    def _holder(self, context: Context, name: str) -> tuple[ActorRef | None, bool]:
        """Who has a name after the turn's effects so far, and whether they have killed that one."""
        names, existing = context.names(), self._directory.find(name)
        holder = names.spawned.get(name, existing.ref if existing else None)
        return holder, name in names.killed or holder in names.killed

    def begin(
        self, context: Context, request: Request, arguments: tuple[Any, ...], ask: Message | None
    ) -> None:
        actor, number = self._actor(context), context.requests
        if actor.waits and len(actor.waits) >= MAX_WAITS:
            context.turn.forget_answers()
            raise RuneError(f"a handler may wait for at most {MAX_WAITS:,} things at once")
        context.turn.add_answer(Answer(request, arguments), sum(map(size_of, arguments)))
        if request == "sleep":
            self._waits.sleep(actor, number, arguments[0])
        elif ask is None:
            self._waits.call(actor, number, arguments[0], arguments[1], arguments[2:])
        elif refusal := self._ask(actor, context, ask, arguments[2]):
            self._waits.arrive(actor, Arrival(number, False, refusal.value))

    def _ask(
        self, actor: Actor, context: Context, message: Message, timeout: int
    ) -> ErrorCode | None:
        """Send an ask on its way, or give the reason why it cannot leave."""
        target, to, number = self._directory.find(message.to), message.to, context.requests
        if target is None:
            if any(type(e) is Spawn and to in (e.ref, e.name) for e in context.outbox):
                text = f"{to} cannot be asked yet: it exists only from this handler's commit"
                self._activity.log(actor, LogLevel.WARN, text)
            return ErrorCode.GONE
        if refusal := obstacle(target, actor):
            return refusal

        def answered(ask: Ask) -> None:
            value = ask.reply if ask.error is None else ask.error.code.value
            self._waits.arrive(actor, Arrival(number, ask.error is None, value))

        self._waits.attach(
            actor, number, self._asks.open(target, message, actor, timeout, answered)
        )
        self._holds.note_wait(actor, target)
        self._post.carry(message, actor)
        return None

    def write(self, context: Context, text: str) -> None:
        if (line := context.finished_line(text)) is not None:
            self.log(context, LogLevel.INFO, line)

    def log(self, context: Context, level: LogLevel, text: str) -> None:
        self._activity.log(self._actor(context), level, text)

    def _actor(self, context: Context) -> Actor:
        return self._directory.by_address[context.turn.actor.text]
