"""`runa serve` as a real process."""

import json
import os
import resource
import signal
import subprocess
import sys

import pytest

import runa_ws
from runa_core.host.discovery import find_address
from tests.protocol.programs import ADDER, BROKEN, MULTIPLIER, SOURCES
from tests.support.processes import started
from tests.support.server import RUNA, project, run_runa, serve
from tests.support.wire import Wire


def test_the_bundled_counter_counts_until_it_is_paused(tmp_path):
    with serve(cwd=tmp_path) as server:
        counter = server.runa("spawn", "actors/counter").stdout.strip()
        assert server.runa("send", counter, "-", input='{"op":"inc"}').returncode == 0
        with runa_ws.connect(server.address) as image:
            image.tick(3)
            image.pause(counter)
            image.tick(3)
        snapshot = server.json("inspect", counter)
    assert (snapshot["state"], snapshot["queued"]) == (3, [{"op": "inc"}])
    assert (server.process.returncode, list(tmp_path.iterdir())) == (0, [])


def test_a_served_folder_is_advertised_and_cannot_be_served_twice(tmp_path):
    project(tmp_path, {"deep/a": ADDER})
    with serve(tmp_path) as server:
        again = run_runa("serve", tmp_path, "--address", "127.0.0.1:0")
        assert (again.returncode, "image.db" in again.stderr) == (1, True)
        assert find_address(tmp_path / "source/deep/a.rn") == server.address
        busy = run_runa("serve", "--address", server.address)
        assert (busy.returncode, f"cannot listen on {server.address}" in busy.stderr) == (1, True)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait() == 0
    assert find_address(tmp_path) is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--address", "0.0.0.0:0"], "loopback"),
        (["--persist"], "needs a folder"),
        (["a file", "--address", "127.0.0.1:0"], "a file"),
        (["--host", "absent", "--address", "127.0.0.1:0"], "No module named 'absent'"),
    ],
)
def test_a_server_that_cannot_start_says_why(tmp_path, arguments, cause):
    (tmp_path / "a file").touch()
    done = run_runa("serve", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: ") and cause in done.stderr


def test_a_broken_main_is_reported_and_the_image_serves(tmp_path):
    with serve(project(tmp_path, {"main": BROKEN})) as server:
        assert server.json("actors") == []
        assert "main.rn:1:" in server.stderr


def test_serving_the_sources_folder_itself_is_pointed_out(tmp_path):
    with serve(project(tmp_path, {"adder": ADDER}) / "source") as server:
        assert "no source is served" in server.stderr


def test_a_suffix_in_capitals_is_pointed_out(tmp_path):
    (project(tmp_path, {"adder": ADDER}) / "source/main.RN").write_text(ADDER)
    with serve(tmp_path) as server:
        assert "main.RN is not served" in server.stderr and "adder" not in server.stderr


def test_what_was_acknowledged_survives_a_kill(tmp_path):
    main = "pub fn handle(ctx, msg) { ctx.state = [ctx.state, msg]; }"
    project(tmp_path, {"main": main, "adder": ADDER})
    with serve(tmp_path) as server, Wire(server.address) as wire:
        actor = wire.spawn("adder", 3)
        wire.send(actor, 1)
        wire.settle()
        behavior = wire.call("get_behavior", actor_ref=actor)["source_id"]
        wire.call("save_behavior", actor_ref=actor, text=MULTIPLIER, expected_source_id=behavior)
        revision = wire.call("commit_source", path="adder")
        wire.send(actor, 10)
        server.process.kill()
    with serve(tmp_path, "--persist") as server, Wire(server.address) as wire:
        wire.settle()
        assert wire.state(actor) == 14
        assert wire.state("main") == [None, {"op": "start"}]
        assert wire.call("source_history", path="adder")["revisions"] == [revision]


def test_a_server_says_what_it_resumed(tmp_path):
    with serve(project(tmp_path, SOURCES)) as server, runa_ws.connect(server.address) as image:
        for path in ("adder", "adder", "echo"):
            image.spawn(path, 1)
    project(tmp_path, {"adder": MULTIPLIER})
    with serve(tmp_path) as server:
        resumed, stale = (server.process.stdout.readline() for _ in range(2))
    assert resumed.startswith("resumed 3 actors")
    assert stale.startswith("2 of them run older text; `runa reload --all`")


def test_a_hangup_leaves_one_whole_file(tmp_path):
    root = project(tmp_path / "served", SOURCES)
    with serve(root) as server, runa_ws.connect(server.address) as image:
        image.spawn("adder", 7, name="a")
        server.process.send_signal(signal.SIGHUP)
        assert server.process.wait() == 0
    assert sorted(file.name for file in (root / ".runa").iterdir()) == [".gitignore", "image.db"]


@pytest.mark.parametrize("room", [0, 1000, 8192])
def test_a_server_that_cannot_write_says_why(tmp_path, room):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = run_runa("serve", tmp_path, "--address", "127.0.0.1:0", preexec_fn=limit_files)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.startswith("error: cannot ") and ".runa" in done.stderr


def test_a_seed_repeats_references_and_without_persist_no_actor_stays(tmp_path):
    def first_reference(*options):
        with serve(tmp_path, "--no-persist", *options) as server, Wire(server.address) as wire:
            assert wire.call("list_actors")["total"] == 0
            return wire.spawn("adder")

    project(tmp_path, SOURCES)
    assert first_reference("--seed", 7) == first_reference("--seed", 7) != first_reference()


def test_logs_follows_until_the_image_ends(tmp_path):
    with serve(project(tmp_path, SOURCES)) as server, runa_ws.connect(server.address) as image:

        def say(text):
            image.send(image.spawn("talker", name="t"), {"text": text, "count": 1})
            image.settle()

        say("old")
        with started(
            [*RUNA, "logs", "-f", "t", "--json"],
            env=os.environ | {"RUNA_ADDRESS": server.address},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as follower:
            assert json.loads(follower.stdout.readline())["message"] == "old0"
            say("new")
            assert json.loads(follower.stdout.readline())["message"] == "new0"
            server.process.terminate()
            assert (follower.wait(), follower.stdout.read()) == (1, "")
            assert "closed the connection" in follower.stderr.read()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("runa_core.host.host", ["websockets", "cattrs", "watchfiles", "cyclopts", "sqlite3"]),
        (
            "runa_cli.commands.messaging, runa_ws.client",
            ["runa_core.rune.compiler", "rich", "greenlet"],
        ),
    ],
)
def test_start_up_loads_only_what_it_needs(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in unwanted if name in loaded] == []
