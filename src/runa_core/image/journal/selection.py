"""Choosing the turns that explain some others, for a recording."""

from collections.abc import Iterable, Iterator
from itertools import islice

from runa_core.image.journal.journal import Journal
from runa_core.image.turn.turn import Turn
from runa_core.values.reference import ActorRef
from runa_core.values.tree import size_of

MAX_RECORDED_TURNS = 1_000
MAX_CAUSES = 16
"""How far back a chain of senders is followed."""


def earlier_turns(journal: Journal, turn: Turn) -> Iterator[Turn]:
    """The same actor's turns before this one, newest first."""
    earlier = journal.previous(turn)
    while earlier is not None:
        yield earlier
        earlier = journal.previous(earlier)


def causes(journal: Journal, turn: Turn) -> Iterator[Turn]:
    """The turn that sent this one's message, the one that sent that one's, and so on."""
    for _ in range(MAX_CAUSES):
        cause = journal.get(turn.message.cause) if turn.message else None
        if cause is None:
            return
        yield (turn := cause)


def consequences(journal: Journal, roots: Iterable[Turn]) -> Iterator[Turn]:
    """Those turns, and every turn that their messages led to, oldest first."""
    family = {root.id for root in roots}
    for turn in sorted(journal.known(), key=lambda turn: turn.id):
        if turn.message and (turn.id in family or turn.message.cause in family):
            family.add(turn.id)
            yield turn


def select(journal: Journal, wanted: Iterable[Turn], max_bytes: int) -> tuple[list[Turn], int]:
    """The first of the wanted turns that fit, oldest first, with an estimate of their bytes.

    The very first is taken whatever its size.
    """
    chosen: dict[int, Turn] = {}
    actors: set[ActorRef] = set()
    total = 0
    for turn in wanted:
        if turn.id in chosen:
            continue
        cost = journal.cost(turn) + (0 if turn.actor in actors else size_of(turn.state))
        cost += size_of(turn.message.value) if turn.message else 0
        if len(chosen) == MAX_RECORDED_TURNS:
            break
        if chosen and total + cost > max_bytes:
            if turn.actor in actors:
                break
            continue  # One sender with a large state must not cost the others their turns.
        chosen[turn.id], total = turn, total + cost
        actors.add(turn.actor)
    return [chosen[number] for number in sorted(chosen)], total


def explaining(journal: Journal, turn: Turn, own_turns: int) -> Iterator[Turn]:
    """A turn, its causes, and its actor's earlier turns: the most telling first."""
    yield turn
    yield from causes(journal, turn)
    yield from islice(earlier_turns(journal, turn), own_turns)
