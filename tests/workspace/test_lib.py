"""`source/lib/NAME.rn` is `lib::NAME` everywhere in a project, with no `mod` line."""

import pytest

from runa_core.rune.analysis import analyze
from runa_core.rune.compiler import compile_unit
from runa_core.rune.source import SourceFile
from runa_core.rune.vm.invocation import Invocation
from runa_core.rune.vm.running import call_to_end
from tests.support.marked import LIBRARY
from tests.support.server import project, run_runa, serve
from tests.support.wire import Wire

LIB = {
    "lib/money.rn": """
        use super::rates::RATE;
        pub struct Money { cents }
        impl Money { pub fn new(cents) { Money { cents: cents * RATE } } }
        fn hidden() {}
        pub fn seven() { hidden(); 7 }
    """,
    "lib/rates.rn": "pub const RATE = 2; pub fn back() { lib::money::seven() }",
    "lib/net/mod.rn": "pub mod tcp; pub fn port() { tcp::PORT }",
    "lib/net/tcp.rn": "pub const PORT = crate::rates::RATE + crate::lib::rates::RATE;",
    "lib/blocks.rn": "pub struct S; pub fn f() { impl S { pub fn g() { 5 } } }",
    "lib/broken.rn": "fn (",
    "helper.rn": "pub fn f() { lib::money::seven() }",
}


def loader(files):
    return {name: SourceFile(name, text) for name, text in files.items()}.get


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("lib::money::Money::new(2).cents", 4),
        ("use lib::money::Money::new; new(3).cents", 6),
        ("use lib::{money, rates::*}; money::seven() + RATE + back()", 16),
        ("use lib as shared; shared::money::seven()", 7),
        ("crate::lib::net::port()", 4),
        ("mod helper; helper::f()", 7),
        ("lib::blocks::S::g()", 5),
        ("mod lib { pub mod money { pub fn seven() { 8 } } } lib::money::seven()", 8),
        ("fn lib() { 9 } lib()", 9),
        ("let lib = 1; lib", 1),
    ],
)
def test_a_path_into_lib_runs(script, expected):
    unit = compile_unit(SourceFile("main.rn", script), LIBRARY, loader(LIB))
    invocation = Invocation(call_to_end, (unit.entry(),), None)
    invocation.run()
    assert (invocation.error, invocation.result) == (None, expected)


@pytest.mark.parametrize(
    ("root", "text", "message"),
    [
        ("a.rn", "lib::absent::f()", "create `source/lib/absent.rn`"),
        ("a.rn", "lib::money::hidden()", "`hidden` is private to the module `lib::money`"),
        ("a.rn", "lib::money::sevn()", "did you mean `seven`?"),
        ("a.rn", "use lib::*;", "name each"),
        ("a.rn", "lib::money::seven(); Money::new(1)", "`use lib::money::Money;`"),
        ("lib/own.rn", "pub fn f() { crate::main() }", "no file holds the module `lib::main`"),
    ],
)
def test_a_wrong_path_into_lib_is_explained(root, text, message):
    [error] = analyze(SourceFile(root, text), LIBRARY, loader(LIB)).errors
    assert message in error.message


@pytest.mark.parametrize(
    ("text", "hint", "mended"),
    [
        ("Order::Pay", "`use lib::till::Order;`", "use lib::till::Order;\n\nOrder::Pay"),
        ("till::open()", "`use lib::till;`", "use lib::till;\n\ntill::open()"),
        ("mod m { const A = FEE; }", "FEE;`", "mod m { use lib::till::FEE; const A = FEE; }"),
        ("lib::tlil::open()", "`lib::tlil`; did you mean `till`?", "lib::till::open()"),
        ("secret()", "in this scope", None),
    ],
)
def test_a_module_that_is_not_loaded_gives_hints_too(diagnose, text, hint, mended):
    till = "pub enum Order { Pay } pub fn open() {} pub const FEE = 1; fn secret() {}"
    found = diagnose({"source/a.rn": text, "source/lib/till.rn": till})
    [error] = [each for each in found if each.is_error]
    edits = [edit for fix in error.fixes for edit in fix.edits]
    assert error.message.endswith(hint)
    assert [text[: at.start] + new + text[at.end :] for at, new in edits] == [mended] * bool(mended)


@pytest.mark.parametrize("root", ["lib/money.rn", "lib/rates.rn", "lib/net/mod.rn"])
def test_a_file_of_lib_is_checked_as_the_module_that_it_is(root):
    assert analyze(SourceFile(root, LIB[root]), LIBRARY, loader(LIB)).diagnostics == []


def test_an_actor_in_the_folder_lib_keeps_its_own_modules():
    text = "mod rates; pub fn handle(ctx, msg) { ctx.reply(crate::rates::RATE) }"
    files = {"lib/rates.rn": "pub const RATE = 2;"}
    assert analyze(SourceFile("lib/worker.rn", text), LIBRARY, loader(files)).diagnostics == []


def test_every_command_finds_lib_from_any_folder(tmp_path):
    files = {
        "source/lib/tax.rn": "pub fn on(n) { n + 1 } #[test] fn own() { assert_eq!(on(0), 1) }",
        "source/shop/till.rn": "pub fn handle(ctx, msg) { ctx.state = lib::tax::on(msg) }",
        "scripts/report.rn": 'println!("{}", lib::tax::on(1));',
        "tests/till.rn": """#[test] fn adds(image) {
            let till = image.spawn("shop/till", 0);
            image.send(till, 5);
            image.settle();
            assert_eq!(image.state(till), lib::tax::on(5));
        }""",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    here = tmp_path / "scripts"
    assert run_runa("run", "report.rn", cwd=here).stdout == "2\n"
    assert run_runa("check", "..", cwd=here).stdout == "checked 4 files: 0 errors, 0 warnings\n"
    assert "2 passed, 0 failed" in run_runa("test", "..", cwd=here).stdout


def test_a_user_of_lib_goes_stale_and_reopens_with_the_text_that_it_ran(tmp_path):
    def stale(wire):
        return {actor["name"]: actor["stale"] for actor in wire.call("list_actors")["actors"]}

    till = "pub fn handle(ctx, msg) { ctx.state = lib::tax::on(msg) }"
    other = "pub fn handle(ctx, msg) {}"
    project(tmp_path, {"till": till, "other": other, "lib/tax": "pub fn on(n) { n + 1 }"})
    with serve(tmp_path, "--persist") as server, Wire(server.address) as wire:
        for name in ("till", "other"):
            wire.spawn(name, 0, name=name)
        assert stale(wire) == {"till": False, "other": False}
        project(tmp_path, {"lib/tax": "pub fn on(n) { n + 2 }"})
        wire.call("list_sources")
        assert stale(wire) == {"till": True, "other": False}
    with serve(tmp_path, "--persist") as server, Wire(server.address) as wire:
        wire.send("till", 10)
        wire.settle()
        assert wire.state("till") == 11
        server.runa("reload", "--all")
        wire.send("till", 10)
        wire.settle()
        assert (wire.state("till"), stale(wire)["till"]) == (12, False)
