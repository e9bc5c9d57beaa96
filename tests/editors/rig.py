"""Runs terminal editors with the settings that Runa ships."""

import contextlib
import re
import shutil
import subprocess
import time
from pathlib import Path

EDITORS = Path(__file__).parents[2] / "editors"


def run(command, folder, environment):
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


class Terminal:
    """A tmux server of its own."""

    def __init__(self, folder, environment):
        self._folder, self._environment = folder, environment

    def tmux(self, *arguments):
        return run(["tmux", "-u", "-S", "tmux.sock", *arguments], self._folder, self._environment)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def command(self, text):
        self.press("-l", f":{text}")
        self.press("Enter")

    def expect(self, pattern):
        """A screen has no events to wait for, so this looks until it matches."""
        deadline = time.monotonic() + 30
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, f"no {pattern!r} in\n{screen}"
            time.sleep(0.05)


@contextlib.contextmanager
def helix(file, folder, environment):
    assert shutil.which("hx", path=environment["PATH"]), "hx is not on the PATH"
    settings = Path(environment["HOME"], ".config", "helix")
    shutil.copytree(EDITORS / "helix", settings, dirs_exist_ok=True)
    terminal = Terminal(folder, environment)
    terminal.tmux("new-session", "-d", "-x", "140", "-y", "40", "hx", file)
    try:
        yield terminal
    finally:
        terminal.tmux("kill-server")
