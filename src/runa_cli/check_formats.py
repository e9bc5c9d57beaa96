"""The output formats of `runa check`."""

import json
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any
from urllib.parse import quote

from runa_core import __version__
from runa_core.rune.diagnostics import Diagnostic, printable, render
from runa_core.rune.diagnostics.meanings import MEANINGS
from runa_core.rune.source import SourceFile, Span
from runa_core.workspace.files import relative_path

MAX_MESSAGE_LENGTH = 2_000
"""What readers of the `json` format accept."""

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def as_text(diagnostics: Sequence[Diagnostic], color: bool = False) -> str:
    @cache
    def renamed(source: SourceFile) -> SourceFile:
        return SourceFile(relative_path(source.name), source.text)

    def relocated(found: Diagnostic) -> Diagnostic:
        related = tuple(note._replace(source=renamed(note.source)) for note in found.related)
        return found._replace(source=renamed(found.source), related=related)

    return "".join(f"{render(relocated(found), color=color)}\n\n" for found in diagnostics)


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    def position(source: SourceFile, offset: int) -> dict[str, int]:
        line, character = source.position(offset, "utf-16")
        return {"line": line, "character": character}

    items = [
        {
            "path": relative_path(found.source.name),
            "range": {
                "start": position(found.source, found.span.start),
                "end": position(found.source, found.span.end),
            },
            "severity": int(found.severity),
            "message": found.message[:MAX_MESSAGE_LENGTH],
            "source": "runa",
            "code": found.code,
        }
        for found in diagnostics
    ]
    return json.dumps({"diagnostics": items}, indent=2) + "\n"


def as_github(diagnostics: Sequence[Diagnostic]) -> str:
    lines = []
    for found in diagnostics:
        start, end = (found.source.position(offset) for offset in found.span)
        properties: dict[str, object] = {
            "file": relative_path(found.source.name),
            "line": start.line + 1,
            "endLine": end.line + 1,
        }
        if start.line == end.line:  # GitHub takes columns only within one line
            properties |= {"col": start.column + 1, "endColumn": end.column + 1}
        properties["title"] = found.code
        lines.append(github_annotation(found.severity.name.lower(), properties, found.message))
    return "".join(lines)


def github_annotation(level: str, properties: dict[str, object], message: str) -> str:
    listed = ",".join(f"{key}={_github_property(str(value))}" for key, value in properties.items())
    # The log shows an annotation's message alone, without its file.
    text = _github_data(f"{properties['file']}:{properties['line']}: {message}")
    return f"::{level} {listed}::{text}\n"


def _github_data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _github_property(text: str) -> str:
    return _github_data(text).replace(":", "%3A").replace(",", "%2C")


def as_sarif(diagnostics: Sequence[Diagnostic]) -> str:
    rules = sorted({found.code for found in diagnostics})
    driver = {"name": "runa", "version": __version__, "rules": [*map(_sarif_rule, rules)]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "utf16CodeUnits",
        "results": [_sarif_result(found, rules.index(found.code)) for found in diagnostics],
    }
    return (
        json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"
    )


def _sarif_rule(code: str) -> dict[str, Any]:
    """Code scanning shows these texts, and requires all three."""
    meaning = _sarif_message(MEANINGS[code])
    title = {"text": code.replace("-", " ").capitalize()}
    return {"id": code, "shortDescription": title, "fullDescription": meaning, "help": meaning}


def _sarif_result(found: Diagnostic, rule_index: int) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": found.code,
        "ruleIndex": rule_index,
        "level": found.severity.name.lower(),
        "message": _sarif_message(found.message),
        "locations": [_sarif_location(found.source, found.span)],
    }
    if found.related:
        result["relatedLocations"] = [
            _sarif_location(note.source, note.span) | {"message": _sarif_message(note.message)}
            for note in found.related
        ]
    return result


def _sarif_message(text: str) -> dict[str, str]:
    # Single braces would be placeholders, and `[a](b)` a link.
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _sarif_location(source: SourceFile, span: Span) -> dict[str, Any]:
    start, end = (source.position(offset, "utf-16") for offset in span)
    region = {
        "startLine": start.line + 1,
        "startColumn": start.column + 1,
        "endLine": end.line + 1,
        "endColumn": end.column + 1,
    }
    uri = quote(os.fsencode(relative_path(source.name)))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


MACHINE_FORMATS: dict[str, Callable[[Sequence[Diagnostic]], str]] = {
    "json": as_json,
    "github": as_github,
    "sarif": as_sarif,
}
