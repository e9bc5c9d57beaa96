"""One run of a test: the test's own steps, its actors' steps in a guide's order, and the clock."""

import re
from collections.abc import Sequence
from functools import lru_cache

from attrs import frozen

from runa_core.image import (
    Actor,
    Behavior,
    Bundle,
    Compiler,
    Context,
    Image,
    Observer,
    Sources,
    Turn,
)
from runa_core.image.operations.looking import describe
from runa_core.image.schedule.scheduler import DEFAULT_BUDGET, RUNNING_BUDGET, SLICE_FUEL
from runa_core.image.turn.test_library import CHECK_INVARIANTS
from runa_core.rune.vm.invocation import Outcome
from runa_core.testing.network import Network
from runa_core.testing.plan import Plan
from runa_core.testing.rig import ASK_TIMEOUT_MS, Goal, Rig
from runa_core.testing.slices import Script, Slicer, progress
from runa_core.testing.steps import CLOCK, STEP_FUEL, TEST, Guide, Ledger, Option, Step, key_of

DEFAULT_FUEL = 50_000_000
_SLICES_OF_A_LONG_TURN = 200
_ASK = re.compile(r"(?<!image\.)\bask\b")
_NAMED_ACTORS = 5
_UNFINISHED = (Outcome.PREEMPTED, Outcome.STOPPED)


@frozen
class Subject:
    """A compiled test, and all else that its runs share."""

    behavior: Behavior
    name: str
    sources: Sources
    compiler: Compiler
    seed: int = 0
    fuel: int = DEFAULT_FUEL
    """It bounds the instructions of the test and its actors together."""


class Run(Observer):
    """The test is an actor of its own image. This is the policy by which that image runs."""

    def __init__(self, subject: Subject, plan: Plan, guide: Guide, ledger: Ledger) -> None:
        self.image = image = Image(subject.seed, subject.sources, subject.compiler)
        self._parts = parts = image.parts
        self._fuel, self._guide, self.ledger = subject.fuel, guide, ledger
        self.test = image.control.spawn_test(subject.behavior, subject.name)
        self.network = Network(parts, plan)
        self.rig = Rig(image, self.test, self.network, self._draw)
        self.slicer = Slicer(parts)
        self._script = self._steps()
        self.actors: dict[Option, Actor] = {}
        """By their keys, also those that are gone, but not the test."""
        self._rest: list[Option] = []
        """Those who have not had their slice in this tick."""
        self._budget = DEFAULT_BUDGET
        """The fuel of each slice in this tick."""
        self._begun: dict[Actor, int] = {}
        """The fuel that each unfinished step has used."""
        self._has_committed = False
        self._interruption: str | None = None
        image.observers.add(self)

    @property
    def is_over(self) -> bool:
        return bool(self.test.removed or self.test.failure)

    def advance(self, fuel: int) -> bool:
        """Work a little. False at the end, and while a host call or a debugger is awaited."""
        return self.slicer.follow(self._script, fuel)

    def interrupt(self, why: str) -> None:
        """Have the test fail where it stands, when the run next advances."""
        busy = [describe(a) for a in self._parts.queue.ready if a.has_work and a is not self.test]
        self._interruption = why + f"; still busy: {', '.join(busy[:_NAMED_ACTORS])}" * bool(busy)
        for actor in {call.actor for call in self._parts.waits.open_calls}:
            self._parts.waits.drop(actor)

    def close(self) -> None:
        self._script.close()
        self.image.close()

    def spawned(self, actor: Actor) -> None:
        self.actors[key_of(actor)] = actor

    def started(self, actor: Actor, context: Context) -> None:
        if actor is self.test:
            context.outside = self.rig

    def committed(self, actor: Actor, turn: Turn) -> None:
        self._has_committed = True

    def installed(self, actor: Actor) -> None:
        if why := self.rig.refused_upgrade(actor):
            self._interruption = self._interruption or why

    def _steps(self) -> Script[None]:
        guide, ledger, rig = self._guide, self.ledger, self.rig
        ledger.add(self._forced(TEST))
        yield from self._run_test()
        while not self.is_over:
            if self._parts.queue.pins_on_all:
                yield None
            elif self._is_interrupted():
                if is_told := rig.is_waiting:
                    rig.wake(False, self._interruption)
                yield from self._run_test(is_told)
            elif options := self._options():
                who, offered = guide.choose(options), tuple(options) if guide.whole_steps else ()
                options.remove(who)
                if who == TEST:
                    ledger.add(ledger.begin(TEST, offered, is_barrier=True))
                    yield from self._end_wait()
                else:
                    yield from self._step(who, offered)
            elif not self._move_clock():
                ledger.add(self._forced(TEST))
                yield from self._end_wait()

    def _options(self) -> list[Option]:
        goal, ticks = self.rig.goal, self._parts.ticks
        if goal.method == "tick" or (self._rest and self._guide.goes_on_with(self._rest)):
            return self._rest
        ready = ticks.runnable(as_tick=not self._guide.whole_steps)
        if not ready and self._parts.holds.eased:
            ready = ticks.runnable()
        self._rest = [key_of(actor) for actor in ready if actor is not self.test]
        self._budget = _budget_of(ready)
        if goal.ask.done if goal.ask else goal.method == "sleep" and self.test.has_work:
            self._rest.insert(0, TEST)
        return self._rest

    def _step(self, who: Option, offered: Sequence[Option]) -> Script[None]:
        """One slice. It ends a step unless the ordinary order will come back to it."""
        actor, ledger, rig = self.actors[who], self.ledger, self.rig
        is_tick = rig.goal.method == "tick"
        if not is_tick and (actor.halted or not actor.has_work):
            return
        step = ledger.begin(who, offered, is_barrier=is_tick or rig.has_invariants)
        used = self._begun.pop(actor, 0)
        is_whole = not is_tick and (self._guide.whole_steps or self._is_alone(actor))
        self._has_committed = False
        used += yield from self.slicer.give(actor, STEP_FUEL - used if is_whole else self._budget)
        if actor.active and actor.active.invocation.outcome in _UNFINISHED and not is_tick:
            if used < STEP_FUEL:
                self._begun[actor] = used
                return
            ledger.is_cut_off = True
        self.slicer.fuel += SLICE_FUEL
        ledger.add(step)
        if self._has_committed and rig.has_invariants:
            rig.wake(*CHECK_INVARIANTS[1:])
            yield from self._run_test()
        if self.network.faults.crashes > len(ledger.crashes) and not self.is_over:
            self._offer_crash(step)

    def _is_alone(self, actor: Actor) -> bool:
        """Whether its next slices would follow each other, so that it can have them at once.

        Only an ask wakes another actor in the middle of a turn.
        """
        if self._rest or self._parts.queue.ready != [actor] or self._parts.holds.eased:
            return False
        return not _may_ask(actor.code.bundle)

    def _offer_crash(self, step: Step) -> None:
        """A crash loses nothing that has committed, so it matters only in the middle of a turn."""
        parts = self._parts
        active = [a for a in self.image.actors.values() if a.active and a is not self.test]
        self.ledger.crash_points += bool(active)
        if active and self._guide.crashes_now(self.network.faults.crashes):
            self.ledger.note_crash(step)
            self._begun.clear()
            for actor in active:
                parts.lifecycle.abandon(actor)
                parts.installer.install_pending(actor)
                parts.queue.wake(actor)
            parts.directory.promised.clear()

    def _move_clock(self) -> bool:
        """Nobody can run. Move the clock, unless the test's wait is over."""
        goal, clock = self.rig.goal, self._parts.clock
        due = clock.next_due()
        if goal.ticks:
            goal.ticks, time = goal.ticks - 1, clock.now + 1
        elif due is not None and (
            goal.method == "sleep" or (goal.method == "settle" and self.network.delayed)
        ):
            time = due
        elif clock.now < goal.until:
            time = goal.until if due is None else min(due, goal.until)
        else:
            return False
        step = self._forced(CLOCK)
        clock.move_to(time)
        self.ledger.add(step)
        self.slicer.fuel += 2 * SLICE_FUEL
        if goal.method == "tick":
            ready = self._parts.ticks.runnable(as_tick=True)
            self._budget = DEFAULT_BUDGET
            self._rest = [key_of(actor) for actor in ready if actor is not self.test]
        return True

    def _forced(self, who: str) -> Step:
        self._guide.choose([who])
        return self.ledger.begin(who, (who,), is_barrier=True, is_forced=True)

    def _draw(self, bound: int) -> int:
        value = self._guide.draw(bound)
        self.ledger.add(Step(value, 0, range(bound), is_barrier=True, is_forced=True))
        return value

    def _end_wait(self) -> Script[None]:
        rig, ask, self._rest = self.rig, self.rig.goal.ask, []
        if not rig.is_waiting:
            pass  # It has slept, and the clock has woken it.
        elif ask is None:
            rig.wake(True, None)
        elif not ask.done:
            rig.wake(False, f"{describe(ask.target)} gave no reply in {ASK_TIMEOUT_MS:,} ms")
        else:
            rig.wake(ask.error is None, ask.error.message if ask.error else ask.reply)
        yield from self._run_test()

    def _run_test(self, is_told: bool = False) -> Script[None]:
        """Let the test go on until it waits for its actors again, or ends.

        Unless it `is_told` of an interruption by the end of its wait, one fails it from outside.
        """
        test = self.test
        while not (self.is_over or (self.rig.is_waiting and test.blocked)):
            if test.halted or self._parts.queue.pins_on_all:
                yield None
            elif (context := test.active) and not is_told and self._is_interrupted():
                context.turn.forget_answers()  # A replay would not fail here.
                self._parts.lifecycle.fail(test, context, str(self._interruption))
            elif test.has_work:
                yield from self.slicer.give(test, min(STEP_FUEL, self._fuel))
            elif test.waits:
                self.rig.goal = Goal("sleep")
                return
            else:
                self.interrupt("the test waits for something that cannot come")

    def _is_interrupted(self) -> bool:
        if self._interruption is None and self.slicer.fuel > self._fuel:
            self.interrupt(
                f"the test did not finish within its fuel of {self._fuel:,} instructions"
            )
        return self._interruption is not None


def _budget_of(ready: Sequence[Actor]) -> int:
    """While every turn is a long one, several ticks are made at once, which is much faster.

    The turns still end in the order of ticks, unless they are within one such slice of each other.
    """
    youngest = min([progress(actor.active) if actor.active else 0 for actor in ready], default=0)
    return max(DEFAULT_BUDGET, min(youngest // _SLICES_OF_A_LONG_TURN, RUNNING_BUDGET))


@lru_cache(maxsize=64)
def _may_ask(bundle: Bundle) -> bool:
    return any(_ASK.search(source.text) for source in bundle.sources.values())
