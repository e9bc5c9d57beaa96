"""Calling host functions for a test, with a deadline.

Python cannot end a call that hangs. So calls run on a thread, which is abandoned if one does.
"""

import asyncio
import queue
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple

from runa_core.host.functions import HostCallError, HostFunctions
from runa_core.values import Value

_ABANDONED = "abandoned host call"


def has_abandoned_call() -> bool:
    """Whether a host function that ran out of time has still not returned."""
    return any(thread.name == _ABANDONED for thread in threading.enumerate())


class _Call(NamedTuple):
    module: str
    name: str
    arguments: Sequence[Value]
    result: Future[Value]


class TimedCalls:
    """Makes calls one at a time, on one thread and one event loop, which modules may rely on."""

    def __init__(self, functions: HostFunctions) -> None:
        self._functions = functions
        self._calls: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None

    def call(self, module: str, name: str, arguments: Sequence[Value], deadline: float) -> Value:
        """Raises `HostCallError`, or `TimeoutError` once `time.monotonic` passes the deadline."""
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, args=[self._calls], daemon=True)
            self._thread.start()
        call = _Call(module, name, arguments, Future())
        self._calls.put(call)
        try:
            return call.result.result(min(deadline - time.monotonic(), threading.TIMEOUT_MAX))
        except (TimeoutError, KeyboardInterrupt):
            self._thread.name = _ABANDONED
            self.close()
            raise

    def close(self) -> None:
        self._calls.put(None)
        self._calls, self._thread = queue.SimpleQueue(), None

    def _serve(self, calls: queue.SimpleQueue[_Call | None]) -> None:
        functions = self._functions
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            for module, name, arguments, result in iter(calls.get, None):
                try:
                    if functions.is_async(module, name):
                        result.set_result(runner.run(functions.call_async(module, name, arguments)))
                    else:
                        result.set_result(functions.call(module, name, arguments))
                except BaseException as error:  # such as a cancellation, which is no `Exception`
                    result.set_exception(HostCallError(str(error) or repr(error)))
