"""The breakpoints of one owner, which is a session or an actor, and the sites that they arm."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, count

from runa_core.debug.breakpoints.binding import bind, bind_in_past, moved_lines
from runa_core.debug.breakpoints.breakpoint import Breakpoint
from runa_core.debug.breakpoints.sites import ArmedSites
from runa_core.debug.model import BreakpointKind, BreakpointSpec, BreakpointStatus, Location
from runa_core.debug.programs import Program, plain_text
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor
from runa_core.rune.vm.sites import Site

MAX_BREAKPOINTS = 1_000


class BreakpointTable:
    """Holds breakpoints in groups that are replaced whole, and indexes them by what they watch."""

    def __init__(self, find_actor: Callable[[str], Actor | None]) -> None:
        self._find_actor = find_actor
        self._watched_actors: set[str] = set()
        self._numbers = count(1)
        self._groups: dict[tuple[BreakpointKind, str], list[Breakpoint]] = {}
        self._armed = ArmedSites()
        self.at: dict[Site, list[Breakpoint]] = {}
        self.events: dict[str, list[Breakpoint]] = {}
        self.data: dict[str, list[Breakpoint]] = {}
        """By the actor's reference."""
        self.watches_messages = False
        """Whether something other than an armed site or a failure can stop an actor."""

    def __iter__(self) -> Iterator[Breakpoint]:
        return chain.from_iterable(self._groups.values())

    def group(self, kind: BreakpointKind, group: str) -> list[Breakpoint]:
        return self._groups.get((kind, group), [])

    def names(self, actor: Actor) -> bool:
        """Whether a data breakpoint is meant for this actor, bound or not."""
        return not self._watched_actors.isdisjoint((actor.name, actor.ref.text))

    def replace(
        self, kind: BreakpointKind, group: str, specs: list[BreakpointSpec], text: str | None
    ) -> list[Breakpoint]:
        """Replace a group; call `bind` next. One that is sent again keeps its id and its hits."""
        old = self.group(kind, group)
        if sum(1 for _ in self) - len(old) + len(specs) > MAX_BREAKPOINTS:
            limit = f"{MAX_BREAKPOINTS:,} breakpoints"
            raise ImageError(ErrorCode.LIMIT_EXCEEDED, f"a session may have at most {limit}")
        plain = None if text is None else plain_text(text)
        kept = {b.spec: b for b in old if plain is None or b.lines == {plain: b.spec.line}}
        made = [
            kept.pop(s) if s in kept else Breakpoint(next(self._numbers), kind, s) for s in specs
        ]
        if plain is not None:
            for found in made:
                found.lines = {plain: found.spec.line}
        self._groups[kind, group] = made
        if not made:
            del self._groups[kind, group]
        return made

    def carry_over(self, old: Program, new: Program, loaded: Collection[Program]) -> None:
        """Have breakpoints follow their lines into an edited text; call `bind` next."""
        for path in old.code.sources.keys() & new.code.sources.keys():
            first, second = (plain_text(p.code.sources[path].text) for p in (old, new))
            for found in self:
                is_moving = first in found.lines and second not in found.lines
                if is_moving and (line := moved_lines(first, second).get(found.lines[first])):
                    kept = (t for t in found.lines if any(t in p.files for p in loaded))
                    found.lines = {text: found.lines[text] for text in kept} | {second: line}

    def bind(
        self, programs: Sequence[Program], veto: Callable[[Breakpoint], str | None] | None = None
    ) -> list[BreakpointStatus]:
        """Arm exactly what the breakpoints name in `programs`. Gives the statuses that changed."""
        self.at, self.events, self.data, self._watched_actors = {}, {}, {}, set()
        changed = []
        for found in self:
            try:
                if problem := found.flaw or (veto and veto(found)):
                    raise ImageError(ErrorCode.INVALID_ARGUMENT, problem)
                location = self._bind(found, programs)
                status = BreakpointStatus(found.id, True, found.complaint, location)
            except ImageError as error:
                status = BreakpointStatus(found.id, False, error.message)
            if status != found.status:
                found.status = status
                changed.append(status)
        self._armed.replace(self.at)
        self.watches_messages = bool(self.data or self.events.keys() - {"failure"})
        return changed

    def _bind(self, found: Breakpoint, programs: Sequence[Program]) -> Location | None:
        if found.kind == "event":
            self.events.setdefault(found.spec.target, []).append(found)
        elif found.kind == "data":
            self._watched_actors.add(found.owner)
            if (actor := self._find_actor(found.owner)) is None:
                raise ImageError(ErrorCode.UNKNOWN_ACTOR, f"there is no actor {found.owner[:80]}")
            self.data.setdefault(actor.ref.text, []).append(found)
        else:
            places = bind(found, programs)
            for _, site in places:
                self.at.setdefault(site, []).append(found)
            return places[0][0].locate(places[0][1])
        return None

    def sites_in_past(self, program: Program) -> dict[Site, list[Breakpoint]]:
        sites: dict[Site, list[Breakpoint]] = {}
        for found in self:
            if not found.flaw and found.kind not in ("event", "data"):
                for _, site in bind_in_past(found, program):
                    sites.setdefault(site, []).append(found)
        return sites

    def close(self) -> None:
        self._groups.clear()
        self.bind(())
