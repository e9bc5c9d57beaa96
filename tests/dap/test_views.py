"""What an editor needs to show a session's image: the tunnel, the greeting, and true threads."""

import json

import pytest

from tests.dap.rig import in_image_sessions

ADDER = "pub fn handle(ctx, msg) {\n    ctx.state += msg;\n}\n"
WITH_VIEWS = {"supportsRunaViews": True}


def request_frame(op, **params):
    return json.dumps({"version": 5, "id": 7, "op": op, "params": params})


def call(dap, image, op, **params):
    answer = dap.request("runa/call", image=image, frame=request_frame(op, **params))
    return json.loads(answer["frame"])


def thread_names(dap):
    return [thread["name"] for thread in dap.threads()["threads"]]


@in_image_sessions
def test_views_read_and_change_the_image_and_hear_of_changes(rig):
    rig.start(ADDER, state=2**60, messages=(), editor=WITH_VIEWS)
    rig.run()
    assert rig.dap.event("runa/image") == {"image": 1, "sources": str(rig.root / "source")}
    one = {"type": "integer", "value": "1"}
    assert call(rig.dap, 1, "send_message", actor_ref="prog", message=one)["id"] == 7
    news = json.loads(rig.dap.event("runa/notification")["frame"])
    assert news["notification"] == "image_changed"
    assert rig.committed() == 2**60 + 1
    state = call(rig.dap, 1, "inspect_actor", actor_ref="prog")["result"]["state"]
    assert state == {"type": "integer", "value": str(2**60 + 1)}


def test_a_bad_call_gets_the_error_of_the_wire(rig):
    rig.start(ADDER, state=0, editor=WITH_VIEWS)
    rig.run()
    assert call(rig.dap, 1, "inspect_actor", actor_ref="x")["error"]["code"] == "unknown_actor"
    assert call(rig.dap, 1, "fly")["error"]["code"] == "unknown_operation"
    assert call(rig.dap, 1, "subscribe", changes=False)["error"]["code"] == "invalid_state"
    assert "`frame` is missing" in rig.dap.refusal("runa/call", image=1)


def test_a_call_never_reaches_the_image_of_a_restart(rig):
    rig.start(ADDER, state=0, editor=WITH_VIEWS)
    rig.run()
    rig.dap.restart()
    rig.dap.event("runa/image", image=2)
    assert "ended" in rig.dap.refusal("runa/call", image=1, frame=request_frame("list_actors"))
    assert call(rig.dap, 2, "list_actors")["result"]["total"] == 1


def test_a_call_does_not_wait_behind_an_evaluation(rig):
    stop = rig.stop_at("+=", ADDER, state=0, editor=WITH_VIEWS)
    endless = rig.dap.send("evaluate", expression="loop {}", frameId=stop.frame, context="repl")
    assert call(rig.dap, 1, "describe_image")["result"]["actor_count"] == 1
    rig.dap.cancel(requestId=endless)
    assert rig.dap.response(endless)["message"] == "cancelled"


def test_other_editors_hear_nothing_of_views(rig):
    rig.stop_at("+=", ADDER, state=0)
    assert not [m for m in rig.dap.received if m.get("event", "").startswith("runa/")]


def test_the_console_says_what_was_started_and_how_to_reach_it(rig):
    rig.start(ADDER, state=0, messages=(1, 2))
    rig.run()
    assert "prog.rn as the actor prog, with 2 messages. `:send prog JSON`" in rig.greeting


def test_vs_code_is_not_given_a_failed_actor_to_call_running(rig):
    rig.start(ADDER, state=0, messages=("poison",), editor={"clientID": "vscode"})
    rig.run()
    stop = rig.dap.stop(reason="exception")
    assert thread_names(rig.dap) == ["prog (prog): failed"]
    rig.dap.event("thread", reason="started")
    stop.resume()
    rig.dap.event("thread", reason="exited", threadId=stop.thread)
    assert thread_names(rig.dap) == []
    rig.dap.console(":skip prog")
    rig.dap.event("thread", reason="started", threadId=stop.thread)
    assert thread_names(rig.dap) == ["prog (prog): idle"]


def test_vs_code_is_made_to_read_a_name_that_has_changed(rig):
    rig.start(ADDER, state=0, messages=(), editor={"clientID": "vscode"})
    rig.run()
    rig.dap.event("thread", reason="started")
    rig.dap.console(":manual")
    rig.dap.console(":send prog 1")
    rig.dap.event("thread", reason="started")
    assert thread_names(rig.dap)[0].endswith("1 queued")


def test_vs_code_hears_of_no_start_of_a_thread_that_it_knows_to_be_stopped(rig):
    stop = rig.stop_at("+=", ADDER, state=0, editor={"clientID": "vscode"})
    rig.dap.event("thread", reason="started", threadId=stop.thread)
    for name in ("a", "b"):  # each start shows that the threads have been listed again
        rig.dap.console(":send prog 1")
        rig.dap.console(f":spawn prog as {name} 0")
        assert rig.dap.event("thread")["threadId"] != stop.thread
    assert rig.dap.pending("thread") == []


def test_the_console_says_what_an_actor_waits_for(rig):
    rig.start("pub async fn handle(ctx, msg) { ctx.sleep(600000).await; }")
    rig.run()
    rig.committed()
    assert "suspended, 0 queued, waiting for " in rig.dap.console(":actors")


@pytest.mark.parametrize("client", ["vscode", "neovim"])
def test_the_console_goes_to_any_actor_or_its_failure(rig, client):
    first = rig.stop_at("+=", ADDER, state=0, editor={"clientID": client})
    for number in range(201):  # more than are listed
        rig.dap.console(f":spawn prog as a{number} 0")
    rig.dap.console(":debug a200")
    other = rig.dap.stop(reason="pause")
    assert other.actor == "a200" and "preserveFocusHint" not in other.body
    rig.dap.console(":debug prog")
    assert rig.dap.stop(threadId=first.thread).body == first.body

    rig.dap.console(":continue")
    rig.dap.console(':send prog "poison"')
    rig.dap.stop(reason="exception").resume()
    rig.dap.console(":debug prog")
    assert rig.dap.stop(reason="exception").code == "ctx.state += msg;"
