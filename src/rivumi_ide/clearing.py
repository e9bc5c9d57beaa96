"""Tells a diagnostic that was mended from one that merely stopped being reported.

Closing a tab or stopping a server removes diagnostics too. So one counts as cleared only when the
source that reported it has since checked the text that is now on disk.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from attrs import define, field, frozen

from rivumi_ide.files import modified_at
from rivumi_ide.snapshots import MAX_DIAGNOSTICS, DiagnosticsSnapshot, Severity
from rivumi_ide.text import one_line

_MAX_NAMES_CHARS = 600


@frozen
class Finding:
    """What a model has heard from one source about one file."""

    path: str
    source: str
    is_error: bool
    checked_at: float
    is_listed: bool = True
    """False once the model has been told that it is no longer reported."""


@define
class Outcome:
    """What has become of the findings that a model has heard."""

    cleared: list[Finding] = field(factory=list)
    deleted: list[Finding] = field(factory=list)
    vanished: list[Finding] = field(factory=list)
    """Those that have just stopped being reported, with no sign of a check."""
    standing: list[Finding] = field(factory=list)
    """Those to compare the next snapshot with."""


def compare(heard: Sequence[Finding], snapshot: DiagnosticsSnapshot, root: Path) -> Outcome:
    listed = _findings(snapshot)
    checks = {(check.path, check.source): check.at for check in snapshot.checked}
    fresh = {(item.path, item.source) for item in snapshot.diagnostics if not item.stale}
    outcome = Outcome(standing=list(listed.values()))
    for old in heard:
        key = old.path, old.source
        if key in listed and (listed[key].is_error or not old.is_error):
            continue
        saved_at = _saved_at(root / old.path)
        was_checked = saved_at is not None and checks.get(key, -1) >= max(saved_at, old.checked_at)
        may_be_cut = Severity.ERROR in snapshot.omitted if old.is_error else bool(snapshot.omitted)
        if (key in fresh or was_checked) and not may_be_cut:
            outcome.cleared.append(old)
        elif saved_at is None:
            outcome.deleted.append(old)
        else:
            if old.is_listed:
                outcome.vanished.append(old)
            outcome.standing.append(Finding(*key, old.is_error, old.checked_at, is_listed=False))
    del outcome.standing[2 * MAX_DIAGNOSTICS :]
    return outcome


def describe(outcome: Outcome) -> str:
    """Say what was checked and what was not, a sentence a line."""
    if not outcome.standing:
        cleared = "All diagnostics have cleared in these files, which were checked as now saved"
    else:
        cleared = "Checked as now saved, and cleared of all but what is listed below"
    sentences = [
        (cleared, outcome.cleared),
        ("These files no longer exist", outcome.deleted),
        (
            "No longer listed, but not checked again, so maybe still there",
            outcome.vanished,
        ),
    ]
    return "\n".join(f"{start}: {_names(findings)}." for start, findings in sentences if findings)


def _findings(snapshot: DiagnosticsSnapshot) -> dict[tuple[str, str], Finding]:
    findings: dict[tuple[str, str], Finding] = {}
    for item in snapshot.diagnostics:  # errors come first
        finding = Finding(
            item.path, item.source, item.severity is Severity.ERROR, item.checked_at or 0
        )
        findings.setdefault((item.path, item.source), finding)
    return findings


def _saved_at(file: Path) -> float | None:
    try:
        return modified_at(file.stat())
    except OSError:
        return None


def _names(findings: Iterable[Finding]) -> str:
    names = list(dict.fromkeys(one_line(f"{each.path} [{each.source}]") for each in findings))
    shown: list[str] = []
    for name in names:
        if len(", ".join([*shown, name])) > _MAX_NAMES_CHARS:
            return ", ".join([*shown, f"and {len(names) - len(shown)} more"])
        shown.append(name)
    return ", ".join(shown)
