"""The LSP conversation with one process: handshake, documents and published diagnostics."""

import asyncio
import itertools
import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from attrs import define, field, frozen

from rivumi_ide.errors import ServerError, SnapshotError
from rivumi_ide.lsp.normalising import normalise
from rivumi_ide.lsp.process import METHOD_NOT_FOUND, ServerProcess
from rivumi_ide.lsp.pulling import Puller, puller_for
from rivumi_ide.lsp.workspace import DiskFile
from rivumi_ide.paths import path_from_uri, repository_path
from rivumi_ide.snapshots import Diagnostic
from rivumi_ide.text import quoted

SHUTDOWN_SECONDS = 1.0
QUIET_SECONDS = 0.5
"""A server that gives no version may publish in stages, so it is heard out until it pauses."""

_CAPABILITIES = {
    "textDocument": {
        "synchronization": {"didSave": True},
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {},
    },
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "diagnostics": {"refreshSupport": True},
    },
}
_LANGUAGES = {
    ".rn": "rune",
    ".py": "python",
    ".pyi": "python",
    ".rs": "rust",
    ".sh": "shellscript",
    ".js": "javascript",
    ".ts": "typescript",
    ".jsx": "javascriptreact",
    ".tsx": "typescriptreact",
    ".md": "markdown",
    ".h": "c",
    ".rb": "ruby",
}
_CREATED, _CHANGED, _DELETED = 1, 2, 3

log = logging.getLogger(__name__)


@frozen
class Report:
    """What a server said of one file, and the age of the text that it said it of."""

    diagnostics: Sequence[Diagnostic]
    checked_at: float


@define
class _Document:
    file: DiskFile
    version: int
    diagnosed: bool = False
    """Whether the server has answered since it was sent this text."""
    checked_at: float | None = None
    """When it gave an answer that is sure to be about this text."""
    published: list[object] = field(factory=list)
    pulled: list[object] = field(factory=list)


class LspClient:
    """Sends files to one server process, and keeps `reports` up to date with what it says of them.

    It calls `on_news` after new diagnostics or a failure.
    """

    def __init__(self, root: Path, reports: dict[str, Report], on_news: Callable[[], None]) -> None:
        self.process = ServerProcess(self._handle_call, self._announce)
        self._root = root
        self._reports = reports
        self._on_news = on_news
        self._news = asyncio.Event()
        self._documents: dict[str, _Document] = {}
        # One counter for all, so that a file deleted and made again never repeats a version.
        self._versions = itertools.count(1)
        self._save_options: object = None
        self._puller: Puller | None = None
        self._to_pull: set[str] = set()
        self._needs_barrier = False
        self._quiet_at = 0.0
        self._folders = [{"uri": root.as_uri(), "name": root.name}]

    async def initialize(self) -> None:
        params = {
            "processId": os.getpid(),
            "clientInfo": {"name": "rivumi-ide"},
            "rootUri": self._root.as_uri(),
            "workspaceFolders": self._folders,
            "capabilities": _CAPABILITIES,
        }
        match await self.process.request("initialize", params=params):
            case {"error": {"message": message}}:
                raise ServerError(f"refused to initialize: {quoted(message)}")
            case {"result": {"capabilities": capabilities}}:
                self._puller = puller_for(capabilities, self.process)
                match capabilities:
                    case {"textDocumentSync": {"save": options}}:
                        self._save_options = options
        self._notify("initialized")

    async def shut_down(self) -> None:
        with suppress(ServerError, TimeoutError):
            async with asyncio.timeout(SHUTDOWN_SECONDS):
                await self.process.request("shutdown")
                self.process.send(method="exit")
                await self._until(lambda: False)  # ended by the exit, or by the timeout

    @property
    def undiagnosed(self) -> list[str]:
        return [path for path, document in self._documents.items() if not document.diagnosed]

    @property
    def checked(self) -> dict[str, float]:
        """When each file that surely was checked was last known to hold the checked text."""
        return {
            path: max(document.checked_at, document.file.modified_at)
            for path, document in self._documents.items()
            if document.checked_at is not None
        }

    async def sync(self, files: Mapping[str, DiskFile]) -> bool:
        """Bring the server's documents in step with `files`, and say whether any text differed."""
        deleted = [path for path in self._documents if path not in files]
        changed = []
        for path, file in files.items():
            document = self._documents.get(path)
            if document is None or document.file.text != file.text:
                changed.append(path)
            else:
                document.file = file
                if document.diagnosed and path in self._reports:
                    self._reports[path] = Report(self._reports[path].diagnostics, file.modified_at)
        if not changed and not deleted:
            return False
        # A publish with no version that is already on its way must not pass for the new text's.
        await self._barrier()
        self._needs_barrier = True
        kinds = {path: _CHANGED if path in self._documents else _CREATED for path in changed}
        kinds |= dict.fromkeys(deleted, _DELETED)
        events = [{"uri": self._uri(path), "type": kind} for path, kind in kinds.items()]
        if self._documents:
            self._notify("workspace/didChangeWatchedFiles", changes=events)
        for path in deleted:
            del self._documents[path]
            self._reports.pop(path, None)
            self._notify("textDocument/didClose", textDocument={"uri": self._uri(path)})
        for path in changed:
            self._send_text(path, files[path])
        if self._puller:
            self._to_pull.update(changed if self._puller.files_are_independent else files)
        return True

    async def until_diagnosed(self) -> None:
        while self._puller and self._to_pull:
            await self._pull(self._puller, self._to_pull.pop())
        await self._until(lambda: all(doc.diagnosed for doc in self._documents.values()))
        while self._needs_barrier and (rest := self._quiet_at - time.monotonic()) > 0:
            await asyncio.sleep(rest)
        if self._needs_barrier:
            # An edit can change the diagnostics of other files too.
            await self._barrier()
            self._needs_barrier = False

    async def _pull(self, puller: Puller, path: str) -> None:
        if document := self._documents.get(path):
            try:
                document.pulled = await puller.pull(self._uri(path))
            except BaseException:
                self._to_pull.add(path)
                raise
            document.diagnosed, document.checked_at = True, time.time() * 1000
            self._report(path, document.published + document.pulled, document.file.modified_at)

    async def _barrier(self) -> None:
        """A server must answer an unknown `$/` request, and does so after what it sent before."""
        await self.process.request("$/rivumi/barrier", params={})

    async def _until(self, condition: Callable[[], bool]) -> None:
        self.process.check()
        while not condition():
            self._news.clear()
            await self._news.wait()
            self.process.check()

    def _send_text(self, path: str, file: DiskFile) -> None:
        is_open = path in self._documents
        version = next(self._versions)
        self._documents[path] = _Document(file, version)
        uri = self._uri(path)
        if not is_open:
            suffix = PurePath(path).suffix
            language = _LANGUAGES.get(suffix, suffix[1:])
            opened = {"uri": uri, "languageId": language, "version": version, "text": file.text}
            self._notify("textDocument/didOpen", textDocument=opened)
            return
        self._notify(
            "textDocument/didChange",
            textDocument={"uri": uri, "version": version},
            contentChanges=[{"text": file.text}],
        )
        match self._save_options:
            case {"includeText": True}:
                self._notify("textDocument/didSave", textDocument={"uri": uri}, text=file.text)
            case True | {}:
                self._notify("textDocument/didSave", textDocument={"uri": uri})

    def _handle_call(self, message: dict[str, Any]) -> None:
        match message:
            case {"id": request_id}:
                self.process.send(id=request_id, **self._answer(message))
            case {"method": "textDocument/publishDiagnostics"}:
                try:
                    self._record(message.get("params"))
                except SnapshotError as error:
                    log.warning("ignored published diagnostics: %s", error)

    def _answer(self, request: dict[str, Any]) -> dict[str, object]:
        match request:
            case {"method": "workspace/configuration", "params": {"items": list(items)}}:
                return {"result": [None] * len(items)}
            case {"method": "workspace/workspaceFolders"}:
                return {"result": self._folders}
            case {"method": "workspace/diagnostic/refresh"}:
                self._to_pull.update(self._documents)
                self._announce()
                return {"result": None}
            case {"method": "workspace/applyEdit"}:
                return {"result": {"applied": False, "failureReason": "this client never edits"}}
            case {
                "method": "client/registerCapability"
                | "client/unregisterCapability"
                | "window/workDoneProgress/create"
                | "window/showMessageRequest"
            }:
                return {"result": None}
        return {"error": {"code": METHOD_NOT_FOUND, "message": "method not found"}}

    def _record(self, params: object) -> None:
        match params:
            case {"uri": str(uri), "diagnostics": list(items), **rest}:
                path = repository_path(path_from_uri(uri), self._root)
            case _:
                raise SnapshotError("expected a uri and an array of diagnostics")
        document, version = self._documents.get(path), rest.get("version")
        if document is None:
            self._report(
                path, items if os.path.exists(self._root / path) else [], time.time() * 1000
            )
        elif version in (None, document.version) and not (
            self._puller and self._puller.replaces_publishes
        ):
            document.published = items
            if self._puller is None:
                document.diagnosed = True
                if version is None:
                    self._quiet_at = time.monotonic() + QUIET_SECONDS
                else:
                    document.checked_at = time.time() * 1000
            if document.diagnosed:
                self._report(path, items + document.pulled, document.file.modified_at)

    def _report(self, path: str, items: list[object], checked_at: float) -> None:
        if items:
            self._reports[path] = Report(normalise(items, path), checked_at)
        else:
            self._reports.pop(path, None)
        self._announce()

    def _announce(self) -> None:
        self._news.set()
        self._on_news()

    def _notify(self, method: str, **params: object) -> None:
        self.process.send(method=method, params=params)

    def _uri(self, path: str) -> str:
        return (self._root / path).as_uri()
