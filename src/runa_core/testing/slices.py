"""Giving slices of any size in a chosen order, which no debugger's stop or host call changes."""

from collections.abc import Generator, Iterator
from typing import TypeAlias, TypeVar

from runa_core.image import Actor, Context, Observer
from runa_core.image.parts import Parts
from runa_core.rune.vm.invocation import Outcome

T = TypeVar("T")
Script: TypeAlias = Generator[tuple[Actor, int] | None, None, T]
"""Yields an actor and the budget of its next slice, or None while it cannot go on."""


class Slicer(Observer):
    """Turns a script into the policies that a scheduler takes, which have one budget each."""

    def __init__(self, parts: Parts) -> None:
        self._scheduler, self._queue, self._waits = parts.scheduler, parts.queue, parts.waits
        self._next: tuple[Actor, int] | None = None
        self._sliced: Context | None = None
        self.fuel = 0
        """All that has been used."""
        self.has_called_host = False
        parts.observers.add(self)

    def sliced(self, actor: Actor, context: Context, fuel: int) -> None:
        self._sliced = context
        self.fuel += fuel

    def follow(self, script: Script[None], fuel: int) -> bool:
        """Work for about `fuel` instructions. True if the script could go on at once."""
        scheduler = self._scheduler
        end = scheduler.work + fuel
        self._next = self._next or next(script, None)
        while self._next and not self._queue.pins_on_all:
            scheduler.run(self._while_alike(script), self._next[1], end - scheduler.work)
            if scheduler.work >= end:
                return True
        return False

    def _while_alike(self, script: Script[None]) -> Iterator[Actor]:
        first = self._next
        while first and self._next and self._next[1] == first[1]:
            actor, self._next = self._next[0], None
            yield actor
            self._next = next(script, None)

    def give(self, actor: Actor, budget: int) -> Script[int]:
        """One whole slice, and then the results of its host calls. Gives the fuel that it used."""
        queue, used = self._queue, 0
        while not actor.halted and actor.has_work:
            context, self._sliced = actor.active, None
            before = progress(context) if context else 0
            yield actor, max(budget - used, 1)
            context = self._sliced
            # With no slice, a debugger has pinned the turn before its first instruction.
            is_over = actor.active is None
            if context is not None:
                invocation = context.invocation
                used += progress(context) - before
                is_spent = used >= budget and invocation.site is not None
                is_over = is_spent or invocation.outcome is not Outcome.STOPPED
            while queue.pins_on_all or self._waits.open_calls:
                self.has_called_host |= bool(self._waits.open_calls)
                yield None
            if is_over:
                break
        return used


def progress(context: Context) -> int:
    """The fuel that a turn has used."""
    return context.invocation.steps + context.invocation.burned
