"""Which feature answers which request."""

from collections.abc import Callable
from typing import Any

from lsprotocol import types as t

from runa_core.workspace.files import image_path_of
from runa_lsp import lenses, testing
from runa_lsp.documents import name_for
from runa_lsp.features import (
    completion,
    edits,
    folding,
    hover,
    moves,
    navigation,
    rename,
    semantic_tokens,
    signatures,
    symbols,
)
from runa_lsp.server import Server
from runa_lsp.view import View


def register(server: Server) -> None:
    _register_lifecycle(server)
    _register_language(server)
    _register_lenses(server)


def _register_lifecycle(server: Server) -> None:
    @server.feature(t.INITIALIZED)
    def initialized(_: t.InitializedParams) -> None:
        server.begin()

    @server.feature(t.SHUTDOWN)
    async def shutdown(_: None) -> None:
        await server.end()

    # pygls sets attributes on a handler, which a bound method does not take.
    server.feature(t.TEXT_DOCUMENT_DID_OPEN)(lambda params: server.opened(params))
    server.feature(t.TEXT_DOCUMENT_DID_CHANGE)(lambda params: server.changed(params))
    server.feature(t.TEXT_DOCUMENT_DID_SAVE)(lambda params: server.saved(params))
    server.feature(t.TEXT_DOCUMENT_DID_CLOSE)(lambda params: server.closed(params))

    @server.feature(t.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(_: t.DidChangeWatchedFilesParams) -> None:
        server.files_changed()

    kinds = t.FileOperationPatternKind
    patterns = [
        t.FileOperationPattern("**/*.rn", kinds.File),
        t.FileOperationPattern("**", kinds.Folder),
    ]
    renamed = t.FileOperationRegistrationOptions(
        [t.FileOperationFilter(p, "file") for p in patterns]
    )

    @server.feature(t.WORKSPACE_WILL_RENAME_FILES, renamed)
    def will_rename(params: t.RenameFilesParams) -> t.WorkspaceEdit | None:
        return moves.will_rename(server.checker, server.documents, params.files)

    options = t.DiagnosticOptions(inter_file_dependencies=True, workspace_diagnostics=False)

    @server.feature(t.TEXT_DOCUMENT_DIAGNOSTIC, options)
    async def pull(params: t.DocumentDiagnosticParams) -> t.RelatedFullDocumentDiagnosticReport:
        await server.ready(params.text_document.uri)
        found = server.publisher.pull(name_for(params.text_document.uri))
        return t.RelatedFullDocumentDiagnosticReport(found)


def _register_language(server: Server) -> None:
    documents, fit = server.documents, server.abilities

    def on_document(method: str, answer: Callable[[View, Any], Any], options: Any = None) -> None:
        @server.feature(method, options)
        def handle(params: Any) -> Any:
            view = server.view(params.text_document.uri)
            return None if view is None else answer(view, params)

    def on_cursor(
        method: str, answer: Callable[[View, int, Any], Any], options: Any = None
    ) -> None:
        on_document(
            method,
            lambda view, p: answer(view, documents.offset(view.source, p.position), p),
            options,
        )

    on_cursor(t.TEXT_DOCUMENT_HOVER, lambda view, at, _: fit.hover(hover.hover(view, at)))
    on_cursor(t.TEXT_DOCUMENT_DEFINITION, lambda view, at, _: navigation.definition(view, at))
    on_cursor(t.TEXT_DOCUMENT_IMPLEMENTATION, lambda view, at, _: navigation.counterparts(view, at))
    on_cursor(
        t.TEXT_DOCUMENT_REFERENCES,
        lambda view, at, p: navigation.references(view, at, p.context.include_declaration),
    )
    on_cursor(
        t.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, lambda view, at, _: navigation.highlights(view, at)
    )
    on_cursor(t.TEXT_DOCUMENT_PREPARE_RENAME, lambda view, at, _: rename.prepare_rename(view, at))
    on_cursor(t.TEXT_DOCUMENT_RENAME, lambda view, at, p: rename.rename(view, at, p.new_name))
    on_cursor(
        t.TEXT_DOCUMENT_COMPLETION,
        lambda view, at, p: fit.completions(
            completion.complete(view, at, p.context and p.context.trigger_character)
        ),
        t.CompletionOptions(trigger_characters=[".", ":", '"', "/"]),
    )
    on_cursor(
        t.TEXT_DOCUMENT_SIGNATURE_HELP,
        lambda view, at, _: fit.signatures(signatures.signature_help(view, at)),
        t.SignatureHelpOptions(trigger_characters=["(", ","]),
    )
    on_document(t.TEXT_DOCUMENT_FOLDING_RANGE, lambda view, _: folding.folding_ranges(view))
    on_document(t.TEXT_DOCUMENT_FORMATTING, lambda view, _: edits.formatting(view))

    def code_actions(view: View, params: t.CodeActionParams) -> object:
        selection, only = documents.span(view.source, params.range), params.context.only
        wants_fixes = not only or t.CodeActionKind.QuickFix in only
        found = edits.quick_fixes(view, selection) if wants_fixes else []
        if server.offers_tests and not only:
            found += testing.test_actions(view, selection)
        return fit.actions(found)

    fixes = t.CodeActionOptions(code_action_kinds=[t.CodeActionKind.QuickFix])
    on_document(t.TEXT_DOCUMENT_CODE_ACTION, code_actions, fixes)
    on_document(
        t.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL,
        lambda view, _: semantic_tokens.semantic_tokens(
            view, not server.supports("text_document.semantic_tokens.augments_syntax_tokens")
        ),
        semantic_tokens.LEGEND,
    )

    def document_symbols(view: View, _: object) -> object:
        about, outline = "text_document.document_symbol", symbols.outline(view.source, view.tree)
        if server.supports(f"{about}.hierarchical_document_symbol_support"):
            return fit.symbols(symbols.nested_symbols(documents, view.source, outline), about)
        return fit.symbols(symbols.flat_symbols(documents, view.source, outline), about)

    on_document(t.TEXT_DOCUMENT_DOCUMENT_SYMBOL, document_symbols)
    index = symbols.WorkspaceSymbols(server.checker, documents)

    @server.feature(t.WORKSPACE_SYMBOL)
    def workspace_symbols(params: t.WorkspaceSymbolParams) -> list[t.SymbolInformation]:
        files = server.checker.files
        remote = (files.source_root(name) for name in documents.open if image_path_of(name))
        folders = {*server.folders(), *filter(None, remote)}
        names = {*documents.open, *(name for folder in folders for name in files.under(folder))}
        return fit.symbols(index.search(params.query, sorted(names)), "workspace.symbol")


def _register_lenses(server: Server) -> None:
    provider = lenses.Lenses(server.link, server.live, server.show)

    @server.feature(t.TEXT_DOCUMENT_CODE_LENS)
    async def code_lenses(params: t.CodeLensParams) -> list[t.CodeLens]:
        uri = params.text_document.uri
        await server.ready(uri)
        found = await provider.lenses(uri, lambda: server.view(uri))
        view = server.view(uri) if server.offers_tests else None
        return found + (testing.test_lenses(view) if view else [])

    @server.command(testing.RUN_TEST)
    async def run_test(uri: str, test: str) -> str:
        return await testing.run_test(server.checker.files, uri, test, server.show)

    def add_command(command: str) -> None:
        @server.command(command)
        async def run(uri: str) -> str:
            return await provider.run(command, uri)

    for command in (lenses.ACTORS, lenses.SPAWN, lenses.RELOAD):
        add_command(command)
