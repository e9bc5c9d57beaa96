import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runa_core.image import HostFunction, HostModule
from runa_core.ops import debug as ops
from tests.support.debugging import Editor, World, refused, stopped_in
from tests.support.images import logs, state

ECHO = "pub fn handle(ctx, msg) { ctx.state = msg; ctx.reply(msg + 1); }"
BUSY = """
fn gcd(a, b) {
    if b == 0 { return a; }                         // @base
    gcd(b, a % b)                                   // @recurse
}
fn evens(n) {
    for i in 0..n { yield i * 2; }
}
pub async fn handle(ctx, msg) {
    let dice = ctx.random(6);                       // @first
    ctx.info(`rolled ${dice}`);                     // @log
    let items = [3, 1, 2];
    items.sort_by(|a, b| {
        a.cmp(b)
    });
    for n in evens(2) {                             // @for
        items.push(gcd(n + msg, 4));                // @push
    }
    let answer = ctx.ask("echo", dice, 1000).await?;    // @ask
    ctx.send("collector", match answer {
        1 => "one",
        _ => `${answer}`,
    });
    ctx.state.push(#{ items, answer });             // @last
}                                                   // @end
"""


def busy_world():
    world = World(main=BUSY, echo=ECHO)
    world.spawn("echo"), world.spawn("collector")
    return world, world.spawn(state=[])


def outcome(world):
    return [(state(a), logs(a), a.handled) for a in world.image.actors.values()]


def picture(editor):
    return [
        (frame.name, frame.location, {name: editor.values(name, at) for name in editor.scopes(at)})
        for at, frame in enumerate(editor.frames())
    ]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    steps=st.lists(
        st.tuples(
            st.sampled_from(["into", "into", "over", "over", "out"]),
            st.sampled_from(["line", "instruction"]),
        ),
        max_size=30,
    )
)
def test_steps_forward_and_back_show_the_same_and_change_nothing(steps):
    messages = range(1, 18)
    plain, actor = busy_world()
    plain.deliver(actor, *messages)

    world, actor = busy_world()
    editor = Editor(world)
    editor.ask(ops.DebugPause, actor.order, at_entry=True)
    world.deliver(actor, *messages)
    pictures = [picture(editor)]
    for motion, granularity in steps:
        assert editor.go(motion, granularity=granularity)
        pictures.append(picture(editor))
    for expected in reversed(pictures[:-1]):
        editor.go("back")
        assert picture(editor) == expected
    for (motion, granularity), expected in zip(steps, pictures[1:], strict=True):
        editor.go(motion, granularity=granularity)
        assert [frame[:2] for frame in picture(editor)] == [frame[:2] for frame in expected]
    assert editor.go("continue") is None
    assert outcome(world) == outcome(plain)


def stopped_at(mark, *messages):
    world, actor = busy_world()
    editor = Editor(world)
    editor.break_at(mark, condition=f"msg == {messages[-1]}")
    world.deliver(actor, *messages)
    editor.break_at()
    return editor, actor


def test_with_no_step_to_undo_back_is_the_reverse_of_over():
    editor, _ = stopped_at("first", 1)
    forward = ["first"]
    while forward[-1] != "last":
        forward.append(editor.go("over"))
    editor, _ = stopped_at("last", 1)
    assert editor.walk(*["back"] * (len(forward) - 1)) == forward[-2::-1]


def test_back_from_the_start_of_a_function_goes_to_its_call():
    editor, _ = stopped_at("base", 1)
    assert editor.go("back") == "push"


HOT = """
fn spin(n) { let i = 0; while i < n { i += 1; } }
pub fn handle(ctx, msg) {
    let total = 0;                              // @start
    for i in 0..msg { total += i; }             // @oneline
    for i in 0..msg {                           // @for
        total += i;                             // @body
    }
    spin(msg);                                  // @call
    ctx.state = total;                          // @here
}
"""


@pytest.mark.parametrize("rounds", [2, 15, 16, 17, 300, 20_000])
def test_back_is_exact_however_long_the_handler(rounds):
    editor, _ = stopped_in(HOT, message=rounds)
    assert editor.walk("back", "back", "back") == ["call", "body", "for"]
    assert editor.evaluate("i") == str(rounds - 1)
    editor, _ = stopped_in(HOT, "for", message=rounds)
    assert editor.walk("back") == ["oneline"]
    assert editor.values() == {"msg": str(rounds), "total": "0"}


def test_a_long_journey_can_be_paused():
    editor, _ = stopped_in(HOT, message=50_000)
    editor.ask(ops.DebugResume, editor.thread, "back")
    assert editor.frames() == []
    editor.ask(ops.DebugPause, editor.thread)
    editor.world.settle()
    assert [stop.reason for stop in editor.stops] == ["breakpoint", "pause"]
    assert editor.where() == "here"


def test_reverse_continue_visits_earlier_hits_and_messages():
    editor, actor = stopped_at("last", 1, 2)
    editor.break_at("push", condition="n == 2")
    assert editor.go("reverse") == "push" and editor.evaluate("msg") == "2"
    assert editor.go("reverse") == "push" and editor.evaluate("msg") == "1"
    assert "earlier message" in editor.stops[-1].description
    assert editor.values("State")["state"] == "[]"
    with refused("read_only", "earlier message"):
        editor.assign("n", "0")
    assert editor.go("reverse") == "first"
    assert "journal ends here" in editor.stops[-1].description
    assert editor.walk("continue", "continue", "continue") == ["push", "push", None]
    assert len(state(actor)) == len(logs(actor)) == 2


def test_a_hit_count_holds_in_the_past_where_it_held_before():
    world, actor = busy_world()
    editor = Editor(world)
    editor.break_at("base", hit_condition="2")
    world.deliver(actor, 1)
    stack = editor.stack()
    editor.walk("out", "out", "reverse")
    assert editor.stack() == stack


def test_the_journal_says_where_it_ends(monkeypatch):
    monkeypatch.setattr("runa_core.image.journal.journal.OWN_TURNS", 0)
    world, actor = busy_world()
    world.image.journal.max_turns = 7
    world.deliver(actor, 1, 2, 3, 4, 5)
    editor = Editor(world)
    editor.ask(ops.DebugPause, actor.order)
    assert editor.walk("back", "reverse") == ["last", "first"]
    assert editor.evaluate("msg") == "4"
    assert editor.output == ["The journal ends here: earlier messages are forgotten"]


def test_restart_frame():
    editor, _ = stopped_at("recurse", 3)
    editor.walk("into", "over")
    assert editor.stack() == ["gcd recurse", "gcd recurse", "handle push"]
    editor.go("restart_frame", frame=editor.frame(1))
    assert (editor.stack(), editor.values()) == (["gcd base", "handle push"], {"a": "3", "b": "4"})
    assert editor.go("restart_frame", frame=editor.frame(1)) == "first"
    assert editor.stops[-1].reason == "restart"


def test_a_replay_honours_edits():
    editor, actor = stopped_at("for", 1)
    editor.assign("items", "[9]")
    editor.evaluate('items.push(ctx.random(1000)); ctx.info("once")', "console")
    with refused("evaluation_failed"):
        editor.evaluate('items.push(7); panic!("half done")', "console")
    editor.break_at("last")
    editor.go("continue")
    items = editor.evaluate("items")
    editor.go("back")
    assert editor.evaluate("items") == items
    editor.walk("continue", "continue")
    assert str(state(actor)[0]["items"]) == items
    assert logs(actor).count("once") == 1


def test_an_edit_in_the_past_gives_the_handler_another_future():
    editor, actor = stopped_at("last", 1)
    editor.assign("items", "[]")
    editor.break_at("ask")
    editor.go("reverse")
    editor.evaluate("items.push(5)", "console")
    assert editor.output[-1] == "This ran on copies, so it has changed nothing"
    editor.assign("dice", "100")
    assert editor.walk("over", "back", "continue") == [20, "ask", None]
    assert state(actor) == [{"items": [1, 2, 3, 1, 1], "answer": 101}]
    assert state(editor.world.image.actor("collector")) == ["101"]
    assert len(logs(actor)) == 1


def test_a_replay_repeats_no_host_call():
    text = "pub fn handle(ctx, msg) {\n let a = db::get();\n let b = a;\n b // @here\n}"
    world = World([HostModule("db", [HostFunction("get", ())])], main=text)
    actor, editor = world.spawn(), Editor(world)
    editor.break_at("here")
    world.deliver(actor, None)
    world.image.parts.waits.finish_call(*world.image.parts.waits.take_calls(), 42)
    world.settle()
    assert editor.walk("back", "back", "over") == [3, 2, 3]
    assert (editor.evaluate("a"), world.image.parts.waits.take_calls()) == ("42", [])


def test_no_breakpoint_is_missed_on_another_course():
    text = """pub fn handle(ctx, msg) {
        let a = 1;      // @one
        let b = 2;
        let c = 3;      // @three
        a + b + c       // @here
    }"""
    editor, _ = stopped_in(text)
    editor.walk("reverse", "over")
    editor.assign("a", "5")
    editor.break_at("three")
    assert editor.go("continue") == "three"


TREES = """
fn each(n) { for i in 0..n { yield i; } }
fn walk(n, top) {
    if n < 2 { return n; }
    let total = walk(n - 1, false);
    for i in each(2) {
        total += walk(n - 2 - i, false) + walk(n - 3, false);
    }
    let rest = (0..2).iter().map(|i| walk(n - 2, false)).collect::<Vec>();
    if top {
        total += rest[0];       // @here
    }
    total
}
pub fn handle(ctx, msg) {
    walk(msg, true);            // @call
}
"""


@pytest.mark.parametrize("size", [4, 8, 9])
def test_back_over_recursive_calls_retraces_the_steps_over_them(size):
    def sight(editor):
        return editor.frames()[0].location, editor.values()

    editor, _ = stopped_in(TREES, "call", size)
    editor.go("into")
    sights = []
    while editor.where() != "here":
        sights.append(sight(editor))
        editor.go("over")
    editor, _ = stopped_in(TREES, "here", size)
    for expected in reversed(sights):
        editor.go("back")
        assert sight(editor) == expected


@pytest.mark.parametrize("is_set_before_the_reload", [True, False])
@pytest.mark.parametrize("kind", ["line", "function"])
def test_breakpoints_hold_in_code_that_has_been_replaced(kind, is_set_before_the_reload):
    text = """
    fn add(ctx, n) {
        ctx.state += n;     // @add
    }
    pub fn handle(ctx, msg) {
        add(ctx, msg);
    }"""
    world = World(main=text)
    actor, editor = world.spawn(state=0), Editor(world)
    world.deliver(actor, 1, 2)

    def set_it():
        editor.break_at("add") if kind == "line" else editor.break_on(kind, "add")

    if is_set_before_the_reload:
        set_it()
    old_sites = actor.code.unit.sites
    world.save("main", "// Two more\n// lines.\n" + text)
    world.image.code.reload(actor)
    world.settle()
    if not is_set_before_the_reload:
        set_it()
    world.deliver(actor, 3)
    motions = ("reverse", "reverse", "continue", "continue")
    assert [(editor.go(m), editor.evaluate("n")) for m in motions] == [("add", n) for n in "2123"]
    assert not any(site.armed for site in old_sites)
