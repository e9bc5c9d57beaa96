"""What the host functions of a launched image print, on its way to the debug console."""

import asyncio
import contextlib
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

from runa_core.debug.model import DebugEvent

_MAX_HELD_CHARACTERS = 8192
"""An unfinished line is sent when it is this long."""

_consoles: list[Callable[[DebugEvent], None]] = []


class _Stream:
    """Stands in for `sys.stdout` or `sys.stderr`, which every session of this process shares.

    While two sessions have host functions, nothing tells whose a line is, so neither gets it.
    """

    def __init__(self, real: TextIO, level: str) -> None:
        self._real = real
        self._level = level
        self._held = ""
        self._lock = threading.RLock()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def write(self, text: str) -> int:
        if len(_consoles) != 1:
            return self._real.write(text)
        with self._lock:
            self._held += text
            if "\n" in text or len(self._held) >= _MAX_HELD_CHARACTERS:
                self.flush()
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if (event := self.take_held()) and _consoles:
            _consoles[0](event)
        self._real.flush()

    def take_held(self) -> DebugEvent | None:
        with self._lock:
            held, self._held = self._held, ""
        is_open = not held.endswith("\n")
        event = DebugEvent("output", reason=self._level, text=held, unfinished=is_open)
        return event if held else None


class Printed:
    """What one session's host functions have printed."""

    def __init__(self) -> None:
        self.lines: asyncio.Queue[DebugEvent] = asyncio.Queue()

    def take_unfinished(self) -> list[DebugEvent]:
        streams = (stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, _Stream))
        return [event for stream in streams if (event := stream.take_held())]


@contextlib.contextmanager
def capture_printing() -> Iterator[Printed]:
    loop, printed = asyncio.get_running_loop(), Printed()

    def console(line: DebugEvent) -> None:
        with contextlib.suppress(RuntimeError):  # a host function's thread outlived the loop
            loop.call_soon_threadsafe(printed.lines.put_nowait, line)

    if not isinstance(sys.stdout, _Stream):  # for good: a module's logger keeps what it finds
        sys.stdout, sys.stderr = _Stream(sys.stdout, "info"), _Stream(sys.stderr, "error")
    _consoles.append(console)
    try:
        yield printed
    finally:
        _consoles.remove(console)
