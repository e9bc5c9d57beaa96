"""Messages between actors, and images with many actors and many clients."""

from tests.dap.programs import ECHO, LOOP
from tests.dap.rig import Rig, in_every_session, in_image_sessions, in_sessions
from tests.support.dap import connected
from tests.support.server import run_runa

RELAY = """\
pub fn handle(ctx, msg) {
    let hops = msg;
    if hops < 2 {
        let next = ctx.spawn_with("prog", (), #{ name: `hop${hops + 1}` });
        ctx.send(next, hops + 1);
    }
    println!("hop {hops}");
}
"""

CROWD = """\
pub fn handle(ctx, msg) {
    if msg is i64 { return; }
    for n in 0..msg.size {
        let member = ctx.spawn("echo", ());
        if n >= msg.size - msg.told {
            ctx.send(member, n);
        }
    }
}
"""

ASKER = """\
pub async fn handle(ctx, msg) {
    let answer = ctx.ask("echo", 1, 1000).await;
    println!("answer {answer:?}");
}
"""


def start_crowd(rig, size, told, **options):
    rig.start(CROWD, messages=[{"size": size, "told": told}], others={"echo": ECHO}, **options)
    rig.break_at("let heard", path="echo")
    rig.run()


@in_image_sessions
def test_the_stack_goes_on_into_the_senders(rig):
    rig.start(RELAY)
    rig.break_at("println", condition="hops == 2")
    rig.run()
    stop = rig.dap.stop()
    assert stop.names == ["handle", "sent by hop1", "handle", "sent by prog", "handle"]
    assert stop.frames[1]["presentationHint"] == "label" and stop.frames[2]["canRestart"]
    assert stop.code_of(2) == stop.code_of(4) == "ctx.send(next, hops + 1);"
    assert [stop.values(position=at)["hops"] for at in (0, 2, 4)] == ["2", "1", "0"]
    assert rig.dap.scopes(frameId=stop.frames[1]["id"]) == {"scopes": []}


def test_runa_trace_shows_what_a_launched_message_caused(rig):
    rig.start(RELAY, listen="127.0.0.1:0")
    rig.run()
    rig.dap.output("hop 2")
    traced = run_runa("trace", address=rig.dap.event("runa/listening")["address"]).stdout
    assert traced.index("prog") < traced.index("hop1") < traced.index("hop2")


@in_sessions("actor")
def test_one_actor_sees_its_senders_too(rig):
    sender = 'pub fn handle(ctx, msg) {\n    let secret = 7;\n    ctx.send("prog", 1);\n}'
    rig.start(ECHO, messages=[], others={"sender": sender})
    rig.break_at("let heard")
    rig.run()
    rig.image.send(rig.image.spawn("sender", name="sender"), None)
    stop = rig.dap.stop()
    assert (stop.names[1], stop.values(position=2)["secret"]) == ("sent by sender", "7")


@in_image_sessions
def test_stepping_to_the_receiver_stops_on_that_very_message(rig):
    text = """\
pub fn handle(ctx, msg) {
    let echo = ctx.spawn_with("echo", (), #{ name: "echo" });
    ctx.send(echo, "before");
    ctx.send(echo, "this one");
    ctx.send(echo, "after");
}"""
    stop = rig.stop_at("this one", text, others={"echo": ECHO})
    [target] = rig.dap.stepInTargets(frameId=stop.frame)["targets"]
    stop = stop.go("stepIn", targetId=target["id"])
    assert (stop.actor, stop.values()["msg"]) == ("echo", '"this one"')
    assert rig.dap.printed == ['[echo] heard "before"']


@in_image_sessions
def test_several_stops_in_one_tick_are_all_reported(rig):
    start_crowd(rig, size=3, told=3)
    stops = [rig.dap.stop() for _ in range(3)]
    assert [stop.values()["msg"] for stop in stops] == ["0", "1", "2"]
    assert [stop.body.get("preserveFocusHint") for stop in stops] == [None, True, True]
    assert not any(stop.body["allThreadsStopped"] for stop in stops)


def test_a_command_means_the_actor_whose_frame_is_selected(rig):
    start_crowd(rig, size=3, told=3)
    stops = [rig.dap.stop() for _ in range(3)]
    assert rig.dap.console(":inspect").endswith("reserved: 0")
    assert rig.dap.console(":inspect", frameId=stops[1].frame).endswith("reserved: 1")
    rig.dap.console(":retry", frameId=stops[1].frame)
    assert rig.dap.stop().thread == stops[1].thread


def test_an_editor_that_follows_one_stop_is_given_them_in_turn(rig):
    start_crowd(rig, size=3, told=3, editor={"clientID": "neovim"})
    for number in "012":
        first = rig.dap.stop()
        stop = first.go("next")
        assert (stop.thread, stop.values()["heard"]) == (first.thread, number)
        assert rig.dap.pending("stopped") == []
        stop.resume()


def test_stops_not_yet_shown_go_with_their_breakpoint(rig):
    start_crowd(rig, size=3, told=3, editor={"clientID": "neovim"})
    stop = rig.dap.stop()
    rig.break_at(path="echo")
    stop.resume()
    for number in "012":
        rig.dap.output(f"heard {number}")
    assert rig.dap.pending("stopped") == []


def test_a_pause_shows_a_stop_that_was_waiting_its_turn(rig):
    start_crowd(rig, size=2, told=2, editor={"clientID": "neovim"})
    other = rig.dap.stop().thread + 1
    rig.dap.pause(threadId=other)
    assert rig.dap.stop(threadId=other).values()["msg"] == "1"


def test_a_crowd_of_stops_is_shown_as_the_editor_has_room(rig):
    start_crowd(rig, size=600, told=600)
    rig.dap.output("More than 200 actors are stopped")
    stops = [rig.dap.stop() for _ in range(200)]
    assert rig.dap.pending("stopped") == []
    assert len(rig.dap.threads()["threads"]) <= 401
    assert stops[0].go("next").thread == stops[0].thread
    assert stops[0].go("continue").values()["msg"] == "200"
    rig.break_at(path="echo")
    rig.committed()
    assert rig.dap.console(":continue") == "599 actors continued"
    rig.dap.output("heard 599")
    assert len(rig.dap.pending("continued")) == 200 and rig.dap.pending("stopped") == []


def test_a_step_that_waits_for_a_stop_not_yet_shown_gives_way_to_it(rig):
    stop = rig.stop_at("ctx.ask", ASKER, others={"echo": ECHO}, editor={"clientID": "dape"})
    rig.dap.console(":spawn echo as echo")
    rig.break_at("let heard", path="echo")
    callee = stop.go("next")
    assert callee.actor == "echo"
    assert callee.go("continue").values()["answer"] == "Ok(1)"


def test_helix_gets_its_first_stop_twice_and_no_thread_event(rig):
    start_crowd(rig, size=2, told=2, editor={"clientID": "hx"})
    first = rig.dap.stop()
    assert rig.dap.stop().body == first.body
    rig.dap.console(":kill")
    assert rig.dap.event("continued")["threadId"] == first.thread
    assert rig.dap.stop().values()["msg"] == "1"
    assert rig.dap.pending("stopped") == rig.dap.pending("thread") == []


@in_every_session
def test_a_thread_starts_before_it_stops(rig):
    stop = rig.stop_at("let sum", LOOP)
    events = [
        m["event"] for m in rig.dap.received if m.get("body", {}).get("threadId") == stop.thread
    ]
    assert events[:2] == ["thread", "stopped"]


@in_image_sessions
def test_threads_come_and_go_with_actors(rig):
    rig.start(ECHO, messages=[])
    rig.run()
    first = rig.dap.event("thread", reason="started")["threadId"]
    rig.dap.console(":spawn prog as twin")
    twin = rig.dap.event("thread", reason="started")["threadId"]
    for command in (":pause twin", ":send twin 1", ":send twin 2"):
        rig.dap.console(command)
    assert rig.dap.threads()["threads"] == [
        {"id": first, "name": "prog (prog): idle"},
        {"id": twin, "name": "twin (prog): paused, 2 queued"},
    ]
    rig.dap.terminateThreads(threadIds=[twin])
    rig.dap.event("thread", reason="exited", threadId=twin)
    assert "no listed actor" in rig.dap.refusal("terminateThreads", threadIds=[twin])


@in_image_sessions
def test_an_actor_can_be_removed_while_it_is_stopped(rig):
    stop = rig.stop_at("let sum", LOOP)
    frame = stop.frame
    rig.dap.console(":kill")
    rig.dap.event("thread", reason="exited", threadId=stop.thread)
    assert "frame" in rig.dap.refusal("scopes", frameId=frame)
    assert "thread" in rig.dap.refusal("next", threadId=stop.thread)


def test_among_ten_thousand_actors_the_list_is_capped_and_holds_the_stopped_one(rig):
    start_crowd(rig, size=10_000, told=1)
    stop = rig.dap.stop()
    threads = rig.dap.threads()["threads"]
    assert len(threads) == 201 and threads[-1]["id"] == stop.thread
    rig.dap.output("201 of 10,001 actors")
    assert stop.go("next").values()["heard"] == "9999"
    assert rig.dap.console(":actors").endswith("and 9,901 more")


@in_image_sessions
def test_stop_all_holds_the_others(rig):
    stop = rig.stop_at("let sum", LOOP, others={"echo": ECHO}, stopAll=True)
    assert stop.body["allThreadsStopped"]
    rig.dap.console(":spawn echo as echo")
    rig.dap.console(":send echo 1")
    rig.committed("echo")
    assert rig.dap.printed == []
    assert stop.resume() == {"allThreadsContinued": True}
    assert rig.dap.event("continued")["allThreadsContinued"]
    rig.dap.output("heard 1")


@in_image_sessions
def test_the_clock_stands_still_during_a_stop(rig):
    rig.start(ASKER, others={"echo": ECHO}, messages=[], freezeClock=True)
    rig.run()
    rig.dap.console(":spawn echo as echo")
    rig.break_at("let heard", path="echo")
    rig.dap.console(":send prog 0")
    stop = rig.dap.stop()
    rig.dap.console(":manual")
    assert len({rig.dap.console(":tick 2000").split("; ")[1] for _ in range(2)}) == 1
    rig.dap.console(":run")
    stop.resume()
    rig.dap.output("answer Ok(1)")


@in_sessions("image")
def test_two_sessions_and_a_client_share_an_image(rig, adapter_port):
    rig.start(ECHO, messages=[])
    rig.break_at("let heard")
    rig.run()
    with connected(adapter_port) as dap:
        other = Rig("image", dap, rig.root, rig.address)
        dap.initialize(adapterID="runa")
        dap.attach(**other.attach_arguments)
        other.break_at("let heard", "println")
        dap.configurationDone()
        rig.image.send("prog", 1)
        ours, theirs = rig.dap.stop(), dap.stop()
        ours.resume()
        assert rig.image.inspect("prog").status == "paused"
        assert theirs.go("continue").code.startswith("println")
        assert rig.dap.pending("stopped") == []
    rig.dap.output("heard 1")  # the editor that vanished holds nobody, and its breakpoints are gone
    rig.break_at()
    assert rig.image.ask("prog", 2) == 2


@in_every_session
def test_a_resume_from_elsewhere_is_announced(rig):
    stop = rig.stop_at("let sum", LOOP)
    rig.dap.console(":resume")
    assert rig.dap.event("continued") == {"threadId": stop.thread, "allThreadsContinued": False}
    rig.dap.output("done 15")
