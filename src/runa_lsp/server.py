"""The server's life, and the documents that it is told about. `requests` has the rest."""

import asyncio
import contextlib
import sys
from collections.abc import Sequence
from importlib.metadata import version

from lsprotocol import types
from pygls.io_ import StdoutWriter
from pygls.lsp.server import LanguageServer

from runa_core.image import HostModule
from runa_lsp.diagnostics import Publisher
from runa_lsp.documents import Change, Documents, name_for
from runa_lsp.files import SUFFIX, folder_of, is_on_disk
from runa_lsp.link import Link
from runa_lsp.live import LiveImage
from runa_lsp.project import Project, checking_library
from runa_lsp.protocol import Protocol
from runa_lsp.stdin import Input
from runa_lsp.view import View


class Server(LanguageServer):
    def __init__(self, address: str | None, host_modules: Sequence[HostModule]) -> None:
        super().__init__("runa-lsp", version("runa"), protocol_cls=Protocol)
        self.project = Project(checking_library(host_modules))
        self.documents = Documents(self.project.files)
        self.live = LiveImage(self.project, host_modules, self._check_all, self._refresh_lenses)
        self.publisher = Publisher(self, self.project, self.documents, self.live.diagnostics)
        self.link = Link(address, self._searched_folders, self.live.synchronize, self._log)
        self.has_shut_down = False
        self._opening: dict[str, asyncio.Task[None]] = {}
        self._view: View | None = None

    def serve_stdio(self) -> None:
        """As `start_io`, with a quicker reader."""
        self.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
        assert isinstance(self.protocol, Protocol)
        try:
            with contextlib.suppress(BrokenPipeError, KeyboardInterrupt, SystemExit):
                asyncio.run(Input(sys.stdin.fileno(), self.protocol.receive).run())
        finally:
            self.shutdown()  # type: ignore[no-untyped-call]

    def supports(self, capability: str) -> bool:
        found: object = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return bool(found)

    def agree(self, params: types.InitializeParams, offered: types.ServerCapabilities) -> None:
        for encoding in ("utf-8", "utf-16", "utf-32"):
            if offered.position_encoding == encoding:
                self.documents.encoding = encoding
        options = params.initialization_options
        if isinstance(options, dict) and isinstance(options.get("address"), str):
            self.link.address = self.link.address or options["address"] or None
        if self.supports("text_document.diagnostic"):
            # A client that pulls but cannot be told to pull again would miss every change that
            # comes from another file or from the image, so it is pushed to instead.
            self.publisher.is_pulled = self.supports("workspace.diagnostics.refresh_support")
            if not self.publisher.is_pulled:
                offered.diagnostic_provider = None

    def begin(self) -> None:
        self.link.start()
        if self.supports("workspace.did_change_watched_files.dynamic_registration"):
            method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
            options = {"watchers": [{"globPattern": f"**/*{SUFFIX}"}]}
            watching = types.Registration("sources", method, options)
            self.client_register_capability(types.RegistrationParams([watching]))
        else:
            self.publisher.poll()

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        name = self.documents.add(params.text_document).name
        self._stop_opening(name)
        self._opening[name] = asyncio.create_task(self._check_opened(name))

    def changed(self, uri: str, version: int, changes: Sequence[Change]) -> None:
        document = self.documents.find(uri)
        if document is not None and version >= document.version:
            document.version = version
            self.documents.change(document, changes)
            self.publisher.edited(document.name)

    def saved(self, params: types.DidSaveTextDocumentParams) -> None:
        self.publisher.check(name_for(params.text_document.uri))

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self.documents.find(params.text_document.uri):
            self._stop_opening(document.name)
            self.documents.remove(document)
            self.project.forget(document.name)
            self.publisher.closed(document)

    def is_ready(self, uri: str) -> bool:
        name = name_for(uri)
        return name in self.documents.open and name not in self._opening

    async def ready(self, uri: str) -> None:
        """Wait until a document that was just opened has met the image."""
        if opening := self._opening.get(name_for(uri)):
            await asyncio.wait([opening])

    def view(self, uri: str) -> View | None:
        name, project = name_for(uri), self.project
        project.refresh()
        if project.read(name) is None:
            return None
        analysis = project.analysis(project.roots(name)[0])
        last = self._view
        if last is None or last.analysis is not analysis or last.source.name != name:
            last = self._view = View(project, self.documents, analysis, name)
        return last

    def folders(self) -> list[str]:
        uris = [*self.workspace.folders] or [self.workspace.root_uri or ""]
        return [name_for(uri) for uri in uris if uri.startswith("file:")]

    def show(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))

    async def _check_opened(self, name: str) -> None:
        # The image may have host modules and sources that the document needs.
        await self.link.catch_up()
        del self._opening[name]
        self.publisher.check(name)

    def _stop_opening(self, name: str) -> None:
        if opening := self._opening.pop(name, None):
            opening.cancel()

    def _check_all(self) -> None:
        self.publisher.check_all()

    def _refresh_lenses(self) -> None:
        if self.supports("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    def _searched_folders(self) -> list[str]:
        near = {folder_of(name) for name in self.documents.open if is_on_disk(name)}
        return [*sorted(near), *self.folders()]

    def _log(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Info, message))
