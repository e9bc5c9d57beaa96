import pytest

from runa_core.debug.model import BreakpointSpec
from runa_core.ops import debug as ops
from tests.support.debugging import Editor, World, refused, stopped_in
from tests.support.images import state

LOOP = """
mod maths {
    pub fn square(n) { n * n }              // @square
}
pub fn handle(ctx, msg) {
    let seen = [];
                                            // @blank
    for i in 0..6 {
        seen.push(maths::square(i));        // @push
    }
    let a = "é😀"; let b = 2; let c = 3;    // @three
    ctx.state = seen;
}
"""


def attached(text=LOOP, state=None):
    world = World(main=text)
    return world, world.spawn(state=state), Editor(world)


def at_each_stop(editor, expression):
    """Its values, continuing until no more stops come."""
    found = []
    while len(found) < len(editor.stops):
        found.append(editor.evaluate(expression))
        editor.go("continue")
    return found


@pytest.mark.parametrize(
    ("options", "stops"),
    [
        ({}, "012345"),
        ({"condition": "i % 2 == 1"}, "135"),
        ({"condition": "seen.len() > msg"}, "45"),
        ({"condition": "{ seen.push(9); seen.len() == 3 }"}, "2"),
        ({"condition": "seen.iter().any(|n| n == 16)"}, "5"),
        ({"hit_condition": "3"}, "2"),
        ({"hit_condition": ">= 5"}, "45"),
        ({"hit_condition": "<2"}, "0"),
        ({"hit_condition": "%3"}, "25"),
        ({"condition": "i > 2", "hit_condition": "== 2"}, "4"),
        ({"condition": "@main && i == 1"}, "1"),
        ({"condition": "@other"}, ""),
    ],
)
def test_conditions(options, stops):
    world, actor, editor = attached()
    editor.break_at("push", **options)
    world.deliver(actor, 3)
    assert "".join(at_each_stop(editor, "i")) == stops
    assert state(actor) == [0, 1, 4, 9, 16, 25]


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        ("blank", {}, "no instruction"),
        (999, {}, "no instruction"),
        (0, {}, "no instruction"),
        ("push", {"condition": "i +"}, "`i +`: expected"),
        ("push", {"condition": "nope > 1"}, "nope"),
        ("push", {"hit_condition": "often"}, "not a hit condition"),
        ("push", {"hit_condition": "% 0"}, "not a hit condition"),
        ("push", {"log_message": "{i"}, "not closed"),
    ],
)
def test_what_cannot_work_is_unverified(line, options, message):
    world, actor, editor = attached()
    [status] = editor.break_at(line, **options)
    assert not status.verified and message in status.message
    world.deliver(actor, None)
    assert not editor.stops


@pytest.mark.parametrize(
    ("condition", "message"),
    [("1 / i == 7", "zero"), ("i", "expected `bool`"), ("loop {}", "did not finish")],
)
def test_a_condition_that_fails_stops_and_is_reported(condition, message):
    world, actor, editor = attached()
    [status] = editor.break_at("push", condition=condition)
    world.deliver(actor, None)
    [event] = editor.told("breakpoint")
    assert event.breakpoint.id == status.id and message in event.breakpoint.message
    assert editor.evaluate("i") == "0"


def test_a_logpoint_writes_and_goes_on():
    world, actor, editor = attached()
    editor.break_at("push", condition="i > 3", log_message="{{{i}}} {msg} {#{ i }} {seen[4]}")
    world.deliver(actor, "hi")
    assert editor.output == [
        "{4} hi #{ i: 4 } <index 4 is out of range: the length is 4>",
        "{5} hi #{ i: 5 } 16",
    ]
    assert not editor.stops


def test_columns_count_utf16():
    world, actor, editor = attached()
    places = editor.ask(ops.DebugBreakpointLocations, 11, text=LOOP).locations
    assert [place.column for place in places] == [5, 20, 31]
    [status] = editor.break_at("three", column=23)
    assert status.location == places[1]
    world.deliver(actor, None)
    assert list(editor.values()) == ["msg", "seen", "a"]


@pytest.mark.parametrize("name", ["square", "maths::square", "main::maths::square"])
def test_function_breakpoints(name):
    world, actor, editor = attached()
    found, missing = editor.break_on("function", name, "uare", condition="n == 4")
    assert found.verified and not missing.verified
    world.deliver(actor, None)
    assert (editor.stops[0].reason, editor.stops[0].hits) == ("function breakpoint", [found.id])
    assert editor.stack() == ["maths::square square", "handle push"]


def test_disassembly_and_instruction_breakpoints():
    editor, _ = stopped_in(LOOP, "three")
    address = editor.frames()[0].address
    listed = editor.ask(ops.DebugDisassemble, address, 20, offset=-10).instructions
    assert [int(each.address, 16) - int(address, 16) for each in listed] == list(range(-10, 10))
    assert listed[0].location is None and listed[-1].location is None
    assert listed[12].text == "statement let c = 3;"
    found, bad = editor.break_on("instruction", listed[12].address, "0x1")
    assert found.verified and not bad.verified
    editor.go("continue")
    assert editor.stops[-1].reason == "instruction breakpoint"
    assert editor.frames()[0].address == listed[12].address


@pytest.mark.parametrize("text", [LOOP.replace("\n", "\r\n"), "\ufeff" + LOOP])
def test_a_text_binds_however_it_was_saved(text):
    world, actor, editor = attached(text)
    editor.ask(ops.DebugSetBreakpoints, "line", [BreakpointSpec(9)], "file", LOOP)
    world.deliver(actor, None)
    assert editor.where() == "push"


def test_a_breakpoint_waits_for_its_text():
    world = World(main=LOOP)
    editor = Editor(world)
    [status] = editor.break_at("three")
    assert not status.verified
    world.deliver(world.spawn(), None)
    assert [event.kind for event in editor.events] == ["source", "breakpoint", "stopped"]
    assert editor.events[1].breakpoint.verified


def test_another_text_does_not_bind():
    world, actor, editor = attached()
    world.save("main", LOOP + "// edited")
    assert not editor.break_at("push")[0].verified
    world.deliver(actor, None)
    assert not editor.stops


def test_a_module_file_has_breakpoints():
    world = World(
        main="mod util;\npub fn handle(ctx, msg) { util::f(); }",
        **{"main/util": "pub fn f() {\n 1 // @one\n}", "util": "pub fn f() {\n 1 // @one\n}"},
    )
    actor, editor = world.spawn(), Editor(world)
    editor.break_at("one", path="util")
    world.deliver(actor, None)
    assert editor.stack() == ["util::f one", "handle 2"]


def test_too_many_breakpoints():
    with refused("limit_exceeded"):
        attached()[2].break_at(*range(1, 1002))


BANK = """
pub fn handle(ctx, msg) {
    let account = ctx.state.account;        // @first
    ctx.state.calls += 1;
    account.balance += msg;                 // @change
    account.balance = account.balance;      // @after
    if msg > 5 { account.balance = 0; }     // @last
}                                           // @end
"""


def watching_balance(**options):
    editor, actor = stopped_in(BANK, "first", 1, {"calls": 0, "account": {"balance": 10}})
    account = editor.children(editor.scopes()["State"])["account"]
    target = editor.ask(ops.DebugDataTarget, "balance", account.handle)
    assert target.label == "ctx.state.account.balance"
    assert editor.ask(ops.DebugDataTarget, target.label).id == target.id
    assert editor.break_on("data", target.id, **options)[0].verified
    return editor, actor


def test_a_data_breakpoint_stops_after_each_change():
    editor, actor = watching_balance()
    editor.world.send(actor, 0, 6)
    assert editor.walk(*["continue"] * 4) == ["after", "after", "end", None]
    assert [(stop.reason, stop.description) for stop in editor.stops[1:]] == [
        ("data breakpoint", f"ctx.state.account.balance changed from {old} to {new}")
        for old, new in [(10, 11), (11, 17), (17, 0)]
    ]


def test_going_back_a_data_breakpoint_stops_before_each_change():
    editor, actor = watching_balance(condition="msg != 2")
    editor.world.send(actor, 2, 6)
    assert editor.walk("continue", "continue", "continue") == ["after", "after", "end"]
    assert editor.walk("reverse", "reverse", "reverse") == ["last", "change", "change"]
    assert editor.evaluate("msg") == "1"
    assert editor.walk("continue", "continue", "continue") == ["after", "after", "end"]


def test_only_state_can_be_watched():
    editor, _ = watching_balance()
    refusal = editor.ask(ops.DebugDataTarget, "msg", editor.scopes()["Locals"].handle)
    assert refusal.id == "" and "state" in refusal.detail
    assert not any(s.verified for s in editor.break_on("data", "[[", "[" * 500_000, '["@a", 1.5]'))


EVENTS = """
pub fn handle(ctx, msg) {
    let child = ctx.spawn("collector", []);     // @spawn
    ctx.send(child, #{ n: 1 });                 // @one
    ctx.send(child, "plain");
    ctx.send_after(5, child, #{ n: 2 });        // @two
    if msg.n == 0 { panic!("zero"); }           // @panic
}
"""


@pytest.mark.parametrize(
    ("name", "condition", "places"),
    [
        ("spawn", 'path == "collector"', ["spawn"]),
        ("send", None, ["one", 5, "two"]),
        ("send", "msg.n == 2 && to == child", ["two"]),
        ("receive", "msg.n == 0", ["spawn"]),
        ("receive", "msg.n == 1", []),
        ("failure", 'error.contains("zero")', ["panic"]),
        ("failure", "msg.n == 1", []),
    ],
)
def test_event_filters(name, condition, places):
    world, actor, editor = attached(EVENTS)
    editor.break_on("event", name, condition=condition)
    world.deliver(actor, {"n": 0})
    found = []
    while len(found) < len(editor.stops):
        found.append(editor.where())
        editor.go("continue")
    assert found == places


@pytest.mark.parametrize(
    "change",
    [
        "s.wide.k900 = true",
        "s.wide.new = 1",
        's.wide.remove("k9")',
        "s.long[900] = 1",
        "s.long.pop()",
    ],
)
def test_a_watch_on_a_large_state_sees_one_change(change):
    text = f"""pub fn handle(ctx, msg) {{
        let s = ctx.state;
        s.wide.k0 = 5; s.long[0] = 5;
        let a = 1;      // @here
        {change};
        a               // @after
    }}"""
    large = {"wide": {f"k{at}": 1 for at in range(1_000)}, "long": [0] * 1_000}
    editor, _ = stopped_in(text, state=large)
    editor.break_on("data", editor.ask(ops.DebugDataTarget, "ctx.state").id)
    assert editor.walk("continue", "continue") == ["after", None]


@pytest.mark.parametrize(
    ("message", "written"),
    [
        ('{"}".len()}', "1"),
        ("it's {'{'} and {'}'}", "it's '{' and '}'"),
        ('{"\\"}"} {{{msg}}}', '"} {4}'),
        ("{`a}${ #{ b: msg }.b }`}", "a}4"),
        ("{msg /* } */} {if true { 1 } else { 2 }}", "4 1"),
    ],
)
def test_a_logpoint_may_hold_any_expression(message, written):
    world = World(main="pub fn handle(ctx, msg) {\n ctx.state = msg; // @here\n}")
    actor, editor = world.spawn(), Editor(world)
    editor.break_at("here", log_message=message)
    world.deliver(actor, 4)
    assert editor.output == [written]
