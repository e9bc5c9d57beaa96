"""The commands that talk to an image. They run in this process, against a real socket."""

import json
import re
import socket
from pathlib import Path
from typing import NamedTuple

import pytest

from runa_cli.main import COMMANDS, run_command
from tests.protocol.programs import ADDER, MULTIPLIER, SOURCES
from tests.support.server import project
from tests.support.threaded import serve_in_thread


class Finished(NamedTuple):
    status: int
    out: str
    err: str


class Runa:
    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, *arguments):
        return Finished(run_command([str(each) for each in arguments]), *self._capsys.readouterr())

    def __call__(self, *arguments):
        done = self.run(*arguments)
        assert (done.status, done.err) == (0, "")
        return done.out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))


@pytest.fixture
def runa(tmp_path, monkeypatch, capsys):
    with serve_in_thread(root=project(tmp_path, SOURCES)) as address:
        monkeypatch.setenv("RUNA_ADDRESS", address)
        yield Runa(capsys)


def test_spawn_prints_only_the_reference_and_ask_only_the_reply(runa):
    reference = runa("spawn", "source/adder.rn", "-40")
    assert re.fullmatch(r"@\S{21}\n", reference)
    assert runa("scheduler", "running").startswith("running, ")
    assert runa("send", reference.strip(), "-1") == ""
    assert runa("ask", reference.strip(), "-1") == "-42\n"


def test_inspect_gives_natural_json(runa):
    me = {"$actor": runa("spawn", "divider", "9", "--name", "d", "--mailbox", "3").strip()}
    odd = [me, {"$record": {"$actor": "literal"}}, 2**63 - 1, "é"]
    runa("send", "d", "0")
    runa("send", "d", json.dumps(odd))
    runa("tick", "--until-idle")
    snapshot = runa.json("inspect", "d")
    assert [snapshot[key] for key in ("status", "state", "reserved", "queued")] == [
        "failed", 9, [0], [odd],
    ]  # fmt: skip
    assert "zero" in snapshot["failure"] and isinstance(snapshot["incarnation"], int)
    text = runa("inspect", "d")
    assert re.search(r"^failure +.*zero", text, re.M) and re.search(
        r"^mailbox +2 of 3$", text, re.M
    )


def test_actors_shows_sources_and_marks_stale_code(runa, tmp_path):
    first = runa("spawn", "adder", "2", "--name", "sum").strip()
    second = runa("spawn", "echo").strip()
    (tmp_path / "source/adder.rn").write_text(MULTIPLIER)
    runa("source", "list")
    assert runa("actors").splitlines() == [
        "REFERENCE               NAME  STATUS  MESSAGES  SOURCE",
        f"{first}  sum   idle    0         adder (stale)",
        f"{second}  -     idle    0         echo",
    ]
    assert runa("reload", "--source", "adder") == "reloaded 1 actor\n"
    assert [actor["stale"] for actor in runa.json("actors", "--source", "adder")] == [False]


def test_the_lifecycle_commands(runa):
    def after(*command):
        runa(*command)
        runa("tick", "--until-idle")
        return [(actor["status"], actor["behavior_path"]) for actor in runa.json("actors")]

    runa("spawn", "divider", "1", "--name", "a")
    assert after("pause", "a") == after("send", "a", "0") == [("paused", "divider")]
    assert after("resume", "a") == after("restart", "a") == [("failed", "divider")]
    assert after("skip", "a") == after("reload", "a") == [("idle", "divider")]
    assert after("become", "a", "echo") == after("reload", "--all") == [("idle", "echo")]
    assert after("stop", "a") == []
    runa("spawn", "echo", "--name", "a")
    assert after("kill", "a") == []


def test_reloading_all_says_why_a_missing_source_matters(runa, tmp_path):
    runa("spawn", "adder", "0")
    (tmp_path / "source/adder.rn").unlink()
    done = runa.run("reload", "--all")
    assert done.status == 1
    assert "an actor's source is gone: there is no source 'adder'" in done.err


def test_edit(runa):
    runa("spawn", "adder", "0", "--name", "a")
    runa("pause", "a")
    mailbox = '{"reserved":[1],"queued":[2]}'
    runa("edit", "a", "--state", "-5", "--messages", mailbox, "--log-level", "debug")
    snapshot = runa.json("inspect", "a")
    fields = [snapshot[key] for key in ("state", "reserved", "queued", "log_level")]
    assert fields == [-5, [1], [2], "debug"]
    refused = runa.run("edit", "a", "--state", "9", "--messages", '{"reserved":[1,2],"queued":[]}')
    assert (refused.status, runa.json("inspect", "a")["state"]) == (1, -5)


def test_tick(runa):
    runa("send", runa("spawn", "sleeper", "--name", "s").strip(), "5000")
    assert runa("tick", "3") == "3 ticks, clock 3 ms, idle\n"
    assert runa.json("tick", "--advance", "10000")["clock_ms"] == 10_003
    assert runa.json("inspect", "s")["state"] == 5001
    runa("send", runa("spawn", "spinner").strip(), "null")
    done = runa.run("tick", "50", "--until-idle")
    assert (done.status, "still busy after 50 ticks" in done.err) == (1, True)


def test_users_text_cannot_steer_the_terminal(runa):
    text = "a\x1b[2J\n\x9b\u202e"
    runa("spawn", "talker", json.dumps(text), "--name", "t")
    runa("send", "t", json.dumps({"text": text, "count": 1}))
    runa("tick")
    assert runa("logs", "t").endswith(" INFO  t a\\x1b[2J\\n\\x9b\\u202e0\n")
    assert runa.json("logs")["message"] == f"{text}0"
    for output in (
        runa("inspect", "t"),
        runa("inspect", "t", "--json"),
        runa.run("kill", text).err,
    ):
        assert output.replace("\n", "").isprintable()


def test_the_source_commands(runa, tmp_path):
    (tmp_path / "new.rn").write_bytes(text := f"\ufeff{MULTIPLIER}".replace("\n", "\r\n").encode())
    first = runa("source", "commit", "adder").strip()
    saved = runa("source", "save", "adder", tmp_path / "new.rn").strip()
    assert runa("source", "show", "adder").encode() == text
    assert runa("source", "show", "adder", "--revision", first) == ADDER
    assert re.search(rf"^adder +{len(text)} +{saved}$", runa("source", "list"), re.M)
    assert runa.run("source", "save", "adder", tmp_path / "new.rn", "--expect", "old").status == 1
    runa("spawn", "adder")
    assert runa.run("source", "rename", "adder", "sum").status == 1
    runa("source", "rename", "adder", "sum", "--update-actors")
    runa("source", "rollback", "sum", first)
    assert [each["revision"] for each in runa.json("source", "history", "sum")] == [first]
    assert (tmp_path / "source/sum.rn").read_text() == ADDER
    runa("source", "delete", "echo")
    assert not (tmp_path / "source/echo.rn").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["send", "nobody", "1"], "nobody"),
        (["send", "e", "{op: 1}"], "line 1, column 2"),
        (["send", "e", '{"a":[1e400]}'], "message.a[0]"),
        (["send", "e", "NaN"], "float"),
        (["send", "e", "9223372036854775808"], "64"),
        (["send", "e", '{"a":1,"a":2}'], "duplicate key 'a'"),
        (["send", "e", '["\\ud800"]'], "message[0]"),
        (["send", "e", '{"a":{"$actor":"nope"}}'], "message.a"),
        (["send", "e", '{"$record":1}'], "$record"),
        (["send", "e", "[" * 65 + "]" * 65], "64"),
        (["send", "e", json.dumps(["x" * 200_000] * 6)], "1 MiB"),
        (["send", "e\udcff", "1"], "surrogate"),
        (["send", "e"], "MESSAGE"),
        (["ask", "e", "1", "--timeout", "1"], "runa scheduler running"),
        (["spawn", "broken"], "broken.rn:1:"),
        (["spawn", "nothing"], "runa source list"),
        (["spawn", "echo", "--mailbox", "0"], "mailbox"),
        (["spawn", "echo", "--nmae", "x"], "unknown option --nmae"),
        (["tick", "many"], "many"),
        (["tick", "0"], "count"),
        (["reload"], "--all"),
        (["reload", "e", "--all"], "one of"),
        (["edit", "e"], "--state"),
        (["edit", "e", "--state", "1"], "paused"),
        (["edit", "e", "--messages", "[]"], "reserved"),
        (["source", "save", "a", "missing.rn"], "missing.rn"),
        (["actors", "--address", "example.com:1"], "loopback"),
        (["actros"], "actors"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_refusal_exits_1_and_names_the_cause(runa, arguments, cause):
    runa("spawn", "echo", "--name", "e")
    done = runa.run(*arguments)
    assert (done.status, done.out) == (1, "")
    assert done.err.startswith("error: ") and cause in done.err


def test_no_image_at_the_address(capsys):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = Runa(capsys).run("actors", "--address", address)
    assert done.status == 1
    assert f"no image is listening at {address}" in done.err and "runa serve" in done.err


@pytest.mark.parametrize("name", [name for name, *_ in COMMANDS])
def test_every_command_has_help_and_is_in_the_manual(name, capsys):
    assert f"runa {name}" in Runa(capsys)(name, "--help")
    manual = Path(__file__).parents[2] / "docs/commands.md"
    assert f"runa {name}" in manual.read_text(encoding="utf-8")


def test_reload_reports_a_failed_upgrade_or_that_it_cannot_wait(runa, tmp_path):
    runa("spawn", "adder", "--name", "a")
    [file] = tmp_path.rglob("adder.rn")
    file.write_text(ADDER + 'pub fn upgrade(ctx) { panic!("no way"); }')
    runa("scheduler", "manual")
    assert "the reload is pending for 1 actor" in runa("reload", "a")
    runa("scheduler", "running")
    for which in ("a", "--all"):
        done = runa.run("reload", which)
        assert done.status == 1
        assert "`upgrade` failed in a, which keeps its old code: panicked: no way" in done.err


def test_actors_and_inspect_say_what_a_held_actor_waits_for(runa, tmp_path):
    [file] = tmp_path.rglob("adder.rn")
    file.write_text('pub fn handle(ctx, msg) { for n in 0..100 { ctx.send("sink", n); } }')
    for name in ("sink", "sender"):
        runa("spawn", "adder", "--name", name)
    runa("pause", "sink")
    runa("send", "sender", "0")
    runa("tick", "100")
    wait = "room in the mailbox of sink, which is paused"
    assert re.search(f"sender +suspended .*{wait}", runa("actors"))
    assert f"waiting for  {wait}" in runa("inspect", "sender")


def test_a_length_prints_as_a_bare_number(runa, tmp_path):
    project(tmp_path, {"sizes": "pub fn handle(ctx, msg) { ctx.reply([msg.len(), u64::MAX]); }"})
    runa("spawn", "sizes", "--name", "sizes")
    runa("scheduler", "running")
    assert json.loads(runa("ask", "sizes", "[7, 7]")) == [2, {"$u64": str(2**64 - 1)}]
