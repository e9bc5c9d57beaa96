"""Counting how often each line of Rune runs, with the mechanism that breakpoints use."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from attrs import Factory, define

from runa_core.image import Actor, Context, Observer
from runa_core.rune.codegen.unit import Unit
from runa_core.rune.vm.invocation import Invocation
from runa_core.rune.vm.sites import Site

MAX_HITS = 1_000
"""Counting stops here for each instruction, so that a hot loop soon runs at full speed again."""


class _Instruction(NamedTuple):
    """The same in every program that loads the file."""

    file: str
    line: int
    offset: int
    kind: str


class _Function(NamedTuple):
    file: str
    line: int
    offset: int
    name: str


class FunctionCoverage(NamedTuple):
    name: str
    line: int
    calls: int


class FileCoverage(NamedTuple):
    name: str
    lines: dict[int, int]
    """How often each line that has code ran, in order."""
    functions: list[FunctionCoverage]

    @property
    def covered(self) -> int:
        return sum(hits > 0 for hits in self.lines.values())


@define
class Counts:
    """The coverage of some runs, as plain data that another process can send."""

    hits: Counter[_Instruction] = Factory(Counter)
    entries: dict[_Function, _Instruction] = Factory(dict)
    """The first instruction of each named function."""

    def add(self, other: "Counts") -> None:
        self.hits.update(other.hits)
        self.entries.update(other.entries)

    def by_file(self) -> list[FileCoverage]:
        files: dict[str, FileCoverage] = {}
        for at, hits in sorted(self.hits.items()):
            lines = files.setdefault(at.file, FileCoverage(at.file, {}, [])).lines
            lines[at.line] = max(lines.get(at.line, 0), min(hits, MAX_HITS))
        for function, entry in sorted(self.entries.items()):
            listed, name = files[function.file].functions, function.name
            if any(other.name == name for other in listed):  # LCOV knows a function by its name
                name = f"{name}:{function.line}"
            listed.append(FunctionCoverage(name, function.line, min(self.hits[entry], MAX_HITS)))
        return list(files.values())


class Coverage(Observer):
    """Arms every instruction of the programs that it is shown, and counts the hits."""

    def __init__(self, file_of: Callable[[str], str]) -> None:
        self._file_of = file_of
        self._units: set[Unit] = set()
        self._instructions: dict[Site, _Instruction] = {}
        self._totals: Counter[Site] = Counter()
        self._counts = Counts()

    def spawned(self, actor: Actor) -> None:
        self.include(actor.code.unit)

    def installed(self, actor: Actor) -> None:
        self.include(actor.code.unit)

    def started(self, actor: Actor, context: Context) -> None:
        self.include(context.code.unit)
        context.invocation.on_trap = self._observe

    def include(self, unit: Unit) -> None:
        if unit in self._units:
            return
        self._units.add(unit)
        for function in unit.functions:
            source, file = function.source, self._file_of(function.source.name)
            for site in function.sites:
                at = _Instruction(file, source.line_of(site.start) + 1, site.start, site.kind)
                self._instructions[site] = at
                self._counts.hits[at] += 0
                site.arm()
            if function.sites and function.parent is None:
                line, name = source.line_of(function.start) + 1, function.name.rpartition("::")[2]
                entry = self._instructions[function.sites[0]]
                self._counts.entries[_Function(file, line, function.start, name)] = entry

    def _observe(self, invocation: Invocation, site: Site, depth: int) -> bool:
        self._counts.hits[self._instructions[site]] += 1
        self._totals[site] += 1
        if self._totals[site] == MAX_HITS:
            site.disarm()
        return False

    def add(self, counts: Counts) -> None:
        self._counts.add(counts)

    def take(self) -> Counts:
        """What has been counted since the last call."""
        counts, self._counts = self._counts, Counts()
        return counts
