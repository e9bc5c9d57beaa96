import subprocess
import sys

import pytest

WATCH = """
import asyncio, pathlib, sys
from runa_core.host.watcher import FolderWatcher

async def main():
    pathlib.Path("/proc/sys/user/max_inotify_watches").write_text("1")
    folder, news = pathlib.Path(sys.argv[1]), asyncio.Queue()
    watcher = FolderWatcher(folder, news.put_nowait)
    for count in range(1, 4):  # the first may be noticed only because the watch begins
        await news.get()
        (file := folder / "deep" / f"{count}.rn").write_text("")
    while file not in (await news.get() or ()):
        pass
    watcher.close()

asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
def test_edits_are_noticed_when_the_system_has_no_watches_left(tmp_path):
    (tmp_path / "deep").mkdir()
    own_limits = ["unshare", "--user", "--map-root-user"]
    subprocess.run([*own_limits, sys.executable, "-c", WATCH, tmp_path], check=True, timeout=20)
