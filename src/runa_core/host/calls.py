"""Runs an image's host calls beside its scheduler, so that a slow one holds up only its caller."""

import asyncio
from collections.abc import Callable
from functools import partial

from runa_core.host.functions import HostCallError, HostFunctions
from runa_core.host.threads import in_thread
from runa_core.image import HostCall, Image
from runa_core.values import Value

MAX_THREADS = 32


class CallRunner:
    """Runs async host functions on the event loop, and plain ones on threads."""

    def __init__(
        self, image: Image, functions: HostFunctions, enter: Callable[[Callable[[], None]], None]
    ) -> None:
        """`enter` runs an action on the image and then lets the scheduler look at the outcome."""
        self._image = image
        self._functions = functions
        self._enter = enter
        self._threads = asyncio.Semaphore(MAX_THREADS)
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, call: HostCall) -> None:
        task = asyncio.create_task(self._answer(call))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _answer(self, call: HostCall) -> None:
        try:
            if self._functions.is_async(call.module, call.function):
                value = await self._functions.call_async(call.module, call.function, call.args)
            else:
                async with self._threads:
                    value = await self._on_thread(call)
        except HostCallError as error:
            self._enter(partial(self._image.parts.waits.fail_call, call, str(error)))
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task is not None and task.cancelling():
                raise
            self._enter(partial(self._image.parts.waits.fail_call, call, "it was cancelled"))
        except GeneratorExit:
            raise
        except BaseException as error:  # left to asyncio, a KeyboardInterrupt would end the loop
            self._enter(partial(self._image.parts.waits.fail_call, call, repr(error)))
        else:
            self._enter(partial(self._image.parts.waits.finish_call, call, value))

    def _on_thread(self, call: HostCall) -> asyncio.Future[Value]:
        def work() -> Value:
            try:
                return self._functions.call(call.module, call.function, call.args)
            except BaseException as error:
                raise HostCallError(str(error) or repr(error)) from None

        return asyncio.wrap_future(in_thread(work, f"{call.module}::{call.function}"))
