"""What the code generator records about the code it emits, for budgets and for debuggers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from runa_core.rune.source import SourceFile
from runa_core.rune.syntax.tree import Node
from runa_core.rune.vm.countdown import MAX_FUEL

SiteKind: TypeAlias = Literal["statement", "tail", "test", "loop", "iteration", "arm"]
"""`test` is an `else if`; `loop` heads each round of `while` and `loop`, `iteration` of `for`."""

_ARMED_FLOOR = 2 * MAX_FUEL  # a refund of prepaid fuel can lift it above what was handed out


class FunctionInfo:
    """A function, closure, async block, constant, or a script's top level."""

    __slots__ = ("end", "is_generator", "name", "node", "parent", "sites", "source", "start")

    def __init__(
        self,
        name: str,
        source: SourceFile,
        node: Node,
        is_generator: bool,
        parent: FunctionInfo | None,
    ) -> None:
        self.name = name
        self.source = source
        self.node = node
        self.start, self.end = node.span
        self.is_generator = is_generator
        self.parent = parent
        self.sites: list[Site] = []


class Binding:
    """A variable, and through `outer` all that were in scope where it was declared."""

    __slots__ = ("name", "outer", "python_name", "python_type")

    def __init__(
        self, name: str, python_name: str, outer: Binding | None, python_type: type | None = None
    ) -> None:
        self.name = name
        self.python_name = python_name
        self.outer = outer
        self.python_type = python_type
        """The one type that the code was compiled to expect here, if there is one."""

    def chain(self) -> Iterator[Binding]:
        """Innermost first."""
        binding: Binding | None = self
        while binding:
            yield binding
            binding = binding.outer


class Location:
    """A span of source. A line number in generated code is an index into the unit's locations."""

    __slots__ = ("access", "end", "function", "prepaid", "scope", "site", "start")

    def __init__(
        self, function: FunctionInfo, start: int, end: int, scope: Binding | None, site: Site | None
    ) -> None:
        self.function = function
        self.start = start
        self.end = end
        self.scope = scope
        self.site = site
        """The instruction that this belongs to."""
        self.prepaid = 0
        """Fuel already charged for instructions that follow this one."""
        self.access: tuple[str, str | int] | None = None
        """A container that is reached into unchecked, and the index: Python names, or a number."""


class Site(Location):
    """A safepoint: the start of one instruction.

    Its code takes the slow path when the fuel is below its floor, a global of its own that is
    normally 0. Arming raises the floor, so no other site is slowed, and frames that are already
    running see the change.
    """

    __slots__ = ("_namespace", "_raisers", "armed", "index", "kind", "leader")

    def __init__(self, index: int, kind: SiteKind, at: Location, namespace: dict[str, Any]) -> None:
        super().__init__(at.function, at.start, at.end, at.scope, self)
        self.index = index
        self.kind = kind
        self.armed = 0
        self._raisers = 0
        """How often it is armed, together with the sites that it leads."""
        self.leader: Site | None = None
        """One that stands directly before it, and in whose slow path its own check is."""
        self._namespace = namespace
        namespace[self.floor] = 0

    @property
    def floor(self) -> str:
        return f"floor{self.index}"

    @property
    def is_entry(self) -> bool:
        """Whether this is the first instruction of its function, reached once in each call."""
        return self.function.sites[0] is self

    def arm(self) -> None:
        """Have each invocation that reaches this site call its observer. Calls are counted."""
        self.armed += 1
        self._count_raisers(1)

    def disarm(self) -> None:
        self.armed -= 1
        self._count_raisers(-1)

    def _count_raisers(self, change: int) -> None:
        for site in (self, self.leader) if self.leader else (self,):
            site._raisers += change
            self._namespace[site.floor] = _ARMED_FLOOR if site._raisers else 0
