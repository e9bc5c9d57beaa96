"""Finding the latest earlier place at which a step would have stopped.

A replay cannot run backwards, and watching all of it would cost twenty times as much as running
it. So it is watched in short bursts, ever closer together towards the end, and runs at full speed
through the gaps between them. Only if the answer fell in a gap is that watched in another run.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from runa_core.debug.breakpoints.sites import ArmedSites, line_of
from runa_core.debug.history.moments import Moment
from runa_core.debug.history.rerun import Rerun
from runa_core.debug.jobs import Job
from runa_core.rune.vm.frames import Frame
from runa_core.rune.vm.invocation import UNLIMITED, Invocation
from runa_core.rune.vm.sites import Site

_HITS_IN_A_BURST = 12
_LONGEST_GAP = 1 / 128
"""As a share of the whole run."""
_SHORTEST_GAP = 64
_LIKELIEST_GAPS = 3
_DEEPEST_LOOK = 100

_UNSEEN = object()


class _Gap(NamedTuple):
    start: int
    end: int
    is_quiet: bool
    """Whether one deeper call lasted all through it, so that it can hide nothing."""


class _Search:
    """Finds the start of the last visit: a run of instructions on one line of one call."""

    def __init__(self, sites: Sequence[Site], depth: int, by_line: bool) -> None:
        self._sites = sites
        self._depth = depth
        self._by_line = by_line
        self._armed = ArmedSites()
        self._visit: object = None
        self._allowance = 0
        self._start: int | None = None
        """Of the latest visit whose start was seen."""
        self._is_certain = True
        """Whether no later visit can have begun in a gap."""

    def find(self, new_rerun: Callable[[], Rerun], last: int) -> Job[int | None]:
        try:
            with closing(new_rerun()) as rerun:
                gaps = yield from self._survey(rerun, last)
            for count in (_LIKELIEST_GAPS, len(gaps)):
                if self._is_certain:
                    break
                suspects = [g for g in gaps if not g.is_quiet and g.end >= (self._start or 0)]
                skipped = [gap for gap in gaps if gap not in suspects[-count:]]
                with closing(new_rerun()) as rerun:
                    yield from self._look_again(rerun, skipped, last)
        finally:
            self._armed.clear()
        return self._start

    def _survey(self, rerun: Rerun, last: int) -> Job[list[_Gap]]:
        gaps = []
        while (yield from self._watch(rerun, last, _HITS_IN_A_BURST)):
            start = rerun.invocation.steps
            end = start + min(int(last * _LONGEST_GAP), (last - start) // 2)
            if end - start >= _SHORTEST_GAP:
                before = self._deeper_call(rerun.invocation)
                self._armed.clear()
                yield from rerun.advance(end)
                after = before and self._deeper_call(rerun.invocation)
                gaps.append(_Gap(start, end, bool(before and after and before.call is after.call)))
                self._pass(gaps[-1], rerun.invocation)
        return gaps

    def _look_again(self, rerun: Rerun, skipped: list[_Gap], last: int) -> Job[None]:
        self._visit, self._start, self._is_certain = None, None, True
        for gap in skipped:
            yield from self._watch(rerun, gap.start)
            self._armed.clear()
            yield from rerun.advance(gap.end)
            self._pass(gap, rerun.invocation)
        yield from self._watch(rerun, last)

    def _watch(self, rerun: Rerun, until: int, hits: int = UNLIMITED) -> Job[bool]:
        """True if it saw that many hits first."""
        self._allowance = hits
        self._arm()
        return rerun.advance(until, self._observe)

    def _pass(self, gap: _Gap, invocation: Invocation) -> None:
        """The stack may still tell which visit is going on, though not when that began."""
        if gap.is_quiet:
            return
        self._visit, self._is_certain = _UNSEEN, False
        for frame in invocation.frames(_DEEPEST_LOOK):
            site = frame.location.site
            if site and frame.depth == self._depth and site.function is self._sites[0].function:
                self._visit = (site.function, line_of(site), frame.depth)

    def _deeper_call(self, invocation: Invocation) -> Frame | None:
        """The outermost call below those of interest, if it cannot be left and entered again."""
        if invocation.strands:
            return None
        found = None
        for frame in invocation.frames(_DEEPEST_LOOK):
            if frame.depth <= self._depth:
                return None if found and found.location.function.is_generator else found
            found = frame
        return None

    def _arm(self, skipped: Site | None = None) -> None:
        """A loop on one line is one visit, however long: only leaving that line matters."""
        line = skipped and (skipped.function, line_of(skipped))
        self._armed.replace(s for s in self._sites if (s.function, line_of(s)) != line)

    def _observe(self, invocation: Invocation, site: Site, depth: int) -> bool:
        if site not in self._armed.sites:
            return False
        if depth <= self._depth:
            visit = (site.function, line_of(site), depth) if self._by_line else invocation.steps
            if visit == self._visit:
                if site.kind in ("loop", "iteration"):
                    self._arm(skipped=site)
            else:
                if self._visit is not _UNSEEN or not self._by_line:
                    self._start, self._is_certain = invocation.steps, True
                if len(self._armed.sites) < len(self._sites):
                    self._arm()
                self._visit = visit
        self._allowance -= 1
        return self._allowance <= 0


def previous_line(
    new_rerun: Callable[[], Rerun], frames: Sequence[Frame], last: int
) -> Job[int | None]:
    """The reverse of a step over, among the instructions up to `last`."""
    functions = dict.fromkeys(frame.location.function for frame in frames)
    sites = [site for function in functions for site in function.sites]
    return _Search(sites, frames[0].depth, by_line=True).find(new_rerun, last)


def start_of_call(new_rerun: Callable[[], Rerun], frame: Frame, last: int) -> Job[int | None]:
    entry = frame.location.function.sites[:1]
    return _Search(entry, frame.depth, by_line=False).find(new_rerun, last)


def visits_of_call(rerun: Rerun, moment: Moment, frame: Frame, position: int) -> Job[list[int]]:
    """Where the call at `position` in the stack began, and where its last line before `moment` did.

    This is for a generator or an async function, whose calls take turns: depth does not tell those
    apart. It closes `rerun`.
    """
    function = frame.location.function
    calls: dict[object, tuple[Frame, int, int, int]] = {}
    prune_at = _HITS_IN_A_BURST

    def observe(invocation: Invocation, site: Site, depth: int) -> bool:
        nonlocal calls, prune_at
        steps = invocation.steps
        if site.function is function and steps < moment.steps:
            [top] = invocation.frames(1)
            _, first, line, latest = calls.get(top.call, (top, steps, -1, steps))
            calls[top.call] = top, first, line_of(site), latest if line == line_of(site) else steps
            if len(calls) > prune_at:
                calls = {call: seen for call, seen in calls.items() if not seen[0].has_ended}
                prune_at = 2 * len(calls) + _HITS_IN_A_BURST
        return False

    armed = ArmedSites(function.sites)
    try:
        yield from rerun.go_to(moment, observe)
        frames = rerun.invocation.frames(position + 1)
        seen = calls.get(frames[-1].call) if frames else None
        return [seen[1], seen[3]] if seen else []
    finally:
        armed.clear()
        rerun.close()
