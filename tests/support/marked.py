"""Rune snippets with places marked in them: `«a span»` and `$0` for a cursor."""

import re

from runa_core.image import actor_library
from runa_core.rune.analysis import analyze
from runa_core.rune.source import SourceFile

LIBRARY = actor_library()


def unmark(marked):
    """The text, its spans in the order that they open, and its cursor."""
    text, spans, opened, cursor = "", [], [], None
    for piece in re.split(r"(«|»|\$0)", marked):
        if piece == "«":
            opened.append(len(spans))
            spans.append(len(text))
        elif piece == "»":
            index = opened.pop()
            spans[index] = (spans[index], len(text))
        elif piece == "$0":
            cursor = len(text)
        else:
            text += piece
    return text, spans, cursor


def analyzed(text, modules=None):
    sources = {name: SourceFile(name, body) for name, body in (modules or {}).items()}
    return analyze(SourceFile("main.rn", text), LIBRARY, sources.get)


def applied(text, edits):
    for (start, end), replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text
