"""An image's folder: `source/` for the working sources, and `.runa/image.db` for the rest."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from attrs import field, frozen

from runa_core.image import HostModule, Image, Sources, actor_compiler
from runa_core.store.backup import write_backup
from runa_core.store.batches import Batch, Saved
from runa_core.store.database import Database, wall_ms
from runa_core.store.errors import StoreError, file_errors
from runa_core.store.failures import Allowance, FailureChanges, restore_failures
from runa_core.store.folder import SourceFolder
from runa_core.store.history import StoredHistory
from runa_core.store.restore import Restorer
from runa_core.store.unsaved import Unsaved

MIN_LOG_BYTES = 1024 * 1024
"""The log is replaced by a snapshot when that would free this much, and more than it writes."""
_WAITING_WEIGHT = 3
"""Mail and timers count this many times there, since they will soon be gone by themselves."""
_ENCODED_AHEAD_BYTES = 8 * 1024 * 1024
CLOCK_LEASE_MS = 1_000
"""A running clock is stored this far ahead, so that its moving alone seldom needs a write."""


@frozen
class Flush:
    """The changes of an image up to one moment, which are yet to be written to the file."""

    _database: Database
    _number: int
    batch: Batch
    is_snapshot: bool
    saved: Saved
    clock: int
    failures: FailureChanges
    _rows: list[bytes] = field(init=False, factory=list)
    _unencoded: Iterator[bytes | None] = field(init=False)

    @_unencoded.default
    def _begin_encoding(self) -> Iterator[bytes | None]:
        return self.batch.encode()

    @property
    def size(self) -> int:
        return self.batch.size

    def encode(self) -> Iterator[None]:
        """Make the bytes to write, with a pause every few milliseconds.

        Of a large batch it makes only the start. `write` encodes the rest a row at a time, so
        that storing an image does not take as much memory again as the image has.
        """
        yield from self.failures.encode()
        for row in self._unencoded:
            if row is not None:
                self._rows.append(row)
            if self.size >= _ENCODED_AHEAD_BYTES:
                return
            yield

    def write(self) -> None:
        """Write the encoded batch in one transaction. Any thread may call this."""
        with self._database.transaction() as connection:
            if self._number != self._database.latest_flush:
                raise StoreError("a later flush has taken the place of this one")
            if self.is_snapshot:
                connection.execute("DELETE FROM batches")
            connection.executemany(
                "INSERT INTO batches (lines, checksum) VALUES (?, ?)",
                ((row, zlib.crc32(row)) for row in chain(self._rows, self._unencoded) if row),
            )
            self.failures.write(connection)


class Store:
    """Loads an image from its folder, and writes its changes back as a log of batches."""

    def __init__(
        self, folder: SourceFolder, database: Database, persist: bool, wall_clock: Callable[[], int]
    ) -> None:
        self.folder = folder
        self.persist = persist
        self._wall_clock = wall_clock
        self.min_log_bytes = MIN_LOG_BYTES
        self._database = database
        self._image: Image | None = None
        self._saved: Saved | None = None
        """What the next batch builds on. None if the file may differ, which takes a snapshot."""
        self._unsaved = Unsaved()
        self._stored_failures: frozenset[str] = frozenset()
        self._allowance: Allowance | None = Allowance()
        self.is_behind = False
        """Whether the last flush left some failures for a later one."""
        self._stored_clock = 0
        self._all_bytes = 0
        self._lasting_bytes = 0
        """What the last snapshot took besides mail and timers. The next will take about as much."""

    @classmethod
    def open(
        cls,
        directory: str | os.PathLike[str],
        persist: bool = False,
        wall_clock: Callable[[], int] = wall_ms,
    ) -> Store:
        source, private = Path(directory, "source"), Path(directory, ".runa")
        with file_errors("create", source):
            source.mkdir(parents=True, exist_ok=True)
        return cls(SourceFolder(source), Database(private / "image.db"), persist, wall_clock)

    def load_image(self, seed: int = 0, host_modules: Iterable[HostModule] = ()) -> Image:
        """Without `persist`, stored actors are neither loaded nor harmed."""
        sources = Sources(self.folder, StoredHistory(self._database))
        image = Image(seed, sources, actor_compiler(host_modules))
        image.clock.time_of_day = self._wall_clock
        if self.persist:
            self._restore(image)
            self._finish(self._capture(image, image.now))
            self._image = image
            image.observers.add(self._unsaved)
        return image

    def _restore(self, image: Image) -> None:
        restorer = Restorer(image)
        with self._database.interpreting():
            with self._database.transaction():
                for _, batch in self._database.batches():
                    restorer.read(batch)
            restorer.fill()
            with self._database.transaction() as connection:
                self._stored_failures = restore_failures(connection, image)
            if restorer.header is not None:
                # In every mode: a later run could not tell the old timers from those set since.
                image.elapse(max(self._wall_clock() - restorer.header["wall_ms"], 0))

    def flush(self) -> None:
        """Make all that has happened durable, as one step. If it fails, call it again later."""
        if flush := self.begin_flush():
            self._finish(flush)

    def begin_flush(self) -> Flush | None:
        """`flush` in steps, for a caller that has others to serve; None if nothing has changed.

        Encode and write the flush, and end it before beginning another. One that is never ended
        loses nothing: the next is a snapshot.
        """
        image = self._image
        if image is None:
            return None
        changed = self._unsaved or self.is_behind or image.now > self._stored_clock
        if not changed and self._saved and self._saved.key_count == image.sent_keys.count:
            return None
        return self._capture(image, image.now + (CLOCK_LEASE_MS if image.running else 0))

    def _capture(self, image: Image, clock: int) -> Flush:
        saved, self._saved = self._saved, None
        unsaved = self._unsaved
        waiting = saved.waiting_bytes if saved else 0
        spare = self._all_bytes - self._lasting_bytes - waiting
        outgrown = spare > max(self.min_log_bytes, self._lasting_bytes + _WAITING_WEIGHT * waiting)
        is_snapshot = saved is None or outgrown
        saved = Saved() if saved is None or outgrown else saved
        batch = Batch(image, saved)
        if is_snapshot:
            batch.add_actors(image.actors.values())
            batch.add_timers(image.parts.post.timers)
            batch.add_dead_letters(letter.message.id for letter in image.dead_letters)
        else:
            batch.add_actors(unsaved.actors)
            batch.add_timers(unsaved.timers)
            batch.add_dead_letters(unsaved.dead_letters)
        batch.add_logs()
        batch.add_keys()
        unsaved.clear()
        batch.add_image(clock, self._wall_clock() + clock - image.now)
        self._database.latest_flush = number = self._database.latest_flush + 1
        failures = FailureChanges(image, self._stored_failures, self._allowance)
        return Flush(self._database, number, batch, is_snapshot, saved, clock, failures)

    def _finish(self, flush: Flush) -> None:
        for _ in flush.encode():
            pass
        flush.write()
        self.end_flush(flush)

    def end_flush(self, flush: Flush) -> None:
        """Note that the flush has been written, so that the next batch can build on it."""
        self._saved, self._stored_clock = flush.saved, flush.clock
        self._stored_failures, self.is_behind = flush.failures.ids, flush.failures.leaves_some
        if flush.is_snapshot:
            self._all_bytes = flush.size
            self._lasting_bytes = flush.size - flush.saved.waiting_bytes
        else:
            self._all_bytes += flush.size + flush.batch.replay_cost

    def back_up(self, stream: IO[bytes]) -> None:
        """Write a backup of all that has been flushed. Any thread may call this."""
        write_backup(self._database, self.folder, stream)

    def close(self) -> None:
        image, self._image, self._allowance = self._image, None, None
        try:
            if image is not None:
                self._finish(self._capture(image, image.now))
        finally:
            self._database.close()
