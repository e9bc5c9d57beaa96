"""What the server adds to pygls's handling of messages."""

from __future__ import annotations

import json
import logging
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol, lsp_method

from runa_core.image.portable.codecs import MAX_JSON_NESTING, load_json
from runa_core.rune.source import Position
from runa_lsp.documents import Change, name_for

if TYPE_CHECKING:
    from runa_lsp.server import Server

_log = logging.getLogger(__name__)


class Protocol(LanguageServerProtocol):
    """Hands the texts to `Documents` instead of pygls's workspace."""

    _server: Server

    def receive(self, body: bytes) -> bool:
        """True if the message has been dealt with in full."""
        try:
            if body.count(b"[") + body.count(b"{") > MAX_JSON_NESTING:
                load_json(body.decode(errors="replace"))  # `json` would overflow the C stack
            data = json.loads(body)
            if not self._shutdown and self._handle_keystroke(data):
                return True
            self.handle_message(self.structure_message(data))
        except Exception as error:
            _log.exception("cannot handle a message")
            self._server.report_server_error(error, JsonRpcException)
        return False

    def _handle_keystroke(self, data: Any) -> bool:
        """pygls takes as long to read and dispatch these two as they take to carry out."""
        server = self._server
        match data:
            case {
                "method": types.TEXT_DOCUMENT_DID_CHANGE,
                "params": {
                    "textDocument": {"uri": str(uri), "version": int(version)},
                    "contentChanges": [
                        {
                            "range": {
                                "start": {"line": int(line), "character": int(column)},
                                "end": {"line": int(end_line), "character": int(end_column)},
                            },
                            "text": str(text),
                        }
                    ],
                },
            } if min(line, column, end_line, end_column) >= 0:
                edges = Position(line, column), Position(end_line, end_column)
                server.changed(uri, version, [Change(edges, text)])
                return True
            case {
                "id": int(number) | str(number),
                "method": types.TEXT_DOCUMENT_DIAGNOSTIC,
                "params": {"textDocument": {"uri": str(uri)}},
            } if server.is_ready(uri):
                try:
                    found = server.publisher.pull(name_for(uri))
                except Exception:
                    return False  # pygls asks again, and answers with the error
                report = {"kind": "full", "items": found}
                self._send_data({"jsonrpc": self.VERSION, "id": number, "result": report})
                return True
        return False

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls would leave a request that it cannot read without an answer."""
        if "jsonrpc" in data and "method" in data:
            data.setdefault("params", None)
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Any:
        result = yield from super().lsp_initialize(params)
        self._server.agree(params, result.capabilities)
        return result

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._server.opened(params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        document, changes = params.text_document, map(Change.of, params.content_changes)
        self._server.changed(document.uri, document.version, list(changes))

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._server.closed(params)
