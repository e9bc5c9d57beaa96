"""Random priorities with a few change points: PCT, by Burckhardt and others (ASPLOS 2010).

The runnable actor of the highest priority always goes next. So one actor can wait while others take
many steps, which a uniform random walk all but never allows.
"""

import random
from collections.abc import Sequence

from runa_core.testing.steps import Option

_MOST_CHANGE_POINTS = 4
_SPARE_STEPS = 100


class Priorities:
    """The guide of one run."""

    whole_steps = True

    def __init__(self, seed: int, choices: int, crash_points: int) -> None:
        """An earlier run had `choices` steps with a choice, and `crash_points` to crash at."""
        self._random = random.Random(seed)
        self._priorities: dict[Option, float] = {}
        self._lowest = 0
        self._choices = 0
        self._fair_from = 2 * choices + _SPARE_STEPS
        changes = self._random.randint(0, min(_MOST_CHANGE_POINTS, choices))
        self._change_points = set(self._random.sample(range(choices), changes))
        self._crash_points = max(crash_points, 1)
        self._until_crash: int | None = None

    def goes_on_with(self, rest: Sequence[Option]) -> bool:
        return False

    def choose(self, options: Sequence[Option]) -> Option:
        if len(options) == 1:
            return options[0]
        priorities, is_fair = self._priorities, self._choices >= self._fair_from
        for option in options:
            if option not in priorities:
                # Once the order is fair, a stream of new actors must not starve the old ones.
                priorities[option] = self._next_lowest() if is_fair else self._random.random()
        chosen = max(options, key=priorities.__getitem__)
        if is_fair or self._choices in self._change_points:
            priorities[chosen] = self._next_lowest()
        self._choices += 1
        return chosen

    def _next_lowest(self) -> int:
        self._lowest -= 1
        return self._lowest

    def draw(self, bound: int) -> int:
        return self._random.randrange(bound)

    def crashes_now(self, most: int) -> bool:
        if self._until_crash is None:
            # Some draws lie past the end of the run, so that fewer crashes are tried too.
            span = 1 + 3 * self._crash_points // (2 * self._random.randint(1, most))
            self._until_crash = self._random.randint(0, span)
        if self._until_crash:
            self._until_crash -= 1
            return False
        self._until_crash = None
        return True
