"""The `json` and `github` formats of `runa test`."""

import json
from collections.abc import Sequence
from typing import Any

from attrs import asdict

from runa_cli.check_formats import as_github as diagnostics_as_github
from runa_cli.check_formats import github_annotation
from runa_cli.test_reports.text import Outcome
from runa_core.rune.diagnostics import Diagnostic
from runa_core.suite.finding import Listed
from runa_core.suite.result import Result
from runa_core.testing.verdict import Place


def as_json(outcome: Outcome) -> str:
    tests = [
        _identity(result.test)
        | {
            "status": "passed" if result.passed else "failed",
            "runs": result.runs,
            "exhausted": result.exhausted,
            "replay": result.replay,
            "recording": outcome.recordings.get(result.id),
            "seconds": round(result.seconds, 3),
            "output": list(result.verdict.output),
            "failure": _failure(outcome, result),
        }
        for result in outcome.results
    ]
    return _document(tests, outcome.errors)


def listing_as_json(tests: Sequence[Listed], errors: Sequence[Diagnostic]) -> str:
    rows = [_identity(test.place) | {"takes_image": test.takes_image} for test in tests]
    return _document(rows, errors)


def _identity(test: Place) -> dict[str, Any]:
    return {"file": test.file, "name": test.name, "line": test.line, "column": test.column}


def _failure(outcome: Outcome, result: Result) -> dict[str, Any] | None:
    if (problem := result.verdict.problem) is None:
        return None
    stack = [asdict(place) for place in result.verdict.stack]
    details = {"stack": stack, "report": outcome.explain(result)}
    return _located(problem.message, result.failed_at) | details


def _located(message: str, place: Place) -> dict[str, Any]:
    return {"message": message, "file": place.file, "line": place.line, "column": place.column}


def _document(tests: list[dict[str, Any]], errors: Sequence[Diagnostic]) -> str:
    located = [
        _located(error.message, Place.at("", error.source.name, error.source, error.span.start))
        for error in errors
    ]
    return json.dumps({"tests": tests, "errors": located}, indent=2) + "\n"


def as_github(outcome: Outcome, coverage: str | None) -> str:
    """What tests print appears only inside annotations, where it cannot pass for a command."""
    lines = [diagnostics_as_github(outcome.errors)]
    for result in outcome.failures:
        at = result.failed_at
        properties: dict[str, object] = {
            "file": at.file,
            "line": at.line,
            "col": at.column,
            "title": result.id,
        }
        lines.append(github_annotation("error", properties, outcome.explain(result)))
    # The bar keeps a file's name from starting a line, where it could pass for one too.
    lines += [f"| {row}\n" for row in (coverage or "").splitlines()]
    return "".join(lines) + outcome.summary + "\n"
