"""Giving actors new code between their turns, so that each `upgrade` runs, and in order."""

from attrs import frozen

from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.observers import Observers
from runa_core.image.actors.run_queue import RunQueue
from runa_core.image.code.compiler import Behavior
from runa_core.image.turn.failure import Failure
from runa_core.image.turn.logs import LogLevel


@frozen
class Installer:
    """Keeps each actor's line of new code moving, and takes back code whose `upgrade` fails."""

    _activity: Activity
    _queue: RunQueue
    _observers: Observers

    def schedule(self, actor: Actor, behavior: Behavior) -> None:
        self.put_in_line(actor, behavior)
        self.install_pending(actor)

    def put_in_line(self, actor: Actor, behavior: Behavior) -> None:
        earlier = actor.installs
        if earlier and earlier[-1].code.id == behavior.code.id:
            earlier = earlier[:-1]
        actor.installs = (*earlier, behavior)
        self._activity.touch(actor)

    def install_pending(self, actor: Actor) -> None:
        """If the new code has an `upgrade`, that is the next turn, and later code waits for it."""
        while actor.installs and actor.active is None:
            behavior = actor.installs[0]
            if actor.needs_init:  # there is no older state to convert
                actor.needs_init = behavior.code.has_init
            elif behavior.code.id != actor.code.id:
                if actor.upgrading_from is not None and actor.code.problem is None:
                    return
                earlier = actor.upgrading_from or actor.behavior
                actor.upgrading_from = earlier if behavior.code.upgrade else None
            actor.behavior, actor.installs = behavior, actor.installs[1:]
            self._activity.record("installed", actor, detail=behavior.path)
            self._announce(actor)

    def undo_upgrade(self, actor: Actor, failure: Failure) -> None:
        assert actor.upgrading_from
        report = failure.report
        actor.refused = (actor.behavior, report)
        actor.behavior, actor.upgrading_from = actor.upgrading_from, None
        self._activity.record("upgrade_failed", actor, detail=report)
        text = f"`upgrade` failed, so the old code stays: {report}"
        self._activity.log(actor, LogLevel.ERROR, text)
        self._announce(actor)
        for hear in self._observers.upgrade_failed:
            hear(actor, failure)
        self.install_pending(actor)

    def _announce(self, actor: Actor) -> None:
        self._queue.wake(actor)
        for hear in self._observers.installed:
            hear(actor)
