"""The envelopes of the wire protocol, which `docs/protocol.md` describes."""

import json
import logging
from typing import Any, TypeAlias

import orjson

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.ops.errors import OpError
from runa_core.ops.messages import Notification, Request
from runa_core.ops.table import request_type
from runa_core.values import DuplicateKeys, load_json
from runa_ws import codec

VERSION = 5
SUBPROTOCOL = "runa-debug"
MAX_REQUEST_BYTES = 1024 * 1024
MAX_ID_CHARACTERS = 128

CallId: TypeAlias = int | str | None

# A refused or broken handshake is the peer's trouble, and not worth a traceback here.
socket_log = logging.getLogger("runa.sockets")
socket_log.setLevel(logging.CRITICAL)

_dump = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


class BadFrame(Exception):
    def __init__(self, call_id: CallId, error: OpError) -> None:
        self.call_id = call_id
        self.error = error


def _frame(**fields: object) -> bytes:
    # A lone surrogate can only stand in a JSON string, where this gives its JSON escape.
    return _dump({"version": VERSION, **fields}).encode(errors="backslashreplace")


def encode_request(call_id: int, request: Request[Any]) -> bytes:
    frame = _frame(id=call_id, op=request.op, params=codec.encode_params(request))
    if len(frame) > MAX_REQUEST_BYTES:
        raise _too_large(len(frame))
    return frame


def encode_answer(call_id: CallId, outcome: object) -> bytes:
    if isinstance(outcome, OpError):
        error = {"code": outcome.code, "message": outcome.message, "data": outcome.data}
        return _frame(id=call_id, error=error)
    return _frame(id=call_id, result=codec.encode_result(outcome))


def encode_notification(notification: Notification) -> bytes:
    return _frame(notification=notification.notification, params=codec.encode_result(notification))


def decode_request(frame: str | bytes) -> tuple[CallId, Request[Any]]:
    """Raises BadFrame, with the request's id whenever it can be found."""
    if isinstance(frame, bytes):
        raise BadFrame(None, _malformed("a request must be a text frame, not a binary one"))
    size = len(frame) if frame.isascii() else len(frame.encode())
    if size > MAX_REQUEST_BYTES:
        raise BadFrame(_id_of_refused(frame), _too_large(size))
    try:
        envelope = load_json(frame)
    except ImageError as error:
        raise BadFrame(_id_of_refused(frame), _malformed(error.message)) from None
    if not isinstance(envelope, dict):
        raise BadFrame(None, _malformed("a request must be a JSON object"))
    call_id = envelope.get("id")
    if not _is_id(call_id):
        expected = f"an integer, or a string of at most {MAX_ID_CHARACTERS} characters"
        raise BadFrame(None, _malformed(f'a request needs an "id": {expected}'))
    try:
        return call_id, _open(envelope)
    except OpError as error:
        raise BadFrame(call_id, error) from None


def _open(envelope: dict[str, Any]) -> Request[Any]:
    if isinstance(envelope, DuplicateKeys):
        raise _malformed(f"duplicate key {quote(envelope.key)}")
    if type(envelope.get("version")) is not int or envelope["version"] != VERSION:
        raise OpError(
            ErrorCode.UNSUPPORTED_VERSION, f'this server speaks only "version": {VERSION}'
        )
    name = envelope.get("op")
    if not isinstance(name, str):
        raise _malformed('a request needs an "op": the name of an operation')
    if unknown := envelope.keys() - {"version", "id", "op", "params"}:
        raise _malformed(f'unknown key {quote(min(unknown))}; arguments go under "params"')
    operation = request_type(name)
    if operation is None:
        raise OpError(ErrorCode.UNKNOWN_OPERATION, f"there is no operation {quote(name)}")
    return codec.decode_params(envelope.get("params", {}), operation)


def _is_id(call_id: object) -> bool:
    if isinstance(call_id, str):
        return len(call_id) <= MAX_ID_CHARACTERS
    return type(call_id) is int and abs(call_id) <= codec.MAX_EXACT_INTEGER


def _id_of_refused(frame: str) -> CallId:
    """The id of a frame that is JSON but past a limit, so that its sender is not left waiting."""
    try:
        call_id: CallId = orjson.loads(frame)["id"]
    except (ValueError, TypeError, KeyError):
        return None
    return call_id if _is_id(call_id) else None


def _malformed(message: str) -> OpError:
    return OpError(ErrorCode.MALFORMED_REQUEST, message)


def _too_large(size: int) -> OpError:
    limit = f"a request may take at most {MAX_REQUEST_BYTES >> 20} MiB"
    return OpError(ErrorCode.LIMIT_EXCEEDED, f"{limit}, and this one takes {size:,} bytes")
