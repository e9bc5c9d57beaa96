"""Finding the line to blame for a failure that is noticed only after the handler has returned.

Such a failure has no stack, so the turn is run again. A long turn is not, since nothing else can
run meanwhile.
"""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing, contextmanager

from runa_core.image.turn.context import Context, ReturnedError
from runa_core.image.turn.replay import Replay
from runa_core.image.turn.writes import write_under_way
from runa_core.rune.vm.invocation import Outcome
from runa_core.rune.vm.sites import Location
from runa_core.values.freezing import FreezeError, freeze

MAX_FUEL_TO_PLACE_AN_ERR = 30_000
MAX_FUEL_TO_PLACE_A_VALUE = 200_000


def place_of_failure(context: Context) -> Location | None:
    """Where the turn that has just ended went wrong, if that can be told."""
    turn, invocation = context.turn, context.invocation
    if frames := invocation.frames(1):
        return frames[0].location
    if turn.edits or not turn.replayable:
        return None
    if isinstance(invocation.error, ReturnedError):
        return next(iter(_stack_before(context, turn.steps - 1, MAX_FUEL_TO_PLACE_AN_ERR)), None)
    is_short = turn.steps + invocation.burned <= MAX_FUEL_TO_PLACE_A_VALUE
    if isinstance(invocation.error, FreezeError) and is_short:
        return _where_state_was_spoilt(context, invocation.error)
    return None


def _where_state_was_spoilt(context: Context, error: FreezeError) -> Location | None:
    def is_spoilt_before(step: int) -> bool:
        with _replayed(context, step, MAX_FUEL_TO_PLACE_A_VALUE) as replay:
            try:
                freeze(replay.context.state if replay else None)
            except FreezeError as found:
                return found.reason == error.reason
        return False

    step = bisect_left(range(context.turn.steps), True, key=is_spoilt_before) - 1
    stack = _stack_before(context, step, MAX_FUEL_TO_PLACE_A_VALUE)
    return write_under_way(stack, ["state", *error.names]) if stack else None


def _stack_before(context: Context, step: int, fuel: int) -> list[Location]:
    with _replayed(context, step, fuel) as replay:
        return [frame.location for frame in replay.invocation.frames()] if replay else []


@contextmanager
def _replayed(context: Context, step: int, fuel: int) -> Iterator[Replay | None]:
    """A replay that stands before an instruction, or None if it does not get there."""
    with closing(Replay(context.turn, context.code)) as replay:
        replay.invocation.stop_at = step
        yield replay if replay.run(fuel) is Outcome.STOPPED else None
