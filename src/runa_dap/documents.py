"""From the sources that an editor names to texts, and from an image's texts back to sources.

An image knows texts, not files. A document stands for a loaded text only while the two are equal.
Otherwise the editor is given an immutable copy, both by reference and as a file, as no one way
suits every editor.
"""

import contextlib
import os
import re
import shutil
import stat
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from runa_core.debug.model import LoadedText, Location
from runa_core.debug.programs import plain_text
from runa_core.image.code.sources import SUFFIX, path_problem
from runa_core.ops.debug import DebugSources
from runa_core.ops.errors import OpError
from runa_core.ops.sources import ReadSource
from runa_core.suite.paths import file_of_path
from runa_dap.arguments import Source
from runa_dap.editor import Editor
from runa_dap.errors import RequestError
from runa_dap.files import file_named, read_source, real_path
from runa_dap.framing import Json
from runa_dap.target import Target

MAX_CACHED_TEXTS = 64

_NEOVIM_REFERENCE = re.compile(r"dap-src://[0-9]+/([0-9]{1,9})/")
_IMAGE_SOURCE = re.compile(r"runa-image://[^/]*/source/(.+)\.rn")
_OTHER_URI = re.compile(r"(?!file://)[A-Za-z][A-Za-z0-9+.-]+:")


class UnsavedError(RequestError):
    """The editor shows another text than the one that is saved."""


class Document:
    """It is a file, a source in the image, a copy made here, or else only an editor's buffer."""

    def __init__(self, name: str) -> None:
        self.name = name
        """As the editor spells it."""
        self.file: Path | None = None
        self.real_file: Path | None = None
        self.image_path: str | None = None
        self.copy_of: LoadedText | None = None
        self.buffer: str | None = None
        """What the editor shows, if it has told us."""

    async def text(self, target: Target) -> str:
        """Raises RequestError if it has no one text: unsaved changes, say."""
        if self.copy_of is not None:
            return self.copy_of.text or ""
        if self.file is not None:
            saved = read_source(self.file)
        elif self.image_path is not None:
            try:
                saved = (await target.call(ReadSource(self.image_path))).text
            except OpError as error:
                raise RequestError(error.message) from None
        elif self.buffer is not None:
            return self.buffer
        else:
            raise RequestError("the text of this document is not known; open it")
        if self.buffer is not None and plain_text(self.buffer) != plain_text(saved):
            raise UnsavedError("the document has unsaved changes")
        return saved


class Documents:
    """Knows every document that the editor has named, and makes copies of the texts it lacks."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._named: dict[str, Document] = {}
        self._copies: list[Document] = []
        self._references: dict[str, int] = {}
        self._texts: dict[str, str] = {}
        self._copies_folder: Path | None = None

    def named(self, name: str) -> Document:
        if copy := _NEOVIM_REFERENCE.match(name):
            return self._referred(int(copy[1]))
        for document in self._copies:
            if document.name == name:
                return document
        if name not in self._named:
            document = Document(name)
            if source := _IMAGE_SOURCE.fullmatch(name):
                document.image_path = unquote(source[1])
            elif not _OTHER_URI.match(name):
                document.file = file_named(name, Path())
                document.real_file = real_path(document.file)
            self._named[name] = document
        return self._named[name]

    def find(self, source: Source) -> Document:
        """The document that a request's `source` means."""
        if source.source_reference:
            return self._referred(source.source_reference)
        if source.path is None:
            raise RequestError("`source.path` is missing")
        document = self.named(source.path)
        if source.runa_text is not None:
            document.buffer = source.runa_text
        return document

    def _referred(self, reference: int) -> Document:
        if not 1 <= reference <= len(self._copies):
            raise RequestError(f"no source has the reference {reference}")
        return self._copies[reference - 1]

    async def unsaved(self, target: Target, paths: Collection[str]) -> list[Document]:
        """The documents of those sources that the editor has changed and not saved."""
        folders = [str(folder) for folder in (target.folder, target.own_folder) if folder]
        files = {real_path(Path(file_of_path(f, path))) for f in folders for path in paths}
        found = []
        for document in self._named.values():
            if document.real_file in files or document.image_path in paths:
                with contextlib.suppress(RequestError):
                    try:
                        await document.text(target)
                    except UnsavedError:
                        found.append(document)
        return found

    async def source(self, target: Target, place: Location | LoadedText) -> Json:
        """What the editor should open to see this text."""
        text = await self._loaded_text(target, place.source_id)
        name = PurePosixPath(place.path).name + SUFFIX
        if text is None:
            return {"name": name, "presentationHint": "deemphasize"}
        for document in self._candidates(target, place.path):
            with contextlib.suppress(RequestError):
                shown = await document.text(target)
                if shown == text or plain_text(shown) == plain_text(text):
                    return {"name": name, "path": document.name}
        if place.source_id not in self._references:
            self._copies.append(self._copy(LoadedText(place.source_id, place.path, text), name))
            self._references[place.source_id] = len(self._copies)
        reference = self._references[place.source_id]
        return {
            "name": name,
            "path": self._copies[reference - 1].name,
            "sourceReference": reference,
            "origin": "as loaded in the image",
        }

    async def _loaded_text(self, target: Target, source_id: str) -> str | None:
        if source_id not in self._texts:
            try:
                found = await target.call(DebugSources(target.session, source_id))
            except OpError:
                return None
            if len(self._texts) >= MAX_CACHED_TEXTS:
                del self._texts[next(iter(self._texts))]
            self._texts[source_id] = found.sources[0].text or ""
        return self._texts[source_id]

    def _candidates(self, target: Target, path: str) -> list[Document]:
        """What the editor has opened for this source, its file, then any other that may match."""
        named = list(reversed(self._named.values()))
        own = [document for document in named if document.image_path == path]
        buffers = [document for document in named if not (document.file or document.image_path)]
        if target.folder is not None and path_problem(path) is None:
            unopened = Document(self._spell(file := Path(file_of_path(str(target.folder), path))))
            unopened.file = file
            real = real_path(file)
            opened = [document for document in named if document.real_file == real]
            own += opened or [*buffers, unopened]
        return own + [document for document in named if document not in own]

    def _spell(self, file: Path) -> str:
        return file.as_uri() if self._editor.wants_uris else str(file)

    def _copy(self, loaded: LoadedText, name: str) -> Document:
        import tempfile

        document = Document(name)
        document.copy_of = loaded
        with contextlib.suppress(OSError, ValueError):  # the reference still serves
            if self._copies_folder is None:
                self._copies_folder = Path(tempfile.mkdtemp(prefix="runa-"))
            file = self._copies_folder / str(len(self._copies) + 1) / name
            file.parent.mkdir()
            file.write_bytes((loaded.text or "").encode())
            file.chmod(stat.S_IREAD)
            document.name = self._spell(file)
        return document

    def close(self) -> None:
        if self._copies_folder is not None:
            for file in self._copies_folder.glob("*/*"):
                os.chmod(file, stat.S_IWRITE)  # Windows deletes nothing that is read-only
            shutil.rmtree(self._copies_folder, ignore_errors=True)
