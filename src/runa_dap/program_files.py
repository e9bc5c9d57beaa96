"""The sources of a launched program that lies outside its project's `source/`."""

from collections.abc import Iterable
from pathlib import Path

from runa_core.store import SourceFolder
from runa_core.suite.paths import path_of_file


class ProgramFiles:
    """The project's sources, and the program's own folder under the path that leads to it.

    A path that the project lacks is also looked for beside the program.
    """

    def __init__(self, sources: Path, own: Path) -> None:
        self._sources, self._own = SourceFolder(sources), SourceFolder(own)
        self._prefix = f"{path_of_file(str(sources), str(own))}/"
        self.place = f"{self._sources.place} or {self._own.place}"

    def paths(self) -> Iterable[str]:
        return self._sources.paths()

    def read(self, path: str) -> str | None:
        folder, inside = self._route(path)
        text = folder.read(inside)
        return self._own.read(path) if text is None and folder is self._sources else text

    def hint(self, path: str) -> str | None:
        folder, inside = self._route(path)
        return folder.hint(inside)

    def write(self, path: str, text: str) -> None:
        folder, inside = self._route(path)
        folder.write(inside, text)

    def rename(self, old: str, new: str) -> None:
        self._sources.rename(old, new)

    def delete(self, path: str) -> None:
        self._sources.delete(path)

    def _route(self, path: str) -> tuple[SourceFolder, str]:
        is_own = path.startswith(self._prefix)
        return (self._own, path.removeprefix(self._prefix)) if is_own else (self._sources, path)
