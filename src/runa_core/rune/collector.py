"""Holding Python's cycle collector back."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_switch = threading.Lock()


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no garbage; looking for some would double its time."""
    with _switch:  # Otherwise two threads could leave it off for good.
        was_enabled = gc.isenabled()
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            with _switch:
                gc.enable()
