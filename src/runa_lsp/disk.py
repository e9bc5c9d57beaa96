"""Noticing changes on disk.

The server looks for itself. Some editors, such as Helix, offer to watch files and then report only
their own saves; and a watch on a whole workspace can use up those that the system has.
"""

import asyncio
import os
import time
from collections.abc import Callable, Iterable

from runa_core.workspace.files import MAX_WALKED_FOLDERS, SUFFIX, as_folder, walk_sources

POLL_SECONDS = 1
_REST_PER_WALK = 30
"""A large workspace is searched for new files less often, to take only so much of the time."""


class Disk:
    """Keeps the list of the workspace's Rune files, and calls `changed` when any file differs."""

    def __init__(
        self,
        folders: Callable[[], list[str]],
        needed: Callable[[], Iterable[str]],
        changed: Callable[[], object],
    ) -> None:
        self.sources: list[str] = []
        self._folders = folders
        self._needed = needed
        self._changed = changed
        self._walk_at = 0.0
        self._wake = asyncio.Event()

    def look_again(self) -> None:
        self._walk_at = 0
        self._wake.set()

    def include(self, name: str) -> None:
        """Take note of a file now, in case the next search is still to find it."""
        is_inside = any(name.startswith(as_folder(folder)) for folder in self._folders())
        if is_inside and name.endswith(SUFFIX) and name not in self.sources:
            self.sources.append(name)

    async def watch(self) -> None:
        known: dict[str, object] = {}
        while True:
            self._wake.clear()
            if time.monotonic() >= self._walk_at:
                started = self._walk_at = time.monotonic()
                self.sources = await asyncio.to_thread(_walk, self._folders())
                if self._walk_at:  # nobody has asked for another meanwhile
                    self._walk_at += _REST_PER_WALK * (time.monotonic() - started)
            found = await asyncio.to_thread(_stamps, [*self.sources, *self._needed()])
            if found != known:
                known = found
                self._changed()
            timer = asyncio.get_running_loop().call_later(POLL_SECONDS, self._wake.set)
            await self._wake.wait()
            timer.cancel()


def _walk(folders: list[str]) -> list[str]:
    found = (name for folder in folders for name in walk_sources(folder, MAX_WALKED_FOLDERS))
    return [*dict.fromkeys(name for name in found if isinstance(name, str))]


def _stamps(names: list[str]) -> dict[str, object]:
    stamps: dict[str, object] = {}
    for name in names:
        try:
            status = os.stat(name)
        except (OSError, ValueError):
            continue
        stamps[name] = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
    return stamps
