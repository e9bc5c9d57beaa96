"""The order in which turns ran, which is not that of their starts: others run while one awaits."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runa_core.debug.history.moments import Moment
from runa_core.image import Turn
from runa_core.image.turn.turn import Wake
from runa_core.rune.vm.invocation import UNLIMITED


class Stretch(NamedTuple):
    """The instructions of a turn from `start` up to `end`. By default, all of them."""

    turn: Turn
    start: int = 0
    end: int = UNLIMITED

    @property
    def is_last(self) -> bool:
        return self.end == UNLIMITED

    def holds(self, moment: Moment) -> bool:
        if moment.turn is not self.turn:
            return False
        if moment.kind in ("failure", "rest"):
            return self.is_last
        return self.start <= max(moment.time // 2, 0) < self.end


def around(moment: Moment, turns: Iterable[Turn]) -> tuple[list[Stretch], Stretch, list[Stretch]]:
    """The stretches before the one that holds the moment, that one, and those after it."""
    stretches = _timeline(turns)
    here = next(at for at, each in enumerate(stretches) if each.holds(moment))
    return stretches[:here], stretches[here], stretches[here + 1 :]


def _timeline(turns: Iterable[Turn]) -> list[Stretch]:
    """The turns, cut at each await during which another began, oldest first."""
    placed = [each for turn in turns for each in _stretches(turn)]
    # Of those that go on after the same turn, the youngest is first: it may have been asked.
    placed.sort(key=lambda each: (each[0], -each[1].turn.id))
    return [stretch for _, stretch in placed]


def _stretches(turn: Turn) -> Iterator[tuple[int, Stretch]]:
    """Each with the id of the latest turn that had begun before it."""
    start, latest = 0, turn.id
    for wake in turn.answers:
        if isinstance(wake, Wake) and wake.latest > latest:
            if start < wake.steps <= turn.steps:
                yield latest, Stretch(turn, start, wake.steps)
                start = wake.steps
            latest = wake.latest
    yield latest, Stretch(turn, start)
