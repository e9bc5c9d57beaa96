"""One language server process, and JSON-RPC over its standard streams."""

import asyncio
import itertools
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from rivumi_ide.errors import ServerError
from rivumi_ide.files import IDE_FOLDER, make_folder
from rivumi_ide.lsp.framing import FrameDecoder, encode_frame
from rivumi_ide.text import one_line

KILL_AFTER_SECONDS = 5.0
MAX_STDERR_BYTES = 1_000
METHOD_NOT_FOUND = -32601

_KEPT_VARIABLES = (
    *("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TERM", "TZ", "SYSTEMROOT"),
    *("TMPDIR", "TEMP", "TMP"),
)


class ServerProcess(asyncio.SubprocessProtocol):
    """Runs a server, matches its responses to requests, and notices when it fails.

    It is a protocol because asyncio's streams report no exit while a child holds the pipes.
    """

    _transport: asyncio.SubprocessTransport

    def __init__(
        self, on_call: Callable[[dict[str, Any]], None], on_failure: Callable[[], None]
    ) -> None:
        self.failure: str | None = None
        self._on_call = on_call
        self._on_failure = on_failure
        self._decoder = FrameDecoder()
        self._ids = itertools.count(1)
        self._awaited: dict[int, asyncio.Future[dict[str, Any] | None]] = {}
        self._stderr = b""
        self._exited = asyncio.Event()

    async def start(self, argv: Sequence[str], root: Path) -> None:
        spawning = asyncio.create_task(
            asyncio.get_running_loop().subprocess_exec(
                lambda: self, *argv, cwd=root, env=_environment(root), start_new_session=True
            )
        )
        try:
            await asyncio.shield(spawning)
        except asyncio.CancelledError:
            # Left to asyncio, a cancelled start kills the leader alone and waits for its children.
            with suppress(OSError):
                await spawning
                await self.stop(kill_after=0)
            raise
        except OSError as error:
            raise ServerError(f"could not start: {error.strerror}") from None

    def send(self, **message: object) -> None:
        stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        if not stdin.is_closing():
            stdin.write(encode_frame(message))

    async def request(self, method: str, **fields: object) -> dict[str, Any]:
        """The whole response, which may hold an `error`."""
        self.check()
        request_id = next(self._ids)
        self._awaited[request_id] = asyncio.get_running_loop().create_future()
        try:
            self.send(id=request_id, method=method, **fields)
            response = await self._awaited[request_id]
        finally:
            del self._awaited[request_id]
        if response is None:
            raise ServerError(self.cause)
        return response

    def check(self) -> None:
        if self.failure:
            raise ServerError(self.cause)

    @property
    def cause(self) -> str:
        last_words = one_line(self._stderr.decode(errors="replace").strip())
        return f"{self.failure}; stderr: {last_words}" if last_words else str(self.failure)

    async def stop(self, kill_after: float) -> None:
        """End the process and all that it started."""
        try:
            self._signal_group(force=False)
            with suppress(TimeoutError):
                async with asyncio.timeout(kill_after):
                    await self._exited.wait()
        finally:
            self._signal_group(force=True)
            try:
                await self._exited.wait()
            finally:
                self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self._stderr = (self._stderr + data)[-MAX_STDERR_BYTES:]
        elif not self.failure:
            try:
                for message in self._decoder.feed(data):
                    self._dispatch(message)
            except ServerError as error:
                self._fail(str(error))

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            # An exit status, if one is about to arrive, explains more.
            asyncio.get_running_loop().call_later(1, self._fail, "closed its output")

    def process_exited(self) -> None:
        self._exited.set()
        self._fail(f"exited with status {self._transport.get_returncode()}")

    def _dispatch(self, message: dict[str, Any]) -> None:
        if isinstance(message.get("method"), str):
            self._on_call(message)
        elif isinstance(message.get("id"), int):
            future = self._awaited.get(message["id"])
            if future and not future.done():
                future.set_result(message)

    def _fail(self, cause: str) -> None:
        if self.failure:
            return
        self.failure = cause
        for future in self._awaited.values():
            if not future.done():
                future.set_result(None)
        self._on_failure()

    def _signal_group(self, *, force: bool) -> None:
        pid = self._transport.get_pid()
        if sys.platform == "win32":
            if not self._exited.is_set():
                subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL if force else signal.SIGTERM)


def _environment(root: Path) -> dict[str, str]:
    """No secret of the agent's reaches the server, nor any setting of the user's."""
    private = IDE_FOLDER / ".lsp"
    return {
        **{name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ},
        "XDG_CACHE_HOME": str(make_folder(root, private / "cache")),
        "XDG_CONFIG_HOME": str(make_folder(root, private / "config")),
    }
