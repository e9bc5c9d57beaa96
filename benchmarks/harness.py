"""What every benchmark shares: a figure is a ratio to a peer that was measured in the same run."""

import time
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple


class Ratio(NamedTuple):
    """`ours` and `theirs` are costs in `unit`, so a lower ratio is better."""

    work: str
    beside: str
    ours: float
    theirs: float
    at_most: float | None
    """The target; `None` for a figure that is only reported."""
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def holds(self) -> bool:
        return self.at_most is None or self.ratio <= self.at_most


def run_benchmark(name: str) -> list[Ratio]:
    return import_module(f"benchmarks.{name}").measure()


def best_times(
    *actions: Callable[[], object],
    rounds: int = 5,
    clock: Callable[[], float] = time.process_time,
    untimed: Callable[[], object] = lambda: None,
) -> list[float]:
    """The least time that each action takes. They take turns, so that noise falls on all alike."""
    best = [float("inf")] * len(actions)
    for _ in range(rounds):
        for index, action in enumerate(actions):
            untimed()
            start = clock()
            action()
            best[index] = min(best[index], clock() - start)
    return best
