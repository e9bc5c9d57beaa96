"""An editor's debug session: its target's life, and what the editor has asked of it."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from runa_core.debug.model import Threads as ListedThreads
from runa_core.ops.debug import DebugPause, DebugResume, DebugThreads
from runa_core.ops.errors import ErrorCode, OpError
from runa_core.ops.events import Subscribe
from runa_core.ops.scheduler import SetScheduler
from runa_dap.agenda import Agenda
from runa_dap.arguments import Arguments
from runa_dap.breakpoints import Breakpoints
from runa_dap.documents import Documents
from runa_dap.editor import Editor
from runa_dap.errors import RequestError
from runa_dap.events import Relay
from runa_dap.handles import Handles
from runa_dap.spelling import misspellings
from runa_dap.target import Target
from runa_dap.threads import Threads


class Session:
    def __init__(self, editor: Editor, agenda: Agenda) -> None:
        self.editor = editor
        self.agenda = agenda
        self.documents = Documents(editor)
        self.breakpoints = Breakpoints(editor)
        self.threads = Threads(editor, agenda, self.breakpoints.has, self.let_go)
        self.handles = Handles()
        self.target: Target | None = None
        self.started_by: tuple[str, Arguments] | None = None
        """The `launch` or `attach` that a restart repeats."""
        self.step_targets: dict[int, str] = {}
        self.has_told_of_thread_limit = False
        self.is_over = False
        self._is_configured = False
        self._has_told_of_end = False
        self._tasks: set[asyncio.Task[None]] = set()

    def need_target(self) -> Target:
        if self.target is None:
            cause = "has ended" if self.started_by else "has not begun: send `launch` or `attach`"
            raise RequestError(f"the debug session {cause}")
        return self.target

    async def start(self, request: str, arguments: Arguments) -> None:
        if self.target is not None:
            raise RequestError("this session has been launched or attached already")
        for warning in misspellings(request, arguments):
            self.editor.say(warning, "important")
        # Each imports what the other has no use for: a whole image, or a WebSocket client.
        if request == "launch":
            from runa_dap.launching import launch as open_target
        else:
            from runa_dap.attaching import attach as open_target
        target = self.target = await open_target(arguments)
        self.started_by = request, arguments
        self._has_told_of_end = False
        self.handles.start_afresh()
        await self.breakpoints.bind_all(target)
        if target.address is not None:
            self.editor.say(f"The image is listening on {target.address}")
            self.editor.event("runa/listening", {"address": target.address})
        if self._is_configured:
            await self._run(target)

    async def finish_configuration(self) -> None:
        was_configured, self._is_configured = self._is_configured, True
        if self.target is not None and not was_configured:
            await self._run(self.target)

    async def _run(self, target: Target) -> None:
        """Both the start and the configuration have come, in either order."""
        relay = Relay(self, target)
        self.in_background(relay.listen())
        self.in_background(relay.listen_to_printing())
        try:
            threads = (await self.list_threads()).threads
        except OpError as error:
            if error.code == ErrorCode.UNKNOWN_SESSION:  # it has ended, and the relay will say why
                return
            raise
        self.threads.note_listed(threads)
        if target.greeting:
            self.editor.say(target.greeting)
        if target.is_launched:
            for thread in threads:
                if target.stop_on_entry and thread.actor_ref == target.actor_ref:
                    await target.call(DebugPause(target.session, thread.number, at_entry=True))
            await target.call(Subscribe(changes=True))
            await target.call(SetScheduler(running=True))

    async def list_threads(self) -> ListedThreads:
        target = self.need_target()
        return await target.call(DebugThreads(target.session, self.threads.shown))

    async def let_go(self, thread: int) -> bool:
        """Continue one that the editor did not ask to. False if it cannot be, or has gone."""
        try:
            target = self.need_target()
            await target.call(DebugResume(target.session, thread))
        except (OpError, RequestError):
            return False
        return True

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        """It is cancelled when the target is dropped."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def end(self, exit_code: int | None = None) -> None:
        """The target is finished. The editor will disconnect, or restart."""
        await self.drop_target()
        if self._has_told_of_end:  # dape answers each `terminated` with another `terminate`
            return
        self._has_told_of_end = True
        if exit_code is not None:
            self.editor.event("exited", {"exitCode": exit_code})
        self.editor.event("terminated")

    async def drop_target(self) -> None:
        target, self.target = self.target, None
        for task in self._tasks:
            task.cancel()
        if target is not None:
            self.threads.forget_all()
            await target.resources.aclose()

    async def close(self) -> None:
        self.is_over = True
        try:
            await self.drop_target()
        finally:
            self.documents.close()
