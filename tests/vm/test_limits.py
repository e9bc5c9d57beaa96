"""Python's own limits never show, and Runa's fail one invocation with their name."""

import pytest

from runa_core.rune.compiler import CompileError
from tests.support.rune import compiled, finished


def nested_loops(count, innermost):
    opening = "".join(f"'l{k}: for i{k} in 0..{2 if k in (0, 20) else 1} {{" for k in range(count))
    return opening + innermost + "}" * count


ELSE_IFS = " else ".join(f"if n == {k} {{ {k * 2} }}" for k in range(500))
ARMS = ", ".join(f"{k} => {k * 2}" for k in range(500))
GUARDS = ", ".join(f"m if m == {k} => {k * 2}" for k in range(500))
FUNCTIONS = "".join(f"fn f{k}(n) {{\n let m = n + {k};\n m\n}}\n\n" for k in range(1000))
WORKING = {
    "30 loops": (f"let n = 0; {nested_loops(30, 'n += 1;')} n", 4),
    "break out of 40 loops": ("let n = 0;" + nested_loops(40, "n += 1; break 'l1;") + "n", 2),
    "continue across 40 loops": (
        "let n = 0;" + nested_loops(40, "n += 1; continue 'l20;") + "n",
        4,
    ),
    "return from 40 loops": (f"fn f() {{ {nested_loops(40, 'return 7;')} 0 }} f()", 7),
    "? in 40 loops": (f"fn f() {{ {nested_loops(40, 'Err(7)?;')} }} f().0", 7),
    "yield in 40 loops": (
        f"fn g() {{ {nested_loops(40, 'yield i0;')} }} g().iter().sum::<i64>()",
        2,
    ),
    "a closure in 40 loops": (f"let n = 0; {nested_loops(40, 'n += (|| i0 + 1)();')} n", 6),
    "a value from 40 loops": ("'out: " + "loop {" * 40 + "break 'out 7;" + "}" * 40, 7),
    "100 closures in a function": (
        "let n = 1; let all = [];"
        + "all.push(|a| { n += a; n }); n += 1;" * 100
        + "all.push(move || 7); all.push(|| { yield n; });"
        + "all[0](1) + all[99](1) + all[99](1) + all[100]() + all[101]().next().unwrap()",
        2 + 101 + 101 + 7 + 101,
    ),
    "a function too long to be optimised throughout": (
        "struct P { x } let p = P { x: 0 }; let v = [1];"
        + "p.x += v[0];" * 5000
        + "for (i, n) in v.iter().enumerate() { p.x += v.get(i).unwrap() + n; } p.x",
        5002,
    ),
    "500 else ifs": (f"let n = 499; {ELSE_IFS}", 998),
    "500 arms": (f"match 499 {{ {ARMS} }}", 998),
    "500 guards": (f"match 499 {{ {GUARDS} }}", 998),
    "a sum of 5,000 terms": ("let a = [1][0];" + " + ".join(["a"] * 5000), 5000),
    "2,000 lazy operators": (f"let a = true; if {' && '.join(['a'] * 2000)} {{ 1 }}", 1),
    "a chain of 2,000 methods": ("1" + ".max(2)" * 2000, 2),
    "a vector of 5,000 items": (f"[{'1, ' * 5000}][4999]", 1),
    "a pattern of 1,000 items": (f"let [{'1, ' * 999}a] = [{'1, ' * 1000}]; a", 1),
    "300 arguments": (f"fn f({'_, ' * 299}a) {{ a }} f({'1, ' * 300})", 1),
    "60 nested ifs": ("if true {" * 60 + "1" + "}" * 60, 1),
    "nested closures": ("let a = 1;" + "(|| " * 40 + "a" + ")()" * 40, 1),
    "5,000 lines": (FUNCTIONS + "f999(1)", 1000),
    "recursion 10,000 deep": ("fn f(n) { if n == 0 { 0 } else { f(n - 1) + 1 } } f(10000)", 10000),
    "async recursion 10,000 deep": (
        "async fn f(n) { if n == 0 { 0 } else { f(n - 1).await + 1 } } f(10000).await",
        10000,
    ),
    "freeing a long list": ("let v = (); for _ in 0..200000 { v = Some([v]); } v = (); 1", 1),
    "freeing a long chain of generators": (
        "fn g(inner) { yield 1; } let v = (); for _ in 0..50000 { v = g(v); v.next(); } v = (); 1",
        1,
    ),
    "freeing a long chain of closures": (
        "let f = || 1; for _ in 0..100000 { f = || f; } f = (); 1",
        1,
    ),
    "Python's words": (
        "let class = 1; let lambda = 2; let __class__ = 3; let fuel = 4; let depth = 5;"
        "struct def { __dict__, value, é } let s = def { __dict__: 6, value: 7, é: 8 };"
        "class + lambda + __class__ + fuel + depth + s.__dict__ + s.value + s.é",
        36,
    ),
}

FAILING = [
    ("fn f(n) { f(n + 1) + 1 } f(0)", "stack overflow"),
    ("fn f(a, b) { [1, 2].sort_by(f) } f(1, 2)", "stack overflow"),
    ("fn g() { for x in g() { yield x; } } g().next()", "stack overflow"),
    ("fn g() { yield g().next(); } g().next()", "stack overflow"),
    *(
        (
            f"fn g(inner) {{ for x in {source} {{ yield x; }} }}"
            "let v = g(0..); for _ in 0..50000 { v = g(v); v.next(); }",
            "stack overflow",
        )
        for source in ("inner", "std::iter::empty().chain(inner)")
    ),
    ("fn f() { [1].iter().map(|x| f()).collect::<Vec>() } f()", "stack overflow"),
    ("async fn f() { select { x = f() => x } } f().await", "stack overflow"),
    ("async fn f(a, b) { let g = f(a, b); g.await } f(1, 2).await", "stack overflow"),
    ("let o = #{}; o.f = |x| Some(x).map(o.f); (o.f)(1)", "stack overflow"),
    (
        "struct S; impl S { fn map(self, f) { Some(self).map(|s| s.map(f)) } } S.map(1)",
        "stack overflow",
    ),
    ("let v = []; v.push(v); v == v", "contains itself"),
    ('let v = []; v.push(v); println!("{:?}", v)', "contains itself"),
    ('let s = "x"; loop { s = s + s; }', "a string would be longer than the limit"),
    ('let s = "x"; loop { s = `${s}${s}`; }', "a string would be longer than the limit"),
    ("(0..).iter().collect::<Vec>()", "limit of 10000000 items"),
    ("[].__class__", "has no field `__class__`"),
    ("struct S { a } S { a: 1 }.f_a", "has no field `f_a`"),
    ('"".text', "has no field `text`"),
    ("[].invalidate()", "has no method `invalidate`"),
    ("let v = [1]; drop(v); v[0]", "was dropped"),
]


@pytest.mark.parametrize("name", WORKING)
def test_it_works(name):
    program, expected = WORKING[name]
    invocation = finished(compiled(program), budget=5000)
    assert (invocation.error, invocation.result) == (None, expected)


@pytest.mark.parametrize(("program", "message"), FAILING)
def test_it_fails_and_names_the_cause(program, message):
    assert message in finished(compiled(program), budget=100_000).error.message
    assert finished(compiled("1 + 1")).result == 2


def test_a_stack_overflows_at_the_same_instruction_under_any_budget():
    unit = compiled("fn f(n) { [1].iter().map(|x| f(n + 1)).next(); f(n) } f(0)")
    assert len({finished(unit, budget).steps for budget in (1, 7, 1000, 10**9)}) == 1


@pytest.mark.parametrize("opening", ["(", "[", "{", "if true {", "|| ", "-", "loop {", "Some("])
def test_the_deepest_nesting_that_parses_also_compiles(opening):
    closing = {"(": ")", "[": "]", "{": "}"}.get(opening[-1], "")
    depth = 130
    while True:
        try:
            unit = compiled("let a = 1;" + opening * depth + "return a" + closing * depth)
            break
        except CompileError as error:
            assert "nest" in str(error)
            depth -= 1
    assert 40 <= depth < 130
    assert finished(unit).error is None
