"""The client for an image in the same process."""

from collections.abc import Callable
from functools import partial

from runa_core.host.connection import Connection
from runa_core.ops.client import QueuedClient
from runa_core.ops.messages import Notification, R, Request


class LocalClient(QueuedClient):
    def __init__(self, accept: Callable[[Callable[[Notification], None]], Connection]) -> None:
        super().__init__()
        self._connection = accept(self._receive_notification)

    async def call(self, request: Request[R]) -> R:
        call_id = next(self._call_ids)
        answer = self._expect_answer(call_id)
        await self._connection.request(request, partial(self._receive_answer, call_id))
        result: R = await answer
        return result

    async def close(self) -> None:
        self._connection.close()
        self._end("the connection is closed")
