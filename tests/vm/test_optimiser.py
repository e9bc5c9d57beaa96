"""On random programs, the optimiser changes no result, no instruction's number and no variable."""

import random

import pytest

from conformance.programs import program
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.invocation import Outcome
from tests.support.rune import compiled, started


def variables(frame):
    try:
        return [(local.name, debug(local.value)) for local in frame.locals()]
    except (RuneError, AttributeError):
        return "one of them contains itself, or was dropped"


def stops(unit, seed):
    """Run with some sites armed and with uneven budgets, and say where it stood each time."""
    chance = random.Random(seed)
    for site in chance.sample(unit.sites, len(unit.sites) // 8):
        site.arm()
    invocation, seen = started(unit), []
    invocation.on_trap = lambda *_: True
    while not invocation.finished:
        outcome = invocation.run(chance.choice([1, 2, 3, 10, 100]))
        frames = invocation.frames()
        places = [(f.name, f.depth, f.location.start, f.location.end) for f in frames]
        seen.append((outcome, invocation.steps, places, [variables(frame) for frame in frames]))
    return seen, invocation.host.text, invocation.error and invocation.error.message


@pytest.mark.parametrize("seed", range(40))
def test_both_compilations_stop_alike(seed):
    optimised = stops(compiled(program(seed), optimize=True), seed)
    assert optimised == stops(compiled(program(seed), optimize=False), seed)
    assert optimised[0][-1][0] in (Outcome.RETURNED, Outcome.FAILED)
    assert "internal error" not in (optimised[2] or "")


@pytest.mark.parametrize(
    "text",
    [
        "fn g() { yield 1; } let same = [1] == g(); let a = 1; let b = 2; dbg!(same);",
        "fn f(a) { let b = if a { None? } else { 1 }; b += 1; b } dbg!(f(true), f(false));",
        "for i in 0..3 { match i { 0 => dbg!(1), n if n > 1 => { let a = n; dbg!(a) } } dbg!(i); }",
        "for a in [-3, i64::MIN, 4] { dbg!(a.abs(), a.min(0), a.max([].len()), a.cmp(4)); }",
        "let a = 1; dbg!(None.unwrap_or(a) + { a = 5; a }, [].pop().unwrap_or(a) + { a = 9; a });",
        "let at = [1].len(); for n in [-1, 1, i64::MAX] { dbg!(n < at, at <= n, n + at); }",
        "let a = 0; for i in 0..3 { if i == 1 { MANY } else { a += 2; } MANY } dbg!(a);".replace(
            "MANY", "a += 1;" * 150
        ),
        'let s = format!("{:60000}", 1); for _ in 0..3 { let t = s + s; let a = 1; dbg!(a); }',
        *(
            f"let v = [1, 2, 3, i64::MAX]; let k = 2; {use.replace('CHAIN', chain)} v.push(1);"
            for chain in (
                "v.iter().map(|n| n - k).filter(|n| n != 0).map(|n| { dbg!(n); n })",
                "v.iter().skip(1).filter(|n| n > 2).filter(|n| n)",
                "(0..200).iter().map(|n| { if n == 150 { v.push(n); } n })",
                "v.iter().map(|n| v.push(n))",
                "v.iter().map(|n| (n, k))",
                "Some(1).map(|n| n + k).map(|n| n * k)",
                "Ok(1).map(|n| n)",
            )
            for use in (
                "for n in CHAIN { dbg!(n); }",
                "for (a, b) in CHAIN { dbg!(a, b); break; }",
                "dbg!(CHAIN.fold(k, |a, b| a ^ b));",
                "dbg!(CHAIN.fold(k, 1));",
                "dbg!(CHAIN.count(), CHAIN.collect::<Vec>(), CHAIN.sum::<i64>());",
            )
        ),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_both_compilations_of_a_hard_case_stop_alike(text, seed):
    assert stops(compiled(text), seed) == stops(compiled(text, optimize=False), seed)
