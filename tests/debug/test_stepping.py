import pytest

from runa_core.debug.control.stopper import Stopper
from runa_core.ops import debug as ops
from tests.support.debugging import Editor, World, refused, stopped_in
from tests.support.images import state

CALLS = """
fn double(n) {
    let twice = n * 2;                            // @twice
    twice                                         // @result
}
fn fact(n) {
    if n == 0 { return 1; }                       // @base
    let rest = fact(n - 1);                       // @recurse
    n * rest                                      // @product
}
pub async fn handle(ctx, msg) {
    let a = double(1) + fact(1);                  // @here
    let b = [1, 2].iter().map(|n| {               // @chain
        n + a                                     // @closure
    }).collect::<Vec>();
    for n in b {                                  // @for
        a += n;                                   // @add
    }
    ctx.sleep(50).await;                          // @sleep
    ctx.state = a;                                // @last
}                                                 // @end
"""


@pytest.mark.parametrize(
    ("start", "motions", "places"),
    [
        ("here", "over over over over over over over", "chain for add for add sleep -"),
        ("here", "into into into into", "twice result base recurse"),
        ("twice", "out", "chain"),
        ("chain", "into into", "closure for"),
        ("closure", "out", "for"),
        ("recurse", "over over", "product chain"),
        ("last", "over", "end"),
        ("last", "out", "end"),
    ],
)
def test_steps(start, motions, places):
    world = World(main=CALLS)
    actor, editor = world.spawn(), Editor(world)
    editor.break_at(start)
    world.deliver(actor, None)
    world.image.advance(50)
    editor.break_at()
    assert [place or "-" for place in editor.walk(*motions.split())] == places.split()


def test_a_step_waits_through_an_await():
    editor, _ = stopped_in(CALLS, "sleep")
    assert editor.go("over") is None
    assert "when the scheduler is advanced" in editor.output[-1]
    editor.world.image.advance(50)
    assert editor.where() == "last"


def test_a_step_past_the_end_shows_the_commit_and_then_waits_for_the_next_message():
    editor, actor = stopped_in(
        "pub fn handle(ctx, msg) {\n ctx.state = msg; // @here\n}", message=7
    )
    editor.go("over")
    assert editor.stack() == ["handle (between messages) 3"]
    assert editor.values("State") == {"state": "7"}
    assert editor.go("over") is None
    assert editor.output == ["The step goes on when main gets its next message"]
    editor.world.deliver(actor, 8)
    assert (editor.where(), editor.values()) == ("here", {"msg": "8"})


def test_instruction_steps_stop_within_a_line():
    editor, _ = stopped_in("pub fn handle(ctx, msg) {\n let a = 1; let b = 2; // @here\n a + b;\n}")
    editor.go("over", granularity="instruction")
    at = editor.frames()[0].location
    assert (at.line, at.column, at.end_line, at.end_column) == (2, 13, 2, 23)
    editor.go("back", granularity="instruction")
    assert editor.frames()[0].location.column == 2


def test_step_in_targets_are_the_calls_of_the_line():
    editor, _ = stopped_in(CALLS)
    choices = editor.ask(ops.DebugStepTargets, editor.frame()).choices
    assert [choice.label for choice in choices] == ["double(1)", "fact(1)"]
    assert editor.step_into("fact") == "base"
    assert editor.stack() == ["fact base", "handle here"]
    with refused("invalid_argument"):
        editor.go("into", target=choices[0].id)


def test_a_callback_is_a_target():
    editor, _ = stopped_in(
        CALLS.replace("map(|n| {", "fold(0, |_, n| {").replace(".collect::<Vec>()", ""), "chain"
    )
    assert editor.step_into("fold") == "closure"


LONG = """
fn spin(n) { let i = 0; while i < n { i += 1; } i }
pub fn handle(ctx, msg) {
    let n = spin(msg);      // @here
    ctx.state = n;          // @next
}
"""


def test_a_step_over_never_looks_inside_the_call(monkeypatch):
    seen, observe = [], Stopper.at_site

    def counting(self, invocation, site, depth):
        seen.append(site.function.name)
        return observe(self, invocation, site, depth)

    monkeypatch.setattr(Stopper, "at_site", counting)
    editor, _ = stopped_in(LONG, message=100_000)
    assert editor.go("over") == "next"
    assert seen == ["handle", "handle"]


def test_an_endless_step_can_be_paused():
    editor, _ = stopped_in(LONG, message=2**62)
    editor.ask(ops.DebugResume, editor.thread, "over")
    editor.ask(ops.DebugPause, editor.thread)
    editor.world.settle()
    assert editor.stops[-1].reason == "pause"
    assert editor.stack() == ["spin 2", "handle here"]


def test_nothing_stays_armed():
    editor, actor = stopped_in(CALLS)
    editor.break_at("add", "twice")
    editor.walk("into", "back", "back", "over", "out")
    editor.context.close()
    assert not any(site.armed for site in actor.code.unit.sites)
    editor.world.image.advance(50)
    assert state(actor) == 12


SCRIPT = """
let total = 0;                  // @first
for n in 1..=2 {
    total += n;                 // @add
}
println!("{total}");            // @print
assert!(total == LIMIT);        // @check
"""


@pytest.mark.parametrize(("limit", "error"), [(3, ""), (4, "assertion failed")])
def test_a_script(limit, error):
    world = World(main=SCRIPT.replace("LIMIT", str(limit)))
    editor = Editor(world)
    editor.call(ops.DebugStartScript("main"))
    [thread] = editor.ask(ops.DebugThreads).threads
    editor.ask(ops.DebugPause, thread.number, at_entry=True)
    world.settle()
    assert (editor.stops[-1].reason, editor.stack()) == ("entry", ["<script> first"])
    editor.break_at("check")
    assert editor.walk("continue", "back") == ["check", "print"]
    assert list(editor.scopes()) == ["Locals"]
    assert editor.walk("continue", "continue") == ["check", "check" if error else None]
    if error:
        editor.go("continue")
    [exited] = editor.told("exited")
    assert error in exited.text and bool(error) == bool(exited.text)
    assert editor.output.count("3") == 1


GENERATORS = """
fn count(from) {
    let n = from;                   // @start
    yield n;                        // @one
    yield n + 1;                    // @two
}
fn take(numbers) { numbers.next() }
pub fn handle(ctx, msg) {
    let total = 0;
    CONSUMER
    ctx.state = total;              // @last
}
"""


@pytest.mark.parametrize(
    ("consumer", "motions", "places"),
    [
        ("for n in count(1) {\n total += n; }", "over over", ["two", "last"]),
        ("for n in count(1) {\n total += n; }", "out", [10]),
        ("let g = count(1); g.next();\n take(g);\n g.next();", "over over", ["two", "last"]),
        ("let g = count(1); g.next();\n count(7).next(); g.next();", "over", ["two"]),
        ("let g = count(1); g.next();\n drop(g);", "over", ["last"]),
        (
            "let all = count(1).iter().map(|n| n * 2).collect::<Vec>();",
            "over over",
            ["two", "last"],
        ),
    ],
)
def test_a_step_over_a_yield_stays_in_its_generator(consumer, motions, places):
    editor, _ = stopped_in(GENERATORS.replace("CONSUMER", consumer), "one")
    first = editor.go(motions.split()[0])
    assert first != "two" or editor.evaluate("from") == "1"
    assert [first, *editor.walk(*motions.split()[1:])] == places


def test_going_back_stays_in_its_generator():
    consumer = "let g = count(1); g.next();\n count(7).next();\n take(g);"
    editor, _ = stopped_in(GENERATORS.replace("CONSUMER", consumer), "two")
    assert (editor.go("back"), editor.evaluate("from")) == ("one", "1")
    assert editor.go("over") == "two"
    assert editor.go("restart_frame", frame=editor.frame()) == "start"
    assert editor.evaluate("from") == "1"


def test_a_step_over_an_await_stays_in_its_own_call():
    text = """
    async fn nap(ctx, ms) {
        ctx.sleep(ms).await;    // @here
        ms                      // @woken
    }
    pub async fn handle(ctx, msg) { std::future::join((nap(ctx, 50), nap(ctx, 10))).await; }
    """
    editor, _ = stopped_in(text)
    editor.go("over")
    editor.world.image.advance(50)
    assert (editor.where(), editor.evaluate("ms")) == ("woken", "50")
    assert (editor.go("back"), editor.evaluate("ms")) == ("here", "50")
