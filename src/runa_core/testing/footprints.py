"""Noting what each step reads and writes, which tells the steps whose order nothing can see.

Whatever is rare or hard to follow makes its step a barrier. That costs runs, but misses no order.
"""

from collections import Counter

from runa_core.image import Actor, Context, Effect, Message, Observer, Spawn, Timer, Turn
from runa_core.image.turn.effects import Stop, Switch
from runa_core.image.turn.turn import Answer
from runa_core.testing.run import Run
from runa_core.testing.steps import TEST, Step, key_of

_TIMERS, _DEAD_LETTERS = "timers", "dead letters"


def _mailbox(actor: Actor) -> str:
    """The order in which messages enter it. Taking one out commutes with putting one in."""
    return f"mail {key_of(actor)}"


def _waits(actor: Actor) -> str:
    """Which of its turn's requests are open, and whom they wait for."""
    return f"waits {key_of(actor)}"


class Footprints(Observer):
    """Fills in the steps of a run that takes whole steps."""

    def __init__(self, run: Run) -> None:
        self._run, self._parts, self._ledger = run, run.image.parts, run.ledger
        self._senders: dict[Message, int] = {}
        """The position of the step that queued each message."""
        self._wakers: dict[Actor, int] = {}
        """The position of the step that spawned an actor, or ended its await."""
        self._taken: Counter[Actor] = Counter()
        """How many messages each has handled since the last barrier. In another order they wait."""
        run.ledger.has_footprints = True
        run.image.observers.add(self)
        run.network.listeners.append(self._carried)
        run.ledger.on_step.append(self._ended)

    @property
    def _step(self) -> Step:
        return self._ledger.current

    def _ended(self, step: Step) -> None:
        if self._parts.post.overflow or self._parts.holds.senders:
            step.is_barrier = True
        if step.is_barrier:
            self._taken.clear()

    def started(self, actor: Actor, context: Context) -> None:
        message = context.turn.message
        if message in self._senders:
            self._step.causes += (self._senders.pop(message),)
        if self._parts.holds.senders or actor.stopping:
            self._step.is_barrier = True

    def sliced(self, actor: Actor, context: Context, fuel: int) -> None:
        step, message = self._step, context.turn.message
        if key_of(actor) != step.who:
            return  # The test is checking its invariants.
        if actor in self._wakers:
            step.causes += (self._wakers.pop(actor),)
        if context.requests:
            step.writes.add(_waits(actor))
        if message and message.kind == "ask" and (asker := self._run.network.asker_of(message)):
            step.writes.add(_waits(asker))
        for answer in () if step.is_barrier else context.turn.answers:
            # A name is promised at once, and a time of zero is up within the step.
            if isinstance(answer, Answer) and (
                (answer.question == "spawn" and (answer.arguments[1] or context.requests))
                or (answer.question == "sleep" and answer.arguments[0] == 0)
                or (answer.question == "ask" and answer.arguments[2] == 0)
            ):
                step.is_barrier = True

    def effect(self, context: Context, effect: Effect) -> None:
        if type(effect) is Message and effect.kind == "ask" and self._step.who != TEST:
            self._read_for_ask(effect)

    def _read_for_ask(self, ask: Message) -> None:
        """It is refused if the mailbox is full, or if the target waits for the asker."""
        target = self._parts.directory.find(ask.to)
        if target is None:
            return
        self._step.writes.add(_mailbox(target))
        self._need_room(target)
        frontier = [target]
        while frontier:
            actor = frontier.pop()
            if _waits(actor) not in self._step.reads:
                self._step.reads.add(_waits(actor))
                frontier += [w.blocker for w in (actor.waits or {}).values() if w.blocker]

    def committed(self, actor: Actor, turn: Turn) -> None:
        self._taken[actor] += 1
        for effect in turn.effects:
            if type(effect) is Timer and effect.delay:
                self._step.writes.add(_TIMERS)
            elif type(effect) not in (Message, Spawn, Switch, Stop):
                self._step.is_barrier = True

    def _carried(self, message: Message, sender: Actor, to: Actor | None, fault: str) -> None:
        step, position = self._step, len(self._ledger.steps)
        if to is None:
            step.writes.add(_DEAD_LETTERS)
        elif self._parts.directory.find(message.to) is to:
            step.writes.add(_mailbox(to))
            self._senders[message] = position
            self._need_room(to)
        else:  # It is a reply, which is a dead letter if it comes late.
            step.writes.add(_waits(to))
            if str(message.to) not in self._parts.asks.by_address:
                step.writes.add(_DEAD_LETTERS)
            elif to.blocked:
                self._wakers[to] = position

    def _need_room(self, actor: Actor) -> None:
        if actor.room - self._taken[actor] < 1:
            self._step.is_barrier = True

    def spawned(self, actor: Actor) -> None:
        if self._step.who != TEST:
            self._wakers[actor] = len(self._ledger.steps)

    def failed(self, actor: Actor, context: Context) -> None:
        self._step.is_barrier = True

    def removed(self, actor: Actor, reason: str) -> None:
        self._step.is_barrier = True
