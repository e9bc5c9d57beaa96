"""The table of failures: each with its recording, so that it can be debugged after a restart."""

import logging
import sqlite3
import time
from collections.abc import Iterator

from runa_core.errors import ImageError
from runa_core.image import Image
from runa_core.image.actors.failure_log import KeptFailure
from runa_core.recording.making import pack_failure
from runa_core.recording.recording import unpack
from runa_core.values import ActorRef, same

BYTES_A_SECOND = 1024 * 1024
BURST_BYTES = 4 * 1024 * 1024

_log = logging.getLogger("runa")


class Allowance:
    """Limits the rate of packing evidence, which acknowledgements have to wait for."""

    def __init__(self) -> None:
        self._bytes, self._as_of = float(BURST_BYTES), time.monotonic()

    def take(self, size: int) -> bool:
        """Whatever its size, one is granted while anything is left."""
        now = time.monotonic()
        self._bytes = min(self._bytes + (now - self._as_of) * BYTES_A_SECOND, BURST_BYTES)
        self._as_of, is_granted = now, self._bytes > 0
        self._bytes -= size * is_granted
        return is_granted


class FailureChanges:
    """The failures that have come and gone since `stored` were written, for one flush.

    New ones past the `allowance` are left for a later flush. Those of failed actors go first.
    """

    def __init__(self, image: Image, stored: frozenset[str], allowance: Allowance | None) -> None:
        self._image, log = image, image.failures
        self._gone = stored - {kept.id for kept in log}
        due = sorted((k for k in log if k.id not in stored), key=lambda k: not log.is_open(k))
        taken = {k for k in due if allowance is None or k.packed or allowance.take(k.size)}
        self._new = [kept for kept in log if kept in taken]
        self.ids = (stored - self._gone) | {kept.id for kept in taken}
        self.leaves_some = len(taken) < len(due)

    @property
    def size(self) -> int:
        return sum(len(kept.packed or b"") for kept in self._new)

    def encode(self) -> Iterator[None]:
        for kept in self._new:
            try:
                yield from pack_failure(self._image, kept)
            except ImageError as error:
                _log.warning(
                    "the failure %s is stored without its turns: %s", kept.id, error.message
                )

    def write(self, connection: sqlite3.Connection) -> None:
        connection.executemany("DELETE FROM failures WHERE id = ?", [(id,) for id in self._gone])
        connection.executemany(
            "INSERT OR IGNORE INTO failures VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    kept.id, kept.time, kept.actor.text, kept.incarnation, kept.name, kept.path,
                    kept.error, kept.location, max(kept.size, len(kept.packed or b"")),
                    kept.packed or b"",
                )
                for kept in self._new
            ],
        )  # fmt: skip


def restore_failures(connection: sqlite3.Connection, image: Image) -> frozenset[str]:
    """Read them into a newly restored image, and give their ids."""
    stored = set()
    for row in connection.execute("SELECT * FROM failures ORDER BY time, number"):
        _, failure_id, when, actor, incarnation, name, path, error, location, size, packed = row
        ref = ActorRef.parse(actor)
        kept = KeptFailure(
            failure_id, when, ref, incarnation, name, path, error, location, size, []
        )
        kept.packed = packed
        image.failures.add(kept)
        stored.add(failure_id)
    for kept in {
        kept.actor: kept for kept in image.failures if image.failures.is_open(kept)
    }.values():
        _give_back_turns(image, kept)
    return frozenset(stored)


def _give_back_turns(image: Image, kept: KeptFailure) -> None:
    """Let a debugger see the failure of an actor that is still failed as it did before."""
    actor = image.actors[kept.actor]
    try:
        recording = unpack(kept.packed or b"", first_id=image.journal.latest + 1)
    except ImageError as error:
        _log.warning("the failure of %s has lost its turns: %s", actor.label, error.message)
        return
    turn = kept.failed_turn = recording.focus
    kept.turns = recording.turns
    image.journal.take_evidence(recording.turns)
    assert actor.failure
    actor.failure.turn, actor.turns.latest = turn, turn.id
    # A debugger can take the turn up again only on the very state and message that it had.
    if same(turn.state, actor.state):
        turn.state = actor.state
    message, reserved = turn.message, actor.reserved
    if message and reserved and message.id == reserved.id and same(message.value, reserved.value):
        reserved.cause, reserved.step, turn.message = message.cause, message.step, reserved
