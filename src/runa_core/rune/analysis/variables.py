"""The variables in scope at each point of a body, and what its closures capture."""

from collections.abc import Callable, Iterator

from runa_core.rune.analysis import fixes
from runa_core.rune.analysis.model import Body, Breakable, Variable
from runa_core.rune.analysis.names import Names
from runa_core.rune.analysis.site import Site
from runa_core.rune.diagnostics import Code, Related
from runa_core.rune.source import Span
from runa_core.rune.syntax import nodes as n


class Walk:
    """Where the resolver is in one function, constant or script, and which variables it sees."""

    def __init__(
        self,
        names: Names,
        site: Site,
        body: Body,
        resolve: Callable[["Walk", n.Expr], bool | None],
        outer: "Walk | None" = None,
        is_constant: bool = False,
    ) -> None:
        self.resolve = resolve
        """Resolves an expression, and gives True if control never reaches its end."""
        self.names = names
        self.tables = names.tables
        self.report = names.report
        self.site = site
        self.source = site.source
        self.body = body
        self.outer = outer
        """The walk that met this item. Its variables are out of reach, which errors can explain."""
        self.is_constant = is_constant
        self.tables.bodies[body.node] = body
        self.exited: set[Breakable] = set()
        self.visible: dict[str, Variable] = {}
        self.loops: list[Breakable] = []
        self.moved: dict[Variable, n.Node] = {}
        self._shadowed: list[tuple[Variable, Variable | None]] = []
        self._shorthands: set[Variable] = set()

    def note(self, node: n.Node) -> None:
        self.tables.nodes[type(node)].append((node, self.body))

    def error(self, code: Code, message: str, at: n.Node | Span) -> None:
        self.report.error(code, message, self.source, at)

    def not_constant(self, what: str, at: n.Node | Span) -> None:
        self.error(Code.NOT_CONSTANT, f"{what} cannot be part of a constant", at)

    def declare(
        self, name: n.Name, is_parameter: bool = False, is_shorthand: bool = False
    ) -> Variable:
        variable = Variable(name.text, name, self.body, is_parameter)
        self.body.variables.append(variable)
        self._shadowed.append((variable, self.visible.get(name.text)))
        self.visible[name.text] = variable
        if is_shorthand:
            self._shorthands.add(variable)
        return variable

    def open_scope(self) -> int:
        return len(self._shadowed)

    def close_scope(self, mark: int) -> None:
        shadowed = self._shadowed
        while len(shadowed) > mark:
            variable, previous = shadowed.pop()
            if previous is None:
                del self.visible[variable.name]
            else:
                self.visible[variable.name] = previous
            if not (variable.is_read or variable.is_parameter or variable.is_assigned):
                self._warn_unused(variable)

    def use(self, variable: Variable, path: n.Path) -> None:
        self.tables.targets[path] = variable
        body: Body | None = self.body
        while body is not None and body is not variable.body:
            body.captures[variable] = None
            body = body.parent
        if self.moved and variable in self.moved:
            message = f"`{variable.name}` was moved, so it cannot be used here"
            related = Related(self.source, self.moved[variable].span, "moved into this")
            self.report.error(Code.MOVED_VARIABLE, message, self.source, path, related=related)

    def is_out_of_reach(self, name: str) -> bool:
        outer = self.outer
        while outer is not None and name not in outer.visible:
            outer = outer.outer
        return outer is not None

    def variable_names(self) -> Iterator[str]:
        yield from reversed(self.visible)

    def _warn_unused(self, variable: Variable) -> None:
        if not variable.name.startswith("_"):
            fix = fixes.ignore_variable(variable.node, variable in self._shorthands)
            message = f"the variable `{variable.name}` is never used"
            self.report.warn(Code.UNUSED_VARIABLE, message, self.source, variable.node, fix)
