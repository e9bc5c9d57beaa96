"""The journal, replay, and the controls that a debugger uses."""

import pytest

from runa_core.image import Progress, Replay, Sandbox, StopHook, thaw, to_python
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import Outcome
from tests.support.images import deliver, logs, mail, send, spawn, start, state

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
    entry, version = image.journal.get(actor.last_entry), image.version
    replay = Replay(entry)
    while (outcome := replay.run(budget)) is Outcome.PREEMPTED:
        pass
    assert (outcome, replay.invocation.steps) == (Outcome.RETURNED, entry.steps)
    assert to_python(replay.invocation.result) == state(actor)
    assert (len(replay.outbox), logs(actor), image.version) == (4, ["once"], version)


def test_a_replay_of_an_active_entry_waits_where_that_does(image):
    actor = eventful(image)
    deliver(image, actor, 0)
    replay = Replay(actor.active.entry)
    assert replay.run() is Outcome.WAITING
    assert replay.invocation.steps == actor.active.invocation.steps
    replay.close()


def test_a_replay_fails_as_the_original_did(image):
    actor = start(image, 'let before = 5; ctx.spawn("missing", ());')
    deliver(image, actor, 0)
    image.sources.save("missing", image.sources.read("collector").text)
    replay = Replay(actor.failure.entry)
    assert replay.run() is Outcome.FAILED
    assert replay.invocation.error.message == actor.failure.text
    assert replay.invocation.frames()[0].locals()[-1][:2] == ("before", 5)


def test_an_adopted_replay_goes_on_with_the_waits_already_begun(image):
    actor = eventful(image)
    deliver(image, actor, 0)
    replay = Replay(actor.active.entry)
    replay.invocation.stop_at = 6
    assert replay.run() is Outcome.STOPPED
    image.adopt(actor, replay)
    image.advance(100)
    assert state(actor)[-2:] == [4, "slept"]
    assert (image.actor("echo").handled, len(image.actors)) == (1, 3)
    again = Replay(image.journal.get(actor.last_entry))
    again.run()
    assert to_python(again.invocation.result) == state(actor)


def test_a_message_knows_which_instruction_of_which_entry_sent_it(image):
    sink = spawn(image, "collector", name="sink")
    sender = start(image, 'let a = 1; let b = 2; ctx.send("sink", a + b); let c = 3;')
    deliver(image, sender, 0)
    message = image.journal.get(sink.last_entry).message
    assert (message.cause, message.step) == (sender.last_entry, 3)
    assert [entry.actor for entry in image.journal.handling(message.id)] == [sink.ref]


def test_the_journal_is_bounded_in_entries_and_in_bytes(image):
    image.journal.max_entries, image.journal.max_bytes = 10, 1_000_000
    actor = start(image, 'ctx.state = format!("{:1$}", ctx.message_id, msg);')
    deliver(image, actor, *[1] * 30)
    assert (len(image.journal), image.journal.dropped, image.journal.get(20)) == (10, 20, None)
    assert image.journal.previous(image.journal.get(22)).id == 21
    deliver(image, actor, *[60_000] * 10)
    image.journal.max_bytes = 200_000
    deliver(image, actor, 60_000)
    assert len(image.journal) == 3


def test_an_entry_that_did_not_fit_is_charged_no_more(image):
    journal = image.journal
    entry = journal.open(spawn(image, "collector"), "handle", None, 0)
    journal.charge(entry, journal.max_bytes + 1)
    journal.charge(entry, 1)
    assert (len(journal), journal.bytes) == (0, 0)


def test_a_sandbox_only_looks(image):
    actor = spawn(image, "collector", [1])
    sandbox = Sandbox(image, actor, None, thaw(actor.state))
    assert (sandbox.get_field("me"), sandbox.get_field("state").length()) == (actor.ref, 1)
    with pytest.raises(RuneError, match="may only look"):
        sandbox.write("text\n")


def test_holds_have_owners_and_are_apart_from_a_pause(image):
    actor = spawn(image, "collector")
    image.hold(actor, "one"), image.hold(actor, "two"), image.pause(actor)
    send(image, actor, 1, 2)
    image.resume(actor), image.release(actor, "one")
    assert (actor.status, image.busy) == ("paused", False)
    assert image.step(actor, 1) is Progress.BUDGET
    assert image.step(actor, 100) is Progress.COMMITTED
    assert (state(actor), mail(actor), image.now) == ([1], [2], 0)
    image.release_all("two")
    image.settle()
    assert state(actor) == [1, 2]


def test_holding_everyone_covers_later_actors_but_not_the_exempt(image):
    exempt = set()
    image.hold_all("debugger", exempt)
    one, other = spawn(image, "collector"), spawn(image, "collector")
    send(image, one, 1), send(image, other, 1)
    assert not image.run()
    exempt.add(other)
    image.run()
    assert (one.status, state(one), state(other)) == ("paused", None, [1])
    image.unhold_all("debugger")
    image.run()
    assert state(one) == [1]


class StopsAtEffects(StopHook):
    def __init__(self, image):
        self.image = image

    def effect(self, actor, context, effect):
        context.invocation.suspend()

    def stopped(self, actor, context):
        self.image.hold(actor, self)

    def failed(self, actor, context):
        return True


def test_the_hook_can_stop_an_ask_before_it_leaves(image):
    sink, actor = spawn(image, "collector"), start(image, "ctx.ask(msg, 1, 10).await;")
    image.hook = StopsAtEffects(image)
    deliver(image, actor, sink.ref)
    assert (actor.status, sink.handled) == ("paused", 0)
    image.release_all(image.hook)
    image.settle()
    assert state(sink) == [1]


def test_the_hook_can_keep_a_failure_quiet_and_a_retry_buries_it(image):
    worker = spawn(image, "collector")
    watcher = start(image, "if msg is Object { ctx.state = msg.kind } else { ctx.monitor(msg) }")
    deliver(image, watcher, worker.ref)
    image.hook = StopsAtEffects(image)
    deliver(image, worker, "boom")
    image.retry(worker)
    image.settle()
    assert (worker.status, worker.incarnation, state(watcher)) == ("failed", 2, None)
    image.announce_failure(worker)
    image.settle()
    assert state(watcher) == "failed"
