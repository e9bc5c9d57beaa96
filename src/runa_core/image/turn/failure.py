"""Why and where a turn failed."""

from typing import NamedTuple

from attrs import define

from runa_core.image.code.sources import SUFFIX
from runa_core.image.turn.blame import place_of_failure
from runa_core.image.turn.context import Context
from runa_core.image.turn.turn import Turn
from runa_core.rune.diagnostics import location


class FailureSite(NamedTuple):
    """A span, in code points, of the text that was loaded from `path`."""

    path: str
    source_id: str
    start: int
    end: int


@define(eq=False)
class Failure:
    text: str
    turn: Turn | None = None
    """None if its record has not been kept."""
    location: str | None = None
    """`file:line:column`, if it happened at a place in the code."""
    site: FailureSite | None = None
    announced: bool = False
    """Whether monitors and askers have been told."""
    function: str = "handle"
    """The handler or hook that failed."""

    @property
    def report(self) -> str:
        return f"{self.text} (at {self.location})" if self.location else self.text


def failure_of(context: Context, text: str) -> Failure:
    """Describe the failure of a turn that has just ended."""
    turn = context.turn
    failure = Failure(text, turn, function=turn.function)
    if place := place_of_failure(context):
        file = place.function.source
        if source := turn.bundle.sources.get(file.name.removesuffix(SUFFIX)):
            path = turn.path if source is turn.bundle.root else source.path
            failure.site = FailureSite(path, source.source_id, place.start, place.end)
            failure.location = location(file, place.start)
    return failure
