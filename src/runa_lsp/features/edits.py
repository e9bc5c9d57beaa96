"""Formatting and quick fixes."""

from lsprotocol import types

from runa_core.rune.formatter import FormatError, format_source
from runa_core.rune.source import Span
from runa_lsp.diagnostics import to_protocol
from runa_lsp.view import View


def formatting(view: View) -> list[types.TextEdit] | None:
    """One edit, without the lines that stay the same at either end. None for broken syntax."""
    try:
        formatted = format_source(view.source)
    except FormatError:
        return None
    text = view.source.text
    if formatted == text:
        return []
    start, end, new_end = 0, len(text), len(formatted)
    for line_start in view.source.line_starts:
        if not formatted.startswith(text[start:line_start], start):
            break
        start = line_start
    for line_start in reversed(view.source.line_starts):
        new_start = new_end - (end - line_start)
        if (
            min(line_start, new_start) < start
            or formatted[new_start:new_end] != text[line_start:end]
        ):
            break
        end, new_end = line_start, new_start
    return [types.TextEdit(view.range(Span(start, end)), formatted[start:new_end])]


def quick_fixes(view: View, selection: Span) -> list[types.CodeAction]:
    documents, source = view.documents, view.source
    uri = documents.uri(source.name)
    return [
        types.CodeAction(
            title=fix.title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[to_protocol(found, documents)],
            is_preferred=len(found.fixes) == 1,
            edit=types.WorkspaceEdit(
                changes={uri: [types.TextEdit(view.range(e.span), e.text) for e in fix.edits]}
            ),
        )
        for found in view.checker.quick_diagnostics(source.name)
        if found.span.start <= selection.end and selection.start <= found.span.end
        for fix in found.fixes
    ]
