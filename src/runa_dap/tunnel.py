"""Carries the wire protocol inside a debug session, so that an editor's views need no port."""

import asyncio

from runa_core.errors import ErrorCode
from runa_core.ops.debug import DebugAttach
from runa_core.ops.errors import OpError
from runa_core.ops.events import ImageChanged, Subscribe
from runa_dap.arguments import Call
from runa_dap.editor import Editor
from runa_dap.errors import RequestError
from runa_dap.framing import Json
from runa_dap.reading import read
from runa_dap.target import Target
from runa_ws import frames

CALL = "runa/call"

_ENDED = "that image has ended"


class Tunnel:
    """Answers `runa/call` from the session's image, and passes on the news of its changes.

    A call does not wait on the agenda, so a busy view never delays a step, nor a step a view.
    """

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._target: Target | None = None
        self._number = 0
        """Tells the images of one session apart, so that no call reaches a restarted one."""
        self._calls: set[asyncio.Task[None]] = set()

    def open(self, target: Target) -> None:
        if self._editor.has_views:
            self._target = target
            self._number += 1
            sources = None if target.folder is None else str(target.folder)
            self._editor.event("runa/image", {"image": self._number, "sources": sources})

    def close(self) -> None:
        self._target = None

    def announce(self, change: ImageChanged) -> None:
        if self._target is not None:
            frame = frames.encode_notification(change).decode()
            self._editor.event("runa/notification", {"frame": frame})

    def call(self, request: Json) -> None:
        task = asyncio.create_task(self._answer(request))
        self._calls.add(task)
        task.add_done_callback(self._calls.discard)

    async def _answer(self, request: Json) -> None:
        try:
            call = read(Call, request.get("arguments"))
            if self._target is None or call.image != self._number:
                raise RequestError(_ENDED)
            answer = await _exchange(self._target, call.frame)
            self._editor.respond(request, {"frame": answer.decode()})
        except RequestError as error:
            self._editor.refuse(request, str(error))


async def _exchange(target: Target, frame: str) -> bytes:
    try:
        call_id, operation = frames.decode_request(frame)
    except frames.BadFrame as bad:
        return frames.encode_answer(bad.call_id, bad.error)
    try:
        if isinstance(operation, Subscribe | DebugAttach):
            cause = f"{operation.op} would disturb the debug session, whose connection this is"
            raise OpError(ErrorCode.INVALID_STATE, cause)
        return frames.encode_answer(call_id, await target.call(operation))
    except OpError as error:
        if error.code == ErrorCode.CONNECTION_CLOSED:
            raise RequestError(_ENDED) from None
        return frames.encode_answer(call_id, error)
