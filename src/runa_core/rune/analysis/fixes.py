"""The edits that diagnostics offer."""

from collections.abc import Sequence

from runa_core.rune.analysis.model import Body, ModuleDef
from runa_core.rune.diagnostics import Edit, Fix
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.syntax import nodes as n

MAX_IMPORT_FIXES = 10
"""For one unknown name."""


def insert(title: str, offset: int, text: str) -> Fix:
    return Fix(title, (Edit(Span(offset, offset), text),))


def remove(title: str, span: Span) -> Fix:
    return Fix(title, (Edit(span, ""),))


def make_async(body: Body) -> list[Fix]:
    node = body.node
    if isinstance(node, n.Closure):
        return [insert("Make the closure `async`", node.start, "async ")]
    if isinstance(node, n.Fn):
        keyword = body.source.text.rfind("fn", node.start, node.name.start)
        return [insert(f"Make `{node.name.text}` `async`", keyword, "async ")]
    return []


def ignore_variable(name: n.Name, is_shorthand: bool) -> Fix:
    if is_shorthand:
        return insert(f"Ignore the field with `{name.text}: _`", name.end, ": _")
    return insert(f"Rename to `_{name.text}`", name.start, "_")


def add_import(module: ModuleDef, path: str) -> list[Fix]:
    """A `use` after the module's leading ones, or else above its first item."""
    source, node = module.file, module.node
    contents: Sequence[n.Node | None] | None
    contents = [*node.statements, node.tail] if isinstance(node, n.File) else node.items
    if not contents or (first := contents[0]) is None:
        return []
    title, line_break = f"Add `use {path};`", _line_break(source)
    line = source.line_of(first.start)
    indent = source.text[source.line_start(line) : first.start]
    if indent.strip():
        return [insert(title, first.start, f"use {path}; ")]
    if isinstance(first, n.Use):
        last: n.Node = first
        for item in contents:
            if not isinstance(item, n.Use):
                break
            last = item
        return [insert(title, last.end, f"{line_break}{indent}use {path};")]
    while line > 0 and source.line_text(line - 1).lstrip().startswith("///"):
        line -= 1
    return [insert(title, source.line_start(line), f"{indent}use {path};{line_break * 2}")]


def _line_break(source: SourceFile) -> str:
    return "\r\n" if "\r\n" in source.text else "\n"
