"""Running one test from the editor, by a lens or a code action."""

import asyncio
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

from lsprotocol import types

from runa_core.rune.analysis import FunctionDef
from runa_core.rune.diagnostics import printable
from runa_core.rune.source import BOM, Span
from runa_core.workspace.files import Files, is_on_disk
from runa_lsp.documents import name_for
from runa_lsp.errors import Refusal
from runa_lsp.view import View

RUN_TEST = "runa-lsp.test"

_MAX_SHOWN_LINES = 30


def test_lenses(view: View) -> list[types.CodeLens]:
    return [
        types.CodeLens(view.range(test.name_node), _command(view, test, "Run test"))
        for test in _tests(view)
    ]


def test_actions(view: View, selection: Span) -> list[types.CodeAction]:
    """For an editor that shows no lenses, such as Helix."""
    commands = [
        _command(view, test, f"Run test `{test.name}`")
        for test in _tests(view)
        if test.node.start <= selection.start <= test.node.body.start
    ]
    return [types.CodeAction(command.title, command=command) for command in commands]


async def run_test(
    files: Files, uri: str, test: str, show: Callable[[str, types.MessageType], object]
) -> str:
    """Show, and give, the report. `runa test` runs it, so that no Rune runs in this process."""
    name = name_for(uri)
    held, saved = files.find(name), Files().find(name) if is_on_disk(name) else None
    if held is None or saved is None or _lines(held.text) != _lines(saved.text):
        raise Refusal("save the file first; a test runs as it is saved")
    file = Path(name)
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "runa_cli", "test", f"./{file.name}::{test}"),
        cwd=file.parent,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=STDOUT,
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:  # the request was cancelled
            process.kill()
    lines = [printable(line) for line in output.decode(errors="replace").splitlines() if line]
    if process.returncode == 0:
        report, kind = f"{test} passed", types.MessageType.Info
    else:
        cause = lines[2:_MAX_SHOWN_LINES] if lines[1:2] and lines[1][:4] == "----" else lines
        report = f"{test} failed: " + "\n".join(cause[:_MAX_SHOWN_LINES])
        kind = types.MessageType.Warning
    show(report, kind)
    return report


def _tests(view: View) -> list[FunctionDef]:
    tests = view.analysis.tests if is_on_disk(view.source.name) else []
    return sorted((t for t in tests if t.source is view.source), key=lambda test: test.node.start)


def _command(view: View, test: FunctionDef, title: str) -> types.Command:
    return types.Command(
        title, RUN_TEST, arguments=[view.documents.uri(view.source.name), test.path]
    )


def _lines(text: str) -> list[str]:
    """An editor may send other line breaks than the file has."""
    return text.removeprefix(BOM).splitlines()
