"""Going to a past turn: a sender's, a message's, or the one that last changed part of the state."""

from functools import partial

from runa_core.debug.breakpoints.probe import Cause
from runa_core.debug.control.mover import GOTO, Mover
from runa_core.debug.history.moments import Moment
from runa_core.debug.history.rewinding import start_of_call
from runa_core.debug.history.trace import Tracer
from runa_core.debug.history.views import Viewer
from runa_core.debug.history.why import explain, parse_path
from runa_core.debug.inspect.stack import FramePlace, Stacks
from runa_core.debug.jobs import Job
from runa_core.debug.model import Explanation
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Turn
from runa_core.image.turn.effects import as_id


class Visits:
    """Works out the moment that a request means, and has the mover show it."""

    def __init__(self, viewer: Viewer, mover: Mover, stacks: Stacks) -> None:
        self._viewer, self._mover, self._stacks = viewer, mover, stacks

    def open_at(self, turn: Turn) -> None:
        """Show a turn at its failure, or else at its start."""
        if turn.outcome == "failed":
            failure = Cause("exception", "Failed", turn.error or "")
            self._mover.visit(Moment("failure", turn, turn.steps), failure)
        else:
            self._mover.visit(Moment("site", turn, 0), Cause("entry"))

    def to_turn(self, subject: str) -> Job[None]:
        """Go to the start of the turn of that number, or of the latest attempt at that message."""
        turn = self._viewer.image.journal.get(as_id(subject))
        turn = turn or Tracer(self._viewer).attempts_at(subject)[-1]
        yield from self._viewer.require(turn)
        self._mover.visit(Moment("site", turn, 0))

    def to_sender(self, place: FramePlace, at_start: bool) -> Job[None]:
        """Go to the send that a sender's frame shows, or to the start of that frame's call.

        The latter is a motion, after which the client must hear that its thread has not moved.
        """
        view = place.view
        if not (place.is_sender and view and view.moment.turn):
            raise ImageError(
                ErrorCode.INVALID_ARGUMENT, "select a sender's frame, or give the id of a message"
            )
        moment = view.moment
        if at_start:
            rerun = partial(self._viewer.rerun, view.moment.turn)
            search = start_of_call(rerun, view.frames[place.position], moment.time // 2)
            moment = Moment("site", moment.turn, (yield from self._stacks.guard(search, None)) or 0)
        self._mover.visit(moment, left=place.stop if at_start else None)

    def why(self, path: str, frame: int | None) -> Job[Explanation]:
        """Look back from a frame for the last change to a part of its actor's state."""
        place = yield from self._stacks.place(frame)
        if place.view is None:
            raise ImageError(ErrorCode.INVALID_STATE, "no actor is stopped; name one")
        actor = self._viewer.image.find(place.view.context.turn.actor)
        latest = actor.turns.latest if actor else None
        search = explain(self._viewer, place.view.moment, latest, parse_path(path))
        return self.show((yield from self._stacks.guard(search, place.stop)))

    def show(self, found: tuple[Explanation, Moment | None]) -> Explanation:
        explanation, moment = found
        if moment is not None:
            self._mover.visit(moment, GOTO._replace(description=explanation.lines()[0]))
        return explanation
