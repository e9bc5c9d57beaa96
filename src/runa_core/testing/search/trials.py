"""Making single runs of one test, each from plain data and to plain data."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple, TypeAlias

from attrs import evolve, frozen

from runa_core.testing.coverage import Coverage
from runa_core.testing.footprints import Footprints
from runa_core.testing.ordinary import Planned
from runa_core.testing.plan import Plan
from runa_core.testing.run import Run, Subject
from runa_core.testing.search.priorities import Priorities
from runa_core.testing.search.reduction import MAX_STEPS, Branch, Follower, Reversal, find_reversals
from runa_core.testing.search.shrinking import exact_departures
from runa_core.testing.steps import Guide, Ledger, Step
from runa_core.testing.verdict import Verdict
from runa_core.testing.witness import Witness


class Shuffle(NamedTuple):
    """A run by random priorities, with the size of an earlier run to go by."""

    seed: int
    choices: int
    crash_points: int


Job: TypeAlias = Branch | Shuffle


@frozen
class Trial:
    """How one run went."""

    verdict: Verdict
    plan: Plan
    """It repeats the run, if that failed or followed a plan."""
    fuel: int
    choices: int
    crash_points: int
    has_called_host: bool
    is_closed: bool
    """Whether nothing but the order of its steps decided it: no host call, fault or cut-off."""
    wanted_runs: int | None
    is_followed: bool = True
    steps: list[Step] | None = None
    reversals: tuple[Reversal, ...] = ()

    @property
    def failed(self) -> bool:
        return self.verdict.problem is not None


@frozen
class Trials:
    """`drive` advances a run to its end, and answers its host calls."""

    subject: Subject
    drive: Callable[[Run], None]
    file_of: Callable[[str], str]
    coverage: Coverage | None = None

    def attempt(self, job: Job) -> Trial:
        ledger = Ledger()
        if isinstance(job, Shuffle):
            plan = Plan(job.seed)
            with self._open(plan, Priorities(*job), ledger) as run:
                return self._finish(run, plan)
        follower = Follower(job, ledger.steps)
        with self._open(Plan(), follower, ledger) as run:
            Footprints(run)
            trial = self._finish(run, Plan())
        known = 0 if job.is_first else len(job.choices) - 1
        if trial.failed or not trial.is_closed or (follower.diverged and not job.is_first):
            return trial
        return evolve(trial, steps=ledger.steps, reversals=(*find_reversals(ledger.steps, known),))

    def follow(self, plan: Plan, prepare: Callable[[Run], object] = id) -> Trial:
        """`prepare` may add observers to the run. The trial's plan has what took effect."""
        ledger = Ledger()
        guide = Planned(plan, ledger)
        with self._open(plan, guide, ledger) as run:
            prepare(run)
            trial = self._finish(run, plan, is_planned=True)
        effective = evolve(trial.plan, departures=guide.effective)
        is_followed = guide.is_followed and run.network.has_met_all
        return evolve(trial, plan=effective, is_followed=is_followed, steps=ledger.steps)

    @contextmanager
    def _open(self, plan: Plan, guide: Guide, ledger: Ledger) -> Iterator[Run]:
        with closing(Run(self.subject, plan, guide, ledger)) as run:
            if self.coverage:
                run.image.observers.add(self.coverage)
            yield run

    def _finish(self, run: Run, plan: Plan, is_planned: bool = False) -> Trial:
        witness, ledger = Witness(run), run.ledger
        self.drive(run)
        verdict, steps = witness.verdict(self.file_of), ledger.steps
        if verdict.problem or is_planned:
            randoms = tuple(step.who for step in steps if isinstance(step.who, int))
            faults, crashes = frozenset(run.network.met), tuple(ledger.crashes)
            plan = evolve(plan, faults=faults, crashes=crashes, randoms=randoms)
        if not is_planned and verdict.problem:
            plan = evolve(plan, departures=exact_departures(steps), whole_steps=True)
        has_called_host = run.slicer.has_called_host
        is_cut_off = ledger.is_cut_off or len(steps) >= MAX_STEPS
        return Trial(
            verdict if verdict.problem or is_planned else Verdict(None),
            plan,
            run.slicer.fuel,
            choices=sum(len(step.options) != 1 and not step.is_forced for step in steps),
            crash_points=ledger.crash_points,
            has_called_host=has_called_host,
            is_closed=not (has_called_host or run.rig.has_faults or is_cut_off),
            wanted_runs=run.rig.wanted_runs,
        )
