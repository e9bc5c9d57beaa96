"""The files of a project as its tests' images see them."""

from collections.abc import Iterable

from runa_core.errors import ErrorCode, ImageError
from runa_core.image.code.sources import SUFFIX, MemoryFiles
from runa_core.rune.source import SourceDecodeError
from runa_core.store import SourceFolder
from runa_core.suite.paths import PARENT, file_of_path, path_of_file
from runa_core.workspace.files import Files, relative_path, unreadable


class TestFiles(MemoryFiles):
    """Reads each file once, so that all runs of a search see the same code."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder, self._sources, self._files = folder, SourceFolder(folder), Files()
        self._read: dict[str, str | None] = {}
        self._names: dict[str, str] = {}
        """The files of tests, by source path. They may lie anywhere, and have any name."""

    def add(self, name: str) -> str:
        """Give a source path to a file that a test is compiled from."""
        path = path_of_file(self._folder, name)
        self._names[path] = name
        return path

    def name_of(self, path: str) -> str:
        return self._names.get(path) or file_of_path(self._folder, path)

    def shown(self, compiled_name: str) -> str:
        """How a file that was compiled under that name is written from the current folder."""
        return relative_path(self.name_of(compiled_name.removesuffix(SUFFIX)))

    def forget(self) -> None:
        self._read.clear()

    def paths(self) -> Iterable[str]:
        return self._sources.paths()

    def hint(self, path: str) -> str | None:
        return self._sources.hint(path)

    def read(self, path: str) -> str | None:
        if path not in self._read:
            is_source = path not in self._names and not path.startswith(f"{PARENT}/")
            self._read[path] = self._sources.read(path) if is_source else self._read_file(path)
        return self._read[path]

    def _read_file(self, path: str) -> str | None:
        name = self.name_of(path)
        try:
            found = self._files.read(name)
        except (OSError, SourceDecodeError) as error:
            raise ImageError(ErrorCode.INVALID_ARGUMENT, unreadable(name, error).message) from None
        return found.text if found else None
