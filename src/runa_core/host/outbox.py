"""Holds back an image's acknowledgements and effects until what they tell of is on disk."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from attrs import define

from runa_core.errors import ErrorCode, ImageError
from runa_core.host.pacing import JOB_SLICE_SECONDS, give_way
from runa_core.ops.errors import OpError

if TYPE_CHECKING:
    from runa_core.store import Store

SHORTEST_INTERVAL_SECONDS = 0.02
LONGEST_INTERVAL_SECONDS = 1.0
REST_FOR_WORK = 8
"""A flush that nobody waits for comes this many times the cost of the last one later.

Most of a busy image's changes are soon replaced, so fewer flushes write less in all.
"""
LARGEST_DIRECT_WRITE = 128 * 1024
"""More bytes are written on a thread. For fewer, waiting for one takes longer than the disk."""

_log = logging.getLogger("runa")


@define
class _Letter:
    deliver: Callable[[Any], None]
    message: object
    is_held: bool


class Outbox:
    """Delivers answers and notifications in order, and flushes the store when one must wait."""

    def __init__(self, store: "Store | None") -> None:
        """There is no store for an image that is not persisted."""
        self._store = store
        self._loop = asyncio.get_running_loop()
        self._letters: deque[_Letter] = deque()
        self._unflushed: list[_Letter] = []
        """The held letters that no flush in progress covers."""
        self._effects: deque[Callable[[], None]] = deque()
        self._release_is_due = False
        self._flush_is_due = False
        self._flusher: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._failing = False
        self._interval = SHORTEST_INTERVAL_SECONDS

    def post(
        self, deliver: Callable[[Any], None], message: object, *, acknowledges: bool = False
    ) -> None:
        """Deliver in order. An acknowledgement waits for a flush, and is an error if that fails."""
        letter = _Letter(deliver, message, is_held=acknowledges and self._store is not None)
        self._letters.append(letter)
        if letter.is_held:
            self._unflushed.append(letter)
            self._flush_soon()
        elif not self._release_is_due:
            self._release_is_due = True
            self._loop.call_soon(self._release)

    def post_effect(self, effect: Callable[[], None]) -> None:
        """Act on the outside world, but only once a flush has succeeded."""
        self._effects.append(effect)
        self._flush_soon()

    def note_change(self) -> None:
        """Flush before long, even if no client is waiting to hear."""
        if self._store is not None and self._timer is None:
            delay = LONGEST_INTERVAL_SECONDS if self._failing else self._interval
            self._timer = self._loop.call_later(delay, self._flush_soon)

    async def close(self) -> None:
        self._effects.clear()
        while self._flusher is not None:
            await asyncio.shield(self._flusher)
        self._store = None
        self._cancel_timer()
        self._release()

    def _release(self) -> None:
        self._release_is_due = False
        while self._letters and not self._letters[0].is_held:
            letter = self._letters.popleft()
            try:
                letter.deliver(letter.message)
            except Exception:  # the letters behind it are for other clients too
                _log.exception("a fault inside Runa")

    def _flush_soon(self) -> None:
        self._flush_is_due = True
        if self._flusher is None:
            self._flusher = self._loop.create_task(self._flush_while_due(), name="flusher")

    async def _flush_while_due(self) -> None:
        try:
            while self._flush_is_due:
                self._flush_is_due = False
                self._cancel_timer()
                letters, self._unflushed = self._unflushed, []
                effect_count = len(self._effects)
                failure = await self._try_flush()
                for letter in letters:
                    letter.is_held = False
                    if failure and not isinstance(letter.message, OpError):
                        letter.message = failure
                self._release()
                if failure is None:
                    for _ in range(min(effect_count, len(self._effects))):
                        self._effects.popleft()()
                await asyncio.sleep(0)
        finally:
            self._flusher = None

    async def _try_flush(self) -> OpError | None:
        try:
            if self._store is not None:
                rest = REST_FOR_WORK * await _flush(self._store)
                self._interval = min(max(rest, SHORTEST_INTERVAL_SECONDS), LONGEST_INTERVAL_SECONDS)
                if self._store.is_behind:
                    self._interval = LONGEST_INTERVAL_SECONDS
                if self._timer or self._store.is_behind:  # One that was set has the old interval.
                    self._cancel_timer()
                    self.note_change()
        except Exception as error:
            is_fault = not isinstance(error, ImageError)
            if not self._failing:
                advice = "changes stay in memory until the disk takes them"
                _log.error("%s; %s", error, advice, exc_info=is_fault)
            self._failing = True
            self.note_change()
            cause = f"{error}; the change was made in memory, but is not on disk yet"
            return OpError(ErrorCode.STORAGE_ERROR, cause)
        self._failing = False
        return None

    def _cancel_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None


async def _flush(store: "Store") -> float:
    """Like `store.flush`, but others have their turns meanwhile. Gives the seconds that it cost."""
    cost, resumed_at = 0.0, time.perf_counter()
    flush = store.begin_flush()
    if flush is None:
        return cost
    for _ in flush.encode():
        if (worked := time.perf_counter() - resumed_at) > JOB_SLICE_SECONDS:
            await give_way()
            cost, resumed_at = cost + worked, time.perf_counter()
    if flush.size + flush.failures.size > LARGEST_DIRECT_WRITE or flush.is_snapshot:
        await asyncio.to_thread(flush.write)
    else:
        flush.write()
    store.end_flush(flush)
    return cost + time.perf_counter() - resumed_at
