"""No feature raises, wherever the cursor is in whatever text."""

import contextlib

from hypothesis import given, settings
from hypothesis import strategies as st

from runa_core.rune.source import Span
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import Buffer
from runa_lsp.documents import Documents
from runa_lsp.errors import Refusal
from runa_lsp.features import (
    completion,
    edits,
    folding,
    hover,
    navigation,
    rename,
    semantic_tokens,
    signatures,
    symbols,
)
from runa_lsp.view import View
from tests.support import rune_text

NAME = "untitled:a"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(rune_text.texts, st.randoms(use_true_random=True))
def test_every_feature_answers(text, random):
    project = Checker()
    project.files.buffers[NAME] = Buffer(NAME, text)
    view = View(project, Documents(project.files), project.knowledge(NAME), NAME)
    assert min(semantic_tokens.semantic_tokens(view, with_lexical=True).data, default=0) >= 0
    assert all(fold.start_line < fold.end_line for fold in folding.folding_ranges(view))
    for entry in symbols.outline(view.source, view.tree):
        assert entry.span.start <= entry.name_span.start <= entry.name_span.end <= entry.span.end
    edits.formatting(view)
    edits.quick_fixes(view, Span(0, len(text)))
    for offset in [0, len(text), *(random.randint(0, len(text)) for _ in range(6))]:
        completion.complete(view, offset, None)
        hover.hover(view, offset)
        signatures.signature_help(view, offset)
        navigation.definition(view, offset)
        navigation.references(view, offset, with_declaration=True)
        with contextlib.suppress(Refusal):
            rename.rename(view, offset, "fresh")
