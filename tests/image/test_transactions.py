"""Handlers as transactions, and the scheduler that runs them."""

import gc
import re
import subprocess
import sys

import pytest

from runa_core.image import LogLevel
from tests.support.images import deliver, image_of, logs, mail, refused, send, spawn, start, state


def test_state_and_sends_commit_together_and_only_on_return(image):
    sink = spawn(image, "collector", name="sink")
    actor = start(image, 'ctx.state = 1; ctx.send("sink", 2); for _ in 0..100 {}')
    send(image, actor, None)
    image.tick()
    assert (actor.status, state(actor), mail(sink)) == ("running", None, [])
    image.settle()
    assert (actor.status, state(actor), state(sink)) == ("idle", 1, [2])


@pytest.mark.parametrize(
    ("ending", "failure"),
    [
        ('panic!("no")', "panicked: no"),
        ("1 / (msg - 7)", "zero"),
        ('Err("declined")', "`handle` returned an error: declined"),
        ("ctx.state.list.push(ctx.state)", "may not contain itself"),
        ("ctx.state.c = ctx", "ctx.state.c: `Context` is not portable"),
        ("let v = [0]; for _ in 0..50 { v = [v, v]; } ctx.state = v", "at most 250,000 nodes"),
        ('let s = "x"; for _ in 0..19 { s += s.clone(); } ctx.state = s', "at most 256 KiB"),
        ("drop(ctx.state.list)", "was dropped"),
        ("ctx.me = 1", "only `ctx.state` can"),
        ("ctx.stat", "it has state, me, sender, message_id"),
        ("ctx.send(ctx.lookup(ctx.me), 1)", "unwrap it first"),
        ("ctx.send_after(-1, ctx.me, 1)", "must be at least 0"),
        ("ctx.random(0)", "must be at least 1"),
        ('ctx.spawn("colector", ())', "did you mean 'collector'?"),
        ('ctx.spawn_with("collector", (), #{ nme: "x" })', "`nme` is not an option"),
        ("loop { ctx.stop(); }", "at most 100,000 effects"),
        ("fn down() { down() } down()", "stack overflow"),
    ],
)
def test_a_failure_commits_nothing_and_keeps_the_message(image, ending, failure):
    sink = spawn(image, "collector", name="sink")
    body = f"""ctx.state.list.push(2); ctx.send("sink", 1); ctx.spawn("collector", ());
        ctx.send_after(1, "sink", 1); ctx.info("kept"); {ending}"""
    actor = start(image, body, state={"list": [1]})
    send(image, actor, 7, 8)
    assert image.advance(10, budget=10_000)
    assert actor.status == "failed"
    assert failure in actor.failure.text
    assert (state(actor), mail(actor), logs(actor)[0]) == ({"list": [1]}, [7, 8], "kept")
    assert (state(sink), len(image.actors)) == (None, 2)


def test_a_failure_says_where(image):
    actor = start(image, 'let a = 1;\n  panic!("no");')
    deliver(image, actor, 0)
    assert actor.failure.location == f"{actor.path}.rn:3:3"
    _, _, begin, end = actor.failure.site
    assert actor.code.source.text[begin:end] == 'panic!("no")'


def test_aliases_hold_until_the_commit_and_messages_are_copies(image):
    sink = spawn(image, "collector", name="sink")
    body = """
        if msg == 1 {
            let shared = [];
            ctx.state = #{ a: shared, b: shared };
            ctx.send("sink", shared);
            shared.push("both");
        } else {
            ctx.state.a.push("a only");
            ctx.state.a[0] += "!";
            ctx.state.length = ctx.state.a.len();
        }"""
    actor = start(image, body)
    deliver(image, actor, 1, 2)
    assert state(actor) == {"a": ["both!", "a only"], "b": ["both"], "length": 2}
    assert state(sink) == [[]]


def test_a_tick_finishes_one_message_an_actor_in_spawn_order(image):
    first = start(image, 'ctx.send("sink", ["first", msg]);')
    second = start(image, 'ctx.send("sink", ["second", msg]);')
    sink = spawn(image, "collector", name="sink")
    send(image, second, 1, 2)
    send(image, first, 1)
    image.tick()
    assert (mail(sink), state(sink), mail(second)) == ([["first", 1], ["second", 1]], None, [2])
    image.tick()
    assert (state(sink), image.now) == ([["first", 1]], 2)


def test_a_spinning_actor_starves_nobody_and_can_be_paused(image):
    spinner, sink = start(image, "loop {}"), spawn(image, "collector")
    send(image, spinner, 0)
    send(image, sink, 1)
    assert image.run()
    assert state(sink) == [1]
    image.control.pause(spinner)
    assert (spinner.status, image.busy) == ("paused", False)
    image.control.resume(spinner)
    steps = spinner.active.invocation.steps
    image.tick(10)
    assert spinner.active.invocation.steps == steps + 10


def test_a_large_commit_yields(image):
    actor = start(image, "let v = []; for n in 0..5000 { v.push([n]); } ctx.state = v; ctx.info(1)")
    send(image, actor, 0)
    while not actor.logs:
        image.tick()
    image.tick()
    assert (actor.status, actor.state) == ("running", None)
    image.settle()
    assert actor.state.nodes == 10_001


def test_references_compare_print_and_never_repeat(image):
    body = """let child = ctx.spawn("collector", ()); ctx.send(child, ctx.me); ctx.kill(child);
        ctx.state.push(`${child}`);
        assert!(child != ctx.me && Some(ctx.me) == ctx.lookup("parent"));"""
    actor = start(image, body, state=[], name="parent")
    deliver(image, actor, *range(20))
    assert len(set(state(actor))) == 20
    assert all(re.fullmatch(r"@\w{21}", text) for text in state(actor))


def test_two_handlers_that_spawn_one_name_get_one_actor(image):
    body = """ctx.state = ctx.spawn_with("collector", [], #{ name: "only", mailbox: 5 });
        ctx.send(ctx.state, msg); for _ in 0..100 {}"""
    first, second = start(image, body), start(image, body)
    send(image, first, 1)
    deliver(image, second, 2)
    only = image.actor("only")
    assert first.state == second.state == only.ref
    assert (state(only), only.capacity) == ([1, 2], 5)
    assert spawn(image, "collector", name="only") is only


def test_a_reply_goes_to_the_sender_and_one_to_nobody_is_dropped(image):
    echo = start(image, "ctx.reply([msg, ctx.sender.is_some()]);", name="echo")
    caller = start(image, 'if let 0 = msg { ctx.send("echo", 5); } else { ctx.state = msg; }')
    deliver(image, echo, 1)
    deliver(image, caller, 0)
    assert (state(caller), logs(echo)) == ([5, True], [])


def test_a_send_to_a_removed_actor_is_a_logged_dead_letter(image):
    gone = spawn(image, "collector")
    actor = start(image, 'ctx.send(msg, "hello");')
    image.control.kill(gone)
    deliver(image, actor, gone.ref)
    assert logs(actor) == [f'dead letter "hello": there is no actor {gone.ref}']
    assert "dead_letter" in [event.kind for event in image.events.since(0)[0]]
    with refused("unknown_actor"):
        send(image, gone.ref, 1)


def test_timers_fire_in_order_and_can_be_cancelled(image):
    sink = spawn(image, "collector", name="sink", mailbox=1)
    body = """if let () = ctx.state {
            ctx.state = ctx.send_after(50, "sink", "cancelled");
            for (ms, label) in [(86400000, "day"), (20, "b"), (10, "a"), (20, "c")] {
                ctx.send_after(ms, "sink", label);
            }
        } else { ctx.cancel(ctx.state); }"""
    send(image, start(image, body), 0, 0)
    image.advance(86_399_999)
    assert state(sink) == ["a", "b", "c"]
    image.advance(1)
    assert (state(sink)[3:], image.now, image.next_deadline) == (["day"], 86_400_000, None)


def test_a_running_clock_follows_real_time_unless_frozen(image):
    image.running = True
    actor = start(image, "ctx.sleep(100).await; ctx.state = ctx.now();")
    deliver(image, actor, 0)
    assert (actor.status, image.now, image.next_deadline) == ("suspended", 0, 100)
    image.clock.freezers.add("debugger")
    image.elapse(5000)
    assert (image.now, image.next_deadline) == (0, None)
    image.clock.freezers.discard("debugger")
    image.elapse(120)
    assert not image.run()
    assert state(actor) == 120


def test_the_seed_decides_random_numbers_and_references():
    def run(seed):
        image = image_of(seed)
        actor = start(image, "ctx.state = [ctx.me, ctx.random(1000000)];")
        deliver(image, actor, 0)
        return state(actor)

    assert run(1) == run(1)
    assert all(one != other for one, other in zip(run(1), run(2), strict=True))


def test_the_log_filters_by_level_and_keeps_the_latest(image):
    actor = start(image, 'ctx.debug("d"); print!("a"); println!("b"); ctx.warn([1]); print!("c");')
    deliver(image, actor, 0)
    assert [(entry.level, entry.text) for entry in actor.logs] == [
        ("info", "ab"),
        ("warn", "[1]"),
        ("info", "c"),
    ]
    image.control.set_log_level(actor, LogLevel.TRACE)
    for _ in range(260):
        deliver(image, actor, 0)
    assert (len(actor.logs), logs(actor)[-4]) == (1000, "d")


def test_a_slow_reader_of_events_learns_how_many_it_missed(image):
    actor = start(image, "if msg > 0 { ctx.send(ctx.me, msg - 1); }")
    cursor = image.events.cursor
    deliver(image, actor, 5009)
    events, dropped = image.events.since(cursor)
    assert (len(events), dropped, events[-1].sequence) == (10_000, 20, image.events.cursor)
    assert image.events.since(image.events.cursor) == ([], 0)


def test_messages_leave_no_garbage_for_the_collector(image):
    actor = start(image, "ctx.state = [[msg]]; if msg > 0 { ctx.send(ctx.me, msg - 1); }")
    gc.collect()
    gc.disable()
    try:
        deliver(image, actor, 500)
        assert gc.collect() < 100
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ('ctx.info("once");\nctx.ask("nobody", 1, 10).await?;\nctx.state = 1;', 2),
        ('fn check() {\nErr("no")\n}\nctx.info("once"); check()?;', 2),
        ('ctx.info("once"); if msg == 7 {\n\nreturn Err(msg);\n}', 3),
        ('ctx.info("once"); let n = 0; while n < 40000 { n += 1; } Err(n)', None),
    ],
)
def test_a_returned_err_has_a_line_unless_the_handler_was_long(body, line):
    image = image_of(a=f"pub async fn handle(ctx, msg) {{ {body} }}")
    actor = image.control.spawn("a")
    deliver(image, actor, 7)
    place = actor.failure.location
    assert (place and int(place.split(":")[1])) == line
    assert len(actor.logs) == 2


CROWD = """
import threading
from runa_core.image import Image, MemoryFiles, Sources

texts = {
    "sleeper": "pub async fn handle(ctx, msg) { ctx.sleep(1000).await; }",
    "quitter": "pub fn handle(ctx, msg) {} pub fn shutdown(ctx) {}",
}
image = Image(0, Sources(MemoryFiles(texts)))
for _ in range(1000):
    image.control.stop(image.control.spawn("quitter", None))
    image.mail.send(image.control.spawn("sleeper", None), None)
threading.stack_size(256 * 1024)
thread = threading.Thread(target=image.tick, args=[100])
thread.start()
thread.join()
print(len(image.actors))
"""


def test_suspended_turns_do_not_pile_up_on_the_stack():
    """Each sleeper keeps the worker of the scheduler, and each `shutdown` needs a new one."""
    run = subprocess.run([sys.executable, "-c", CROWD], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout) == (0, "1000\n"), run.stderr


def test_what_an_actor_draws_depends_on_the_seed_and_not_on_other_actors():
    def run(seed, order):
        image = image_of(seed)
        body = """ctx.state.push([ctx.random(1 << 60), ctx.spawn("collector", ())]);
            if msg { ctx.send(ctx.me, false); } else { ctx.state.push(ctx.message_id); }"""
        actors = [start(image, body, state=[]) for _ in range(2)]
        for number in order:
            deliver(image, actors[number], True)
        return [drawn for actor in actors for drawn in state(actor)]

    assert run(1, [0, 1]) == run(1, [1, 0])
    assert len(set(map(str, run(1, [0, 1]) + run(2, [0, 1])))) == 12
