"""Watching a served image, and clearing up after it: logs, failures, dead letters and load."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

import runa_ws
from tests.protocol.programs import SOURCES
from tests.support.processes import started
from tests.support.server import RUNA, project, serve

LOGGER = """pub fn handle(ctx, msg) {
    ctx.info(`saw ${msg}`);
    ctx.error("and disliked it");
    ctx.reply(());
}"""
WORKER = """fn heavy() {
    let sum = 0;
    for i in 0..900 {
        sum += i;
    }
}
pub fn handle(ctx, msg) {
    heavy();
    for i in 0..100 {
        ctx.state += 1;
    }
    ctx.send(ctx.me, ());
}"""
KEEPER = """pub fn handle(ctx, msg) {
    if msg is String { ctx.monitor(msg); } else { ctx.skip(msg.actor); }
}"""


@pytest.fixture
def root(tmp_path):
    return project(tmp_path, SOURCES | {"logger": LOGGER, "worker": WORKER, "keeper": KEEPER})


def test_logs_and_keys_outlast_a_kill_and_the_actor(root):
    with serve(root, "--run") as server, runa_ws.connect(server.address) as image:
        gone = image.spawn("logger", name="l")
        image.send("l", "é", key="once")
        image.ask("l", 2)
        image.kill("l")
        server.process.kill()
    with serve(root) as server:

        def logs(*arguments):
            done = server.runa("logs", "--json", *arguments)
            assert done.returncode == 0, done.stderr
            return [json.loads(line) for line in done.stdout.splitlines()]

        assert "sent before" in server.runa("send", "l", "1", "--key", "once").stdout
        entries = logs("l", "--since", "5m")
        assert [each["message"] for each in entries[::2]] == ["saw é", "saw 2"]
        age = datetime.now(UTC) - datetime.fromisoformat(entries[0]["time"])
        assert entries[0]["time"].endswith("Z") and timedelta(0) < age < timedelta(minutes=5)
        assert logs(gone, "--level", "warn") == entries[1::2]
        assert logs("--since", "2999-01-01") == []
        assert re.match(r"\d{4}-\d\d-\d\d [\d:.]{12} INFO  l saw é\n", server.runa("logs").stdout)
        assert "--since takes an age" in server.runa("logs", "--since", "yesterday").stderr


def test_failures_are_printed_and_a_flood_of_them_is_counted(root):
    with serve(root) as server, runa_ws.connect(server.address) as image:
        image.spawn("divider", 1, name="d")
        image.send(image.spawn("keeper"), "d")
        for _ in range(25):
            image.send("d", 0)
        image.settle()
        server.process.terminate()
        server.process.wait()
        *printed, counted = server.stderr.splitlines()
    assert printed == ["runa: d failed at divider.rn:4:17: division by zero"] * 10
    assert counted.startswith("runa: and 15 more failures")


def test_a_skipped_message_is_listed_whole_after_a_kill_and_can_be_resent(root):
    message = "é" * 5000
    with serve(root) as server, runa_ws.connect(server.address) as image:
        image.send(image.spawn("adder", 0, name="a"), message)
        image.settle()
        image.skip("a")
        server.process.kill()
    with serve(root) as server, runa_ws.connect(server.address) as image:
        [letter] = server.json("dead-letters")
        assert (letter["message"], letter["reason"]) == (message, "it was skipped")
        assert re.search(
            f'{letter["message_id"]} .* a .*"{message}"', server.runa("dead-letters").stdout
        )
        image.spawn("echo", name="e")
        server.json("dead-letters", "--resend", letter["message_id"], "--to", "e")
        image.settle()
        assert (image.state("e"), server.json("dead-letters")) == (message, [])


def on_terminal(server, arguments, shown, typed):
    """Run a command on a terminal, type once it has shown a text, and give its exit code."""
    ours, theirs = pty.openpty()
    command = [*RUNA, *arguments, "--address", server.address]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120", "PROMPT_TOOLKIT_NO_CPR": "1"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with started(command, env=environment, **streams) as process:
        os.close(theirs)
        screen = b""
        while shown not in screen:
            screen += os.read(ours, 4096)
        os.write(ours, typed) if typed else process.send_signal(signal.SIGINT)
        # A command that is still drawing would block on a terminal that nobody reads.
        with contextlib.suppress(OSError):
            while os.read(ours, 4096):
                pass
        process.wait()
    os.close(ours)
    return process.returncode


def test_killing_all_asks_on_a_terminal_and_the_next_server_starts_main_afresh(root):
    project(root, {"main": 'pub fn handle(ctx, msg) { ctx.send_after(9999, "main", 1); }'})
    with serve(root) as server, runa_ws.connect(server.address) as image:
        image.settle()
        [first] = image.actors()
        assert on_terminal(server, ["kill", "--all"], b"[y/N]", b"\r") == 1
        assert image.actors() == [first]
        assert on_terminal(server, ["kill", "--all"], b"[y/N]", b"y\r") == 0
        assert image.actors() == []
        image.spawn("echo")
        done = server.runa("kill", "--all", stdin=subprocess.DEVNULL)
        assert (str(root) in done.stderr, done.stdout) == (True, "killed 1 actor\n")
    with serve(root) as server, runa_ws.connect(server.address) as image:
        image.pause("main")
        image.advance(10_000)
        main = image.inspect("main")
        assert (main.actor_ref != first.actor_ref, main.queued) == (True, [{"op": "start"}])


def test_top_and_profile_show_who_is_busy_and_where(root):
    with serve(root, "--run") as server, runa_ws.connect(server.address) as image:
        assert "no turn to profile" in server.runa("profile").stderr
        image.send(image.spawn("divider", 1, name="failed"), 0)
        image.send(image.spawn("sleeper", name="sleeper"), 99_999)
        image.send(image.spawn("worker", 0, name="worker"), None)

        worker, failed, sleeper = server.json("top")["actors"]
        assert (worker["name"], worker["share"]) == ("worker", 1)
        assert worker["messages_per_second"] > 1
        assert (failed["failures"], failed["mailbox"], failed["share"]) == (1, 1, 0)
        assert sleeper["waiting_for"].startswith("a sleep")
        assert on_terminal(server, ["top"], b"sleeper", None) == 130

        image.set_running(False)
        printed = server.runa("profile", "worker", "--output", root / "profile.json").stdout
    file = json.loads((root / "profile.json").read_text())
    [profile], frames = file["profiles"], file["shared"]["frames"]
    in_heavy = sum(
        weight
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True)
        if [frames[at]["name"][:5] for at in stack] == ["handl", "heavy"]
    )
    assert in_heavy / profile["endValue"] == pytest.approx(0.9, abs=0.02)
    assert re.search(r"^4\d\.\d% +worker.rn:4 +heavy$", printed, re.M)
