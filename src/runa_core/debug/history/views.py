"""One moment of one actor, ready to be looked at."""

from functools import cached_property
from weakref import WeakKeyDictionary

from runa_core.debug.expressions.evaluation import Scope
from runa_core.debug.history.checking import difference
from runa_core.debug.history.moments import Moment
from runa_core.debug.history.rerun import NOT_REPLAYABLE, Rerun
from runa_core.debug.jobs import Job
from runa_core.debug.model import Location
from runa_core.debug.programs import Catalog, Program
from runa_core.debug.receivers import Receivers
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Context, Image, Turn
from runa_core.rune.vm.frames import Frame
from runa_core.values import Value

MAX_SHOWN_FRAMES = 64
"""Of a sender, of an inspection, and in a one-actor session."""


class View:
    """The frames and values of one moment. It owns the `rerun` that shows a past one."""

    def __init__(
        self,
        viewer: "Viewer",
        program: Program,
        context: Context,
        moment: Moment,
        rerun: Rerun | None = None,
    ) -> None:
        self.image, self.receivers = viewer.image, viewer.receivers
        self.program = program
        self.context = context
        self.moment = moment
        self.rerun = rerun
        self.lost_because: str | None = None
        """Why it has no frames, if its turn cannot be replayed."""
        self.failed_at: Location | None = None

    @cached_property
    def frames(self) -> list[Frame]:
        """Innermost first."""
        return self.context.invocation.frames()

    def scope(self, frame: int = 0) -> Scope:
        innermost = self.frames[frame] if self.frames else None
        return Scope(self.image, self.program, self.context, innermost)

    def take_rerun(self) -> Rerun | None:
        rerun, self.rerun = self.rerun, None
        return rerun

    def close(self) -> None:
        if rerun := self.take_rerun():
            rerun.close()


class Viewer:
    """Makes views of an image's present and past."""

    def __init__(self, image: Image, catalog: Catalog) -> None:
        self.image = image
        self.catalog = catalog
        self.receivers = Receivers(image)
        self._checked: WeakKeyDictionary[Turn, str | None] = WeakKeyDictionary()

    def problem(self, turn: Turn) -> Job[str | None]:
        """Why a turn cannot be shown. One from a recording must first replay as it ran."""
        if not turn.replayable:
            return NOT_REPLAYABLE
        if turn.is_imported and turn not in self._checked:
            found = yield from difference(self.image, self.catalog.of_turn(turn), turn)
            self._checked[turn] = found and f"this turn replays differently here: {found}"
        return self._checked.get(turn)

    def require(self, turn: Turn) -> Job[None]:
        if problem := (yield from self.problem(turn)):
            raise ImageError(ErrorCode.INVALID_STATE, problem)

    def rerun(self, turn: Turn) -> Rerun:
        return Rerun(self.image, self.catalog.of_turn(turn), turn)

    def of_rerun(self, rerun: Rerun, moment: Moment | None = None) -> View:
        return View(self, rerun.program, rerun.context, moment or rerun.moment, rerun)

    def of_context(self, context: Context, moment: Moment) -> View:
        return View(self, self.catalog.program(context.code), context, moment)

    def at_rest(self, actor: Actor, moment: Moment) -> View:
        return self.of_context(self._sandbox(actor, None, moment.state), moment)

    def of_lost_turn(self, actor: Actor, moment: Moment, why: str) -> View:
        """All that is left to show is its message, its state, and the place of a failure."""
        turn, failure = moment.turn, actor.failure
        view = self.of_context(self._sandbox(actor, turn, (turn or actor).state), moment)
        view.lost_because = why
        if site := failure and failure.turn is turn and failure.site:
            for file in view.program.unit.sources:
                if view.program.source(file).source_id == site.source_id:
                    view.failed_at = view.program.span(file, site.start, site.end)
        return view

    def _sandbox(self, actor: Actor, turn: Turn | None, state: Value) -> Context:
        code = self.catalog.of_turn(turn).code if turn else actor.code
        turn = turn or actor.new_turn(0, "handle", None, self.image.now)
        return self.image.sandbox.context(turn, code, code.thaw(state))

    def replayed(self, moment: Moment) -> Job[View]:
        """A failure that left no frames, as a returned `Err` does, shows its last instruction."""
        assert moment.turn
        yield from self.require(moment.turn)
        rerun = self.rerun(moment.turn)
        try:
            if moment.kind == "failure":
                yield from rerun.advance()
                if not rerun.invocation.frames(1):
                    rerun = self.rerun(moment.turn)
                    yield from rerun.go_to(moment)
                return self.of_rerun(rerun, moment)
            yield from rerun.go_to(moment)
        except BaseException:
            rerun.close()
            raise
        return self.of_rerun(rerun, rerun.moment._replace(mailbox=moment.mailbox))
