"""Checks on who uses whom: constants that need themselves, and items that nobody needs."""

from runa_core.rune.analysis.model import (
    ConstDef,
    Definition,
    FunctionDef,
    Import,
    ModuleDef,
    VariantDef,
)
from runa_core.rune.analysis.reporter import Reporter
from runa_core.rune.analysis.tables import Analysis
from runa_core.rune.diagnostics import Code, Diagnostic
from runa_core.rune.syntax import nodes as n

ENTRY_POINTS = ("main", "handle", "shutdown", "upgrade")


def check_constant_cycles(analysis: Analysis, report: Reporter) -> None:
    """Tarjan's algorithm, since a `const fn` may call itself where a constant may not."""
    order: dict[Definition, int] = {}
    stack: list[Definition] = []
    finished: set[Definition] = set()

    def needs(definition: ConstDef | FunctionDef) -> list[ConstDef | FunctionDef]:
        body = analysis.bodies.get(definition.node)
        used = [u.target if isinstance(u, Import) else u for u in (body.uses if body else ())]
        return [
            found
            for found in used
            if isinstance(found, ConstDef)
            or (isinstance(found, FunctionDef) and found.node.is_const)
        ]

    def visit(definition: ConstDef | FunctionDef) -> int:
        lowest = order[definition] = len(order)
        depth = len(stack)
        stack.append(definition)
        needed = needs(definition)
        for other in needed:
            if other not in finished:
                lowest = min(lowest, order[other] if other in order else visit(other))
        if lowest == order[definition]:
            group, stack[depth:] = stack[depth:], []
            finished.update(group)
            for member in group if len(group) > 1 or definition in needed else ():
                if isinstance(member, ConstDef):
                    message = f"the constant `{member.path}` depends on its own value"
                    report.error(Code.CONSTANT_CYCLE, message, member.source, member.name_node)
        return lowest

    for definition in analysis.definitions:
        if isinstance(definition, ConstDef) and definition not in order:
            visit(definition)


def unused_items(analysis: Analysis) -> list[Diagnostic]:
    report = Reporter([])
    used = set(analysis.item_uses)
    for node, body in analysis.bodies.items():
        if isinstance(node, n.Item | n.File):  # the bodies inside share their `uses`
            itself = analysis.declared.get(node)
            used |= body.uses - {itself} if itself in body.uses else body.uses
    used |= {found.enum for found in used if isinstance(found, VariantDef)}

    for definition in analysis.definitions:
        if definition not in used and _should_be_used(definition, analysis):
            message = f"the {definition.kind} `{definition.name}` is never used"
            report.warn(Code.UNUSED_ITEM, message, definition.source, definition.name_node)
    for entry in analysis.imports:
        name = (entry.leaf.alias or entry.segments[-1]).text
        if entry in used or entry.target is None or entry.visibility != "private":
            continue
        if not _is_exempt(name, entry.scope is analysis.root.inner):
            shown = f"{name}::*" if entry.leaf.is_wildcard else name
            message = f"the import `{shown}` is never used"
            report.warn(Code.UNUSED_IMPORT, message, entry.scope.module.file, entry.leaf)
    return report.diagnostics


def _should_be_used(definition: Definition, analysis: Analysis) -> bool:
    if isinstance(definition, ModuleDef | VariantDef) or definition.visibility == "pub":
        return False
    if isinstance(definition, FunctionDef) and (
        definition.is_test or definition.is_bench or definition.takes_self
    ):
        return False
    return not _is_exempt(definition.name, definition.scope is analysis.root.inner)


def _is_exempt(name: str, is_in_root: bool) -> bool:
    return name.startswith("_") or (is_in_root and name in ENTRY_POINTS)
