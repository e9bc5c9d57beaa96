"""A language server kept alive and in step with the disk, feeding the diagnostics snapshot."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Self

from attrs import evolve

from rivumi_ide.errors import BridgeError, NotSettledError, ServerError
from rivumi_ide.files import DIAGNOSTICS_FILE, diagnostics_files, signature
from rivumi_ide.ledger import check_name, write_diagnostics
from rivumi_ide.lsp.client import LspClient, Report
from rivumi_ide.lsp.process import KILL_AFTER_SECONDS
from rivumi_ide.lsp.workspace import Undecodable, Workspace
from rivumi_ide.snapshots import Diagnostic, DiagnosticsSnapshot, Position, Range
from rivumi_ide.text import one_line, quoted

DEFAULT_GLOBS = ("**/*.rn",)
DEFAULT_TIMEOUT_SECONDS = 30.0
MAX_ARGV_ITEMS = 32
MAX_ATTEMPTS = 3  # failures of the server that one `settled()` sits through
FIRST_RESTART_SECONDS = 0.1
LONGEST_RESTART_SECONDS = 30.0
RESCAN_SECONDS = 5  # for file systems that report no changes

log = logging.getLogger(__name__)


class ManagedLspServer:
    """Runs `argv` in `root` over the files that match `globs`. Use it with `async with`.

    `writer` names its share of the snapshot, and defaults to the program's name.
    """

    def __init__(
        self,
        argv: Sequence[str],
        root: Path,
        *,
        globs: Sequence[str] = DEFAULT_GLOBS,
        writer: str | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        kill_after: float = KILL_AFTER_SECONDS,
    ) -> None:
        _check_arguments(argv, globs)
        self.writer = writer or _default_writer(argv)
        check_name(self.writer, "writer")
        self._argv = tuple(argv)
        self._title = f"language server {quoted(argv[0])}"
        self._root = root.resolve()
        self._timeout = timeout
        self._kill_after = kill_after
        self._workspace = Workspace(self._root, globs)
        self._reports: dict[str, Report] = {}
        self._written: object = None
        self._client: LspClient | None = None
        self._started_at = 0.0
        # Held while a change is with the server, so that each has at most one answer pending.
        self._in_round = asyncio.Lock()
        self._wake = asyncio.Event()
        self._flushed = asyncio.Event()
        self._closing = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def start(self) -> None:
        """Start the process, finish the handshake, and follow the disk until `close()`."""
        self._closing.clear()
        self._tasks = [asyncio.create_task(self._watch_disk())]
        try:
            await self._live_client()
        except BaseException as error:
            await self.close()
            if isinstance(error, ServerError):
                raise self._named(error) from None
            raise
        self._tasks.append(asyncio.create_task(self._follow()))
        self._wake.set()

    async def close(self) -> None:
        """End the server's whole process group. Its diagnostics stay in the snapshot."""
        self._closing.set()
        tasks, self._tasks = self._tasks, []
        for task in tasks:
            task.cancel()
        try:
            await asyncio.gather(*tasks, return_exceptions=True)
            if self._client:
                await self._client.shut_down()
        finally:
            await self._stop_client()

    async def settled(self) -> DiagnosticsSnapshot:
        """This server's diagnostics for the text now on disk, once they are in the snapshot.

        Raises `NotSettledError` or `ServerError` rather than return older ones.
        """
        return await self._settle(MAX_ATTEMPTS)

    async def wait_for(
        self, condition: Callable[[DiagnosticsSnapshot], object]
    ) -> DiagnosticsSnapshot:
        """Settled diagnostics that meet `condition`: for news that no edit causes.

        This waits without limit, so bound it with `asyncio.timeout`.
        """
        while not condition(snapshot := await self.settled()):
            await self._flushed.wait()
        return snapshot

    async def _settle(self, attempts: int) -> DiagnosticsSnapshot:
        failures = 0
        try:
            async with asyncio.timeout(self._timeout), self._in_round:
                while True:
                    try:
                        return await self._flush(await self._catch_up())
                    except ServerError as error:
                        await self._stop_client()
                        failures += 1
                        if failures == attempts or not self._tasks:
                            raise self._named(error) from None
                        log.warning("%s; restarting it", self._named(error))
                    await asyncio.sleep(FIRST_RESTART_SECONDS * failures)
        except TimeoutError:
            raise self._not_settled() from None

    async def _catch_up(self) -> dict[str, float]:
        """Go on until a scan after the last answer finds nothing new, and say what was checked."""
        client = await self._live_client()
        await self._sync(client)
        await client.until_diagnosed()
        while await self._sync(client):
            await client.until_diagnosed()
        return client.checked

    async def _sync(self, client: LspClient) -> bool:
        files = await asyncio.to_thread(self._workspace.scan)
        for path in self._reports.keys() - files.keys():
            if signature(self._root / path) is None:
                del self._reports[path]
        return await client.sync(files)

    async def _flush(self, checked: dict[str, float]) -> DiagnosticsSnapshot:
        reports = self._reports | {
            path: _not_checked(path, file) for path, file in self._workspace.undecodable.items()
        }
        snapshot = DiagnosticsSnapshot.of(
            evolve(item, checked_at=report.checked_at)
            for report in reports.values()
            for item in report.diagnostics
        )
        if self._written != (reports, checked, self._signatures()):
            try:
                await asyncio.to_thread(
                    write_diagnostics, self._root, self.writer, snapshot.diagnostics, checked
                )
            except OSError as error:
                raise BridgeError(f"cannot write {DIAGNOSTICS_FILE.name}: {error}") from None
            self._written = reports, checked, self._signatures()
            self._flushed.set()
            self._flushed = asyncio.Event()
        return snapshot

    def _signatures(self) -> list[object]:
        """These change if a tool that keeps no ledger overwrites what was written."""
        return [signature(self._root / file) for file in diagnostics_files(self._root).values()]

    async def _live_client(self) -> LspClient:
        if not self._tasks:
            raise ServerError("is not running")
        if self._client:
            return self._client
        self._started_at = time.monotonic()
        # The new process will speak for the matching files; until then no error seems to clear.
        self._reports = {p: r for p, r in self._reports.items() if self._workspace.matches(p)}
        client = LspClient(self._root, self._reports, self._wake.set)
        await client.process.start(self._argv, self._root)
        self._client = client
        try:
            async with asyncio.timeout(self._timeout):
                await client.initialize()
        except BaseException as error:
            await self._stop_client()
            if isinstance(error, TimeoutError):
                raise ServerError(f"did not answer initialize in {self._timeout:g} s") from None
            raise
        return client

    async def _stop_client(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.process.stop(self._kill_after)

    async def _follow(self) -> None:
        complaint, delay = "", FIRST_RESTART_SECONDS
        while not self._closing.is_set():
            await self._wake.wait()
            self._wake.clear()
            try:
                await self._settle(attempts=1)
                complaint = ""
            except BridgeError as error:
                if str(error) != complaint:
                    log.warning("%s", complaint := str(error))
                if isinstance(error, NotSettledError):
                    await self._flush_answered()
                elif isinstance(error, ServerError):
                    # Backing off outside the lock lets `settled()` try a mended file at once.
                    if time.monotonic() - self._started_at > LONGEST_RESTART_SECONDS:
                        delay = FIRST_RESTART_SECONDS
                    await asyncio.sleep(delay)
                    delay = min(delay * 2, LONGEST_RESTART_SECONDS)
                    self._wake.set()

    async def _flush_answered(self) -> None:
        """One file that a server never answers must not hide what it said of the others."""
        async with self._in_round:
            if self._reports or self._written:
                with suppress(BridgeError):
                    await self._flush({})

    async def _watch_disk(self) -> None:
        from watchfiles import awatch

        try:
            async for _ in awatch(
                self._root,
                watch_filter=lambda _, path: self._workspace.may_affect(path),
                stop_event=self._closing,
                rust_timeout=RESCAN_SECONDS * 1000,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                self._wake.set()
        except (OSError, RuntimeError) as error:
            log.warning("cannot watch for changes (%s); scanning each second", error)
            while True:
                await asyncio.sleep(1)
                self._wake.set()

    def _named(self, error: ServerError) -> ServerError:
        return ServerError(f"{self._title} {error}")

    def _not_settled(self) -> NotSettledError:
        waiting = self._client.undiagnosed if self._client else []
        if waiting:
            more = f" and {len(waiting) - 3} more" if len(waiting) > 3 else ""
            cause = f"no diagnostics came for {one_line(', '.join(waiting[:3]))}{more}"
        else:
            cause = "it stopped answering, or files kept changing"
        return NotSettledError(f"{self._title} did not settle in {self._timeout:g} s: {cause}")


def _not_checked(path: str, file: Undecodable) -> Report:
    """Silence would pass for a clean bill of health."""
    start = Position(file.line, 0)
    message = "the file is not UTF-8, so it was not checked; save it as UTF-8"
    return Report(
        [Diagnostic(path, Range(start, start), message, source="rivumi-ide")], file.modified_at
    )


def _check_arguments(argv: Sequence[str], globs: Sequence[str]) -> None:
    if isinstance(argv, str) or not 1 <= len(argv) <= MAX_ARGV_ITEMS or not argv[0]:
        raise ServerError(
            f"argv must be a list of a program and its arguments, {MAX_ARGV_ITEMS} at most"
        )
    if any("\0" in item for item in argv):
        raise ServerError("argv contains NUL")
    if isinstance(globs, str):
        raise ServerError("globs must be a list of patterns")
    for glob in globs:
        if not glob or PurePath(glob).anchor or ".." in PurePath(glob).parts:
            raise ServerError(f"glob {quoted(glob)} must be relative to the project's root")


def _default_writer(argv: Sequence[str]) -> str:
    """The same on every run, whatever the flags, so that a run replaces the last one's ledger."""
    name = PurePath(argv[0]).stem
    if re.fullmatch(r"python[0-9]*|node|npx|uvx", name):
        name = next((PurePath(item).stem for item in argv[1:] if not item.startswith("-")), name)
    return "lsp-" + re.sub(r"[^A-Za-z0-9._-]", "_", name)[:60]
