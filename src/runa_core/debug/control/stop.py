"""One stop of one actor: the moment at which it stands, and why."""

from collections.abc import Callable

from runa_core.debug.breakpoints.probe import Cause
from runa_core.debug.history.moments import Moment
from runa_core.debug.history.views import View, Viewer
from runa_core.debug.jobs import Job
from runa_core.image import Actor


class Stop:
    """Lasts until its actor moves. It makes its view only if someone looks, and owns it."""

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
        self.on_end: list[Callable[[], object]] = []
        self._viewer = viewer
        self._view = view

    @property
    def can_commit(self) -> bool:
        """Whether it lies inside the active handler, or the failed one before its failure."""
        actor = self.actor
        turn = actor.active.turn if actor.active else actor.failure and actor.failure.turn
        return self.moment.kind not in ("rest", "failure") and self.moment.turn is turn

    def refresh(self) -> None:
        """Between messages, any client may replace the committed state."""
        state = self.actor.state
        if self.moment.kind == "rest" and not self.in_past and self.moment.state is not state:
            self.moment = self.moment._replace(state=state)
            if self._view is not None:
                self._view.context.state = self.actor.code.thaw(state)

    def view(self) -> Job[View]:
        actor = self.actor
        self.refresh()
        if self._view is None:
            if self.moment.kind == "rest":
                self._view = self._viewer.at_rest(actor, self.moment)
            elif actor.active is not None and not self.in_past:
                self._view = self._viewer.of_context(actor.active, self.moment)
            elif self.moment.turn is None:
                self._view = self._viewer.of_lost_turn(actor, self.moment, "its turn was not kept")
            elif problem := (yield from self._viewer.problem(self.moment.turn)):
                self._view = self._viewer.of_lost_turn(actor, self.moment, problem)
            else:
                view = yield from self._viewer.replayed(self.moment)
                if self._view is not None:  # another request was quicker
                    view.close()
                self._view = self._view or view
        return self._view

    def end(self) -> View | None:
        """Gives up the view, for the caller to close."""
        self.is_over = True
        while self.on_end:
            self.on_end.pop()()
        view, self._view = self._view, None
        return view
