"""The image: actors and their code, with a scheduler and a clock."""

from collections.abc import Iterable
from functools import partial

from runa_core.errors import ErrorCode, ImageError
from runa_core.image.code.compiler import Compiler
from runa_core.image.code.hosts import HostModule
from runa_core.image.code.sources import Sources
from runa_core.image.operations.code import CodeOperations
from runa_core.image.operations.control import Control
from runa_core.image.operations.looking import look_aside
from runa_core.image.operations.mail import Mail
from runa_core.image.parts import Parts
from runa_core.image.schedule.scheduler import DEFAULT_BUDGET, RUNNING_BUDGET
from runa_core.image.turn.library import actor_library
from runa_core.image.turn.limits import check_delay
from runa_core.image.turn.sandbox import Sandbox

DEFAULT_MAX_TICKS = 100_000
RUN_FUEL = 30_000
"""How much a running image does before it lets its host answer requests."""


def actor_compiler(host_modules: Iterable[HostModule] = ()) -> Compiler:
    return Compiler(tuple(host_modules), actor_library)


class Image:
    """Makes time pass for a set of actors. Clients change them by `control`, `mail` and `code`."""

    def __init__(
        self, seed: int = 0, sources: Sources | None = None, compiler: Compiler | None = None
    ) -> None:
        compiler = actor_compiler() if compiler is None else compiler
        self.parts = parts = Parts(seed, sources or Sources(), compiler)
        self.control, self.mail, self.code = Control(parts), Mail(parts), CodeOperations(parts)
        self.sources, self.compiler, self.clock = parts.sources, parts.compiler, parts.clock
        self.journal, self.events = parts.journal, parts.activity.events
        self.observers, self.dead_letters = parts.observers, parts.post.dead_letters
        self.actors, self.failures = parts.directory.actors, parts.failures
        self.logbook, self.sent_keys = parts.activity.logbook, parts.sent_keys
        self.find, self.actor = parts.directory.find, parts.directory.require
        self.sandbox = Sandbox(partial(look_aside, parts))
        self.running = False
        """Whether real time moves the clock. If not, each tick moves it by a millisecond."""

    @property
    def version(self) -> int:
        """Rises whenever anything that a client can see has changed."""
        return self.events.cursor + self.parts.activity.quiet_changes

    @property
    def busy(self) -> bool:
        return self.parts.ticks.busy

    @property
    def now(self) -> int:
        return self.clock.now

    @property
    def next_deadline(self) -> int | None:
        return None if self.clock.freezers else self.clock.next_due()

    def close(self) -> None:
        """Unwind every active turn. Their messages stay reserved."""
        for actor in self.actors.values():
            self.parts.lifecycle.abandon(actor)

    def tick(self, budget: int = DEFAULT_BUDGET) -> None:
        self._tick(budget, moves_clock=not self.running)

    def run(self, fuel: int = RUN_FUEL) -> bool:
        """Work for about `fuel` instructions, in large slices. True if there is more to do."""
        self.parts.scheduler.run(self.parts.ticks.until_idle(), RUNNING_BUDGET, fuel)
        return self.busy

    def settle(self, max_ticks: int = DEFAULT_MAX_TICKS, budget: int = DEFAULT_BUDGET) -> bool:
        """Tick until nobody can run. False if `max_ticks` were not enough."""
        for _ in range(max_ticks):
            if not self.busy:
                break
            self.tick(budget)
        return not self.busy

    def elapse(self, ms: int) -> None:
        """Note that real time has passed. A frozen clock never learns of it."""
        if not self.clock.freezers:
            self.clock.move_to(self.now + ms)

    def advance(
        self, ms: int, max_ticks: int = DEFAULT_MAX_TICKS, budget: int = DEFAULT_BUDGET
    ) -> bool:
        """Move the clock by exactly `ms`, letting actors settle at each alarm on the way."""
        clock, end = self.clock, self.now + check_delay(ms)
        while True:
            while max_ticks and self.busy:
                self._tick(budget, moves_clock=False)
                max_ticks -= 1
            if clock.now == end:
                return not self.busy
            due = clock.next_due()
            clock.move_to(end if due is None or not max_ticks else min(due, end))

    def _tick(self, budget: int, moves_clock: bool) -> None:
        if budget < 1:
            raise ImageError(ErrorCode.INVALID_ARGUMENT, "a budget must be at least 1")
        self.parts.scheduler.run(self.parts.ticks.one(moves_clock), budget)
