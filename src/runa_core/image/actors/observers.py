"""Observers are told what actors do, as they do it: the store, a debugger, a test's invariants."""

from collections.abc import Callable

from runa_core.image.actors.actor import Actor
from runa_core.image.turn.context import Context
from runa_core.image.turn.effects import Effect
from runa_core.image.turn.failure import Failure
from runa_core.image.turn.logs import LogEntry
from runa_core.image.turn.turn import Turn


class Observer:
    """Override what you want to hear of. A method may pin actors, but not run or change them."""

    def started(self, actor: Actor, context: Context) -> None:
        """A turn is ready for its first instruction. A pin keeps it there."""

    def sliced(self, actor: Actor, context: Context, fuel: int) -> None:
        """A turn has had a slice, and has used that much fuel in it."""

    def stopped(self, actor: Actor, context: Context) -> None:
        """A turn has been suspended. Unless it is pinned now, it goes on at its next slice."""

    def effect(self, context: Context, effect: Effect) -> None:
        """Called inside the turn, which may be suspended here. An ask has not left yet."""

    def committed(self, actor: Actor, turn: Turn) -> None:
        """The turn's state and effects are in place."""

    def failed(self, actor: Actor, context: Context) -> None:
        """The actor has failed. A pin keeps that from its monitors and askers for the while."""

    def upgrade_failed(self, actor: Actor, failure: Failure) -> None:
        """The actor has not failed: it has its old code back, and goes on unless it is pinned."""

    def spawned(self, actor: Actor) -> None:
        """The actor exists, and has not run."""

    def installed(self, actor: Actor) -> None:
        """`actor.code` was replaced, perhaps by the same."""

    def restarted(self, actor: Actor) -> None:
        """Any turn or failure is gone, and the incarnation has risen."""

    def removed(self, actor: Actor, reason: str) -> None:
        """`reason` is `stopped` or `killed`."""

    def paused(self, actor: Actor) -> None:
        """A client has paused it. Pins are not reported."""

    def resumed(self, actor: Actor) -> None:
        """A client has resumed or stopped it."""

    def logged(self, actor: Actor, entry: LogEntry) -> None:
        """An entry has been added to its log."""

    def changed(self, actor: Actor) -> None:
        """Something about it has changed that should outlast the process."""

    def timer_changed(self, number: int) -> None:
        """That timer was set, has fired or was cancelled."""

    def dead_letter_changed(self, message_id: int) -> None:
        """That dead letter has come or gone."""


_METHODS = [name for name in vars(Observer) if not name.startswith("_")]


class Observers:
    """For each method of `Observer`, the list of those that override it. Most lists are empty."""

    started: list[Callable[[Actor, Context], None]]
    sliced: list[Callable[[Actor, Context, int], None]]
    stopped: list[Callable[[Actor, Context], None]]
    effect: list[Callable[[Context, Effect], None]]
    committed: list[Callable[[Actor, Turn], None]]
    failed: list[Callable[[Actor, Context], None]]
    upgrade_failed: list[Callable[[Actor, Failure], None]]
    spawned: list[Callable[[Actor], None]]
    installed: list[Callable[[Actor], None]]
    restarted: list[Callable[[Actor], None]]
    removed: list[Callable[[Actor, str], None]]
    paused: list[Callable[[Actor], None]]
    resumed: list[Callable[[Actor], None]]
    logged: list[Callable[[Actor, LogEntry], None]]
    changed: list[Callable[[Actor], None]]
    timer_changed: list[Callable[[int], None]]
    dead_letter_changed: list[Callable[[int], None]]

    def __init__(self) -> None:
        self._all: list[Observer] = []
        self._rebuild()

    def __contains__(self, observer: Observer) -> bool:
        return observer in self._all

    def add(self, observer: Observer) -> None:
        if observer not in self._all:
            self._all.append(observer)
            self._rebuild()

    def discard(self, observer: Observer) -> None:
        if observer in self._all:
            self._all.remove(observer)
            self._rebuild()

    def _rebuild(self) -> None:
        """The lists are replaced, not changed, since an observer may leave while it is called."""
        for name in _METHODS:
            ignored = getattr(Observer, name)
            hearers = (each for each in self._all if getattr(type(each), name) is not ignored)
            setattr(self, name, [getattr(each, name) for each in hearers])
