"""Counting instructions by Rune stack. Turns are replayed, so the live image is never probed."""

from collections import Counter
from contextlib import closing
from random import Random
from typing import NamedTuple

from runa_core.debug.history.rerun import Rerun
from runa_core.debug.jobs import Job
from runa_core.debug.programs import Catalog
from runa_core.image import Actor, Image, Turn
from runa_core.rune.vm.frames import Frame

MAX_REPLAYED_INSTRUCTIONS = 10_000_000
MAX_SAMPLES = 10_000
MAX_STACK_DEPTH = 128


class Line(NamedTuple):
    function: str
    file: str
    line: int


class Profile(NamedTuple):
    stacks: Counter[tuple[Line, ...]]
    """Instructions, by the stack that ran them, outermost first."""
    turns: int
    left_out: int
    """The instructions of those turns that were not replayed."""


def profile(image: Image, actor: Actor | None) -> Job[Profile]:
    """Profile the latest turns of one actor, or of all."""
    wanted, left_out = _choose(image, actor)
    points = _sample_points(sum(wanted.values()))
    catalog, start = Catalog(image), 0
    stacks: Counter[tuple[Line, ...]] = Counter()
    for turn, count in wanted.items():
        if points and points[-1][0] < start + count:
            with closing(Rerun(image, catalog.of_turn(turn), turn)) as rerun:
                while points and points[-1][0] < start + count:
                    point, weight = points.pop()
                    yield from rerun.advance(point - start)
                    if frames := rerun.invocation.frames(MAX_STACK_DEPTH):
                        stacks[tuple(map(_line_of, reversed(frames)))] += weight
                    yield
        start += count
    return Profile(stacks, len(wanted), left_out)


def _choose(image: Image, actor: Actor | None) -> tuple[dict[Turn, int], int]:
    """The turns to replay, with how far; and how many of their instructions that leaves out.

    Whole turns are taken where they fit, since the starts of many would give a skewed picture.
    """
    turns = [turn for turn in reversed(image.journal) if actor is None or turn.actor == actor.ref]
    running = {
        turn: found.active.invocation.steps
        for turn in turns
        if (found := image.find(turn.actor)) and found.active and found.active.turn is turn
    }
    chosen, budget, left_out = {}, MAX_REPLAYED_INSTRUCTIONS, 0
    for turn in [*running, *(turn for turn in turns if turn not in running)]:
        count, most = turn.steps, budget
        if turn in running:  # It may never end, and must leave room for the others.
            count, most = running[turn], MAX_REPLAYED_INSTRUCTIONS // (2 * len(running))
        elif count > budget and budget < MAX_REPLAYED_INSTRUCTIONS // 2:
            break
        chosen[turn] = min(count, most) if turn.replayable else 0
        budget, left_out = budget - chosen[turn], left_out + count - chosen[turn]
    return chosen, left_out


def _sample_points(total: int) -> list[tuple[int, int]]:
    """One instruction from each stretch, with the length of that stretch; the last comes first.

    It is a random one, since a fixed stride could fall on the same line in every round of a loop.
    """
    random, stride = Random(0), total // MAX_SAMPLES + 1
    stretches = (range(start, min(start + stride, total)) for start in range(0, total, stride))
    return [(random.choice(stretch), len(stretch)) for stretch in stretches][::-1]


def _line_of(frame: Frame) -> Line:
    source = frame.location.function.source
    return Line(frame.name, source.name, source.line_of(frame.location.start) + 1)
