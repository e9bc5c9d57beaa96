"""The line of each test, which on a terminal counts the runs of a search as they are made."""

import time
from typing import TextIO

from runa_cli.terminal import one_line
from runa_cli.test_reports.text import status
from runa_core.suite.result import Result

_SECONDS_BETWEEN_UPDATES = 0.1


class Lines:
    def __init__(self, out: TextIO | None) -> None:
        self._out = out
        self._is_live = bool(out and out.isatty())
        self._shown = ""
        self._shown_at = 0.0

    def begin(self, test_id: str) -> None:
        self._shown_at = time.monotonic()
        self._write(f"{one_line(test_id)} ... ")

    def show(self, runs: int, most: int | None) -> None:
        now = time.monotonic()
        if self._is_live and (most is None or now - self._shown_at > _SECONDS_BETWEEN_UPDATES):
            self._shown_at = now
            self._replace(f"run {runs:,} of {most:,}" if most else "shrinking")

    def end(self, result: Result) -> None:
        self._replace("")
        self._write(f"{status(result)}\n")

    def _replace(self, text: str) -> None:
        self._write("\b \b" * len(self._shown) + text)
        self._shown = text

    def _write(self, text: str) -> None:
        if self._out:
            print(text, end="", file=self._out, flush=True)
