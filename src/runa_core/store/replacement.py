"""Putting a backup in the place of a project's store and sources, and keeping what was there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from runa_core.files import sync_folder
from runa_core.image.code.sources import SUFFIX
from runa_core.store.backup import unpack_backup
from runa_core.store.database import is_locked, make_private_folder
from runa_core.store.errors import StoreError, file_errors
from runa_core.store.folder import SourceFolder

_STORE_FILES = ("image.db", "image.db-wal", "image.db-shm", "image.db-journal")
"""A log that was left beside the restored file would overwrite it."""


class Restored(NamedTuple):
    time: datetime
    """When the backup was made."""
    set_aside: Path | None
    """The folder with what it replaced, if there was anything."""


def restore_backup(file: Path, project: Path) -> Restored:
    """Nothing is replaced until the whole backup has been unpacked and checked."""
    private, sources = project / ".runa", SourceFolder(project / "source")
    with file_errors("read", file), file.open("rb") as stream:
        _require_inside(project, private, sources.root)
        with (
            _created_unless_it_fails(private),
            file_errors("restore into", project),
            tempfile.TemporaryDirectory(prefix="restoring-", dir=private) as scratch,
        ):
            try:
                time = unpack_backup(stream, Path(scratch))
            except StoreError as error:
                raise StoreError(f"cannot restore {file}: {error.message}") from None
            return Restored(time, _swap(Path(scratch), project, sources))


@contextmanager
def _created_unless_it_fails(private: Path) -> Iterator[None]:
    """A `.runa` that was left behind would make its folder count as a project."""
    missing = [folder for folder in (private, *private.parents) if not folder.exists()]
    make_private_folder(private)
    try:
        yield
    except StoreError:
        with suppress(OSError):
            if missing:
                (private / ".gitignore").unlink()
            for folder in missing:
                folder.rmdir()
        raise


def _swap(unpacked: Path, project: Path, sources: SourceFolder) -> Path | None:
    private, new_sources = project / ".runa", SourceFolder(unpacked / "source")
    incoming = {path: new_sources.file_of(path) for path in new_sources.paths()}
    outgoing = {sources.file_of(path): Path("source", path + SUFFIX) for path in sources.paths()}
    for path in incoming:
        place = sources.file_of(path)
        _require_inside(project, place.parent)
        if os.path.lexists(place):
            outgoing[place] = Path("source", path + SUFFIX)
    if is_locked(private / "image.db"):
        raise StoreError(f"{project} is being served; stop that server, then restore")
    outgoing |= {private / n: Path(".runa", n) for n in _STORE_FILES if (private / n).exists()}

    aside = None
    if outgoing:
        prefix = f"replaced-{datetime.now():%Y%m%d-%H%M%S}-"
        aside = Path(tempfile.mkdtemp(prefix=prefix, dir=private))
    moves = [(old, aside / name) for old, name in outgoing.items() if aside]
    moves += [(new, sources.file_of(path)) for path, new in incoming.items()]
    moves.append((unpacked / "image.db", private / "image.db"))
    for new in [*incoming.values(), unpacked / "image.db"]:
        with new.open("r+b") as written:
            os.fsync(written.fileno())
    _move_all_or_none(moves)
    return aside


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for old, new in moves:
            new.parent.mkdir(parents=True, exist_ok=True)
            old.rename(new)
            done.append((old, new))
    except BaseException:
        for old, new in reversed(done):
            with suppress(OSError):
                new.rename(old)
        raise
    for folder in {new.parent for _, new in moves}:
        sync_folder(folder)


def _require_inside(project: Path, *folders: Path) -> None:
    for folder in folders:
        if not (real := Path(os.path.realpath(folder))).is_relative_to(os.path.realpath(project)):
            raise StoreError(f"a link leads out of {project} to {real}; a restore stays inside")
