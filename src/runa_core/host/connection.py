"""One client's requests, from arrival to answer, whatever carries them."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from types import GeneratorType
from typing import Any, Protocol, TypeAlias

from runa_core.errors import ErrorCode, ImageError
from runa_core.host.compiling import Attempts, BackgroundCompiler, StillCompiling
from runa_core.host.outbox import Outbox
from runa_core.host.pacing import JOB_SLICE_SECONDS, give_way
from runa_core.host.threads import until_done
from runa_core.ops.context import Context, Later, Owner
from runa_core.ops.errors import OpError
from runa_core.ops.messages import Notification, Request
from runa_core.ops.table import Job, compiles_first, handler_for, only_looks

MAX_WAITING_REQUESTS = 10_000

Answer: TypeAlias = Callable[[Any], None]
"""Takes the result or an OpError."""

_log = logging.getLogger("runa")


class Gate(Owner, Protocol):
    """What a connection needs of its host: a way into the image, and one out for answers."""

    outbox: Outbox
    compiler: BackgroundCompiler
    connections: set["Connection"]

    def enter(self, action: Callable[[], object]) -> None: ...


class Connection:
    """Starts one client's requests in order, and answers each when its outcome is known."""

    def __init__(self, host: Gate, notify: Callable[[Notification], None]) -> None:
        self._host = host
        self.context = Context(host, lambda news: host.outbox.post(notify, news))
        self._waiting: set[Later[Any]] = set()
        self._starting = asyncio.Lock()

    async def request(self, request: Request[Any], answer: Answer) -> None:
        """Start an operation. `answer` is called once, after what it changed is on disk.

        This waits while a source compiles for it, since later requests may count on its outcome.
        """
        async with self._starting:
            attempts = Attempts()
            while not self.context.closed:
                self._host.enter(partial(self._start, request, answer, attempts))
                if (compiling := attempts.take_obstacle()) is None:
                    return
                await until_done(compiling)

    def close(self) -> None:
        self._host.connections.discard(self)
        waiting, self._waiting = self._waiting, set()
        for later in waiting:
            if later.abandon is not None:
                self._host.enter(later.abandon)
        self._host.enter(self.context.close)

    def _start(self, request: Request[Any], answer: Answer, attempts: Attempts) -> None:
        version = self._host.image.version
        try:
            if len(self._waiting) >= MAX_WAITING_REQUESTS:
                limit = f"{MAX_WAITING_REQUESTS:,} requests already wait on this connection"
                raise OpError(ErrorCode.LIMIT_EXCEEDED, limit)
            if (refusal := self._host.target.refusal("retry")) and not only_looks(type(request)):
                raise OpError(ErrorCode.READ_ONLY, refusal)
            with self._host.compiler.deferring(attempts if compiles_first(type(request)) else None):
                outcome = handler_for(type(request))(self.context, request)
        except StillCompiling:
            return
        except Exception as error:
            outcome = _refusal(request, error)
        if isinstance(outcome, GeneratorType):
            outcome = _RunningJob(self._host, request, outcome).answer
        if isinstance(outcome, Later):
            self._waiting.add(outcome)
            may_change = not only_looks(type(request)) or request.op.startswith("debug_")
            outcome.deliver_to(partial(self._finish, outcome, answer, may_change))
        else:
            changed = self._host.image.version != version
            self._host.outbox.post(answer, outcome, acknowledges=changed)

    def _finish(self, later: Later[Any], answer: Answer, may_change: bool, outcome: object) -> None:
        if later in self._waiting:
            self._waiting.remove(later)
            self._host.outbox.post(answer, outcome, acknowledges=may_change)


class _RunningJob:
    """Steps a job in slices of time, from its first step, which is taken at once."""

    def __init__(self, host: Gate, request: Request[Any], job: Job[Any]) -> None:
        self._host = host
        self._request = request
        self._job = job
        self._next_slice: asyncio.Task[None] | None = None
        self.answer: Later[Any] = Later(abandon=self._abandon)
        self._run_slice()

    def _run_slice(self) -> None:
        end = time.perf_counter() + JOB_SLICE_SECONDS
        try:
            while (rest := next(self._job)) is None and time.perf_counter() < end:
                pass
        except StopIteration as finished:
            self.answer.resolve(finished.value)
        except Exception as error:
            self.answer.fail(_refusal(self._request, error))
        else:
            self._next_slice = asyncio.create_task(self._continue_after(rest))

    async def _continue_after(self, rest: float | Future[Any] | None) -> None:
        if isinstance(rest, Future):
            await until_done(rest)
        else:
            await (asyncio.sleep(rest) if rest else give_way())
        self._host.enter(self._run_slice)

    def _abandon(self) -> None:
        if self._next_slice is not None:
            self._next_slice.cancel()
        self._job.close()


def _refusal(request: Request[Any], error: Exception) -> OpError:
    if isinstance(error, OpError):
        return error
    if isinstance(error, ImageError):
        return OpError(error.code, error.message)
    _log.error("%s failed inside Runa", request.op, exc_info=error)
    cause = f"{request.op} failed inside Runa: {type(error).__name__}: {error}"
    return OpError(ErrorCode.INTERNAL_ERROR, cause)
