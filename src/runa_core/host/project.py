"""The host modules that a project names, for the commands that run its code."""

import logging
import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from runa_core.errors import ErrorCode
from runa_core.ops.errors import OpError
from runa_core.rune.diagnostics import location
from runa_core.workspace.files import Files
from runa_core.workspace.manifest import read_manifest
from runa_core.workspace.project import find_project


def project_hosts(path: Path | str, given: Iterable[str] = ()) -> tuple[str, ...]:
    """The modules given with `--host`, and those in the `runa.toml` at or above `path`.

    Raises OpError if that file has an error.
    """
    names, file = tuple(given), find_project(path).manifest
    if file is None:
        return names
    manifest = read_manifest(file, Files())
    for problem in manifest.problems:
        message = f"{location(problem.source, problem.span.start)}: {problem.message}"
        if problem.is_error:
            raise OpError(ErrorCode.INVALID_ARGUMENT, message)
        _warn_once(message)
    folder = str(manifest.folder)
    if folder not in sys.path and any(isinstance(host, str) for host in manifest.hosts):
        sys.path.append(folder)
    listed = {_file_of(str(host), manifest.folder) for host in manifest.hosts}
    others = (n for n in names if not listed & {_file_of(n, Path()), _file_of(n, manifest.folder)})
    return (*map(str, manifest.hosts), *others)


def _file_of(name: str, folder: Path) -> str:
    """One module can be named in several ways, but must be loaded once."""
    file = name if name.endswith(".py") else f"{name.replace('.', '/')}.py"
    return os.path.realpath(folder / file)


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("runa").warning("%s", message)
