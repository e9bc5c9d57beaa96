"""What a test and its actors print, in the order in which they print it."""

from collections import deque

MAX_OUTPUT_LINES = 1_000


class Output:
    """Keeps the last lines only, so that a test which prints for ever holds bounded memory."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=MAX_OUTPUT_LINES)
        self._count = 0

    def add(self, text: str) -> None:
        lines = text.split("\n")
        self._lines += lines
        self._count += len(lines)

    def lines(self) -> list[str]:
        dropped = self._count - len(self._lines)
        return [*([f"({dropped:,} earlier lines are left out)"] if dropped else []), *self._lines]
