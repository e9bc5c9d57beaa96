"""The connections of a Python client, which outlast a restart of its server."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from typing import TypeVar

from runa_core.errors import ErrorCode
from runa_core.ops.client import Client
from runa_core.ops.errors import OpError
from runa_core.ops.events import Happened, Logged, Subscribe
from runa_ws.client import SocketClient
from runa_ws.finding import Found, open_again

T = TypeVar("T")
News = TypeVar("News", Logged, Happened)

_MAX_UNREAD_BATCHES = 8


class Link:
    """Keeps one connection for calls, and one for each follower, all to the same project."""

    def __init__(self, found: Found) -> None:
        self._found = found
        self._turn = asyncio.Lock()
        """Keeps calls in order while one of them reconnects."""
        self._subscribing: list[asyncio.Task[SocketClient]] = []
        self._followers: set[SocketClient] = set()
        self._closed = False

    async def client(self) -> Client:
        """The connection for the next call: a new one, if the server has closed the last."""
        async with self._turn:
            await self.subscribed()
            if not await self._found.client.is_open() and not self._closed:
                await self._found.client.close()
                self._found = await open_again(self._found)
                await self._found.client.call(Subscribe(changes=False))
            return self._found.client

    async def subscribed(self) -> None:
        """Wait for new followers, so that they miss nothing that later calls cause."""
        while self._subscribing:
            await asyncio.wait(self._subscribing)
            self._subscribing = [task for task in self._subscribing if not task.done()]

    def follow(
        self, wanted: Subscribe, kind: type[News], items: Callable[[News], list[T]]
    ) -> AsyncGenerator[list[T], None]:
        """Subscribe at once, and give the items of each notification of that kind."""
        subscribing = asyncio.create_task(self._subscribe(wanted))
        self._subscribing.append(subscribing)
        return self._read(subscribing, kind, items)

    async def _subscribe(self, wanted: Subscribe) -> SocketClient:
        if self._closed:
            raise OpError(ErrorCode.CONNECTION_CLOSED, "the connection is closed")
        client = (await open_again(self._found)).client
        self._followers.add(client)
        try:
            await client.call(wanted)
        except OpError:
            await self._leave(client)
            raise
        client.max_unread = _MAX_UNREAD_BATCHES
        return client

    async def _read(
        self,
        subscribing: asyncio.Task[SocketClient],
        kind: type[News],
        items: Callable[[News], list[T]],
    ) -> AsyncGenerator[list[T], None]:
        client = await asyncio.shield(subscribing)
        try:
            async for news in client.notifications():
                if isinstance(news, kind):
                    if news.dropped:
                        warning = "%d entries came faster than they were read, and are left out"
                        logging.getLogger("runa").warning(warning, news.dropped)
                    yield items(news)
            if not self._closed:
                raise OpError(ErrorCode.CONNECTION_CLOSED, "the image closed the connection")
        finally:
            await self._leave(client)

    async def _leave(self, client: SocketClient) -> None:
        self._followers.discard(client)
        await client.close()

    async def close(self) -> None:
        self._closed = True
        async with self._turn:
            await self.subscribed()
            for client in [self._found.client, *self._followers]:
                await self._leave(client)
