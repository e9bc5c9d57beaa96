"""Where a step ends.

Only a step into looks at every instruction. The others arm the functions that are on the stack, so
whatever those call runs at full speed.
"""

from collections.abc import Container, Iterable
from typing import Literal, TypeGuard

from runa_core.debug.breakpoints.probe import Sending
from runa_core.debug.breakpoints.sites import ArmedSites, line_of
from runa_core.debug.model import Granularity
from runa_core.image import Message
from runa_core.rune.vm.frames import Frame
from runa_core.rune.vm.invocation import Invocation
from runa_core.rune.vm.limits import NATIVE_CALL_DEPTH
from runa_core.rune.vm.sites import FunctionInfo, Site

Mode = Literal["into", "over", "out"]

# A callback lies this far below its caller at most: through a native, an iterator and a generator.
_CALLBACK_REACH = 4 * NATIVE_CALL_DEPTH


class Step:
    """A step from where `origin` stands; with none, to the next instruction. Close it."""

    def __init__(
        self,
        origin: Invocation | None = None,
        mode: Mode = "into",
        granularity: Granularity = "line",
    ) -> None:
        frames = origin.frames() if origin else []
        self._origin = origin
        self.send_end: int | None = None
        """Where the call ends whose message is to be followed to its receiver."""
        self.is_over = False
        self._mode = mode if frames else "into"
        self.tracing = self._mode == "into"
        self._function: FunctionInfo | None = None
        self._depth = -1
        self._line: int | None = None
        self._call_ends: Container[int] = ()
        self._resumable: Frame | None = None
        """The frame that it began in, if other code can run while that is suspended."""
        if frames:
            place = frames[0].location
            self._function, self._depth = place.function, frames[0].depth
            if granularity == "line":
                self._line = line_of(place.site or place)
            if mode == "over" if place.function.is_generator else origin and origin.strands:
                self._resumable = frames[0]
        self._callers = {frame.location.function for frame in frames[1:]}
        self._armed = ArmedSites(() if self.tracing else self._places_to_stop())

    def enter_call(self, ends: Container[int], functions: Iterable[FunctionInfo]) -> None:
        """Also stop inside the call whose text ends at one of these offsets."""
        self._call_ends = ends
        entries = [function.sites[0] for function in functions if function.sites]
        self._armed.replace([*self._armed.sites, *entries])

    def end_at_next_instruction(self) -> None:
        """For when its frames are gone, as their handler has ended."""
        if not self.is_over:
            self._armed.clear()
            self._mode, self._depth, self.tracing = "into", -1, True

    def reached(self, invocation: Invocation, site: Site, depth: int) -> bool:
        if self.is_over:
            return False
        if self._mode == "into":
            return depth != self._depth or self._has_left_line(site)
        if (frame := self._resumable) and invocation is self._origin and not frame.has_ended:
            if site.function is self._function and invocation.frames(1)[0].call is frame.call:
                return self._mode == "over" and self._has_left_line(site)
        elif frame and invocation is not self._origin and site.function is self._function:
            return self._has_left_line(site)  # a step from the past has reached the present
        elif depth < self._depth or (frame and site.function in self._callers):
            return site.function in self._callers or site.function is self._function
        elif depth == self._depth:
            in_frame = self._mode == "over" and site.function is self._function
            return in_frame and self._has_left_line(site)
        return (
            bool(self._call_ends)
            and site.is_entry
            and depth <= self._depth + _CALLBACK_REACH
            and self._is_call(invocation.frames(2)[-1], self._call_ends)
        )

    def follows(self, effect: Sending, invocation: Invocation) -> TypeGuard[Message]:
        """Whether the effect that is being made now is the message to follow."""
        is_aimed = self.send_end is not None and isinstance(effect, Message)
        return is_aimed and self._is_call(invocation.frames(1)[0], {self.send_end})

    def close(self) -> None:
        self._armed.clear()
        self.is_over, self.tracing, self.send_end = True, False, None
        self._origin = self._resumable = None

    def _is_call(self, frame: Frame, ends: Container[int | None]) -> bool:
        location = frame.location
        return (location.function, frame.depth) == (
            self._function,
            self._depth,
        ) and location.end in ends

    def _has_left_line(self, site: Site) -> bool:
        return site.function is not self._function or line_of(site) != self._line

    def _places_to_stop(self) -> list[Site]:
        sites = [site for function in self._callers for site in function.sites]
        if self._mode == "over" and self._function:
            sites += filter(self._has_left_line, self._function.sites)
        return sites
