"""A compiled program."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from runa_core.rune.analysis.model import FunctionDef
from runa_core.rune.analysis.tables import Analysis
from runa_core.rune.codegen.linker import Compiled, Linker
from runa_core.rune.source import SourceFile
from runa_core.rune.vm.functions import Function
from runa_core.rune.vm.library import Library
from runa_core.rune.vm.sites import FunctionInfo, Site


class Unit:
    """A root file and its modules, ready to run. Any number of invocations can share one."""

    def __init__(
        self, linker: Linker, script: Function | None, home_of: Callable[[Compiled], Linker]
    ) -> None:
        self.linker = linker
        self.analysis: Analysis = linker.analysis
        self.library: Library = linker.library
        self.sites: list[Site] = linker.sites
        self.functions: list[FunctionInfo] = linker.functions
        self.script = script
        """The root's top-level statements, if it has any."""
        self.home_of = home_of
        self._found: dict[str, Function | None] = {}

    @property
    def sources(self) -> list[SourceFile]:
        """The root first."""
        return [parsed.source for parsed in self.analysis.files.values()]

    def function(self, path: str) -> Function | None:
        """The function with a Rune path such as `handle` or `shapes::area`."""
        if path not in self._found:
            by_path = (found for found in self.analysis.functions if found.path == path)
            definition = self.analysis.entry(path) or next(by_path, None)
            self._found[path] = self.callable_of(definition) if definition else None
        return self._found[path]

    def callable_of(self, definition: FunctionDef) -> Function:
        return self.home_of(definition).function_value(definition)

    def entry(self) -> Function | None:
        """What running the file means: its top-level statements, or else `main`."""
        return self.script or self.function("main")

    def line_sites(self, source_name: str, line: int) -> list[Site]:
        """What a breakpoint on a zero-based line should arm, to stop each time the line is entered.

        That is each function's first instruction on the line, each loop's test, and each arm of a
        `match` that began on an earlier line. A line with no code has none.
        """
        chosen: list[Site] = []
        firsts: dict[FunctionInfo, Site] = {}
        for site in self._sites_by_line.get((source_name, line), ()):
            first = firsts.setdefault(site.function, site)
            if site.kind == "loop" and chosen and chosen[-1].start == site.start:
                chosen[-1] = site  # its statement would be a second stop in the first round
            elif (
                site is first
                or site.kind in ("loop", "iteration")
                or site.kind == first.kind == "arm"
            ):
                chosen.append(site)
        return chosen

    @cached_property
    def _sites_by_line(self) -> dict[tuple[str, int], list[Site]]:
        lines: dict[tuple[str, int], list[Site]] = {}
        for site in self.sites:
            source = site.function.source
            lines.setdefault((source.name, source.line_of(site.start)), []).append(site)
        return lines
