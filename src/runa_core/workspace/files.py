"""Where texts come from: the editor's buffers first, then the disk or the joined image.

A file's name is its absolute path with forward slashes, or else its URI.
"""

import contextlib
import errno
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from runa_core.rune.diagnostics import Code, Diagnostic, Severity
from runa_core.rune.source import SourceDecodeError, SourceFile, Span, decode_source
from runa_core.rune.syntax.errors import MAX_SOURCE_LENGTH
from runa_core.workspace.project import find_project

SUFFIX = ".rn"
MAX_FILE_BYTES = 4 * MAX_SOURCE_LENGTH
MAX_WALKED_FOLDERS = 10_000
"""How far a search for sources goes that nobody asked for by name."""

_SKIPPED_FOLDERS = ("node_modules", "target", "__pycache__")
_IMAGE_NAME = re.compile(r"(runa-image://[^/]*/source/)(.*)", re.DOTALL)
_ACTOR_NAME = re.compile(r"runa-actor://[^/]*/([^/]+)/(.*)", re.DOTALL)
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")


class Buffer(SourceFile):
    """A text that an editor sent. If it has a byte order mark, the editor counts it as a column."""

    __slots__ = ()

    _HIDES_BOM = False


def name_of(path: Path | str) -> str:
    return Path(os.path.abspath(path)).as_posix()


def as_folder(path: Path | str) -> str:
    """The name of a folder, with its final slash."""
    return name_of(path).rstrip("/") + "/"


def relative_folder(path: Path | str) -> str:
    """A folder as a prefix of names that start at the current folder."""
    try:
        return f"{Path(os.path.relpath(path)).as_posix()}/".removeprefix("./")
    except ValueError:  # on another drive
        return as_folder(path)


def relative_path(name: str) -> str:
    """The name as it is written from the current folder."""
    try:
        return Path(os.path.relpath(name)).as_posix()
    except ValueError:  # on another drive
        return name


def is_on_disk(name: str) -> bool:
    return _URI.match(name) is None


def folder_of(name: str) -> str:
    """With its final slash; empty if there is none."""
    return name[: name.rfind("/") + 1]


def image_path_of(name: str) -> str | None:
    """The source path that a `runa-image:` name stands for."""
    found = _IMAGE_NAME.fullmatch(name)
    return found[2].removesuffix(SUFFIX) if found else None


def actor_of(name: str) -> str | None:
    """The reference in a `runa-actor:` name."""
    found = _ACTOR_NAME.fullmatch(name)
    return found[1] if found else None


def walk_sources(folder: str, max_folders: int | None = None) -> Iterator[str | OSError]:
    """The Rune files under a folder, in order, and the errors of folders that cannot be listed."""
    errors: list[OSError] = []
    for count, (parent, folders, files) in enumerate(os.walk(folder, onerror=errors.append)):
        if count == max_folders:
            break
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _SKIPPED_FOLDERS)
        yield from (name_of(Path(parent, file)) for file in sorted(files) if _is_source(file))
    yield from errors


def unreadable(name: str, error: OSError | SourceDecodeError, what: str = "file") -> Diagnostic:
    """A diagnostic for a file that has no text, and so at most a line number to go by."""
    if isinstance(error, SourceDecodeError):
        message, line = str(error), error.line
    else:
        message, line = f"cannot read the {what}: {error.strerror}", 0
    source = SourceFile(name, "\n" * line)
    return Diagnostic(Severity.ERROR, Code.UNREADABLE_FILE, message, source, Span(line, line))


def _is_source(file: str) -> bool:
    return file.endswith(SUFFIX) and not file.startswith(".")


class Files:
    """Gives the same `SourceFile` for as long as a text stays the same."""

    def __init__(self) -> None:
        self.buffers: dict[str, Buffer] = {}
        self.image_address = ""
        self.image_texts: dict[str, str] | None = None
        """By source path; None while they are unknown."""
        self.actor_paths: dict[str, str] = {}
        """The source path of each actor whose behaviour is open."""
        self._known: dict[str, tuple[object, SourceFile]] = {}

    def read(self, name: str) -> SourceFile | None:
        """None if there is no such file. Raises `OSError` or `SourceDecodeError`."""
        if name in self.buffers:
            return self.buffers[name]
        if is_on_disk(name):
            return self._read_disk(name)
        if found := _ACTOR_NAME.fullmatch(name):
            if (path := self.actor_paths.get(found[1])) is None:
                return None
            return self.read(f"{self.source_root(name)}{folder_of(path)}{found[2]}")
        text = (self.image_texts or {}).get(image_path_of(name) or "")
        if text is None:
            return None
        if self._known.get(name, (None,))[0] != text:
            self._known[name] = text, SourceFile(name, text)
        return self._known[name][1]

    def require(self, name: str) -> SourceFile:
        """As `read`, but a missing file is an error too."""
        if (source := self.read(name)) is None:
            raise FileNotFoundError(errno.ENOENT, "there is no such file")
        return source

    def find(self, name: str) -> SourceFile | None:
        """None for a file that is missing or unreadable."""
        try:
            return self.read(name)
        except (OSError, SourceDecodeError):
            return None

    def exists(self, name: str) -> bool:
        if is_on_disk(name):
            return name in self.buffers or os.path.isfile(name)
        return self.read(name) is not None

    def in_folder(self, folder: str) -> list[str]:
        names = {name for name in self.buffers if folder_of(name) == folder}
        if is_on_disk(folder):
            with contextlib.suppress(OSError, ValueError):
                names.update(folder + file for file in os.listdir(folder) if _is_source(file))
        else:
            names.update(name for name in self.under(folder) if folder_of(name) == folder)
        return sorted(names)

    def under(self, folder: str) -> list[str]:
        if is_on_disk(folder):
            found = walk_sources(folder, MAX_WALKED_FOLDERS)
            unsaved = (name for name in self.buffers if name.startswith(folder))
            names = {*(name for name in found if isinstance(name, str)), *unsaved}
            return sorted(name for name in names if name.endswith(SUFFIX))
        if (image := _IMAGE_NAME.fullmatch(folder)) is None:
            return []
        names = {f"{image[1]}{path}{SUFFIX}" for path in self.image_texts or ()}
        return sorted(name for name in names if name.startswith(folder))

    def source_root(self, name: str) -> str:
        """The folder from which this file's source paths start. Empty for an unsaved text."""
        if is_on_disk(name):
            return as_folder(find_project(name).source_root)
        if image := _IMAGE_NAME.fullmatch(name):
            return image[1]
        return f"runa-image://{self.image_address}/source/" if actor_of(name) else ""

    def _read_disk(self, name: str) -> SourceFile | None:
        try:
            status = os.stat(name)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            self._known.pop(name, None)
            return None
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise OSError(errno.EFBIG, f"it is larger than {MAX_FILE_BYTES:,} bytes")
        stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        if self._known.get(name, (None,))[0] != stamp:
            self._known[name] = stamp, SourceFile(name, decode_source(Path(name).read_bytes()))
        return self._known[name][1]
