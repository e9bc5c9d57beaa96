"""A run as a list of steps, and which of them must keep their order.

A step takes one actor to its next commit, failure or await. The test and the clock take steps too.
Two steps conflict if anything can tell in which order they were taken.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from attrs import define

from runa_core.image import Actor
from runa_core.testing.plan import StepId

TEST, CLOCK = "test", "clock"
STEP_FUEL = 30_000
"""A step also ends after this many instructions, so that an endless turn starves nobody."""

_NOTHING: set[Hashable] = set()
"""Shared by all steps whose footprints are not noted, and never added to."""

Option: TypeAlias = str | int
"""What a choice can fall on: who takes the next step, or a value of `image.random`."""


def key_of(actor: Actor) -> str:
    """Enough of its reference to tell it from all others, which is the same in every run."""
    return TEST if actor.is_script else actor.ref.text[1:9]


@define(eq=False)
class Step:
    who: Option
    number: int
    """How many steps `who` had taken before."""
    options: Sequence[Option]
    """All that could have been chosen, `who` included."""
    is_barrier: bool = False
    """Whether it conflicts with every other step, as a kill does."""
    is_forced: bool = False
    """Whether it had to wait for all that came before it, as the end of `settle` does."""
    reads: set[Hashable] = _NOTHING
    writes: set[Hashable] = _NOTHING
    causes: tuple[int, ...] = ()
    """The positions of the steps without which this one could not have been taken."""

    @property
    def id(self) -> StepId:
        return StepId(str(self.who), self.number)

    def conflicts_with(self, other: "Step") -> bool:
        return (
            self.is_barrier
            or other.is_barrier
            or not self.writes.isdisjoint(other.writes)
            or not self.writes.isdisjoint(other.reads)
            or not self.reads.isdisjoint(other.writes)
        )


class Ledger:
    """The steps that a run has taken so far."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.taken: Counter[Option] = Counter()
        self.current = Step(TEST, 0, ())
        """The step that is being taken, or else the last."""
        self.has_footprints = False
        self.crashes: list[StepId] = []
        self.crash_points = 0
        """After how many steps the image could have crashed."""
        self.is_cut_off = False
        """Whether a step has ended only because it was too long."""
        self.on_step: list[Callable[[Step], None]] = []
        self.on_crash: list[Callable[[], None]] = []

    def begin(
        self, who: Option, options: Sequence[Option], is_barrier: bool, is_forced: bool = False
    ) -> Step:
        step = self.current = Step(who, self.taken[who], options, is_barrier, is_forced)
        if self.has_footprints:
            step.reads, step.writes = set(), set()
        return step

    def add(self, step: Step) -> None:
        for hear in self.on_step:
            hear(step)
        self.steps.append(step)
        self.taken[step.who] += 1

    def note_crash(self, after: Step) -> None:
        after.is_barrier = True
        self.crashes.append(after.id)
        for hear in self.on_crash:
            hear()


class Guide(Protocol):
    """Makes the choices of a run."""

    whole_steps: bool
    """Whether an actor takes each step at once, and not in the small slices of a tick."""

    def goes_on_with(self, rest: Sequence[Option]) -> bool:
        """Whether to choose among the rest of the last options, and not among all who can run."""

    def choose(self, options: Sequence[Option]) -> Option:
        """Who takes the next step. The options are never empty."""

    def draw(self, bound: int) -> int:
        """The value of `image.random(bound)`."""

    def crashes_now(self, most: int) -> bool:
        """Asked after each step at which a crash would cut a turn short."""


class Links(NamedTuple):
    """How one step is tied to earlier ones, by their positions."""

    races: list[int]
    """The steps of others that it conflicts with, and that could have come directly after it."""
    ancestors: int
    """A bit for each step that must come before it, counted from `base`."""
    base: int
    """The position after the last barrier. All before that are its ancestors."""


def link(steps: Sequence[Step]) -> Iterator[Links]:
    """The happens-before order of a run, step by step. A race with a barrier is left out."""
    base = 0
    ancestors: list[int] = []
    latest: dict[Option, int] = {}
    writer: dict[Hashable, int] = {}
    readers: dict[Hashable, list[int]] = {}
    for position, step in enumerate(steps):
        needed = [cause for cause in step.causes if cause >= base]
        if step.who in latest:
            needed.append(latest[step.who])
        if step.is_barrier:
            conflicting = set(latest.values())
        else:
            conflicting = {writer[part] for part in step.writes | step.reads if part in writer}
            for part in step.writes:
                writer[part] = position
                conflicting.update(readers.pop(part, ()))
            for part in step.reads - step.writes:
                readers.setdefault(part, []).append(position)
        direct = indirect = 0
        for earlier in (*needed, *conflicting):
            direct |= 1 << (earlier - base)
            indirect |= ancestors[earlier - base]
        races = [
            earlier
            for earlier in sorted(conflicting)
            if not (step.is_forced or earlier in needed or indirect >> (earlier - base) & 1)
        ]
        yield Links(races, direct | indirect, base)
        if step.is_barrier:
            base, ancestors, latest, writer, readers = position + 1, [], {}, {}, {}
        else:
            ancestors.append(direct | indirect)
            latest[step.who] = position
