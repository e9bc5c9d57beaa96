"""The latest failures, each with the turns that explain it, whatever became of its actor."""

from collections.abc import Iterator

from attrs import define

from runa_core.image.actors.actor import Actor
from runa_core.image.actors.clock import Clock
from runa_core.image.actors.directory import Directory
from runa_core.image.actors.observers import Observer
from runa_core.image.code.sources import source_id
from runa_core.image.journal.journal import Journal
from runa_core.image.journal.selection import explaining, select
from runa_core.image.turn.context import Context
from runa_core.image.turn.failure import Failure
from runa_core.image.turn.turn import Turn
from runa_core.values.reference import ActorRef
from runa_core.values.tree import size_of

MAX_FAILURES = 200
MAX_FAILURE_BYTES = 64 * 1024 * 1024
MAX_MENDED_AT_ONE_PLACE = 10
"""A fault that a supervisor keeps skipping must not push out all other failures."""
EARLIER_TURNS = 20
EVIDENCE_BYTES = 8 * 1024 * 1024


@define(eq=False)
class KeptFailure:
    id: str
    time: int
    """The time of day, in milliseconds since 1970."""
    actor: ActorRef
    incarnation: int | None
    """The life of the actor that it ended. None for an `upgrade`, which leaves it running."""
    name: str | None
    path: str
    error: str
    location: str | None
    size: int
    turns: list[Turn]
    """Its evidence, oldest first. It is empty for one that is only `packed`."""
    failed_turn: Turn | None = None
    packed: bytes | None = None
    """Its evidence as a recording, once that has been made."""


class FailureLog(Observer):
    """Keeps a bounded number of failures. Those of actors that are still failed go last."""

    def __init__(self, directory: Directory, journal: Journal, clock: Clock) -> None:
        self._directory, self._journal, self._clock = directory, journal, clock
        self._failures: dict[str, KeptFailure] = {}
        self._at_place: dict[str | None, list[KeptFailure]] = {}
        self._latest_of: dict[ActorRef, KeptFailure] = {}
        self._bytes = 0
        self.version = 0
        """Rises whenever one comes or goes."""

    def __iter__(self) -> Iterator[KeptFailure]:
        """Oldest first."""
        return iter(self._failures.values())

    def get(self, failure_id: str) -> KeptFailure | None:
        return self._failures.get(failure_id)

    def is_open(self, kept: KeptFailure) -> bool:
        """Whether its actor is still failed, and has neither been restarted nor failed anew."""
        is_latest = self._latest_of.get(kept.actor) is kept
        actor = self._directory.actors.get(kept.actor) if is_latest else None
        return bool(actor and actor.failure and actor.incarnation == kept.incarnation)

    def failed(self, actor: Actor, context: Context) -> None:
        assert actor.failure
        self._keep(actor, actor.failure, actor.incarnation)

    def upgrade_failed(self, actor: Actor, failure: Failure) -> None:
        self._keep(actor, failure, None)

    def _keep(self, actor: Actor, failure: Failure, incarnation: int | None) -> None:
        assert failure.turn
        turn, journal = failure.turn, self._journal
        # A large state is kept in any case, and must not use up the room of the other turns.
        room = EVIDENCE_BYTES + size_of(turn.state)
        turns, size = select(journal, explaining(journal, turn, EARLIER_TURNS), room)
        journal.keep(turns)
        unique = f"{self._directory.seed} {turn.id} {self.version}"
        self.add(
            KeptFailure(
                "f" + source_id(unique)[:9], self._clock.time_of_day(), actor.ref,
                incarnation, actor.name, turn.path, failure.text, failure.location, size, turns,
                turn,
            )
        )  # fmt: skip

    def add(self, kept: KeptFailure) -> None:
        self._latest_of[kept.actor] = kept
        alike = self._at_place.setdefault(kept.location, [])
        if len(alike) >= MAX_MENDED_AT_ONE_PLACE:
            mended = [each for each in alike if not self.is_open(each)]
            if len(mended) >= MAX_MENDED_AT_ONE_PLACE:
                self._discard(mended[1])  # The first is often the one that explains the rest.
        alike.append(kept)
        self._failures[kept.id] = kept
        self._bytes += kept.size
        self.version += 1
        while len(self._failures) > MAX_FAILURES or self._bytes > MAX_FAILURE_BYTES:
            self._discard(self._least_missed(kept))

    def _least_missed(self, newest: KeptFailure) -> KeptFailure:
        """The oldest at the place that takes most of what is short; a mended one if possible."""

        def share(alike: list[KeptFailure]) -> int:
            is_too_many = len(self._failures) > MAX_FAILURES
            return len(alike) if is_too_many else sum(each.size for each in alike)

        places = self._at_place.values()
        mended = ([e for e in alike if e is not newest and not self.is_open(e)] for alike in places)
        return (max(mended, key=share) or max(places, key=share))[0]

    def _discard(self, kept: KeptFailure) -> None:
        del self._failures[kept.id]
        self._bytes -= kept.size
        if self._latest_of.get(kept.actor) is kept:
            del self._latest_of[kept.actor]
        self._at_place[kept.location].remove(kept)
        if not self._at_place[kept.location]:
            del self._at_place[kept.location]
