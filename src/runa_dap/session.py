"""An editor's debug session: its target's life, and what the editor has asked of it."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from runa_core.debug.model import Threads as ListedThreads
from runa_core.ops.debug import DebugResume, DebugThreads
from runa_core.ops.errors import OpError
from runa_dap.agenda import Agenda
from runa_dap.arguments import Attach, Launch
from runa_dap.breakpoints import Breakpoints
from runa_dap.documents import Documents
from runa_dap.editor import Editor
from runa_dap.errors import RequestError
from runa_dap.handles import Handles
from runa_dap.target import Target
from runa_dap.threads import Threads
from runa_dap.tunnel import Tunnel

THREAD_REFRESH_SECONDS = 0.5


class Session:
    """Holds the parts that outlast a restart, and the target that is being debugged now."""

    def __init__(self, editor: Editor, agenda: Agenda) -> None:
        self.editor = editor
        self.agenda = agenda
        self.documents = Documents(editor)
        self.breakpoints = Breakpoints(editor)
        self.threads = Threads(editor, agenda, self.breakpoints.has, self.let_go)
        self.handles = Handles()
        self.tunnel = Tunnel(editor)
        self.target: Target | None = None
        self.started_by: Launch | Attach | None = None
        """The `launch` or `attach` that a restart repeats."""
        self.selected_frame: int | None = None
        """The frame whose scopes or console the user last opened, until its actor moves."""
        self.step_targets: dict[int, str] = {}
        self.has_told_of_thread_limit = False
        self.is_over = False
        self.is_configured = False
        self._refresh_is_due = False
        self._has_told_of_end = False
        self._tasks: set[asyncio.Task[None]] = set()

    def need_target(self) -> Target:
        if self.target is None:
            cause = "has ended" if self.started_by else "has not begun: send `launch` or `attach`"
            raise RequestError(f"the debug session {cause}")
        return self.target

    def begin(self, target: Target, arguments: Launch | Attach) -> None:
        self.target, self.started_by = target, arguments
        self._has_told_of_end = False
        self.handles.start_afresh()

    def selected(self) -> int | None:
        """The target's id for the frame that the user is looking at, if it is still there."""
        if self.selected_frame is not None and self.handles.has_frame(self.selected_frame):
            return self.handles.inward(self.selected_frame)
        return None

    async def list_threads(self) -> ListedThreads:
        target = self.need_target()
        return await target.call(DebugThreads(target.session, self.threads.shown))

    def refresh_threads_soon(self) -> None:
        if not self._refresh_is_due:
            self._refresh_is_due = True
            self.agenda.add_after(THREAD_REFRESH_SECONDS, self._refresh_threads)

    async def _refresh_threads(self) -> None:
        self._refresh_is_due = False
        if self.target is not None and self.is_configured:
            self.threads.note_listed((await self.list_threads()).threads)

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
        self.tunnel.close()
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
