"""Converting an `image.db` of format 1, so that no other module has to know that format."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from runa_core.store import schema


def migrate_batches(batches: Iterable[tuple[int, bytes]]) -> list[tuple[bytes, int, int]]:
    """Give the lines, checksum and number of each batch in the current format."""
    rows = []
    for number, batch in batches:
        lines = (new for old in batch.split(b"\n") for new in _migrate_line(json.loads(old)))
        texts = (json.dumps(line, separators=(",", ":"), ensure_ascii=False) for line in lines)
        data = "\n".join(texts).encode()
        rows.append((data, zlib.crc32(data), number))
    return rows


def _migrate_line(line: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if line["type"] == "image":
        line["dropped_letters"] = 0
    if facts := line.get("facts"):
        pending = facts.pop("pending")
        facts |= {"held_by": [], "needs_init": False, "installs": [pending] if pending else []}
        facts["failure_count"] = int(bool(facts["failure"]))
        if facts["failure"]:
            facts["failure"].append("handle")
    added = line.pop("added", None)
    yield line
    if added:
        yield {"type": "mail", "ref": line["ref"], "added": added}


def migrate_tables(connection: sqlite3.Connection, batches: list[tuple[bytes, int, int]]) -> None:
    """Change the file, inside the caller's transaction. `batches` come from `migrate_batches`."""
    connection.execute("ALTER TABLE revisions ADD COLUMN wall_ms INTEGER")
    connection.executemany("UPDATE batches SET lines = ?, checksum = ? WHERE number = ?", batches)
    for statement in schema.SINCE_FORMAT_2:
        connection.execute(statement)
