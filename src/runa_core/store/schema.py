"""The tables of `image.db`, in the current format."""

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"Runa", "big")

REVISIONS = """CREATE TABLE revisions (
    path TEXT NOT NULL, number INTEGER NOT NULL, text BLOB NOT NULL, checksum INTEGER NOT NULL,
    wall_ms INTEGER, PRIMARY KEY (path, number))"""
BATCHES = """CREATE TABLE batches (
    number INTEGER PRIMARY KEY, lines BLOB NOT NULL, checksum INTEGER NOT NULL)"""
FAILURES = """CREATE TABLE failures (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time INTEGER NOT NULL, actor TEXT NOT NULL,
    incarnation INTEGER, name TEXT, path TEXT NOT NULL, error TEXT NOT NULL, location TEXT,
    size INTEGER NOT NULL, recording BLOB NOT NULL)"""

SINCE_FORMAT_2: tuple[str, ...] = (
    FAILURES,
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
"""What both a new file and one that is migrated from format 1 need."""

NEW_FILE = (REVISIONS, BATCHES, f"PRAGMA application_id = {APPLICATION_ID}", *SINCE_FORMAT_2)
