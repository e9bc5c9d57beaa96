import pytest

from runa_core.ops import debug as ops
from tests.support.debugging import Editor, World, refused, stopped_in
from tests.support.images import logs, state

VALUES = """
use std::collections::{HashMap, HashSet, VecDeque};
struct Point { x, y }
struct Pair(a, b);
enum Shape { Dot, Circle(r), Rect { w } }
impl Point { fn len(self) { self.x += 1; self.x } }
fn count() { yield 1; }
pub fn handle(ctx, msg) {
    let n = 5;
    let value = VALUE;
    ctx.info("stopped");    // @here
}
"""


@pytest.mark.parametrize(
    ("value", "shown", "children"),
    [
        ("()", "()", {}),
        ("1.0", "1.0", {}),
        ("[ctx.me, ctx]", "[@main, Context(@main)]", {"[0]": "@main", "[1]": "Context(@main)"}),
        ("'\\n'", "'\\n'", {}),
        ('"a\\"é"', '"a\\"é"', {}),
        ('b"a\\x00"', 'b"a\\x00"', {"[0]": "97", "[1]": "0"}),
        ("(1,)", "(1,)", {"0": "1"}),
        ("[1, [2]]", "[1, [2]]", {"[0]": "1", "[1]": "[2]"}),
        ('#{ a: 1, "b c": 2, "if": 3 }', None, {"a": "1", '"b c"': "2", '"if"': "3"}),
        ("#{}", "#{}", {}),
        ("Point { x: 1, y: 2 }", None, {"x": "1", "y": "2"}),
        ("Pair(1, None)", None, {"0": "1", "1": "None"}),
        ("Shape::Dot", None, {}),
        ("Shape::Circle(3)", None, {"0": "3"}),
        ("Shape::Rect { w: 1 }", None, {"w": "1"}),
        ("Some(Err(1))", None, {"0": "Err(1)"}),
        ("1..3", None, {"start": "1", "end": "3"}),
        ('HashMap::from_iter([("k", 1)])', 'HashMap { "k": 1 }', {'"k"': "1"}),
        ("[7].iter().collect::<VecDeque>()", "VecDeque [7]", {"[0]": "7"}),
        ("HashMap::from_iter([((1, 'a'), 2)])", "HashMap { (1, 'a'): 2 }", {"(1, 'a')": "2"}),
    ],
)
def test_a_value_is_shown_as_rune_and_each_part_can_be_evaluated(value, shown, children):
    editor, _ = stopped_in(VALUES.replace("VALUE", value))
    variable = editor.children(editor.scopes()["Locals"])["value"]
    assert variable.value == (shown or value)
    parts = editor.children(variable) if variable.handle else {}
    assert {name: part.value for name, part in parts.items()} == children
    assert [editor.evaluate(part.expression) for part in parts.values()] == [*children.values()]


def test_a_closure_shows_what_it_captured_and_where_it_is():
    editor, _ = stopped_in(VALUES.replace("VALUE", "|a| a + n"))
    closure = editor.result("value")
    [captured] = editor.children(closure).values()
    assert (captured.name, captured.value, captured.read_only) == ("n", "5", True)
    assert closure.location.line == 10


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("{ let v = [1]; v.push(v); v }", "[1, …]"),
        ("{ let v = [1]; let w = [v]; drop(v); w }", "[<dropped>]"),
    ],
)
def test_odd_values(value, shown):
    editor, _ = stopped_in(VALUES.replace("VALUE", value))
    assert editor.values()["value"] == shown


def test_large_values_are_cut_and_paged():
    wide = {f"k{at}": at for at in range(5_000)}
    editor, _ = stopped_in(VALUES.replace("VALUE", "(0..5000).iter().collect::<Vec>()"), state=wide)
    vector, scope = editor.result("value"), editor.scopes()["State"]
    assert len(vector.value) < 200 and vector.value.endswith(", …]")
    assert (vector.indexed, scope.indexed, scope.named) == (5_000, 5_000, 1)
    page = editor.children(vector, only="indexed", start=4_998, count=5, hex=True)
    assert {name: item.value for name, item in page.items()} == {
        "[4998]": "0x1386",
        "[4999]": "0x1387",
    }
    assert list(editor.children(scope, only="indexed", start=70, count=2)) == ["k70", "k71"]
    assert list(editor.children(scope, only="named")) == ["(committed)"]
    assert editor.children(vector)["…"].value == "4,000 more"
    assert editor.evaluate("value", "clipboard") == str(list(range(5_000)))


ACTOR = """
fn helper(x) {
    let y = x + 1;
    y                                   // @inner
}
pub fn handle(ctx, msg) {
    let x = "outer";
    let x = 1;
    let items = [1, 2];
    let add = |n| items.push(n);
    let numbers = items.clone().iter();
    ctx.state.count += 1;
    ctx.send("collector", #{ x });
    let y = helper(x);                  // @here
    ctx.state.out = [x, y, items];      // @last
}
"""


def stopped(mark="here"):
    editor, actor = stopped_in(ACTOR, mark, {"op": "go"}, {"count": 0})
    editor.world.spawn("collector")
    return editor, actor


def test_the_scopes():
    world = World(main=ACTOR)
    actor, editor = world.spawn(state={"count": 0}), Editor(world)
    editor.break_at("here")
    world.deliver(actor, {"op": "go"}, "later")
    assert list(editor.scopes()) == ["Locals", "State", "Message", "Outbox", "Mailbox"]
    assert list(editor.values().items())[1:3] == [("x (shadowed)", '"outer"'), ("x", "1")]
    assert editor.values("State") == {"count": "1", "(committed)": "#{ count: 0 }"}
    assert editor.values("Message") == {"op": '"go"', "(id)": str(actor.reserved.id)}
    assert editor.values("Outbox") == {"[0]": "send #{ x: 1 } to collector"}
    assert editor.values("Mailbox") == {"[0]": '"later"'}
    world.send(actor, 9)
    assert editor.values("Mailbox")["[1]"] == "9"


def test_an_expression_sees_its_frame_and_the_actor():
    editor, _ = stopped("inner")
    assert editor.evaluate("(x, y, msg.op, ctx.state.count)") == '(1, 2, "go", 1)'
    assert editor.evaluate("helper(items.len() as i64)", position=1) == "3"
    with refused("evaluation_failed", "items"):
        editor.evaluate("items")


@pytest.mark.parametrize("purpose", ["watch", "hover", "clipboard"])
def test_looking_changes_nothing(purpose):
    editor, actor = stopped()
    for expression, value in [
        ("x = 9; x", "9"),
        ("items.push(3); items", "[1, 2, 3]"),
        ("add(4); items", "[1, 2, 4]"),
        ("ctx.state.count = 50; ctx.state.count", "50"),
        ("ctx.state = 1; ctx.state", "1"),
        ("drop(items)", "()"),
    ]:
        assert editor.evaluate(expression, purpose) == value
    for expression in ["ctx.send(ctx.me, 1)", 'println!("a")', "ctx.random(9)", "numbers.next()"]:
        with refused("evaluation_failed"):
            editor.evaluate(expression, purpose)
    assert editor.evaluate("numbers.next()", "console") == "Some(1)"
    editor.go("continue")
    assert (state(actor), logs(actor)) == ({"count": 1, "out": [1, 2, [1, 2]]}, [])


def test_a_method_of_the_program_is_not_trusted_by_its_name():
    editor, _ = stopped_in(VALUES.replace("VALUE", "Point { x: 1, y: 2 }"))
    assert [editor.evaluate("value.len()") for _ in range(2)] == ["2", "2"]


def test_edits_reach_the_commit():
    editor, actor = stopped()
    scopes = editor.scopes()
    items = editor.children(scopes["Locals"])["items"]
    for parent, name, value in [
        (scopes["Locals"], "x", "0x10"),
        (items, "[0]", '"first"'),
        (scopes["State"], "count", "x * 2"),
    ]:
        editor.ask(ops.DebugAssign, value, parent.handle, name)
    assert editor.assign("items[1]", "#{ a: 1 }") == "#{ a: 1 }"
    editor.evaluate("add(3); ctx.send(`collector`, 2)", "console")
    editor.go("continue")
    assert state(actor) == {"count": 32, "out": [16, 17, ["first", {"a": 1}, 3]]}
    assert state(editor.world.image.actor("collector")) == [{"x": 1}, 2]


@pytest.mark.parametrize(
    ("scope", "name"), [("Locals", "x (shadowed)"), ("State", "(committed)"), ("Outbox", "[0]")]
)
def test_what_cannot_be_set(scope, name):
    editor, _ = stopped()
    assert editor.children(editor.scopes()[scope])[name].read_only
    with refused("read_only"):
        editor.ask(ops.DebugAssign, "1", editor.scopes()[scope].handle, name)


def test_the_state_of_an_idle_actor_can_be_set():
    world = World(main=ACTOR)
    actor, editor = world.spawn(state={"count": 0}), Editor(world)
    editor.ask(ops.DebugPause, actor.order)
    editor.assign("ctx.state.count", "4")
    with refused("evaluation_failed", "not portable"):
        editor.assign("ctx.state.count", "|| 1")
    assert (state(actor), editor.values("State")) == ({"count": 4}, {"count": "4"})


def test_a_handle_shows_the_edits_made_since():
    editor, _ = stopped()
    scopes = editor.scopes()
    editor.evaluate("x = 7; ctx.state = #{ z: 1 }; ctx.stop()", "console")
    assert editor.children(scopes["Locals"])["x"].value == "7"
    assert list(editor.children(scopes["State"])) == ["z", "(committed)"]
    assert len(editor.children(scopes["Outbox"])) == 2


def test_no_edit_of_an_idle_actor_is_lost():
    world = World(main=ACTOR)
    actor, editor = world.spawn(state={"inner": {"n": 0}}), Editor(world)
    editor.ask(ops.DebugPause, actor.order)
    inner = editor.children(editor.scopes()["State"])["inner"]
    editor.ask(ops.DebugAssign, "70", inner.handle, "n")
    editor.evaluate("ctx.state.inner.q = 1", "console")
    editor.ask(ops.DebugAssign, "71", inner.handle, "n")
    assert state(actor) == {"inner": {"n": 71, "q": 1}}
    assert [child.value for child in editor.children(inner).values()] == ["71", "1"]


def test_evaluation_has_a_budget_and_can_be_cancelled():
    editor, _ = stopped()
    with refused("limit_exceeded", "did not finish"):
        editor.evaluate("loop {}")
    job = editor.start(ops.DebugEvaluate(editor.session, "loop { x += 1; }", None, "console"))
    next(job)
    editor.ask(ops.DebugCancel)
    with refused("cancelled"):
        next(job)
    assert editor.evaluate("x") == "1"


def test_an_evaluation_ends_when_its_actor_moves():
    editor, _ = stopped()
    job = editor.start(ops.DebugEvaluate(editor.session, "loop {}"))
    next(job)
    editor.go("over")
    with refused("stale_handle"):
        next(job)


def test_handles_go_stale_and_never_repeat():
    editor, _ = stopped()
    frame, scope = editor.frame(), editor.scopes()["Locals"]
    editor.go("over")
    assert editor.frame() != frame and editor.scopes()["Locals"].handle != scope.handle
    with refused("stale_handle"):
        editor.children(scope)
    with refused("stale_handle"):
        editor.ask(ops.DebugScopes, frame)


def test_the_console_works_with_nobody_stopped():
    editor = Editor(World())
    result = editor.ask(ops.DebugEvaluate, "[1 + 1].clone()", None, "console")
    assert editor.children(result)["[0]"].value == "2"


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("1 + it", ["items"]),
        ("hel", ["helper"]),
        ("ctx.state.c", ["count", "clear", "clone", "contains_key"]),
        ("ctx.se", ["sender", "send", "send_after"]),
        ("f(items[0].sig", ["signum"]),
        ("Option::S", ["Some"]),
        ("std::coll", ["collections"]),
        ("nope.", []),
    ],
)
def test_completions(text, labels):
    editor, _ = stopped()
    choices = editor.ask(ops.DebugCompletions, text, editor.frame()).choices
    assert sorted(choice.label for choice in choices) == sorted(labels)
