"""Turns of random programs go through bytes, and replay as they ran in another process."""

import random

from runa_core.debug.jobs import finish
from runa_core.image import HostFunction, HostModule, describe_effect
from runa_core.image.actors.failure_log import MAX_FAILURES, MAX_MENDED_AT_ONE_PLACE
from runa_core.recording.making import recording_of
from runa_core.recording.recording import pack, unpack
from runa_core.values import dump_natural
from tests.support.images import deliver, handler, image_of, send, spawn, start
from tests.support.server import run_runa

STATEMENTS = [
    "ctx.state.push(ctx.now() + ctx.time());",
    "ctx.state.push(Some((ctx.random(99), 2.5, 'c', Point { x: msg })));",
    'ctx.state.push(ctx.lookup("echo"));',
    'ctx.state.push(ctx.ask("echo", [msg], 5).await);',
    'ctx.state.push(ctx.ask("nobody", 1, 5).await);',
    'ctx.state.push(select { _ = ctx.sleep(msg) => 1, _ = ctx.ask("echo", 1, 9) => 2 });',
    "ctx.state.push(web::get(msg));",
    'ctx.send(ctx.spawn("collector", ()), ctx.state);',
    'let child = ctx.spawn_with("collector", (), #{ name: "child" }); ctx.monitor(child);',
    'ctx.cancel(ctx.send_after(3, "echo", b"late"));',
    'ctx.send_after(2, "echo", ctx.message_id);',
    'ctx.skip("echo"); ctx.restart("echo");',
    'if msg == 2 { ctx.spawn("missing", ()); }',
    'if msg == 3 { ctx.switch("collector"); }',
    "if msg == 3 { ctx.stop(); }",
    "if msg == 3 { ctx.sleep(100000).await; }",
    "ctx.state.pop();",
]


def busy_image(seed):
    chance = random.Random(seed)
    image = image_of(seed, [HostModule("web", [HostFunction("get", ("url",))])])
    start(image, "ctx.reply(msg);", name="echo")
    for _ in range(25):
        body = "\n".join(chance.choices(STATEMENTS, k=chance.randrange(1, 7)))
        send(image, start(image, body, "struct Point { x }", state=[0] * 300), 0, 1, 2, 3)
    for _ in range(60):
        image.advance(1, budget=chance.choice([1, 5, 1000]))
        for call in image.parts.waits.take_calls():
            image.parts.waits.finish_call(call, "é" * chance.randrange(9))
    return image


def facts(turn):
    effects, answers = list(map(describe_effect, turn.effects)), len(turn.answers)
    states = dump_natural(turn.state), dump_natural(turn.state_after)
    return (
        turn.id,
        turn.previous,
        turn.bundle.key,
        turn.outcome,
        turn.error,
        states,
        effects,
        answers,
    )


def test_turns_round_trip_and_replay_elsewhere(tmp_path):
    for seed in range(3):
        image = busy_image(seed)
        turns = list(image.journal)
        assert {turn.outcome for turn in turns} >= {"committed", "failed", "active"}
        data = finish(pack(recording_of(image, turns, turns[-1], 0)))
        assert list(map(facts, unpack(data).turns)) == list(map(facts, turns))
        image.close()
        (tmp_path / "all.runa").write_bytes(data)
        done = run_runa("replay", tmp_path / "all.runa")
        assert done.stdout.endswith(f"{len(turns)} turns ended as recorded\n"), done.stdout[-999:]


def test_a_flood_of_one_fault_does_not_push_out_another():
    image = image_of(other=handler('panic!("rare");'))
    deliver(image, spawn(image, "other"), 0)
    worker = spawn(image, "collector")
    for _ in range(MAX_FAILURES + 50):
        deliver(image, worker, "boom")
        image.control.skip(worker)
    errors = [kept.error for kept in image.failures]
    assert errors == ["panicked: rare", *["panicked: boom"] * MAX_MENDED_AT_ONE_PLACE]


def test_the_sender_of_a_failure_outlasts_the_journal():
    image = image_of()
    image.journal.max_turns = 20
    victim = spawn(image, "collector", name="victim")
    body = 'if msg == 500 { ctx.send("victim", "boom"); } if msg > 0 { ctx.send(ctx.me, msg - 1); }'
    deliver(image, start(image, body), 500)
    assert image.journal.get(victim.failure.turn.message.cause).message.value == 500
