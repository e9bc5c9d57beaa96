"""The threads of one session: stopping them, telling the client, and letting them go."""

from collections.abc import Callable, Iterator

from runa_core.debug.breakpoints.probe import Cause, Probe
from runa_core.debug.control.pins import Pins
from runa_core.debug.control.stop import Stop
from runa_core.debug.control.thread import PAUSE, ThreadState, failure_cause
from runa_core.debug.history.moments import LastStop, present_of
from runa_core.debug.history.views import MAX_SHOWN_FRAMES, Viewer
from runa_core.debug.reporting import Reporter
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Behavior, Context, Message, Turn
from runa_core.rune.vm.invocation import Outcome

_MAX_FOLLOWED = 100


class ThreadTable:
    """Holds the state of each actor that a session has stopped, is stepping or waits for.

    It calls `changed(actor)` when what the session needs to see of an actor may have changed.
    """

    def __init__(
        self,
        viewer: Viewer,
        last_stops: dict[Actor, LastStop],
        only: Actor | None,
        pins: Pins,
        probe: Probe,
        reporter: Reporter,
        changed: Callable[[Actor], None],
    ) -> None:
        self.only = only
        """The one actor of a session that is not over the whole image."""
        self.pins, self.probe, self.reporter = pins, probe, reporter
        self.states: dict[Actor, ThreadState] = {}
        self.followed: dict[int, None] = {}
        """The ids of the messages whose handlers are to stop at once."""
        self._viewer, self._image = viewer, viewer.image
        self._last_stops = last_stops
        self._changed = changed
        self._latest: Stop | None = None

    def watches(self, actor: Actor) -> bool:
        return self.only is None or self.only is actor

    def of(self, actor: Actor) -> ThreadState:
        if actor not in self.states:
            self.states[actor] = ThreadState(actor, self._viewer)
            self._changed(actor)
        return self.states[actor]

    def numbered(self, number: int) -> Actor:
        found = self.reporter.shown.get(number)
        found = found or next((a for a in self._image.actors.values() if a.order == number), None)
        if found is None or not self.watches(found):
            raise ImageError(ErrorCode.UNKNOWN_ACTOR, f"this session has no thread {number}")
        return found

    def actor_of(self, turn: Turn) -> Actor:
        """The actor that ran a turn. One that is gone gets a stand-in, so that it has a thread."""
        known = (actor for actor in self.states if actor.ref == turn.actor)
        if actor := self._image.find(turn.actor) or next(known, None):
            return actor
        last = next((t for t in reversed(self._image.journal) if t.actor == turn.actor), turn)
        behavior = Behavior(last.path, self._viewer.catalog.of_turn(last).code)
        return self._image.parts.directory.stand_in(last, behavior)

    def stop_of(self, actor: Actor) -> Stop | None:
        """Under `stop_all`, every actor is stopped while one is."""
        if self.pins.stop_everyone and not self.of(actor).present:
            self.halt(actor, failure_cause(actor) if actor.failure else PAUSE, announce=False)
        return self.states[actor].stop if actor in self.states else None

    def current_stop(self) -> Stop | None:
        if self._latest and not self._latest.is_over:
            return self._latest
        return next((thread.stop for thread in reversed(self.states.values()) if thread.stop), None)

    # Stopping

    def halt(
        self,
        actor: Actor,
        cause: Cause,
        failed: Context | None = None,
        announce: bool = True,
        halts_others: bool = True,
    ) -> None:
        """Stop an actor at its present. `failed` is the turn that has just failed, if one has."""
        thread, view = self.of(actor), None
        thread.present = present_of(self._image, actor, self._last_stops.get(actor))
        thread.present_cause = cause
        # One that ran out of memory has no error, and is about to give up its frames.
        keeps_frames = failed and (failed.invocation.error or failed.turn.replayable)
        if failed and keeps_frames and failed.invocation.frames(1):
            view = self._viewer.of_context(failed, thread.present)
        self.stop_at(Stop(self._viewer, actor, thread.present, cause, view), announce, halts_others)

    def stop_at(self, stop: Stop, announce: bool = True, halts_others: bool = True) -> None:
        thread = self.of(stop.actor)
        thread.end_step()
        thread.end_stop()
        thread.stop = stop
        self.pins.pin(stop.actor, halts_others)
        if announce:
            self.announce(stop)

    def announce(self, stop: Stop) -> None:
        cause, reporter, everyone = stop.cause, self.reporter, self.pins.stop_everyone
        for actor in self._image.actors.values() if everyone else [stop.actor]:
            reporter.show_unfinished_line(actor)
        if cause.reason == "step" and cause.description and (stop.in_past or self.only):
            reporter.say(cause.description)
        self._latest, reporter.shown[stop.actor.order] = stop, stop.actor
        reporter.tell(
            "stopped",
            stop.actor,
            reason=cause.reason,
            description=". ".join(filter(None, self._notes_on(stop))),
            text=cause.text,
            hits=list(cause.hits),
            all_actors=everyone,
        )

    def _notes_on(self, stop: Stop) -> Iterator[str]:
        if stop.in_past:
            yield "In the past" if stop.can_commit else "In an earlier message (read-only)"
        elif self.only and self.only.active:
            invocation = self.only.active.invocation
            is_waiting = invocation.outcome is Outcome.WAITING
            yield "Waiting in an await" if is_waiting else stop.cause.description
            if len(invocation.frames(MAX_SHOWN_FRAMES + 1)) > MAX_SHOWN_FRAMES:
                yield f"Only the innermost {MAX_SHOWN_FRAMES} frames are shown"
            return
        yield stop.cause.description

    def follow(self, message: Message) -> bool:
        """Arrange to stop where this message is handled. False if no actor will receive it."""
        ask = self._image.parts.asks.by_address.get(str(message.to))
        if ask is None:
            self.followed[message.id] = None
            if len(self.followed) > _MAX_FOLLOWED:
                del self.followed[next(iter(self.followed))]
        elif ask.asker is None:
            self.reporter.say("This answers a client, so there is no actor to stop in")
            return False
        elif (asker := self.of(ask.asker)).present is None:
            asker.await_instruction(Cause("step", "Answered"))
            self._changed(asker.actor)
        if not self._image.running:
            self.reporter.say(
                "The receiver will stop on this message once the scheduler is advanced"
            )
        return True

    # Letting go

    def let_go(self, thread: ThreadState, was_told: bool) -> None:
        """Let its actor run on, and under `stop_all` every other."""
        actor = thread.actor
        if self.pins.stop_all:
            self._drop_stops(but=thread)
            if not was_told:
                self.reporter.tell("continued", actor, all_actors=True)
        self._release(thread)
        if actor.is_script and actor.failure:
            self.actor_gone(actor, actor.failure.text)

    def _drop_stops(self, but: ThreadState | None = None) -> None:
        """A client that hears that all go on forgets every stop, even a failure's from before."""
        for thread in list(self.states.values()):
            if thread.present and thread is not but:
                self.drop(thread)

    def drop(self, thread: ThreadState) -> None:
        thread.close()
        self._release(thread)

    def _release(self, thread: ThreadState) -> None:
        actor, thread.present = thread.actor, None
        self.pins.unpin(actor)
        if not actor.pins:
            self._image.parts.notices.announce_failure(actor)
            if not actor.paused:
                self._last_stops.pop(actor, None)
        self._changed(actor)
        self.tidy(thread)

    def tidy(self, thread: ThreadState) -> None:
        """Forget a thread that has nothing left to do."""
        if thread.is_idle and self.states.get(thread.actor) is thread:
            self.states.pop(thread.actor).close()
            self._changed(thread.actor)

    def actor_gone(self, actor: Actor, text: str = "") -> None:
        stopped_everyone = self.pins.stop_everyone
        if thread := self.states.get(actor):
            self.drop(thread)
        if stopped_everyone and not self.pins.stop_everyone:
            self._drop_stops()
            self.reporter.tell("continued", actor, all_actors=True)
        if self.reporter.shown.pop(actor.order, None) or actor.is_script:
            self.reporter.tell("exited", actor, text=text)
