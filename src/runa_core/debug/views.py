"""One moment of one actor, ready to be looked at."""

from functools import cached_property

from runa_core.debug.errors import Job
from runa_core.debug.evaluation import Scope
from runa_core.debug.model import Location
from runa_core.debug.programs import Catalog, Program
from runa_core.debug.receivers import Receivers
from runa_core.debug.timeline import Moment, Rerun
from runa_core.image import Actor, Context, Entry, Image, Sandbox, thaw
from runa_core.rune.vm.frames import Frame


class View:
    """It owns its `rerun`, which is None for the live invocation and at rest."""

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
        self.is_lost = False
        """A failure whose frames are gone, and that cannot be replayed."""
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

    def rerun(self, entry: Entry) -> Rerun:
        return Rerun(self.image, self.catalog.program(entry.code), entry)

    def of_rerun(self, rerun: Rerun, moment: Moment | None = None) -> View:
        return View(self, rerun.program, rerun.context, moment or rerun.moment, rerun)

    def of_context(self, context: Context, moment: Moment) -> View:
        return View(self, self.catalog.program(context.entry.code), context, moment)

    def at_rest(self, actor: Actor, moment: Moment) -> View:
        return self.of_context(Sandbox(self.image, actor, None, thaw(moment.state)), moment)

    def of_lost_failure(self, actor: Actor, moment: Moment) -> View:
        """All that is left to show is its place, its message and the committed state."""
        view = self.of_context(Sandbox(self.image, actor, moment.entry, thaw(actor.state)), moment)
        view.is_lost = True
        if site := actor.failure and actor.failure.site:
            for file in view.program.unit.sources:
                if view.program.source(file).source_id == site.source_id:
                    view.failed_at = view.program.span(file, site.start, site.end)
        return view

    def replayed(self, moment: Moment) -> Job[View]:
        """A failure that left no frames, as a returned `Err` does, shows its last instruction."""
        assert moment.entry
        rerun = self.rerun(moment.entry)
        try:
            if moment.kind == "failure":
                yield from rerun.advance()
                if not rerun.invocation.frames(1):
                    rerun = self.rerun(moment.entry)
                    yield from rerun.go_to(moment)
                return self.of_rerun(rerun, moment)
            yield from rerun.go_to(moment)
        except BaseException:
            rerun.close()
            raise
        return self.of_rerun(rerun, rerun.moment._replace(mailbox=moment.mailbox))
