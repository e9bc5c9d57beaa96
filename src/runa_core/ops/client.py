"""The typed client: the same interface in the image's process and over a WebSocket."""

import asyncio
import itertools
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import Any, Self

from runa_core.errors import ErrorCode
from runa_core.ops.errors import OpError
from runa_core.ops.messages import Notification, R, Request


class Client(ABC):
    @abstractmethod
    async def call(self, request: Request[R]) -> R:
        """Give the operation's result or raise OpError. Calls may overlap; they start in order."""

    @abstractmethod
    def notifications(self) -> AsyncIterator[Notification]:
        """The notifications in order, for one reader. They end when the connection does."""

    @abstractmethod
    async def close(self) -> None:
        """End the connection. Calls that still wait raise `connection_closed`."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class QueuedClient(Client):
    """The bookkeeping that every transport shares: waiting calls and unread notifications."""

    def __init__(self) -> None:
        self._call_ids = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._unread: asyncio.Queue[Notification | None] = asyncio.Queue()
        self._ended_because: str | None = None

    async def notifications(self) -> AsyncIterator[Notification]:
        while (notification := await self._unread.get()) is not None:
            yield notification
        self._unread.put_nowait(None)

    def _expect_answer(self, call_id: int) -> asyncio.Future[Any]:
        if self._ended_because is not None:
            raise OpError(ErrorCode.CONNECTION_CLOSED, self._ended_because)
        self._answers[call_id] = asyncio.get_running_loop().create_future()
        return self._answers[call_id]

    def _receive_answer(self, call_id: int, outcome: object) -> None:
        answer = self._answers.pop(call_id, None)
        if answer is None or answer.done():  # the caller was cancelled
            return
        if isinstance(outcome, OpError):
            answer.set_exception(outcome)
        else:
            answer.set_result(outcome)

    def _receive_notification(self, notification: Notification) -> None:
        if self._ended_because is None:
            self._unread.put_nowait(notification)

    def _end(self, cause: str) -> None:
        if self._ended_because is None:
            self._ended_because = cause
            for call_id in list(self._answers):
                self._receive_answer(call_id, OpError(ErrorCode.CONNECTION_CLOSED, cause))
            self._unread.put_nowait(None)
