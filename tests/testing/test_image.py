"""The `image` of a test."""

import subprocess
import sys

import pytest

from runa_core.testing.slices import Slicer

ACTOR = """\
pub async fn handle(ctx, msg) {
    match msg {
        "boom" => { ctx.info("about to"); ctx.state = 1 / 0; }
        "spin" => loop {},
        "again" => ctx.send(ctx.me, msg),
        "now" => ctx.reply(ctx.now()),
        "random" => ctx.reply(ctx.random(1000000)),
        "add" => ctx.state += 1,
        "long" => { for _ in 0..200000 { } ctx.state += 1; }
        #{ sleep } => { ctx.sleep(sleep).await; ctx.reply(ctx.now()); }
        #{ every } => { ctx.state += 1; ctx.send_after(every, ctx.me, msg); }
        #{ to } => ctx.send(to, "add"),
        _ => (),
    }
}
pub fn shutdown(ctx) { ctx.send("other", "add"); }
"""
NEXT = "pub fn handle(ctx, msg) {}\npub fn upgrade(ctx) { ctx.state = [ctx.state]; }"
BAD = 'pub fn handle(ctx, msg) {}\npub fn upgrade(ctx) { panic!("no"); }'


@pytest.fixture
def run_body(runa_test):
    def run(body, *arguments):
        test = f'#[test] fn t(image) {{ let a = image.spawn("a", 0); {body} }}'
        texts = {"a": ACTOR, "next": NEXT, "bad": BAD, "t": test}
        return runa_test({f"source/{name}.rn": text for name, text in texts.items()}, *arguments)

    return run


@pytest.mark.parametrize(
    "body",
    [
        'image.send(a, "add"); assert_eq!(image.state(a), 0); image.settle();'
        'assert_eq!((image.state(a), image.ask(a, "now")), (1, 0));',
        'image.send(a, "long"); image.settle(); assert_eq!(image.state(a), 1);',
        'image.send(a, "long"); image.tick(9); assert_eq!(image.state(a), 0);',
        'image.tick(3); image.advance(4); assert_eq!(image.ask(a, "now"), 7);',
        "assert_eq!(image.ask(a, #{ sleep: 5000 }), 5000);",
        "image.send(a, #{ every: 3600000 }); image.advance(86400000);"
        "assert_eq!(image.state(a), 25);",
        'image.send(image.spawn("a", 0), "spin"); assert_eq!(image.ask(a, "now"), 0);',
        'assert_eq!(image.failure(a), None); image.send(a, "boom"); image.settle();'
        'assert_eq!(image.failure(a), Some("division by zero"));',
        'let b = image.spawn("a", [1]); image.state(b).push(2); assert_eq!(image.state(b), [1]);',
        'let b = image.spawn_with("a", 0, #{ name: "other" }); image.stop(a); image.settle();'
        'assert_eq!((image.lookup(a), image.lookup("other")), (None, Some(b)));'
        'assert_eq!(image.state("other"), 1);',
        "image.kill(a); assert_eq!(image.lookup(a), None);",
        'image.send(a, "boom"); image.send(a, "add"); image.settle(); image.restart(a);'
        "assert_eq!(image.failure(a), None); image.settle(); image.skip(a); image.settle();"
        "assert_eq!(image.state(a), 1); let [letter] = image.dead_letters();"
        'assert_eq!(letter, #{ to: a, message: "boom", reason: "it was skipped" });',
        'image.advance(7); image.send(a, "boom"); image.settle(); image.failure(a);'
        'assert_eq!(image.logs(a)[0], #{ time: 7, level: "info", message: "about to" });'
        "assert_eq!(image.now(), 7);",
        'image.switch(a, "next"); image.settle(); assert_eq!(image.state(a), [0]);'
        "image.reload(a); image.settle(); assert_eq!(image.state(a), [0]);",
        'let b = image.spawn("a", 0); let pass = || { image.send(a, #{ to: b }); image.settle(); };'
        "image.partition([b], [a]); pass(); assert_eq!(image.state(b), 0);"
        "image.heal(); pass(); assert_eq!(image.state(b), 1);",
        'let b = image.spawn("a", 0); image.faults(#{ loss: 100 }); image.send(a, #{ to: b });'
        'image.send(a, #{ to: a }); image.settle(); image.ask(a, "now");'
        "assert_eq!((image.state(a), image.state(b)), (1, 0));",
        'let b = image.spawn("a", 0); image.faults(#{ duplicate: 100, delay: 9 });'
        "image.send(a, #{ to: b }); image.settle();"
        "assert_eq!(image.state(b), 2); assert!(image.now() <= 9);",
        "image.faults(#{ crashes: 3 }); assert!(image.ask(a, #{ sleep: 5 }) >= 5);",
        'drop(image); assert_eq!(image.ask(a, "now"), 0);',
    ],
)
def test_behaviour(run_body, body):
    code, output = run_body(body)
    assert code == 0, output


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('image.spawn("b", 0)', "there is no source 'b'"),
        ('image.spawn("t", 0)', "is no actor"),
        ('image.spawn("a", [|| 1])', "state[0]: `Function` is not portable"),
        ('image.spawn_with("a", 0, #{ size: 1 })', "`size` is not an option"),
        ('image.spawn_with("a", 0, 1)', "must be an object"),
        ('image.spawn_with("a", 0, #{ mailbox: 0 })', "a mailbox must hold"),
        ('image.state("nobody")', "there is no actor 'nobody'"),
        ("image.send(Some(a), 1)", "unwrap it first"),
        ("for n in 0..65 { image.send(a, n) }", "full mailbox"),
        ("image.ask(a, ())", "gave no reply in 5,000 ms"),
        ("image.ask(a, #{ sleep: 5001 })", "gave no reply in 5,000 ms"),
        ("image.advance(-1)", "must be at least 0"),
        ("image.explore(5)", "must be the first call"),
        ('image.switch(a, "bad"); image.settle()', "`upgrade` failed in a@"),
        ('image.switch(a, "bad"); image.ask(a, "now")', "panicked: no (at bad.rn:2:"),
        ('image.switch(a, "bad"); image.switch(a, "next"); image.tick(1)', "`upgrade` failed"),
        ("image.skip(a)", "has no message to skip"),
        ('image.kill("test t")', "is the test itself"),
        ("image.faults(#{ los: 1 })", "`los` is not a fault"),
        ("image.faults(#{ loss: 101 })", "at most 100"),
        ("image.partition(a, [a])", "expected a vector"),
        ("image.random(0)", "at least 1"),
        ('image.invariant("x", 1)', "not a function"),
        ('image.invariant("x", || false); image.ask(a, "now")', "`x` does not hold"),
        ('image.invariant("x", || ()); image.ask(a, "now")', "is no boolean"),
        ('image.invariant("x", || image.kill(a)); image.ask(a, "now")', "may only look"),
        ('image.invariant("x", || loop {}); image.ask(a, "now")', "within its fuel"),
        ("image.tick(-1)", "at least 0"),
        ('image.ask(a, "spin")', "fuel of 500,000 instructions; still busy: a@"),
        ('image.send(a, "again"); image.settle()', "still busy: a@"),
        ("image.send(a, #{ every: 0 }); image.advance(1)", "within its fuel"),
        ('loop { image.spawn("a", 0); }', "within its fuel"),
        ("image.tick(i64::MAX)", "within its fuel"),
    ],
)
def test_a_refusal_fails_the_test_at_its_line(run_body, body, words):
    code, output = run_body(body, "--fuel", "500000")
    assert code == 1
    assert words in output
    assert "  in t at source/t.rn:1:" in output


def test_a_failed_actor_shows_its_stack_and_log(run_body):
    _, output = run_body('image.ask(image.spawn_with("a", 0, #{ name: "b" }), "boom")')
    assert "error: b has failed: division by zero\n  in handle at source/a.rn:3:" in output
    assert "output:\n  [0 ms] info b: about to\n" in output


@pytest.mark.parametrize("before", ["", "image.failure(a);"])
def test_a_failure_that_the_test_has_not_seen_fails_it(run_body, before):
    code, output = run_body(f'{before} image.send(a, "boom"); image.settle();')
    assert code == 1
    assert "never asked about the failure of a@" in output
    assert "  in handle at source/a.rn:3:" in output


def test_settle_and_tick_order_actors_alike(runa_test):
    text = """
    pub fn handle(ctx, msg) {
        match msg {
            (to, work) => { for _ in 0..work { } ctx.send(to, work); }
            work => ctx.state.push(work),
        }
    }
    fn order(image, run) {
        let sink = image.spawn("a", []);
        for work in [9000, 8900, 500, 50, 5] { image.send(image.spawn("a", ()), (sink, work)); }
        run();
        image.state(sink)
    }
    #[test] fn t(image) {
        assert_eq!(order(image, || image.settle()), [5, 50, 500, 8900, 9000]);
        assert_eq!(order(image, || image.tick(2000)), [5, 50, 500, 8900, 9000]);
    }"""
    code, output = runa_test({"a.rn": text})
    assert code == 0, output


def test_long_turns_side_by_side_take_long_slices(run_body, monkeypatch):
    slices, hear = [], Slicer.sliced
    monkeypatch.setattr(Slicer, "sliced", lambda *told: (slices.append(told[-1]), hear(*told)))
    code, output = run_body(
        'image.send(a, "long"); image.send(image.spawn("a", 0), "long"); image.settle();'
    )
    assert code == 0, output
    assert sum(slices) / len(slices) > 200


def test_actors_run_while_the_test_sleeps(runa_test):
    text = """#[test] async fn t(image) {
        let a = image.spawn("a", 0);
        image.send(a, #{ every: 1000 });
        time::sleep(time::Duration::from_millis(2500)).await;
        assert_eq!((image.now(), image.state(a)), (2500, 3));
    }"""
    code, output = runa_test({"a.rn": ACTOR, "t.rn": text}, "--explore", "5")
    assert code == 0, output


def test_the_seed_decides(run_body):
    body = 'println!("{} {}", a, image.ask(a, "random"))'
    first, again, other = (run_body(body, "--show-output", "--seed", seed) for seed in "112")
    assert first == again != other


@pytest.mark.parametrize(
    ("actor", "test"),
    [
        ("source/x/a.rn", "source/deep/down/t.rn"),
        ("source/x/a.rn", "tests/t.rn"),
        ("source/x/a.rn", "t.rn"),
        ("lib/x/a.rn", "lib/t.rn"),
    ],
)
def test_each_test_has_a_fresh_image_over_the_nearest_sources(runa_test, actor, test):
    body = """(image) {
        assert!(image.lookup("n").is_none());
        image.spawn_with("x/a", 0, #{ name: "n" });
    }"""
    code, output = runa_test({actor: ACTOR, test: f"#[test] fn t{body}\n#[test] fn u{body}"})
    assert (code, output.splitlines()[-1]) == (0, "2 passed, 0 failed")


HOST = """\
from runa_core.host import expose

notes = []

@expose
async def add(text):
    notes.append(text.upper())

@expose
def read():
    return notes
"""
WRITER = """\
pub async fn handle(ctx, msg) { notebook::add(msg).await; }

#[test]
fn t(image) {
    let writer = image.spawn("writer", ());
    image.send(writer, "a");
    image.send(writer, 1);
    image.settle();
    assert_eq!(notebook::read(), ["A"]);
    assert!(image.failure(writer).unwrap().contains("AttributeError"));
}
"""


def test_a_test_and_its_actors_share_host_functions(runa_test):
    files = {"notebook.py": HOST, "source/writer.rn": WRITER}
    code, output = runa_test(files, "--host", "notebook.py")
    assert code == 0, output
    _, output = runa_test(files, "--host", "notebook.py", "--explore", "5")
    assert "a host module keeps something from run to run" in output
    assert "--replay" not in output


HANGING = """\
import asyncio
from runa_core.host import expose

@expose
async def wait():
    await asyncio.to_thread(__import__("threading").Event().wait)
"""


def test_a_host_function_that_never_returns_fails_its_test(tmp_path):
    (tmp_path / "slow.py").write_text(HANGING)
    (tmp_path / "a.rn").write_text(
        "pub async fn handle(ctx, msg) { slow::wait().await }\n"
        "#[test] async fn itself() { slow::wait().await }\n"
        '#[test] fn its_actor(image) { image.ask(image.spawn("a", ()), ()) }\n'
        "#[test] fn after_them() {}\n"
    )
    command = [sys.executable, "-m", "runa_cli", "test", "--host", "slow.py", "--timeout", "0.5"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.stdout.count("within 0.5 s: the host function slow::wait has not returned") == 2
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 passed, 2 failed")
