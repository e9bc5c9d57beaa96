"""Holds: an actor that overfills a mailbox takes no next message until that mailbox has room.

A held actor waits for its receivers, an asker for the actor that it asked, and a failed actor for
its monitors. A hold that is part of a cycle of such waits would never end, so it is lifted.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable

from runa_core.image.actors.activity import Activity
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.asks import Ask, Asks
from runa_core.image.actors.monitors import Monitors
from runa_core.image.actors.run_queue import RunQueue


class Holds:
    """Who is held by whose mailbox, and in which order they will be let go."""

    def __init__(self, asks: Asks, monitors: Monitors, activity: Activity, queue: RunQueue) -> None:
        self._asks, self._monitors = asks, monitors
        self._activity, self._queue = activity, queue
        self._tickets = 0
        self.senders: dict[Actor, OrderedDict[Actor, None]] = {}
        """For each receiver, the senders that it holds, longest first."""
        self.eased: dict[Actor, int] = {}
        """Receivers that hold senders but have had room, each with the last ticket at that time."""

    def hold(self, sender: Actor, receiver: Actor) -> None:
        if sender is receiver or receiver in sender.held_by:
            return
        self._tickets += 1
        sender.held_by[receiver] = self._tickets
        self.senders.setdefault(receiver, OrderedDict())[sender] = None
        self._on_change(sender)
        self.note_wait(sender, receiver)

    def note_room(self, receiver: Actor) -> None:
        """Call this when a message has left the receiver's mailbox."""
        if receiver in self.senders and receiver.room > 0:
            self.eased[receiver] = self._tickets

    def let_go(self) -> None:
        """Let go of the next sender of each receiver that has had room.

        It is called once a tick, so that senders go on in the order in which they were held.
        """
        for receiver, last_ticket in list(self.eased.items()):
            self.eased[receiver] = 0
            while receiver in self.senders:
                sender = next(iter(self.senders[receiver]))
                if receiver.room < 1 and sender.held_by[receiver] > last_ticket:
                    del self.eased[receiver]
                    break
                self._lift(sender, receiver)
                if sender.has_work and not sender.halted:
                    break

    def forget(self, actor: Actor) -> None:
        """End every hold of an actor that is being removed, as a sender and as a receiver."""
        for receiver in list(actor.held_by):
            self._lift(actor, receiver)
        for sender in list(self.senders.get(actor, ())):
            self._lift(sender, actor)

    def note_wait(self, waiter: Actor, awaited: Actor) -> None:
        """Lift the holds on every cycle that this new wait has closed."""
        if not self.senders or not (waiter in self.senders or self._may_be_awaited(waiter)):
            return
        waiters_of: defaultdict[Actor, list[Actor]] = defaultdict(list, {awaited: [waiter]})
        frontier = [] if awaited is waiter else [awaited]
        while frontier:
            actor = frontier.pop()
            for other in (*actor.held_by, *self._other_waits(actor)):
                if other not in waiters_of and other is not waiter:
                    frontier.append(other)
                waiters_of[other].append(actor)
        # Those that can be reached from `awaited`, and that reach `waiter`, are on a cycle.
        frontier = [waiter]
        while frontier:
            actor = frontier.pop()
            for other in waiters_of.pop(actor, ()):
                frontier.append(other)
                if actor in other.held_by:
                    self._lift(other, actor)

    def _other_waits(self, actor: Actor) -> Iterable[Actor]:
        if actor.failure is not None:
            return self._monitors.watchers.get(actor, ())
        return [wait.target for wait in (actor.waits or {}).values() if isinstance(wait, Ask)]

    def _may_be_awaited(self, actor: Actor) -> bool:
        return actor in self._asks.by_target or bool(self._monitors.targets.get(actor))

    def _on_change(self, sender: Actor) -> None:
        self._activity.touch(sender)
        self._queue.wake(sender)

    def _lift(self, sender: Actor, receiver: Actor) -> None:
        del sender.held_by[receiver], self.senders[receiver][sender]
        if not self.senders[receiver]:
            del self.senders[receiver]
            self.eased.pop(receiver, None)
        self._on_change(sender)
