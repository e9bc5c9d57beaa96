"""Give the functions of a finished analysis new bodies, and resolve only those."""

from functools import cached_property

from runa_core.rune.analysis.bodies import resolve_function
from runa_core.rune.analysis.model import Analysis, FunctionDef, Resolution
from runa_core.rune.analysis.names import Names
from runa_core.rune.analysis.site import Site
from runa_core.rune.analysis.usage import unused_items
from runa_core.rune.analysis.variables import VariableResolver
from runa_core.rune.diagnostics import Code, Diagnostic
from runa_core.rune.source import SourceFile
from runa_core.rune.syntax import nodes as n

# An item in the new body; or a variable of the script, which may be declared only further down.
_NEEDS_MORE_CONTEXT = (Code.MISPLACED_STATEMENT, Code.OUTER_VARIABLE)


class Revision:
    """Changes the analysis in place, so that the checks which span functions can run on it again.

    It is then good for nothing else: the spans of a new body count in a source of their own.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._tables: dict[FunctionDef, Resolution] = {}

    @cached_property
    def unused(self) -> list[Diagnostic]:
        return unused_items(self.analysis)

    def replace(
        self, function: FunctionDef, node: n.Fn, source: SourceFile
    ) -> list[Diagnostic] | None:
        """The findings in `node`, which differs from the function's own only after its name.

        None if the change may show elsewhere, which leaves the analysis void.
        """
        analysis, old, took_self = self.analysis, function.node, function.takes_self
        if old.is_const or self._has_impl_in_block:
            return None
        if function not in self._tables and _holds(old.body, n.Item):
            return None
        function.node = node
        if len(node.params) != len(old.params) or function.takes_self != took_self:
            return None
        names = Names(analysis)
        resolve_function(names, function, source, self._script(names, function))
        tables = names.tables
        if any(found.code in _NEEDS_MORE_CONTEXT for found in tables.diagnostics):
            return None

        if analysis.bodies.pop(old).uses != tables.bodies[node].uses:
            vars(self).pop("unused", None)
        analysis.declared[node] = analysis.declared.pop(old)
        self._exchange(self._tables.get(function, Resolution()), tables)
        self._tables[function] = tables
        return tables.diagnostics

    @cached_property
    def _has_impl_in_block(self) -> bool:
        """If so, what a body sees depends on the bodies that were resolved before it."""
        return any(type(node) is n.Block and _holds(node, n.Impl) for node in self.analysis.scopes)

    def _script(self, names: Names, function: FunctionDef) -> VariableResolver | None:
        """A stand-in for the walk over the root, which sees all the variables of a script."""
        root, script = self.analysis.root, self.analysis.bodies[self.analysis.tree]
        if function.scope is not root.inner:
            return None
        outer = VariableResolver(names, Site(root.inner, root.file, set()), script)
        outer.visible = {variable.name: variable for variable in script.variables}
        return outer

    def _exchange(self, old: Resolution, new: Resolution) -> None:
        for table in ("targets", "bindings", "bodies"):
            entries = getattr(self.analysis, table)
            for node in getattr(old, table):
                entries.pop(node, None)
            entries |= getattr(new, table)


def _holds(root: n.Node, kind: type[n.Node]) -> bool:
    return any(isinstance(node, kind) for node in n.walk(root))
