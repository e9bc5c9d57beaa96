"""An event loop on a thread of its own, through which blocking code calls the async client."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncGenerator, Coroutine, Generator
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from runa_core.errors import ErrorCode
from runa_core.ops.errors import OpError

T = TypeVar("T")


class LoopThread:
    """Runs coroutines for any thread. Closing it cancels those that still wait."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._submitting = threading.Lock()
        self._is_open = True
        self._thread = threading.Thread(target=self._serve, name="runa", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        with contextlib.suppress(CancelledError):
            with self._submitting:
                if not self._is_open:
                    coroutine.close()
                    raise CancelledError
                future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
            return future.result()
        raise OpError(ErrorCode.CONNECTION_CLOSED, "the connection is closed")

    def flatten(self, batches: AsyncGenerator[list[T], None]) -> Generator[T, None, None]:
        """Give the items of each batch. It ends quietly if this loop is closed."""

        async def next_batch() -> list[T] | None:
            return await anext(batches, None)

        try:
            while (batch := self.run(next_batch())) is not None:
                yield from batch
        except OpError:
            if self._is_open:
                raise

    def close(self) -> None:
        with self._submitting:
            self._is_open = False
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()
