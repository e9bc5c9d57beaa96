"""The text now on disk of the files that match some globs."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from attrs import frozen
from pathspec import PathSpec

from rivumi_ide.errors import SnapshotError
from rivumi_ide.files import modified_at, read_regular, signature
from rivumi_ide.paths import repository_path
from rivumi_ide.text import quoted

MAX_DOCUMENT_BYTES = 4 * 1024 * 1024
_SKIPPED_FOLDERS = frozenset({"node_modules", "target", "__pycache__"})
_CLOCK_GRAIN_NS = 2 * 10**9  # two writes this close may leave the same timestamp

log = logging.getLogger(__name__)


@frozen
class DiskFile:
    text: str
    modified_at: float


@frozen
class Undecodable:
    """A file that no server can be given, since LSP carries text and this is not UTF-8."""

    line: int
    modified_at: float


class Workspace:
    """Finds the files that match the globs, and reads those that have changed."""

    def __init__(self, root: Path, globs: Sequence[str]) -> None:
        self._root = root
        patterns = [PurePath(glob) for glob in globs]
        self._globs = PathSpec.from_lines("gitignore", [f"/{p.as_posix()}" for p in patterns])
        self._named = {part for pattern in patterns for part in pattern.parts[:-1]}
        self.undecodable: dict[str, Undecodable] = {}
        """What the last scan left out for that reason."""
        self._known: dict[str, tuple[object, DiskFile | Undecodable | None]] = {}
        self._reported: set[tuple[str, str]] = set()

    def scan(self) -> dict[str, DiskFile]:
        """Every matching file by its relative path. Only those that may differ are read again."""
        known: dict[str, tuple[object, DiskFile | Undecodable | None]] = {}
        for path in self._matching_paths():
            mark = signature(self._root / path)
            entry = self._known.get(path)
            if mark is None or entry is None or entry[0] != mark:
                settled = mark is not None and time.time_ns() - mark[-1] > _CLOCK_GRAIN_NS
                entry = (mark if settled else None, self._read(path))
            known[path] = entry
        self._known = known
        self.undecodable = {p: f for p, (_, f) in known.items() if isinstance(f, Undecodable)}
        return {path: file for path, (_, file) in known.items() if isinstance(file, DiskFile)}

    def matches(self, path: str) -> bool:
        return all(map(self._enters, path.split("/")[:-1])) and self._globs.match_file(path)

    def may_affect(self, absolute: str) -> bool:
        """Whether a change at this path, to a file or a folder, calls for a scan."""
        parts = PurePath(os.path.relpath(absolute, self._root)).parts
        return all(map(self._enters, parts[:-1]))

    def _enters(self, folder: str) -> bool:
        return folder in self._named or not (folder.startswith(".") or folder in _SKIPPED_FOLDERS)

    def _matching_paths(self) -> Iterator[str]:
        for folder, subfolders, names in os.walk(self._root):
            subfolders[:] = sorted(filter(self._enters, subfolders))
            parents = Path(folder).relative_to(self._root).parts
            yield from filter(self.matches, ("/".join((*parents, name)) for name in sorted(names)))

    def _read(self, path: str) -> DiskFile | Undecodable | None:
        try:
            found = read_regular(self._root, Path(path), MAX_DOCUMENT_BYTES)
            repository_path(str(self._root / path), self._root)
        except SnapshotError as error:
            if (path, str(error)) not in self._reported:
                self._reported.add((path, str(error)))
                log.warning("skipped %s: %s", quoted(path), error)
            return None
        if found is None:
            return None
        data, status = found
        try:
            return DiskFile(data.decode().removeprefix("\ufeff"), modified_at(status))
        except UnicodeDecodeError as error:
            return Undecodable(data.count(b"\n", 0, error.start), modified_at(status))
