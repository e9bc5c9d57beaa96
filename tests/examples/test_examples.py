"""The examples work as their comments say."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from runa_cli.main import run_command
from runa_core.host.examples import examples_folder
from tests.support.server import serve

EXAMPLES = examples_folder()


@pytest.mark.parametrize("command", ["test", "check --deny-warnings", "fmt --check"])
def test_they_are_clean(command):
    assert run_command([*command.split(), str(EXAMPLES)]) == 0


@pytest.mark.parametrize(
    ("path", "options", "ending"),
    [
        ("bank/bank", ["--run"], r'"rent": ?70'),
        ("orders/order", [], r'"reason": ?"not paid"'),
        ("jobs/queue", ["--run"], r'"done": ?\{"good": ?6\}, ?"poisoned": ?\{"bad"'),
        ("raft/store", ["--run"], r"^2\.5$"),
    ],
)
def test_the_commands_in_their_headers(path, options, ending, capsys):
    text = (EXAMPLES / "source" / f"{path}.rn").read_text(encoding="utf-8")
    with serve(*options) as server:
        for line in re.findall(r"^//     runa (.*)", text, re.MULTILINE):
            assert run_command([*shlex.split(line), "--address", server.address]) == 0
            last_output = capsys.readouterr().out
    assert re.search(ending, last_output)


def test_the_feeder_can_run_twice():
    with serve("--run", "--host", EXAMPLES / "words.py") as server:
        for words in ["again"], ["actor", "pfft", "supervisor"]:
            done = subprocess.run(
                [sys.executable, EXAMPLES / "feed_jobs.py", *words],
                env=os.environ | {"RUNA_ADDRESS": server.address},
                capture_output=True,
                encoding="utf-8",
            )
            assert (done.returncode, done.stderr) == (0, "")
    *counts, poisoned = done.stdout.splitlines()
    assert counts == ["actor: 2", "supervisor: 4"]
    assert re.match(r"pfft was set aside: .*ValueError: cannot pronounce 'pfft'", poisoned)
