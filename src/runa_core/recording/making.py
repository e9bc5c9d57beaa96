"""Making a recording of part of an image's journal."""

from collections.abc import Generator, Iterable, Iterator
from itertools import chain

from attrs import evolve

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.image import Image, Message, Turn
from runa_core.image.actors.failure_log import KeptFailure
from runa_core.image.journal.selection import causes, consequences, earlier_turns, select
from runa_core.image.turn.effects import as_id
from runa_core.recording.recording import MAX_UNPACKED_BYTES, Recording, pack

MAX_SELECTED_BYTES = MAX_UNPACKED_BYTES // 2
"""Of values as they are in memory, which may take more room as JSON."""
_WHERE_FAILURES_ARE = "`runa failures` lists the ids of the failures that are kept"


def record(image: Image, subject: str) -> Generator[None, None, bytes]:
    """Pack a kept failure, an actor's recent turns, or all that one message led to."""
    journal = image.journal
    if kept := image.failures.get(subject):
        return (yield from pack_failure(image, kept))
    if latest := _latest_turn(image, subject):
        wanted = _with_causes(image, chain([latest], earlier_turns(journal, latest)))
    elif (number := as_id(subject.removeprefix("#"))) is not None:
        attempts = journal.handling(number)
        if not attempts:
            why = "it is still queued, was never sent, or is older than the journal"
            raise ImageError(ErrorCode.INVALID_ARGUMENT, f"no turn has message {subject}: {why}")
        latest = attempts[-1]
        wanted = chain(_with_causes(image, reversed(attempts)), consequences(journal, attempts))
    else:
        problem = f"there is no actor, message or failure {quote(subject)}"
        raise ImageError(ErrorCode.UNKNOWN_ACTOR, f"{problem}; {_WHERE_FAILURES_ARE}")
    turns, _ = select(journal, wanted, MAX_SELECTED_BYTES)
    failed = [turn for turn in turns if turn.outcome == "failed" and turn.id >= latest.id]
    focus = failed[-1] if failed else turns[-1]
    turns, _ = select(journal, chain([focus], turns, _answering(image, turns)), MAX_SELECTED_BYTES)
    return (yield from _pack_what_fits(image, turns, focus, image.clock.time_of_day()))


def _latest_turn(image: Image, address: str) -> Turn | None:
    """The latest turn of that actor, even if it is gone. None if there never was such an actor."""
    actor = image.find(address)
    if actor is None:
        return next((t for t in reversed(image.journal) if address in (t.name, t.actor.text)), None)
    if latest := image.journal.get(actor.turns.latest):
        return latest
    problem = f"the journal has no turn of {actor.label}"
    raise ImageError(ErrorCode.INVALID_STATE, f"{problem}; {_WHERE_FAILURES_ARE}")


def pack_failure(image: Image, kept: KeptFailure) -> Generator[None, None, bytes]:
    if kept.packed is None:
        assert kept.failed_turn
        kept.packed = yield from _pack_what_fits(image, kept.turns, kept.failed_turn, kept.time)
    if not kept.packed:
        raise ImageError(
            ErrorCode.INVALID_STATE, f"the turns of the failure {kept.id} were not kept"
        )
    return kept.packed


def _pack_what_fits(
    image: Image, turns: list[Turn], focus: Turn, time: int
) -> Generator[None, None, bytes]:
    """Only packing tells how much room turns take. If it is too much, keep the nearer half."""
    while True:
        try:
            return (yield from pack(recording_of(image, turns, focus, time)))
        except ImageError as error:
            if error.code != ErrorCode.LIMIT_EXCEEDED or len(turns) == 1:
                raise
        nearest = set(sorted(turns, key=lambda turn: abs(turn.id - focus.id))[: len(turns) // 2])
        turns = [turn for turn in turns if turn in nearest]


def recording_of(image: Image, turns: list[Turn], focus: Turn, time: int) -> Recording:
    """A turn that is still running is recorded as far as it has come."""
    ended = [_so_far(image, turn) if turn.outcome == "active" else turn for turn in turns]
    return Recording(ended, ended[turns.index(focus)], time)


def _so_far(image: Image, turn: Turn) -> Turn:
    actor = image.find(turn.actor)
    if actor and actor.active and actor.active.turn is turn:
        steps = actor.active.invocation.steps
    else:  # a debugger has given it another course
        steps = max((each.step for each in turn.effects if type(each) is Message), default=0)
    return evolve(turn, steps=steps, effects=list(turn.effects), answers=list(turn.answers))


def _answering(image: Image, turns: list[Turn]) -> Iterator[Turn]:
    """The turns that took their asks, newest first, so that those can be followed."""
    askers = {turn.id for turn in turns}
    for turn in reversed(image.journal):
        if turn.message and turn.message.kind == "ask" and turn.message.cause in askers:
            yield turn


def _with_causes(image: Image, turns: Iterable[Turn]) -> Iterator[Turn]:
    for turn in turns:
        yield turn
        yield from causes(image.journal, turn)
