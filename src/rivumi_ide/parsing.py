"""From untrusted JSON to snapshots. Keys that are not ours are ignored at every level."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve

from rivumi_ide.errors import SnapshotError
from rivumi_ide.paths import path_from_uri, repository_path
from rivumi_ide.snapshots import (
    MAX_DIAGNOSTICS,
    MAX_LABEL_CHARS,
    MAX_MESSAGE_CHARS,
    MAX_OPEN_FILES,
    MAX_PATH_CHARS,
    MAX_URI_CHARS,
    Check,
    Diagnostic,
    DiagnosticsSnapshot,
    OpenFile,
    OpenFilesSnapshot,
    Position,
    Range,
    Severity,
)
from rivumi_ide.text import quoted, well_formed

MAX_INTEGER = 2**53  # the largest that a JavaScript writer keeps exact

MAX_JSON_DEPTH = 500

_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[^"\[\]{}]++', re.DOTALL)

T = TypeVar("T")


def decode_json(data: bytes) -> Any:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SnapshotError(f"not UTF-8 (at byte {error.start})") from None
    if "\0" in text:
        raise SnapshotError("contains NUL; it must be JSON in UTF-8")
    try:
        return load_json(text)
    except ValueError as error:
        raise SnapshotError(f"not valid JSON: {error}") from None


def load_json(text: str) -> Any:
    """`json.loads` overflows the C stack in a process that has raised its recursion limit."""
    depth = 0
    for bracket in _ALL_BUT_BRACKETS.sub("", text):
        depth += 1 if bracket in "[{" else -1
        if depth > MAX_JSON_DEPTH:
            raise ValueError("nested too deeply")
    return json.loads(text)


def parse_diagnostics(payload: object, root: Path) -> DiagnosticsSnapshot:
    """Read an array, `{diagnostics}` or `{uri, diagnostics}`."""
    top = payload if isinstance(payload, dict) else {}

    def parse(item: dict[str, Any]) -> Diagnostic:
        return parse_diagnostic(item, _location(item, root, top.get("uri")))

    diagnostics = _items(payload, "diagnostics", MAX_DIAGNOSTICS, parse)
    # Other writers may use these top-level names for their own ends, so a misfit is no error.
    times, omitted = top.get("checked_at"), top.get("omitted")
    if isinstance(times, list) and len(times) == len(diagnostics):
        diagnostics = [
            evolve(item, checked_at=time) if _in_bounds(time) else item
            for item, time in zip(diagnostics, times, strict=True)
        ]
    counts = omitted if isinstance(omitted, dict) else {}
    left_out = {s: int(counts[s.word]) for s in Severity if _in_bounds(counts.get(s.word))}
    return DiagnosticsSnapshot.of(diagnostics, left_out, _checks(top.get("checked")))


def _checks(items: object) -> Iterator[Check]:
    """Their paths need no checking: they are only compared with those of diagnostics."""
    for item in items if isinstance(items, list) else ():
        match item:
            case {"path": str(path), "source": str(source), "at": at} if _in_bounds(at):
                yield Check(path, source, at)


def parse_open_files(payload: object, root: Path) -> OpenFilesSnapshot:
    """Read an array or `{files}`."""

    def parse(item: dict[str, Any]) -> OpenFile:
        active, cursor, selection = item.get("active"), item.get("cursor"), item.get("selection")
        if not isinstance(active, bool | None):
            raise SnapshotError(f"active must be true or false, got {quoted(active)}")
        return OpenFile(
            _location(item, root),
            bool(active),
            None if cursor is None else _position(cursor, "cursor"),
            None if selection is None else _range(selection, "selection"),
        )

    return OpenFilesSnapshot.of(_items(payload, "files", MAX_OPEN_FILES, parse))


def parse_diagnostic(item: dict[str, Any], path: str) -> Diagnostic:
    """Read one diagnostic, of a file whose path has been checked."""
    severity, code = item.get("severity"), item.get("code")
    if severity is None:
        severity = Severity.ERROR
    if isinstance(severity, bool) or severity not in tuple(Severity):
        raise SnapshotError(f"severity must be 1, 2, 3 or 4, got {quoted(severity)}")
    if isinstance(code, str):
        code = _text(code, "code", MAX_LABEL_CHARS)
    elif code is not None and (type(code) is not int or abs(code) > MAX_INTEGER):
        raise SnapshotError(f"code must be an integer, a string or null, got {quoted(code)}")
    message = _text(item.get("message"), "message", MAX_MESSAGE_CHARS)
    if not item["message"]:
        raise SnapshotError("message is empty")
    source = _text(item.get("source", "lsp"), "source", MAX_LABEL_CHARS)
    span = _range(item.get("range"), "range")
    return Diagnostic(path, span, message.strip() or message, Severity(severity), source, code)


def _items(payload: object, key: str, most: int, parse: Callable[[dict[str, Any]], T]) -> list[T]:
    items = payload.get(key) if isinstance(payload, dict) else payload
    if not isinstance(items, list):
        raise SnapshotError(f'expected an array, or an object with a "{key}" array')
    if len(items) > most:
        raise SnapshotError(f"too many {key}: {len(items)}, and the limit is {most}")
    parsed = []
    for index, item in enumerate(items):
        try:
            if not isinstance(item, dict):
                raise SnapshotError(f"expected an object, got {quoted(item)}")
            parsed.append(parse(item))
        except SnapshotError as error:
            raise SnapshotError(f"{key}[{index}]: {error}") from None
    return parsed


def _location(item: dict[str, Any], root: Path, shared_uri: object = None) -> str:
    path, uri = item.get("path"), item.get("uri")
    if path is None and uri is None:
        uri = shared_uri
    places = []
    if path is not None:
        _text(path, "path", MAX_PATH_CHARS)
        places.append(repository_path(path, root))
    if uri is not None:
        places.append(repository_path(path_from_uri(_text(uri, "uri", MAX_URI_CHARS)), root))
    if not places:
        raise SnapshotError("path or uri is required")
    return places[0]


def _text(value: object, name: str, longest: int) -> str:
    if not isinstance(value, str):
        raise SnapshotError(f"{name} must be a string, got {quoted(value)}")
    if "\0" in value:
        raise SnapshotError(f"{name} contains NUL")
    if len(value) > longest:
        raise SnapshotError(f"{name} is longer than {longest} characters")
    return well_formed(value)


def _range(value: object, name: str) -> Range:
    if not isinstance(value, dict):
        raise SnapshotError(f"{name} must be an object with start and end, got {quoted(value)}")
    start, end = (_position(value.get(key), f"{name}.{key}") for key in ("start", "end"))
    if end < start:
        raise SnapshotError(f"{name} is reversed: it ends before it starts")
    return Range(start, end)


def _position(value: object, name: str) -> Position:
    if not isinstance(value, dict):
        raise SnapshotError(f"{name} must be an object with line and character")
    for key in ("line", "character"):
        if not _in_bounds(value.get(key)) or value[key] % 1:
            raise SnapshotError(
                f"{name}.{key} must be a whole number from 0 to 2^53, got {quoted(value.get(key))}"
            )
    return Position(int(value["line"]), int(value["character"]))


def _in_bounds(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= MAX_INTEGER
