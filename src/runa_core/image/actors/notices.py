"""Telling monitors and askers that an actor has failed or gone."""

from attrs import frozen

from runa_core.errors import ErrorCode
from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.asks import Asks
from runa_core.image.actors.directory import Directory
from runa_core.image.actors.holds import Holds
from runa_core.image.actors.monitors import Monitors
from runa_core.image.actors.post import Post
from runa_core.image.journal.journal import Journal
from runa_core.image.turn.effects import Address, Message
from runa_core.values.limits import MAX_DEPTH, MAX_NODES, MAX_VALUE_BYTES
from runa_core.values.tree import Value, make_record


@frozen
class Notices:
    """Sends `down` messages, and refuses the asks that can no longer be answered."""

    _directory: Directory
    _monitors: Monitors
    _asks: Asks
    _holds: Holds
    _post: Post
    _journal: Journal
    _activity: Activity

    def monitor(self, watcher: Actor, address: Address) -> None:
        """What has already gone wrong is reported at once, so that no supervisor can miss it."""
        target = self._directory.find(address)
        if target is None:
            number = self._directory.draws_of(watcher).message_id()
            value = _down(address, "stopped", "there is no such actor", None)
            self._post.enqueue(watcher, Message(number, value, watcher.ref, None, "down"))
        elif self._monitors.add(watcher, target):
            self._activity.touch(target)
            if target.failure is not None and target.failure.announced:
                self._notify(watcher, target, "failed", target.failure.text)

    def announce_failure(self, actor: Actor) -> None:
        """Do nothing unless the actor has a failure that nobody has been told of."""
        failure = actor.failure
        if failure is None or failure.announced:
            return
        failure.announced = True
        self._activity.touch(actor)
        for ask in self._asks.to(actor):
            if not ask.handled:
                ask.refuse(ErrorCode.FAILED)
        for watcher in self._monitors.watchers.get(actor, ()):
            self._notify(watcher, actor, "failed", failure.text)

    def announce_removal(self, actor: Actor, kind: str) -> None:
        for ask in self._asks.to(actor):
            ask.refuse(ErrorCode.GONE)
        targets, watchers = self._monitors.forget(actor)
        for target in targets:
            self._activity.touch(target)
        for watcher in watchers:
            self._notify(watcher, actor, kind, kind)

    def _notify(self, watcher: Actor, actor: Actor, kind: str, reason: str) -> None:
        value = _down(actor.ref, kind, reason, actor.reserved.value if actor.reserved else None)
        cause = None if kind == "killed" else actor.turns.latest
        turn, number = self._journal.get(cause), self._directory.draws_of(actor).message_id()
        notice = Message(number, value, watcher.ref, None, "down", cause, turn.steps if turn else 0)
        self._post.enqueue(watcher, notice)
        if kind == "failed":
            self._holds.note_wait(actor, watcher)


def _down(about: Address, kind: str, reason: str, message: Value) -> Value:
    fields = {"op": "down", "actor": about, "kind": kind, "reason": reason, "message": message}
    value = make_record(fields)
    if not value.fits(MAX_DEPTH) or value.nodes > MAX_NODES or value.size > MAX_VALUE_BYTES:
        return make_record(fields | {"message": None})
    return value
