"""Completion. The tokens before the cursor choose the kind; the tree gives the scope."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from runa_core.rune.analysis import FunctionDef, Variable
from runa_core.rune.analysis.module_files import LIB
from runa_core.rune.analysis.names import Names
from runa_core.rune.analysis.site import PATH_KEYWORDS, Entry, Site
from runa_core.rune.analysis.types import owner_of
from runa_core.rune.source import Span
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.lexer import KEYWORDS
from runa_core.rune.vm.values import Obj
from runa_core.workspace.actors.entries import ENTRY_PARAMETERS, HOOK_DOCS
from runa_lsp import describe
from runa_lsp.features.messages import message_items
from runa_lsp.features.source_paths import source_path_at
from runa_lsp.occurrences import Symbol, fields_of
from runa_lsp.view import View

_Kind = types.CompletionItemKind
_KINDS = {
    "parameter": _Kind.Variable,
    "variable": _Kind.Variable,
    "field": _Kind.Field,
    "method": _Kind.Method,
    "function": _Kind.Function,
    "macro": _Kind.Function,
    "module": _Kind.Module,
    "struct": _Kind.Struct,
    "type": _Kind.Class,
    "enum": _Kind.Enum,
    "variant": _Kind.EnumMember,
    "constant": _Kind.Constant,
}
_NAMING_KEYWORDS = ("fn", "struct", "enum", "mod")

_Named = Iterable[tuple[str, Symbol]]


def complete(view: View, offset: int, trigger: str | None) -> list[types.CompletionItem]:
    if (literal := source_path_at(view, offset)) is not None:
        return _source_paths(view, literal)
    tokens, index = view.tokens, view.token_before(offset)
    is_touching = index >= 0 and offset <= tokens.ends[index]
    # A part that is still missing ends at the token that calls for it.
    is_due = index >= 0 and tokens.kinds[index] in (",", ":")
    messages = message_items(view, tokens.ends[index] if is_due else offset)
    if _is_in_text(view, index, offset):
        return [item for item in messages if item.text_edit]
    if is_touching and tokens.texts[index].isidentifier():
        index -= 1
    previous = tokens.kinds[index] if index >= 0 else ""
    if previous == ".":
        return _members(view, tokens.starts[index]) + _keywords(["await"])

    # A node that still lacks its expression ends at the token that calls for one.
    awaits_expression = index >= 0 and previous not in (";", ",", "}", ")", "]", "NAME")
    ancestors = n.nodes_at(view.tree, tokens.ends[index] if awaits_expression else offset)
    names, site = Names(view.analysis), _site(view, ancestors)
    if prefix := _use_prefix(ancestors) + _path_prefix(view, index):
        owner = names.resolve(n.Path(0, 0, False, prefix, []), site)
        found = _items(_followed(names, names.members(owner, site.scope.module) if owner else {}))
        if owner is view.analysis.lib:  # It holds only the modules that the program has named.
            found += _modules(view.knowledge.neighbours.lib_modules(), found)
        return found
    if previous == "fn" and site.scope is view.analysis.root.inner:
        return _hooks(view)
    if trigger is not None or previous in _NAMING_KEYWORDS:
        return []
    natives = view.analysis.natives
    found = _items(
        [
            *(_missing_fields(view, ancestors, offset) if previous in ("{", ",") else ()),
            *((variable.name, variable) for variable in _variables(view, ancestors, offset)),
            *_followed(names, names.visible(site.scope)),
            *((f"{name}!", natives.of(macro)) for name, macro in natives.library.macros.items()),
        ]
    )
    found = messages + found
    found += _modules([LIB] if view.knowledge.neighbours.lib_modules() else [], found)
    return found + _keywords(sorted(KEYWORDS - {item.label for item in found}))


def _modules(names: list[str], found: list[types.CompletionItem]) -> list[types.CompletionItem]:
    """Those that are not among the items found already."""
    offered = {item.label for item in found}
    return [
        types.CompletionItem(name, kind=_Kind.Module, sort_text=name)
        for name in names
        if name not in offered
    ]


def _keywords(words: list[str]) -> list[types.CompletionItem]:
    return [types.CompletionItem(word, kind=_Kind.Keyword, sort_text=f"~{word}") for word in words]


def _is_in_text(view: View, index: int, offset: int) -> bool:
    """In a comment or a literal, where names mean nothing."""
    tokens = view.tokens
    if index >= 0 and offset <= tokens.ends[index]:
        kind = tokens.kinds[index]
        is_closed = kind in ("STRING", "BYTES", "CHAR", "BYTE")
        is_open = kind in ("OPEN", "TEXT", "EXPANDED", "INVALID", "NUMBER")
        return is_open or (is_closed and offset < tokens.ends[index])
    if index + 1 >= len(tokens.kinds):
        return False
    return any(
        comment.start() < offset < comment.end() + comment[0].startswith("//")
        for comment in tokens.comments_before(index + 1)
    )


def _items(named: _Named) -> list[types.CompletionItem]:
    """The first of each name, ranked in the order given."""
    items: dict[str, types.CompletionItem] = {}
    for label, symbol in named:
        if label not in items:
            docs = describe.documentation(symbol)
            items[label] = types.CompletionItem(
                label,
                kind=_KINDS[describe.kind_of(symbol)],
                detail=describe.signature(symbol),
                documentation=describe.markdown(docs) if docs else None,
                sort_text=f"{len(items):05}",
            )
    return list(items.values())


def _source_paths(view: View, literal: Span) -> list[types.CompletionItem]:
    edited = view.range(literal)
    return [
        types.CompletionItem(path, kind=_Kind.File, text_edit=types.TextEdit(edited, path))
        for path in view.checker.source_paths(view.analysis.root.file.name)
    ]


def _hooks(view: View) -> list[types.CompletionItem]:
    """The functions that an image calls, and that the file does not have yet."""
    return [
        types.CompletionItem(
            f"{name}({', '.join(parameters)})",
            kind=_Kind.Function,
            documentation=describe.markdown(HOOK_DOCS[name]),
        )
        for name, parameters in ENTRY_PARAMETERS.items()
        if view.analysis.entry(name) is None
    ]


def _members(view: View, dot: int) -> list[types.CompletionItem]:
    receiver, keys = None, []
    for node in n.nodes_at(view.tree, dot):
        if isinstance(node, n.Field | n.MethodCall):
            value = node.target if isinstance(node, n.Field) else node.receiver
            if value.end <= dot < node.name.start:
                receiver = view.members.owner(value)
                keys = [*view.knowledge.state.fields] if view.knowledge.is_state(value) else []
    analysis = view.analysis
    if keys and receiver is None:
        receiver = owner_of(Obj, analysis)
    declared = analysis.provided.definitions if analysis.provided.has_embedder else ()
    owners = [receiver] if receiver else [*analysis.definitions, *declared]
    found: list[Symbol] = [field for owner in owners for field in fields_of(owner)]
    fields = {field.name for field in found}
    return [
        types.CompletionItem(key, kind=_Kind.Field, sort_text=f" {rank:04}")
        for rank, key in enumerate(keys)
        if key.isidentifier() and key not in fields
    ] + _items((member.name, member) for member in (*found, *view.members.methods(receiver)))


def _missing_fields(view: View, ancestors: list[n.Node], offset: int) -> _Named:
    """Where a struct's literal or pattern takes a key, the fields that it does not have yet."""
    for node in reversed(ancestors):
        if isinstance(node, n.ObjectExpr | n.ObjectPattern) and node.path:
            owner = view.analysis.targets.get(node.path)
            keys = (entry.key for entry in node.entries)
            given = {key.text for key in keys if not key.start <= offset <= key.end}
            fields = fields_of(owner) if owner else ()
            return [(field.name, field) for field in fields if field.name not in given]
        if not isinstance(node, n.Name | n.Path | n.PathPattern | n.FieldInit | n.FieldPattern):
            break
    return ()


def _followed(names: Names, entries: dict[str, Entry]) -> _Named:
    found = [(name, symbol) for name, entry in entries.items() if (symbol := names.follow(entry))]
    return [(name + "!" * (symbol.kind == "macro"), symbol) for name, symbol in found]


def _path_prefix(view: View, index: int) -> list[n.Name]:
    kinds, texts = view.tokens.kinds, view.tokens.texts
    segments: list[n.Name] = []
    while index >= 1 and kinds[index] == "::" and kinds[index - 1] in ("NAME", *PATH_KEYWORDS):
        segments.append(n.Name(0, 0, texts[index - 1]))
        index -= 2
    return segments[::-1]


def _use_prefix(ancestors: list[n.Node]) -> list[n.Name]:
    """In `use a::{b, ..}`, the `a`."""
    trees = [node for node in ancestors if isinstance(node, n.UseTree) and node.group is not None]
    if trees and isinstance(ancestors[-1], n.Name) and ancestors[-1] in trees[-1].segments:
        trees.pop()
    return [segment for tree in trees for segment in tree.segments]


def _site(view: View, ancestors: list[n.Node]) -> Site:
    analysis = view.analysis
    site = Site(analysis.root.inner, view.source, set())
    for node in ancestors:
        site.scope = analysis.scopes.get(node, site.scope)
        if isinstance(function := analysis.declared.get(node), FunctionDef):
            site.enter(function)
    return site


def _variables(view: View, ancestors: list[n.Node], offset: int) -> list[Variable]:
    """Those in scope, the nearest first."""
    patterns: list[n.Pattern] = []
    for node in ancestors:
        if isinstance(node, n.Item | n.ConstBlock) and offset < node.end:
            patterns.clear()
        patterns += (pattern for pattern in _patterns(node, offset) if pattern.end < offset)
    bindings = view.analysis.bindings
    return [
        bindings[node]
        for pattern in reversed(patterns)
        for node in n.walk(pattern)
        if isinstance(node, n.PathPattern) and node in bindings
    ]


def _patterns(node: n.Node, offset: int) -> Iterator[n.Pattern]:
    """The patterns of `node` whose names are in scope at `offset`."""
    match node:
        case n.Block() | n.File():
            lets = (statement for statement in node.statements if isinstance(statement, n.Let))
            yield from (let.pattern for let in lets if let.value.end < offset and let.end <= offset)
        case n.Fn() | n.Closure() if offset < node.end or isinstance(node, n.Closure):
            yield from node.params
        case n.For() if node.body.start < offset < node.end:
            yield node.pattern
        case n.IfBranch(condition=n.LetExpr() as let) | n.While(condition=n.LetExpr() as let):
            if node.body.start < offset < node.end:
                yield let.pattern
        case n.MatchArm(pattern=pattern) | n.SelectArm(pattern=n.Pattern() as pattern):
            yield pattern
