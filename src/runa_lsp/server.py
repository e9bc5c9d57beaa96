"""The language server's state. `requests` says which function answers which request."""

import asyncio
from collections.abc import Sequence

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from runa_core import __version__
from runa_core.image import HostModule
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import SUFFIX, folder_of, is_on_disk
from runa_lsp.abilities import Abilities
from runa_lsp.diagnostics import Publisher
from runa_lsp.disk import Disk
from runa_lsp.documents import Documents, name_for
from runa_lsp.lifecycle import Lifecycle
from runa_lsp.link import Link
from runa_lsp.live import LiveImage
from runa_lsp.view import View


class Server(LanguageServer):
    """Joins the parts of the language server, and follows the documents that the editor opens."""

    protocol: Lifecycle

    def __init__(self, address: str | None, host_modules: Sequence[HostModule]) -> None:
        super().__init__("runa-lsp", __version__, protocol_cls=Lifecycle)
        self.protocol.on_initialize = self.agree
        self.checker = Checker(host_modules)
        self.documents = Documents(self.checker.files)
        self.live = LiveImage(self.checker, host_modules, self._check_all, self._refresh_lenses)
        self.abilities = Abilities()
        self.offers_tests = True
        self.disk = Disk(self.folders, self._needed_files, self._check_all)
        self.publisher = Publisher(
            self,
            self.checker,
            self.documents,
            self.abilities,
            self.live.diagnostics,
            lambda: self.disk.sources,
        )
        self.link = Link(address, self._searched_folders, self.live.synchronize, self._log)
        self._opening: dict[str, asyncio.Task[None]] = {}
        self._view: View | None = None
        self._watching: asyncio.Task[None] | None = None

    def supports(self, capability: str) -> bool:
        return bool(self.abilities.get(capability))

    def agree(self, params: types.InitializeParams, offered: types.ServerCapabilities) -> None:
        self.abilities.declared = params.capabilities
        for encoding in ("utf-8", "utf-16", "utf-32"):
            if offered.position_encoding == encoding:
                self.documents.encoding = encoding
        options = params.initialization_options
        if isinstance(options, dict) and isinstance(options.get("address"), str):
            self.link.address = self.link.address or options["address"] or None
        self.offers_tests = not (isinstance(options, dict) and options.get("testLenses") is False)
        if not self.supports("text_document.code_action.code_action_literal_support"):
            offered.code_action_provider = True  # options are only for a client that has kinds
        if self.supports("text_document.diagnostic"):
            # A client that pulls but cannot be told to pull again would miss every change that
            # comes from another file or from the image, so it is pushed to instead.
            self.publisher.is_pulled = self.supports("workspace.diagnostics.refresh_support")
            if not self.publisher.is_pulled:
                offered.diagnostic_provider = None

    def begin(self) -> None:
        self.link.start()
        self._watching = asyncio.create_task(self.disk.watch())
        if self.supports("workspace.did_change_watched_files.dynamic_registration"):
            method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
            options = {"watchers": [{"globPattern": f"**/*{SUFFIX}"}]}
            watching = types.Registration("sources", method, options)
            self.client_register_capability(types.RegistrationParams([watching]))

    async def end(self) -> None:
        if self._watching is not None:
            self._watching.cancel()
        await self.link.stop()
        self.publisher.stop()

    def files_changed(self) -> None:
        self._check_all()
        self.disk.look_again()

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        document = self.documents.add(params.text_document)
        name = document.name
        self.checker.rescan()
        self.publisher.opened(document)
        self._stop_opening(name)
        self._opening[name] = asyncio.create_task(self._check_opened(name))

    def changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self.documents.find(params.text_document.uri):
            document.version = params.text_document.version
            self.documents.change(document, params.content_changes)
            self.publisher.edited(document.name)

    def saved(self, params: types.DidSaveTextDocumentParams) -> None:
        self.checker.rescan()
        self.publisher.check(name_for(params.text_document.uri))

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self.documents.find(params.text_document.uri):
            self._stop_opening(document.name)
            self.documents.remove(document)
            self.checker.forget(document.name)
            self.disk.include(document.name)
            self.publisher.closed(document)

    async def ready(self, uri: str) -> None:
        """Wait until a document that was just opened has met the image."""
        if opening := self._opening.get(name_for(uri)):
            await asyncio.wait([opening])

    def view(self, uri: str) -> View | None:
        name, checker = name_for(uri), self.checker
        checker.refresh()
        if checker.read(name) is None:
            return None
        knowledge = checker.knowledge(checker.home(name))
        last = self._view
        if last is None or last.knowledge is not knowledge or last.source.name != name:
            last = self._view = View(checker, self.documents, knowledge, name)
        return last

    def folders(self) -> list[str]:
        uris = [*self.workspace.folders] or [self.workspace.root_uri or ""]
        return [name_for(uri) for uri in uris if uri.startswith("file:")]

    def show(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(kind, message))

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

    def _needed_files(self) -> list[str]:
        return [*self.publisher.needed_files(), *self.checker.environments.files()]

    def _refresh_lenses(self) -> None:
        if self.supports("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    def _searched_folders(self) -> list[str]:
        near = {folder_of(name) for name in self.documents.open if is_on_disk(name)}
        return [*sorted(near), *self.folders()]

    def _log(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Info, message))
