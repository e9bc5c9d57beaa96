"""Room on Python's stack for work on Rune, which nests far deeper than Python allows by default."""

import sys
import threading
from contextlib import ContextDecorator

_RECURSION_LIMIT = 200_000


class _DeepRecursion(ContextDecorator):
    """Raises the recursion limit while any thread is inside it, and then puts it back.

    Calls between Python functions use no C stack, and the parser and the VM count depth
    themselves. Python's own limit only has to stay out of their way.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = self._outer_limit = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._outer_limit = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._outer_limit, _RECURSION_LIMIT))
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setrecursionlimit(self._outer_limit)


deep_recursion = _DeepRecursion()
