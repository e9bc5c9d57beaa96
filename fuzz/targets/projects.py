"""Any declarations, and two actors that use them and each other.

Checking them never raises, and what it has kept of earlier texts changes no answer.
"""

import tempfile
from functools import cache
from itertools import zip_longest
from pathlib import Path
from random import Random

from fuzz.targets import rune
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import Buffer, name_of

_SEPARATOR = b"\n\0\n"
_FILES = {
    "game.d.rn": """\
pub use game::*; use std::iter::*;
mod game { struct P { x } mod P { const A = 1; } enum E { A(a), B } #[macro] fn m(a) {} }
impl String { fn loud(self) {} } impl game::P { fn new() {} } mod json { fn more() {} }
""",
    "source/a.rn": """\
struct S { v } enum M { Go(n), Stop }
pub fn init(ctx) { ctx.state = #{ n: 0, s: S { v: [] }, b: ctx.spawn("b", #{ k: 1 }) }; }
pub fn handle(ctx, msg) {
    let s = ctx.state; s.s.v.push(m!(P::A)); s["n"] = json::more(s.n);
    match msg { M::Go(n) => ctx.send(s.b, #{ op: "a", n }), "x" => ctx.send(ctx.me, M::Stop) }
}
""",
    "source/b.rn": """\
pub fn handle(ctx, m) { match m.op { "a" => ctx.state.k += 1, "b" => ctx.reply(|| 1) } }
#[test] fn t(image) { image.send(image.spawn_with("a", (), #{ name: "a" }), ("x", [1])) }
""",
}


@cache
def seeds() -> list[bytes]:
    return [_SEPARATOR.join(text.encode() for text in _FILES.values())]


@cache
def _project() -> tuple[tempfile.TemporaryDirectory[str], Checker]:
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "source").mkdir()
    Path(folder.name, "runa.toml").write_text('declarations = ["game.d.rn"]')
    for name in _FILES:
        Path(folder.name, name).touch()
    return folder, Checker()


def check(data: bytes) -> None:
    folder, checker = _project()
    names = [name_of(Path(folder.name, name)) for name in _FILES]
    for name, content in zip_longest(names, data.split(_SEPARATOR)[: len(names)], fillvalue=b""):
        text = content.decode(errors="ignore")
        if name not in checker.files.buffers or checker.files.buffers[name].text != text:
            checker.files.buffers[name] = Buffer(name, text)
    checker.refresh()
    said = _said(checker, names)
    if len(data) % 8 == 0:  # a new checker takes several times as long
        assert said == _said(Checker(files=checker.files), names)


def _said(checker: Checker, names: list[str]) -> list[tuple[object, ...]]:
    found = [each for name in names for each in checker.diagnostics(name)]
    assert all(0 <= each.span.start <= each.span.end <= len(each.source.text) for each in found)
    return [(each.source.name, each.code, each.span, each.message) for each in found]


def mutate(data: bytes, random: Random) -> bytes:
    parts = data.split(_SEPARATOR)
    at = random.randrange(len(parts))
    parts[at] = rune.mutate(parts[at], random)
    return _SEPARATOR.join(parts)
