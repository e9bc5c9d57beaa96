"""Moving through an actor's past, from one turn to another."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from runa_core.debug.breakpoints.probe import Cause, Probe, Sending
from runa_core.debug.control.following import moment_of_receipt
from runa_core.debug.control.stepping import Step
from runa_core.debug.history.moments import Moment, effect_key
from runa_core.debug.history.rerun import Rerun
from runa_core.debug.history.rewinding import previous_line, start_of_call, visits_of_call
from runa_core.debug.history.timeline import Stretch, around
from runa_core.debug.history.views import View, Viewer
from runa_core.debug.jobs import Job
from runa_core.debug.model import Granularity
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Message, Turn
from runa_core.rune.vm.invocation import UNLIMITED, Invocation
from runa_core.rune.vm.sites import Site

STEP = Cause("step")
NOT_RECEIVED = Cause("step", "No turn that is still known has taken this message")


class Arrival(NamedTuple):
    """With no `view`, at the present."""

    view: View | None
    cause: Cause
    receipt: Moment | None = None
    """Where the message that was followed arrived. The session goes on to there."""


class Traveller:
    """Finds where one motion through the past ends, for an actor that is pinned at `present`."""

    def __init__(
        self,
        viewer: Viewer,
        actor: Actor,
        present: Moment,
        probe: Probe,
        follow: Callable[[Message], bool],
        roams: bool,
    ) -> None:
        """With `roams`, continuing in either direction goes through the turns of every actor."""
        self._roams = roams
        self._viewer = viewer
        self._actor = actor
        self._present = present
        self._probe = probe
        self._follow = follow

    def to(self, moment: Moment, cause: Cause = STEP) -> Job[Arrival]:
        if moment.kind == "rest":
            actor = (moment.turn and self._viewer.image.find(moment.turn.actor)) or self._actor
            return Arrival(self._viewer.at_rest(actor, moment), cause)
        return Arrival((yield from self._viewer.replayed(moment)), cause)

    # Backwards

    def back(self, view: View, granularity: Granularity) -> Job[Arrival]:
        moment = view.moment
        turn, steps, frames = moment.turn, moment.steps, view.frames
        if turn is not None and steps == 0:
            earlier = self._before(turn)
            if earlier is None:
                return (yield from self._to_oldest(turn))
            turn, steps, frames = earlier, earlier.steps, []
        if turn is None:
            raise ImageError(ErrorCode.INVALID_STATE, self._ending(None))
        found: int | None = steps - 1
        if granularity == "line" and frames and (visits := (yield from self._visits(view, 0))):
            found = visits[-1]
        elif granularity == "line":
            start = yield from self._viewer.replayed(Moment("site", turn, 0))
            try:
                rerun = partial(self._viewer.rerun, turn)
                found = yield from previous_line(rerun, frames or start.frames, steps - 1)
            finally:
                start.close()
        return (yield from self.to(Moment("site", turn, found or 0)))

    def restart(self, view: View, frame: int) -> Job[Arrival]:
        turn = view.moment.turn
        assert turn
        found: int | None
        if visits := (yield from self._visits(view, frame)):
            found = visits[0]
        else:
            rerun = partial(self._viewer.rerun, turn)
            found = yield from start_of_call(rerun, view.frames[frame], view.moment.time // 2)
        return (yield from self.to(Moment("site", turn, found or 0), Cause("restart")))

    def _visits(self, view: View, position: int) -> Job[list[int]]:
        """Empty for a call that is never interleaved with others: those have a quicker search."""
        frame, moment = view.frames[position], view.moment
        takes_turns = frame.location.function.is_generator or view.context.invocation.strands
        if not (moment.turn and takes_turns):
            return []
        return (yield from visits_of_call(self._viewer.rerun(moment.turn), moment, frame, position))

    def reverse(self, moment: Moment) -> Job[Arrival]:
        """To the latest breakpoint before `moment`, or else as far as the journal goes."""
        turn, limit = moment.turn, UNLIMITED if moment.kind == "rest" else moment.time
        if turn is None:
            raise ImageError(ErrorCode.INVALID_STATE, self._ending(None))
        hits: dict[Turn, tuple[Moment, Cause] | None] = {}
        for stretch in self._stretches_up_to(moment):
            end = min(limit, 2 * stretch.end) if stretch.turn is turn else 2 * stretch.end
            oldest = stretch.turn
            if oldest not in hits:  # A turn is searched once, up to its latest stretch.
                hits[oldest] = yield from self._last_hit(oldest, end)
            if (hit := hits[oldest]) and hit[0].time >= 2 * stretch.start:
                return (yield from self.to(*hit))
            yield
        return (yield from self._to_oldest(oldest))

    def _stretches_up_to(self, moment: Moment) -> Iterator[Stretch]:
        """The one that holds the moment, and those before it, newest first."""
        if self._roams:
            before, here, _ = around(moment, self._viewer.image.journal)
            yield here
            earlier = reversed(before)
            yield from (each for each in earlier if each.turn.steps and each.turn.replayable)
        else:
            turn = moment.turn
            while turn:
                yield Stretch(turn)
                turn = self._before(turn)

    def _last_hit(self, turn: Turn, limit: int) -> Job[tuple[Moment, Cause] | None]:
        if self._probe.is_idle:
            return None
        yield from self._viewer.require(turn)
        rerun, probe = self._viewer.rerun(turn), self._probe
        context = rerun.context
        latest = None

        def note(moment: Moment, cause: Cause | None) -> bool:
            nonlocal latest
            if cause and moment.time < limit:
                latest = (moment, cause)
            return False

        def at_site(invocation: Invocation, site: Site, depth: int) -> bool:
            # A change is seen one instruction late. Going back, stop before the one that made it.
            note(Moment("site", turn, invocation.steps - 1), probe.at_change(context))
            invocation.tracing = probe.traces(context)
            return note(Moment("site", turn, invocation.steps), probe.at_site(context, site))

        def at_effect(effect: Sending) -> bool:
            moment = Moment("effect", turn, rerun.invocation.steps, effect_key(effect))
            return note(moment, probe.at_effect(context, effect))

        try:
            probe.enter_past(rerun.program)
            probe.begin(context)
            rerun.invocation.tracing = probe.traces(context)
            yield from rerun.advance(min(limit // 2, self._end_of(turn)), at_site, at_effect)
            if rerun.invocation.finished:
                note(Moment("site", turn, turn.steps - 1), probe.at_change(context))
        finally:
            rerun.close()
        return latest

    def _before(self, turn: Turn) -> Turn | None:
        earlier = self._viewer.image.journal.previous(turn)
        while earlier and not earlier.steps:
            earlier = self._viewer.image.journal.previous(earlier)
        return earlier if earlier and earlier.replayable else None

    def _to_oldest(self, turn: Turn) -> Job[Arrival]:
        return self.to(Moment("site", turn, 0), Cause("step", self._ending(turn)))

    def _ending(self, oldest: Turn | None) -> str:
        if (oldest.previous if oldest else self._actor.turns.latest) is None:
            return "The journal ends here: nothing ran earlier"
        return "The journal ends here: earlier messages are forgotten"

    # Forwards

    def forward(self, view: View, step: Step | None) -> Job[Arrival | None]:
        """Go on with the view's replay. None means that nothing stopped it before the present."""
        rerun = view.take_rerun()
        stretch, later = self._stretches_from(view.moment, self._roams and step is None)
        if rerun is not None and view.moment.kind == "failure":
            rerun.close()
            rerun = None
            if step:
                step.end_at_next_instruction()
        while True:
            if rerun is not None:
                if arrival := (
                    yield from self._through(rerun, step, stretch or Stretch(rerun.turn))
                ):
                    return arrival
                if step and rerun.turn is not self._present.turn:
                    step.end_at_next_instruction()
            if not later:
                return None
            stretch = later.pop()
            yield from self._viewer.require(stretch.turn)
            rerun = self._viewer.rerun(stretch.turn)
            yield

    def _stretches_from(
        self, moment: Moment, of_everyone: bool
    ) -> tuple[Stretch | None, list[Stretch]]:
        """The one that holds the moment, if its turn is cut; and the later ones, newest first."""
        if of_everyone:
            _, here, after = around(moment, self._viewer.image.journal)
            later = (each for each in reversed(after) if each.turn.replayable)
            return here, [each for each in later if each.is_last or not self._probe.is_idle]
        whole, turn = [], self._present.turn
        while turn and turn.id > (moment.turn.id if moment.turn else 0):
            whole.append(Stretch(turn))
            turn = self._before(turn)
        return None, whole

    def _through(self, rerun: Rerun, step: Step | None, stretch: Stretch) -> Job[Arrival | None]:
        probe, context, turn = self._probe, rerun.context, rerun.turn
        cause: Cause | None = None
        receipt: Moment | None = None

        def at_site(invocation: Invocation, site: Site, depth: int) -> bool:
            nonlocal cause
            if invocation.steps >= stretch.end:
                return False
            cause = probe.at_site(context, site)
            if cause is None and step and step.reached(invocation, site, depth):
                cause = STEP
            trace()
            return cause is not None

        def at_effect(effect: Sending) -> bool:
            nonlocal cause, receipt
            if rerun.invocation.steps <= stretch.start:
                return False
            cause = probe.at_effect(context, effect)
            if step and step.follows(effect, rerun.invocation):
                receipt = moment_of_receipt(self._viewer.image, effect)
                if receipt is None and turn is not self._present.turn:
                    cause = NOT_RECEIVED
                elif receipt is None and self._follow(effect):
                    step.close()
            cause = cause or (STEP if receipt else None)
            return cause is not None

        def trace() -> None:
            rerun.invocation.tracing = probe.traces(context) or bool(step and step.tracing)

        try:
            if rerun.invocation.steps < stretch.start:
                yield from rerun.advance(stretch.start - 1)
            probe.enter_past(rerun.program)
            probe.begin(context)
            trace()
            yield from rerun.advance(min(stretch.end, self._end_of(turn)), at_site, at_effect)
        finally:
            if cause is None:
                rerun.close()
        if cause:
            return Arrival(self._viewer.of_rerun(rerun), cause, receipt)
        if not stretch.is_last:
            return None
        if self._roams and turn.outcome == "failed" and turn is not self._present.turn:
            failure = Cause("exception", "Failed", turn.error or "")
            return (yield from self.to(Moment("failure", turn, turn.steps), failure))
        if turn.outcome != "committed":
            return None
        cause = probe.at_change(context) or (STEP if step and not step.is_over else None)
        if cause is None:
            return None
        if turn is self._present.turn:
            return Arrival(None, cause)
        rest = Moment("rest", turn, turn.steps, state=turn.state_after)
        return (yield from self.to(rest, cause))

    def _end_of(self, turn: Turn) -> int:
        """The last instruction that a replay may reach without overtaking the original."""
        if turn.outcome == "committed":
            return UNLIMITED
        return (self._present.steps if turn is self._present.turn else turn.steps) - 1
