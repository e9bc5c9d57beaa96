"""Finding the project that a file belongs to: its source root, and its `runa.toml` if any."""

import os
from pathlib import Path
from typing import NamedTuple

MANIFEST = "runa.toml"
SOURCE_FOLDER = "source"


class Project(NamedTuple):
    source_root: Path
    """The folder from which source paths start, and which holds `lib`."""
    manifest: Path | None
    """The nearest `runa.toml` at or above the file. `manifest.read_manifest` reads it."""


def served_folder(given: Path | None) -> Path | None:
    """The folder to serve: that of the `runa.toml` above, unless `given` is a project itself."""
    if given is not None and (
        not given.is_dir() or any((given / mark).exists() for mark in (SOURCE_FOLDER, ".runa"))
    ):
        return given
    manifest = find_project(given or Path()).manifest
    return manifest.parent if manifest and not is_foreign(manifest) else given


def is_foreign(file: Path) -> bool:
    """Whether another user owns a file, or the link to it."""
    owners = {os.lstat(file).st_uid, *([file.stat().st_uid] if file.exists() else [])}
    return hasattr(os, "geteuid") and owners != {os.geteuid()}


def find_project(path: Path | str) -> Project:
    """The project of a file or a folder, which need not exist."""
    start = Path(os.path.abspath(path))
    here = start if os.path.isdir(start) else start.parent
    folders = [here, *here.parents]
    top = next((folder for folder in folders if os.path.lexists(folder / MANIFEST)), None)
    manifest = top / MANIFEST if top else None
    if top and here.is_relative_to(top / SOURCE_FOLDER):
        return Project(top / SOURCE_FOLDER, manifest)
    below = folders[: folders.index(top)] if top else folders
    # The `source/` that holds the file; else one nearby, as for `tests/`; else the file's folder.
    holding = [folder for folder in below if folder.name == SOURCE_FOLDER]
    nearby = [folder / SOURCE_FOLDER for folder in (*below[:2], top) if folder]
    return Project(next(iter(holding), None) or next(filter(os.path.isdir, nearby), here), manifest)
