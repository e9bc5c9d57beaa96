"""However a text came about, its diagnostics and its tree are those of a check from nothing."""

import random
import re

import pytest

from runa_core.rune.source import SourceFile, Span
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax import parse
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import Buffer
from tests.support.rune_text import PROGRAM

MAIN = """\
mod tools;
use tools::{double, Point};
use std::collections::HashMap;

const GREETING = "hi {}";

/// Called by the image.
pub fn handle(ctx, msg) {
    let total = 0;
    for item in msg.items {
        if item > 1 {
            total += double(item);
        }
    }
    answer(ctx, total)
}

fn answer(ctx, value) {
    ctx.reply(#{ value, text: `is ${value}` });
    ctx.spawn("other", [1, 2]);
}

#[test]
fn spare() { let p = Point::new(1); tools::hidden() }
"""
OTHER = """\
mod tools;

fn first(a) {
    let b = tools::double(a);
    match b {
        1 => early,
        _ => late,
    }
}
let early = 1;
fn second(
    a,
) {
    println!("{a} {}", early);
    late
}
fn third() {}
let late = first(1);
"""
TOOLS = """\
pub struct Point { x }

impl Point {
    pub fn new(x) {
        let made = Point { x };
        made
    }

    pub fn twice(self) {
        if self.x > 0 {
            return double(self.x);
        }
        0
    }
}

pub fn double(n) {
    n * 2
}

fn hidden() {}

mod deep {
    impl super::Point {
        fn odd(self) {
        self.x }

        pub fn last(self) {
            Self::new(self.x)
        }
    }
}
"""
PROJECTS = {
    "one file": {"a": PROGRAM},
    "modules": {"main": MAIN, "other": OTHER, "tools": TOOLS},
    "CRLF and BOM": {"tools": "\ufeff" + TOOLS.replace("\n", "\r\n")},
}
PIECES = [
    *"{}{}{}()()[]\"'`;,.|# \n\r",
    *(
        "\n    ",
        "\n}",
        "\n    }",
        "//",
        "/*",
        "*/",
        "${",
        "é😀",
        "x",
        "1",
        "1.5",
        ", extra",
        "self",
    ),
    *("fn f() {}", "\nfn g() {\n}\n", "\npub ", "async ", "const ", "use deep::*;", "struct S;"),
    *("impl Point { fn more() {} }", "mod m;", "let unused = 1;", "return;", "yield;", "if a {"),
    *("hidden();", "spare();", "late;", "HashMap::new();", "HashSet;", "Point::more();", "doubl;"),
    *("ctx.sned();", "ctx.state = 1.5;", "answer(1, ctx);", "ctx = 1;", 'ctx.spawn("mian", 1);'),
    *("println!(GREETING, 1);", 'const GREETING = "";', "move || total;", "const { 1 };"),
]


def name_of(stem):
    return f"runa-image://test/source/{stem}.rn"


def project_of(texts):
    project = Checker()
    project.files.image_texts = dict.fromkeys(texts, "")
    for stem, text in texts.items():
        project.files.buffers[name_of(stem)] = Buffer(name_of(stem), text)
    return project


def edit(project, stem, span, text):
    buffers = project.files.buffers
    name = name_of(stem)
    old = buffers[name].text
    buffers[name] = edited = Buffer(name, old[: span.start] + text + old[span.end :])
    project.rescan()
    return edited.text


def shown(diagnostics):
    def place(note):
        return note.source.name, note.source.text, note.span, note.message

    return [(d.severity, d.code, place(d), [*map(place, d.related)]) for d in diagnostics]


def assert_as_if_new(project, texts):
    fresh = project_of(texts)
    for name in map(name_of, texts):
        assert shown(project.diagnostics(name)) == shown(fresh.diagnostics(name)), texts


def assert_features_as_if_new(project, texts, stem):
    name = name_of(stem)
    tree = project.analysis(project.roots(name)[0]).files[name].tree
    expected = parse(SourceFile(name, texts[stem])).tree
    assert repr(tree) == repr(expected), texts
    assert [node.span for node in n.walk(tree)] == [node.span for node in n.walk(expected)], texts
    ours, fresh = (p.diagnostics(name) for p in (project, project_of(texts)))
    assert [found.fixes for found in ours] == [found.fixes for found in fresh], texts


def random_edit(chance, text, focus):
    near = chance.choice([r"", r"\b", r"[{}]", r"(?<=[;{])", r"(?<=[;{])", r"(?<=})"])
    starts = [found.start() for found in re.finditer(near, text)] or [0]
    start = chance.choice(sorted(starts, key=lambda start: abs(start - focus * len(text)))[:8])
    if chance.random() < 0.3:
        return Span(start, min(start + chance.choice([1, 1, 1, 4, 20]), len(text))), ""
    return Span(start, start), chance.choice(PIECES)


def run_history(texts, seed):
    """Edits come in clusters and are often undone, so that the text stays near to a program."""
    chance, texts, undo = random.Random(seed), dict(texts), []
    project = project_of(texts)
    for step in range(25):
        if step == 0 or chance.random() < 0.2:
            edited, focus = chance.choice([*texts]), chance.random()
        if undo and chance.random() < 0.45:
            stem, span, piece = undo.pop()
        else:
            stem = edited
            span, piece = random_edit(chance, texts[stem], focus)
            removed = texts[stem][span.start : span.end]
            undo.append((stem, Span(span.start, span.start + len(piece)), removed))
        texts[stem] = edit(project, stem, span, piece)
        if chance.random() < 0.15:
            assert_features_as_if_new(project, texts, stem)
        if chance.random() < 0.9:
            assert_as_if_new(project, texts)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", PROJECTS)
def test_any_edits_give_what_a_new_check_gives(kind, seed):
    run_history(PROJECTS[kind], seed)


@pytest.mark.parametrize(
    ("before", "typed"),
    [
        ("fn odd(self)", "\n    }"),
        ("fn last(self", "\n    , #{a"),
        ("pub fn last(self) {", " {"),
        ("Self::new(self.x)", "}"),
    ],
)
def test_a_lone_brace_is_blamed_by_the_indentation_outside_the_function_too(before, typed):
    texts = {"tools": TOOLS}
    project = project_of(texts)
    assert_as_if_new(project, texts)
    start = TOOLS.index(before) + len(before)
    texts["tools"] = edit(project, "tools", Span(start, start), typed)
    assert_as_if_new(project, texts)


def test_suggestions_run_out_at_the_same_error():
    texts = {"a": "pub fn f() { }\npub fn g(total) { " + "totl; " * 99 + "}"}
    project = project_of(texts)
    for _ in range(3):
        assert_as_if_new(project, texts)
        texts["a"] = edit(project, "a", Span(12, 12), " ff;")
    assert_as_if_new(project, texts)
