"""Compiling on another thread, so that a large source holds up only whoever asked for it."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial

from runa_core.debug.target import Target
from runa_core.host.threads import in_thread
from runa_core.image import Actor, Context, Source
from runa_core.image.code.compiler import Compiled
from runa_core.rune.vm.invocation import current

PATIENCE_SECONDS = 0.02
"""How long the event loop stands still for a source, which is enough for most."""
MAX_AT_ONCE = 2
"""Each can take much memory. With two, a small source does not wait for a large one."""


class StillCompiling(Exception):
    """The request has changed nothing, and should be started again when its obstacle is done."""


class Attempts:
    """The compilations that one request has asked for, over all the times that it was started."""

    def __init__(self) -> None:
        self.awaited: dict[Source, Future[Compiled]] = {}
        self.used: list[Future[Compiled]] = []
        """Keeps their code alive, or a request for many sources might never have them all."""
        self.obstacle: Future[Compiled] | None = None
        """What the latest attempt was broken off for."""

    def take_obstacle(self) -> Future[Compiled] | None:
        obstacle, self.obstacle = self.obstacle, None
        return obstacle


class BackgroundCompiler:
    """Does an image's compiling. A handler waits inside its turn, and a request is repeated."""

    def __init__(self, target: Target, enter: Callable[[Callable[[], None]], None]) -> None:
        self._target, self._image, self._enter = target, target.image, enter
        self._loop = asyncio.get_running_loop()
        self._running: dict[Source, Future[Compiled]] = {}
        self._room = threading.Semaphore(MAX_AT_ONCE)
        self._attempts: Attempts | None = None
        self._image.compiler.perform = self._perform

    @contextmanager
    def deferring(self, attempts: Attempts | None) -> Iterator[None]:
        """Inside this block, given `attempts`, a source that takes long raises `StillCompiling`."""
        self._attempts = attempts
        try:
            yield
        finally:
            self._attempts = None

    def _perform(self, root: Source, work: Callable[[], Compiled]) -> Compiled:
        if attempts := self._attempts:
            future = attempts.awaited.pop(root, None) or self._start(root, work)
            if not future.done():
                attempts.awaited[root] = attempts.obstacle = future
                raise StillCompiling
            attempts.used.append(future)
        elif actor := self._running_actor():
            future, waits = self._start(root, work), self._image.parts.waits
            future.add_done_callback(lambda _: self._soon(partial(waits.unblock, actor)))
            waits.wait_for_compiler(actor, root.path, future.done)
        else:
            return work()
        return future.result()

    def _running_actor(self) -> Actor | None:
        """The actor that asks, if it may wait. Under ticks, that would make runs differ."""
        if self._target.runs_in_real_time:
            with suppress(RuntimeError):  # no Rune code is running
                invocation = current()
                if isinstance(context := invocation.host, Context):
                    actor = self._image.find(context.turn.actor)
                    if actor and actor.active and actor.active.invocation is invocation:
                        return None if actor.pinned else actor
        return None

    def _start(self, root: Source, work: Callable[[], Compiled]) -> Future[Compiled]:
        def take_turn() -> Compiled:
            with self._room:
                return work()

        if (future := self._running.get(root)) is None:
            future = self._running[root] = in_thread(take_turn, "compiler")
            future.add_done_callback(lambda _: self._running.pop(root))
            wait([future], PATIENCE_SECONDS)
        return future

    def _soon(self, action: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._enter, action)
