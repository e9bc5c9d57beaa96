"""Recognising the source path in a call such as `ctx.spawn("actors/counter", ..)`."""

from runa_core.rune.source import Span
from runa_core.workspace.actors.entries import SOURCE_PATH_METHODS
from runa_lsp.view import View


def source_path_at(view: View, offset: int) -> Span | None:
    """The inside of the string at the cursor, if it is the path given to `.spawn(` or the like.

    It goes by tokens, because the string may not be closed yet.
    """
    tokens, index = view.tokens, view.token_before(offset)
    if index < 3 or not tokens.texts[index].startswith('"'):
        return None
    dot, method, bracket = tokens.texts[index - 3 : index]
    is_first = (dot, bracket) == (".", "(") and method in SOURCE_PATH_METHODS
    # A test's `switch` names the actor first.
    before = tokens.texts[max(index - 5, 0) : index]
    if not (is_first or ([*before[:3]] == [".", "switch", "("] and before[-1] == ",")):
        return None
    is_closed = tokens.kinds[index] == "STRING"
    end = tokens.ends[index] - is_closed
    return Span(tokens.starts[index] + 1, end if is_closed else offset) if offset <= end else None
