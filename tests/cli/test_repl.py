import json

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

import runa_ws
from runa_cli.errors import CommandError
from runa_cli.repl.prompt import ImageCompleter, converse
from runa_cli.repl.shell import Shell
from runa_cli.repl.words import split_words
from tests.protocol.programs import SOURCES
from tests.support.server import project, run_runa
from tests.support.threaded import serve_in_thread


@pytest.fixture
def address(tmp_path, monkeypatch):
    with serve_in_thread(root=project(tmp_path, SOURCES)) as address:
        monkeypatch.setenv("RUNA_ADDRESS", address)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
        yield address


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("  tick   3 \r\n", ["tick", "3"]),
        ('send c {"a": [1, "] }"]} --json', ["send", "c", '{"a": [1, "] }"]}', "--json"]),
        (r'''send c "it's \" $c"''', ["send", "c", r'''"it's \" $c"''']),
        ("""spawn 'my actor' '{"a": 1}'""", ["spawn", "my actor", '{"a": 1}']),
        ("send c [$c, 1]", ["send", "c", '[{"$actor": "@ref"}, 1]']),
        ("send $c $c", ["send", "@ref", '{"$actor": "@ref"}']),
        ("logs -f $c $c", ["logs", "-f", "@ref", "@ref"]),
        ('ask --timeout 9 $c "hi"', ["ask", "--timeout", "9", "@ref", '"hi"']),
        ('spawn "a b" --name "bob" "x"', ["spawn", "a b", "--name", "bob", '"x"']),
        ('spawn --json a --name="b"', ["spawn", "--json", "a", "--name=b"]),
        ('edit "c" --state "x" --state="y"', ["edit", "c", "--state", '"x"', '--state="y"']),
        (r'source save a "C:\new \"b\""', ["source", "save", "a", r'C:\new "b"']),
        ('send c "#1" # it\'s a comment', ["send", "c", '"#1"']),
        ("send c {1", ["send", "c", "{1"]),
    ],
)
def test_splitting(line, words):
    assert split_words(line, {"c": "@ref"}) == words


@pytest.mark.parametrize(("line", "cause"), [('send c "a', "column 8"), ("send c $d", "name d")])
def test_a_line_that_cannot_be_split(line, cause):
    with pytest.raises(CommandError, match=cause):
        split_words(line, {})


def test_a_script_uses_local_names_and_stops_at_its_first_error(address):
    script = (
        "\ufeff# a comment\r\ne = spawn echo\r\nlet same = e\r\n\r\n"
        'send same {"me": $e}\r\ntick\r\ninspect e --json\r\nkill nobody\r\nkill e\r\n'
    )
    done = run_runa("repl", address=address, input=script)
    reference, _, snapshot = done.stdout.split("\n", 2)
    assert json.loads(snapshot)["state"] == {"me": {"$actor": reference}}
    assert (done.returncode, "nobody" in done.stderr) == (1, True)
    with runa_ws.connect(address) as image:
        assert [(actor.actor_ref, actor.name) for actor in image.actors()] == [(reference, None)]


def test_no_command_swallows_the_script_that_it_stands_in(address, tmp_path):
    done = run_runa("repl", address=address, input="runa tick\nsource save echo\nactors\n")
    assert (done.returncode, done.stdout.startswith("1 tick")) == (1, True)
    assert "standard input" in done.stderr
    assert (tmp_path / "source/echo.rn").read_text() == SOURCES["echo"]


def type_in(keys, address):
    with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
        keyboard.send_text(keys)
        converse(Shell(), address)


def test_the_prompt_outlives_errors_and_keeps_a_history(address, tmp_path, capsys):
    type_in(
        "serve\rx = 1 2\rhalf typed\x03a = spawn adder 1\rsend a 2\rtick\rhelp\rnames\r\x04",
        address,
    )
    out, err = capsys.readouterr()
    assert "no command serve" in err and "x = REF" in err
    assert "Queue a message." in out and "\na     @" in out
    assert "+send a 2" in (tmp_path / "state/runa/history").read_text()
    with runa_ws.connect(address) as image:
        assert image.state(image.actors()[0].actor_ref) == 3


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sp", ["spawn"]),
        ("x = spawn s", ["sleeper", "slow", "spinner"]),
        ("pause lo", ["local", "lookout"]),
        ("become local ad", ["adder"]),
        ("source r", ["rollback", "rename"]),
        ("reload --source mu", ["multiplier"]),
        ('send local {"to":$lo', ["local"]),
        ("tick ", []),
    ],
)
def test_completion(address, typed, offered):
    shell = Shell()
    shell.run_line("local = spawn echo --name lookout")
    completions = ImageCompleter(shell, address).get_completions(Document(typed), CompleteEvent())
    assert [completion.text for completion in completions] == offered
