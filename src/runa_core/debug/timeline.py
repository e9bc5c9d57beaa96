"""Moments in an actor's life, and running an invocation again up to one of them."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from runa_core.debug.errors import DebugError, Job
from runa_core.debug.evaluation import SLICE, Scope, execute
from runa_core.debug.programs import Program
from runa_core.image import Actor, Entry, Image, Message, Replay, Spawn
from runa_core.image.portable.tree import Value
from runa_core.rune.vm.invocation import UNLIMITED, Observer, Outcome, current

# An observed instruction costs about twenty times as much as any other.
OBSERVED_SLICE = SLICE // 20

NOT_REPLAYABLE = "this handler cannot be replayed: it ran out of memory, or too long to be recorded"

Sending = Message | Spawn
EffectKey = int | str


def effect_key(effect: Sending) -> EffectKey:
    """The same in every run of an invocation."""
    return effect.id if isinstance(effect, Message) else effect.ref.text


class Moment(NamedTuple):
    """At a `site` the instruction numbered `steps` comes next; elsewhere, so many have begun.

    `within` is any other point inside an instruction, such as an await. `rest` lies between
    handlers, after `entry`.
    """

    kind: Literal["site", "effect", "within", "failure", "rest"]
    entry: Entry | None
    steps: int
    effect: EffectKey | None = None
    state: Value = None
    """At rest."""
    mailbox: tuple[Message, ...] | None = None
    """What was queued when a step left it. Without that, the present queue is shown."""

    @property
    def time(self) -> int:
        """Orders the moments of one entry."""
        return 2 * self.steps - (self.kind != "site")


def present_of(image: Image, actor: Actor, effect: EffectKey | None = None) -> Moment:
    """`effect` is the last one at which the invocation was suspended."""
    if actor.active is not None:
        entry, invocation = actor.active.entry, actor.active.invocation
        if invocation.site is not None:
            return Moment("site", entry, invocation.steps)
        if invocation.outcome is Outcome.STOPPED and effect is not None:
            return Moment("effect", entry, invocation.steps, effect)
        return Moment("within", entry, invocation.steps)
    if actor.failure and actor.failure.entry:
        return Moment("failure", actor.failure.entry, actor.failure.entry.steps)
    last = image.journal.get(actor.last_entry)
    return Moment("rest", last, last.steps if last else 0, state=actor.state)


class Edit:
    """Rune text that a user ran in a frame. Every replay runs it again at the same moment."""

    def __init__(self, moment: Moment, frame: int, text: str) -> None:
        self.steps = moment.steps
        self.effect = moment.effect
        self.frame = frame
        self.text = text
        self.fuel = 0
        """What it was given, so that one which was cut short is cut short again."""

    def charge(self, fuel: int) -> None:
        self.fuel += fuel


class Rerun:
    """A muted run of a journal entry, with the user's edits. It only goes forward. Close it."""

    def __init__(self, image: Image, program: Program, entry: Entry) -> None:
        if not entry.replayable:
            raise DebugError("invalid_state", NOT_REPLAYABLE)
        self.program = program
        self.entry = entry
        self.context = Replay(entry)
        self.context.on_effect = self._at_effect
        self.invocation = self.context.invocation
        self.effect: EffectKey | None = None
        """The one at which it stands."""
        self.edits_ahead: deque[Edit] = deque(entry.edits)
        self._image = image
        self._wants_effect: Callable[[Sending], bool] | None = None
        self._found = False

    @property
    def moment(self) -> Moment:
        kind: Literal["site", "effect"] = "site" if self.effect is None else "effect"
        return Moment(kind, self.entry, self.invocation.steps, self.effect)

    def advance(
        self,
        until: int = UNLIMITED,
        observer: Observer | None = None,
        at_effect: Callable[[Sending], bool] | None = None,
    ) -> Job[bool]:
        """Run up to the instruction `until`, at most. True if a callback said to stop."""
        invocation = self.invocation
        invocation.observer, self._wants_effect = observer, at_effect
        while until >= 0 and not (invocation.site and invocation.steps >= until):
            edit = self.edits_ahead[0] if self.edits_ahead else None
            invocation.stop_at = min(until, edit.steps if edit and not edit.effect else until)
            self.effect, self._found = None, False
            outcome = self.context.run(OBSERVED_SLICE if observer else SLICE)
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

    def go_to(self, moment: Moment) -> Job[None]:
        """A moment inside an instruction that cannot be found again gives that one's start."""
        if moment.kind == "effect":
            yield from self.advance(moment.steps, None, lambda e: effect_key(e) == moment.effect)
        else:
            yield from self.advance(max(moment.time // 2, 0))

    def close(self) -> None:
        self.context.close()

    def _stopped_by_callback(self) -> bool:
        invocation = self.invocation
        site, observer = invocation.site, invocation.observer
        if site is None:
            return self._found
        if invocation.steps != invocation.stop_at:
            return True
        # The VM does not show `stop_at`'s instruction to the observer.
        if observer and (site.armed or invocation.tracing):
            return observer(invocation, site, invocation.frames(1)[0].depth)
        return False

    def _at_effect(self, effect: Sending) -> None:
        if current() is not self.invocation:  # it comes from an edit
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
            frame = self.invocation.frames(edit.frame + 1)[-1]
            with suppress(DebugError):  # as it failed the first time, having done as much
                scope = Scope(self._image, self.program, self.context, frame)
                yield from execute(scope, edit.text, edit.fuel)
