"""How one run of a test ended, as plain data that outlives the run."""

from collections.abc import Callable, Sequence

from attrs import frozen

from runa_core.rune.diagnostics import draw_span, printable
from runa_core.rune.failure import render_failure
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.vm.frames import Frame

_MAX_PLACES = 100


@frozen
class Place:
    """A point in a function. Lines and columns count from 1, and columns in code points."""

    name: str
    file: str
    line: int
    column: int

    @classmethod
    def at(cls, name: str, file: str, source: SourceFile, offset: int) -> "Place":
        position = source.position(offset)
        return cls(name, file, position.line + 1, position.column + 1)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@frozen
class Problem:
    message: str
    stack: Sequence[Place]
    """Innermost first. It is empty if no function was running, as after a returned `Err`."""
    text: str
    """The message and the stack with its source lines, as a terminal shows them."""

    @classmethod
    def of(cls, message: str, frames: Sequence[Frame], file_of: Callable[[str], str]) -> "Problem":
        """`file_of` turns the name under which a file was compiled into the one to show."""
        stack = []
        for frame in frames[:_MAX_PLACES]:
            source = frame.location.function.source
            stack.append(Place.at(frame.name, file_of(source.name), source, frame.location.start))
        return cls(message, stack, render_failure(message, frames, file_of))

    def placed(self, name: str, source: SourceFile, span: Span) -> "Problem":
        """The same problem at the one place that is known of it, since its stack is gone."""
        place = Place.at(name, source.name, source, span.start)
        lines = [
            self.text,
            printable(f"  in {name} at {place}"),
            draw_span(source, span, indent="  "),
        ]
        return Problem(self.message, [place], "\n".join(lines))


@frozen
class Verdict:
    problem: Problem | None
    """None if the run passed."""
    output: Sequence[str] = ()
    failed_actors: Sequence[Problem] = ()
    """The first few actors that were failed when the run ended."""

    @property
    def stack(self) -> Sequence[Place]:
        """Where to look first: in the test, or in an actor if the test itself returned."""
        problems = [self.problem, *self.failed_actors] if self.problem else []
        return next((problem.stack for problem in problems if problem.stack), ())
