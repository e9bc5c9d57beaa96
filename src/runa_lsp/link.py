"""The connection to an image, which may come and go while the editor stays."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from runa_core.host.discovery import find_address, project_folder
from runa_core.ops.client import Client
from runa_core.ops.errors import OpError
from runa_core.ops.scheduler import ImageInfo

RETRY_SECONDS = 1.0
THROTTLE_SECONDS = 0.2
"""A busy image changes all the time, so it is read no more often than this."""
PATIENCE_SECONDS = 2.0
"""How long anything that an editor waits for may wait for the image."""


class Joined:
    def __init__(self, client: Client, address: str, info: ImageInfo) -> None:
        self.client = client
        self.address = address
        self.info = info


class Link:
    """Its one task connects, and calls `synchronize` whenever the image may have changed."""

    def __init__(
        self,
        address: str | None,
        folders: Callable[[], Iterable[str]],
        synchronize: Callable[[Joined | None], Awaitable[None]],
        log: Callable[[str], object],
    ) -> None:
        self.address = address
        self.joined: Joined | None = None
        self._folders = folders
        self._synchronize = synchronize
        self._log = log
        self._last_logged = ""
        self._wake = asyncio.Event()
        self._waiters: list[asyncio.Future[None]] = []
        self._task: asyncio.Task[None] | None = None
        self._listener: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._run())

    async def stop(self) -> None:
        if self._task is not None:
            self._task.cancel()
            await asyncio.wait([self._task])
        await self._leave()

    async def catch_up(self) -> None:
        """Wait until the image, if there is one, has been read afresh."""
        self.start()
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter)
        self._wake.set()
        await asyncio.wait([waiter], timeout=PATIENCE_SECONDS)

    async def _run(self) -> None:
        while True:
            self._wake.clear()
            waiters, self._waiters = self._waiters, []
            try:
                self.joined = self.joined or await self._join()
                if self.joined is not None:
                    await self._synchronize(self.joined)
            except OpError as error:
                self._say(f"lost the image: {error.message}")
                await self._leave()
                await self._synchronize(None)
            for waiter in waiters:
                waiter.set_result(None)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None if self.joined else RETRY_SECONDS):
                    await self._wake.wait()

    async def _join(self) -> Joined | None:
        for address, project in self._candidates():
            from runa_ws.finding import open_image, open_project

            try:
                opening = open_project(project, address) if project else open_image(address, Path())
                found = await opening
            except OpError as error:
                self._say(error.message)
                continue
            self._listener = asyncio.create_task(self._listen(found.client))
            self._say(f"joined the image at {address}")
            return Joined(*found)
        return None

    def _candidates(self) -> list[tuple[str, Path | None]]:
        if self.address is not None:
            return [(self.address, None)]
        projects = dict.fromkeys(project_folder(Path(folder)) for folder in self._folders())
        return [(address, each) for each in projects if each and (address := find_address(each))]

    async def _listen(self, client: Client) -> None:
        loop, due = asyncio.get_running_loop(), 0.0
        async for _ in client.notifications():
            if loop.time() >= due:
                due = loop.time() + THROTTLE_SECONDS
                loop.call_at(due, self._wake.set)
        self._wake.set()

    async def _leave(self) -> None:
        joined, self.joined = self.joined, None
        if self._listener is not None:
            self._listener.cancel()
        if joined is not None:
            await joined.client.close()

    def _say(self, message: str) -> None:
        if message != self._last_logged:
            self._last_logged = message
            self._log(message)
