"""The state of one Python function while it is being written.

Code is flat: an operation's operands are names or constants, and whatever is more goes into a
temporary first. CPython's compiler crashes on deep trees, and a debugger needs a span for each
operation.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias, TypeVar

from runa_core.rune.analysis.model import Body, Variable
from runa_core.rune.analysis.tables import Resolution
from runa_core.rune.codegen import templates
from runa_core.rune.codegen.fuel import Point
from runa_core.rune.codegen.linker import Linker
from runa_core.rune.codegen.operands import UNIT, Destination, Operand, Sink
from runa_core.rune.codegen.specialising import Inferred
from runa_core.rune.codegen.templates import Hole
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.scalars import U64
from runa_core.rune.vm.sites import Binding, FunctionInfo, Location, Site, SiteKind

_F = TypeVar("_F", bound=Callable[..., Any])

_INLINED_LOCATIONS = 20_000
"""How far into a function quick cases are written out: some thousands of lines."""

_AS_OPERAND: dict[type, Callable[[Emitter, Any], Operand]] = {}
_INTO_DESTINATION: dict[type, Callable[[Emitter, Any, Destination], None]] = {}


def lowers(*kinds: type[n.Expr]) -> Callable[[_F], _F]:
    """Register `lower(emitter, node) -> Operand`."""

    def register(lower: _F) -> _F:
        _AS_OPERAND.update(dict.fromkeys(kinds, lower))
        return lower

    return register


def lowers_into(*kinds: type[n.Expr]) -> Callable[[_F], _F]:
    """Register `lower(emitter, node, destination)`, for syntax whose value comes from branches."""

    def register(lower: _F) -> _F:
        _INTO_DESTINATION.update(dict.fromkeys(kinds, lower))
        return lower

    return register


Jump: TypeAlias = tuple[Literal["break", "continue", "return"], n.Node | None]


class Enclosure:
    """A Python loop that stands for a Rune loop or labelled block; with no node, a function."""

    def __init__(self, node: n.Node | None, destination: Destination, flag: ast.Name) -> None:
        self.node = node
        self.destination = destination
        self.flag = flag
        self.passing: dict[Jump, int] = {}
        """The jumps that leave it for somewhere further out, by the value of the flag."""


class Emitter:
    """Collects the Python statements of one Rune body, with their source locations and fuel."""

    def __init__(
        self,
        linker: Linker,
        resolution: Resolution,
        inferred: Inferred,
        body: Body,
        name: str,
        parent: FunctionInfo | None = None,
    ) -> None:
        self.linker = linker
        self.resolution = resolution
        self.inferred = inferred
        self.body = body
        self.info = FunctionInfo(name, body.source, body.node, body.is_generator, parent)
        self.statements: list[ast.stmt] = []
        self.scope: Binding | None = None
        self.line = templates.NO_LINE
        self.enclosures: list[Enclosure] = []
        self.points: list[Point] = []
        self.point: Point | None = None
        self.reachable = True
        self.makes_calls = False
        self.closure_count = 0
        self.assignments = 0
        """Counts assignments to variables, so that an operand can tell if one followed it."""
        self.shared: dict[str, None] = {}
        """Locals that the inner functions of deep loops assign."""
        self.returning: Callable[[ast.expr], ast.expr] = lambda value: value
        self._variables: dict[Variable, ast.Name] = {}
        self._site: Site | None = None
        self._temporaries = 0
        self._first_location = len(linker.locations)

    @property
    def inlines(self) -> bool:
        """Whether to write out quick cases, which takes several times the memory to compile."""
        written = len(self.linker.locations) - self._first_location
        return self.linker.optimize and written < _INLINED_LOCATIONS

    # Writing code

    def at(self, node: n.Node, start: int | None = None, end: int | None = None) -> None:
        """Attribute the code that is built from now on to this node, or to a part of it."""
        span = (start or node.start, end or node.end)
        self._locate(Location(self.info, *span, self.scope, self._site))

    def accesses(self, owner: ast.expr, index: ast.expr) -> None:
        """The present location reaches into a container unchecked; see `vm.failures`."""
        location = self.linker.locations[self.line]
        assert location and isinstance(owner, ast.Name)
        if isinstance(index, ast.Name):
            location.access = (owner.id, index.id)
        else:  # a missing key is named by Python's own error
            location.access = (owner.id, Operand(index).integer or 0)

    def _locate(self, location: Location) -> None:
        self.line = len(self.linker.locations)
        self.linker.locations.append(location)
        if self.point:
            self.point.locations.append(location)

    def code(self, template: str, /, **holes: Hole) -> ast.expr:
        return templates.expression(template, self.line, holes)

    def emit(self, template: str, /, **holes: Hole) -> None:
        self.statements.append(templates.statement(template, self.line, holes))

    def choice(self, fast: ast.expr, guards: list[ast.expr], general: ast.expr) -> ast.expr:
        if not guards:
            return fast
        guard = templates.all_of(guards, self.line)
        return self.code("fast if guard else general", fast=fast, guard=guard, general=general)

    def temporary(self) -> ast.Name:
        """A local that is free again when the enclosing Rune statement ends."""
        self._temporaries += 1
        return templates.name(f"t{self._temporaries}")

    @contextmanager
    def statement(self) -> Iterator[None]:
        saved = self._temporaries, self._site
        yield
        self._temporaries, self._site = saved

    @contextmanager
    def nested(self) -> Iterator[list[ast.stmt]]:
        """Collect what is emitted as the body of a Python statement, in a scope of its own."""
        outer, scope = self.statements, self.scope
        self.statements = []
        yield self.statements
        self.statements, self.scope = outer, scope

    # Variables

    def local(self, variable: Variable) -> ast.Name:
        if variable not in self._variables:
            self._variables[variable] = templates.name(f"v{len(self._variables)}")
        return self._variables[variable]

    def declare(self, variable: Variable) -> None:
        """Bring a variable, which has its value by now, into the debugger's view."""
        python_type = self.inferred.get(variable)
        self.scope = Binding(variable.name, self.local(variable).id, self.scope, python_type)

    # Fuel

    def safepoint(self, node: n.Node, kind: SiteKind, end: int | None = None) -> None:
        linker = self.linker
        at = Location(self.info, node.start, end or node.end, self.scope, None)
        site = Site(len(linker.sites), kind, at, linker.namespace)
        linker.sites.append(site)
        self.info.sites.append(site)
        self._site = site
        point = self.follow(self.point, site=site)
        self._locate(site)
        floor = templates.name(site.floor)
        self.emit("if fuel < floor: trap(site, depth)", floor=floor, site=linker.refer(site))
        check = self.statements[-1]
        assert isinstance(check, ast.If)
        point.check, point.block = check, self.statements

    def follow(self, *parents: Point | None, site: Site | None = None) -> Point:
        self.point = Point([parent for parent in parents if parent], site)
        self.points.append(self.point)
        return self.point

    def calls(self) -> None:
        """The code about to be built may run instructions elsewhere, so it can owe none."""
        self.makes_calls = True
        self.point = None

    def rarely(self) -> None:
        """The branch that starts here is seldom taken, so the fuel is paid as if it never were."""
        if self.point and self.point.site is None and not self.statements:
            self.point.refund = self.statements

    def resume_at(self, line: int) -> None:
        """Go back to the place that `line` stands for, with what is prepaid by now."""
        if at := self.linker.locations[line]:
            self._locate(Location(self.info, at.start, at.end, self.scope, self._site))

    def diverges(self) -> None:
        """Nothing that follows is reached."""
        self.point, self.reachable = None, False

    # Lowering expressions

    def value(self, node: n.Expr) -> Operand:
        lower = _AS_OPERAND.get(type(node))
        if lower:
            return lower(self, node)
        result = self.temporary()
        _INTO_DESTINATION[type(node)](self, node, result)
        return Operand(result)

    def into(self, node: n.Expr, destination: Destination) -> None:
        lower = _INTO_DESTINATION.get(type(node))
        if lower:
            lower(self, node, destination)
        else:
            self.deliver(_AS_OPERAND[type(node)](self, node), destination)

    def deliver(self, operand: Operand, destination: Destination) -> None:
        if not self.reachable:
            return
        if destination is Sink.RETURN:
            self.emit("return value", value=self.returning(operand.code))
            self.diverges()
        elif isinstance(destination, ast.Name):
            self.emit("target = value", target=destination, value=operand.code)
        elif not operand.settled:
            self.emit("value", value=operand.code)

    def deliver_unit(self, destination: Destination) -> None:
        self.deliver(UNIT, destination)

    def operand(self, node: n.Expr) -> Operand:
        """Evaluate now, but for a variable: as in the reference, an operator reads that last."""
        in_use = self._temporaries
        operand = self.value(node)
        if not operand.settled:
            self._temporaries = in_use  # the result can take the place of one of its own parts
        return self.settle(operand)

    def settle(self, operand: Operand) -> Operand:
        if operand.settled:
            return operand
        if operand.raw is None or operand.type is None:
            return self.store(operand)
        raw = self.store(Operand(operand.raw)).code
        return self.boxed(operand.type, raw, settled=True)

    def boxed(self, box: type, raw: ast.expr, settled: bool = False) -> Operand:
        """A new string or u64, whose box is made only if something needs it."""
        code = self.code("box(raw)", box=templates.name(box.__name__), raw=raw)
        return Operand(code, box, raw, settled)

    def raw(self, operand: Operand) -> ast.expr:
        """What is in the box of an operand that is known to be a string, a char or a u64."""
        inside = "box.value" if operand.type is U64 else "box.text"
        return operand.raw or self.code(inside, box=operand.code)

    def store(self, operand: Operand) -> Operand:
        result = self.temporary()
        self.emit("target = value", target=result, value=operand.code)
        return Operand(result, operand.type)

    def named(self, operand: Operand) -> Operand:
        """The value in a variable, for code that mentions it twice or reads an attribute of it."""
        return operand if type(operand.code) is ast.Name else self.store(operand)

    def operands(self, nodes: Sequence[n.Expr]) -> list[Operand]:
        """Evaluate from left to right; each keeps its value even if a later one assigns to it."""
        results, marks = [], []
        for node in nodes:
            results.append(self.operand(node))
            marks.append((len(self.statements), self.assignments))
        for position in reversed(range(len(results))):
            where, assignments = marks[position]
            if assignments != self.assignments and type(results[position].code) is ast.Name:
                copy = self.linker.fresh("copy")
                early = templates.assign(templates.stored(copy), results[position].code, self.line)
                self.statements.insert(where, early)
                results[position] = Operand(copy, results[position].type)
        return results

    def condition(self, node: n.Expr) -> ast.expr:
        """Python's truth for Rune's: anything but `true` is false."""
        operand = self.value(node)
        if operand.type is bool:
            return operand.code
        return self.code("value is True", value=self.named(operand).code)
