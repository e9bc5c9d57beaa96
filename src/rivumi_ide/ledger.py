"""Writing diagnostics: each writer keeps its own ledger, and the snapshot is their union."""

import json
import logging
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from attrs import asdict, evolve

from rivumi_ide.errors import SnapshotError
from rivumi_ide.files import (
    IDE_FOLDER,
    diagnostics_files,
    make_folder,
    modified_at,
    read_regular,
    replace_file,
)
from rivumi_ide.parsing import decode_json, parse_diagnostic, parse_diagnostics
from rivumi_ide.paths import repository_path
from rivumi_ide.snapshots import (
    MAX_DIAGNOSTICS,
    MAX_DIAGNOSTICS_BYTES,
    MAX_LABEL_CHARS,
    MAX_MESSAGE_CHARS,
    Check,
    Diagnostic,
    DiagnosticsSnapshot,
    Severity,
)
from rivumi_ide.text import quoted

WRITERS_FOLDER = IDE_FOLDER / "writers"
LOCK_ABANDONED_SECONDS = 5.0

log = logging.getLogger(__name__)


def write_diagnostics(
    root: Path,
    writer: str,
    diagnostics: Iterable[Diagnostic],
    checked: Mapping[str, float] | None = None,
) -> None:
    """Replace one writer's diagnostics and keep every other writer's.

    `checked` gives, by path, when each file's saved text was checked. A model is told that
    diagnostics have cleared only in those files. Text is cut to fit, and past the snapshot's limits
    the least severe are only counted.
    """
    check_name(writer, "writer")
    own, ledger = list(diagnostics), WRITERS_FOLDER / f"{writer}.json"
    make_folder(root, WRITERS_FOLDER)
    with _locked(root):
        checks = _checks(_read(root, ledger) or DiagnosticsSnapshot(), own, checked or {})
        replace_file(root, ledger, _encode(DiagnosticsSnapshot.of(own, checked=checks), root))
        files = diagnostics_files(root)
        for name, file in files.items():
            if (external := _read(root, file, unless_merged=True)) is not None:
                replace_file(root, WRITERS_FOLDER / f"{name}.json", _encode(external, root))
        merged = _merge_ledgers(root)
        for file in files.values():
            replace_file(root, file, merged)


def _checks(
    before: DiagnosticsSnapshot, now: list[Diagnostic], checked: Mapping[str, float]
) -> list[Check]:
    """Name only files that had diagnostics, so that the list stays short in a large project."""
    suspects = {(item.path, item.source) for item in before.diagnostics}
    suspects |= {(check.path, check.source) for check in before.checked}
    checks = [Check(path, source, checked.get(path, 0)) for path, source in suspects]
    reported = {(item.path, fit_text(item.source, MAX_LABEL_CHARS)) for item in now}
    return [each for each in (*checks, *before.checked) if (each.path, each.source) not in reported]


def _merge_ledgers(root: Path) -> bytes:
    names: list[str] = []
    union: list[Diagnostic] = []
    omitted: Counter[Severity] = Counter()
    checks: list[Check] = []
    for path in sorted((root / WRITERS_FOLDER).glob("*.json")):
        if (ledger := _read(root, WRITERS_FOLDER / path.name)) is not None:
            names.append(path.stem)
            union += ledger.diagnostics
            omitted.update(ledger.omitted)
            checks += ledger.checked
    return _encode(DiagnosticsSnapshot.of(union, omitted, checks), root, writers=names)


def check_name(name: str, kind: str) -> None:
    """Refuse a name that could not serve as a file name everywhere."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
        raise SnapshotError(
            f"{kind} name {quoted(name)} must be a letter or digit, "
            "then up to 63 letters, digits, dots, hyphens or underscores"
        )


def fit_text(text: str, longest: int) -> str:
    text = text.replace("\0", "\ufffd")
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def _read(root: Path, file: Path, *, unless_merged: bool = False) -> DiagnosticsSnapshot | None:
    """A ledger with every item dated, so that writing it again does not make it look fresh."""
    try:
        found = read_regular(root, file, MAX_DIAGNOSTICS_BYTES)
        if found is None:
            return None
        payload = decode_json(found[0])
        if unless_merged and isinstance(payload, dict) and "writers" in payload:
            return None
        snapshot = parse_diagnostics(payload, root)
    except SnapshotError as error:
        log.warning("left out %s: %s", quoted(file.as_posix()), error)
        return None
    dated = (_dated(item, modified_at(found[1])) for item in snapshot.diagnostics)
    return DiagnosticsSnapshot.of(dated, snapshot.omitted, snapshot.checked)


def _dated(item: Diagnostic, default: float) -> Diagnostic:
    return evolve(item, checked_at=default) if item.checked_at is None else item


def _encode(snapshot: DiagnosticsSnapshot, root: Path, **metadata: object) -> bytes:
    """As many of the first diagnostics, and then of the checks, as a loader will take."""
    room = MAX_DIAGNOSTICS_BYTES - len(_dump(metadata)) - 256  # the keys and the omitted counts

    def fits(value: object) -> bool:
        nonlocal room
        room -= len(_dump(value)) + 1
        return room >= 0

    now = time.time() * 1000
    items = [_dated(_loadable(item, root), now) for item in snapshot.diagnostics[:MAX_DIAGNOSTICS]]
    kept = [item for item in items if fits([item.to_json(), item.checked_at])]
    omitted = snapshot.totals - Counter(item.severity for item in kept)
    return _dump(
        {
            "diagnostics": [item.to_json() for item in kept],
            "checked_at": [item.checked_at for item in kept],
            "omitted": {severity.word: count for severity, count in sorted(omitted.items())},
            "checked": list(filter(fits, map(asdict, snapshot.checked))),
            **metadata,
        }
    )


def _loadable(item: Diagnostic, root: Path) -> Diagnostic:
    """Pass an item through the loader's own checks, so that none it rejects is ever written."""
    fitted = evolve(
        item,
        message=fit_text(item.message, MAX_MESSAGE_CHARS),
        source=fit_text(item.source, MAX_LABEL_CHARS),
        code=fit_text(item.code, MAX_LABEL_CHARS) if isinstance(item.code, str) else item.code,
    )
    checked = parse_diagnostic(fitted.to_json(), repository_path(item.path, root))
    return evolve(checked, checked_at=item.checked_at)


def _dump(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    """A folder is the lock, since every platform and language can make one atomically."""
    lock = root / IDE_FOLDER / "diagnostics.lock"
    while True:
        try:
            lock.mkdir()
            break
        except FileExistsError:
            with suppress(FileNotFoundError):
                if abs(time.time() - lock.lstat().st_mtime) > LOCK_ABANDONED_SECONDS:
                    lock.rmdir()
            time.sleep(0.01)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()
