"""Hover: the declaration and documentation of the name at the cursor."""

from lsprotocol import types

from runa_core.rune.analysis import Variable
from runa_core.workspace.actors.entries import HOOK_DOCS, entry_points
from runa_lsp import describe
from runa_lsp.occurrences import Symbol
from runa_lsp.view import View

MAX_CANDIDATES = 4
"""How many methods of one name are shown when the receiver's type is unknown."""


def hover(view: View, offset: int) -> types.Hover | None:
    found = view.occurrence_at(offset)
    if found is None or not found.symbols:
        return None
    sections = [_section(view, symbol) for symbol in found.symbols[:MAX_CANDIDATES]]
    if others := found.symbols[MAX_CANDIDATES:]:
        sections.append("Also on " + ", ".join(f"`{describe.container(s)}`" for s in others) + ".")
    return types.Hover(describe.markdown("\n\n---\n\n".join(sections)), view.range(found.span))


def _section(view: View, symbol: Symbol) -> str:
    heading, docs = describe.signature(symbol), describe.documentation(symbol)
    if isinstance(symbol, Variable) and (known := view.members.owner_of_variable(symbol)):
        heading, docs = f"{heading}: {known.name}", describe.documentation(known)
    elif entry_points(view.analysis).get(symbol.name) is symbol:
        docs = f"{docs}\n\n{HOOK_DOCS[symbol.name]}".lstrip()
    elif container := describe.container(symbol):
        heading = f"{container}\n{heading}"
    return f"{describe.code_block(heading)}\n\n{docs}".rstrip()
