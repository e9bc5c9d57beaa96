"""Rune that is written for a Rust program, with and without a description of that program."""

import pytest

from runa_core.workspace.checker import Checker
from runa_core.workspace.environment import REFERENCE_MODULES
from tests.support.marked import unmark
from tests.support.server import run_runa

GAME = """
/// Writes a line.
fn log(text) {}
pub use game::items::*;
use std::collections::*;

mod game {
    const GRAVITY = 9.8;
    struct Player { name, health }
    impl Player {
        fn new(name) {}
        fn jump(self, height) {}
    }
    mod Player { const NOBODY = (); }
    enum Event { Hit(damage), Quit }
    #[macro] fn param(name, fallback) {}
    #[macro] fn query() {}
    mod items { fn sword() {} }
}

mod json { fn pretty(value) {} }
impl String { fn shout(self) {} }
"""
PROJECT = {"runa.toml": 'declarations = ["game.d.rn"]', "game.d.rn": GAME}


@pytest.mark.parametrize(
    "text",
    [
        'log("a"); sword(); HashMap::new(); "a".shout();',
        "game::Player::new(game::GRAVITY).jump(game::Player::NOBODY); ::game::items::sword();",
        "use game::*; match Event::Quit { Event::Hit(n) => n, _ => Player { name: 1, health: 2 } }",
        'const N = game::param!("n", 1); use game::param; param!("m", N)',
        "let id = 1; game::query!(select * from t where key = id);",
        "json::pretty(json::to_string(1))",
        'pub async fn handle(request) { http::get("u").await?.status() == http::StatusCode::OK }',
        "impl game::Player { fn twice(self) { self.jump(2) } } fn log() {} log();",
    ],
)
def test_what_is_declared_can_be_used(diagnose, text):
    assert diagnose({"a.rn": text} | PROJECT) == []


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("game::«GRAVTY»", "did you mean `GRAVITY`?"),
        ("«gmae»::GRAVITY", "did you mean `game`?"),
        ("«Player»::new(1)", "`use game::Player;`"),
        ("«log(1, 2)»", "takes 1 argument"),
        ("game::Player { name: 1, «helth»: 2 }", "did you mean `health`?"),
        ('game::param!("n", «absent»)', "cannot find `absent`"),
        ("use game::*; «parm»!(1)", "did you mean `param`?"),
        ("«game::param»(1, 2)", "found the macro"),
        ("fs::«read_to_strin»(1)", "did you mean `read_to_string`?"),
    ],
)
def test_a_wrong_use_is_reported(diagnose, marked, words):
    text, spans, _ = unmark(marked)
    [found] = diagnose({"a.rn": text} | PROJECT)
    assert [found.span] == spans and words in found.message


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("«game»::a(); game::b(); use game::c; c()", None),
        ("use «game»::*; let n = 1; spawn(Foe::new(), roll!(n))", "`pub mod game {}`"),
        ("«World»::new(); World::new();", "`pub struct World;`"),
        ("«roll»!(2 d 6); roll!(1);", "`#[macro] pub fn roll() {}`"),
    ],
)
def test_what_is_not_declared_is_one_error_a_file(diagnose, marked, words):
    text, spans, _ = unmark(marked)
    [found] = diagnose({"a.rn": text})
    assert 'declarations = ["host.d.rn"]' in found.message
    assert words is None or ([found.span] == spans and words in found.message)


def test_the_hint_mends_the_error(diagnose):
    files = {"runa.toml": 'declarations = ["host.d.rn"]', "host.d.rn": "#[macro] pub fn roll() {}"}
    assert diagnose({"a.rn": "roll!(2 d 6);"} | files) == []


def test_an_optional_module_is_known_but_not_run(diagnose):
    text = "pub fn main() { fs::read_to_string(1); fs::read_to_string(2) }"
    [found] = diagnose({"a.rn": text})
    assert (found.code, found.is_error) == ("not-runnable", False)
    [found] = diagnose({"a.rn": "pub fn handle(ctx, msg) { fs::read_to_string(msg) }"})
    assert (found.code, found.is_error) == ("not-runnable", True)
    assert diagnose({"a.rn": text, "runa.toml": "declarations = []"}) == []
    assert Checker().diagnostics(REFERENCE_MODULES) == []


def test_a_host_module_hides_an_optional_one(diagnose):
    python = "from runa_core.host import expose\n@expose\ndef fetch(): ..."
    files = {"a.rn": "http::fetch()", "runa.toml": 'host = ["http.py"]', "http.py": python}
    assert diagnose(files) == []


@pytest.mark.parametrize(
    ("saved", "codes"),
    [
        (GAME, []),
        ("\ufeff" + GAME.replace("\n", "\r\n"), []),
        ("fn log(text) {} mod other; log(1);", ["misplaced-module"]),
        ("fn log(text) {} fn (", ["unclosed-delimiter"]),
    ],
)
def test_a_fault_in_declarations_is_reported_there_alone(diagnose, saved, codes):
    files = {"a.rn": "log(1);"} | PROJECT | {"game.d.rn": saved}
    assert diagnose(files) == []
    assert [found.code for found in diagnose(files, "game.d.rn")][:1] == codes[:1]


def test_the_commands_take_declarations_for_what_they_are(write):
    root = write(PROJECT | {"a.rn": "#[test] fn t() {}\n"})
    assert run_runa("check", "a.rn", cwd=root).stdout == "checked 2 files: 0 errors, 0 warnings\n"
    assert "1 passed, 0 failed\n" in run_runa("test", cwd=root).stdout
    assert run_runa("fmt", cwd=root).returncode == 0
    assert "#[macro]\n    fn query() {" in (root / "game.d.rn").read_text()
