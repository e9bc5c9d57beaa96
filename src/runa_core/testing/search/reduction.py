"""Dynamic partial-order reduction: trying each distinct order once, and knowing when that is done.

This is source-DPOR with sleep sets, by Abdulla and others (POPL 2014). Each race in a run asks for
a branch at its first step that lets the second overtake it. An actor is asleep after a choice if
an earlier branch has covered every run in which it goes next. Branches are handed out as data and
may come back in batches, so that several processes can run them.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import Factory, define, frozen

from runa_core.testing.steps import Option, Step, link

MAX_STEPS = 5_000
"""A longer run is cut off: what follows is in a fair order, and is not searched."""
_BREADTH = 2_000
"""Up to this many open choices, those with the fewest reversals go first; then the newest do."""
_ESTIMATE_WINDOW = 100

Asleep = dict[Option, Step]


@frozen
class Branch:
    """Where a run is to go: along `choices`, and from there on without waking those `asleep`."""

    choices: tuple[Option, ...]
    asleep: Asleep
    is_first: bool = False
    """The first run may go anywhere, so its choices are only a wish."""


class Follower:
    """The guide of one run along a branch. `steps` is the list that the run fills."""

    whole_steps = True

    def __init__(self, branch: Branch, steps: Sequence[Step]) -> None:
        self._choices = branch.choices
        self._asleep = branch.asleep
        self._steps = steps
        self._made = 0
        self._last_chosen: dict[Option, int] = {}
        self.diverged = False
        """Whether a choice could not be repeated, as a host function may cause."""

    def goes_on_with(self, rest: Sequence[Option]) -> bool:
        return False

    def choose(self, options: Sequence[Option]) -> Option:
        chosen = self._repeated(options)
        if chosen is None:
            awake = [option for option in options if option not in self._asleep] or options
            chosen = min(awake, key=lambda option: self._last_chosen.get(option, 0))
        self._last_chosen[chosen] = self._made
        if chosen in self._asleep and self._made > len(self._choices):
            self._asleep = {}
        return chosen

    def draw(self, bound: int) -> int:
        # Not always 0, or a loop that draws until it gets something else would never end.
        value = self._repeated(range(bound))
        return self._made % bound if value is None else int(value)

    def crashes_now(self, most: int) -> bool:
        return False

    def _repeated(self, options: Sequence[Option]) -> Option | None:
        position, self._made = self._made, self._made + 1
        if position >= len(self._choices):
            if self._asleep:
                is_cut_off = position >= MAX_STEPS
                self._asleep = {} if is_cut_off else _still_asleep(self._asleep, self._steps[-1])
            return None
        choice = self._choices[position]
        if type(choice) is type(options[0]) and choice in options:
            return choice
        self.diverged, self._choices, self._asleep = True, (), {}
        return None


def _still_asleep(asleep: Asleep, taken: Step) -> Asleep:
    return {who: step for who, step in asleep.items() if not step.conflicts_with(taken)}


class Reversal(NamedTuple):
    """A race whose first step is at `position`. Any of `starts` there leads to the other order."""

    position: int
    starts: list[Option]


def find_reversals(steps: Sequence[Step], known: int) -> list[Reversal]:
    """The reversals for all races that end after the first `known` steps."""
    if all(len(step.options) == 1 for step in steps):
        return []
    found = []
    links = list(link(steps))
    for second in range(known, len(steps)):
        base = links[second].base
        for first in links[second].races:
            # What can move ahead of `first`: the steps that do not depend on it, then `second`.
            moved, starts = 0, []
            for position in range(first + 1, second + 1):
                ancestors = links[position].ancestors
                if position == second or not ancestors >> (first - base) & 1:
                    if not ancestors & moved:
                        starts.append(steps[position].who)
                    moved |= 1 << (position - base)
            found.append(Reversal(first, starts))
    return found


def estimate_orders(steps: Sequence[Step], enough: float) -> float:
    """Roughly how many distinct orders a test has, going by one run. It stops at `enough`.

    At each step it counts the later ones that compete with it, which is exact for senders that
    share one receiver.
    """
    orders = 1.0
    for position, step in enumerate(steps):
        if step.is_barrier:
            orders *= len(step.options)
        elif len(step.options) > 1:
            own, rivals = 1, 0
            caused, followers = {position}, {step.who}
            for at, later in enumerate(steps[position + 1 : position + _ESTIMATE_WINDOW], position):
                if later.is_forced:
                    break
                if later.who in followers or not caused.isdisjoint(later.causes):
                    caused.add(at + 1)
                    followers.add(later.who)
                    own += later.who == step.who and step.conflicts_with(later)
                else:
                    rivals += step.conflicts_with(later)
            orders *= (own + rivals) / own
        if orders > enough:
            break
    return orders


@define(eq=False)
class _Choice:
    """A node of the tree of runs."""

    parent: "_Choice | None"
    came_by: Option | None
    options: Sequence[Option]
    asleep: Asleep
    """Those asleep on arrival, and those tried here since."""
    tried: set[Option] = Factory(set)
    wanted: Sequence[Option] = ()
    passed: int = 0
    """How many of `wanted` need no more looking at."""
    is_open: bool = False
    """Whether it is queued, or a run of it is under way."""

    def next_wanted(self) -> Option | None:
        while self.passed < len(self.wanted):
            option = self.wanted[self.passed]
            if option not in self.tried and option not in self.asleep:
                return option
            self.passed += 1
        return None

    def note(self, step: Step) -> Asleep:
        """Record that `step` was taken here, and give who is asleep after it."""
        after = _still_asleep(self.asleep, step)
        self.tried.add(step.who)
        if not step.is_barrier:
            self.asleep[step.who] = step
        elif self.wanted is not self.options:
            self.want_all()
        return after

    def want_all(self) -> None:
        self.wanted, self.passed = self.options, 0

    def want_one_of(self, starts: list[Option]) -> None:
        if any(who in self.asleep or who in self.tried or who in self.wanted for who in starts):
            return
        if possible := [who for who in starts if who in self.options]:
            self.wanted = (*self.wanted, possible[0])
        else:
            self.want_all()

    def lineage(self) -> "list[_Choice]":
        """From the root to this node."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]


class Reduction:
    """The tree of runs. It keeps only the paths to choices that have a branch left to try."""

    def __init__(self, first: tuple[Option, ...]) -> None:
        self._first = first
        self._queue: deque[_Choice | None] = deque([None])
        self._running: deque[_Choice | None] = deque()
        self.is_complete = True
        """False once a part of the tree has been given up."""

    @property
    def is_done(self) -> bool:
        return not (self._queue or self._running)

    @property
    def pending(self) -> int:
        """How many more runs it needs at least."""
        return len(self._queue)

    def branches(self, most: int) -> Iterator[Branch]:
        """The next runs to make. Report each with `learn`, in this order."""
        for _ in range(min(most, len(self._queue))):
            node = self._queue.popleft() if len(self._queue) < _BREADTH else self._queue.pop()
            self._running.append(node)
            if node is None:
                yield Branch(self._first, {}, is_first=True)
                continue
            path = [each.came_by for each in node.lineage()] + [node.next_wanted()]
            yield Branch(tuple(who for who in path if who is not None), dict(node.asleep))

    def learn(self, steps: Sequence[Step] | None, reversals: Sequence[Reversal]) -> None:
        """Take in the oldest run under way. `steps` is None if it did not follow its branch."""
        start = self._running.popleft()
        nodes = start.lineage() if start else []
        if steps is None or len(steps) < len(nodes):
            self.is_complete = False
            return
        asleep: Asleep = {}
        if start:
            start.is_open = False
            asleep = start.note(steps[len(nodes) - 1])
        for position in range(len(nodes), len(steps)):
            step = steps[position]
            if step.who in asleep:
                break  # from here on the run repeats what another has covered
            came_by = steps[position - 1].who if position else None
            nodes.append(_Choice(nodes[-1] if nodes else None, came_by, step.options, asleep))
            asleep = nodes[-1].note(step)
        for position, starts in reversals:
            if position < len(nodes):
                nodes[position].want_one_of(starts)
        for node in nodes:
            if node.wanted and not node.is_open and node.next_wanted() is not None:
                node.is_open = True
                self._queue.append(node)
