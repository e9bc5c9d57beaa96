"""The format of a backup: a ZIP archive of `backup.json`, `image.db` and `source/**/*.rn`."""

import json
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from runa_core import __version__
from runa_core.errors import quote
from runa_core.image.code.sources import SUFFIX, path_problem
from runa_core.store.database import Database
from runa_core.store.errors import StoreError, UnusableStore, file_errors
from runa_core.store.folder import SourceFolder

FORMAT = "runa-backup"
FORMAT_VERSION = 1
MAX_ENTRIES = 100_000
MAX_UNPACKED_BYTES = 16 * 1024**3

_MANIFEST, _STORE, _SOURCES = "backup.json", "image.db", "source/"
_MAX_MANIFEST_BYTES = 4096
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""Python unpacks the other methods with no bound on memory."""


def write_backup(database: Database, folder: SourceFolder, stream: IO[bytes]) -> None:
    time = datetime.now(UTC).isoformat(timespec="seconds")
    manifest = {"format": FORMAT, "version": FORMAT_VERSION, "runa": __version__, "time": time}
    with (
        file_errors("make a backup in", Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(
            stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        try:
            database.copy_while_in_use(Path(scratch, _STORE))
        except sqlite3.Error as error:
            raise StoreError(f"cannot copy {database.file} to {scratch}: {error}") from None
        archive.writestr(_MANIFEST, json.dumps(manifest))
        archive.write(Path(scratch, _STORE), _STORE)
        for path in folder.paths():
            file = folder.file_of(path)
            if file.is_file() and file.resolve().is_relative_to(folder.root):
                with file_errors("back up", file):
                    archive.write(file, _SOURCES + path + SUFFIX)
        _check_limits(archive.infolist())


def _check_limits(entries: list[zipfile.ZipInfo]) -> None:
    if len(entries) > MAX_ENTRIES:
        raise StoreError(f"a backup may hold at most {MAX_ENTRIES:,} files")
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise StoreError(f"a backup may hold at most {MAX_UNPACKED_BYTES >> 30} GiB, unpacked")


def unpack_backup(stream: IO[bytes], folder: Path) -> datetime:
    """Check a backup, write its store and sources into an empty folder, and give its time.

    It may be a stranger's, or have been unpacked and zipped again, inside a folder.
    """
    with _reading(), zipfile.ZipFile(stream) as archive:
        _check_limits(archive.infolist())
        entries = _entries_beside_manifest(archive)
        time = _read_manifest(archive, entries.pop(_MANIFEST))
        wanted = {name: entry for name, entry in entries.items() if _belongs(name)}
        if _STORE not in wanted:
            raise StoreError(f"it has no {_STORE}")
        if (size := sum(each.file_size for each in wanted.values())) > shutil.disk_usage(
            folder
        ).free:
            raise StoreError(f"it needs {size >> 20:,} MiB, and the disk has less than that free")
        for name, entry in wanted.items():
            with _open(archive, entry) as packed, file_errors("unpack", Path(name)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
    _check_store(folder / _STORE)
    return time


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise StoreError(f"it is cut short, damaged, or no backup ({error})") from None


def _entries_beside_manifest(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    named = {_name_of(entry): entry for entry in archive.infolist()}
    manifests = [name for name in named if name.rpartition("/")[2] == _MANIFEST]
    if not manifests:
        raise StoreError(f"it is a ZIP archive, but no backup: it has no {_MANIFEST}")
    top = min(manifests, key=len).removesuffix(_MANIFEST)
    return {name.removeprefix(top): each for name, each in named.items() if name.startswith(top)}


def _name_of(entry: zipfile.ZipInfo) -> str:
    """Windows' tools may write backslashes, and `zip` and Finder write UTF-8 without saying so."""
    is_marked_utf8 = entry.flag_bits & 0x800
    name = entry.filename if is_marked_utf8 else entry.filename.encode("cp437").decode()
    return name.replace("\\", "/")


def _belongs(name: str) -> bool:
    """Whether to unpack an entry. What archivers add, such as `.DS_Store`, is passed over."""
    if not (name.startswith(_SOURCES) and name.endswith(SUFFIX)) or "/._" in name:
        return name == _STORE
    if problem := path_problem(name.removeprefix(_SOURCES).removesuffix(SUFFIX)):
        raise StoreError(f"{quote(name)} in it is not a source path: {problem}")
    return True


def _open(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & 1 or entry.compress_type not in _METHODS:
        raise StoreError("it is encrypted, or compressed otherwise than by deflate; zip it again")
    return archive.open(entry)


def _read_manifest(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> datetime:
    with _open(archive, entry) as stream:
        manifest = json.loads(stream.read(_MAX_MANIFEST_BYTES))
    match manifest:
        case {"format": str(kind), "version": int(version)} if kind == FORMAT:
            if version > FORMAT_VERSION:
                raise StoreError(
                    f"it has format version {version}, but this Runa reads only up to "
                    f"{FORMAT_VERSION}; upgrade Runa to restore it"
                )
            return datetime.fromisoformat(str(manifest.get("time")))
    raise StoreError(f"its {_MANIFEST} does not describe a backup of Runa's")


def _check_store(file: Path) -> None:
    """A store that a server would refuse must not take the place of another."""
    if not file.stat().st_size:
        raise StoreError(f"its {_STORE} is empty")
    try:
        with closing(Database(file)) as database, database.transaction(), database.interpreting():
            if not sum(1 for _ in database.batches()):
                raise database.damaged("it holds no image")
    except UnusableStore as error:
        raise StoreError(f"its {_STORE} {error.problem}") from None
