"""Driving an image from the debug console."""

import re
from pathlib import Path

import pytest

from runa_dap.capabilities import CAPABILITIES
from runa_dap.console import COMMANDS
from tests.dap.programs import DIVIDER, ECHO, LOOP
from tests.dap.rig import in_every_session, in_image_sessions

MANUAL = Path(__file__).parents[2] / "docs" / "debugging.md"


@in_every_session
def test_send_and_tick_on_a_manual_scheduler(rig):
    rig.start(ECHO, messages=[])
    rig.break_at("println")
    rig.run()
    rig.dap.console(":manual")
    assert rig.dap.console(':send prog {"op": "a b"}') == "queued"
    assert rig.dap.console(":actors").endswith("(prog): idle, 1 queued")
    assert rig.dap.console(":tick").startswith("1 tick; ")
    stop = rig.dap.stop()
    assert stop.values()["heard"] == '#{ op: "a b" }'
    stop.resume()
    rig.dap.threads()
    assert rig.dap.printed == []
    rig.dap.console(":run")
    rig.dap.output("heard")


def test_an_ask_is_answered_after_its_breakpoint(rig):
    rig.start(ECHO, messages=[])
    rig.break_at("println")
    rig.run()
    assert rig.dap.evaluate(expression=' :ask "a b"')["result"] == "asked"  # as Helix sends it
    rig.dap.stop().resume()
    rig.dap.output('replied "a b"')
    rig.dap.console(":ask nobody 1")
    assert rig.dap.output("nobody did not reply")["category"] == "stderr"


def test_an_actors_life(rig):
    rig.start(ECHO, messages=[], others={"divider": DIVIDER, "loop": LOOP})
    rig.run()
    console = rig.dap.console
    assert console(':spawn divider.rn as d {"a": [1]}') == "d"
    console(":send d 0")
    rig.dap.stop(reason="exception")
    assert re.search(r'state: {"a": \[1\]}\nreserved: 0\nfailure: .*zero', console(":inspect"))
    console(":restart")
    rig.dap.stop(reason="exception")
    console(":skip")
    console(":become d loop")
    console(":send d 0")
    rig.dap.output("done 15")
    rig.write(LOOP.replace("..=5", "..=3"), "loop")
    assert console(":reload d") == "reloaded" and console(":reload") == "reloaded 2 actors"
    console(":send d 0")
    assert rig.committed("d") == 6
    console(":stop d")
    rig.dap.event("thread", reason="exited")


def test_a_long_tick_can_be_cancelled(rig):
    rig.start(ECHO, messages=[])
    number = rig.dap.send("evaluate", expression=":tick 999999999", context="repl")
    rig.dap.cancel(requestId=number + 2)  # once this is answered, the ticks have begun
    rig.dap.cancel(requestId=number)
    assert rig.dap.response(number)["message"] == "cancelled"
    assert rig.dap.console(":tick idle").startswith("0 ticks; ")


def test_the_clock_can_be_advanced(rig):
    rig.start('pub async fn handle(ctx, msg) { ctx.sleep(60000).await; println!("awake"); }')
    rig.run()
    rig.committed()
    rig.dap.console(":manual")
    rig.dap.console(":tick 60000ms")
    rig.dap.output("awake")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (":", ":help lists them"),
        (":sned 1", "did you mean :send?"),
        (":run now", "takes nothing"),
        (":send", "give a message"),
        (":send prog {op: 1}", "invalid JSON"),
        (":send #{ op: 1 }", "give a message as JSON"),
        (":send prog 1e400", "float"),
        (":send nobody 1", "nobody"),
        (":spawn", "name a source"),
        (":spawn missing", "missing"),
        (":tick soon", "a number of ticks"),
        (":become prog", "then a source"),
        (":retry", "no actor is stopped"),
        (":retry nobody", "nobody"),
    ],
)
def test_a_bad_command_names_its_cause(rig, line, cause):
    rig.start(ECHO, messages=[])
    assert cause in rig.dap.refusal("evaluate", expression=line, context="repl")


def test_a_watch_runs_no_command(rig):
    rig.start(ECHO, messages=[])
    assert "expected" in rig.dap.refusal("evaluate", expression=":kill prog", context="watch")


def test_help_and_the_manual_cover_everything(rig):
    rig.start(ECHO)
    listed, manual = rig.dap.console(":help"), MANUAL.read_text(encoding="utf-8")
    for name in COMMANDS:
        assert f":{name} " in listed and f"`:{name}" in manual
    declared = {name for name, value in CAPABILITIES.items() if value is True}
    assert set(re.findall(r"`(supports?[A-Z]\w+)`", manual)) == declared


@in_every_session
def test_an_unfinished_line_is_shown_before_a_stop_or_a_logpoint(rig):
    rig.start(
        'pub fn handle(ctx, msg) {\n print!("working... ");\n print!("on... ");\n'
        ' print!("more... ");\n println!("done");\n println!("end");\n}'
    )
    lines = [{"line": 3}, {"line": 5, "logMessage": "here"}, {"line": 6}]
    rig.dap.setBreakpoints(source=rig.source(), breakpoints=lines)
    rig.run()

    def shown():
        text = "".join(m["body"]["output"] for m in rig.dap.received if m.get("event") == "output")
        return text[text.index("working") :].replace("[prog] ", "")

    stop = rig.dap.stop(reason="breakpoint")
    assert shown() == "working... "
    stop.go("continue")
    assert shown() == "working... on... more... \nhere\ndone\n"


@in_image_sessions
@pytest.mark.parametrize("command", [":retry", ":reload", ":spawn prog", ":become prog prog"])
def test_a_command_that_installs_code_refuses_while_it_is_unsaved(rig, command):
    text = "pub fn handle(ctx, msg) {\n ctx.state = 1;\n}"
    rig.stop_at("ctx.state", text, state=0)
    path, mended = str(rig.file()), text.replace("1", "2")
    rig.dap.request("runa/bufferChanged", path=path, text=mended)
    refusal = rig.dap.refusal("evaluate", expression=command, context="repl")
    assert refusal.startswith("Save first: prog.rn")
    assert rig.dap.event("runa/unsaved") == {"paths": [path], "command": command}
    rig.write(mended)
    assert rig.dap.console(":retry") == "retrying the message on the current source"
    assert rig.committed() == 2


@pytest.mark.parametrize("edited", ["prog", "helper"])
def test_a_retry_refuses_for_unsaved_files_outside_the_source_folder(rig, edited):
    text = "pub fn handle(ctx, msg) { 1 / msg; }"
    rig.write(text, "unrelated")
    (rig.root / "loose").mkdir()
    for name in ("prog", "helper"):
        (rig.root / f"loose/{name}.rn").write_text(text)
    rig.dap.initialize(adapterID="runa")
    rig.dap.launch(program=str(rig.root / "loose/prog.rn"), messages=[0])
    rig.run()
    rig.dap.stop(reason="exception")
    rig.dap.console(":spawn helper")
    rig.dap.request("runa/bufferChanged", path=str(rig.root / f"loose/{edited}.rn"), text="// new")
    refusal = rig.dap.refusal("evaluate", expression=":retry", context="repl")
    assert refusal.startswith(f"Save first: {edited}.rn")


def test_a_retry_says_when_nothing_new_was_saved(rig):
    rig.stop_at("ctx.state", "pub fn handle(ctx, msg) {\n ctx.state = 1;\n}")
    assert "no change to its source has been saved" in rig.dap.console(":retry")
