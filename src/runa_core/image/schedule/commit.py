"""The commit: making a finished turn's state and effects real, all at once."""

from attrs import frozen

from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.asks import Asks
from runa_core.image.actors.clock import Clock
from runa_core.image.actors.directory import Directory
from runa_core.image.actors.holds import Holds
from runa_core.image.actors.installer import Installer
from runa_core.image.actors.lifecycle import Lifecycle
from runa_core.image.actors.notices import Notices
from runa_core.image.actors.observers import Observers
from runa_core.image.actors.post import Post
from runa_core.image.actors.run_queue import RunQueue
from runa_core.image.code.compiler import Behavior, Compiler
from runa_core.image.schedule.overflow import FEW_EFFECTS, overflow_problem
from runa_core.image.turn.context import Context
from runa_core.image.turn.effects import (
    Cancel,
    Effect,
    Message,
    Monitor,
    Spawn,
    Stop,
    Supervise,
    Switch,
    Timer,
)
from runa_core.image.turn.logs import LogLevel

_SENT_AT_ONCE = ("ask", "client")
"""An ask, and what a test sends, has left before the commit."""


@frozen
class Committer:
    """Stores a turn's new state, and carries out its effects in the order in which it made them."""

    _directory: Directory
    _queue: RunQueue
    _post: Post
    _holds: Holds
    _asks: Asks
    _installer: Installer
    _notices: Notices
    _lifecycle: Lifecycle
    _compiler: Compiler
    _clock: Clock
    _activity: Activity
    _observers: Observers

    def commit(self, actor: Actor, context: Context) -> None:
        """A commit never waits. It fails the turn only if a mailbox would overflow too far."""
        post, outbox, turn = self._post, context.outbox, context.turn
        may_overflow = len(outbox) > FEW_EFFECTS or (outbox and post.crowded)
        if may_overflow and (
            why := overflow_problem(self._directory, post.overflow, actor, outbox)
        ):
            self._lifecycle.fail(actor, context, why)
            return
        invocation = context.invocation
        actor.state = turn.state_after = invocation.result
        self._lifecycle.end_turn(actor, context, "committed")
        del invocation.host  # Breaks a cycle, so that no message leaves work for the collector.
        message = turn.message
        if message is None:
            self._activity.record("committed", actor, detail=turn.function)
            actor.upgrading_from, actor.needs_init = None, False
        else:
            post.finish_message(actor)
            actor.handled += 1
            self._activity.record("committed", actor, message.id)
            if message.kind == "ask" and (ask := self._asks.of_message(message)):
                ask.handled = True

        for effect in outbox:
            if type(effect) is not Message:
                self._apply(actor, effect)
            elif effect.kind not in _SENT_AT_ONCE:
                post.carry(effect, actor)
        if outbox and post.overflow and not actor.removed:
            self._hold(actor, outbox)
        for hear in self._observers.committed:
            hear(actor, turn)
        if actor.removed:
            return
        if message is None and turn.function in ("shutdown", "script"):
            self._lifecycle.remove(actor, "stopped")
            return
        if actor.installs:
            self._installer.install_pending(actor)
        if actor.queued or actor.stopping or message is None:
            self._queue.wake(actor)

    def _hold(self, actor: Actor, outbox: list[Effect]) -> None:
        sends = [
            effect.to for effect in outbox if type(effect) is Message and effect.kind == "send"
        ]
        for receiver in map(self._directory.find, dict.fromkeys(sends)):
            if receiver is not None and receiver in self._post.overflow:
                self._holds.hold(actor, receiver)

    def _apply(self, actor: Actor, effect: Effect) -> None:
        match effect:
            case Timer():
                self._post.set_timer(effect.id, self._clock.now + effect.delay, effect.message)
            case Cancel():
                self._post.cancel_timer(effect.timer_id)
            case Spawn():
                self._spawn(actor, effect)
            case Supervise():
                self._supervise(actor, effect)
            case _ if actor.removed:
                pass  # It has killed itself, and the other effects concern only it.
            case Switch():
                behavior = Behavior(effect.path, self._compiler.code_of(effect.bundle))
                self._installer.put_in_line(actor, behavior)
            case Stop():
                self._lifecycle.request_stop(actor)
            case Monitor():
                self._notices.monitor(actor, effect.target)

    def _spawn(self, parent: Actor, order: Spawn) -> None:
        directory, name, ref = self._directory, order.name, order.ref
        holder = None if name is None else directory.find(name)
        if holder is not None and holder.ref != ref:
            why = f"another actor took the name {name} while this handler ran"
            self._activity.log(parent, LogLevel.WARN, f"{ref} was not spawned: {why}")
        elif name is None or order.is_successor or directory.promised.get(name) == ref:
            # Whoever commits first creates a named actor; all were given the same reference.
            behavior = Behavior(order.path, self._compiler.code_of(order.bundle))
            directory.create(ref, behavior, order.state, name, order.capacity)

    def _supervise(self, actor: Actor, order: Supervise) -> None:
        target, log = self._directory.find(order.target), self._activity.log
        if target is None:
            log(actor, LogLevel.WARN, f"cannot {order.action} {order.target}: no such actor")
        elif order.action == "kill":
            self._lifecycle.remove(target, "killed")
        elif order.action == "restart":
            self._notices.announce_failure(target)
            self._lifecycle.restart(target)
        elif target.failure is not None:
            self._lifecycle.skip(target)
        else:
            # Someone else has restarted it since, and what it handles now may be innocent.
            log(actor, LogLevel.WARN, f"nothing to skip: {target.label} has not failed")
