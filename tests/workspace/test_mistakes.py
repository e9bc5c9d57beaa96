"""What is sure to fail gets a warning, and nothing else does."""

from pathlib import Path

import pytest

from runa_core.workspace.checker import Checker
from runa_core.workspace.files import name_of, walk_sources
from tests.support.marked import unmark

CHECKOUT = Path(__file__).parents[2]
CODES = ("unknown-member", "call-will-fail", "not-portable", "unhandled-message")

OTHERS = {
    "source/lib/till.rn": """
        pub enum Order { Add(cents), Pay { card }, Close }
        pub struct Till { takings }
        impl Till { pub fn new() { Till { takings: 0 } } pub fn open(self) {} }
    """,
    "source/counter.rn": """pub fn handle(ctx, msg) {
        match msg { #{ op: "add", amount } => amount, #{ op: "reset", .. } => (), "stop" => () }
    }""",
    "source/by_field.rn": 'pub fn handle(ctx, m) { match m.op { "add" => dbg(m.n), "get" => () } }',
    "source/till.rn": """use lib::till::Order;
        pub fn handle(ctx, msg) { take(1, msg) }
        fn take(a, order) { match order { Order::Add(_) => (), Order::Pay { .. } => () } }
    """,
    "source/lenient.rn": 'pub fn handle(ctx, msg) { match msg { "a" => (), _ => () } }',
    "source/curious.rn": 'pub fn handle(ctx, msg) { dbg(msg); match msg { "a" => () } }',
    "source/fickle.rn": 'pub fn handle(ctx, m) { match m { "a" => ctx.switch("lenient") } }',
    "source/boss.rn": 'pub fn handle(c, _) { c.spawn_with("counter", 0, #{ name: "tally" }); }',
}


def actor(body, init=None, more=""):
    hook = f"pub fn init(ctx) {{ {init} }}" if init else ""
    return f"pub async fn handle(ctx, msg) {{ {body} }} {hook} {more}"


def shaped(body, more=""):
    return actor(body, "ctx.state = #{ total: 0, items: [] };", more)


def sending(path, message):
    return actor(f'let to = ctx.spawn("{path}", ()); ctx.send(to, {message});')


@pytest.fixture
def mistakes(diagnose):
    def find(text, spawner=""):
        found = diagnose({"source/a.rn": text, "source/spawner.rn": spawner} | OTHERS)
        assert [each.message for each in found if each.is_error] == []
        return [each for each in found if each.code in CODES]

    return find


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("[1].«psuh»(2)", "`Vec` has no method `psuh`; did you mean `push`?"),
        ("«[1].push()»", "`Vec::push` takes 1 argument, but got 0"),
        ("[1].«len»", "add parentheses"),
        ('fn f(s) { s.«lenn»() } f("a"); f(format!("b"));', "did you mean `len`?"),
        ("let o = None; o = Some(1); o.«unwarp»()", "did you mean `unwrap`?"),
        ("std::collections::HashMap::new().«push»(1)", "`HashMap` has no method"),
        ("struct P { wide } let p = P { wide: 1 }; p.«wdie»", "did you mean `wide`?"),
        ("struct P { v } impl P { fn f(self) { self.v.«psuh»(1) } } P { v: [] }.f()", "`push`?"),
        ("enum E { A, B } impl E { pub fn f(self) { self.«g»() } }", "`E` has no method `g`"),
        ("async fn f() {} f().«unwrap»()", "`Future` has no method"),
        (shaped("ctx.state.«totl» += 1"), "the state has no field `totl`; did you mean `total`?"),
        (shaped("ctx.reply(ctx.state.«other»)"), "the state has no field `other`"),
        (shaped("let s = ctx.state; f(s)", "fn f(state) { state.«itmes» }"), "`items`?"),
        (shaped("let list = ctx.state.items; list.«psuh»(1)"), "did you mean `push`?"),
        (actor("ctx.state.«takngs» = 1", "ctx.state = lib::till::Till::new()"), "`takings`?"),
        (actor("ctx.state.«opne»()", "ctx.state = lib::till::Till::new()"), "`open`?"),
        (
            actor("if let () = ctx.state { ctx.state = #{ total: 0 }; } ctx.state.«totl»"),
            "`total`?",
        ),
        (actor("ctx.state.«totl»", "ctx.state = f()", "fn f() { #{ total: 0 } }"), "`total`?"),
        (actor("ctx.state.then = «|| 1»;"), "the state cannot hold a function or a closure"),
        (actor("let f = || 1; ctx.state.all.push(#{ f: Some(«f») })"), "the state cannot"),
        (actor("ctx.send(ctx.me, [«handle»])"), "a message cannot hold a function"),
        (actor("ctx.reply(«f()»)", more="async fn f() {}"), "a future; add `.await`"),
        (actor('ctx.spawn("counter", («ctx», 1))'), "the state cannot hold `ctx`"),
        (sending("counter", '«#{ op: "ad", amount: 1 }»'), 'mean `#{ op: "add", amount }`?'),
        (sending("counter", '«#{ op: "add", amont: 1 }»'), 'mean `#{ op: "add", amount }`?'),
        (sending("counter", '«#{ op: "add", amount: 1, more: 2 }»'), '"add", amount }`?'),
        (sending("counter", '«"stpo"»'), 'did you mean `"stop"`?'),
        (sending("by_field", '«#{ op: "gte" }»'), 'did you mean `#{ op: "get" }`?'),
        (sending("till", "«lib::till::Order::Close»"), "no arm of the receiver takes this"),
        (actor('ctx.ask("tally", «#{ op: "rest" }», 5).await'), 'mean `#{ op: "reset" }`?'),
        (actor('match msg { "tick" => ctx.send_after(1, ctx.me, «"tcik"») }'), '`"tick"`?'),
        (
            actor('ctx.send(ctx.state.c, «"x"»)', 'ctx.state = #{ c: ctx.spawn("counter", 0) }'),
            "no arm",
        ),
        ('#[test] fn t(image) { image.send(image.spawn("counter", 0), «1») }', "no arm"),
    ],
)
def test_a_sure_failure_is_a_warning(mistakes, marked, words):
    text, spans, _ = unmark(marked)
    [found] = mistakes(text)
    assert [found.span] == spans and words in found.message


@pytest.mark.parametrize(
    "text",
    [
        "pub fn f(v) { v.anything() } f(1);",
        'let v = 1; v = "a"; v.len()',
        "fn f(v) { if v is String { v.len() } } f(1);",
        "impl Vec { fn own(self) {} } [1].own()",
        "struct P { v } let p = P { v: 1 }; p.v = []; p.v.push(1)",
        "pub fn f(m) { match m { lib::till::Order::Add(n) => n.len() } } lib::till::Order::Add(1)",
        "let o = #{ a: 1 }; o.b = 2; o.b",
        actor("ctx.state.anything"),
        shaped("ctx.state.more = 1; ctx.state.more"),
        shaped('ctx.state.insert("more", 1); ctx.state.more'),
        shaped("ctx.state[msg] = 1; ctx.state.more"),
        shaped("ctx.state = msg; ctx.state.more"),
        shaped('if ctx.state.contains_key("more") { ctx.state.more }'),
        shaped("f(ctx.state, msg); ctx.state.more", "pub fn f(s, k) { s[k] = 1; }"),
        shaped("f(ctx.state); ctx.state.more", "pub fn f(s) { s.more = 1; }"),
        shaped("let c = ctx; c.state = msg; ctx.state.more"),
        shaped("let c = ctx; c.state[msg] = 1; ctx.state.more"),
        shaped("[f][0](ctx, msg); ctx.state.more", "fn f(ctx, msg) { ctx.state = msg; }"),
        shaped("let w = W { ctx }; w.ctx.state = msg; ctx.state.more", "struct W { ctx }"),
        shaped('ctx.state.total = "a"; ctx.state.total.len()'),
        shaped(
            "", "pub fn upgrade(ctx) { f(ctx) } fn f(ctx) { ctx.state.total = ctx.state.totl; }"
        ),
        actor("", "let n = ctx.state.totl; ctx.state = #{ total: n };"),
        actor("if msg { ctx.state = #{ total: 0 }; } ctx.state.limit"),
        actor("ctx.state = [1].iter().map(|n| n).collect::<Vec>(); ctx.reply(2.5)"),
        sending("counter", '#{ op: "add", amount: msg }'),
        sending("counter", "#{ op: msg }"),
        sending("counter", "msg"),
        sending("by_field", '#{ op: "add", n: 1 }'),
        sending("till", "lib::till::Order::Pay { card: 1 }"),
        sending("lenient", "1"),
        sending("curious", "1"),
        sending("fickle", "1"),
        actor('ctx.send("nobody", 1); ctx.send(msg, 1)'),
    ],
)
def test_silence_when_unsure(mistakes, text):
    assert mistakes(text) == []


@pytest.mark.parametrize(
    ("spawner", "fields"),
    [
        ('ctx.spawn("a", #{ total: 0 })', ["totl", "limit"]),
        ('ctx.spawn("a", #{ total: 0 }); ctx.spawn("a", #{ limit: 0 })', ["totl"]),
        ('image.spawn("a", #{ total: 0 })', ["totl"]),
        ('ctx.spawn("a", lib::till::Till::new())', ["totl", "limit"]),
        ('ctx.spawn("a", #{ total: 0 }); ctx.spawn("a", msg)', []),
        ('ctx.spawn("a", #{ total: 0 }); ctx.switch("a")', []),
    ],
)
def test_spawns_show_the_state(mistakes, spawner, fields):
    text = "use lib::till; " + actor("ctx.state.totl + ctx.state.limit")
    found = mistakes(text, actor(spawner))
    assert [text[slice(*each.span)] for each in found] == fields


@pytest.mark.parametrize(("call", "count"), [('spawn("a", msg)', 1), ('switch("a")', 0)])
def test_init_settles_the_state_after_a_spawn_but_not_after_a_switch(mistakes, call, count):
    assert len(mistakes(shaped("ctx.state.more"), actor(f"ctx.{call}"))) == count


@pytest.mark.parametrize(
    ("sender", "message", "count"),
    [
        ("ctx", '#{ op: "remove" }', 0),
        ("ctx", '#{ op: "rest" }', 1),
        ("ctx", '#{ op: "add", amont: 1 }', 1),
        ("image", '#{ op: "remove" }', 1),
    ],
)
def test_an_actor_that_only_a_test_names_may_be_a_fake(mistakes, sender, message, count):
    send = f'{sender}.send("db", {message})'
    text = actor(send) if sender == "ctx" else f"#[test] fn t(image) {{ {send} }}"
    spawner = '#[test] fn t(image) { image.spawn_with("counter", 0, #{ name: "db" }); }'
    assert len(mistakes(text, spawner)) == count


def test_a_change_to_a_neighbour_changes_the_answer(write):
    files = {
        "source/a.rn": sending("counter", '"go"') + " pub fn init(c) { c.state.totl }"
    } | OTHERS
    checker, name = Checker(), name_of(write(files) / "source/a.rn")
    assert [found.code for found in checker.diagnostics(name)] == ["unhandled-message"]
    write({"source/counter.rn": actor('ctx.spawn("a", #{ total: 1 })')})
    checker.rescan()
    assert [found.code for found in checker.diagnostics(name)] == ["unknown-member"]


@pytest.mark.parametrize("folder", ["examples", "src/runa_cli/template", "benchmarks", "tests"])
def test_no_false_alarm_in_what_is_known_to_run(folder):
    checker = Checker()
    for name in walk_sources(str(CHECKOUT / folder)):
        for found in checker.diagnostics(name):
            line = found.source.line_text(found.source.line_of(found.span.start))
            assert found.code not in CODES or "// error" in line, (name, line, found.message)
