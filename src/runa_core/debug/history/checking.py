"""Checking that a turn ends in a replay as its record says, on its own code or on other code."""

from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import zip_longest

from runa_core.debug.expressions.display import show
from runa_core.debug.history.rerun import Rerun
from runa_core.debug.jobs import Job
from runa_core.debug.programs import Program
from runa_core.image import Effect, Image, Message, Spawn, Timer, Turn, describe_effect
from runa_core.image.turn.effects import Address
from runa_core.image.turn.logs import shortened
from runa_core.rune.vm.assertions import first_difference
from runa_core.rune.vm.containers import ABSENT
from runa_core.rune.vm.invocation import UNLIMITED, Outcome
from runa_core.rune.vm.types import type_name
from runa_core.values import Value, same
from runa_core.values.drafts import thaw
from runa_core.values.freezing import freeze

MAX_CHECKED_FUEL = 200_000_000
MAX_CHECKED_BYTES = 1024 * 1024 * 1024
"""What the replay of one turn may take, since it may be a stranger's."""


def difference(image: Image, program: Program, turn: Turn) -> Job[str | None]:
    """Say how the turn ends differently on that program, or give None if it does not."""
    is_own_code = program.code.bundle.key == turn.bundle.key
    if program.code.problem:
        return program.code.problem
    if sum(edit.fuel for edit in turn.edits) > MAX_CHECKED_FUEL:
        return f"a debugger's edits in it take more than {MAX_CHECKED_FUEL:,} instructions"
    with closing(Rerun(image, program, turn)) as rerun:
        invocation = rerun.invocation
        is_whole = turn.outcome in ("committed", "failed")
        if excess := (yield from run_capped(image, rerun, UNLIMITED if is_whole else turn.steps)):
            return excess
        error = invocation.error and shortened(invocation.error.message)
        if departure := rerun.replay.departure:
            return departure if is_whole or rerun.replay.cursor < len(turn.answers) else None
        if not is_whole:
            return f"it fails with: {error}" if error and invocation.steps < turn.steps else None
        if invocation.outcome is Outcome.WAITING:
            return "it awaits something that never came in the recording"
        if error and error != turn.error:
            return f"it fails with: {error}"
        # A commit that was refused leaves a failure that the code itself did not cause.
        if not error and turn.error and not (is_own_code and invocation.steps == turn.steps):
            return f"it no longer fails with: {turn.error}"
        if not turn.error and (found := _outcome_difference(image, turn, rerun)):
            return found
        if rerun.replay.cursor < len(turn.answers):
            return "it makes fewer calls to the outside than the recording has"
        if is_own_code and invocation.steps != turn.steps:
            return f"it takes {invocation.steps:,} instructions, not {turn.steps:,}"
    return None


def run_capped(image: Image, rerun: Rerun, until: int = UNLIMITED) -> Job[str | None]:
    """Run a replay, and say so if it passes a cap on time or memory."""
    invocation, memory = rerun.invocation, image.parts.scheduler.memory
    before = memory.used() if memory else 0
    with closing(rerun.advance(until)) as slices:
        for _ in slices:
            if invocation.steps + invocation.burned > MAX_CHECKED_FUEL:
                return f"it does not end within {MAX_CHECKED_FUEL:,} instructions"
            if memory and memory.used() - before > MAX_CHECKED_BYTES:
                return f"it takes more than {MAX_CHECKED_BYTES >> 20:,} MiB"
            yield
    return None


def _outcome_difference(image: Image, turn: Turn, rerun: Rerun) -> str | None:
    if not same(turn.state_after, rerun.invocation.result):
        return _value_difference("ctx.state", turn.state_after, rerun.invocation.result)
    for recorded, made in zip_longest(turn.effects, rerun.replay.outbox):
        if found := _effect_difference(recorded, made, str):
            # Names are easier to read, but two actors can have had the same one.
            return _effect_difference(recorded, made, labeller(image.journal)) or found
    return None


def _effect_difference(
    recorded: Effect | None, made: Effect | None, label: Callable[[Address], str]
) -> str | None:
    old, new = (each and describe_effect(each, label) for each in (recorded, made))
    if recorded is None:
        return f"it has the further effect `{new}`"
    if made is None:
        return f"it lacks the effect `{old}`"
    if old != new:
        return f"it has `{new}` for the recorded `{old}`"
    if not same(_carried(recorded), _carried(made)):
        return f"in `{new}`, {_value_difference('the value', _carried(recorded), _carried(made))}"
    return None


def labeller(turns: Iterable[Turn]) -> Callable[[Address], str]:
    """Calls each actor of these turns by its name, also at the addresses of its asks."""
    labels: dict[Address | None, str] = {}
    for turn in turns:
        labels[turn.actor] = turn.label
        labels |= {each.sender: turn.label for each in turn.effects if isinstance(each, Message)}
    return lambda address: labels.get(address, str(address))


def _carried(effect: Effect) -> Value:
    shown = effect.message if isinstance(effect, Timer) else effect
    if isinstance(shown, Spawn):
        return shown.state
    return shown.value if isinstance(shown, Message) else None


def _value_difference(path: str, recorded: Value, made: Value) -> str:
    """Name the innermost part that differs, with both its values."""
    inner, old, new = innermost_difference(recorded, made)
    return f"{path}{inner} is {new}, but was recorded as {old}"


def innermost_difference(one: Value, other: Value) -> tuple[str, str, str]:
    """The path to the first part in which two values differ, and that part of each, in words."""
    # Rune's `==` needs running code, takes `[1]` for `(1,)`, and NaN for a change.
    path, *parts = first_difference(thaw(one), thaw(other), lambda a, b: same(freeze(a), freeze(b)))
    ours, theirs = ("nothing" if part is ABSENT else show(part) for part in parts)
    if ours == theirs and type(parts[0]) is not type(parts[1]):
        ours, theirs = (f"{ours} (`{type_name(part)}`)" for part in parts)
    return path, ours, theirs
