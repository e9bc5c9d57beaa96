"""The search: it shares runs between two strategies, and shrinks the first that fails.

What it tries depends only on its seed and on the runs so far, not on who makes them or when.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from attrs import evolve, frozen

from runa_core.testing.footprints import Footprints
from runa_core.testing.plan import Plan
from runa_core.testing.search.reduction import Branch, Reduction, estimate_orders
from runa_core.testing.search.shrinking import departures_of_races, shrink
from runa_core.testing.search.trials import Job, Shuffle, Trial, Trials

_LARGEST_BATCH = 256
_SMALLEST_BATCH = 4
_SEEDS_APART = 1_000_000_007
_SHRINKING_FUEL = 100_000_000
_MOST_SHRINKING_RUNS = 2_000
_NUMBERS = re.compile(r"\d+")


@frozen
class Finding:
    trial: Trial
    """The run that failed, or else the first."""
    runs: int
    exhausted: bool = False
    is_of_order: bool = True
    """False for a failure that comes of running the test again, in whatever order."""


@frozen
class Search:
    """`attempt_all` gives the trials of some jobs in order, and may make them side by side."""

    _trials: Trials
    _attempt_all: Callable[[Sequence[Job]], Iterable[Trial]]
    _on_run: Callable[[int], None]

    def explore(self, first: Trial, most: int) -> Finding:
        """Go on from the ordinary run, which has passed, for up to `most` runs in all."""
        reduction, orders = None, math.inf
        if first.is_closed and first.steps:
            # The reduction starts from the same order in whole steps, which counts as the same run.
            reduction = Reduction(tuple(step.who for step in first.steps))
            (branch,) = reduction.branches(1)
            trial = self._trials.attempt(branch)
            if trial.failed:
                return Finding(trial, 1)
            reduction.learn(trial.steps, trial.reversals)
            orders = estimate_orders(trial.steps, most) if trial.steps else math.inf

        runs, latest = 1, first
        seeds = count(first.plan.seed + 1)
        while runs < most:
            if reduction and not reduction.is_complete:
                reduction = None
            if reduction and reduction.is_done:
                break
            size = min(most - runs, _SMALLEST_BATCH + runs // 2, _LARGEST_BATCH)
            share = _share_of_reduction(reduction, orders, runs, most)
            jobs: list[Job] = [*reduction.branches(math.ceil(size * share))] if reduction else []
            if share < 1:
                shape = (latest.choices, latest.crash_points)
                jobs += [Shuffle(next(seeds), *shape) for _ in range(size - len(jobs))]
            for job, latest in zip(jobs, self._attempt_all(jobs), strict=True):
                runs += 1
                if latest.failed:
                    return Finding(latest, runs)
                if reduction and isinstance(job, Branch):
                    reduction.learn(latest.steps, latest.reversals)
                self._on_run(runs)
        return Finding(first, runs, bool(reduction and reduction.is_done and reduction.is_complete))

    def smallest(self, found: Trial) -> Trial:
        """A run that fails in the same way, with as few faults and departures as it can find."""
        trials = self._trials

        def still_fails(plan: Plan) -> Plan | None:
            trial = trials.follow(plan)
            if _is_alike(trial, found) and not trial.is_followed:
                trial = trials.follow(trial.plan)  # What it could not follow has had an effect too.
            return trial.plan if _is_alike(trial, found) and trial.is_followed else None

        plan: Plan | None = found.plan
        if found.plan.whole_steps:
            traced = trials.follow(found.plan, Footprints)
            if not (_is_alike(traced, found) and traced.steps):
                return found
            races = evolve(traced.plan, departures=departures_of_races(traced.steps))
            in_ticks = evolve(races, whole_steps=False)
            plan = still_fails(in_ticks) or still_fails(races) or still_fails(found.plan)
        if plan is None:
            return found
        tries = min(_SHRINKING_FUEL // max(found.fuel, 1), _MOST_SHRINKING_RUNS)
        return evolve(found, plan=shrink(plan, still_fails, tries))


def first_plan(seed: int) -> Plan:
    """The plan of the ordinary run. The seeds of a search's other runs count up from its own."""
    return Plan(seed * _SEEDS_APART)


def _share_of_reduction(reduction: Reduction | None, orders: float, runs: int, most: int) -> float:
    """It gets every run while it keeps to an estimate of `orders` that lets it finish."""
    if reduction is None or orders > most:
        return 1 / 4
    return 1 if runs + reduction.pending <= 2 * orders + _SMALLEST_BATCH else 1 / 2


def _is_alike(one: Trial, other: Trial) -> bool:
    return _symptom(one) == _symptom(other)


def _symptom(trial: Trial) -> object:
    problem = trial.verdict.problem
    return problem and (problem.stack[:1], _NUMBERS.sub("", problem.message.partition("\n")[0]))
