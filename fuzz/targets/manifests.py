"""A `runa.toml`: its problems have a place, and no file that it names lies outside its folder."""

import tempfile
from functools import cache
from pathlib import Path

from runa_core.workspace.files import Buffer, Files, name_of
from runa_core.workspace.manifest import read_manifest


def seeds() -> list[bytes]:
    return [
        '\ufeff# é\r\nhost = ["a.py", "a.b", "../in/a.py", "../a.py"]\r\n'.encode(),
        b"declarations = ['a.rn', \"\\u0061.rn\", '''/a.rn''']\n[table]\nday = 2020-01-01\n",
    ]


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "in").mkdir()
    for name in ("a.py", "in/a.py", "in/a.rn", "in/runa.toml"):
        Path(folder.name, name).touch()
    return folder


def check(data: bytes) -> None:
    file, files = Path(_folder().name, "in", "runa.toml"), Files()
    text = data.decode(errors="ignore")
    files.buffers[name_of(file)] = Buffer(name_of(file), text)
    manifest = read_manifest(file, files)
    assert all(0 <= each.span.start <= each.span.end <= len(text) for each in manifest.problems)
    for path in (*manifest.hosts, *(manifest.declarations or ())):
        assert isinstance(path, str) or path.parent == file.parent
