"""A run of a test as a debugger's target."""

from bisect import bisect_right
from collections import defaultdict
from operator import itemgetter
from typing import Any

from runa_core.image import Actor, Context, LogLevel, Observer, Turn
from runa_core.image.operations.looking import look_aside
from runa_core.image.turn.sandbox import Sandbox
from runa_core.image.turn.turn import Question
from runa_core.testing.ordinary import NOT_FOLLOWED, Planned
from runa_core.testing.plan import Plan
from runa_core.testing.run import Run, Subject
from runa_core.testing.steps import Ledger
from runa_core.values.tree import Value

_NO_CHANGE = "a test decides what its actors do; change the source, and start the test again"


class TestTarget(Observer):
    """Only the run's own policy gives slices, so that no stop or step changes their order."""

    runs_in_real_time = lets_others_run = False
    opening = None

    def __init__(self, subject: Subject, plan: Plan) -> None:
        ledger = Ledger()
        self._guide = Planned(plan, ledger)
        self._run = Run(subject, plan, self._guide, ledger)
        self.image, self.test = self._run.image, self._run.test
        self._requests = 0
        """How many the test has begun. Its actors run only while it waits for one."""
        self._states: dict[str, list[tuple[int, Value]]] = defaultdict(list)
        """By address, the state that an actor had at the end of each request that changed it."""
        self.image.observers.add(self)
        self.image.sandbox = Sandbox(self._look)

    def start(self) -> None:
        self.image.running = True

    def run(self, fuel: int) -> bool:
        return self._run.advance(fuel)

    def refusal(self, change: str) -> str | None:
        return _NO_CHANGE if change == "retry" else None

    def step(self, actor: Actor, budget: int) -> None:
        return None

    def sliced(self, actor: Actor, context: Context, fuel: int) -> None:
        if actor is self.test:
            self._requests = context.requests
            is_followed = self._guide.is_followed and self._run.network.has_met_all
            if context.invocation.finished and not is_followed:
                self.image.parts.activity.log(actor, LogLevel.WARN, NOT_FOLLOWED)

    def spawned(self, actor: Actor) -> None:
        self._note_state(actor)

    def committed(self, actor: Actor, turn: Turn) -> None:
        self._note_state(actor)

    def _note_state(self, actor: Actor) -> None:
        requests = self.test.active.requests if self.test.active else self._requests
        for address in filter(None, (actor.ref.text, actor.name)):
            states = self._states[address]
            if states and states[-1][0] == requests:
                states.pop()
            states.append((requests, actor.state))

    def _look(self, context: Context, question: Question, arguments: tuple[Any, ...]) -> object:
        """In the test's past, a watch on `image.state` shows the state of that time."""
        is_past = context.turn.test is not None and context.requests < self._requests
        if is_past and question == "look" and arguments[0] == "state":
            states = self._states.get(str(arguments[1]), [])
            if later := bisect_right(states, context.requests, key=itemgetter(0)):
                return states[later - 1][1]
        return look_aside(self.image.parts, context, question, arguments)
