import re

import pytest
from hypothesis import given, settings

from runa_core.rune.syntax import errors as limits
from runa_core.rune.syntax import nodes as n
from tests.syntax.helpers import any_text, misplaced_nodes, outline, parse_text

# Each error's span is marked «like this», and no other error may be reported.
ERRORS = {
    "unexpected-character": ["a «€» b", "let a = «“»;", "a«\0»", "«\\»"],
    "unterminated": ['let a = «"b;»\nlet c = 1;', "a «/*» b", "«`a»\n", "let a = «'»;"],
    "unclosed-delimiter": [
        "f(a, «;»",
        "let a = [1«;»",
        "fn f() «{»\n    a;\n\nfn g() {\n}",
        "fn f() {\n    if a «{»\n        b;\n    c;\n}",
        "fn flat() {\na;\n}\nfn f(\n    a,\n) {\n    if a «{»\n    c;\n}",
        "fn f() «{»\n    a;\n" * 200,
        "fn f() {\n    g(a«,»\n}".replace("«,»\n}", ",\n«}»"),
    ],
    "missing-semicolon": ["let a = «1»\nlet b = «2»\n", "f(«)»\ng();", "fn f() { use «a» }"],
    "unexpected-token": [
        "let a = «;» let b = 1 + «;»",
        "f(a «b», c);",
        "a «b» c;",
        "«}» fn f() {}",
        "fn f() {\n    a«}»;\n    b;\n}",
        "impl S {\n    fn f() {\n        «}»\n    }\n    fn g() {}\n}",
        "fn odd() {\n    a }\nfn f() {\n    a;\n    «}»\n}",
        "fn f() { «;» }",
        "fn «(»a) {}",
        "match a { 1 «2», 3 => 4 }",
        "#{ «1»: 2, b: 3 }",
        "mod m { «let» a = 1; fn f() {} }",
        "`${a «b»}`",
        "[1..=«]»",
    ],
    "reserved-word": ["let «default» = 1;", "ctx.«become»(a)", "#{ «in»: 1 }", "fn «match»() {}"],
    "invalid-literal": [
        "«1x»",
        "«0x»",
        "«1.5u8»",
        "«'ab'»",
        "«b'é'»",
        "«''»",
        "a.«1e3»",
        '"«\ud800»"',
    ],
    "invalid-escape": ['"«\\q» «\\x80» «\\u{d800}» «\\u» «\\$»"', "`«$»a`", 'b"«\\u{41}»"'],
    "number-out-of-range": ["«9223372036854775808»", "«-1u8»", "«128i8»", f"«{'9' * 5000}»"],
    "group-required": ["«a < b» == c", "«a as f64» as i64", "«a += b» += c"],
    "unsupported-syntax": [
        "let «mut» a = «&»b;",
        "fn f(a«: i64», b) «-> i64» {}",
        "struct S { «pub» a«: i64», b }",
        "let [«..», a] = b;",
        "match a { 1 «|» 2 => 3 }",
        "match a { 1«..=»2 => 3, b «@» 4«..»5 => 6 }",
        "«#[a]» let b = 1;",
        "impl S { «const A = 1;» }",
        "«pub(in a)» fn f() {}",
    ],
    "invalid-format": [
        'print!("«{}» «}» «{:z}» {«a.b»} {a:«99999»} «{»")',
        'print!("\\n«{1}»", a)',
        "print!(«a»)",
    ],
    "macro-arguments": ['print!("", «a», «b = 1»)', "«println!()»", "«assert_eq!(a)»"],
}


@pytest.mark.parametrize(
    ("code", "marked"),
    [(code, text) for code, texts in ERRORS.items() for text in texts],
    ids=lambda value: ascii(value)[:50],
)
def test_error(code, marked):
    marks = [found.start() - index for index, found in enumerate(re.finditer("[«»]", marked))]
    expected = [(code, start, end) for start, end in zip(marks[::2], marks[1::2], strict=True)]
    errors = parse_text(re.sub("[«»]", "", marked)).errors
    assert [(error.code, error.start, error.end) for error in errors] == expected


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("ctx.", "(Field ctx <missing>)"),
        ("let a = std::", "std::<missing>"),
        ("use std::", "(UseTree [std <missing>])"),
        ("f(a, ", "(Call f [a])"),
        ("ctx.send(ctx., 1);", "(MethodCall ctx send [(Field ctx <missing>) 1])"),
        ("if ctx. { a }", "(IfBranch (Field ctx <missing>) (Block a))"),
        ("if a {", "(IfBranch a (Block))"),
        ("let a = #{ b: ", "(FieldInit b (ErrorExpr))"),
        ("let a =", "(Let a (ErrorExpr))"),
        ("let", "(Let (ErrorPattern) (ErrorExpr))"),
        ("`${ctx.}`;", "(Field ctx <missing>)"),
        ("match a { E:: }", "(MatchArm E::<missing> (ErrorExpr))"),
        ('println!("{}", ctx.', "(Field ctx <missing>)"),
    ],
)
def test_a_half_typed_line_spoils_nothing_else(line, kept):
    parsed = parse_text(f"fn f(ctx) {{\n    {line}\n    let after = 1;\n}}\n\nfn g() {{}}\n")
    first, second = parsed.tree.statements
    assert kept in map(outline, n.walk(first))
    assert outline(first.body.statements[-1]) == "(Let after 1)"
    assert second.name.text == "g"
    assert len(parsed.errors) == 1


NESTS = [
    *("(@)", "[@]", "{@}", "!@", "|| @", "#{a:@}", "f(@)", "a[@]", "`${@}`", "a = @", "1..@"),
    *("if a {@}", "match a { _ => @ }", "return @", "dbg!(@)", "fn f() {@}", "a::<@ >"),
]


def nested(shape, depth):
    before, after = shape.split("@")
    return before * depth + "a" + after * depth


@pytest.mark.parametrize("shape", NESTS)
def test_nesting_is_limited(shape):
    assert parse_text(nested(shape, limits.MAX_NESTING - 1)).errors == []
    assert [error.code for error in parse_text(nested(shape, 3000)).errors] == ["nesting-too-deep"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("let " + "(" * 3000, "nesting-too-deep"),
        ("use " + "{" * 3000, "nesting-too-deep"),
        ("{" * 3000, "nesting-too-deep"),
        ("a" + "+a" * limits.MAX_TREE_DEPTH, "nesting-too-deep"),
        ("a" + "?" * limits.MAX_TREE_DEPTH, "nesting-too-deep"),
        (" " * (limits.MAX_SOURCE_LENGTH + 1), "source-too-large"),
        (f'const F = "{"a" * 100_000}";' + "print!(F);" * 1000, "source-too-large"),
        ("€ " * 2 * limits.MAX_ERRORS, "too-many-errors"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_limit(text, code):
    assert parse_text(text).errors[-1].code == code


@pytest.mark.parametrize("link", [" + a", ".f()", " else if a {}"])
def test_a_chain_is_not_nesting(link):
    assert parse_text("if a {}" + link * 5000).errors == []


@settings(derandomize=True, max_examples=600, deadline=None)
@given(any_text)
def test_any_text_gives_a_sound_tree(text):
    parsed = parse_text(text)
    assert misplaced_nodes(parsed.tree) == []
    assert all(0 <= error.start <= error.end <= len(text) for error in parsed.errors)
    assert all(error.message.isprintable() for error in parsed.errors)
    if not parsed.errors:
        assert not re.search("<missing>|ErrorExpr|ErrorPattern", outline(parsed.tree))
