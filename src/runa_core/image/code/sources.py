"""Working sources and their history, over storage that may change behind the image's back."""

from __future__ import annotations

import builtins
import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Final, Protocol

from attrs import frozen

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.rune.analysis.suggest import closest_path

SUFFIX = ".rn"
MAX_SOURCE_BYTES = 1024 * 1024
MAX_PATH_BYTES = 512
MAX_SEGMENT_BYTES = 200

# What no file system that Runa runs on can be trusted to keep in a name.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f-\x9f\ud800-\udfff\\:*?"<>|]')


class _Any(Enum):
    ANY = "any"


ANY: Final = _Any.ANY
"""As an expected id: save over whatever is there."""


@frozen
class Source:
    path: str
    text: str
    source_id: str

    @classmethod
    def of(cls, path: str, text: str) -> Source:
        return cls(path, text, source_id(text))


@frozen
class Revision:
    revision: str
    source_id: str
    text: str
    wall_ms: int | None
    """The time of day at which it was committed, if that is known."""


def source_id(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def check_path(path: str) -> str:
    """Refuses all but a canonical source path, such as `actors/counter`."""
    if problem := path_problem(path):
        raise ImageError(ErrorCode.INVALID_PATH, f"{quote(path)} is not a source path: {problem}")
    return path


def path_problem(path: str) -> str | None:
    segments = path.split("/")
    if forbidden := _FORBIDDEN.search(path):
        return f"it may not contain {forbidden[0]!a}"
    if not all(segments):
        return "it must be relative, with a name on both sides of each /"
    if any(segment.startswith(".") for segment in segments):
        return "no part of it may start with a dot"
    if path.endswith(SUFFIX):
        return f"leave off the {SUFFIX}"
    if len(path.encode()) > MAX_PATH_BYTES:
        return f"it is longer than {MAX_PATH_BYTES} bytes"
    if any(len(segment.encode()) > MAX_SEGMENT_BYTES for segment in segments):
        return f"a part of it is longer than {MAX_SEGMENT_BYTES} bytes"
    return None


def check_text(text: str) -> None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise ImageError(
            ErrorCode.INVALID_ARGUMENT, "a source may not hold a lone surrogate"
        ) from None
    if size > MAX_SOURCE_BYTES:
        raise ImageError(
            ErrorCode.INVALID_ARGUMENT, f"a source may hold at most {MAX_SOURCE_BYTES >> 20} MiB"
        )


class SourceFiles(Protocol):
    """Where working texts are kept. Paths are canonical; trouble is an `ImageError`."""

    place: str
    """Where they are, for a message; empty if that is nowhere that a user can look."""

    def paths(self) -> Iterable[str]: ...
    def read(self, path: str) -> str | None: ...
    def hint(self, path: str) -> str | None:
        """Why nothing is found there, if the storage can tell."""

    def write(self, path: str, text: str) -> None: ...
    def rename(self, old: str, new: str) -> None: ...
    def delete(self, path: str) -> None: ...


class SourceHistory(Protocol):
    """Where committed texts are kept, oldest first."""

    def texts(self, path: str) -> list[tuple[str, int | None]]:
        """Each text with the time of its commit."""

    def append(self, path: str, text: str, wall_ms: int | None) -> int:
        """Returns how many revisions the path now has."""

    def rename(self, old: str, new: str) -> None:
        """Moves the revisions of `old` behind any that `new` already has."""

    def delete(self, path: str) -> None: ...


class MemoryFiles:
    place = ""

    def __init__(self, texts: Mapping[str, str] | None = None) -> None:
        self._texts = dict(texts or {})

    def paths(self) -> Iterable[str]:
        return list(self._texts)

    def read(self, path: str) -> str | None:
        return self._texts.get(path)

    def hint(self, path: str) -> str | None:
        return None

    def write(self, path: str, text: str) -> None:
        self._texts[path] = text

    def rename(self, old: str, new: str) -> None:
        self._texts[new] = self._texts.pop(old)

    def delete(self, path: str) -> None:
        self._texts.pop(path, None)


class MemoryHistory:
    def __init__(self) -> None:
        self._texts: dict[str, list[tuple[str, int | None]]] = {}

    def texts(self, path: str) -> list[tuple[str, int | None]]:
        return list(self._texts.get(path, ()))

    def append(self, path: str, text: str, wall_ms: int | None) -> int:
        self._texts.setdefault(path, []).append((text, wall_ms))
        return len(self._texts[path])

    def rename(self, old: str, new: str) -> None:
        self._texts.setdefault(new, []).extend(self._texts.pop(old, ()))

    def delete(self, path: str) -> None:
        self._texts.pop(path, None)


class Sources:
    """The working sources. Every read goes to storage, except `last_seen`."""

    def __init__(
        self, files: SourceFiles | None = None, history: SourceHistory | None = None
    ) -> None:
        self._files = MemoryFiles() if files is None else files
        self._history = MemoryHistory() if history is None else history
        self._seen: dict[str, Source] = {}
        self._looked_for: set[str] = set()
        self.version = 0
        """Rises with every change that `on_change` is told of."""
        self.on_change: Callable[[str, Source | None], None] = lambda path, source: None
        """Told of a new text, a new revision, or (with None) a removal."""

    def detached(self) -> Sources:
        """The same files, for another thread to read. It tells nobody of changes that it sees."""
        return Sources(self._files)

    def find(self, path: str) -> Source | None:
        text = self._files.read(check_path(path))
        return self._note(path, text)

    def read(self, path: str) -> Source:
        source = self.find(path)
        if source is None:
            raise ImageError(
                ErrorCode.UNKNOWN_SOURCE,
                f"there is no source {quote(path)}{self._suggestion(path)}",
            )
        return source

    def last_seen(self, path: str) -> Source | None:
        """The text as of the last read, save or refresh, for callers too busy to reread it."""
        if path not in self._seen and path not in self._looked_for:
            self._looked_for.add(path)
            self.refresh(path)
        return self._seen.get(path)

    def refresh(self, path: str) -> None:
        """Notices an outside edit. A file that cannot be read counts as removed."""
        try:
            self.find(path)
        except ImageError:
            self._note(path, None)

    def rescan(self) -> None:
        for path in sorted({*self._files.paths(), *self._seen}):
            self.refresh(path)

    def list(self) -> builtins.list[Source]:
        self.rescan()
        return [self._seen[path] for path in sorted(self._seen)]

    def save(self, path: str, text: str, expected_id: str | _Any | None = ANY) -> Source:
        """Writes the working text if its id is still `expected_id`; None expects no file."""
        check_path(path)
        check_text(text)
        if expected_id is not ANY:
            current = self.find(path)
            if (current.source_id if current else None) != expected_id:
                raise ImageError(ErrorCode.SOURCE_CONFLICT, _conflict(path, current, expected_id))
        self._files.write(path, text)
        self._note(path, text)
        return self._seen[path]

    def commit(self, path: str, wall_ms: int | None = None) -> Revision:
        source = self.read(path)
        number = self._history.append(path, source.text, wall_ms)
        self.version += 1
        self.on_change(path, source)
        return _revision(number, source.text, wall_ms)

    def history(self, path: str) -> builtins.list[Revision]:
        texts = self._history.texts(check_path(path))
        if not texts:
            self.read(path)
        return [_revision(number, *commit) for number, commit in enumerate(texts, 1)]

    def revision(self, path: str, revision: str) -> Revision:
        for each in self.history(path):
            if each.revision == revision:
                return each
        raise ImageError(
            ErrorCode.UNKNOWN_REVISION, f"{quote(path)} has no revision {quote(revision)}"
        )

    def rollback(self, path: str, revision: str) -> Source:
        return self.save(path, self.revision(path, revision).text)

    def check_rename(self, old: str, new: str) -> Source:
        source = self.read(old)
        if self.find(new) is not None:
            raise ImageError(ErrorCode.SOURCE_EXISTS, f"the source {quote(new)} already exists")
        return source

    def rename(self, old: str, new: str) -> None:
        """Moves a file and its history. `Image.rename_source` looks after actors too."""
        source = self.check_rename(old, new)
        self._files.rename(old, new)
        try:
            self._history.rename(old, new)
        except ImageError:
            self._files.rename(new, old)
            raise
        self._note(old, None)
        self._note(new, source.text)

    def delete(self, path: str) -> None:
        """Removes a file and its history. `Image.delete_source` guards those in use."""
        if check_path(path) not in self._files.paths():  # It need not be readable to be removed.
            self.history(path)
        self._history.delete(path)
        self._files.delete(path)
        self._note(path, None)

    def _note(self, path: str, text: str | None) -> Source | None:
        known = self._seen.get(path)
        if text == (known.text if known else None):
            return known
        if text is None:
            del self._seen[path]
        else:
            self._seen[path] = Source.of(path, text)
        self.version += 1
        self.on_change(path, self._seen.get(path))
        return self._seen.get(path)

    def _suggestion(self, path: str) -> str:
        if hint := self._files.hint(path):
            return f"; {hint}"
        close = closest_path(path, self._files.paths())
        where = f" in {self._files.place}" if self._files.place else ""
        return where + (f"; did you mean {quote(close)}?" if close else "")


def _revision(number: int, text: str, wall_ms: int | None) -> Revision:
    return Revision(str(number), source_id(text), text, wall_ms)


def _conflict(path: str, current: Source | None, expected_id: str | None) -> str:
    if expected_id is None:
        return f"the source {quote(path)} already exists"
    change = "changed" if current else "removed"
    return f"the source {quote(path)} was {change} since it was read"
