"""A server's report of failed handlers on standard error: a line each, and a count for a flood."""

import asyncio
import logging

from runa_cli.output import count
from runa_cli.terminal import one_line
from runa_core.image import Actor, Context, Failure, Observer

LINES_IN_A_PERIOD = 10
PERIOD_SECONDS = 10
_LONGEST_ERROR = 300

_log = logging.getLogger("runa")


class FailureLines(Observer):
    """Prints the first failures of each period, and the number of the rest when it ends."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._failures = 0

    def failed(self, actor: Actor, context: Context) -> None:
        assert actor.failure
        self._print(f"{actor.label} failed", actor.failure, actor.path)

    def upgrade_failed(self, actor: Actor, failure: Failure) -> None:
        self._print(f"`upgrade` failed in {actor.label}", failure, actor.path)

    def _print(self, what: str, failure: Failure, path: str) -> None:
        self._failures += 1
        if self._failures == 1:
            self._loop.call_later(PERIOD_SECONDS, self.end_period)
        if self._failures <= LINES_IN_A_PERIOD:
            text, location = failure.text, failure.location or path
            error = text if len(text) <= _LONGEST_ERROR else f"{text[:_LONGEST_ERROR]}..."
            _log.error("%s", one_line(f"{what} at {location}: {error}"))

    def end_period(self) -> None:
        unprinted, self._failures = self._failures - LINES_IN_A_PERIOD, 0
        if unprinted > 0:
            _log.error("and %s; `runa failures` lists some", count(unprinted, "more failure"))
