"""Running a turn from the journal again, with its effects muted, up to a chosen moment."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from runa_core.debug.breakpoints.probe import Sending, sending_of
from runa_core.debug.expressions.evaluation import SLICE, Scope, execute
from runa_core.debug.history.moments import EffectKey, Moment, effect_key
from runa_core.debug.jobs import Job
from runa_core.debug.programs import Program
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Context, Effect, Image, Replay, Turn
from runa_core.image.turn.turn import Edit
from runa_core.rune.vm.invocation import UNLIMITED, Outcome, TrapHandler, current

# An observed instruction costs about twenty times as much as any other.
OBSERVED_SLICE = SLICE // 20

NOT_REPLAYABLE = "this handler cannot be replayed: it ran out of memory, or too long to be recorded"


class Rerun:
    """A muted run of a turn, with the user's edits. It only goes forward. Close it."""

    def __init__(
        self, image: Image, program: Program, turn: Turn, replay: Replay | None = None
    ) -> None:
        if not turn.replayable:
            raise ImageError(ErrorCode.INVALID_STATE, NOT_REPLAYABLE)
        self.program = program
        self.turn = turn
        self.replay = replay or Replay(turn, program.code)
        self.replay.effect_listeners.append(self._at_effect)
        self.context = self.replay.context
        self.invocation = self.context.invocation
        self.effect: EffectKey | None = None
        """The one at which it stands."""
        self.edits_ahead: deque[Edit] = deque(turn.edits)
        self._image = image
        self._wants_effect: Callable[[Sending], bool] | None = None
        self._found = False

    @property
    def moment(self) -> Moment:
        kind: Literal["site", "effect"] = "site" if self.effect is None else "effect"
        return Moment(kind, self.turn, self.invocation.steps, self.effect)

    def advance(
        self,
        until: int = UNLIMITED,
        on_trap: TrapHandler | None = None,
        at_effect: Callable[[Sending], bool] | None = None,
    ) -> Job[bool]:
        """Run up to the instruction `until`, at most. True if a callback said to stop."""
        invocation = self.invocation
        invocation.on_trap, self._wants_effect = on_trap, at_effect
        while until >= 0 and not (invocation.site and invocation.steps >= until):
            edit = self.edits_ahead[0] if self.edits_ahead else None
            invocation.stop_at = min(until, edit.steps if edit and not edit.effect else until)
            self.effect, self._found = None, False
            outcome = self.replay.run(OBSERVED_SLICE if on_trap else SLICE)
            if outcome is Outcome.PREEMPTED:
                yield
                continue
            if outcome is not Outcome.STOPPED:
                return False
            if self._stopped_by_callback():
                yield from self._repeat_edits()
                return True
            yield from self._repeat_edits()
        return False

    def go_to(self, moment: Moment, on_trap: TrapHandler | None = None) -> Job[None]:
        """A moment inside an instruction that cannot be found again gives that one's start."""
        if moment.kind == "effect":
            yield from self.advance(moment.steps, on_trap, lambda e: effect_key(e) == moment.effect)
        else:
            yield from self.advance(max(moment.time // 2, 0), on_trap)

    def close(self) -> None:
        self.replay.close()

    def _stopped_by_callback(self) -> bool:
        invocation = self.invocation
        site, on_trap = invocation.site, invocation.on_trap
        if site is None:
            return self._found
        if invocation.steps != invocation.stop_at:
            return True
        # The VM does not show `stop_at`'s instruction to `on_trap`.
        if on_trap and (site.armed or invocation.tracing):
            return on_trap(invocation, site, invocation.frames(1)[0].depth)
        return False

    def _at_effect(self, context: Context, made: Effect) -> None:
        effect = sending_of(made)
        if effect is None or current() is not self.invocation:  # then it comes from an edit
            return
        self.invocation.count_steps()
        self._found = bool(self._wants_effect and self._wants_effect(effect))
        key = effect_key(effect)
        if self._found or (self.edits_ahead and self.edits_ahead[0].effect == key):
            self.effect = key
            self.invocation.suspend()

    def _repeat_edits(self) -> Job[None]:
        edits, here = self.edits_ahead, (self.invocation.steps, self.effect)
        while edits and (edits[0].steps, edits[0].effect) == here:
            edit = edits.popleft()
            frame = next(reversed(self.invocation.frames(edit.frame + 1)), None)
            with suppress(ImageError):  # as it failed the first time, having done as much
                scope = Scope(self._image, self.program, self.context, frame)
                yield from execute(scope, edit.text, edit.fuel)
