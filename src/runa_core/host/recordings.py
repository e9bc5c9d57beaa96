"""Opening the file of a recording."""

from pathlib import Path

from runa_core.debug.recorded import RecordedImage
from runa_core.errors import ErrorCode, ImageError
from runa_core.host.memory import memory_gauge
from runa_core.image.schedule.memory import MemoryGuard
from runa_core.recording.recording import MAX_FILE_BYTES, unpack


def open_recording(file: Path) -> RecordedImage:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ImageError(ErrorCode.STORAGE_ERROR, f"cannot read {file}: {error.strerror}") from None
    try:
        target = RecordedImage(unpack(data))
    except ImageError as error:
        raise ImageError(error.code, f"{file}: {error.message}") from None
    target.image.parts.scheduler.memory = MemoryGuard(memory_gauge)
    return target
