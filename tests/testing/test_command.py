"""`runa test`: what passes, what is found, and what is reported."""

import pytest

PASSING = "#[test]\nfn fine() {}\n"


@pytest.mark.parametrize(
    "test",
    [
        "fn t() {}",
        "fn t() { Ok(1) }",
        "fn t() { Some(1) }",
        "fn t() { false }",
        "async fn t() { assert_eq!(async { 1 }.await, 1) }",
        'fn t() { println!("unseen") }',
    ],
)
def test_passing(runa_test, test):
    assert runa_test({"a.rn": f"#[test] {test}"}) == (0, "a.rn::t ... ok\n\n1 passed, 0 failed\n")


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("fn t() { assert!(false) }", "assertion failed"),
        ('fn t() { Err("no") }', 'the test returned Err("no")\n  in t at a.rn:1:12'),
        ("fn t() { None? }", "the test returned None"),
        ("async fn t() { Err(1) }", "the test returned Err(1)"),
        ("fn t() { yield 1; }", "cannot `yield`"),
        ("async fn t() { yield 1; }", "cannot `yield`"),
        ("fn t() { t() }", "stack overflow"),
        ("fn t() { loop {} }", "within its fuel of 200,000 instructions\n  in t at a.rn:1:"),
        ("fn t() { (0..).iter().any(|n| n < 0) }", "within its fuel"),
        ('fn t() { loop { println!("x") } }', "earlier lines are left out"),
        ('fn t() { print!("\\x1b[2J"); None }', "output:\n  \\x1b[2J"),
    ],
)
def test_failing_does_not_stop_the_others(runa_test, test, words):
    code, output = runa_test({"a.rn": f"#[test] {test}\n{PASSING}"}, "--fuel", "200000")
    assert words in output
    assert output.startswith("a.rn::t ... FAILED\na.rn::fine ... ok\n")
    assert (code, output.splitlines()[-1]) == (1, "1 passed, 1 failed")


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_failure_shows_its_stack_and_output(runa_test, mark, newline):
    text = 'fn half(n) { n / 0 }\n#[test]\nfn t() {\n    println!("é");\n    half(1);\n}\n'
    _, output = runa_test({"a b.rn": mark + text.replace("\n", newline)})
    assert output.split("\n\n")[1].splitlines() == [
        "---- a b.rn::t ----",
        "error: division by zero",
        "  in half at a b.rn:1:14",
        "  1 | fn half(n) { n / 0 }",
        "    |              ^^^^^",
        "  in t at a b.rn:5:5",
        "  5 |     half(1);",
        "    |     ^^^^^^^",
        "output:",
        "  é",
    ]


def test_show_output(runa_test):
    code, output = runa_test({"a.rn": '#[test] fn t() { println!("seen") }'}, "--show-output")
    assert code == 0
    assert "---- a.rn::t ----\noutput:\n  seen\n" in output


MODULES = {
    "one.rn": f"mod shared;\npub const N = 1;\n{PASSING}mod inner {{ {PASSING} }}",
    "two.rn": "mod shared;\npub const N = 1;\n",
    "shared.rn": "#[test] fn sees_its_root() { assert_eq!(crate::N, 1) }",
    "script.rn": 'panic!("top-level statements are not run");',
}
SHARED = "shared.rn::shared::sees_its_root"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], ["one.rn::fine", "one.rn::inner::fine", SHARED]),
        (["one.rn", ".", "one.rn"], ["one.rn::fine", "one.rn::inner::fine", SHARED]),
        (["two.rn"], [SHARED]),
        (["shared.rn"], [SHARED]),
        (["one.rn::fine"], ["one.rn::fine"]),
        (["-k", "inner", "--filter", "shared.rn"], ["one.rn::inner::fine", SHARED]),
    ],
)
def test_each_chosen_test_runs_once(runa_test, arguments, expected):
    code, output = runa_test(MODULES, *arguments)
    assert code == 0
    assert sorted(output.split("\n\n")[0].splitlines()) == [f"{name} ... ok" for name in expected]
    assert ("1 filtered out" in output) == ("-k" in arguments)


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({}, [], "found no .rn file in ."),
        ({"a.rn": "fn f() {}"}, [], "found no #[test] function in ."),
        ({"a.rn": PASSING}, ["-k", "other"], "no test matches the filter; found 1 test"),
        ({"a.rn": PASSING}, ["a.rn", "b.rn"], "there is no such file\n --> b.rn"),
        ({"a.rn": PASSING, "b.rn": "fn f() { x }"}, [], "1 passed, 0 failed, 1 compile error"),
        ({"a.rn": b"// \xff\n"}, [], "UTF-8"),
        ({"a.rn": "mod b;", "b.rn": b"// \xff\n"}, [], "UTF-8"),
        ({"a.rn": "#[test] fn t(a, b) {}"}, [], "parameter"),
        ({"a.rn": PASSING}, ["a.rn::fin"], "has no test 'fin'; did you mean 'fine'?"),
        ({"a.rn": PASSING}, ["--explore", "0"], "--explore must be at least 1"),
        ({"a.rn": PASSING}, ["--timeout", "nan"], "--timeout must be more than 0"),
        ({"a.rn": PASSING}, ["--junit", "a.rn"], "would overwrite the Rune file"),
        ({"a.rn": PASSING}, ["--coverage", "a.rn/x"], "a.rn"),
        ({"a.rn": PASSING}, ["--replay", ""], "is not a replay token"),
        ({"a.rn": PASSING}, ["--allow-none", "-k", "other"], "no test matches"),
        ({"a.rn": PASSING}, ["--fuel", "0"], "--fuel must be at least 1"),
        ({"a.rn": PASSING}, ["--host", "none.py"], "cannot load the host module none.py"),
    ],
)
def test_what_cannot_be_run_is_an_error(runa_test, files, arguments, words):
    code, output = runa_test(files, *arguments)
    assert code == 1
    assert words in output


@pytest.mark.parametrize("files", [{}, {"a.rn": "fn f() {}"}])
def test_a_project_with_no_test_can_be_allowed(runa_test, files):
    assert runa_test(files, "--allow-none") == (0, "0 passed, 0 failed\n")


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("pub fn f() { game::jump() }", 0, "0 passed, 0 failed\n"),
        ("pub fn f() { game::jmup() }", 1, "did you mean `jump`?"),
        ("#[test] fn t() { game::jump() }", 1, "cannot find `game` in this scope\n"),
    ],
)
def test_a_file_for_an_embedder_must_compile_only_if_it_has_tests(runa_test, text, code, words):
    files = {"runa.toml": 'declarations = ["g.d.rn"]', "g.d.rn": "mod game { fn jump() {} }"}
    ended, output = runa_test(files | {"a.rn": text}, "--allow-none")
    assert (ended, words in output) == (code, True), output


@pytest.mark.parametrize("name", ["a: b?.rn", "tests/.hidden/é.rn", "source/a.rn.rn"])
def test_a_test_file_need_not_be_fit_for_a_source_path(runa_test, name):
    code, output = runa_test({name: "#[test] fn t() { 1 / 0 }", "source/b.rn": ""}, name)
    assert code == 1
    assert f"  in t at {name}:1:18" in output
