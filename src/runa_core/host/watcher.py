"""Notices edits that other programs make to a folder of sources."""

import asyncio
import threading
from collections.abc import Callable
from pathlib import Path

_QUIET_MS = 30
_LONGEST_BURST_MS = 300
_CHECK_FOLDER_MS = 500


class FolderWatcher:
    """Calls `changed(files)` on the event loop; `None` means that anything may have changed."""

    def __init__(self, folder: Path, changed: Callable[[set[Path] | None], None]) -> None:
        self._folder = folder
        self._changed = changed
        self._loop = asyncio.get_running_loop()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        polling = None
        while not self._stop.is_set():
            try:
                self._watch_until_replaced(polling)
            except (OSError, RuntimeError):
                # The folder is away, as during a checkout, or cannot be watched whole.
                polling = self._folder.is_dir() or None
                self._report(None)
                self._stop.wait(_CHECK_FOLDER_MS / 1000)

    def _watch_until_replaced(self, polling: bool | None) -> None:
        import watchfiles

        inode = self._folder.stat().st_ino
        bursts = watchfiles.watch(
            self._folder,
            watch_filter=None,
            step=_QUIET_MS,
            debounce=_LONGEST_BURST_MS,
            rust_timeout=_CHECK_FOLDER_MS,
            yield_on_timeout=True,
            stop_event=self._stop,
            force_polling=polling,
            # It would also ignore that the system has no watches left.
            ignore_permission_denied=bool(polling),
        )
        for count, changes in enumerate(bursts):
            files = {Path(name) for _, name in changes if _may_matter(name)}
            if count == 0:
                self._report(None)  # what happened before the watch began
            elif files:
                self._report(files)
            if (watchfiles.Change.deleted, str(self._folder)) in changes:
                return
            if self._folder.stat().st_ino != inode:
                return

    def _report(self, files: set[Path] | None) -> None:
        self._loop.call_soon_threadsafe(self._changed, files)


def _may_matter(name: str) -> bool:
    """Editors write swap files all the time. What is gone, though, may have been a folder."""
    return name.endswith(".rn") or not Path(name).is_file()
