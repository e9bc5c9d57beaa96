"""The client for Python programs: plain values in, plain values out. See `docs/python.md`."""

import contextlib
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import attrs

from runa_core.errors import ErrorCode, ImageError
from runa_core.ops import actors as ops
from runa_core.ops import behaviors, events, scheduler
from runa_core.ops.errors import OpError
from runa_core.ops.messages import R, Request
from runa_core.ops.paging import all_actors
from runa_core.values import ActorRef, Value, from_python, to_python
from runa_ws.blocking import LoopThread
from runa_ws.finding import open_image
from runa_ws.link import Link

P = ParamSpec("P")
T = TypeVar("T")

Who = ActorRef | str
"""A reference, its text, or an actor's name."""

SETTLE_TICKS = 100_000


class AsyncImage:
    """A connection to an image. A refusal raises OpError, whose `code` is stable."""

    def __init__(self, link: Link) -> None:
        self._link = link

    @classmethod
    async def _open(cls, address: str | None, folder: Path) -> Self:
        found = await open_image(address, folder)
        await found.client.call(events.Subscribe(changes=False))
        return cls(Link(found))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._link.close()

    async def call(self, request: Request[R]) -> R:
        """Any operation of `runa_core.ops`, for what has no method here."""
        return await (await self._link.client()).call(request)

    async def spawn(
        self, path: str, state: Any = None, *, name: str | None = None, mailbox: int = 64
    ) -> ActorRef:
        """Start an actor on a source path. A name in use gives the existing actor."""
        spawned = await self.call(ops.SpawnActor(path, _portable(state, "state"), name, mailbox))
        return ActorRef.parse(spawned.actor_ref)

    async def send(self, actor: Who, message: Any, *, key: str | None = None) -> None:
        """Queue a message. A full mailbox raises `mailbox_full`.

        An actor gets at most one message for a `key`, so a send that has one is safe to repeat.
        """
        await self.call(ops.SendMessage(str(actor), _portable(message, "message"), key))

    async def ask(self, actor: Who, message: Any, *, timeout_ms: int = 5000) -> Any:
        """Send a message and give the reply, or raise `timeout`, `failed` or `gone`."""
        reply = await self.call(ops.AskActor(str(actor), _portable(message, "message"), timeout_ms))
        return to_python(reply.value)

    async def state(self, actor: Who) -> Any:
        """The committed state."""
        return to_python((await self.call(ops.InspectActor(str(actor)))).state)

    async def inspect(self, actor: Who) -> ops.ActorSnapshot:
        snapshot = await self.call(ops.InspectActor(str(actor)))
        return attrs.evolve(
            snapshot,
            state=to_python(snapshot.state),
            reserved=[to_python(message) for message in snapshot.reserved],
            queued=[to_python(message) for message in snapshot.queued],
        )

    async def actors(self) -> list[ops.ActorSummary]:
        """Every actor, in spawn order."""
        return await all_actors(await self._link.client())

    async def logs(self, *who: Who) -> list[events.LogEntry]:
        """The last 1,000 log entries of these actors, or of all."""
        return (await self.call(events.GetLogs(_texts(who)))).entries

    def follow_logs(self, *who: Who) -> AsyncGenerator[events.LogEntry, None]:
        """Each entry that these actors, or all, log from now on."""
        return _flatten(self._log_batches(who))

    def follow_events(self, *who: Who) -> AsyncGenerator[events.Event, None]:
        """Each event of these actors, or of the whole image, from now on."""
        return _flatten(self._event_batches(who))

    def _log_batches(self, who: tuple[Who, ...]) -> AsyncGenerator[list[events.LogEntry], None]:
        wanted = events.Subscribe(changes=False, logs=True, actor_refs=_texts(who))
        return self._link.follow(wanted, events.Logged, lambda news: news.entries)

    def _event_batches(self, who: tuple[Who, ...]) -> AsyncGenerator[list[events.Event], None]:
        wanted = events.Subscribe(changes=False, events=True, actor_refs=_texts(who))
        return self._link.follow(wanted, events.Happened, lambda news: news.events)

    async def tick(self, count: int = 1) -> None:
        await self.call(scheduler.Tick(count))

    async def advance(self, ms: int) -> None:
        """Move the clock on, running what falls due on the way."""
        await self.call(scheduler.Tick(0, advance_ms=ms))

    async def settle(self, max_ticks: int = SETTLE_TICKS) -> bool:
        """Tick until no actor is runnable, and tell whether that happened."""
        return (await self.call(scheduler.Tick(max_ticks, until_idle=True))).idle

    async def set_running(self, running: bool) -> None:
        """Let the scheduler run by itself, or make it wait for ticks."""
        await self.call(scheduler.SetScheduler(running))

    async def pause(self, actor: Who) -> None:
        await self.call(ops.PauseActor(str(actor)))

    async def resume(self, actor: Who) -> None:
        await self.call(ops.ResumeActor(str(actor)))

    async def stop(self, actor: Who) -> None:
        await self.call(ops.StopActor(str(actor)))

    async def kill(self, actor: Who) -> None:
        await self.call(ops.KillActor(str(actor)))

    async def restart(self, actor: Who) -> None:
        await self.call(ops.RestartActor(str(actor)))

    async def skip(self, actor: Who) -> None:
        await self.call(ops.SkipMessage(str(actor)))

    async def reload(self, actor: Who) -> None:
        await self.call(behaviors.ReloadActor(str(actor)))

    async def become(self, actor: Who, path: str) -> None:
        await self.call(behaviors.BecomeActor(str(actor), path))


def _texts(who: tuple[Who, ...]) -> list[str] | None:
    return [str(actor) for actor in who] or None


async def _flatten(batches: AsyncGenerator[list[T], None]) -> AsyncGenerator[T, None]:
    async with contextlib.aclosing(batches):
        async for batch in batches:
            for item in batch:
                yield item


def _portable(data: object, name: str) -> Value:
    try:
        return from_python(data, name)
    except ImageError as error:
        raise OpError(error.code, error.message) from None


def _blocking(
    method: Callable[Concatenate[AsyncImage, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["SyncImage", P], T]:
    @wraps(method)
    def blocking(self: "SyncImage", /, *args: P.args, **kwargs: P.kwargs) -> T:
        loop, image = self._connected()
        return loop.run(method(image, *args, **kwargs))

    return blocking


class SyncImage:
    """AsyncImage's methods, blocking. Threads may share it. It connects on `with` or first use."""

    def __init__(self, address: str | None) -> None:
        self._address = address
        self._folder = Path() if address else Path.cwd()
        self._lock = threading.Lock()
        self._connection: tuple[LoopThread, AsyncImage] | None = None
        self._closed = False

    def _connected(self) -> tuple[LoopThread, AsyncImage]:
        with self._lock:
            if self._closed:
                raise OpError(ErrorCode.CONNECTION_CLOSED, "the connection is closed")
            if self._connection is None:
                loop = LoopThread()
                try:
                    self._connection = loop, loop.run(AsyncImage._open(self._address, self._folder))
                except BaseException:
                    loop.close()
                    raise
            return self._connection

    def close(self) -> None:
        with self._lock:
            connection, self._connection, self._closed = self._connection, None, True
        if connection is not None:
            loop, image = connection
            loop.run(image.close())
            loop.close()

    def __enter__(self) -> Self:
        self._connected()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __await__(self) -> Generator[Any, None, AsyncImage]:
        return AsyncImage._open(self._address, self._folder).__await__()

    async def __aenter__(self) -> AsyncImage:
        self._entered = await self
        return self._entered

    async def __aexit__(self, *_: object) -> None:
        await self._entered.close()

    def follow_logs(self, *who: Who) -> Generator[events.LogEntry, None, None]:
        """Each entry that these actors, or all, log from now on."""
        return self._follow(lambda image: image._log_batches(who))

    def follow_events(self, *who: Who) -> Generator[events.Event, None, None]:
        """Each event of these actors, or of the whole image, from now on."""
        return self._follow(lambda image: image._event_batches(who))

    def _follow(
        self, start: Callable[[AsyncImage], AsyncGenerator[list[T], None]]
    ) -> Generator[T, None, None]:
        loop, image = self._connected()

        async def subscribe() -> AsyncGenerator[list[T], None]:
            batches = start(image)
            await image._link.subscribed()
            return batches

        return loop.flatten(loop.run(subscribe()))

    call = _blocking(AsyncImage.call)
    spawn = _blocking(AsyncImage.spawn)
    send = _blocking(AsyncImage.send)
    ask = _blocking(AsyncImage.ask)
    state = _blocking(AsyncImage.state)
    inspect = _blocking(AsyncImage.inspect)
    actors = _blocking(AsyncImage.actors)
    logs = _blocking(AsyncImage.logs)
    tick = _blocking(AsyncImage.tick)
    advance = _blocking(AsyncImage.advance)
    settle = _blocking(AsyncImage.settle)
    set_running = _blocking(AsyncImage.set_running)
    pause = _blocking(AsyncImage.pause)
    resume = _blocking(AsyncImage.resume)
    stop = _blocking(AsyncImage.stop)
    kill = _blocking(AsyncImage.kill)
    restart = _blocking(AsyncImage.restart)
    skip = _blocking(AsyncImage.skip)
    reload = _blocking(AsyncImage.reload)
    become = _blocking(AsyncImage.become)


def connect(address: str | None = None) -> SyncImage:
    """A client for the image at `address`, else at `RUNA_ADDRESS`, else for this project's.

    `with connect() as image` blocks on each call. `async with connect() as image`, or
    `await connect()`, gives an AsyncImage instead.
    """
    return SyncImage(address)
