"""Running work beside the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def in_thread(work: Callable[[], T], name: str = "background") -> Future[T]:
    """An executor's threads are joined at exit, so there work that hangs would keep a server up."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return future


async def until_done(future: Future[Any]) -> None:
    """Wait for it to end, whether with a result or with an error."""
    with suppress(Exception):
        await asyncio.wrap_future(future)
