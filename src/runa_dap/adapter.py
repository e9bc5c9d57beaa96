"""One editor's conversation: requests in, responses out, until it disconnects or vanishes."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from runa_core.errors import ErrorCode, ImageError
from runa_core.ops.debug import DebugCancel
from runa_core.ops.errors import OpError
from runa_dap.agenda import Agenda
from runa_dap.arguments import Cancel
from runa_dap.editor import Editor
from runa_dap.errors import RequestError
from runa_dap.framing import Decoder, Json, Malformed
from runa_dap.reading import MAX_INTEGER, read
from runa_dap.requests import HANDLERS
from runa_dap.session import Session
from runa_dap.tunnel import CALL

MAX_WAITING_REQUESTS = 10_000
MAX_WAITING_BYTES = 64 * 1024 * 1024
LEAVING_SECONDS = 1.0
"""How long earlier requests may delay a disconnect. VS Code kills an adapter after two."""
OVERTAKING_SECONDS = 1.0
"""How long an evaluation may delay a pause or a step. Few editors have a way to cancel one."""

_OVERTAKING = frozenset(
    {"pause", "continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue"}
    | {"restartFrame", "restart", "terminate"}
)
_EVALUATING = frozenset({"evaluate", "setVariable", "setExpression"})
_STARTING = frozenset({"launch", "attach", "restart"})
_CANCELLED = "cancelled"

_log = logging.getLogger("runa")


class Adapter:
    """Decodes requests and serves them in order. It lets one be cancelled or overtaken."""

    def __init__(
        self, write: Callable[[bytes], None], drain: Callable[[], Awaitable[None]]
    ) -> None:
        self._drain = drain
        self._decoder = Decoder()
        self._editor = Editor(write)
        self._agenda = Agenda()
        self._session = Session(self._editor, self._agenda)
        self._waiting: list[Json] = []
        self._waiting_bytes = 0
        self._running: tuple[Json, asyncio.Timeout] | None = None
        self._deadline: float | None = None
        self._overtaking: asyncio.TimerHandle | None = None
        self._interruptions: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        try:
            while not self._session.is_over and (work := await self._agenda.next()):
                try:
                    await work()
                except OpError as error:  # the image went away while an event was being translated
                    _log.debug("%s", error.message)
                except Exception:
                    _log.exception("a fault inside Runa")
                await self._drain()
        finally:
            await self._session.close()

    def receive(self, data: bytes) -> None:
        self._waiting_bytes = (self._waiting_bytes if self._waiting else 0) + len(data)
        for message in self._decoder.feed(data):
            if isinstance(message, Malformed):
                self._ignore(message.cause)
            elif message.get("type") in ("response", "event"):
                continue
            elif problem := _envelope_problem(message):
                self._ignore(problem)
            else:
                self._accept(message)

    def hang_up(self) -> None:
        self._hurry()
        self._agenda.close()

    def _ignore(self, cause: str) -> None:
        self._editor.say(f"A message to the debug adapter was ignored: {cause}", "stderr")

    def _accept(self, request: Json) -> None:
        if request["command"] == "cancel":
            self._cancel(request)
        elif request["command"] == CALL:
            self._session.tunnel.call(request)
        elif len(self._waiting) >= MAX_WAITING_REQUESTS or self._waiting_bytes > MAX_WAITING_BYTES:
            limit = f"{MAX_WAITING_REQUESTS:,} requests or {MAX_WAITING_BYTES >> 20} MiB"
            self._editor.refuse(request, f"more than {limit} are waiting for an answer")
        else:
            self._waiting.append(request)
            self._agenda.add(partial(self._serve, request))
            if request["command"] == "disconnect":
                self._hurry()
            elif request["command"] in _OVERTAKING:
                self._overtake_later()

    def _overtake_later(self) -> None:
        if self._overtaking is None:
            ahead = None if self._running is None else self._running[0]
            loop = asyncio.get_running_loop()
            self._overtaking = loop.call_later(OVERTAKING_SECONDS, self._overtake, ahead)

    def _overtake(self, ahead: Json | None) -> None:
        self._overtaking = None
        if any(waiting["command"] in _OVERTAKING for waiting in self._waiting):
            if ahead is not None and ahead["command"] in _EVALUATING:
                self._interrupt_if_running(ahead["seq"])
            self._overtake_later()

    async def _serve(self, request: Json) -> None:
        if not self._waiting or self._waiting[0] is not request:  # it was cancelled
            return
        del self._waiting[0]
        command = request["command"]
        with self._editor.holding_events():
            try:
                self._editor.respond(request, await self._handle(request))
                await self._editor.let_response_land(command)
            except RequestError as error:
                self._editor.refuse(request, str(error), show=command in _STARTING)
            except (OpError, ImageError) as error:
                cause = _CANCELLED if error.code == ErrorCode.CANCELLED else error.message
                self._editor.refuse(request, cause, show=command in _STARTING)
            except TimeoutError:
                self._editor.refuse(request, _CANCELLED)
            except Exception as error:
                _log.exception("%s failed inside Runa", command)
                cause = f"{command} failed inside Runa: {type(error).__name__}: {error}"
                self._editor.refuse(request, cause, show=True)

    async def _handle(self, request: Json) -> Json | None:
        command = request["command"]
        if command not in HANDLERS:
            raise RequestError(f"the request {command[:80]!a} is not supported")
        arguments = request.get("arguments")
        if command == "disconnect":
            return await HANDLERS[command](self._session, arguments)
        try:
            async with asyncio.timeout_at(self._deadline) as patience:
                self._running = request, patience
                return await HANDLERS[command](self._session, arguments)
        finally:
            self._running = None

    def _hurry(self) -> None:
        if self._deadline is None:
            self._deadline = asyncio.get_running_loop().time() + LEAVING_SECONDS
            self._give_up_at(self._deadline)

    def _give_up_at(self, deadline: float) -> None:
        if self._running is not None and not self._running[1].expired():
            self._running[1].reschedule(deadline)

    def _cancel(self, request: Json) -> None:
        """It does not wait its turn."""
        try:
            number = read(Cancel, request.get("arguments")).request_id
        except RequestError as error:
            self._editor.refuse(request, str(error))
            return
        self._editor.respond(request, None)
        for unwanted in [waiting for waiting in self._waiting if waiting["seq"] == number]:
            self._waiting.remove(unwanted)
            self._editor.refuse(unwanted, _CANCELLED)
        self._interrupt_if_running(number)

    def _interrupt_if_running(self, number: int | None) -> None:
        if self._running is not None and self._running[0]["seq"] == number:
            interruption = asyncio.create_task(self._interrupt(self._running[0]))
            self._interruptions.add(interruption)
            interruption.add_done_callback(self._interruptions.discard)

    async def _interrupt(self, request: Json) -> None:
        """An evaluation or a replay that is cancelled in the image fails by itself."""
        if (target := self._session.target) and self._is_running(request):
            with contextlib.suppress(OpError):
                await target.call(DebugCancel(target.session))
        if request["command"] == "evaluate" and self._is_running(request):  # a console command
            self._give_up_at(asyncio.get_running_loop().time())

    def _is_running(self, request: Json) -> bool:
        return self._running is not None and self._running[0] is request


def _envelope_problem(message: Json) -> str | None:
    number = message.get("seq")
    if type(number) is not int or not 0 <= number <= MAX_INTEGER:
        return "its `seq` is not a whole number"
    if not isinstance(message.get("command"), str):
        return "it names no `command`"
    return None
