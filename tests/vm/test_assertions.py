"""What a failed `assert_eq!` or `assert_ne!` says."""

import pytest

from tests.support.rune import compiled, finished

PRELUDE = """\
struct Order { id, lines }
fn long() { (0..40).iter().collect::<Vec>() }
fn with(at, value) { let v = long(); v[at] = value; v }
fn map(v) { let m = std::collections::HashMap::new(); m.insert("k", v); m }
fn text(end) { let t = ""; for _ in 0..8 { t += "abcdefghij"; } t + end }
"""


def failure(statement, optimize=True):
    unit = compiled(f"{PRELUDE}pub fn main() {{ {statement} }}", optimize)
    return finished(unit).error.message.splitlines()


@pytest.mark.parametrize(
    ("left", "right", "last_line"),
    [
        ("1", "2", "right: 2"),
        ("[1, 2]", "[1, 3]", "right: [1, 3]"),
        ("long()", "with(31, 0)", "first difference at [31]: 31 != 0"),
        ("long()", "{ let v = long(); v.pop(); v }", "first difference at [39]: 39 != (missing)"),
        ("#{ a: long() }", '#{ a: long(), "b c": 1 }', 'at ["b c"]: (missing) != 1'),
        ("(0, Some(long()))", "(0, Some(with(2, 0)))", "first difference at .1.0[2]: 2 != 0"),
        ("(long(), Some(1))", "(long(), None)", "first difference at .1: Some(1) != None"),
        (
            "Order { id: 1, lines: map(long()) }",
            "Order { id: 1, lines: map(with(7, 0)) }",
            'first difference at .lines["k"][7]: 7 != 0',
        ),
        (
            '#{ a: text("x") }',
            '#{ a: text("y") }',
            'at .a, at character 80: ..."abcdefghijabcdefghijx" != ..."abcdefghijabcdefghijy"',
        ),
        ("long()", 'with(5, "5")', "`==` is not supported between `i64` and `String` at [5]"),
    ],
)
def test_the_first_difference(left, right, last_line):
    assert failure(f"assert_eq!({left}, {right})")[-1].endswith(last_line)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize(("macro", "symbol"), [("assert_eq", "=="), ("assert_ne", "!=")])
def test_values_of_two_types_are_both_shown(macro, symbol, optimize):
    assert failure(f'{macro}!(1, Some(1), "why")', optimize) == [
        f"panicked: assertion failed (left {symbol} right): why",
        "left: 1",
        "right: Some(1)",
        f"`{symbol}` is not supported between `i64` and `Option`",
    ]


def test_a_huge_value_is_cut_and_its_difference_is_not():
    lines = failure(
        "let a = (0..9000).iter().collect::<Vec>(); let b = a.clone(); b[8000] = 0;assert_eq!(a, b)"
    )
    assert lines[1].endswith("more characters)")
    assert lines[3] == "first difference at [8000]: 8000 != 0"
