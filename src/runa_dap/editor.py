"""The editor at the other end: its conventions, and everything that is sent to it."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from itertools import count

from runa_core.debug.model import Location
from runa_dap.arguments import Initialize
from runa_dap.framing import Json, encode

# These follow one stopped thread. nvim-dap resumes a second one, and the others jump to it.
_ONE_STOP_EDITORS = frozenset({"neovim", "hx", "dape"})

_RESUMING = frozenset({"continue", "next", "stepIn", "stepOut"})
_HELIX_SETTLE_SECONDS = 0.05


class Editor:
    """Numbers and sends every message, and converts positions to the way the editor counts."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._sequence = count(1)
        self._held: list[Json] | None = None
        self._open_line: tuple[str | None, str] | None = None
        self.adopt(Initialize())

    def adopt(self, initialize: Initialize) -> None:
        self._line_shift = 0 if initialize.lines_start_at1 else 1
        self._column_shift = 0 if initialize.columns_start_at1 else 1
        self.wants_uris = initialize.path_format == "uri"
        self.follows_one_stop = initialize.client_id in _ONE_STOP_EDITORS
        self.is_helix = initialize.client_id == "hx"
        self.labels_threads_running = initialize.client_id == "vscode"
        """It writes "Running" beside every thread that is not stopped."""
        self.has_views = initialize.supports_runa_views
        self._can_invalidate = initialize.supports_invalidated_event

    # Positions. An image counts lines and columns from 1.

    def image_line(self, line: int) -> int:
        return line + self._line_shift

    def image_column(self, column: int) -> int:
        return column + self._column_shift

    def own_line(self, line: int) -> int:
        return line - self._line_shift

    def own_column(self, column: int) -> int:
        return column - self._column_shift

    def span(self, location: Location) -> Json:
        return {
            "line": self.own_line(location.line),
            "column": self.own_column(location.column),
            "endLine": self.own_line(location.end_line),
            "endColumn": self.own_column(location.end_column),
        }

    # Messages

    def respond(self, request: Json, body: Json | None) -> None:
        fields: Json = {} if body is None else {"body": body}
        self._send(_response(request) | {"success": True} | fields)

    def refuse(self, request: Json, cause: str, *, show: bool = False) -> None:
        body = {"error": {"id": 1, "format": cause, "showUser": show}}
        self._send(_response(request) | {"success": False, "message": cause, "body": body})

    def event(self, name: str, body: Json | None = None) -> None:
        message: Json = {"type": "event", "event": name} | ({} if body is None else {"body": body})
        if self._held is None:
            self._send(message)
        else:
            self._held.append(message)

    def say(self, text: str, category: str = "console") -> None:
        self.print({"category": category, "output": f"{text}\n"})

    def print(self, body: Json, writer: str | None = None, label: str = "") -> None:
        """Show output. A line is left open only for the `writer` who began it."""
        if self._open_line is None or self._open_line[0] != writer:
            if self._open_line is not None:
                self.event("output", {"category": self._open_line[1], "output": "\n"})
            body["output"] = label + body["output"]
        self._open_line = None if body["output"].endswith("\n") else (writer, body["category"])
        self.event("output", body)

    def invalidate_variables(self) -> None:
        if self._can_invalidate:
            self.event("invalidated", {"areas": ["variables"]})

    @contextlib.contextmanager
    def holding_events(self) -> Iterator[None]:
        """Editors lose track if an event overtakes the response to the request that caused it."""
        held = self._held = []
        try:
            yield
        finally:
            self._held = None
            for message in held:
                self._send(message)

    async def let_response_land(self, command: str) -> None:
        """Helix may act on a step's response after a stop that follows closely, and undo it."""
        if self.is_helix and command in _RESUMING:
            await asyncio.sleep(_HELIX_SETTLE_SECONDS)

    def _send(self, message: Json) -> None:
        self._write(encode({"seq": next(self._sequence), **message}))


def _response(request: Json) -> Json:
    return {"type": "response", "request_seq": request["seq"], "command": request["command"]}
