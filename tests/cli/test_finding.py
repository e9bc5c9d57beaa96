"""Which image a command or a client reaches when it is given no address."""

import json
import os

import pytest

import runa_ws
from runa_cli.main import run_command
from runa_core.host.discovery import find_address
from runa_ws import finding
from tests.protocol.programs import SOURCES
from tests.support.server import project, run_runa, serve
from tests.support.threaded import serve_in_thread


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.delenv("RUNA_ADDRESS", raising=False)
    return project(tmp_path / "my projèct", SOURCES)


def advertise(root, address):
    (root / ".runa").mkdir(exist_ok=True)
    (root / ".runa/server.json").write_text(json.dumps({"address": address}))


def test_commands_and_clients_find_the_image_from_any_folder_of_its_project(here, monkeypatch):
    with serve(here):
        assert run_runa("spawn", "echo", "7", "--name", "e", cwd=here / "source").returncode == 0
        monkeypatch.chdir(here)
        with runa_ws.connect() as image:
            assert image.state("e") == 7


@pytest.mark.parametrize(
    ("folder", "left_behind", "on_the_default_port", "is_reached"),
    [
        ("my projèct", False, "other", False),
        ("my projèct", True, "other", False),
        ("my projèct", True, None, False),
        ("my projèct", False, None, True),
        ("my projèct", False, "my projèct", True),
        ("other/nested", False, "other", False),
        (".", False, "other", True),
    ],
)
def test_a_project_never_falls_back_to_the_image_of_another(
    here, monkeypatch, capsys, folder, left_behind, on_the_default_port, is_reached
):
    top = here.parent
    project(top / "other/nested", SOURCES)
    with serve_in_thread(root=on_the_default_port and top / on_the_default_port) as address:
        monkeypatch.setattr(finding, "DEFAULT_ADDRESS", address)
        if on_the_default_port == "other":
            advertise(top / "other", address)
        if left_behind:
            advertise(here, address)
        monkeypatch.chdir(top / folder)
        assert run_command(["actors"]) == (0 if is_reached else 1)
        assert ("is not being served" in capsys.readouterr().err) != is_reached
        assert run_command(["actors", "--address", address]) == 0


def test_the_file_of_another_user_is_ignored_with_a_message(here, monkeypatch, caplog):
    advertise(here, "127.0.0.1:1")
    assert find_address(here) == "127.0.0.1:1"
    monkeypatch.setattr(os, "geteuid", lambda: here.stat().st_uid + 1)
    assert (find_address(here), "another user owns it" in caplog.text) == (None, True)
