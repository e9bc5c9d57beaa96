"""The ordinary order of a test's steps, with the departures from it that a plan lists."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from runa_core.testing.plan import Departure, Plan
from runa_core.testing.steps import Ledger, Option

NOT_FOLLOWED = (
    "the code has changed too much to follow the replay token; search again with --explore"
)


class Planned:
    """The guide of a run that follows a plan: ticks in spawn order, as `runa tick` makes them."""

    def __init__(self, plan: Plan, ledger: Ledger) -> None:
        self._plan, self._ledger = plan, ledger
        self.whole_steps = plan.whole_steps
        self._departures: dict[tuple[Option, int], list[Departure]] = defaultdict(list)
        for departure in plan.departures:
            self._departures[departure.step].append(departure)
        self._last_chosen: dict[Option, int] = {}
        self._draws = 0
        self._given_up: set[Departure] = set()
        self._obeyed: set[Departure] = set()
        self._has_bad_draw = False

    @property
    def effective(self) -> tuple[Departure, ...]:
        """The departures that have put a step off, and for as long as they said."""
        kept = self._obeyed - self._given_up
        return tuple(each for each in self._plan.departures if each in kept and self._is_met(each))

    @property
    def is_followed(self) -> bool:
        """Whether the run, which has ended, had room for every choice of the plan."""
        plan = self._plan
        return (
            not (self._given_up or self._has_bad_draw)
            and all(map(self._is_met, plan.departures))
            and set(plan.crashes) <= set(self._ledger.crashes)
            and self._draws >= len(plan.randoms)
        )

    def goes_on_with(self, rest: Sequence[Option]) -> bool:
        return not self.whole_steps and not all(map(self._obstacles, rest))

    def choose(self, options: Sequence[Option]) -> Option:
        if self.whole_steps:
            options = sorted(options, key=lambda who: self._last_chosen.get(who, -1))
        chosen = next((who for who in options if not self._obstacles(who)), None)
        if chosen is None:
            chosen = options[0]
            self._given_up.update(self._departures.pop((chosen, self._ledger.taken[chosen])))
        self._last_chosen[chosen] = len(self._ledger.steps)
        return chosen

    def _obstacles(self, who: Option) -> list[Departure]:
        listed = self._departures and self._departures.get((who, self._ledger.taken[who]))
        if not listed:
            return []
        unmet = [departure for departure in listed if not self._is_met(departure)]
        self._obeyed.update(unmet)
        return unmet

    def _is_met(self, departure: Departure) -> bool:
        return self._ledger.taken[departure.after.who] > departure.after.number

    def draw(self, bound: int) -> int:
        position, self._draws = self._draws, self._draws + 1
        if position >= len(self._plan.randoms):
            return Random(f"{self._plan.seed} {position}").randrange(bound)
        self._has_bad_draw |= not 0 <= self._plan.randoms[position] < bound
        return self._plan.randoms[position] % bound

    def crashes_now(self, most: int) -> bool:
        return self._ledger.steps[-1].id in self._plan.crashes
