"""Making a failing run small: the fewest faults and departures from the ordinary order."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from runa_core.testing.plan import Departure, MessageId, Plan, StepId
from runa_core.testing.steps import Step, link

MAX_ORDERED_STEPS = 20_000
"""A plan orders only this many, so that its token fits on a command line. The rest go in turn."""


def exact_departures(steps: Sequence[Step]) -> tuple[Departure, ...]:
    """Departures that leave no choice at all: each step comes after the one before it."""
    taken = [step for step in steps[:MAX_ORDERED_STEPS] if isinstance(step.who, str)]
    chain = [
        Departure(step.id, before.id)
        for before, step in pairwise(taken)
        if step.who != before.who and not step.is_forced
    ]
    return (*chain, *_never_taken(taken))


def departures_of_races(steps: Sequence[Step]) -> tuple[Departure, ...]:
    """Departures that order only the steps which conflict. The steps need their footprints."""
    steps = steps[:MAX_ORDERED_STEPS]
    found: list[Departure] = []
    barrier = None
    for step, links in zip(steps, link(steps), strict=True):
        if not isinstance(step.who, str):
            continue
        found += [Departure(step.id, steps[first].id) for first in links.races]
        if barrier and barrier.who != step.who and not (links.ancestors or step.is_forced):
            found.append(Departure(step.id, barrier.id))
        if step.is_barrier:
            barrier = step
    return (*found, *_never_taken([step for step in steps if isinstance(step.who, str)]))


def _never_taken(steps: Sequence[Step]) -> list[Departure]:
    """Put off each step that was still possible when its actor was killed or the test ended."""
    counts = Counter(step.who for step in steps)
    last_offered = {who: step for step in steps for who in step.options}
    return [
        Departure(StepId(str(who), counts[who]), step.id)
        for who, step in last_offered.items()
        if who != step.who
    ]


class _Crash(NamedTuple):
    after: StepId


class _Draw(NamedTuple):
    """A value of `image.random` other than 0."""

    position: int
    value: int


_Choice: TypeAlias = Departure | MessageId | _Crash | _Draw


def shrink(plan: Plan, still_fails: Callable[[Plan], Plan | None], tries: int) -> Plan:
    """Drop choices for as long as the run fails alike, by delta debugging.

    `still_fails` gives the part of a plan that took effect, if its run failed in the same way.
    Unless `tries` run out, no single choice of the result can be dropped.
    """

    def attempt(kept: Sequence[_Choice]) -> bool:
        nonlocal plan, tries
        tries -= 1
        smaller = still_fails(_with_only(plan, kept))
        if smaller is None or len(_choices(smaller)) >= len(_choices(plan)):
            return False
        plan = smaller
        return True

    for kind in (Departure, MessageId, _Crash):
        others = [choice for choice in _choices(plan) if type(choice) is not kind]
        if len(others) < len(_choices(plan)):
            attempt(others)
    size = len(_choices(plan))
    while size and tries > 0:
        size, before = (size + 1) // 2, plan
        end = len(_choices(plan))
        while end > 0 and tries > 0:  # from the back, since an early choice shifts all that follow
            choices, start = _choices(plan), max(end - size, 0)
            attempt(choices[:start] + choices[end:])
            end = min(start, len(_choices(plan)))
        if size == 1 and plan is before:
            break
    return plan


def _choices(plan: Plan) -> list[_Choice]:
    faults = sorted(plan.faults or (), key=lambda message: (message.number, message))
    return [*_draws(plan), *map(_Crash, plan.crashes), *faults, *plan.departures]


def _draws(plan: Plan) -> Iterator[_Draw]:
    return (_Draw(position, value) for position, value in enumerate(plan.randoms) if value)


def _with_only(plan: Plan, kept: Sequence[_Choice]) -> Plan:
    values = {choice.position: choice.value for choice in kept if type(choice) is _Draw}
    return Plan(
        plan.seed,
        tuple(choice for choice in kept if type(choice) is Departure),
        frozenset(choice for choice in kept if type(choice) is MessageId),
        tuple(choice.after for choice in kept if type(choice) is _Crash),
        tuple(values.get(position, 0) for position in range(len(plan.randoms))),
        plan.whole_steps,
    )
