"""The journal, replay, and the controls that a debugger uses."""

import pytest

from runa_core.image import Observer, Progress, Replay
from runa_core.image.operations.adoption import adopt
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import Outcome
from runa_core.values import to_python
from runa_core.values.drafts import thaw
from tests.support.images import deliver, handler, logs, mail, send, spawn, start, state

EVENTFUL = """
    let child = ctx.spawn("collector", ());
    let seen = [child, ctx.now(), ctx.random(1000000), ctx.lookup("echo").unwrap()];
    seen.push(ctx.send_after(5000, child, 1));
    let slow = ctx.sleep(30);
    let quick = ctx.ask("echo", 4, 100);
    for _ in 0..2 {
        seen.push(select { _ = slow => "slept", reply = quick => reply? });
        for _ in 0..msg {}
    }
    println!("once");
    ctx.send(child, seen);
    ctx.state = seen;
"""


def eventful(image):
    start(image, "ctx.reply(msg);", name="echo")
    return start(image, EVENTFUL)


@pytest.mark.parametrize("budget", [1, 7, 10**6])
@pytest.mark.parametrize("busy_for", [0, 2000])
def test_a_replay_repeats_the_result_and_nothing_else(image, budget, busy_for):
    actor = eventful(image)
    send(image, actor, busy_for)
    image.settle(), image.advance(100)
    turn, version = image.journal.get(actor.turns.latest), image.version
    replay = Replay(turn, actor.code)
    while (outcome := replay.run(budget)) is Outcome.PREEMPTED:
        pass
    assert (outcome, replay.invocation.steps) == (Outcome.RETURNED, turn.steps)
    assert to_python(replay.invocation.result) == state(actor)
    assert (len(replay.outbox), logs(actor), image.version) == (4, ["once"], version)


def test_a_replay_of_an_active_turn_waits_where_that_does(image):
    actor = eventful(image)
    deliver(image, actor, 0)
    replay = Replay(actor.active.turn, actor.code)
    assert replay.run() is Outcome.WAITING
    assert replay.invocation.steps == actor.active.invocation.steps
    replay.close()


def test_a_replay_fails_as_the_original_did(image):
    actor = start(image, 'let before = 5; ctx.spawn("missing", ());')
    deliver(image, actor, 0)
    image.sources.save("missing", image.sources.read("collector").text)
    replay = Replay(actor.failure.turn, actor.code)
    assert replay.run() is Outcome.FAILED
    assert replay.invocation.error.message == actor.failure.text
    assert replay.invocation.frames()[0].locals()[-1][:2] == ("before", 5)


def test_an_adopted_replay_goes_on_with_the_waits_already_begun(image):
    actor = eventful(image)
    deliver(image, actor, 0)
    replay = Replay(actor.active.turn, actor.code)
    replay.invocation.stop_at = 6
    assert replay.run() is Outcome.STOPPED
    adopt(image.parts, actor, replay)
    image.advance(100)
    assert state(actor)[-2:] == [4, "slept"]
    assert (image.actor("echo").handled, len(image.actors)) == (1, 3)
    again = Replay(image.journal.get(actor.turns.latest), actor.code)
    again.run()
    assert to_python(again.invocation.result) == state(actor)


def test_a_message_knows_which_instruction_of_which_turn_sent_it(image):
    sink = spawn(image, "collector", name="sink")
    sender = start(image, 'let a = 1; let b = 2; ctx.send("sink", a + b); let c = 3;')
    deliver(image, sender, 0)
    message = image.journal.get(sink.turns.latest).message
    assert (message.cause, message.step) == (sender.turns.latest, 3)
    assert [turn.actor for turn in image.journal.handling(message.id)] == [sink.ref]


def test_the_journal_is_bounded_in_turns_and_in_bytes(image):
    image.journal.max_turns, image.journal.max_bytes = 10, 1_000_000
    actor = start(image, 'ctx.state = format!("{:1$}", ctx.message_id, msg);')
    deliver(image, actor, *[1] * 30)
    assert (len(image.journal), image.journal.dropped, image.journal.get(20)) == (10, 20, None)
    assert image.journal.previous(image.journal.get(22)).id == 21
    deliver(image, actor, *[60_000] * 10)
    image.journal.max_bytes = 200_000
    deliver(image, actor, 60_000)
    assert len(image.journal) == 3


def test_a_turn_that_did_not_fit_is_charged_no_more(image):
    journal, actor = image.journal, spawn(image, "collector")
    turn = actor.new_turn(1, "handle", None, 0)
    journal.add(turn, actor.turns)
    journal.charge(turn.id, journal.max_bytes + 1)
    journal.charge(turn.id, 1)
    assert (len(journal), journal.bytes) == (0, 0)


def test_a_sandbox_only_looks(image):
    actor = spawn(image, "collector", [1])
    sandbox = image.sandbox.context(
        actor.new_turn(0, "handle", None, 0), actor.code, thaw(actor.state)
    )
    assert (sandbox.get_field("me"), sandbox.get_field("state").length()) == (actor.ref, 1)
    with pytest.raises(RuneError, match="may only look"):
        sandbox.write("text\n")


def test_pins_have_owners_and_are_apart_from_a_pause(image):
    actor = spawn(image, "collector")
    (
        image.parts.queue.pin(actor, "one"),
        image.parts.queue.pin(actor, "two"),
        image.control.pause(actor),
    )
    send(image, actor, 1, 2)
    image.control.resume(actor), image.parts.queue.unpin(actor, "one")
    assert (actor.status, image.busy) == ("paused", False)
    assert image.parts.scheduler.step(actor, 1) is Progress.BUDGET
    assert image.parts.scheduler.step(actor, 100) is Progress.COMMITTED
    assert (state(actor), mail(actor), image.now) == ([1], [2], 0)
    image.parts.queue.unpin(actor, "two")
    image.settle()
    assert state(actor) == [1, 2]


def test_pinning_everyone_covers_later_actors(image):
    image.parts.queue.pin_all("debugger", True)
    one = spawn(image, "collector")
    send(image, one, 1)
    assert not image.run()
    assert (one.status, state(one)) == ("paused", None)
    image.parts.queue.pin_all("debugger", False)
    image.run()
    assert state(one) == [1]


class StopsAtEffects(Observer):
    def __init__(self, image):
        self.queue = image.parts.queue
        image.observers.add(self)

    def effect(self, context, effect):
        context.invocation.suspend()

    def stopped(self, actor, context):
        self.queue.pin(actor, self)

    failed = stopped


def test_an_observer_can_stop_an_ask_before_it_leaves(image):
    sink, actor = spawn(image, "collector"), start(image, "ctx.ask(msg, 1, 10).await;")
    observer = StopsAtEffects(image)
    deliver(image, actor, sink.ref)
    assert (actor.status, sink.handled) == ("paused", 0)
    image.parts.queue.unpin(actor, observer)
    image.settle()
    assert state(sink) == [1]


def test_a_pin_keeps_a_failure_quiet_and_a_retry_buries_it(image):
    worker = spawn(image, "collector")
    watcher = start(image, "if msg is Object { ctx.state = msg.kind } else { ctx.monitor(msg) }")
    deliver(image, watcher, worker.ref)
    observer = StopsAtEffects(image)
    deliver(image, worker, "boom")
    image.parts.lifecycle.restart(worker)
    image.parts.queue.unpin(worker, observer)
    image.settle()
    assert (worker.status, worker.incarnation, state(watcher)) == ("failed", 2, None)
    image.parts.notices.announce_failure(worker)
    image.settle()
    assert state(watcher) == "failed"


def test_a_busy_actor_does_not_push_out_a_quiet_ones_turns(image):
    image.journal.max_turns = 50
    quiet, busy = (
        spawn(image, "collector"),
        start(image, "if msg > 0 { ctx.send(ctx.me, msg - 1) }"),
    )
    deliver(image, quiet, 1, 2, 3)
    deliver(image, busy, 500)
    assert [to_python(turn.message.value) for turn in image.journal][:4] == [1, 2, 3, 49]


def test_nor_do_many_busy_actors(image):
    image.journal.max_turns = 50
    quiet = spawn(image, "collector")
    deliver(image, quiet, 1, 2, 3)
    image.sources.save("busy", handler("if msg > 0 { ctx.send(ctx.me, msg - 1) }"))
    for _ in range(5):
        send(image, spawn(image, "busy"), 200)
    image.settle()
    assert len([turn for turn in image.journal if turn.actor == quiet.ref]) == 3
    assert len(image.journal) <= 100


def test_a_policy_is_any_order_of_the_runnable_actors(image):
    sink = spawn(image, "collector", name="sink")
    for number in range(3):
        send(image, start(image, 'ctx.send("sink", msg);'), number)

    def youngest_first():
        while runnable := image.parts.ticks.runnable():
            yield runnable[-1]

    image.parts.scheduler.run(youngest_first(), budget=100)
    assert state(sink) == [2, 1, 0]
