"""What the optimiser writes out in place does what the method or the access does, on any value."""

import re
from itertools import product

import pytest

from runa_core.rune.codegen import recipes
from runa_core.rune.std import std_library
from tests.support.rune import compiled, finished

PRELUDE = """
use std::collections::{HashMap, HashSet, VecDeque};
fn counting() { yield 1; yield 2; }
fn dropped(value) { drop(value); value }
"""
RECEIVERS = [
    "-3",
    "i64::MIN",
    "'a'",
    "'7'",
    "'é'",
    "'_'",
    '"añ"',
    'format!("{:300}", 1)',
    "[]",
    "[5, 6]",
    "(5, 6)",
    "#{ k: 1 }",
    'HashMap::from_iter([(1, 2), ("k", 3), ((1, 2), 4)])',
    'HashSet::from_iter([1, "k"])',
    "VecDeque::new()",
    "VecDeque::from_iter([5, 6])",
    "Some(1)",
    "None",
    "Ok(1)",
    "counting()",
    "[5, 6].iter()",
    "dropped([1])",
]
ARGUMENTS = ["1", "-1", "9", "1u64", '"k"', '"z"', "'c'", "(1, 2)"]
USES = [
    "dbg!(CALL);",
    "CALL;",
    "for _ in r { CALL; break; }",
]
OPTION_USES = [
    "if let Some(x) = CALL { dbg!(x); }",
    "match CALL { Some(5) => dbg!(0), None => dbg!(1), _ => dbg!(2) }",
    "dbg!(CALL.unwrap());",
    "dbg!(CALL.unwrap_or(0), CALL.is_some(), CALL.is_none());",
]
ACCESSES = [
    "dbg!(r[a]);",
    "r[a] = 7;",
    "r[a] += 1;",
    "for _ in r { r[a] = 7; }",
    "dbg!(r.k, r.z);",
    "r.z = 7;",
    "dbg!(r.1, r.2);",
    "r.2 = 7;",
    "for (x, y) in r { dbg!(x, y); }",
    "for (x, _) in r.iter().enumerate() { dbg!(x); }",
    "for x in [r, a] { dbg!(x); }",
]


def outcomes(code, optimize):
    """Once with the types known, as far as they can be, and once with them hidden."""
    arguments = ARGUMENTS if "a" in re.findall(r"\w+", code) else ["()"]
    pairs = list(product(RECEIVERS, arguments))
    bodies = [f"let r = {r}; let a = {a}; {code} dbg!(r);" for r, a in pairs[::3]]
    bodies += [f"any({r}, {a});" for r, a in pairs]
    functions = [f"pub fn case{number}() {{ {body} }}" for number, body in enumerate(bodies)]
    shared = f"pub fn any(r, a) {{ {code} dbg!(r); }}"
    unit = compiled("\n".join([PRELUDE, shared, *functions]), optimize=optimize)
    for number, body in enumerate(bodies):
        run = finished(unit, function=f"case{number}")
        place = run.error and [(f.location.start, f.location.end) for f in run.frames()]
        yield body, run.host.text, run.error and run.error.message, place, run.steps


def calls():
    for name, count in sorted({*recipes.VALUES, *recipes.STATEMENTS}):
        call = f"r.{name}({['', 'a', 'a, 8'][count]})"
        recipe = recipes.VALUES.get((name, count))
        uses = USES if (name, count) in recipes.STATEMENTS or "pop" in name else USES[:1]
        for use in uses + (OPTION_USES if recipe and recipe.is_optional else []):
            yield use.replace("CALL", call)


@pytest.mark.parametrize("code", [*calls(), *ACCESSES])
def test_both_compilations_agree(code):
    for optimised, plain in zip(outcomes(code, True), outcomes(code, False), strict=True):
        assert optimised == plain
        assert "internal error" not in (optimised[2] or "")


def test_a_method_whose_option_is_left_unmade_gives_one_on_every_type():
    owners = {
        name: {method.path.split("::")[-2] for method in std_library().methods_named(name)}
        for (name, _), recipe in recipes.VALUES.items()
        if recipe.is_optional
    }
    assert owners == {
        "get": {"HashMap", "Object", "String", "Tuple", "Vec"},
        "next": {"Generator", "Iterator", "Stream"},
        "pop": {"Bytes", "Vec"},
        "pop_back": {"VecDeque"},
        "pop_front": {"VecDeque"},
    }, "check that the newcomer gives an option too, and then list it"


@pytest.mark.parametrize("name", recipes.GIVE_UNIT)
def test_a_method_whose_result_is_left_out_gives_unit_on_every_type(name):
    owners = {method.path.split("::")[-2] for method in std_library().methods_named(name)}
    assert owners <= {"Bytes", "String", "Vec", "VecDeque"}, "check the newcomer, and then list it"


def test_a_stream_gives_a_future_and_no_option():
    text = "async fn s() { yield 1; } match s().next() { None => dbg!(0), _ => dbg!(1) }"
    assert finished(compiled(text)).host.text == "1\n"
