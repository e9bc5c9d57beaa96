"""Loaded code as a debugger sees it: texts, locations and instruction addresses."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, count

from runa_core.debug.model import LoadedText, Location
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Bundle, Code, Image, Source, Turn
from runa_core.image.code.sources import SUFFIX
from runa_core.rune.codegen.program import ExpressionCode
from runa_core.rune.source import BOM, SourceFile
from runa_core.rune.vm import sites as vm
from runa_core.rune.vm.sites import Site

# An address is a program's number, then a position among its instructions. Positions start midway,
# which leaves addresses for the padding that a client asks for before the first instruction.
_POSITION_BITS = 24
_FIRST_POSITION = 1 << (_POSITION_BITS - 1)

_MAX_CACHED_PROGRAMS = 64
_MAX_UNUSED_PROGRAMS = 32


def plain_text(text: str) -> str:
    """Texts that are equal in this form have the same lines and columns."""
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def split_address(address: str) -> tuple[int, int]:
    """The number of a program, and a position that may lie outside its instructions."""
    try:
        number, position = divmod(int(address, 0), 1 << _POSITION_BITS)
    except ValueError:
        raise ImageError(ErrorCode.INVALID_ARGUMENT, f"{address!r} is not an address") from None
    return number, position - _FIRST_POSITION


class Program:
    """One compiled program, with the indexes by which lines and addresses lead to its sites."""

    def __init__(self, code: Code, number: int) -> None:
        self.code = code
        self.unit = code.unit
        self.number = number
        self.expressions: dict[object, ExpressionCode] = {}
        """What has been compiled for evaluation in this code."""

    @cached_property
    def files(self) -> dict[str, SourceFile]:
        """By `plain_text`."""
        return {plain_text(file.text): file for file in reversed(self.unit.sources)}

    @cached_property
    def instructions(self) -> list[Site]:
        """In the order of the text."""
        rank = {file: at for at, file in enumerate(self.unit.sources)}
        return sorted(self.unit.sites, key=lambda s: (rank[s.function.source], s.start, s.index))

    @cached_property
    def _positions(self) -> dict[Site, int]:
        return {site: position for position, site in enumerate(self.instructions)}

    def texts(self) -> list[LoadedText]:
        return [LoadedText(each.source_id, each.path) for each in self.code.sources.values()]

    def source(self, file: SourceFile) -> Source:
        return self.code.sources[file.name.removesuffix(SUFFIX)]

    def span(self, file: SourceFile, start: int, end: int) -> Location:
        source = self.source(file)
        first, last = file.position(start, "utf-16"), file.position(end, "utf-16")
        numbers = (first.line + 1, first.column + 1, last.line + 1, last.column + 1)
        return Location(source.source_id, source.path, *numbers)

    def locate(self, place: vm.Location) -> Location:
        return self.span(place.function.source, place.start, place.end)

    def address(self, site: Site) -> str:
        return self.address_at(self._positions[site])

    def address_at(self, position: int) -> str:
        return f"{(self.number << _POSITION_BITS) + _FIRST_POSITION + position:#010x}"

    def sites_on(self, file: SourceFile, line: int, last_line: int) -> list[Site]:
        """The first instruction at each place on those lines."""
        start, end = file.line_span(line - 1).start, file.line_span(last_line - 1).end
        by_start: dict[int, Site] = {}
        for site in self.instructions:
            if site.function.source is file and start <= site.start <= end:
                by_start.setdefault(site.start, site)
        return list(by_start.values())


class Catalog:
    """Gives each piece of code its `Program`, and knows which of them actors have loaded."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._numbers = count(1)
        self._programs: dict[object, Program] = {}
        self._of_actor: dict[Actor, Program] = {}
        self.loaded: Counter[Program] = Counter()
        """What breakpoints bind to, with the number of actors on each. Empty with no session."""

    def program(self, code: Code) -> Program:
        program = self._programs.pop(code.unit, None)
        if program is None:
            program = Program(code, next(self._numbers))
            spare = [unit for unit, old in self._programs.items() if old not in self.loaded]
            for unit in spare[:-_MAX_CACHED_PROGRAMS]:
                del self._programs[unit]
        self._programs[code.unit] = program
        return program

    def of_turn(self, turn: Turn) -> Program:
        return self.program(self._image.compiler.revive(turn.bundle))

    def start_tracking(self) -> None:
        for actor in self._image.actors.values():
            self.add(actor)

    def stop_tracking(self) -> None:
        self._of_actor.clear()
        self.loaded.clear()

    def add(self, actor: Actor) -> Program | None:
        """Gives the actor's program, if it was not loaded before."""
        program = self._of_actor[actor] = self.program(actor.code)
        is_new = program not in self.loaded
        self.loaded[program] += 1
        return program if is_new else None

    def remove(self, actor: Actor) -> Program | None:
        """Gives the program that the actor was on. That stays loaded until `unload`."""
        program = self._of_actor.pop(actor, None)
        if program:
            self.loaded[program] -= 1
        return program

    def unload(self, replaced: Program | None = None) -> bool:
        """Drop code that nobody runs. Some is kept, as short-lived actors come and go on it."""
        unused = [program for program, users in self.loaded.items() if not users]
        dropped = {*unused[:-_MAX_UNUSED_PROGRAMS], *(p for p in unused if p is replaced)}
        for program in dropped:
            del self.loaded[program]
        return bool(dropped)

    def at_address(self, address: str) -> tuple[Program, int]:
        number, position = split_address(address)
        for program in self._programs.values():
            if program.number == number:
                return program, position
        raise ImageError(ErrorCode.INVALID_ARGUMENT, f"no loaded code is at the address {address}")

    def text(self, source_id: str) -> LoadedText:
        """A text that is loaded or in the journal. An implementation's id gives its root."""
        for bundle in self._every_bundle():
            for source in bundle.sources.values():
                if source_id == source.source_id or (source_id, source) == (bundle.id, bundle.root):
                    return LoadedText(source.source_id, source.path, source.text)
        raise ImageError(ErrorCode.UNKNOWN_SOURCE, f"the image no longer has the text {source_id}")

    def _every_bundle(self) -> Iterator[Bundle]:
        """Those most likely to be asked for come first."""
        seen = set()
        for bundle in chain(
            (program.code.bundle for program in self._programs.values()),
            (actor.code.bundle for actor in self._image.actors.values()),
            (turn.bundle for turn in self._image.journal),
        ):
            if bundle not in seen:
                seen.add(bundle)
                yield bundle
