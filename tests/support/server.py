"""A real `runa serve`, on a free port, for tests that need an image in another process."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import started

RUNA = [sys.executable, "-m", "runa_cli"]


def project(root, sources):
    """Write `{"actors/a": text}` as `root/source/actors/a.rn`, and give `root`."""
    (root / "source").mkdir(parents=True, exist_ok=True)
    for path, text in sources.items():
        file = root / "source" / f"{path}.rn"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    return root


def run_runa(*arguments, address=None, **options):
    """Run one `runa` command to its end; `options` go to `subprocess.run`."""
    environment = os.environ | ({"RUNA_ADDRESS": address} if address else {})
    return subprocess.run(
        [*RUNA, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=environment,
        **options,
    )


class Server:
    def __init__(self, process, errors):
        self.process = process
        self._errors = errors
        line = process.stdout.readline()
        assert line.startswith("listening on "), f"{line}{self.stderr}"
        self.address = line.removeprefix("listening on ").strip()

    @property
    def stderr(self):
        return self._errors.read_text(encoding="utf-8")

    def runa(self, *arguments, **options):
        """Run a `runa` command against this image, and give the finished process."""
        return run_runa(*arguments, address=self.address, **options)

    def json(self, *arguments):
        done = self.runa(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@contextlib.contextmanager
def serve(*arguments, **options):
    """`with serve(DIR, "--run") as server:`. A traceback from the server fails the test."""
    command = [*RUNA, "serve", "--address", "127.0.0.1:0", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        errors = Path(folder, "stderr")
        with (
            errors.open("wb") as stderr,
            started(
                command, stdout=subprocess.PIPE, stderr=stderr, encoding="utf-8", **options
            ) as process,
        ):
            server = Server(process, errors)
            yield server
        assert "Traceback" not in server.stderr, server.stderr
