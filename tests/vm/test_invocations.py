"""Budgets, stops and frames: what the scheduler and the debugger rely on."""

import gc

import pytest

from runa_core.rune.compiler import CompileError, compile_expression
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.invocation import Invocation, Outcome
from runa_core.rune.vm.values import Str
from tests.support.rune import Output, compiled, finished, started, text_at

COUNTING = """
fn double(n) { n * 2 }
let total = 0;
let i = 0;
while i < 2 {
    total += double(i);
    i += 1;
}
println!("{total}");
"""
ROUND = ["while i < 2", "total += double(i);", "n * 2", "i += 1;"]
TRACE = ["let total = 0;", "let i = 0;", "while i < 2", *ROUND, *ROUND, "while i < 2"]
TRACE += ['println!("{total}");']

both_ways = pytest.mark.parametrize("optimize", [True, False], ids=["optimised", "plain"])


def site(unit, text):
    return next(site for site in unit.sites if text_at(site) == text)


def stopped_at(unit, text):
    invocation = started(unit)
    site(unit, text).arm()
    invocation.on_trap = lambda *_: True
    assert invocation.run() is Outcome.STOPPED
    site(unit, text).disarm()
    return invocation


def shown(frame):
    return [(local.name, debug(local.value)) for local in frame.locals()]


@both_ways
def test_tracing_sees_every_instruction_with_its_number(optimize):
    invocation, seen = started(compiled(COUNTING, optimize)), []
    invocation.tracing = True
    invocation.on_trap = lambda running, site, depth: seen.append((running.steps, text_at(site)))
    assert invocation.run() is Outcome.RETURNED
    assert seen == list(enumerate(TRACE))
    assert invocation.steps == len(TRACE)


@both_ways
@pytest.mark.parametrize("budget", [1, 2, 3, 5])
def test_a_budget_is_spent_exactly(optimize, budget):
    invocation, stops = started(compiled(COUNTING, optimize)), []
    while invocation.run(budget) is Outcome.PREEMPTED:
        stops.append((invocation.steps, text_at(invocation.site)))
    assert stops == list(enumerate(TRACE))[budget::budget]


@both_ways
@pytest.mark.parametrize("number", range(len(TRACE)))
def test_stop_at_reaches_any_instruction(optimize, number):
    invocation = started(compiled(COUNTING, optimize))
    invocation.stop_at = number
    assert invocation.run() is Outcome.STOPPED
    assert (invocation.steps, text_at(invocation.site)) == (number, TRACE[number])
    assert invocation.run() is Outcome.RETURNED
    assert (invocation.steps, invocation.host.text) == (len(TRACE), "2\n")


@pytest.mark.parametrize("text", ["let i = 0;", "i += 1;", "n * 2", "total += double(i);"])
def test_only_an_armed_site_reaches_the_observer(text):
    unit = compiled(COUNTING)
    invocation, seen = started(unit), []
    site(unit, text).arm()
    invocation.on_trap = lambda running, site, depth: seen.append(running.steps)
    assert invocation.run() is Outcome.RETURNED
    assert seen == [number for number, passed in enumerate(TRACE) if passed == text]
    assert invocation.steps == len(TRACE)


def test_an_armed_site_stops_after_a_loop_gives_back_its_fuel():
    unit = compiled("let n = 0; while n < 1 { n += 1; n += 0; n += 0; n += 0; } n")
    invocation, seen = started(unit), []
    for armed in unit.sites:
        if armed.kind in ("loop", "tail"):
            armed.arm()
    invocation.on_trap = lambda running, site, depth: seen.append(site.kind)
    assert invocation.run() is Outcome.RETURNED
    assert seen == ["loop", "loop", "tail"]


def test_being_preempted_in_native_code_leaves_no_cycles():
    unit = compiled("(0..5000).iter().collect::<Vec>();")
    while gc.collect():  # What earlier tests left may take several rounds to go.
        pass
    finished(unit, budget=100)
    assert gc.collect() == 0


def test_a_site_can_be_armed_in_a_loop_that_is_already_running():
    unit = compiled("let n = 0; loop { n += 1; n -= 1; }")
    invocation = started(unit)
    assert invocation.run(1000) is Outcome.PREEMPTED
    site(unit, "n -= 1;").arm()
    invocation.on_trap = lambda *_: True
    assert invocation.run(1000) is Outcome.STOPPED
    assert shown(invocation.frames()[0]) == [("n", "1")]
    invocation.cancel()


@both_ways
def test_a_failure_counts_no_instruction_that_did_not_begin(optimize):
    invocation = finished(compiled("let a = 0; let b = 1 / a; let c = 2; let d = 3;", optimize))
    [frame] = invocation.frames()
    assert (invocation.steps, text_at(frame.location), shown(frame)) == (2, "1 / a", [("a", "0")])


@pytest.mark.parametrize(
    ("program", "stack"),
    [
        ("[2, 1].sort_by(|a, b| { HERE; a.cmp(b) });", ["<script>::{closure}", "<script>"]),
        ("fn g() { HERE; yield 1; } for _ in g() {}", ["g", "<script>"]),
        ("fn g() { yield 1; HERE; } g().iter().count();", ["g", "<script>"]),
        ("async { HERE; }.await;", ["<script>::{async block}", "<script>"]),
        ("async fn f() { HERE; } select { _ = f() => () };", ["f", "<script>"]),
        ("async fn f() { HERE; } std::future::join([f()]).await;", ["f", "<script>"]),
        ("async fn s() { HERE; yield 1; } s().next().await;", ["s", "<script>"]),
        ("struct S; impl S { fn m(self) { HERE; } } S.m();", ["S::m", "<script>"]),
        ("mod a { pub fn f() { HERE; } } let f = a::f; f();", ["a::f", "<script>"]),
        ("fn f() {" + "for _ in 0..1 {" * 40 + "HERE;" + "}" * 41 + "f();", ["f", "<script>"]),
    ],
)
def test_any_construct_can_be_stopped_inside(program, stack):
    invocation = stopped_at(compiled(program.replace("HERE", "let here = 1")), "let here = 1;")
    assert [frame.name for frame in invocation.frames()] == stack
    assert invocation.run() is Outcome.RETURNED


@pytest.mark.parametrize(
    "program",
    [
        "loop {}",
        "(0..).iter().count();",
        "(0..).iter().enumerate().count();",
        "fn g() { loop { yield 1; } } g().iter().count();",
        "let a = [1]; for _ in 0..60 { a = [a, a]; } a == a;",
        "async fn f() { loop {} } select { _ = f() => () };",
    ],
)
def test_endless_work_is_preempted(program):
    invocation = started(compiled(program))
    assert [invocation.run(2000) for _ in range(3)] == [Outcome.PREEMPTED] * 3
    assert invocation.frames()[-1].name == "<script>"
    invocation.cancel()


def test_frames_show_what_is_in_scope_with_shadowing():
    program = "fn f(x) { let y = 1; { let gone = 0; } let x = [x]; let later = y; } f(7);"
    inner, outer = stopped_at(compiled(program), "let later = y;").frames()
    assert shown(inner) == [("x", "7"), ("y", "1"), ("x", "[7]")]
    assert [local.shadowed for local in inner.locals()] == [True, False, False]
    assert text_at(outer.location) == "f(7)"


@pytest.mark.parametrize("loops", [0, 20])
def test_a_local_can_be_assigned(loops):
    body = "for _ in 0..1 {" * loops + "n += 1;" + "}" * loops
    invocation = stopped_at(compiled(f'let n = 1; {body} println!("{{n}}");'), "n += 1;")
    [frame] = invocation.frames()
    [local] = frame.locals()
    with pytest.raises(RuneError, match="`n` was compiled to hold only `i64`, not `String`"):
        frame.assign(local.binding, Str("one"))
    frame.assign(local.binding, 41)
    invocation.run()
    assert invocation.host.text == "42\n"


def test_a_generator_stays_below_its_loop_though_a_debugger_resumes_it():
    unit = compiled("""
        fn counting() { yield 1; yield 2; yield 3; }
        fn f(n) { if n > 0 { f(n - 1) } else { let g = counting(); for _ in g { let here = 1; } } }
        f(20);
    """)
    invocation = stopped_at(unit, "let here = 1;")
    generator = invocation.frames()[0].locals()[-1].value
    console = Invocation(generator.next, (0,), Output())
    assert (console.run(), console.result) == (Outcome.RETURNED, 2)
    site(unit, "yield 3;").arm()
    assert invocation.run() is Outcome.STOPPED
    body, loop = invocation.frames(2)
    assert body.depth > loop.depth
    invocation.cancel()


SHAPES = """
struct Point { x }
const ORIGIN = [0];
fn twice(n) { n + n }
let p = Point { x: twice(2) };
let n = 1;
let end = 0;
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p.x + n", "5"),
        ("n = 5; n * 2", "10"),
        ('twice("a")', '"aa"'),
        ("ORIGIN", "[0]"),
        ("[1, 2].iter().map(|item| item + n).collect::<Vec>()", "[2, 3]"),
        ("p is Point && Point { x: 4 } == p", "true"),
        ("None?", "None"),
        ('p.x = "a"', "`x` was compiled to hold only `i64`, not `String`"),
        ("Point { x: 1.5 }", "`x` was compiled to hold only `i64`, not `f64`"),
    ],
)
def test_an_expression_is_evaluated_in_a_frame(text, expected):
    unit = compiled(SHAPES)
    [frame] = stopped_at(unit, "let end = 0;").frames()
    names, values = zip(*[(local.name, local.value) for local in frame.locals()], strict=True)
    evaluation = Invocation(
        compile_expression(unit, frame.location, names, text), (0, *values), Output()
    )
    evaluation.run()
    assert (
        evaluation.error.message if evaluation.error else debug(evaluation.result[0])
    ) == expected


def test_an_expression_names_only_what_is_in_scope():
    with pytest.raises(CompileError, match="missing"):
        compile_expression(compiled(SHAPES), None, [], "missing + 1")


LINES = """\
fn f(v) {
    // nothing here

    while v.len() > 5 { v.pop(); }
    let w = v.iter().map(|x| x + 1);
    match v {
        [] => 0, _ => 1,
    }
}
"""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (0, []),
        (1, []),
        (2, []),
        (3, [("loop", "while v.len() > 5")]),
        (4, [("statement", "let w = v.iter().map(|x| x + 1);"), ("tail", "x + 1")]),
        (5, [("tail", "match v")]),
        (6, [("arm", "[] => 0"), ("arm", "_ => 1")]),
        (7, []),
    ],
)
def test_the_sites_of_a_line(line, expected):
    sites = compiled(LINES).line_sites("test.rn", line)
    assert [(site.kind, text_at(site)) for site in sites] == expected
