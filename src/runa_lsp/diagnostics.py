"""When diagnostics go to the editor, and in what form."""

import asyncio
import time
from collections.abc import Callable

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from runa_core.rune.diagnostics import Code, Diagnostic
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import SUFFIX, folder_of, is_on_disk
from runa_lsp.abilities import Abilities
from runa_lsp.documents import Document, Documents

DEBOUNCE_SECONDS = 0.3
_WORK_SECONDS, _REST_SECONDS = 0.002, 0.001
"""A message is read in several steps of a thread, so a sweep must really pause to let one in."""

_TAGS: dict[str, types.DiagnosticTag] = {
    Code.UNUSED_ITEM: types.DiagnosticTag.Unnecessary,
    Code.UNUSED_IMPORT: types.DiagnosticTag.Unnecessary,
    Code.UNUSED_VARIABLE: types.DiagnosticTag.Unnecessary,
    Code.UNREACHABLE_CODE: types.DiagnosticTag.Unnecessary,
    Code.DEPRECATED: types.DiagnosticTag.Deprecated,
}


def to_protocol(found: Diagnostic, documents: Documents) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(documents.location(note.source, note.span), note.message)
        for note in found.related
    ]
    return types.Diagnostic(
        range=documents.range(found.source, found.span),
        message=found.message,
        severity=types.DiagnosticSeverity(found.severity),
        code=str(found.code),
        source="runa image" if found.code == Code.ACTOR_FAILED else "runa",
        tags=[_TAGS[found.code]] if found.code in _TAGS else None,
        related_information=related or None,
    )


class Publisher:
    """Answers first for the document in hand, and then sweeps the whole workspace behind it.

    A check runs to its end on the newest text, so a stale version is never sent. An edit abandons
    the sweep, and the next one finds its results kept.
    """

    def __init__(
        self,
        server: LanguageServer,
        checker: Checker,
        documents: Documents,
        abilities: Abilities,
        failures: Callable[[str], list[Diagnostic]],
        workspace: Callable[[], list[str]],
    ) -> None:
        self.is_pulled = False
        """The client asks for those of open documents, and would show pushed ones twice."""
        self._server = server
        self._checker = checker
        self._documents = documents
        self._abilities = abilities
        self._failures = failures
        self._workspace = workspace
        self._shown: dict[str, list[types.Diagnostic]] = {}
        self._inputs: dict[str, set[str]] = {}
        """For each open document that has been checked."""
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._sweep: asyncio.Task[None] | None = None
        self._rested_at = 0.0

    def needed_files(self) -> list[str]:
        """The files on disk on which the open documents depend."""
        return [name for name in set().union(*self._inputs.values()) if is_on_disk(name)]

    def pull(self, name: str) -> list[types.Diagnostic]:
        self._checker.refresh()
        found = self._converted(name, self._checker.quick_diagnostics(name))
        if self.is_pulled and name in self._documents.open:
            self._shown[name] = found
        return found

    def opened(self, document: Document) -> None:
        if self._shown.pop(document.name, None) and self.is_pulled:
            self._publish(document.uri, None, [])

    def edited(self, name: str) -> None:
        self._cancel(name)
        self.stop()
        loop = asyncio.get_running_loop()
        self._timers[name] = loop.call_later(DEBOUNCE_SECONDS, self.check, name)

    def check(self, name: str) -> None:
        """An open document is pushed, changed or not, so that a client can wait for it."""
        self._cancel(name)
        self._checker.refresh()
        if document := self._documents.open.get(name):
            self._inputs[name] = self._checker.inputs(name)
            if not self.is_pulled:
                self._shown[name] = self._converted(name, self._checker.quick_diagnostics(name))
                self._publish(document.uri, document.version, self._shown[name])
        self._start_sweep()

    def check_all(self) -> None:
        self._checker.rescan()
        self._start_sweep()

    def closed(self, document: Document) -> None:
        """What is wrong with the saved text stays in sight."""
        name = document.name
        self._cancel(name)
        self._inputs.pop(name, None)
        self._shown[name] = []
        if name in self._closed_files() and self._checker.files.exists(name):
            self._shown[name] = self._converted(name, self._checker.quick_diagnostics(name))
        self._publish(document.uri, None, self._shown[name])
        self._start_sweep()

    def stop(self) -> None:
        if self._sweep is not None:
            self._sweep.cancel()

    def _start_sweep(self) -> None:
        self.stop()
        self._sweep = asyncio.create_task(self._check_everything())

    async def _check_everything(self) -> None:
        checker = self._checker
        # A document that is being opened or edited has a check of its own coming.
        for name in [name for name in self._inputs if name not in self._timers]:
            await self._update(name)
            self._inputs[name] = checker.inputs(name)
        closed = self._closed_files()
        for name in sorted(closed):
            await self._update(name)
        for name in self._shown.keys() - closed - self._documents.open.keys():
            self._show(name, [])

    def _closed_files(self) -> set[str]:
        """The workspace's sources with their settings, and the modules of open documents."""
        checker = self._checker
        names = {
            *self._workspace(),
            *(name for name in self.needed_files() if name.endswith(SUFFIX)),
        }
        one_of_each_folder = {folder_of(name): name for name in [*names, *self._inputs]}.values()
        names.update(found for name in one_of_each_folder for found in checker.settings_of(name))
        return names - self._documents.open.keys()

    async def _update(self, name: str) -> None:
        """Requests are served between the programs that have the file."""
        if not self._checker.files.exists(name):
            self._show(name, [])
            return
        for _ in self._checker.programs(name):
            if time.monotonic() - self._rested_at > _WORK_SECONDS:
                await asyncio.sleep(_REST_SECONDS)
                self._rested_at = time.monotonic()
        self._show(name, self._converted(name, self._checker.diagnostics(name)))

    def _show(self, name: str, found: list[types.Diagnostic]) -> None:
        document = self._documents.open.get(name)
        if document and name not in self._inputs:  # it was opened during the sweep
            return
        if document and self.is_pulled:
            if found != self._shown.get(name, found):
                self._shown[name] = found
                self._server.workspace_diagnostic_refresh(None)
            return
        if found != self._shown.pop(name, []):
            self._publish(self._documents.uri(name), document.version if document else None, found)
        if found:
            self._shown[name] = found

    def _converted(self, name: str, found: list[Diagnostic]) -> list[types.Diagnostic]:
        converted = (to_protocol(item, self._documents) for item in found + self._failures(name))
        return [self._abilities.diagnostic(item) for item in converted]

    def _publish(self, uri: str, version: int | None, found: list[types.Diagnostic]) -> None:
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, found, version)
        )

    def _cancel(self, name: str) -> None:
        if timer := self._timers.pop(name, None):
            timer.cancel()
