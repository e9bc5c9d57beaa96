"""Debugging the past in a DAP editor: a stored failure, a recording, and a live image's turns."""

import shutil
import zlib

import pytest

import runa_ws
from runa_cli.main import run_command
from runa_core.ops.execution import GetTrace
from tests.recordings.conftest import SHOP, run_shop
from tests.support.server import project, serve

STACK = ["handle", "sent by till", "handle"]
SEND = 'ctx.send("ledger", #{ total, currency: order.currency });'
CREDIT = "ctx.state.totals[sale.currency] = plus(ctx.state.totals[sale.currency], cents);"


def opened(dap, request, editor=None, **arguments):
    dap.initialize(adapterID="runa", **(editor or {}))
    dap.request(request, **arguments)
    dap.configurationDone()
    return dap.stop()


@pytest.fixture
def recording(dap, shop, tmp_path):
    """Opens a recording where there are no sources."""
    shutil.rmtree(shop / "source")
    return lambda name: opened(dap, "launch", recording=str(shop / f"{name}.runa"), cwd=str(shop))


@pytest.fixture
def live(dap, tmp_path):
    with serve(project(tmp_path, SHOP)) as server, runa_ws.connect(server.address) as image:
        run_shop(image)
        yield lambda **editor: (
            opened(dap, "attach", editor, address=server.address, cwd=str(tmp_path)),
            image,
        )


def assert_shows_the_failure(stop):
    assert (stop.reason, stop.actor, stop.names) == ("exception", "ledger", STACK)
    assert (stop.values()["cents"], stop.values(position=2)["price"]) == ("-300", "-300")
    assert stop.go("stepBack").go("stepBack").code == "let cents = sale.total;"
    earlier = stop.go("stepBack")
    assert (earlier.code, earlier.value("sale.currency")) == ("ctx.state.count += 1;", '"usd"')


def test_a_failure_looks_the_same_after_a_kill(dap, shop):
    with serve(shop) as server:
        assert_shows_the_failure(opened(dap, "attach", address=server.address))


def test_a_stored_failure_can_take_another_course(dap, shop):
    with serve(shop, "--run") as server:
        stop = opened(dap, "attach", address=server.address).go("stepBack")
        stop.value("cents = 7", context="repl")
        assert stop.go("stepOut").value("ctx.state.totals.eur") == "207"


def test_a_recording_opens_at_its_failure(recording):
    assert_shows_the_failure(recording("failure"))


def test_a_failed_upgrade_opens_at_its_line(dap, shop):
    upgrade = "pub fn upgrade(ctx) {\nlet none = 0;\nctx.state = 1 / none;\n}"
    with serve(shop, "--run") as server:
        project(shop, {"prices": SHOP["prices"] + upgrade})
        assert server.runa("reload", "prices").returncode == 1
        newest = server.json("failures")["failures"][0]
        assert server.runa("record", newest["id"], "-o", shop / "up.runa").returncode == 0
    stop = opened(dap, "launch", recording=str(shop / "up.runa"))
    assert (stop.reason, stop.names, stop.values()["none"]) == ("exception", ["upgrade"], "0")
    assert stop.go("stepBack").go("stepBack").code == "let none = 0;"


def test_a_recording_is_read_only(dap, recording):
    stop = recording("failure").go("stepBack")
    for command in ("sale.total = 1", ":retry", ":send ledger 1", ":kill"):
        assert "read-only" in dap.refusal(
            "evaluate", expression=command, context="repl", frameId=stop.frame
        )


def test_continuing_in_a_recording_meets_the_breakpoints_of_every_actor(dap, recording):
    stop = recording("ledger")
    source, line = stop.frames[2]["source"], stop.frames[2]["line"]
    assert dap.setBreakpoints(source=source, breakpoints=[{"line": line}])["breakpoints"][0][
        "verified"
    ]
    seen = []
    for motion in ["reverseContinue"] * 3 + ["continue"] * 3:
        stop = stop.go(motion)
        seen.append(stop.value("total") if stop.actor == "till" else stop.reason)
    assert seen == ["-300", "100", "200", "100", "-300", "exception"]
    assert stop.go("continue").reason == "exception"


def break_at_each(dap, lines):
    sources = {each["name"]: each for each in dap.loadedSources()["sources"]}
    for name, line in lines.items():
        dap.setBreakpoints(source=sources[name], breakpoints=[{"line": line}])


def test_continuing_in_a_recording_meets_the_asked_before_the_rest_of_the_asker(dap, recording):
    stop = recording("ledger")
    break_at_each(dap, {"till.rn": 4, "prices.rn": 3})
    backwards = [(stop := stop.go("reverseContinue")).actor for _ in range(6)]
    assert backwards == ["till", "prices"] * 3
    forwards = [(stop := stop.go("continue")).actor for _ in range(5)]
    assert forwards == ["till", "prices", "till", "prices", "till"]


def test_a_recorded_test_goes_back_through_the_actors_that_it_ran(dap, tmp_path):
    test = """
#[test]
fn t(image) {
    let prices = image.spawn_with("prices", (), #{ name: "prices" });
    let price = image.ask(prices, "tea");
    let twice = price + image.ask(prices, "refund");
    assert!(twice > 0);
}
"""
    project(tmp_path, {"prices": SHOP["prices"], "checks": test})
    assert run_command(["test", str(tmp_path), "--record", str(tmp_path / "kept")]) == 1
    [file] = (tmp_path / "kept").iterdir()
    stop = opened(dap, "launch", recording=str(file))
    break_at_each(dap, {"prices.rn": 3, "checks.rn": 6})
    backwards = [(stop := stop.go("reverseContinue")).code for _ in range(3)]
    assert [code.split()[1] for code in backwards] == ["price", "twice", "price"]
    assert stop.value("item") == '"tea"'
    assert stop.go("continue").value("price") == "100"


def test_a_message_is_followed_both_ways(dap, recording):
    stop = recording("failure")
    stop.scope("Locals", position=2)
    stop = stop.go("stepBack")
    dap.take(lambda event: "turn of till, restart its frame" in str(event))
    dap.evaluate(expression=":turn", context="repl", frameId=stop.frames[2]["id"])
    sender = dap.stop(reason="goto")
    assert (sender.actor, sender.code) == ("till", SEND)
    [target] = dap.stepInTargets(frameId=sender.frame)["targets"]
    sender.go("stepIn", targetId=target["id"])
    receiver = dap.stop(reason="goto")
    assert (receiver.actor, receiver.value("sale.total")) == ("ledger", "-300")


def test_a_turn_that_replays_differently_shows_no_locals(dap, shop):
    header, _, packed = (shop / "failure.runa").read_bytes().partition(b"\n")
    changed = zlib.decompress(packed).replace(b"cents = sale.total", b"cents = sale.total-1")
    (shop / "changed.runa").write_bytes(header + b"\n" + zlib.compress(changed))
    stop = opened(dap, "launch", recording=str(shop / "changed.runa"))
    assert (
        "replays differently here: it fails with: panicked: assertion failed: a sale of -301"
        in stop.names[1]
    )
    assert (stop.values(), stop.values("Message")["total"]) == ({}, "-300")


def test_restarting_a_senders_frame_goes_to_that_turn_though_the_sender_is_gone(dap, live):
    stop, image = live()
    image.kill("till")
    dap.restartFrame(frameId=stop.frames[2]["id"])
    sender = dap.stop(reason="goto")
    assert (sender.actor, sender.value("order.item")) == ("till", '"refund"')
    dap.unread.clear()
    assert sender.go("next").code == "let total = price * order.count;"


def test_an_editor_of_one_stop_is_moved_to_the_turn_and_back(dap, live):
    stop, _ = live(clientID="neovim")
    dap.evaluate(expression=":turn", context="repl", frameId=stop.frames[2]["id"])
    assert dap.event("continued")["threadId"] == stop.thread
    sender = dap.stop(reason="goto")
    assert sender.code == SEND
    assert sender.go("continue").actor == "ledger"


def test_a_committed_turn_says_why_it_cannot_be_retried(dap, live):
    stop, _ = live()
    refusal = dap.refusal(
        "evaluate", expression=":retry", context="repl", frameId=stop.frames[2]["id"]
    )
    assert "has committed cannot run again" in refusal and "`:retry ledger`" in refusal


def test_why_goes_to_the_change_and_turn_to_its_cause(dap, live):
    stop, _ = live()
    answer = stop.value(":why totals.eur", context="repl").split("\n")
    assert answer[0].startswith("ctx.state.totals.eur changed from 0 to 200 at ledger.rn:8")
    change = dap.stop(reason="goto")
    assert (change.code, change.value("cents")) == (CREDIT, "200")
    assert "since the spawn" in change.value(":why totals.eur", context="repl")
    change.value(f":turn {answer[2].split()[3]}", context="repl")
    assert dap.stop(reason="goto").value("order.count") == "2"


def test_each_attempt_at_a_message_is_reached_by_its_number(dap, live, tmp_path):
    _, image = live()
    project(tmp_path, {"ledger": SHOP["ledger"].replace("= sale.total", "= -sale.total")})
    image.reload("ledger"), image.restart("ledger"), image.settle()
    *_, failed, mended = image.call(GetTrace()).messages
    assert failed.message_id == mended.message_id
    for subject, cents in [(failed.id, "-300"), (f"#{failed.message_id}", "300")]:
        dap.evaluate(expression=f":turn {subject}", context="repl")
        assert dap.stop(reason="goto").go("next").value("cents") == cents


def test_a_past_turn_of_a_recording_is_not_advised_to_reload(dap, recording):
    frame = recording("failure").frames[2]["id"]
    assert "read-only" in dap.refusal(
        "evaluate", expression=":retry", context="repl", frameId=frame
    )


def test_the_console_records(dap, live, tmp_path):
    stop, _ = live()
    assert "name the file" in dap.refusal("evaluate", expression=":record till", context="repl")
    assert "wrote" in stop.value(":record bug.runa", context="repl")
    assert (tmp_path / "bug.runa").stat().st_mode & 0o777 == 0o600
