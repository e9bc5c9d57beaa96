"""Renaming, which is refused where it could change what the program means."""

from lsprotocol import types

from runa_core.rune.analysis import Analysis, Definition, ModuleDef, Target
from runa_core.rune.analysis.site import PATH_KEYWORDS
from runa_core.rune.diagnostics import Edit, location
from runa_core.rune.source import SourceFile
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.lexer import KEYWORDS, RESERVED_WORDS
from runa_core.workspace.actors.entries import entry_points
from runa_lsp.errors import Refusal
from runa_lsp.features.navigation import uses_of
from runa_lsp.occurrences import Occurrence, Symbol, declaration, identity
from runa_lsp.view import View


def prepare_rename(view: View, offset: int) -> types.Range | None:
    found = view.occurrence_at(offset)
    if found is None:
        return None
    _subject(view, found)
    return view.range(found.span)


def rename(view: View, offset: int, new_name: str) -> types.WorkspaceEdit | None:
    if (found := view.occurrence_at(offset)) is None:
        return None
    symbol = _subject(view, found)
    view.checker.rescan()  # a file that was only just written may use it too
    if not is_name(new_name):
        raise Refusal(f"{new_name!r} cannot be a name in Rune")
    # Of an item imported with `as`, only the spelling under the cursor changes.
    uses = [(home, use) for home, use in uses_of(view, [symbol]) if use.text == found.text]
    edits: dict[SourceFile, list[Edit]] = {}
    for home, use in uses:
        if not use.is_certain:
            raise Refusal(
                f"cannot tell whether `{use.text}` at {location(home.source, use.span.start)} "
                "is this one, since the type of its value is not known"
            )
        edits.setdefault(home.source, []).append(Edit(use.span, _replacement(use, new_name)))
    for home in {home.analysis: home for home, _ in uses}.values():
        _refuse_hook(home, found.text, symbol)
        _check_meaning_is_kept(home, edits, new_name)
    documents = view.documents
    return types.WorkspaceEdit(
        changes={
            documents.uri(source.name): [
                types.TextEdit(documents.range(source, edit.span), edit.text) for edit in made
            ]
            for source, made in edits.items()
        }
    )


def is_name(text: str) -> bool:
    return text.isidentifier() and text not in KEYWORDS | RESERVED_WORDS | {"_"}


def _subject(view: View, found: Occurrence) -> Symbol:
    if len(found.symbols) != 1 or not found.is_certain:
        raise Refusal(f"cannot tell which `{found.text}` this is")
    symbol = found.symbols[0]
    if found.text in PATH_KEYWORDS:
        raise Refusal(f"`{found.text}` is a keyword")
    _refuse_hook(view, found.text, symbol)
    if found.text == symbol.name:
        if declaration(symbol) is None:
            raise Refusal(f"`{found.text}` is built in, so it cannot be renamed")
        if isinstance(symbol, ModuleDef) and isinstance(symbol.node, n.File):
            raise Refusal(f"`{found.text}` is named by its file; rename that, and its uses follow")
        if isinstance(symbol, Definition) and symbol.is_declared:
            raise Refusal(f"`{found.text}` is only declared here; the embedder gives it its name")
    return symbol


def _refuse_hook(view: View, name: str, symbol: Symbol) -> None:
    hook = entry_points(view.analysis).get(name)
    if hook is not None and identity(hook) == identity(symbol):
        raise Refusal(f"the image calls `{name}` by its name, so it cannot be renamed")


def _replacement(use: Occurrence, new_name: str) -> str:
    if use.shorthand == "key":
        return f"{new_name}: {use.text}"
    return f"{use.text}: {new_name}" if use.shorthand == "value" else new_name


def _check_meaning_is_kept(view: View, edits: dict[SourceFile, list[Edit]], new_name: str) -> None:
    def edited(source: SourceFile) -> SourceFile:
        pieces, done = [], 0
        for (start, end), text in sorted(edits.get(source, ())):
            pieces += [source.text[done:start], text]
            done = end
        return SourceFile(source.name, "".join(pieces) + source.text[done:])

    def load(name: str) -> SourceFile | None:
        source = view.checker.read(name)
        return source and edited(source)

    before = view.analysis
    after = view.checker.analyze(edited(before.root.file), load)
    if len(after.errors) > len(before.errors):
        known = {error.message for error in before.errors}
        cause = next((e for e in after.errors if e.message not in known), after.errors[0])
        raise Refusal(f"the new name would cause an error: {cause.message}")
    if entry_points(after).keys() != entry_points(before).keys():
        raise Refusal(f"the image would call a function named `{new_name}`")
    if len(after.errors) == len(before.errors) and _wiring(after) != _wiring(before):
        raise Refusal(f"`{new_name}` would hide, or be hidden by, another `{new_name}`")


def _wiring(analysis: Analysis) -> list[int]:
    """Which paths lead to the same thing, in a form that does not depend on names."""
    declared: list[Target] = [*analysis.definitions, *analysis.bindings.values()]
    numbers = {target: number for number, target in enumerate(declared)}
    return [numbers.get(target, -1) for target in analysis.targets.values()]
