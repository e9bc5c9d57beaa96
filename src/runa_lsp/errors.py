"""The error with which a feature declines a request."""

from lsprotocol.types import LSPErrorCodes
from pygls.exceptions import JsonRpcException


class Refusal(JsonRpcException):
    """A request that cannot be met. The editor shows the message."""

    def __init__(self, message: str) -> None:
        super().__init__(message, LSPErrorCodes.RequestFailed.value)
