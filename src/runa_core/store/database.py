"""The SQLite file: its format, its lock, and what its errors mean to a user."""

from __future__ import annotations

import logging
import os
import shutil
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from runa_core.files import replacing, sync_folder
from runa_core.store import migration, schema
from runa_core.store.errors import StoreError, UnusableStore, file_errors

_LOCK_WAIT_SECONDS = 0.5
_NEARLY_FULL_BYTES = 1024 * 1024
_KEPT_LOG_BYTES = 8 * 1024 * 1024
_PAGES_IN_A_STEP = 512
_PAUSE_SECONDS = 0.001


class Database:
    """An open `image.db`, locked until it is closed. A damaged or newer file is left alone."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.latest_flush = 0
        """Counts the flushes begun. An older one, written late, would spoil the log."""
        self._in_use = threading.Lock()
        make_private_folder(file.parent)
        self._connect()

    def _connect(self) -> None:
        with self._errors():
            self.connection = sqlite3.connect(
                self.file, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            with self._errors():
                self._prepare()
        except StoreError:
            self.connection.close()
            raise
        with file_errors("use", self.file):
            self._status = self.file.stat()

    def _keep_on_disk(self) -> None:
        """A file that was deleted, as by `git clean`, lives on only here: write it out again."""
        with file_errors("use", self.file):
            if self.file.exists():
                if not os.path.samestat(self.file.stat(), self._status):
                    raise StoreError(f"{self.file} was replaced while in use; restart the server")
                return
            make_private_folder(self.file.parent)
            copy = self.file.with_suffix(".restoring")
            copy.unlink(missing_ok=True)
            self._copy_to(copy)
            self.connection.close()
            Path(f"{self.file}-wal").unlink(missing_ok=True)
            copy.replace(self.file)
        self._connect()

    def _prepare(self) -> None:
        run = self.connection.execute
        run("PRAGMA locking_mode = EXCLUSIVE")
        run("PRAGMA synchronous = FULL")
        run("PRAGMA fullfsync = ON")  # Without it, macOS leaves writes in the drive's cache.
        run("BEGIN EXCLUSIVE")
        (application,), (version,) = *run("PRAGMA application_id"), *run("PRAGMA user_version")
        is_new = (application, version) == (0, 0) and not list(run("SELECT 1 FROM sqlite_master"))
        if is_new:
            for statement in schema.NEW_FILE:
                run(statement)
        elif application != schema.APPLICATION_ID:
            raise UnusableStore(self.file, "is not a Runa image", "; it has been left as it is")
        elif version > schema.FORMAT_VERSION:
            known = f"this Runa reads only up to {schema.FORMAT_VERSION}"
            problem = f"has format version {version}, but {known}"
            raise UnusableStore(self.file, problem, "; upgrade Runa to open it")
        elif list(run("SELECT 1 FROM sqlite_master WHERE type NOT IN ('table', 'index')")):
            raise self.damaged("it has views or triggers")
        elif list(run("PRAGMA quick_check(1)")) != [("ok",)]:
            raise self.damaged("it fails SQLite's check")
        run("COMMIT")
        if version == 1:
            self._migrate()
        run("PRAGMA journal_mode = WAL")
        run(f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}")  # or it stays as large as it ever was

    def _migrate(self) -> None:
        with self.interpreting():
            batches = migration.migrate_batches(self.batches())
        suffixes = (f".format-1{f'.{number}' if number else ''}.db" for number in count())
        copy = next(each for each in map(self.file.with_suffix, suffixes) if not each.exists())
        try:
            self._copy_to(copy)
            self.connection.execute("BEGIN")
            migration.migrate_tables(self.connection, batches)
            self.connection.execute("COMMIT")
        except sqlite3.Error:
            copy.unlink(missing_ok=True)
            raise
        note = "%s now has format %d; the file as it was is kept as %s"
        logging.getLogger("runa").warning(note, self.file, schema.FORMAT_VERSION, copy.name)

    def _copy_to(self, file: Path) -> None:
        """Write one whole file that also holds what is still in the write-ahead log."""
        with closing(sqlite3.connect(file)) as target:
            target.execute("PRAGMA fullfsync = ON")
            self.connection.backup(target)
        sync_folder(file.parent)

    def copy_while_in_use(self, file: Path) -> None:
        """From another thread: copy the file, and let transactions in between the steps.

        SQLite applies their changes to the copy too, since they use the same connection.
        """

        def take_turns(*_: int) -> None:
            self._in_use.release()
            time.sleep(_PAUSE_SECONDS)
            self._in_use.acquire()

        with self._in_use, closing(sqlite3.connect(file)) as target:
            target.execute("PRAGMA synchronous = OFF")
            self.connection.backup(target, pages=_PAGES_IN_A_STEP, progress=take_turns)
            target.execute("PRAGMA journal_mode = DELETE")

    def batches(self) -> Iterator[tuple[int, bytes]]:
        """The stored batches in order, each with its number."""
        rows = self.connection.execute("SELECT * FROM batches ORDER BY number")
        for expected, (number, lines, checksum) in enumerate(rows, 1):
            if number != expected:
                raise self.damaged("a batch is missing")
            yield number, self.verified(lines, checksum)

    @contextmanager
    def interpreting(self) -> Iterator[None]:
        """Report the file as damaged if the block trips over the lines of a batch."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise self.damaged(f"a batch makes no sense: {error!r}") from None

    def close(self) -> None:
        with self._in_use, self._errors():
            self.connection.close()

    def damaged(self, cause: str) -> StoreError:
        advice = (
            " and has been left as it is; restore a backup, or move it away to start again from "
            "the source files"
        )
        return UnusableStore(self.file, f"is damaged ({cause})", advice)

    def verified(self, data: object, checksum: object) -> bytes:
        if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
            raise self.damaged("a checksum does not match")
        return data

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Durable when it ends; undone if it raises. Threads take turns."""
        with self._in_use, self._errors():
            self._keep_on_disk()
            connection = self.connection
            connection.execute("BEGIN")
            try:
                yield connection
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise StoreError(
                    f"{self.file} is locked; is another `runa serve` using this folder?"
                ) from None
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self.damaged(str(error)) from None
            cause = "the disk is full" if code == sqlite3.SQLITE_FULL or self._no_room() else error
            raise StoreError(f"cannot use {self.file}: {cause}") from None
        except UnicodeDecodeError:
            raise self.damaged("its schema is not text") from None

    def _no_room(self) -> bool:
        """SQLite reports a full disk as any other error when it cannot create or grow a file."""
        with suppress(OSError):
            return shutil.disk_usage(self.file.parent).free < _NEARLY_FULL_BYTES
        return False


def is_locked(file: Path) -> bool:
    """Whether a server has the file open. The file may be damaged, and is not written."""
    try:
        uri = f"{file.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=_LOCK_WAIT_SECONDS)) as connection:
            connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
    return False


def make_private_folder(folder: Path) -> None:
    """Create `.runa/`, and keep it out of git."""
    with file_errors("create", folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / ".gitignore").exists():
            with replacing(folder / ".gitignore") as stream:
                stream.write(b"*\n")


def wall_ms() -> int:
    """The time of day, in milliseconds since 1970."""
    return time.time_ns() // 1_000_000
