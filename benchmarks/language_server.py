"""`runa-lsp` beside `rune language-server`, both as real processes on standard input and output."""

import contextlib
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import Ratio
from tests.support.processes import started

OURS = [sys.executable, "-m", "runa_lsp", "--stdio"]
EDITS = 5_000

_FUNCTION = """\
/// Step NUMBER.
pub fn step_NUMBER(items, limit) {
    let total = 0;
    for item in items {
        if item.weight > limit && item.kind == "heavy" {
            total += item.weight * NUMBER;
        } else {
            println!("skipped {}", item.name);
        }
    }
    let summary = #{ total, count: items.len() };
    if summary.count == 0 {
        return None;
    }
    match summary.count {
        1 => Some((total, "one")),
        count => Some((summary.total / count, `step ${count}`)),
    }
}

"""
_FUNCTION_LINES = _FUNCTION.count("\n")

_KEYSTROKES = [
    ("one character in a function", (2, 16, "1")),
    ("one character in a function's name", (1, 11, "s")),
]


def program(lines: int) -> str:
    """It ends in an error, so that a server's answer shows that it got that far."""
    numbers = range(lines // _FUNCTION_LINES)
    functions = "".join(_FUNCTION.replace("NUMBER", str(number)) for number in numbers)
    return functions + "pub fn main() { missing }\n"


class Session:
    def __init__(self, process: subprocess.Popen[bytes], folder: Path) -> None:
        assert process.stdin and process.stdout
        self.pid, self._input, self._output = process.pid, process.stdin, process.stdout
        self._numbers = itertools.count(1)
        self._uri = (folder / "main.rn").as_uri()
        self._request("initialize", {"capabilities": {}, "rootUri": folder.as_uri()})
        self._send({"method": "initialized", "params": {}})

    def open(self, text: str) -> None:
        """Open the one document, and wait for its diagnostics."""
        self._notify("didOpen", {"languageId": "rune", "version": 0, "text": text})
        self.await_push()

    def edit(self, line: int, character: int, removed: int, text: str) -> None:
        start, end = ({"line": line, "character": c} for c in (character, character + removed))
        change = {"range": {"start": start, "end": end}, "text": text}
        self._notify("didChange", {"version": next(self._numbers)}, contentChanges=[change])

    def await_push(self) -> None:
        while True:
            params = self._receive().get("params") or {}
            if params.get("uri") == self._uri and params.get("diagnostics"):
                return

    def pull(self) -> None:
        report = self._request("textDocument/diagnostic", {"textDocument": {"uri": self._uri}})
        assert report["items"]

    def resident_megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) / 1024

    def _notify(self, method: str, document: dict[str, Any], **more: object) -> None:
        params = {"textDocument": {"uri": self._uri, **document}, **more}
        self._send({"method": f"textDocument/{method}", "params": params})

    def _request(self, method: str, params: object) -> Any:
        number = next(self._numbers)
        self._send({"id": number, "method": method, "params": params})
        while (message := self._receive()).get("id") != number or "method" in message:
            pass
        return message["result"]

    def _send(self, message: dict[str, object]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._input.flush()

    def _receive(self) -> Any:
        headers = dict(line.split(b":", 1) for line in iter(self._header, b""))
        return json.loads(self._output.read(int(headers[b"content-length"])))

    def _header(self) -> bytes:
        return self._output.readline().strip().lower()


@contextlib.contextmanager
def session(command: list[str], files: dict[str, str] | None = None) -> Iterator[Session]:
    with (
        tempfile.TemporaryDirectory() as folder,
        started(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder) as child,
    ):
        for name, text in (files or {}).items():
            Path(folder, name).write_text(text)
        yield Session(child, Path(folder))


def _first_open(command: list[str], lines: int) -> float:
    """In a fresh server, which has cached nothing."""
    text = program(lines)
    with session(command) as server:
        start = time.perf_counter()
        server.open(text)
        return time.perf_counter() - start


def _opening(reference: list[str]) -> list[Ratio]:
    runs = (OURS, 2_000), (reference, 2_000), (OURS, 20_000)
    rounds = [[_first_open(*run) for run in runs] for _ in range(9)]
    ours, theirs, large = map(min, zip(*rounds, strict=True))
    return [
        Ratio("open to diagnostics, 2,000 lines", "the reference server", ours, theirs, 10),
        Ratio("open to diagnostics, 20,000 lines", "ten times 2,000", large, 10 * ours, 1.25),
    ]


def _keystroke(server: Session, answer: Callable[[], None], edit: tuple[int, int, str]) -> float:
    line, character, typed = edit
    start = time.perf_counter()
    server.edit(line, character, 0, typed)
    answer()
    taken = time.perf_counter() - start
    server.edit(line, character, len(typed), "")
    answer()
    return taken


def _typing(reference: list[str]) -> Iterator[Ratio]:
    """The reference cannot be pulled from; it pushes, with no delay."""
    with session(OURS) as ours, session(reference) as theirs:
        ours.open(program(2_000))
        theirs.open(program(2_000))
        for what, edit in _KEYSTROKES:
            rounds = [
                (_keystroke(ours, ours.pull, edit), _keystroke(theirs, theirs.await_push, edit))
                for _ in range(10)
            ]
            mine, other = map(min, zip(*rounds, strict=True))
            yield Ratio(f"diagnostics after {what}", "the reference server", mine, other, 2)


def _shared_module() -> Ratio:
    """Each keystroke comes while the server is still checking those that load the module."""

    def keystroke(users: int) -> float:
        files = {f"user{number}.rn": "mod main; main::step_0([], 1)" for number in range(users)}
        with session(OURS, files) as ours:
            ours.open(program(200))
            taken = []
            for _ in range(9):
                time.sleep(0.5)
                taken.append(_keystroke(ours, ours.pull, _KEYSTROKES[0][1]))
            return statistics.median(taken)

    work = "diagnostics after one character in a module that 1,000 files load"
    return Ratio(work, "the module alone", keystroke(1_000), keystroke(0), 2)


def _memory() -> Ratio:
    with session(OURS) as ours:
        ours.open(program(200))

        def resident_after(edits: int) -> float:
            for number in range(edits // 2):
                line = number % 10 * _FUNCTION_LINES + 2
                for removed, typed in ((0, "x("[number % 2]), (1, "")):
                    ours.edit(line, 16, removed, typed)
                    ours.pull()
            return ours.resident_megabytes()

        warm = resident_after(500)
        work = f"language server memory after {EDITS:,} more edits"
        return Ratio(work, "after 500", resident_after(EDITS), warm, 1.02, "MB")


def measure() -> list[Ratio]:
    rune = shutil.which("rune")
    if rune is None:
        sys.exit("The reference `rune` is not on PATH; `make bench` installs it.")
    reference = [rune, "language-server"]
    return [*_opening(reference), *_typing(reference), _shared_module(), _memory()]
