"""Deciding what a model has yet to be told."""

import time
from pathlib import Path

from attrs import define, field, frozen

from rivumi_ide.clearing import Finding, compare, describe
from rivumi_ide.errors import SnapshotError
from rivumi_ide.files import DIAGNOSTICS_FILE, OPEN_FILES_FILE, signature
from rivumi_ide.loading import load_diagnostics, load_open_files, mark_stale
from rivumi_ide.rendering import Budgets, render_diagnostics, render_open_files
from rivumi_ide.snapshots import DiagnosticsSnapshot, OpenFilesSnapshot

MAX_EVENT_PATHS = 20


@frozen
class InjectedContext:
    """Untrusted text for the model, from `ide_diagnostics` or `ide_open_files`."""

    source: str
    content: str


@frozen
class Event:
    type: str
    data: dict[str, object] = field(factory=dict)


@define
class Changes:
    contexts: list[InjectedContext] = field(factory=list)
    events: list[Event] = field(factory=list)


@define
class Told:
    """What the model last heard. A fingerprint is empty when there was nothing to list."""

    diagnostics: str = ""
    findings: list[Finding] = field(factory=list)
    open_files: str = ""


class ContextTracker:
    """Follows a project's snapshots for one conversation."""

    def __init__(
        self, root: Path, told: Told | None = None, budgets: Budgets | None = None
    ) -> None:
        self.root = root
        self.told = told or Told()
        self._budgets = budgets or Budgets()
        self._pushed_diagnostics: tuple[DiagnosticsSnapshot, float] | None = None
        self._pushed_open_files: OpenFilesSnapshot | None = None
        self._signatures_at_push: dict[Path, object] = {}

    def push(self, snapshot: DiagnosticsSnapshot | OpenFilesSnapshot) -> None:
        """Use a snapshot in place of its file, until the next push or that file's next change."""
        if isinstance(snapshot, DiagnosticsSnapshot):
            self._pushed_diagnostics, file = (snapshot, time.time() * 1000), DIAGNOSTICS_FILE
        else:
            self._pushed_open_files, file = snapshot, OPEN_FILES_FILE
        self._signatures_at_push[file] = signature(self.root / file)

    def changes(self) -> Changes:
        """What has changed since the last call. A bad snapshot is an event, never an error."""
        changes = Changes()
        for kind, add in ("diagnostics", self._diagnostics), ("open_files", self._open_files):
            try:
                add(changes)
            except SnapshotError as error:
                changes.events.append(Event(f"ide.{kind}_ignored", {"error": str(error)}))
        return changes

    def _diagnostics(self, changes: Changes) -> None:
        found: DiagnosticsSnapshot | None
        if self._pushed_diagnostics and self._push_is_newest(DIAGNOSTICS_FILE):
            pushed, pushed_at = self._pushed_diagnostics
            found = mark_stale(pushed, self.root, pushed_at)
        else:
            found = load_diagnostics(self.root)
        snapshot = found or DiagnosticsSnapshot()
        fingerprint = snapshot.fingerprint if snapshot.totals else ""
        outcome = compare(self.told.findings, snapshot, self.root)
        self.told.findings = outcome.standing
        note = describe(outcome)
        if fingerprint == self.told.diagnostics and not note:
            return
        if found is None:
            note = "Diagnostics are no longer available; the earlier ones may or may not hold."
        elif not snapshot.totals and not note:
            note = "No diagnostics are listed now; the earlier ones may or may not hold."
        content = render_diagnostics(
            snapshot, self.root, note=note, budget=self._budgets.diagnostics
        )
        self.told.diagnostics = fingerprint
        count, paths = len(snapshot.diagnostics), snapshot.paths[:MAX_EVENT_PATHS]
        changes.contexts.append(InjectedContext("ide_diagnostics", content))
        changes.events.append(
            Event("ide.diagnostics_injected", {"diagnostic_count": count, "paths": paths})
        )

    def _open_files(self, changes: Changes) -> None:
        if self._pushed_open_files and self._push_is_newest(OPEN_FILES_FILE):
            snapshot = self._pushed_open_files
        else:
            snapshot = load_open_files(self.root) or OpenFilesSnapshot()
        fingerprint = snapshot.fingerprint if snapshot.files else ""
        if fingerprint and fingerprint != self.told.open_files:
            content = render_open_files(snapshot, self.root, budget=self._budgets.open_files)
            paths = [file.path for file in snapshot.files[:MAX_EVENT_PATHS]]
            count = len(snapshot.files)
            changes.contexts.append(InjectedContext("ide_open_files", content))
            changes.events.append(
                Event("ide.open_files_injected", {"file_count": count, "paths": paths})
            )
        self.told.open_files = fingerprint

    def _push_is_newest(self, file: Path) -> bool:
        return self._signatures_at_push[file] == signature(self.root / file)
