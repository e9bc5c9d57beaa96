"""A real `runa serve --run` on a project in a temporary folder."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import started


class Served(NamedTuple):
    address: str
    pid: int


@contextmanager
def project(sources: Mapping[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as root:
        Path(root, "source").mkdir()
        for name, text in sources.items():
            Path(root, "source", f"{name}.rn").write_text(text)
        yield Path(root)


@contextmanager
def served(root: Path, persist: bool = True) -> Iterator[Served]:
    command = [sys.executable, "-m", "runa_cli", "serve", root, "--run", "--address", "127.0.0.1:0"]
    command.append("--persist" if persist else "--no-persist")
    with started(command, stdout=subprocess.PIPE, text=True) as server:
        yield Served(server.stdout.readline().split()[-1], server.pid)
