"""A recording in memory, and its file: a line that names the format, then compressed JSON."""

import json
import re
import zlib
from collections.abc import Generator
from functools import cache
from typing import Literal, get_args, get_origin

import cattrs
from attrs import frozen

from runa_core import __version__
from runa_core.errors import ErrorCode, ImageError
from runa_core.image.turn.turn import Turn
from runa_core.recording.reader import TurnReader, check_code_size
from runa_core.recording.rows import Contents
from runa_core.recording.writer import TurnWriter

SUFFIX = ".runa"
FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 64 * 1024 * 1024
MAX_PARTS = 2_000_000
"""Arrays and objects in its JSON, each of which takes far more room once it is read."""
MAX_FILE_BYTES = MAX_UNPACKED_BYTES

_HEADER = re.compile(rb"Runa recording ([0-9]{1,9})\n")
_COMPRESSED_AT_ONCE = 256 * 1024
_NONSENSE = (ValueError, LookupError, TypeError, RecursionError, ImageError)


@frozen
class Recording:
    turns: list[Turn]
    """Oldest first."""
    focus: Turn
    """The turn at which it opens."""
    time: int
    """The time of day at which it was made, in milliseconds since 1970."""
    runa_version: str = __version__


def pack(recording: Recording) -> Generator[None, None, bytes]:
    """Make the file's bytes, with a pause every few milliseconds."""
    writer = TurnWriter(recording.turns)
    rows = []
    for turn in recording.turns:
        rows.append(writer.row(turn))
        yield
    contents = Contents(
        recording.runa_version, recording.time, writer.position(recording.focus.id) or 0,
        list(writer.texts), writer.bundles, [], rows,
    )  # fmt: skip
    check_code_size(contents)
    data = _converter().unstructure(contents) | {"values": writer.values.table}
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
    if excess := _excess(text):
        raise ImageError(ErrorCode.LIMIT_EXCEEDED, f"the recording {excess}")
    packer, parts = zlib.compressobj(3), [b"Runa recording %d\n" % FORMAT_VERSION]
    for start in range(0, len(text), _COMPRESSED_AT_ONCE):
        parts.append(packer.compress(text[start : start + _COMPRESSED_AT_ONCE]))
        yield
    return b"".join([*parts, packer.flush()])


def unpack(data: bytes, first_id: int = 1) -> Recording:
    """Read anybody's bytes. The turns are numbered from `first_id`, without gaps."""
    text = _decompress(data)
    try:
        contents = _converter().structure(json.loads(text), Contents)
        turns = TurnReader(contents, first_id).turns()
        if not 1 <= contents.focus <= len(turns):
            raise ValueError("it has no turn to open at")
    except _NONSENSE as error:
        cause = error.message if isinstance(error, ImageError) else "its contents make no sense"
        raise _refusal(f"is damaged: {cause}") from None
    return Recording(turns, turns[contents.focus - 1], contents.time, contents.runa)


def _decompress(data: bytes) -> bytes:
    header = _HEADER.match(data)
    if header is None:
        is_converted = data.startswith(b"Runa recording 1\r\n")
        raise _refusal(
            "has had its line ends converted" if is_converted else "is not one of Runa's"
        )
    if int(header[1]) > FORMAT_VERSION:
        raise _refusal(
            f"has format {int(header[1])}, but this Runa reads only up to {FORMAT_VERSION}; "
            "upgrade Runa to open it"
        )
    unpacker = zlib.decompressobj()
    try:
        text = unpacker.decompress(data[header.end() :], MAX_UNPACKED_BYTES + 1)
    except zlib.error:
        raise _refusal("is damaged: it does not unpack") from None
    if excess := _excess(text):
        raise _refusal(excess)
    if not unpacker.eof:
        raise _refusal("is cut short")
    return text


def _excess(text: bytes) -> str | None:
    if len(text) > MAX_UNPACKED_BYTES:
        return f"would take more than {MAX_UNPACKED_BYTES >> 20} MiB unpacked"
    if text.count(b"[") + text.count(b"{") > MAX_PARTS:
        return f"would have more than {MAX_PARTS:,} parts"
    return None


def _refusal(why: str) -> ImageError:
    return ImageError(ErrorCode.INVALID_VALUE, f"the recording {why}")


def _whole_number(data: object, _: object) -> int:
    if type(data) is not int or not 0 <= data < 2**63:
        raise ValueError(data)
    return data


def _text(data: object, _: object) -> str:
    if type(data) is not str:
        raise ValueError(data)
    data.encode()  # refuses a lone surrogate
    return data


def _choice(data: object, choices: object) -> object:
    """What cattrs itself raises here depends on its version."""
    if data not in get_args(choices):
        raise ValueError(data)
    return data


def _is_choice(kind: object) -> bool:
    return get_origin(kind) is Literal


def _effect_key(data: object, _: object) -> int | str | None:
    return None if data is None else (_text if type(data) is str else _whole_number)(data, _)


@cache
def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(omit_if_default=True, detailed_validation=False)
    converter.register_structure_hook(int, _whole_number)
    converter.register_structure_hook(bool, lambda data, _: data is True)
    converter.register_structure_hook(str, _text)
    converter.register_structure_hook(int | str | None, _effect_key)
    converter.register_structure_hook_func(_is_choice, _choice)
    return converter
