"""The files that `runa test` writes."""

import os
import re
import zlib
from pathlib import Path

from runa_cli.errors import CommandError
from runa_core.recording.recording import SUFFIX as RECORDING_SUFFIX
from runa_core.suite.result import Result
from runa_core.workspace.files import SUFFIX

_MAX_NAME_CHARACTERS = 60
"""Each may take four bytes of the 255 that a file's name can have."""


def prepare_report(report: Path | None) -> None:
    """Fail before the tests run if it cannot be written, and leave no stale report for CI."""
    if report:
        if report.suffix == SUFFIX:
            raise CommandError(f"a report would overwrite the Rune file {report}")
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_bytes(b"")


def save_recording(folder: Path, result: Result) -> str:
    """Give the file's path. The checksum in its name keeps apart tests that are named alike."""
    words = re.sub(r"\W+", "-", f"{Path(result.test.file).stem}-{result.test.name}")
    checksum = zlib.crc32(result.id.encode(errors="replace")) % 0x10000
    file = folder / f"{words[-_MAX_NAME_CHARACTERS:].strip('-')}-{checksum:04x}{RECORDING_SUFFIX}"
    folder.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.write(result.recording or b"")
    return file.as_posix()
