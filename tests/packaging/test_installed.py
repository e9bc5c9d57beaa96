"""Runa as a user installs it: into a clean environment, far from the checkout."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.processes import started

pytestmark = [pytest.mark.wheel, pytest.mark.timeout(400)]

ROOT = Path(__file__).parents[2]
PINNED = ["--constraint", str(ROOT / "constraints.txt")]


class Installation:
    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "env", with_pip=True)
        self.bin = folder / "env" / ("Scripts" if os.name == "nt" else "bin")

    def run(self, command, *arguments):
        done = subprocess.run(
            [self.bin / command, *arguments],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp(request.param) / "a user's folder")
    requirement = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT]
        subprocess.run(build, cwd=installation.folder, check=True)
        [requirement] = installation.folder.glob("runa-*.whl")
    installation.run("python", "-m", "pip", "install", "--quiet", *PINNED, requirement)
    return installation


def test_every_command_loads(installed):
    listing = (
        "from runa_cli.main import COMMANDS, run_command\n"
        "for name, *_ in COMMANDS: assert not run_command([name, '--help'])"
    )
    assert installed.run("python", "-c", listing).count("Usage") >= 20


def test_the_demo_needs_no_terminal(installed):
    assert "editor" in installed.run("runa", "demo")


def test_a_new_project_passes_its_checks(installed):
    installed.run("runa", "new", "project")
    assert "0 errors, 0 warnings" in installed.run("runa", "check", "--deny-warnings", "project")
    assert "passed" in installed.run("runa", "test", "project")
    installed.run("runa", "fmt", "--check", "project")


def test_an_image_in_memory_has_the_examples(installed):
    command = [installed.bin / "runa", "serve", "--address", "127.0.0.1:0"]
    with started(command, cwd=installed.folder, stdout=subprocess.PIPE, text=True) as image:
        at = ["--address", image.stdout.readline().split()[-1]]
        counter = installed.run("runa", "spawn", "actors/counter", "41", *at).strip()
        installed.run("runa", "send", counter, '{"op": "inc"}', *at)
        installed.run("runa", "tick", *at)
        assert json.loads(installed.run("runa", "inspect", counter, "--json", *at))["state"] == 42


def test_the_language_server_feeds_the_bridge(installed):
    (installed.folder / "broken").mkdir()
    (installed.folder / "broken" / "a.rn").write_text("pub fn main() { missing() }\n")
    server = [installed.bin / "runa-lsp", "--stdio"]
    installed.run("rivumi-ide", "watch", "--root", "broken", "--once", "--", *server)
    assert "a.rn:1:17: error" in installed.run("rivumi-ide", "context", "--root", "broken")
