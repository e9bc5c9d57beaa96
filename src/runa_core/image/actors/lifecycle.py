"""How turns end, and how actors fail, restart and go."""

from attrs import frozen

from runa_core.errors import ErrorCode
from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.asks import Asks
from runa_core.image.actors.directory import Directory
from runa_core.image.actors.holds import Holds
from runa_core.image.actors.installer import Installer
from runa_core.image.actors.notices import Notices
from runa_core.image.actors.observers import Observers
from runa_core.image.actors.post import Post
from runa_core.image.actors.run_queue import RunQueue
from runa_core.image.actors.waits import Waits
from runa_core.image.journal.journal import ANSWER_BYTES, TURN_BYTES, Journal
from runa_core.image.turn.context import Context
from runa_core.image.turn.failure import failure_of
from runa_core.image.turn.logs import LogLevel, shortened
from runa_core.image.turn.turn import TurnOutcome
from runa_core.values.tree import size_of


@frozen
class Lifecycle:
    """Makes each change in an actor's life whole, across all the parts that it concerns."""

    _directory: Directory
    _queue: RunQueue
    _post: Post
    _holds: Holds
    _asks: Asks
    _waits: Waits
    _installer: Installer
    _notices: Notices
    _journal: Journal
    _activity: Activity
    _observers: Observers

    def end_turn(self, actor: Actor, context: Context, outcome: TurnOutcome) -> None:
        """Complete the record of the active turn, and give up whatever it still awaits."""
        turn, message = context.turn, context.turn.message
        actor.active, turn.outcome, turn.steps = None, outcome, context.invocation.steps
        cost = context.freezer.allocated
        if context.line:
            context.write("\n")
        if context.requests:
            self._waits.drop(actor)
        if turn.answers:
            cost += turn.answer_bytes + ANSWER_BYTES * len(turn.answers)
        if message is not None and message.cause is None:
            cost += size_of(message.value)  # No sender's turn has paid for it.
        if cost > TURN_BYTES:
            self._journal.charge(turn.id, cost)

    def abandon(self, actor: Actor) -> None:
        """Unwind the active turn, if there is one. Its message stays reserved."""
        if context := actor.active:
            self.end_turn(actor, context, "abandoned")
            context.invocation.cancel()

    def fail(self, actor: Actor, context: Context, text: str) -> None:
        turn = context.turn
        text = turn.error = shortened(text)
        self.end_turn(actor, context, "failed")
        failure = failure_of(context, text)
        if turn.function == "upgrade" and context.code.problem is None:
            self._installer.undo_upgrade(actor, failure)
            return
        actor.failure, actor.paused = failure, False
        actor.failure_count += 1
        self._queue.wake(actor)
        self._activity.record("failed", actor, turn.message.id if turn.message else None, text)
        self._activity.log(actor, LogLevel.ERROR, f"failed: {failure.report}")
        for hear in self._observers.failed:
            hear(actor, context)
        if not actor.pins:
            self._notices.announce_failure(actor)
        self._installer.install_pending(actor)

    def restart(self, actor: Actor) -> None:
        self.abandon(actor)
        actor.failure, actor.paused = None, False
        actor.incarnation += 1
        self._installer.install_pending(actor)
        self._activity.record("restarted", actor)
        self._queue.wake(actor)
        for hear in self._observers.restarted:
            hear(actor)

    def skip(self, actor: Actor) -> None:
        """Give up the reserved message, or else the hook that has failed, and go on."""
        self._notices.announce_failure(actor)
        if actor.stopping and actor.failure and actor.failure.function == "shutdown":
            self.remove(actor, "stopped")
            return
        actor.needs_init = False
        if (message := actor.reserved) is not None:
            self._post.finish_message(actor)
            self._post.dead_letter(message, "it was skipped", actor, warned=actor)
            if ask := self._asks.of_message(message):
                ask.refuse(ErrorCode.GONE)
        self.restart(actor)

    def request_stop(self, actor: Actor) -> None:
        if not actor.stopping:
            actor.stopping = True
            self._activity.record("stopping", actor)
        self._queue.wake(actor)

    def remove(self, actor: Actor, kind: str) -> None:
        """`kind` is `stopped` or `killed`."""
        self._notices.announce_failure(actor)
        self.abandon(actor)
        self._directory.delete(actor)
        mail = [*filter(None, [actor.reserved]), *actor.queued]
        detail = f"unhandled messages: {len(mail)}" if mail else None
        self._activity.record(kind, actor, detail=detail)
        self._notices.announce_removal(actor, kind)
        for message in mail:
            self._post.dead_letter(message, f"its receiver was {kind}", actor)
        self._holds.forget(actor)
        self._post.forget_overflow(actor)
        self.release_state(actor)
        actor.turns.end()
        actor.reserved = None
        actor.queued.clear()
        for hear in self._observers.removed:
            hear(actor, kind)

    def release_state(self, actor: Actor) -> None:
        """Count the actor's old state against the journal's size limit."""
        if actor.turns.latest is not None:
            self._journal.charge(actor.turns.latest, size_of(actor.state))
