"""Frame ids and variable references, as the editor sees them."""

from runa_dap.errors import RequestError


class Handles:
    """Each target counts from 1, but an editor must never see one number mean two things."""

    def __init__(self) -> None:
        self._base = 0
        self._highest = 0
        self._frames: dict[int, set[int]] = {}

    def start_afresh(self) -> None:
        self._base = self._highest
        self._frames.clear()

    def outward(self, number: int) -> int:
        """0, which stands for no children, stays 0."""
        if not number:
            return 0
        self._highest = max(self._highest, self._base + number)
        return self._base + number

    def inward(self, number: int) -> int:
        if 0 < number <= self._base:
            raise RequestError("that frame or variable is from before the restart")
        return number - self._base

    def outward_frame(self, number: int, thread: int) -> int:
        frame = self.outward(number)
        self._frames.setdefault(thread, set()).add(frame)
        return frame

    def has_frame(self, frame: int) -> bool:
        return any(frame in frames for frames in self._frames.values())

    def thread_of(self, frame: int) -> int:
        for thread, frames in self._frames.items():
            if frame in frames:
                return thread
        raise RequestError(f"there is no frame {frame}; its actor may have moved on")

    def forget_frames(self, thread: int) -> None:
        self._frames.pop(thread, None)
