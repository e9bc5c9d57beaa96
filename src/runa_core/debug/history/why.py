"""Finding the turn and the line that last changed a part of an actor's state."""

from contextlib import closing
from typing import NamedTuple

from runa_core.debug.breakpoints.readings import MISSING, Reading, read
from runa_core.debug.expressions.paths import StatePath, path_expression, state_path
from runa_core.debug.history.checking import innermost_difference
from runa_core.debug.history.moments import Moment
from runa_core.debug.history.trace import Tracer
from runa_core.debug.history.views import Viewer
from runa_core.debug.jobs import Job
from runa_core.debug.model import Explanation, Location
from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.image import Turn
from runa_core.image.journal.selection import causes
from runa_core.image.turn.writes import write_under_way
from runa_core.rune.vm.invocation import UNLIMITED, Invocation
from runa_core.rune.vm.sites import Site
from runa_core.values import Value
from runa_core.values.drafts import thaw


class _Write(NamedTuple):
    """The instruction that made a change, and the part of it that did."""

    steps: int
    location: Location
    before: Reading
    after: Reading


def parse_path(text: str) -> StatePath:
    """Read `totals.eur`, `items[0]` or `ctx.state.totals`. `.` is the whole state."""
    rest = text.strip().removeprefix("ctx.state").removeprefix(".")
    path = state_path("ctx.state" + ("." + rest if rest[:1] not in ("", "[") else rest))
    if path is None:
        hint = 'write fields and positions, as in `totals.eur` or `items[0]["unit price"]`'
        raise ImageError(ErrorCode.INVALID_ARGUMENT, f"{quote(text)} is not a path; {hint}")
    return path


def explain(
    viewer: Viewer, moment: Moment, earliest: int | None, path: StatePath
) -> Job[tuple[Explanation, Moment | None]]:
    """Look back from `moment`. If it has no turn, `earliest` is the id of one that is forgotten."""
    journal, turn, name = viewer.image.journal, moment.turn, path_expression(path)
    if turn and moment.kind != "rest":
        yield from viewer.require(turn)
        if write := (yield from _last_write(viewer, turn, path, moment.time // 2)):
            return (yield from _found(viewer, name, turn, write))
        value, earliest, turn = _at(turn.state, path), turn.previous, journal.previous(turn)
    else:
        value = _at(moment.state, path)
    while turn is not None:
        if turn.outcome == "committed":
            before, after = _at(turn.state, path), _at(turn.state_after, path)
        else:
            before = after = _at(turn.state, path)
        if not after.matches(value):
            how = f"a client or a debugger set it between two turns, when it was {after.shown()}"
            return Explanation(name, value.shown(), note=how), None
        if not before.matches(value):
            problem = yield from viewer.problem(turn)
            write = None if problem else (yield from _last_write(viewer, turn, path, UNLIMITED))
            return (yield from _found(viewer, name, turn, write, before, value))
        earliest, turn = turn.previous, journal.previous(turn)
        yield
    if value is MISSING:
        whose = f"{moment.turn.label}'s" if moment.turn else "the"
        note = f"{whose} state has no such part, and no turn that is still known has removed it"
    elif earliest is None:
        note = "no turn has changed it since the spawn"
    else:
        note = "its last change is older than the history"
    return Explanation(name, value.shown(), note=note), None


def _found(
    viewer: Viewer, name: str, turn: Turn, write: _Write | None, *change: Reading
) -> Job[tuple[Explanation, Moment | None]]:
    before, after = (write.before, write.after) if write else change
    inner, old, new = "", before.shown(), after.shown()
    if old == new and before.text is after.text is None:  # The change is in what is cut off.
        inner, old, new = innermost_difference(before.portable, after.portable)
    chain = [each for each in [turn, *causes(viewer.image.journal, turn)] if each.message]
    trace = yield from Tracer(viewer).describe(chain, truncated=False)
    explanation = Explanation(
        name + inner, new, old, turn.id, turn.function, write and write.location,
        trace.messages, "" if write else "that turn cannot be replayed to find the line",
    )  # fmt: skip
    return explanation, write and Moment("site", turn, write.steps)


def _at(state: Value, path: StatePath) -> Reading:
    return read(thaw(state), path)


def _last_write(viewer: Viewer, turn: Turn, path: StatePath, until: int) -> Job[_Write | None]:
    """Replay the turn, reading the path before each instruction up to `until`."""
    visits: dict[Site, int] = {}
    change: tuple[int, dict[Site, int], Reading, Reading] | None = None
    with closing(viewer.rerun(turn)) as rerun:
        latest = read(rerun.context.state, path)

        def look(steps: int) -> None:
            nonlocal change, latest
            reading = read(rerun.context.state, path)
            if not reading.matches(latest):
                change, latest = (steps - 1, visits.copy(), latest, reading), reading

        def observe(invocation: Invocation, site: Site, depth: int) -> bool:
            look(invocation.steps)
            visits[site] = invocation.steps
            return False

        rerun.invocation.tracing = True
        yield from rerun.advance(until, observe)
        look(rerun.invocation.steps)
    if change is None:
        return None
    steps, visits, before, after = change
    with closing((yield from viewer.replayed(Moment("site", turn, max(steps, 0))))) as view:
        if not view.frames:
            return None
        names = ["state", *(key for key in path if isinstance(key, str))]
        node = write_under_way([frame.location for frame in view.frames], names)
        function = node.function
        around = [s for s in function.sites if s.start <= node.start < s.end and s in visits]
        steps = visits[max(around, key=lambda site: site.start)] if around else steps
        return _Write(
            steps, view.program.span(function.source, node.start, node.end), before, after
        )
