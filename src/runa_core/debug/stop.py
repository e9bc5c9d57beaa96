"""One stop of one actor, and the numbers by which a client refers to its frames and values."""

from itertools import count
from typing import Generic, TypeVar

from runa_core.debug.errors import DebugError, Job
from runa_core.debug.probe import Cause
from runa_core.debug.timeline import Moment
from runa_core.debug.views import View, Viewer
from runa_core.image import Actor, thaw

MAX_HANDLES = 200_000
"""Past this many at once, the oldest go stale."""

_T = TypeVar("_T")


class Stop:
    """It owns its view, which is made only if someone looks."""

    def __init__(
        self, viewer: Viewer, actor: Actor, moment: Moment, cause: Cause, view: View | None = None
    ) -> None:
        self.actor = actor
        self.moment = moment
        self.cause = cause
        self.in_past = False
        self.is_over = False
        self.frame_ids: dict[int, int] = {}
        """By position in the stack."""
        self._viewer = viewer
        self._view = view

    @property
    def can_commit(self) -> bool:
        """Whether it lies inside the active handler, or the failed one before its failure."""
        actor = self.actor
        entry = actor.active.entry if actor.active else actor.failure and actor.failure.entry
        return self.moment.kind not in ("rest", "failure") and self.moment.entry is entry

    def refresh(self) -> None:
        """Between messages, any client may replace the committed state."""
        state = self.actor.state
        if self.moment.kind == "rest" and not self.in_past and self.moment.state is not state:
            self.moment = self.moment._replace(state=state)
            if self._view is not None:
                self._view.context.state = thaw(state)

    def view(self) -> Job[View]:
        actor = self.actor
        self.refresh()
        if self._view is None:
            if self.moment.kind == "rest":
                self._view = self._viewer.at_rest(actor, self.moment)
            elif actor.active is not None:
                self._view = self._viewer.of_context(actor.active, self.moment)
            elif self.moment.entry and not self.moment.entry.replayable:
                self._view = self._viewer.of_lost_failure(actor, self.moment)
            else:
                view = yield from self._viewer.replayed(self.moment)
                if self._view is not None:  # another request was quicker
                    view.close()
                self._view = self._view or view
        return self._view

    def end(self) -> View | None:
        """Gives up the view, for the caller to close."""
        self.is_over = True
        view, self._view = self._view, None
        return view


class Handles(Generic[_T]):
    """Numbers for things that last as long as a stop. No number is used twice."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._numbers = count(1)
        self._things: dict[int, _T] = {}
        self._of_stop: dict[Stop, list[int]] = {}

    def add(self, stop: Stop | None, thing: _T) -> int:
        number = next(self._numbers)
        self._things[number] = thing
        self._things.pop(number - MAX_HANDLES, None)
        if stop is not None:
            self._of_stop.setdefault(stop, []).append(number)
        return number

    def get(self, number: int) -> _T:
        if number not in self._things:
            why = "its actor has moved on, or it never existed"
            raise DebugError("stale_handle", f"there is no {self._what} {number}: {why}")
        return self._things[number]

    def drop(self, stop: Stop) -> None:
        for number in self._of_stop.pop(stop, ()):
            self._things.pop(number, None)
