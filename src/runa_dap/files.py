"""Files as editors name them, and as people save them."""

import os
import re
import stat
from pathlib import Path
from urllib.parse import unquote, urlsplit

from runa_core.image.code.sources import MAX_SOURCE_BYTES
from runa_core.rune.source import SourceDecodeError, decode_source
from runa_dap.errors import RequestError

_DRIVE_IN_URI = re.compile(r"^/(?=[A-Za-z]:)")


def working_folder(cwd: str) -> Path:
    return file_named(cwd or ".", Path())


def file_named(name: str, base: Path) -> Path:
    """The absolute path that a path or a `file:` URI means. Symbolic links stay as they are."""
    try:
        if name.startswith("file://"):
            name = unquote(urlsplit(name).path)
            name = _DRIVE_IN_URI.sub("", name) if os.name == "nt" else name
        if b"\0" in os.fsencode(name):
            raise ValueError
        return Path(os.path.abspath(base / os.path.expanduser(name)))
    except (ValueError, OSError):
        raise RequestError(f"{name[:200]!a} is not a usable path") from None


def real_path(file: Path) -> Path:
    return Path(os.path.realpath(file))


def read_source(file: Path) -> str:
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would block
            raise RequestError("it is not a file")
        if status.st_size > MAX_SOURCE_BYTES:
            raise RequestError(f"the file is larger than {MAX_SOURCE_BYTES >> 20} MiB")
        return decode_source(file.read_bytes())
    except OSError as error:
        raise RequestError(f"the file cannot be read: {error.strerror}") from None
    except SourceDecodeError as error:
        raise RequestError(str(error)) from None
