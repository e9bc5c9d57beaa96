"""Rune's call stack, read from the Python frames of generated code."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable, Iterator
from types import FrameType, TracebackType
from typing import NamedTuple

from runa_core.rune.vm.sites import Binding, Location
from runa_core.rune.vm.types import Value, check_compiled_type

LOCATIONS = "__locations__"
"""The global that marks generated code, and maps its line numbers to source."""
TYPES = "__types__"
"""The global of generated code that holds its program's types."""
DEPTH = "depth"
"""The first parameter of each generated function."""
LOOP_FUNCTION = "deep_loop"
"""Names an inner function that holds a deeply nested loop. It is no frame of Rune's."""


class Local(NamedTuple):
    name: str
    value: Value
    shadowed: bool
    binding: Binding


class Frame:
    """One call in progress. It is valid until its invocation runs again.

    `location` is the next instruction in a frame that stopped at a safepoint, and otherwise the
    call, await or failing expression.
    """

    __slots__ = ("_frames", "location")

    def __init__(self, frames: list[FrameType], location: Location) -> None:
        self._frames = frames
        self.location = location

    @property
    def name(self) -> str:
        return self.location.function.name

    @property
    def depth(self) -> int:
        """Greater than its caller's, though not always by one."""
        return int(self._frames[-1].f_locals[DEPTH])

    @property
    def call(self) -> object:
        """What identifies this call for as long as it lasts, across yields and suspensions."""
        return self._frames[-1]

    @property
    def has_ended(self) -> bool:
        """Whether the call is over. That of a generator is not while it can be resumed."""
        # CPython hands a frame to the collector when its call ends, and has no other sign of that.
        return gc.is_tracked(self._frames[-1])

    def locals(self) -> list[Local]:
        """The variables in scope, in the order of their declaration."""
        values: dict[str, Value] = {}
        for frame in reversed(self._frames):
            values.update(frame.f_locals)
        found, seen = [], set()
        for binding in self.location.scope.chain() if self.location.scope else ():
            if binding.python_name in values:
                value = values[binding.python_name]
                found.append(Local(binding.name, value, binding.name in seen, binding))
                seen.add(binding.name)
        return found[::-1]

    def assign(self, binding: Binding, value: Value) -> None:
        check_compiled_type(binding.name, binding.python_type, value)
        for frame in self._frames:
            variables = frame.f_locals
            if binding.python_name in variables:
                variables[binding.python_name] = value
                if sys.version_info < (3, 13):
                    import ctypes

                    ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))
                return


def walk_stack(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    """The frames of generated code, innermost first, with their lines."""
    while frame:
        if LOCATIONS in frame.f_globals:
            yield frame, frame.f_lineno
        frame = frame.f_back


def walk_traceback(traceback: TracebackType | None) -> Iterator[tuple[FrameType, int]]:
    entries = []
    while traceback:
        entries.append(traceback)
        traceback = traceback.tb_next
    return ((entry.tb_frame, entry.tb_lineno) for entry in reversed(entries))


def rune_frames(python_frames: Iterable[tuple[FrameType, int]]) -> Iterator[Frame]:
    """Both innermost first."""
    group: list[FrameType] = []
    location: Location | None = None
    for frame, line in python_frames:
        locations = frame.f_globals.get(LOCATIONS)
        if locations is None or locations[line] is None:
            continue
        group.append(frame)
        location = location or locations[line]
        if frame.f_code.co_name != LOOP_FUNCTION:
            yield Frame(group, location)
            group, location = [], None
