"""Random values of every portable type go unchanged through everything that carries a value."""

import json
import re

import pytest

import runa_ws
from runa_cli.main import run_command
from runa_core.ops import debug as ops
from runa_core.values import (
    ActorRef,
    HashMap,
    Some,
    Struct,
    Tuple,
    Variant,
    dump_natural,
    from_python,
    from_tagged,
    load_json,
    parse_natural,
    to_natural,
    to_python,
    to_tagged,
)
from tests.support.debugging import Editor, World
from tests.support.images import state
from tests.support.server import project
from tests.support.threaded import serve_in_thread
from tests.support.values import SOURCE, TYPES, assert_identical, random_values

HOST = """
from runa_core.host import expose

@expose
def echo(value):
    return value

@expose
def describe(value):
    return repr(value)
"""

RELAY = """
use lib::types::rebuild;

// A value goes by a timer, a send, a spawn's state, an ask, a reply and a host call into the state.
pub async fn handle(ctx, msg) {
    match msg {
        ("start", value) => { ctx.send_after(0, ctx.me, ("timer", rebuild(value), ctx.sender)); }
        ("timer", value, asker) => {
            let helper = ctx.spawn("relay", rebuild(value));
            ctx.send(ctx.me, ("sent", helper, rebuild(value), asker));
        }
        ("sent", helper, value, Some(asker)) => {
            let (kept, echoed) = ctx.ask(helper, ("echo", rebuild(value)), 60000).await?;
            ctx.state.push(rebuild(tools::echo(rebuild(echoed))));
            ctx.send(asker, [rebuild(kept), tools::describe(value)]);
        }
        ("echo", value) => {
            ctx.reply((rebuild(ctx.state), rebuild(value)));
            ctx.stop();
        }
        ("later", value) => { ctx.send_after(86400000, ctx.me, ("keep", rebuild(value))); }
        ("keep", value) => ctx.state.push(rebuild(value)),
    }
}
"""

ECHO = """
pub fn handle(ctx, msg) {
    let value = lib::types::rebuild(msg);
    ctx.reply(value);   // @here
    ctx.state = value;  // @last
}
"""


@pytest.fixture
def options(tmp_path):
    (tmp_path / "tools.py").write_text(HOST)
    root = project(tmp_path, {SOURCE: TYPES, "relay": RELAY, "echo": ECHO})
    return {"root": root, "host_modules": (str(tmp_path / "tools.py"),), "persist": True}


def test_through_json_the_wire_and_python():
    for plain in random_values(seed=3, count=500):
        value = from_python(plain)
        natural = parse_natural(dump_natural(value).encode().decode())
        tagged = from_tagged(load_json(json.dumps(to_tagged(value), allow_nan=False)))
        for found in value, natural, tagged:
            assert_identical(to_python(found), plain)


def test_through_actors_the_host_and_a_restart(options):
    values = random_values(seed=4, count=60)
    with serve_in_thread(running=True, **options) as address, runa_ws.connect(address) as image:
        relay = image.spawn("relay", [], mailbox=100)
        for value in values:
            assert_identical(image.ask(relay, Tuple(["start", value])), [value, repr(value)])
            image.send(relay, Tuple(["later", value]))
        image.ask(relay, Tuple(["start", None]))
        image.pause(relay)
        for value in values:
            image.send(relay, Tuple(["keep", value]))
    with serve_in_thread(**options) as address, runa_ws.connect(address) as image:
        image.resume(relay)
        image.settle()
        image.advance(2 * 86_400_000)
        assert_identical(image.state(relay), [*values, None, *values, *values])


def test_through_the_commands(options, capsys):
    def printed(*words):
        assert run_command([*words, "--address", address]) == 0
        return capsys.readouterr().out

    with serve_in_thread(running=True, **options) as address:
        printed("spawn", "echo", "--name", "echo")
        for value in [float("nan"), -2.5, -1e300, *random_values(seed=5, count=20)]:
            reply = printed("ask", "echo", dump_natural(from_python(value)))
            assert json.loads(reply) == to_natural(from_python(value), bare_lengths=True)
            kept = json.dumps(json.loads(printed("inspect", "echo", "--json"))["state"])
            shown = re.search(r"^state (.*)^mailbox", printed("inspect", "echo"), re.M | re.S)[1]
            for text in kept, shown:
                assert_identical(to_python(parse_natural(text)), value)


def test_through_a_replay_copying_and_set_variable():
    world = World(main=ECHO, **{SOURCE: TYPES})
    actor, editor = world.spawn(), Editor(world)
    editor.break_at("last")
    for value in random_values(seed=6, count=60):
        world.deliver(actor, value)
        assert editor.go("back") == "here"
        copied = editor.evaluate("value", "clipboard")
        editor.assign("value", "()")
        # Rune has no literal for a reference, so the actor's own stands in for each.
        editor.assign("value", re.sub(r"@[ab]{21}", "ctx.me", copied))
        assert editor.walk("continue", "continue") == ["last", None]
        expected = re.sub(r"@[ab]{21}", actor.ref.text, repr(value))
        assert repr(state(actor)) == expected


def test_each_part_of_a_state_can_be_set_and_watched():
    body = """use lib::types::*;
        pub fn handle(ctx, msg) {
            ctx.state.y += 1;
            ctx.state.x.0.1["tea"].name = msg;  // @write
            ctx.state.y += 1;                   // @after
        }"""
    table = HashMap({"tea": Variant("Shape::Named", {"name": 1}), ActorRef("@" + "a" * 21): 2})
    world = World(main=body, **{SOURCE: TYPES})
    actor = world.spawn(state=Struct("Point", {"x": Some(Tuple([0, table])), "y": 0}))
    editor = Editor(world)
    editor.ask(ops.DebugPause, actor.order)
    found = editor.scopes()["State"]
    for name in "x", "0", "1":
        found = editor.children(found)[name]
    tea = editor.children(found)['"tea"']
    editor.ask(ops.DebugAssign, "2.5", handle=found.handle, name="@" + "a" * 21)
    editor.ask(ops.DebugAssign, "'x'", handle=tea.handle, name="name")
    assert [*state(actor).fields["x"].value[1].values()] == [
        Variant("Shape::Named", {"name": "x"}),
        2.5,
    ]
    assert editor.children(tea)["name"].value == "'x'"
    editor.break_on("data", editor.ask(ops.DebugDataTarget, "name", handle=tea.handle).id)
    editor.go("continue")
    world.deliver(actor, 7)
    assert editor.where() == "after"
