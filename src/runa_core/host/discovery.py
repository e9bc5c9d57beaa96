"""The file through which tools find the image that serves a project."""

import contextlib
import json
import logging
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from runa_core.files import replacing

_FILE = Path(".runa", "server.json")
_MARKS = (".runa", "runa.toml", "source/*.rn", "source/*/*.rn")
_MAX_BYTES = 512


@contextlib.contextmanager
def advertised(root: Path, address: str, image_id: str) -> Iterator[None]:
    file = root / _FILE
    try:
        with replacing(file) as stream:
            facts = {"address": address, "pid": os.getpid(), "image_id": image_id}
            stream.write(json.dumps(facts).encode())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            file.unlink()


def project_folder(path: Path) -> Path | None:
    """The nearest folder at or above `path` that has been served, or looks ready to be."""
    start = path.resolve()
    for folder in (start, *start.parents):
        with contextlib.suppress(OSError):
            if any(any(folder.glob(mark)) for mark in _MARKS):
                return folder
    return None


def find_address(path: Path) -> str | None:
    """The address that the server of `path`'s project has left there.

    A server that was killed leaves its file behind, so nothing, or another image, may answer
    there. `describe_image` gives the root to compare.
    """
    folder = project_folder(path)
    if folder is None:
        return None
    file = folder / _FILE
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        if sys.platform != "win32" and {file.lstat().st_uid, file.stat().st_uid} != {os.geteuid()}:
            _warn_once(file)
        elif file.is_file() and file.stat().st_size <= _MAX_BYTES:
            address = json.loads(file.read_bytes())["address"]
            return address if isinstance(address, str) else None
    return None


@cache
def _warn_once(file: Path) -> None:
    logging.getLogger("runa").warning("%r is ignored, since another user owns it", str(file))
