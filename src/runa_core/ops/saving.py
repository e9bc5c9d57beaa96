"""Saving a recording. The client writes it, since a server must not write where it is told."""

import base64
from pathlib import Path

from runa_core.errors import ErrorCode, ImageError
from runa_core.files import replacing
from runa_core.ops.client import Client
from runa_core.ops.history import Record


async def save_recording(client: Client, subject: str, file: Path) -> int:
    """Ask an image for a recording, and give the size of the file that it is written to."""
    data = base64.b64decode((await client.call(Record(subject))).data)
    try:
        with replacing(file, private=True) as stream:
            stream.write(data)
    except OSError as error:
        raise ImageError(
            ErrorCode.STORAGE_ERROR, f"cannot write {file}: {error.strerror}"
        ) from None
    return len(data)
