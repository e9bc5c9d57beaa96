"""How much memory this process uses, and how much it can have."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

_GROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def memory_gauge() -> tuple[int, int]:
    """Bytes in use and bytes there are, by whichever limit is nearest."""
    usage = _process(os.getpid()).memory_info()
    return max(_gauges(usage.rss, usage.vms), key=lambda gauge: gauge[0] / gauge[1])


@cache  # Making one costs twice as much as reading it.
def _process(pid: int) -> "Process":
    from psutil import Process

    return Process(pid)


def _gauges(resident: int, mapped: int) -> Iterator[tuple[int, int]]:
    yield resident, _physical_room()
    if sys.platform != "win32":
        import resource

        room, _ = resource.getrlimit(resource.RLIMIT_AS)
        if room > 0:
            yield mapped, room


@cache
def _physical_room() -> int:
    import psutil

    rooms = [psutil.virtual_memory().total]
    for file in _limit_files():
        try:
            rooms.append(int(file.read_bytes()))
        except (OSError, ValueError):  # no container, or "max"
            continue
    return min(rooms)


def _limit_files() -> Iterator[Path]:
    """Those of a container, and of the control groups in which a service manager has put us."""
    yield _GROUPS / "memory/memory.limit_in_bytes"  # version 1 of control groups
    yield _GROUPS / "memory.max"
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text(errors="surrogateescape").splitlines():
            if line.startswith("0::/"):
                group = Path(line.removeprefix("0::/"))
                yield from (_GROUPS / each / "memory.max" for each in (group, *group.parents))
