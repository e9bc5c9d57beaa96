"""The committed revisions of sources, as rows of `image.db`."""

import sqlite3
import zlib

from runa_core.store.database import Database


class StoredHistory:
    """The `SourceHistory` of an image that has a folder."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def texts(self, path: str) -> list[tuple[str, int | None]]:
        with self._database.transaction() as connection:
            rows = connection.execute(
                "SELECT text, checksum, wall_ms FROM revisions WHERE path = ? ORDER BY number",
                (path,),
            )
            return [
                (self._database.verified(text, checksum).decode(), wall_ms)
                for text, checksum, wall_ms in rows
            ]

    def append(self, path: str, text: str, wall_ms: int | None) -> int:
        data = text.encode()
        with self._database.transaction() as connection:
            number = _count(connection, path) + 1
            connection.execute(
                "INSERT INTO revisions VALUES (?, ?, ?, ?, ?)",
                (path, number, data, zlib.crc32(data), wall_ms),
            )
        return number

    def rename(self, old: str, new: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE revisions SET path = ?, number = number + ? WHERE path = ?",
                (new, _count(connection, new), old),
            )

    def delete(self, path: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM revisions WHERE path = ?", (path,))


def _count(connection: sqlite3.Connection, path: str) -> int:
    row = connection.execute("SELECT count(*) FROM revisions WHERE path = ?", (path,)).fetchone()
    return int(row[0])
