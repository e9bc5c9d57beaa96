"""Refusing a function that is too large to compile.

Python compiles a function in one piece, and needs up to 6 kB for each of its expressions.
"""

from runa_core.rune.analysis.reporter import Reporter
from runa_core.rune.analysis.tables import Analysis
from runa_core.rune.diagnostics import Code
from runa_core.rune.source import Span
from runa_core.rune.syntax import nodes as n

MAX_FUNCTION_SIZE = 120_000
"""In statements, expressions and patterns, with those of its closures. Literals count for less."""


def check_sizes(analysis: Analysis, report: Reporter) -> None:
    for node, body in analysis.bodies.items():
        # No text has more than two of them to a character.
        is_long = body.parent is None and node.end - node.start > MAX_FUNCTION_SIZE // 2
        if is_long and _size(node) > MAX_FUNCTION_SIZE:
            message = (
                f"this {body.kind} has more than {MAX_FUNCTION_SIZE:,} statements and expressions; "
                "split it into several functions"
            )
            at = node.name if isinstance(node, n.Fn | n.Const) else Span(node.start, node.start)
            report.error(Code.FUNCTION_TOO_LARGE, message, body.source, at)


def _size(root: n.Node) -> float:
    size, pending = 0.0, n.children(root)
    while pending and size <= MAX_FUNCTION_SIZE:
        node = pending.pop()
        if type(node) is n.Lit:
            size += 1 / 4 if node.kind in ("string", "bytes") else 1 / 8
        elif not isinstance(node, n.Item):
            size += isinstance(node, n.Expr | n.Stmt | n.Pattern)
            pending += n.children(node)
    return size
