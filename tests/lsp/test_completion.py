import pytest
from lsprotocol import types as t

pytestmark = pytest.mark.asyncio(loop_scope="session")

POINT = "struct P { x } impl P { fn new() { Self { x: 1 } } fn size(self) {} }\n"
STATEFUL = "pub fn init(ctx) { ctx.state = #{ total: 0, items: [] }; } pub fn handle(ctx, _) "


@pytest.mark.parametrize(
    ("marked", "offered", "withheld"),
    [
        (
            "fn f(arg) { let early = 1; $0 let late = 2; }",
            "arg early f Some println! std while",
            "late",
        ),
        ("fn f() { let own = ow$0; }", "f", "own"),
        ("fn f() {\n    let total = 1;\n    if tot$0\n\nfn g(other) {}", "total g", "other"),
        ("fn f(v) { match v { Some(a) => 1, Ok(b) => $0 } }", "b v", "a"),
        ("fn f(v) { for i in v { if let Some(x) = i { |y| $0 } } }", "i x y", ""),
        ("let outer = 1; fn f() { $0 }", "f", "outer"),
        ("use std::collections::*; Hash$0", "HashMap", ""),
        ("std::$0", "iter collections", "Some while"),
        ("use std::collections::{HashMap, $0};", "HashSet", "std"),
        ("mod m { pub fn open() {} fn shut() {} } m::$0", "open", "shut"),
        ("enum E { A } fn f() { E::$0 }", "A", "f"),
        (POINT + "impl P { fn f() { Self::$0 } }", "new size", "x"),
        (POINT + "impl P { fn f(self) { self.$0 } }", "x size", "new len"),
        (POINT + "fn f() { let p = P::new(); p.s$0 }", "x size", "len"),
        ("pub fn handle(c, msg) {\n    c.$0\n    dbg(1);\n}", "state send ask", "len"),
        ('fn f() { let s = "a"; s.$0 }', "split", "pop_front"),
        ("#[test] fn t(image) { image.$0 }", "settle spawn", "reply"),
        ("fn f(unknown) { unknown.$0 }", "len unwrap await", "send_after"),
        ("struct S { wide, tall } S { wide: 1, $0 }", "tall", "wide"),
        ("struct S { wide, tall } S { wi$0 }", "wide tall", ""),
        ("struct S { wide } fn f(s) {\n    let t = S { $0\n}", "wide s", ""),
        ("struct S { wide, tall } S { wide: [1, $0] }", "S", "tall"),
        ("enum E { A { wide } } fn f(e) { match e { E::A { $0 } => 1 } }", "wide", ""),
        ('pub fn handle(ctx, msg) { ctx.spawn("act$0", 1) }', "actors/counter", "ctx"),
        ('pub fn handle(ctx, msg) {\n    ctx.switch("$0\n}', "actors/counter", "ctx"),
        ('#[test] fn t(image) { image.switch(a, "$0") }', "actors/counter", "image"),
        ("use lib::$0", "money", "counter"),
        ("use lib::{m$0};", "money", "counter"),
        ("use lib::money::$0", "Money", "money"),
        ("fn f() { lib::$0 }", "money", "f"),
        ("fn f() { li$0 }", "lib", "money"),
        (STATEFUL + "{ ctx.state.$0 }", "total items contains_key", "push unwrap"),
        (STATEFUL + "{ let s = ctx.state; s.items.$0 }", "push", "total unwrap"),
        (POINT + "pub fn handle(c, _) { c.state = P::new(); c.state.$0 }", "x size", "len"),
        (STATEFUL + "{} pub fn $0", "upgrade(ctx) shutdown(ctx)", "init(ctx)"),
        ("fn f(name) { `a ${na$0}` }", "name", ""),
        ('fn f() { "te$0xt" }', "", "f"),
        ("fn f() {} // no$0", "", "f"),
    ],
)
async def test_completion(ed, file, marked, offered, withheld):
    file("actors/counter.rn", "")
    file("lib/money.rn", "pub struct Money;")
    _, at = ed.open(file("a.rn"), marked)
    items = await ed.client.text_document_completion_async(t.CompletionParams(**at))
    labels = {item.label for item in items}
    assert set(offered.split()) <= labels
    assert not labels & set(withheld.split())


@pytest.mark.parametrize(
    ("marked", "label", "active"),
    [
        ("fn add(left, right) {} fn f() { add($0", "fn add(left, right)", "left"),
        ("fn add(left, right) {} add(dbg(1, 2), [3, $0])", "fn add(left, right)", "right"),
        ("pub fn handle(ctx, msg) {\n    ctx.send(ctx.me, $0\n}", "fn send(to, msg)", "msg"),
        ("enum E { Pair(a, b) } E::Pair(1, $0)", "Pair(a, b)", "b"),
    ],
)
async def test_signature_help(ed, file, marked, label, active):
    _, at = ed.open(file("a.rn"), marked)
    found = await ed.client.text_document_signature_help_async(t.SignatureHelpParams(**at))
    [signature] = found.signatures
    assert signature.active_parameter == found.active_parameter
    start, end = signature.parameters[found.active_parameter].label
    assert (signature.label, signature.label[start:end]) == (label, active)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("/// Adds.\nasync fn add(a, b) {} «a$0dd»(1, 2)", ["async fn add(a, b)", "Adds."]),
        ("const MAX = 1 +\n 2; «MAX$0»", ["const MAX = 1 + 2"]),
        ("struct P {\n/// Across.\nx } P { x: 1 }.«$0x»", ["Across."]),
        ("pub fn handle(ctx, _) { ctx.«rep$0ly»(1) }", ["fn reply(self, value)", "to the sender"]),
        ("pub fn handle(ctx, _) { ctx.«sta$0te» }", ["runa::Context", "actor's state"]),
        ("let v = [1]; v.«pu$0sh»(2)", ["std::vec::Vec", "fn push(self, "]),
        ("let v = [1]; «$0v»", ["let v: Vec"]),
        ("pub fn handle(ctx, _) {} pub fn «in$0it»(ctx) {}", ["before the first message"]),
        ("«ht$0tp»::get(1)", ["mod http", "A client for HTTP."]),
        ('«print$0ln»!("")', ["println!(..)"]),
        ('const A = "```"; «$0A»', ['````rune\nconst A = "```"\n````']),
    ],
)
async def test_hover(ed, file, marked, words):
    ranges, at = ed.open(file("a.rn"), marked)
    found = await ed.client.text_document_hover_async(t.HoverParams(**at))
    assert [found.range] == ranges
    assert [word for word in words if word not in found.contents.value] == []
