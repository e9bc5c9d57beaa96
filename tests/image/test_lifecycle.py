"""Restarting, stopping, supervising and editing actors."""

import json

import pytest

from runa_core.values import from_python
from tests.support.images import deliver, handler, logs, mail, refused, send, spawn, start, state

SHUTDOWN = 'pub fn shutdown(ctx) { assert!(ctx.state != 0); ctx.send("sink", ctx.state); }'


def test_a_restart_retries_the_same_message_from_the_committed_state(image):
    actor = start(image, "ctx.info(ctx.message_id); ctx.state = 10 / ctx.state;", state=0)
    deliver(image, actor, "go")
    with refused("invalid_state", "restart, skip or kill"):
        image.control.resume(actor)
    image.control.set_state(actor, 5)
    image.control.restart(actor.ref)
    image.settle()
    assert (actor.incarnation, state(actor), mail(actor)) == (2, 2, [])
    assert logs(actor)[0] == logs(actor)[-1]


def test_a_restart_abandons_a_live_invocation(image):
    actor = start(image, 'ctx.info("began"); ctx.state += 1; ctx.sleep(100).await;', state=0)
    deliver(image, actor, 0)
    image.control.restart(actor)
    image.advance(1000)
    assert (logs(actor), state(actor)) == (["began", "began"], 1)
    assert [entry.outcome for entry in image.journal] == ["abandoned", "committed"]


def test_stop_finishes_the_handler_runs_shutdown_and_drops_the_queue(image):
    sink = spawn(image, "collector", name="sink")
    actor = start(image, "ctx.sleep(10).await; ctx.state = msg;", SHUTDOWN, name="worker")
    deliver(image, actor, 1, 2)
    image.control.pause(actor)
    image.control.stop(actor)
    assert image.find("worker") is actor
    image.advance(100)
    assert (state(sink), image.find("worker"), image.find(actor.ref)) == ([1], None, None)


def test_a_failed_shutdown_removes_nobody(image):
    actor = start(image, "ctx.stop();", SHUTDOWN, state=0)
    deliver(image, actor, 0)
    assert actor.status == "failed"
    image.control.set_state(actor, 1)
    image.control.stop(actor)
    image.settle()
    assert actor.removed


def test_stopping_a_failed_actor_does_not_retry_its_message(image):
    actor = spawn(image, "collector")
    deliver(image, actor, "boom")
    image.control.stop(actor)
    image.settle()
    assert actor.removed


def supervisor_of(image, worker, reaction=""):
    body = f"""if let #{{ op: "down", actor, .. }} = msg {{ ctx.state.push(msg); {reaction} }}
        else {{ ctx.monitor(msg); ctx.monitor(msg); }}"""
    supervisor = start(image, body, state=[], mailbox=1)
    deliver(image, supervisor, worker.ref)
    return supervisor


def test_a_supervisor_hears_of_each_failure_and_skips_the_poison(image):
    worker = spawn(image, "collector")
    supervisor = supervisor_of(image, worker, "ctx.skip(actor);")
    deliver(image, worker, 1, "boom", 2, "boom", 3)
    down = {"op": "down", "actor": worker.ref, "kind": "failed", "reason": "panicked: boom"}
    assert state(supervisor) == [down | {"message": "boom"}] * 2
    assert (state(worker), worker.incarnation) == ([1, 2, 3], 3)
    assert 'dead letter "boom": it was skipped' in logs(worker)


def test_two_supervisors_skip_only_the_poison(image):
    worker = spawn(image, "collector")
    for _ in range(2):
        supervisor_of(image, worker, "ctx.skip(actor);")
    deliver(image, worker, "boom", 1)
    assert state(worker) == [1]


@pytest.mark.parametrize(("action", "kind"), [("stop", "stopped"), ("kill", "killed")])
def test_monitors_hear_of_a_removal(image, action, kind):
    worker = spawn(image, "collector")
    supervisor = supervisor_of(image, worker)
    getattr(image.control, action)(worker)
    image.settle()
    assert [notice["kind"] for notice in state(supervisor)] == [kind]


def test_monitoring_late_still_tells(image):
    worker = spawn(image, "collector")
    deliver(image, worker, "boom")
    supervisor = supervisor_of(image, worker, 'if msg.kind == "failed" { ctx.kill(actor); }')
    assert [notice["kind"] for notice in state(supervisor)] == ["failed", "killed"]


def test_an_actor_can_kill_itself_after_its_commit(image):
    sink = spawn(image, "collector", name="sink")
    actor = start(image, 'ctx.monitor(ctx.me); ctx.kill(ctx.me); ctx.send("sink", 1); ctx.stop();')
    deliver(image, actor, 0, 0)
    assert (state(sink), list(image.actors.values())) == ([1], [sink])


def test_edits_need_a_paused_or_failed_actor_between_handlers(image):
    actor = start(image, "loop {}")
    with refused("invalid_state", "only while it is paused or failed"):
        image.control.set_state(actor, 1)
    send(image, actor, 0)
    image.tick()
    image.control.pause(actor)
    with refused("invalid_state", "in the middle of a handler"):
        image.mail.set_mailbox(actor, [], [])


def test_editing_the_mailbox_keeps_the_identity_of_its_messages(image):
    actor, done = start(image, "ctx.reply(10 / msg);", mailbox=3), []
    for question in (1, 2, 5):
        image.mail.ask(actor, question, done.append)
    image.control.pause(actor)
    image.mail.set_mailbox(actor, [10], [2, 5])
    image.mail.set_mailbox(actor, [], [5, 10])
    with refused("mailbox_full"):
        image.mail.set_mailbox(actor, [], [1, 1, 1, 1])
    with refused("invalid_argument", "at most one"):
        image.mail.set_mailbox(actor, [1, 2], [])
    assert actor.status == "paused"
    image.control.resume(actor)
    image.settle()
    assert [ask.error.code if ask.error else ask.reply for ask in done] == ["gone", 2, 1]


@pytest.mark.parametrize("options", [{"name": ""}, {"name": "@x"}, {"name": "a\n"}, {"mailbox": 0}])
def test_bad_spawn_options(image, options):
    with refused("invalid_argument"):
        image.control.spawn("collector", **options)


def test_main_is_started_once(image):
    assert image.control.start_main() is None
    image.sources.save("main", handler("ctx.state = msg;"))
    main = image.control.start_main()
    assert image.control.start_main() is None
    assert [message.value for message in main.queued] == [from_python({"op": "start"})]


def test_a_script_runs_once_and_is_removed(image):
    image.sources.save("script", 'println!("{}", 6 * 7);')
    script = image.control.spawn_script("script")
    image.settle()
    assert (logs(script), script.removed) == (["42"], True)


def test_a_notice_leaves_out_a_message_that_would_take_it_past_the_limits(image):
    worker = start(image, 'panic!("no");')
    supervisor = supervisor_of(image, worker)
    deliver(image, worker, json.loads("[" * 64 + "]" * 64))
    assert [notice["message"] for notice in state(supervisor)] == [None]


@pytest.mark.parametrize(
    ("deeds", "children", "dead"),
    [
        ("kill spawn", [[]], 0),
        ("send kill spawn send", [[1]], 1),
        ("kill_ref spawn spawn send", [[1]], 0),
        ("kill spawn send kill spawn", [[]], 1),
        ("spawn kill", [], 0),
    ],
)
def test_effects_apply_in_the_order_written(image, deeds, children, dead):
    calls = {
        "kill": 'ctx.kill("child");',
        "kill_ref": 'ctx.kill(ctx.lookup("child").unwrap());',
        "spawn": 'ctx.state = ctx.spawn_with("collector", [], #{ name: "child" });',
        "send": 'ctx.send("child", 1);',
    }
    spawn(image, "collector", ["old"], name="child")
    parent = start(image, "".join(calls[deed] for deed in deeds.split()))
    deliver(image, parent, 0)
    living = [actor for actor in image.actors.values() if actor is not parent]
    assert ([state(actor) for actor in living], len(image.dead_letters)) == (children, dead)
    assert all(actor.ref == parent.state for actor in living)


@pytest.mark.parametrize("mend", ["skip", "restart"])
def test_a_stop_outlasts_a_failure(image, mend):
    actor = start(image, "ctx.sleep(10).await; assert!(ctx.state);", state=False)
    deliver(image, actor, 1, 2)
    image.control.stop(actor)
    image.advance(20)
    image.control.set_state(actor, True)
    getattr(image.control, mend)(actor)
    image.advance(20)
    assert (actor.removed, actor.handled) == (True, mend == "restart")


def test_skipping_a_failed_shutdown_removes_the_actor(image):
    actor = start(image, "ctx.stop();", SHUTDOWN, state=0)
    deliver(image, actor, 0)
    image.control.skip(actor)
    assert actor.removed
