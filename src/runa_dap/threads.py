"""What the editor has been told of actors as threads: which exist, and which are stopped."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from runa_core.debug.model import Thread
from runa_dap.agenda import Agenda
from runa_dap.editor import Editor
from runa_dap.framing import Json

MAX_SHOWN_STOPS = 200
"""An editor fetches every thread at every stop, so thousands of them would freeze it."""
STEP_GRACE_SECONDS = 0.25
"""How long other stops stay behind a step. It may be waiting for one of those very actors."""

_ASKED_FOR = ("step", "pause", "restart", "goto")
_TOO_MANY_STOPS = (
    f"More than {MAX_SHOWN_STOPS} actors are stopped. The next is shown when you continue one. "
    "To let them all go, remove the breakpoint and give `:continue`."
)


def thread_name(thread: Thread, is_script: bool) -> str:
    is_plain = thread.status == "running" or (thread.status == "paused" and thread.stopped)
    notes = [] if is_plain else [thread.status]
    notes += [f"{thread.queued:,} queued"] if thread.queued else []
    name = thread.path if is_script else f"{thread.name or thread.actor_ref} ({thread.path})"
    return f"{name}: {', '.join(notes)}" if notes else name


class _Stop(NamedTuple):
    body: Json
    at_breakpoint: bool


class Threads:
    """A stop waits until the editor has room for it, which for some is when it has no other."""

    def __init__(
        self,
        editor: Editor,
        agenda: Agenda,
        has_breakpoint: Callable[[int], bool],
        let_go: Callable[[int], Awaitable[object]],
    ) -> None:
        self._editor = editor
        self._agenda = agenda
        self._has_breakpoint = has_breakpoint
        self._let_go = let_go
        self._started: set[int] = set()
        self._exited: list[int] = []
        self._names: dict[int, str] = {}
        self._shown: set[int] = set()
        self._unshown: dict[int, _Stop] = {}
        self._bodies: dict[int, Json] = {}
        """The latest stop that each was shown."""
        self._moving: set[int] = set()
        """Those that are taking a step. Each keeps its room."""
        self._stepping: int | None = None
        """The one that an editor which follows one stop is waiting for."""
        self._wanted: int | None = None
        """The one that the user has asked to go to, whose stop is on its way."""
        self._steps = 0
        self._has_shown_any = False
        self._has_told_of_limit = False
        self._actor_refs: dict[int, str | None] = {}
        self.current: int | None = None
        """The one that the editor is looking at, or last was."""

    @property
    def stopped(self) -> list[int]:
        return [*self._shown, *self._unshown]

    @property
    def shown(self) -> list[int]:
        return [*self._shown, *self._moving]

    @property
    def current_actor(self) -> str | None:
        return None if self.current is None else self._actor_refs.get(self.current)

    @property
    def _is_occupied(self) -> bool:
        """Whether news of another thread would take the editor away from the one it follows."""
        return self._editor.follows_one_stop and (bool(self._shown) or self._stepping is not None)

    @property
    def _is_full(self) -> bool:
        return len(self._shown) + len(self._moving) >= MAX_SHOWN_STOPS

    def is_listed(self, thread: Thread) -> bool:
        """An actor that cannot run is left out where it would be labelled as running."""
        is_inert = thread.status in ("failed", "paused") and not thread.stopped
        is_mislabelled = is_inert and self._editor.labels_threads_running
        return not is_mislabelled or thread.number in self.shown

    def note_listed(self, threads: list[Thread]) -> None:
        for thread in threads:
            if not self.is_listed(thread):
                self._withdraw(thread.number)
            elif not thread.stopped and not self._is_occupied:
                self._start(thread.number)
        if self._editor.labels_threads_running:
            self._refresh_names(threads)
            self._catch_up()

    def _refresh_names(self, threads: list[Thread]) -> None:
        """VS Code reads the names again only when it hears that a thread has started.

        Such news of a stopped thread would make it drop that stop, if it is still fetching it.
        """
        names = {t.number: thread_name(t, False) for t in threads if t.number in self._started}
        running = names.keys() - self.shown
        renamed = (n for n in running if self._names.get(n, names[n]) != names[n])
        if (number := next(renamed, None)) is not None:
            self._editor.event("thread", {"reason": "started", "threadId": number})
        self._names = names

    def _withdraw(self, thread: int) -> None:
        if thread in self._started:
            self._started.remove(thread)
            self._exited.append(thread)

    def note_stop(self, body: Json, actor_ref: str | None, at_breakpoint: bool) -> None:
        thread, reason = body["threadId"], body["reason"]
        self._actor_refs[thread] = actor_ref
        if thread == self._wanted:
            self._unshown[thread] = _Stop(body, at_breakpoint)
            self.go_to(thread)
            return
        if self._editor.follows_one_stop and reason == "goto":
            self._set_aside()
        if self._editor.follows_one_stop:
            ends_step = self._stepping is not None and (
                thread == self._stepping or reason == "step"
            )
            must_wait = self._is_occupied and not ends_step
        else:
            must_wait = self._is_full and thread not in self._moving and reason not in _ASKED_FOR
        if not must_wait or thread in self._shown:
            self._show(body)
            return
        self._unshown[thread] = _Stop(body, at_breakpoint)
        if len(self._shown) + len(self._unshown) > MAX_SHOWN_STOPS and not self._has_told_of_limit:
            self._has_told_of_limit = True
            self._editor.say(_TOO_MANY_STOPS)

    def _set_aside(self) -> None:
        """Make room for a stop that the user has asked for. The others come back after it."""
        for thread in sorted(self._shown):
            self._unshown[thread] = _Stop(self._bodies[thread], at_breakpoint=False)
            self._tell_continued(thread)
        self._shown.clear()
        self._stepping = None

    def reveal(self, thread: int) -> None:
        """The editor has paused one that, for all it knew, was running."""
        if thread in self._unshown:
            self._show(self._unshown[thread].body, takes_focus=True)

    def go_to(self, thread: int) -> None:
        """Take the editor to this thread's stop, as soon as the news of it has come."""
        if thread not in self.stopped:
            self._wanted = thread
            return
        self._wanted = None
        body = self._unshown[thread].body if thread in self._unshown else self._bodies[thread]
        if self._editor.follows_one_stop:
            self._set_aside()
        self._show({k: v for k, v in body.items() if k != "preserveFocusHint"}, takes_focus=True)

    def note_let_go(self, threads: list[int]) -> None:
        """They were continued by no request of the editor's."""
        for thread in threads:
            self._unshown.pop(thread, None)
            if thread in self._shown:
                self._shown.remove(thread)
                self._tell_continued(thread)
        self._catch_up()

    def note_resumed(self, thread: int, *, everyone: bool, stepping: bool = False) -> None:
        self._shown.discard(thread)
        self._unshown.pop(thread, None)
        (self._moving.add if stepping else self._moving.discard)(thread)
        if everyone:
            self._shown.clear()
            waiting = self._unshown.items()
            self._unshown = {t: stop for t, stop in waiting if stop.body["reason"] == "exception"}
        if stepping and self._editor.follows_one_stop:
            self._stepping = thread
            self._steps += 1
            step = self._steps

            async def stop_waiting() -> None:
                if step == self._steps:
                    self._stepping = None
                    self._catch_up()

            self._agenda.add_after(STEP_GRACE_SECONDS, stop_waiting)
        self._catch_up()

    def note_exit(self, thread: int) -> None:
        self._release_helix(self._shown & {thread})
        self._actor_refs.pop(thread, None)
        self._bodies.pop(thread, None)
        self._withdraw(thread)
        if thread == self._stepping:
            self._stepping = None
        self.note_resumed(thread, everyone=False)

    def forget_all(self) -> None:
        self._release_helix(self._shown)
        self._actor_refs.clear()
        self._exited += sorted(self._started)
        self._started.clear()
        self._shown.clear()
        self._unshown.clear()
        self._moving.clear()
        self._stepping = self._wanted = None
        self._catch_up()

    def _release_helix(self, gone: set[int]) -> None:
        """It hears of no exit, so this is how it lets go of a stop."""
        for thread in gone if self._editor.is_helix else ():
            self._tell_continued(thread)

    def _tell_continued(self, thread: int) -> None:
        self._editor.event("continued", {"threadId": thread, "allThreadsContinued": False})

    def _catch_up(self) -> None:
        if self._is_occupied:
            return
        for thread in self._exited:
            self._editor.event("thread", {"reason": "exited", "threadId": thread})
        self._exited.clear()
        while self._unshown and not self._is_occupied and not (self._shown and self._is_full):
            thread, (body, at_breakpoint) = next(iter(self._unshown.items()))
            hits = body.get("hitBreakpointIds", ())
            if at_breakpoint and not any(map(self._has_breakpoint, hits)):
                del self._unshown[thread]  # its breakpoint went before the editor heard of it
                self._agenda.add(partial(self._let_go, thread))
            else:
                self._show(body)

    def _start(self, thread: int) -> None:
        # Helix selects the thread of any `thread` event, and then goes to no stop.
        if thread not in self._started and not self._editor.is_helix:
            self._started.add(thread)
            self._editor.event("thread", {"reason": "started", "threadId": thread})

    def _show(self, body: Json, takes_focus: bool = False) -> None:
        thread = body["threadId"]
        self._start(thread)
        if self._shown - {thread} and body["reason"] not in _ASKED_FOR and not takes_focus:
            body["preserveFocusHint"] = True
        else:
            self.current = thread
        self._unshown.pop(thread, None)
        self._bodies[thread] = body
        self._moving.discard(thread)
        self._shown.add(thread)
        self._stepping = None
        self._editor.event("stopped", body)
        if self._editor.is_helix and not self._has_shown_any:
            self._editor.event("stopped", body)  # its first only makes the session the active one
        self._has_shown_any = True
