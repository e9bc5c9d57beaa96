"""An image's notifications, as events for the editor."""

import time
from functools import partial

from runa_core.debug.model import DebugEvent, LoadedText, Location
from runa_core.ops.debug import DebugNotice
from runa_core.ops.events import ImageChanged
from runa_dap.framing import Json
from runa_dap.session import Session
from runa_dap.target import Target

MAX_WAITING_OUTPUT = 10_000
"""Lines past this are counted and dropped, for an editor that reads slower than actors write."""

_SOURCE_REUSE_SECONDS = 0.25
_EXIT_CODES = {"script": 2, "test": 1}
"""What the session exits with when its script or test has failed."""
_AFTER_FAILURE = (
    "A failed actor keeps its message. Step back to see what led here; "
    "then mend the source and `:retry`, or `:skip` the message."
)
_CATEGORIES = {
    "console": "console",
    "logpoint": "console",
    "warn": "stderr",
    "error": "stderr",
    "fatal": "stderr",
}


def module(loaded: LoadedText, source: Json) -> Json:
    version = loaded.source_id[:12]
    described = {"id": loaded.source_id, "name": loaded.path, "version": version}
    return described | ({"path": source["path"]} if "path" in source else {})


class Relay:
    """Listens to one target, and translates what it says for as long as it is the session's."""

    def __init__(self, session: Session, target: Target) -> None:
        self._session = session
        self._editor = session.editor
        self._target = target
        self._dropped_lines = 0
        self._owes_advice = target.kind in ("launch", "image")
        self._sources: dict[tuple[str, str], Json] = {}
        self._sources_expire = 0.0

    async def listen(self) -> None:
        async for news in self._target.client.notifications():
            if isinstance(news, DebugNotice):
                self._enqueue(news.event)
            elif isinstance(news, ImageChanged):
                self._session.tunnel.announce(news)
                if news.actors:
                    self._session.refresh_threads_soon()
        self._enqueue(DebugEvent("ended", text="the connection to the image was closed"))

    async def listen_to_printing(self) -> None:
        while self._target.printed is not None:
            self._enqueue(await self._target.printed.lines.get())

    def _enqueue(self, event: DebugEvent) -> None:
        agenda = self._session.agenda
        if event.kind == "output" and len(agenda) >= MAX_WAITING_OUTPUT:
            if not self._dropped_lines:
                agenda.add(self._report_dropped_lines)
            self._dropped_lines += 1
        else:
            agenda.add(partial(self._translate, event))

    @property
    def _is_current(self) -> bool:
        return self._session.target is self._target

    async def _report_dropped_lines(self) -> None:
        self._editor.say(f"{self._dropped_lines:,} lines of output came too fast, and are left out")
        self._dropped_lines = 0

    async def _translate(self, event: DebugEvent) -> None:
        if not self._is_current:
            return
        match event.kind:
            case "stopped":
                await self._stopped(event)
            case "continued":
                self._continued(event)
            case "output":
                await self._output(event)
            case "breakpoint" if event.breakpoint is not None:
                self._session.breakpoints.note_status(event.breakpoint)
            case "source" if event.source is not None:
                await self._loaded(event.source)
            case "exited":
                await self._exited(event)
            case "ended":
                self._editor.say(f"The debug session has ended: {event.text}")
                await self._session.end()

    async def _stopped(self, event: DebugEvent) -> None:
        await self._flush_printing()
        self._session.handles.forget_frames(event.thread)
        everyone = event.all_actors or self._target.kind in ("actor", "script")
        if event.reason == "pause" and not everyone:  # nvim-dap shows a pause only if it is true
            everyone = (await self._session.list_threads()).total == 1
        body: Json = {
            "reason": event.reason,
            "threadId": event.thread,
            "allThreadsStopped": everyone,
        }
        details = {
            "description": event.description,
            "text": event.text,
            "hitBreakpointIds": self._session.breakpoints.editor_ids(event.hits),
        }
        body |= {name: detail for name, detail in details.items() if detail}
        if event.reason == "exception" and self._owes_advice:
            self._owes_advice = False
            self._editor.say(_AFTER_FAILURE)
        at_breakpoint = bool(event.hits) and event.reason != "exception"
        self._session.threads.note_stop(body, event.actor_ref, at_breakpoint)

    def _continued(self, event: DebugEvent) -> None:
        body = {"threadId": event.thread, "allThreadsContinued": event.all_actors}
        self._editor.event("continued", body)
        self._session.threads.note_resumed(event.thread, everyone=event.all_actors)

    async def _output(self, event: DebugEvent) -> None:
        if event.reason == "logpoint":
            await self._flush_printing()
        text = event.text if event.unfinished or event.text.endswith("\n") else f"{event.text}\n"
        is_other = event.description and event.actor_ref != self._target.actor_ref
        body: Json = {"category": _CATEGORIES.get(event.reason, "stdout"), "output": text}
        if event.location is not None:
            body["source"] = await self._source_of_output(event.location)
            body["line"] = self._editor.own_line(event.location.line)
        writer = f"{event.actor_ref} {event.reason}"
        self._editor.print(body, writer, f"[{event.description}] " if is_other else "")

    async def _flush_printing(self) -> None:
        for event in self._target.printed.take_unfinished() if self._target.printed else ():
            await self._output(event)

    async def _source_of_output(self, place: Location) -> Json:
        """Finding a source reads its file, which is too much to do for each of many lines."""
        if time.monotonic() > self._sources_expire:
            self._sources.clear()
            self._sources_expire = time.monotonic() + _SOURCE_REUSE_SECONDS
        text = place.path, place.source_id
        if text not in self._sources:
            self._sources[text] = await self._session.documents.source(self._target, place)
        return self._sources[text]

    async def _loaded(self, loaded: LoadedText) -> None:
        source = await self._session.documents.source(self._target, loaded)
        self._editor.event("loadedSource", {"reason": "new", "source": source})
        self._editor.event("module", {"reason": "new", "module": module(loaded, source)})

    async def _exited(self, event: DebugEvent) -> None:
        await self._flush_printing()
        self._session.threads.note_exit(event.thread)
        if self._target.kind in _EXIT_CODES and event.actor_ref == self._target.actor_ref:
            await self._session.end(_EXIT_CODES[self._target.kind] if event.text else 0)
