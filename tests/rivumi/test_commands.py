import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from websockets.sync.client import connect

from rivumi_ide.main import main
from tests.rivumi.helpers import SCRIPTED_SERVER, item, save
from tests.support.processes import started

COMMAND = Path(sys.executable).with_name("rivumi-ide")


@pytest.fixture
def run(root, capsys):
    def run(command, *arguments):
        status = main([command, "--root", str(root), *arguments])
        return status, *capsys.readouterr()

    return run


@contextmanager
def running(root, *arguments):
    argv = [COMMAND, *arguments]
    with started(argv, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        yield process
    assert process.returncode == 0


def test_watch_once_and_context_changed(root, run):
    (root / "a.rn").write_text("fine\nbad line")
    assert run("watch", "--once", "--", *SCRIPTED_SERVER) == (0, "", "")
    assert "- a.rn:2:1: error [lsp]: bad line" in run("context", "--changed")[1]
    assert run("context", "--changed") == (0, "", "")
    assert "bad line" in run("context")[1]
    assert "bad line" in run("context", "--changed", "--session", "other")[1]
    (root / "a.rn").write_text("fine")
    run("watch", "--once", "--", *SCRIPTED_SERVER, "other-flags")
    assert "cleared" in run("context", "--changed")[1]
    assert run("context", "--changed") == run("context") == (0, "", "")


def test_a_rejected_snapshot_goes_to_stderr(root, run):
    save(root, [item(path="..")])
    save(root, [{"path": "a.rn"}], "open-files.json")
    save(root, b"[1]", "sessions/default.json")
    status, out, err = run("context", "--changed")
    assert (status, out.splitlines()[0]) == (0, "[ide-open-files-v1]")
    assert err.startswith("rivumi-ide: ignored diagnostics.json: diagnostics[0]: path '..'")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["watch", "--once", "--", "no-such-server"], "'no-such-server' could not start"),
        (["watch", "--glob", "../*", "--", "x"], "must be relative"),
        (["context", "--root", "no/such/folder"], "is not a folder"),
        (["serve", "--model", "no_such:model"], "cannot load the model"),
    ],
)
def test_failures_are_one_line(run, arguments, cause):
    status, _, err = run(*arguments)
    assert (status, err.count("\n")) == (1, 1)
    assert cause in err


def test_a_path_that_the_locale_cannot_spell_is_no_crash(root):
    save(root, [item(path="é.rn")])
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([COMMAND, "context"], cwd=root, env=locale, capture_output=True)
    assert done.returncode == 0
    assert b"needs a UTF-8 locale" in done.stderr or "é.rn".encode() in done.stdout


def test_terminating_watch_ends_the_servers_children(root):
    os.mkfifo(root / "lifeline")
    with running(root, "watch", "--", *SCRIPTED_SERVER, "parent"):
        lifeline = (root / "lifeline").open("rb")
    with lifeline:
        assert lifeline.read() == b""


@pytest.mark.parametrize(
    ("flags", "status", "text"),
    [([], "context_only", ""), (["--model", "mine:model"], "completed", "ide_diagnostics")],
)
def test_serve(root, flags, status, text):
    (root / "mine.py").write_text("def model(messages): return messages[-1].source")
    save(root, [item()])
    with running(root, "serve", "--address", "127.0.0.1:0", *flags) as process:
        address = process.stdout.readline().removeprefix("listening on ").strip()
        with connect(f"ws://{address}/v1/conversation/attach", proxy=None) as client:
            client.send(json.dumps({"type": "turn", "text": "go"}))
            assert json.loads(client.recv())["type"] == "event"
            result = json.loads(client.recv())["result"]
    assert (result["status"], result["text"]) == (status, text)
    assert "a.rn:1:1: error" in result["context"][0]["content"]
