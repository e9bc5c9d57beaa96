import pytest

from runa_core.workspace.checker import Checker
from runa_core.workspace.files import name_of


@pytest.fixture
def write(tmp_path):
    """`write({name: text})` fills the test's project, and gives its folder."""

    def fill(files):
        for name, content in files.items():
            file = tmp_path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return fill


@pytest.fixture
def diagnose(write):
    """`diagnose(files)` gives the diagnostics of the first file, or of the one named."""

    def check(files, name=None):
        return Checker().diagnostics(name_of(write(files) / (name or next(iter(files)))))

    return check
