"""The owner of an image. Whatever touches the image runs on its event loop, one at a time."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, cast

from runa_core.debug.target import LiveImage, Target
from runa_core.errors import ImageError
from runa_core.host.compiling import BackgroundCompiler
from runa_core.host.connection import Connection
from runa_core.host.local import LocalClient
from runa_core.host.memory import memory_gauge
from runa_core.host.outbox import Outbox
from runa_core.host.pacing import give_way
from runa_core.host.threads import in_thread
from runa_core.image import HostModule, Image, MemoryFiles, Sources, actor_compiler
from runa_core.image.code.sources import SourceFiles
from runa_core.image.schedule.memory import MemoryGuard
from runa_core.ops.client import Client
from runa_core.ops.context import Identity, Owner
from runa_core.ops.errors import OpError
from runa_core.ops.messages import Notification

if TYPE_CHECKING:
    from runa_core.host.calls import CallRunner
    from runa_core.host.watcher import FolderWatcher
    from runa_core.store import SourceFolder, Store

T = TypeVar("T")

SLICE_SECONDS = 0.003
"""How long actors run before requests get a turn."""
_FUEL_BETWEEN_LOOKS = 9000
"""Fuel is only a rough measure of time, so a slice looks at the real time this often."""

_log = logging.getLogger("runa")


class HostOptions(NamedTuple):
    """With neither `root` nor `sources`, the image is in memory and holds the examples."""

    root: Path | None = None
    """A project's folder: sources under `source/`, and the store under `.runa/`."""
    sources: SourceFiles | None = None
    """Instead of `root`, sources beside which nothing is stored."""
    persist: bool = False
    running: bool = False
    watch: bool = False
    seed: int | None = None
    host_modules: Sequence[str] = ()


class Host:
    """Runs an image on the event loop, and joins it to real time, files, Python and clients.

    Use it as an async context manager. Entering raises OpError if the image cannot open.
    """

    def __init__(self, options: HostOptions, target: Target | None = None) -> None:
        """A `target`, such as a recording, takes the place of the image that `options` describe."""
        self.options = options
        self._given_target = target
        self.connections: set[Connection] = set()
        self.identity = Identity(
            image_id=os.urandom(8).hex(),
            root=None if options.root is None else str(options.root.resolve()),
            persistent=options.persist,
        )
        self.host_modules: list[HostModule] = []
        self.store: Store | None = None
        self._folder: SourceFolder | None = None
        self._watcher: FolderWatcher | None = None
        self._calls: CallRunner | None = None
        self._local_clients: list[LocalClient] = []
        self._shared: dict[object, Any] = {}
        self._watchers: list[Callable[[], None]] = []
        self._wake = asyncio.Event()
        self._clock_read_at = time.monotonic()
        self._has_more = False
        self._closed = False

    async def __aenter__(self) -> Self:
        try:
            self._open()
        except ImageError as error:
            if self.store is not None:
                with contextlib.suppress(ImageError):  # the first error names the cause
                    self.store.close()
            raise OpError(error.code, error.message) from None
        self.outbox = Outbox(self.store if self.options.persist else None)
        self.compiler = BackgroundCompiler(self.target, self.enter)
        if self.options.watch and self._folder is not None:
            from runa_core.host.watcher import FolderWatcher

            self._watcher = FolderWatcher(self._folder.root, self._files_changed)
        self._clock_read_at = time.monotonic()
        self._scheduler = asyncio.create_task(self._schedule(), name="scheduler")
        return self

    async def __aexit__(self, *_: object) -> None:
        self._scheduler.cancel()
        if self._calls is not None:
            self._calls.close()
        await self.outbox.close()
        for client in self._local_clients:
            await client.close()
        for connection in list(self.connections):
            connection.close()
        self._closed = True
        if self._watcher is not None:
            self._watcher.close()
        try:
            if self.store is not None:
                self.store.close()
        except ImageError as error:
            raise OpError(error.code, error.message) from None
        finally:
            self.image.close()

    def _open(self) -> None:
        options = self.options
        seed = int.from_bytes(os.urandom(7)) if options.seed is None else options.seed
        if options.host_modules:
            from runa_core.host.calls import CallRunner
            from runa_core.host.functions import load_host_functions

            functions = load_host_functions(options.host_modules, options.root)
            self.host_modules = functions.modules
        if self._given_target is not None:
            self.image = self._given_target.image
        elif options.root is not None:
            from runa_core.store import Store

            self.store = Store.open(options.root, persist=options.persist)
            self._folder = self.store.folder
            self.image = self.store.load_image(seed=seed, host_modules=self.host_modules)
        else:
            self.image = Image(seed, self._open_sources(), actor_compiler(self.host_modules))
        self.image.running = options.running
        self.target: Target = self._given_target or LiveImage(self.image)
        if self._given_target is None:
            self.image.clock.time_of_day = lambda: time.time_ns() // 1_000_000
        self.image.parts.scheduler.memory = self._memory = MemoryGuard(memory_gauge)
        if options.host_modules:
            self._calls = CallRunner(self.image, functions, self.enter)

    def _open_sources(self) -> Sources:
        if self.options.sources is None:
            from runa_core.host.examples import example_sources

            return Sources(MemoryFiles(example_sources()))
        return Sources(self.options.sources)

    def connect(self) -> Client:
        """A client in this process. It is closed with the host, if not before."""
        self._local_clients.append(LocalClient(self.accept))
        return self._local_clients[-1]

    def accept(self, notify: Callable[[Notification], None]) -> Connection:
        connection = Connection(self, notify)
        self.connections.add(connection)
        return connection

    def enter(self, action: Callable[[], object]) -> None:
        """Act on the image at the right time of its clock, then see to what the action set off."""
        if not self._closed:
            self._act(action)
            self._wake.set()

    def shared(self, factory: Callable[[Owner], T]) -> T:
        if factory not in self._shared:
            self._shared[factory] = factory(self)
        return cast(T, self._shared[factory])

    def after(self, seconds: float, callback: Callable[[], None]) -> Callable[[], None]:
        return asyncio.get_running_loop().call_later(seconds, self.enter, callback).cancel

    def in_background(self, work: Callable[[], T]) -> Future[T]:
        return in_thread(work)

    def watch(self, callback: Callable[[], None]) -> None:
        self._watchers.append(callback)

    def _act(self, action: Callable[[], object]) -> bool:
        """Tell whether all went well. A fault in Runa is logged, and the image goes on."""
        try:
            self._follow_real_time()
            action()
            if self._calls is not None:
                for call in self.image.parts.waits.take_calls():
                    self.outbox.post_effect(partial(self._calls.start, call))
            for callback in self._watchers:
                callback()
        except Exception:
            _log.exception("a fault inside Runa")
            return False
        finally:
            self.outbox.note_change()
        return True

    def _follow_real_time(self) -> None:
        elapsed_ms = int((time.monotonic() - self._clock_read_at) * 1000)
        self._clock_read_at += elapsed_ms / 1000
        if elapsed_ms and self.target.runs_in_real_time:
            self.image.elapse(elapsed_ms)

    async def _schedule(self) -> None:
        image = self.image
        while True:
            while image.running:
                if not self._act(self._run_slice):
                    image.running = False
                    _log.error("the scheduler is manual now, so that the fault does not repeat")
                if not (self._has_more or (self.target.runs_in_real_time and image.busy)):
                    break
                await give_way()
            await self._sleep()
            await asyncio.sleep(0)  # an answer that is ready leaves before the next slice

    def _run_slice(self) -> None:
        end = time.perf_counter() + SLICE_SECONDS
        self._has_more = True
        while self._has_more and time.perf_counter() < end:
            self._has_more = self.target.run(_FUEL_BETWEEN_LOOKS)
        if self._memory.must_halt:
            self._memory.must_halt = self.image.running = False
            _log.error("%s; the scheduler is manual now", self._memory.describe())

    async def _sleep(self) -> None:
        """Wait for a request, a host result or the next timer."""
        self._wake.clear()
        deadline = self.image.next_deadline if self.target.runs_in_real_time else None
        alarm = None
        if deadline is not None:
            seconds = max(deadline - self.image.now, 1) / 1000
            alarm = asyncio.get_running_loop().call_later(seconds, self._wake.set)
        await self._wake.wait()
        if alarm is not None:
            alarm.cancel()

    def _files_changed(self, files: set[Path] | None) -> None:
        self.enter(partial(self._reread, files))

    def _reread(self, files: set[Path] | None) -> None:
        assert self._folder is not None
        paths = {self._folder.path_of(file) for file in files or ()}
        try:
            if files is None or None in paths:  # a whole folder may have moved
                self.image.sources.rescan()
            else:
                for path in filter(None, paths):
                    self.image.sources.refresh(path)
        except ImageError as error:
            _log.warning("%s", error.message)
