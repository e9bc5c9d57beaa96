"""A run-time error as text: the message, then Rune's stack with its source lines."""

from collections.abc import Callable, Sequence
from itertools import groupby

from runa_core.rune.diagnostics import draw_span, location, printable
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.vm.frames import Frame
from runa_core.rune.vm.sites import Location

_SHOWN_INNERMOST = 12
_SHOWN_OUTERMOST = 4


def render_failure(
    message: str, frames: Sequence[Frame], file_of: Callable[[str], str] = str
) -> str:
    """`frames` is innermost first. Recursion is folded, and the middle of a long stack left out.

    `file_of` turns the name under which a file was compiled into the one to show.
    """
    runs = [(at, len(list(run))) for at, run in groupby(frame.location for frame in frames)]
    hidden = runs[_SHOWN_INNERMOST:-_SHOWN_OUTERMOST]
    lines = ["error: " + "\n".join(map(printable, message.split("\n")))]
    lines += [_draw(*run, file_of) for run in (runs[:_SHOWN_INNERMOST] if hidden else runs)]
    if hidden:
        lines.append(f"  ... {sum(count for _, count in hidden)} more calls ...")
        lines += [_draw(*run, file_of) for run in runs[-_SHOWN_OUTERMOST:]]
    return "\n".join(lines)


def _draw(at: Location, count: int, file_of: Callable[[str], str]) -> str:
    source = SourceFile(file_of(at.function.source.name), at.function.source.text)
    heading = f"  in {at.function.name} at {location(source, at.start)}"
    repeated = f" ({count} times)" if count > 1 else ""
    drawn = draw_span(source, Span(at.start, at.end), indent="  ")
    return f"{heading}{repeated}\n{drawn.rstrip()}"
