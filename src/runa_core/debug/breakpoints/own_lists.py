"""Each actor's own list of breakpoint lines, which belongs to the image and to no session."""

from collections.abc import Iterable

from attrs import evolve

from runa_core.debug.breakpoints.binding import line_sites
from runa_core.debug.breakpoints.breakpoint import Breakpoint
from runa_core.debug.breakpoints.probe import Probe
from runa_core.debug.breakpoints.table import BreakpointTable
from runa_core.debug.model import BreakpointSpec, BreakpointStatus
from runa_core.debug.programs import Catalog, plain_text
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Image

MAX_LISTED_LINES = 128
_TOO_MANY = f"an actor may have breakpoints on at most {MAX_LISTED_LINES} lines"


class OwnLists:
    """A table and a probe for each actor that has a list, as every session has for itself."""

    def __init__(self, image: Image, catalog: Catalog) -> None:
        self._image = image
        self._catalog = catalog
        self.probes: dict[Actor, Probe] = {}

    def lines(self, actor: Actor) -> list[int]:
        table = self.probes[actor].table if actor in self.probes else ()
        return sorted(found.spec.line for found in table if found.status.verified)

    def replace(self, actor: Actor, lines: Iterable[int]) -> list[BreakpointStatus]:
        """Set lines of the actor's loaded root text. The id of each status is its line."""
        specs = [BreakpointSpec(line) for line in dict.fromkeys(lines)]
        if len(specs) > MAX_LISTED_LINES:
            raise ImageError(ErrorCode.LIMIT_EXCEEDED, _TOO_MANY)
        if any(spec.line < 1 for spec in specs):
            raise ImageError(ErrorCode.INVALID_ARGUMENT, "lines start at 1")
        self.clear(actor)
        table = BreakpointTable(self._image.find)
        made = table.replace("line", "", specs, actor.code.source.text)
        table.bind([self._catalog.program(actor.code)])
        if table.at:
            self.probes[actor] = Probe(self._image, self._catalog, table)
        return [evolve(found.status, id=found.spec.line) for found in made]

    def clear(self, actor: Actor) -> None:
        if actor in self.probes:
            self.probes.pop(actor).table.close()

    # A session over one actor keeps its plain line breakpoints in that actor's list.

    def adopt(
        self, actor: Actor, table: BreakpointTable, replaced: list[Breakpoint], text: str | None
    ) -> None:
        """Copy them there after a change, unless it was to a document that never matched."""
        is_root = text is not None and plain_text(text) == plain_text(actor.code.source.text)
        if is_root or any(self._line_of(actor, found) for found in replaced):
            lines = dict.fromkeys(filter(None, (self._line_of(actor, found) for found in table)))
            self.replace(actor, list(lines)[:MAX_LISTED_LINES])

    def veto(self, actor: Actor, found: Breakpoint) -> str | None:
        """Why one of them is not in the list, and so must not be bound."""
        line, listed = self._line_of(actor, found), self.lines(actor)
        if line is None or line in listed:
            return None
        is_full = len(listed) == MAX_LISTED_LINES
        return _TOO_MANY if is_full else "another client has replaced this actor's breakpoints"

    def _line_of(self, actor: Actor, found: Breakpoint) -> int | None:
        program = self._catalog.program(actor.code)
        root = program.unit.sources[0]
        for text, line in found.lines.items() if found.is_plain else ():
            if program.files.get(text) is root and line_sites(program, root, line):
                return line
        return None
