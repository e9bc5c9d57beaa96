"""Working sources as the `.rn` files under one folder, which nothing here ever leaves."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.files import replacing, sync_folder
from runa_core.image.code.sources import MAX_SOURCE_BYTES, SUFFIX, check_path, path_problem
from runa_core.rune.source import SourceDecodeError, decode_source
from runa_core.store.errors import StoreError, file_errors


class SourceFolder:
    """Reads and writes sources by path, and refuses a link that leads out of the folder."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(os.path.realpath(root))
        self.place = str(self.root)
        self._inside_as_of: dict[str, tuple[int, int, int]] = {}
        """Files found to lie inside. Following links takes longer than reading, so skip it then."""

    def file_of(self, path: str) -> Path:
        return self.root / (check_path(path) + SUFFIX)

    def path_of(self, file: str | os.PathLike[str]) -> str | None:
        """The source path of a file, which need not exist; None if it cannot be a source here."""
        folder, name = os.path.split(os.path.abspath(file))
        found = Path(os.path.realpath(folder), name)
        if not name.endswith(SUFFIX) or not found.is_relative_to(self.root):
            return None
        path = found.relative_to(self.root).as_posix().removesuffix(SUFFIX)
        return None if path_problem(path) else path

    def paths(self) -> Iterator[str]:
        for folder, subfolders, names in os.walk(self.root):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for name in sorted(names):
                if name.endswith(SUFFIX) and (path := self.path_of(Path(folder, name))):
                    yield path

    def read(self, path: str) -> str | None:
        file = self.file_of(path)
        with file_errors("read", file):
            try:
                status = file.stat()
                identity = (status.st_dev, status.st_ino, status.st_ctime_ns)
                if self._inside_as_of.get(path) != identity:
                    self._inside(path, file)
                    self._inside_as_of[path] = identity
                if not stat.S_ISREG(status.st_mode):
                    return None
                with file.open("rb") as stream:
                    data = stream.read() if status.st_size <= MAX_SOURCE_BYTES else None
            except (FileNotFoundError, NotADirectoryError):
                self._inside_as_of.pop(path, None)
                self._inside(path, file)
                return None
        if data is None or len(data) > MAX_SOURCE_BYTES:
            raise StoreError(f"{file} is larger than the {MAX_SOURCE_BYTES >> 20} MiB of a source")
        try:
            return decode_source(data)
        except SourceDecodeError as error:
            raise StoreError(f"cannot read {file}: {error}") from None

    def hint(self, path: str) -> str | None:
        file = self.file_of(path).with_suffix(SUFFIX.upper())
        if os.path.exists(file):
            return f"rename {file} to end in {SUFFIX}, in lower case"
        # macOS often saves an accent as a character of its own. The two names look the same.
        composed = normalize("NFC", path)
        for other in () if composed.isascii() else self.paths():
            if other != path and normalize("NFC", other) == composed:
                return f"the name of {self.file_of(other)} is in another Unicode form; rename it"
        return None

    def write(self, path: str, text: str) -> None:
        file = self._target(path)
        with file_errors("write", file):
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file) as stream:
                stream.write(text.encode())

    def rename(self, old: str, new: str) -> None:
        source, destination = self._link(old), self._link(new)
        if os.path.lexists(destination):
            raise ImageError(ErrorCode.SOURCE_EXISTS, f"{destination} already exists")
        with file_errors("rename", source):
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.rename(destination)
            sync_folder(destination.parent)
        self._prune(source.parent)

    def delete(self, path: str) -> None:
        file = self._link(path)
        with file_errors("delete", file), suppress(FileNotFoundError):
            file.unlink()
            sync_folder(file.parent)
        self._prune(file.parent)

    def _target(self, path: str) -> Path:
        """The file that holds the text, with every symbolic link followed."""
        return self._inside(path, self.file_of(path))

    def _link(self, path: str) -> Path:
        """The entry that has the name, which may itself be a link."""
        file = self.file_of(path)
        return self._inside(path, file.parent) / file.name

    def _inside(self, path: str, file: Path) -> Path:
        real = Path(os.path.realpath(file))
        if not real.is_relative_to(self.root):
            raise ImageError(
                ErrorCode.INVALID_PATH, f"{quote(path)} leads out of {self.root} through a link"
            )
        return real

    def _prune(self, folder: Path) -> None:
        with suppress(OSError):
            while folder != self.root:
                folder.rmdir()
                folder = folder.parent
