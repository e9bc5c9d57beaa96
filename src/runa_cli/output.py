"""Printing results, for people or as JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import attrs

from runa_cli.terminal import one_line
from runa_core.values import to_natural

# JSON allows these as they are, but a terminal would obey them.
_STEERING = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def json_text(data: object, indent: int | None = None) -> str:
    """Results and portable values as natural JSON."""
    return _harmless(json.dumps(_natural(data), indent=indent, ensure_ascii=False))


def filled_json_text(data: object, width: int) -> str:
    """Like `json_text`, for people: each part that fits in `width` stays on one line."""
    return _harmless(_filled(_natural(data), width))


def _filled(data: Any, width: int) -> str:
    if isinstance(data, dict):
        parts = [f"{_filled(key, width)}: {_filled(part, width)}" for key, part in data.items()]
        opening, closing = "{", "}"
    elif isinstance(data, list):
        parts = [_filled(part, width) for part in data]
        opening, closing = "[", "]"
    else:
        return json.dumps(data, ensure_ascii=False)
    # A lone part, such as a marker's, needs no level of its own.
    if len(parts) == 1 or sum(map(len, parts)) + 2 * len(parts) <= width:
        return opening + ", ".join(parts) + closing
    return opening + "\n  " + ",\n".join(parts).replace("\n", "\n  ") + "\n" + closing


def _harmless(text: str) -> str:
    return _STEERING.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _natural(data: Any) -> Any:
    if attrs.has(type(data)):
        data = attrs.asdict(data, recurse=False)
    if isinstance(data, dict):
        return {key: _natural(part) for key, part in data.items()}
    if isinstance(data, list | tuple):
        return [_natural(part) for part in data]
    return data if isinstance(data, str | int) else to_natural(data)


def report(result: object, text: str | None, *, as_json: bool) -> None:
    if as_json:
        print(json_text(result, indent=2))
    elif text is not None:
        print(text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns that are never cut or wrapped, so that they can be copied and piped."""
    from rich.cells import cell_len

    cells = [[one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    )


def local_time(iso: str) -> str:
    """A time from the wire, as the user's own clock showed it."""
    return datetime.fromisoformat(iso).astimezone().isoformat(" ", "milliseconds")[:-6]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
