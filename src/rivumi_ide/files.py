"""Reading and replacing files in a repository that may hold traps."""

import os
import stat
import uuid
from pathlib import Path

from rivumi_ide.errors import SnapshotError

IDE_FOLDER = Path(".rivumi", "ide")
DIAGNOSTICS_FILE = IDE_FOLDER / "diagnostics.json"
OPEN_FILES_FILE = IDE_FOLDER / "open-files.json"
LOOPLANE_FOLDER = Path(".looplane")
LOOPLANE_DIAGNOSTICS_FILE = LOOPLANE_FOLDER / "ide" / DIAGNOSTICS_FILE.name

_READ_FLAGS = os.O_RDONLY | sum(
    getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_NOCTTY", "O_BINARY")
)


def read_regular(root: Path, relative: Path, max_bytes: int) -> tuple[bytes, os.stat_result] | None:
    """A regular file's bytes and status, or None if there is no such file."""
    try:
        _refuse_symlinks(root, relative)
        # The flags and the check on the descriptor hold even if the name has just been swapped.
        descriptor = os.open(root / relative, _READ_FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise SnapshotError("not a regular file")
            with open(descriptor, "rb", closefd=False) as file:
                data = file.read(max_bytes + 1)
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SnapshotError(f"cannot be read: {error.strerror}") from None
    if len(data) > max_bytes:
        raise SnapshotError(f"larger than the size limit of {max_bytes // 1024} KiB")
    return data, status


def make_folder(root: Path, relative: Path) -> Path:
    _refuse_symlinks(root, relative)
    (root / relative).mkdir(parents=True, exist_ok=True)
    return root / relative


def replace_file(root: Path, relative: Path, data: bytes) -> None:
    """Readers see the old bytes or the new, and overlapping writers never share a name."""
    temporary = make_folder(root, relative.parent) / f".{uuid.uuid4().hex}.tmp"
    try:
        with open(temporary, "xb") as file:
            file.write(data)
        temporary.replace(root / relative)
    finally:
        temporary.unlink(missing_ok=True)


def diagnostics_files(root: Path) -> dict[str, Path]:
    """Where agents read diagnostics, each by the ledger that keeps what other tools wrote there."""
    files = {"external": DIAGNOSTICS_FILE}
    if (root / LOOPLANE_FOLDER).is_dir() and not (root / LOOPLANE_FOLDER).is_symlink():
        files["external-looplane"] = LOOPLANE_DIAGNOSTICS_FILE
    return files


def modified_at(status: os.stat_result) -> float:
    """In the unit of `Diagnostic.checked_at`."""
    return status.st_mtime_ns / 1e6


def signature(path: Path) -> tuple[int, ...] | None:
    """A value that differs once the file has been written, replaced or removed."""
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _refuse_symlinks(root: Path, relative: Path) -> None:
    for part in (*reversed(relative.parents[:-1]), relative):
        if (root / part).is_symlink():
            raise SnapshotError(f"{part.name} is a symlink")
