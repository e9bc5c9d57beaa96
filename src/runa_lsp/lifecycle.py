"""The rules of a session that pygls leaves out: every request gets an answer, and only those
between `initialize` and `shutdown` are served."""

from collections.abc import Callable
from typing import Any, NoReturn

from cattrs import Converter
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidRequest, JsonRpcServerNotInitialized
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCRequestMessage, LanguageServerProtocol, lsp_method

_REFUSE = "$/runa/refuse"
"""A request is refused by turning it into one of this method, whose parameter is the error."""

_LEFT_TO_THE_SERVER = (
    # pygls would keep its own texts, and it ends lines at characters where the protocol does not.
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    # pygls would answer nothing after it.
    types.SHUTDOWN,
)


class Lifecycle(LanguageServerProtocol):
    """pygls's protocol, with the refusals that the specification asks for."""

    on_initialize: Callable[[types.InitializeParams, types.ServerCapabilities], None]
    """May change what the server is about to offer."""

    def __init__(self, server: LanguageServer, converter: Converter) -> None:
        super().__init__(server, converter)
        self.is_initialized = self.has_shut_down = False
        for method in _LEFT_TO_THE_SERVER:
            del self.fm.builtin_features[method]

    def structure_message(self, data: dict[str, Any]) -> Any:
        if "jsonrpc" in data and "method" in data:
            data.setdefault("params", None)
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" not in data or "method" not in data:
                raise
            return JsonRPCRequestMessage(data["id"], _REFUSE, self.VERSION, error)

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method is None or (error := self._objection(method)) is None:
            self.has_shut_down |= method == types.SHUTDOWN
            super().handle_message(message)
        elif hasattr(message, "id"):
            super().handle_message(JsonRPCRequestMessage(message.id, _REFUSE, self.VERSION, error))

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Any:
        result = yield from super().lsp_initialize(params)
        self.on_initialize(params, result.capabilities)
        self.is_initialized = True
        return result

    @lsp_method(_REFUSE)
    def refuse(self, error: JsonRpcException) -> NoReturn:
        raise error

    def _objection(self, method: str) -> JsonRpcException | None:
        if method in (types.EXIT, _REFUSE):
            return None
        if self.has_shut_down:
            return JsonRpcInvalidRequest("the server has shut down")
        if method == types.INITIALIZE:
            return JsonRpcInvalidRequest("initialized twice") if self.is_initialized else None
        return None if self.is_initialized else JsonRpcServerNotInitialized()
