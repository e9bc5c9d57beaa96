"""The edits that keep a project working when its files are renamed or moved."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from lsprotocol import types

from runa_core.rune.analysis import ModuleDef
from runa_core.rune.analysis.module_files import LIB
from runa_core.rune.diagnostics import Edit
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.syntax import nodes as n
from runa_core.workspace.actors.neighbours import source_path_in
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import SUFFIX, folder_of
from runa_lsp.documents import Documents, name_for
from runa_lsp.features.rename import is_name
from runa_lsp.view import View


def will_rename(
    checker: Checker, documents: Documents, renames: Sequence[types.FileRename]
) -> types.WorkspaceEdit | None:
    """The edits apply before the move, so they are to the files under their old names."""
    checker.rescan()
    moves: dict[str, str] = {}
    for rename in renames:
        old, new = name_for(rename.old_uri), name_for(rename.new_uri)
        names = [old] if checker.files.exists(old) else checker.files.under(f"{old}/")
        moves |= {name: new + name.removeprefix(old) for name in names}
    moves = {
        old: new for old, new in moves.items() if old.endswith(SUFFIX) and new.endswith(SUFFIX)
    }
    edits: defaultdict[SourceFile, set[Edit]] = defaultdict(set)
    for source, edit in _source_paths(checker, moves):
        edits[source].add(edit)
    for root in dict.fromkeys(root for old in moves for root in checker.programs(old)):
        knowledge = checker.knowledge(root)
        for name in knowledge.analysis.files:
            view = View(checker, documents, knowledge, name)
            edits[view.source].update(_modules(view, lambda file: moves.get(file, file)))
    changes = {
        documents.uri(source.name): [
            types.TextEdit(documents.range(source, edit.span), edit.text) for edit in sorted(made)
        ]
        for source, made in edits.items()
        if made
    }
    return types.WorkspaceEdit(changes=changes) if changes else None


def _source_paths(checker: Checker, moves: dict[str, str]) -> Iterator[tuple[SourceFile, Edit]]:
    for old, new in moves.items():
        root = checker.environments.of(old).source_root
        if not (root and old.startswith(root) and new.startswith(root)):
            continue
        was, path = (name.removeprefix(root).removesuffix(SUFFIX) for name in (old, new))
        escaped = path.replace("\\", "\\\\").replace('"', '\\"')
        for source in filter(None, map(checker.read, checker.graph.mentioning(old, was))):
            for call in n.walk(checker.parse(source).tree):
                literal = source_path_in(call) if isinstance(call, n.MethodCall) else None
                if literal is not None and literal.value == was:
                    yield source, Edit(literal.span, f'"{escaped}"')


def _modules(view: View, moved: Callable[[str], str]) -> Iterator[Edit]:
    """A module can be renamed where it is, or move into `lib`. No edit can mend other moves."""
    shared = f"{view.checker.environments.of(view.source.name).source_root}{LIB}"
    for use in view.occurrences:
        module = use.symbols[0] if len(use.symbols) == 1 else None
        if not isinstance(module, ModuleDef) or use.text != module.name or not module.parent:
            continue
        old = module.file.name
        if moved(old) == old or not isinstance(module.node, n.File):
            continue
        folder, _, name = _stem(moved(old)).rpartition("/")
        if not is_name(name):
            continue
        if folder == _folder_for_modules(view, module.parent, moved, shared):
            yield from [Edit(use.span, name)] if name != use.text else ()
        elif folder == shared and use.role == "declaration":
            keyword = view.source.text.rindex("mod", 0, use.span.start)
            alias = f" as {use.text}" * (name != use.text)
            yield Edit(Span(keyword, use.span.end), f"use {LIB}::{name}{alias}")


def _folder_for_modules(
    view: View, module: ModuleDef, moved: Callable[[str], str], shared: str
) -> str:
    """Where the files of a module's own modules have to be, after the move."""
    if module is view.analysis.lib:
        return shared
    if not module.path or module.parent is None:
        return folder_of(moved(module.file.name)).removesuffix("/")
    if isinstance(module.node, n.File):
        return _stem(moved(module.file.name))
    return f"{_folder_for_modules(view, module.parent, moved, shared)}/{module.name}"


def _stem(name: str) -> str:
    return name.removesuffix(SUFFIX).removesuffix("/mod")
