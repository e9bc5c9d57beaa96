"""The passes of name resolution, in order."""

from collections.abc import Iterable

from runa_core.rune.analysis.bodies import (
    resolve_expr,
    resolve_items,
    resolve_statements,
    start_walk,
)
from runa_core.rune.analysis.items import Collector, LoadModule, Parse, syntax_errors
from runa_core.rune.analysis.model import Body, FunctionDef
from runa_core.rune.analysis.names import Names
from runa_core.rune.analysis.natives import natives_of
from runa_core.rune.analysis.provided import Provided
from runa_core.rune.analysis.reporter import Reporter
from runa_core.rune.analysis.site import Site
from runa_core.rune.analysis.size import check_sizes
from runa_core.rune.analysis.tables import Analysis, ExpressionAnalysis
from runa_core.rune.analysis.usage import check_constant_cycles, unused_items
from runa_core.rune.collector import collector_paused
from runa_core.rune.diagnostics import Code, Diagnostic
from runa_core.rune.source import SourceFile
from runa_core.rune.stack import deep_recursion
from runa_core.rune.syntax import SyntaxCode, parse, parse_expression
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.library import Library

_UNUSED = (Code.UNUSED_ITEM, Code.UNUSED_IMPORT, Code.UNUSED_VARIABLE)
_UNRESOLVED = (Code.UNKNOWN_NAME, Code.UNKNOWN_MACRO, Code.OUTER_VARIABLE, Code.DUPLICATE_ITEM)


@deep_recursion
@collector_paused()
def analyze(
    root: SourceFile,
    library: Library,
    load_module: LoadModule | None = None,
    *,
    parse: Parse = parse,
    source_root: str = "",
    provided: Provided | None = None,
    is_declaration: bool = False,
) -> Analysis:
    """Parse and resolve a file and its modules. What has no errors can be compiled.

    `source_root` is how the names of the files in the project's `source/` begin. A program
    that is analysed with `provided`, which must be made from the same library, can only be checked.
    """
    analysis = Analysis(provided or Provided(natives_of(library)))
    report = Reporter(analysis.diagnostics)
    collector = Collector(analysis, report, load_module or (lambda _name: None), parse, source_root)
    collector.collect_root(root, is_declaration)
    names = Names(analysis, analysis, collector)
    names.settle()

    tree = analysis.tree
    script = Body("script", tree, root, "", is_async=True)
    walk = start_walk(names, Site(analysis.root.inner, root, script.uses), script)
    resolve_statements(walk, tree.statements, tree.tail)
    for module in collector.lib_modules:  # the list grows as their bodies name more
        resolve_items(names, list(n.children(module.node)))
    check_constant_cycles(analysis, report)
    check_sizes(analysis, report)
    unused = [] if is_declaration else unused_items(analysis)
    analysis.diagnostics = arrange(analysis.diagnostics + unused, analysis)
    return analysis


def arrange(diagnostics: list[Diagnostic], analysis: Analysis) -> list[Diagnostic]:
    """Sort by place, and drop repeats and the warnings that an error may have caused."""
    rank = {name: index for index, name in enumerate(analysis.files)}
    broken = {found.source.name for found in diagnostics if isinstance(found.code, SyntaxCode)}
    may_be_used = bool(broken) or any(found.code in _UNRESOLVED for found in diagnostics)
    kept = {
        (rank[found.source.name], found.span, found.code, found.message): found
        for found in diagnostics
        if found.is_error
        or not (found.source.name in broken or (may_be_used and found.code in _UNUSED))
    }
    return [kept[key] for key in sorted(kept)]


@deep_recursion
def analyze_expression(
    analysis: Analysis, at: Body | None, names: Iterable[str], source: SourceFile
) -> ExpressionAnalysis:
    """Resolve `source` as if it stood in the body `at`, with variables called `names` in scope."""
    result = ExpressionAnalysis()
    parsed = parse_expression(source)
    result.diagnostics += syntax_errors(source, parsed.errors)
    result.body = Body("expression", parsed.tree, source, at.path if at else "", is_async=True)
    site = Site(analysis.root.inner, source, result.body.uses)
    if at is not None:
        _enter(site, analysis, at)
    walk = start_walk(Names(analysis, result), site, result.body)
    for name in names:
        result.variables[name] = walk.declare(n.Name(0, 0, name), is_parameter=True)
    resolve_expr(walk, parsed.tree)
    result.diagnostics = result.errors
    return result


def _enter(site: Site, analysis: Analysis, body: Body) -> None:
    while body.parent is not None:
        body = body.parent
    definition = analysis.declared.get(body.node)
    if definition is not None:
        site.scope = definition.scope
    if isinstance(definition, FunctionDef):
        site.scope = analysis.scopes.get(definition.node.body, site.scope)
        site.enter(definition)
