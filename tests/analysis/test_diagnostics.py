"""Each case has the one diagnostic that it marks, and no other."""

import pytest

from runa_core.rune.analysis import analyze
from runa_core.rune.diagnostics import Code
from runa_core.rune.source import SourceFile
from runa_core.rune.vm.library import Module
from tests.support.marked import LIBRARY, analyzed, applied, unmark

ERRORS = {
    Code.UNKNOWN_NAME: [
        "«missing»",
        "{ let _a = 1; } «_a»",
        "let _a = «_a»;",
        "if let Some(_a) = None {} else { «_a» }",
        "std::«nothing»::x",
        "use std::«nothing»; nothing::x",
        "::«local»::f()",
        "fn f() {} mod m { pub fn g() { «f»() } }",
        "{ fn f() {} } «f»()",
        "struct S; impl S { fn a(self) {} pub fn b() { «a»() } }",
        "enum E { A } E::«B»",
        "impl «Nothing» { fn f() { Self } }",
        'format!("{«absent»}")',
        "[].iter().collect::<«Bag»>()",
        "mod m { fn hidden() {} } use m::*; «hidden»()",
    ],
    Code.UNKNOWN_MACRO: ["«vec»!(1)"],
    Code.AMBIGUOUS_NAME: [
        "mod a { pub fn f() {} } mod b { pub fn f() {} } use a::*; use b::*; «f»()"
    ],
    Code.PRIVATE_ITEM: [
        "mod m { fn f() {} } m::«f»()",
        "mod m { struct T(a); } m::«T»(1)",
        "mod a { mod b { pub fn f() {} } } a::«b»::f()",
        "mod a { pub mod b { pub(super) fn f() {} } } a::b::«f»()",
        "mod m { pub struct S; impl S { fn new() {} } } m::S::«new»()",
        "mod m { use std::iter::once; } m::«once»(1)",
    ],
    Code.BAD_PATH: ["«super»::f()", "mod m {} m::«crate»::f()", "mod m { use «super»; }"],
    Code.IMPORT_CYCLE: [
        "mod a { pub use crate::b::x; } mod b { pub use crate::a::«x»; }",
        "use b as a; use «a» as b;",
    ],
    Code.DUPLICATE_ITEM: [
        "fn f() {} fn «f»() {}",
        "struct S; const «S» = 1;",
        "enum E { A, «A» }",
        "struct S; impl S { fn f() {} } impl S { fn «f»() {} }",
        "use std::iter::once; fn «once»() {}",
    ],
    Code.DUPLICATE_FIELD: ["pub struct S { a, «a» }", "#{ a: 1, «a»: 2 }"],
    Code.WRONG_KIND: [
        "«std::iter»",
        "struct S { a } «S»(1)",
        "const C = 1; «C»()",
        "«std::ops::RangeFull»()",
        "fn f() {} 1 is «f»",
        "1 as «String»",
        "enum E { A { x } } «E::A»",
        "match 1 { «Option::Some» => 1 }",
        "struct T(a); «T» { a: 1 }",
    ],
    Code.OUTER_VARIABLE: ["let a = 1; fn f() { «a» }", "let a = 1; const { «a» }"],
    Code.MOVED_VARIABLE: ["let a = 1; let _f = move || a; «a»"],
    Code.MISPLACED_SELF: [
        "pub fn f(«self») {}",
        "pub fn f() { «self» }",
        "«Self»::new()",
        "struct S; impl S { pub fn f(a, «self») {} }",
    ],
    Code.BAD_ATTRIBUTE: [
        "«#[inline]» pub fn f() {}",
        "«#[test]» pub struct S;",
        "pub fn f() { «#[test]» pub fn g() {} }",
    ],
    Code.ARGUMENT_COUNT: [
        "«Some(1, 2)»",
        "match 1 { «Some(_, _)» => 1 }",
    ],
    Code.UNKNOWN_FIELD: ["struct S { size } S { «siez»: 1 }"],
    Code.MISSING_FIELD: [
        "struct S { a, b } «S» { a: 1 }",
        "struct S { a } match 1 { «S» {} => 1 }",
    ],
    Code.BAD_ASSIGNMENT: ["«1» = 2;", "fn f() {} «f()» += 2;", "const C = 1; «C» = 2;"],
    Code.AWAIT_OUTSIDE_ASYNC: [
        "pub fn f(a) { a.«await» }",
        "pub async fn f(a) { || a.«await» }",
        "pub fn f(a) { «select» { _ = a => 1 } }",
    ],
    Code.MISPLACED_YIELD: ["«yield 1»"],
    Code.MISPLACED_JUMP: [
        "«break»",
        "loop { let _f = || { «continue» }; }",
        "for _ in [] { «break 1» }",
        "'a: { «continue 'a» }",
    ],
    Code.UNKNOWN_LABEL: ["'a: loop {} loop { break «'a» }"],
    Code.DUPLICATE_DEFAULT: ["select { default => 1, «default => 2» }"],
    Code.NOT_CONSTANT: [
        "fn f() {} pub const C = «f»();",
        'pub const C = "a".«len»();',
        "pub const C = «|| 1»;",
        'pub const fn f() { «println»!("") }',
        "pub const C = { «return 1» };",
    ],
    Code.CONSTANT_CYCLE: ["pub const «A» = A + 1;", "const «A» = f(); const fn f() { A }"],
    Code.MODULE_NOT_FOUND: ["mod «absent»; absent::f()"],
    Code.MISPLACED_MODULE: ["pub fn f() { mod «m»; }"],
}

WARNINGS = {
    Code.CALL_WILL_FAIL: ["fn f(a) {} «f()»", "struct S; impl S { fn m(self) {} } «S::m()»"],
    Code.UNUSED_ITEM: ["fn «f»() { f() }", "struct «S»;", "const «C» = 1;", "fn «a»() {} |a| a"],
    Code.UNUSED_IMPORT: ["use «std::iter::once»;", "use std::{«iter::*»};"],
    Code.UNUSED_VALUE: ["«1»; 2", "const C = 1; «C»;"],
    Code.UNUSED_VARIABLE: ["let «a» = 1;", "let «a» = 1; let a = 2; a", "for «i» in [] {}"],
    Code.UNREACHABLE_CODE: [
        "return; «dbg(1); dbg(2)»",
        "if true { return } else { return } «1»",
        "loop { continue; «dbg(1);» }",
    ],
    Code.PATTERN_MIGHT_PANIC: ["let «Some(_)» = None;", "for «[_]» in [] {}"],
    Code.PLAIN_TEMPLATE: ["«`a`»"],
    Code.NEEDLESS_PARENTHESES: ["struct T(); T«()»"],
    Code.NEEDLESS_SEMICOLON: ["if true {}«;» 1", "pub fn f() {}«;»"],
}

CLEAN = [
    "let v = Some(1); if let Some(v) = v { v }",
    "fn main() {} fn _spare() {} #[test] fn t() {}",
    "f(); fn f() { g(); fn g() {} }",
    "use std::iter::{self, once as one}; iter::empty(); one(1)",
    "struct S; impl S { fn a() {} pub fn b() { a() } }",
    "enum E { A(x) } impl E { fn f(self) { if let A(_) = self {} } }",
    "pub fn f() { struct S; mod m { impl super::S { fn go(self) {} } } S.go() }",
    "use std::ops::*; match 1 { RangeTo { end } => end, RangeFull => 0 }",
    "use json; json::to_string(1)",
    "enum E { A, B(x) } use E::*; match A { A => 1, B(..) => 2 }",
    "fn f() {} mod m { use super::*; pub fn g() { f() } } m::g()",
    "mod a { pub use crate::b::*; pub fn f() {} } mod b { pub use crate::a::*; } b::f()",
    "mod a { pub mod b { pub(super) fn f() {} } pub fn g() { b::f() } } a::g()",
    "struct S; S::late(); pub fn f() { impl S { pub fn late() {} } }",
    "struct S { a } impl S { fn new() { Self { a: 1 } } } use S::new; new()",
    "const fn fib(n) { if n < 2 { n } else { fib(n - 1) } } const A = fib(3); A",
    "let a = [1]; a[0] += 1; a.0 = 2; a.b.c = 3;",
    "let a = 'b: { if true { break 'b 1; } 2 }; while true { break a; }",
    "for (key, value) in #{} { dbg!(key, value); }",
    'use std::fmt::format; format!(""); std::io::println!("")',
    "pub fn f(a) { async { a.await } } async { 1 }.await",
    "pub fn f(a) { match a { 1 => return } 2 }",
    "pub fn f(a) { if a { 1 } else { 2 }; }",
]

FIXES = [
    ("let count = 1; cuont", "let count = 1; count"),
    ("std::iter::onse(1)", "std::iter::once(1)"),
    ('prinltn!("")', 'println!("")'),
    ("'outer: loop { break 'outr; }", "'outer: loop { break 'outer; }"),
    (
        "/// Docs.\r\npub fn f() { HashMap::new() }",
        "use std::collections::HashMap;\r\n\r\n/// Docs.\r\npub fn f() { HashMap::new() }",
    ),
    (
        "use std::iter;\niter::once(HashSet::new())",
        "use std::iter;\nuse std::collections::HashSet;\niter::once(HashSet::new())",
    ),
    (
        "pub fn far() {} mod m { pub fn g() { far() } }",
        "pub fn far() {} mod m { use crate::far; pub fn g() { far() } }",
    ),
    ("let a = 1;", "let _a = 1;"),
    ("if let #{ a } = () {}", "if let #{ a: _ } = () {}"),
    ("pub fn f(a) { a.await }", "pub async fn f(a) { a.await }"),
    ("|a| a.await", "async |a| a.await"),
]


def cases(table):
    return [(code, marked) for code, snippets in table.items() for marked in snippets]


@pytest.mark.parametrize(("code", "marked"), cases(ERRORS))
def test_error(code, marked):
    text, spans, _ = unmark(marked)
    assert [(found.code, found.span) for found in analyzed(text).errors] == [(code, *spans)]


@pytest.mark.parametrize(("code", "marked"), cases(WARNINGS))
def test_warning(code, marked):
    text, spans, _ = unmark(marked)
    analysis = analyzed(text)
    assert [(found.code, found.span) for found in analysis.diagnostics] == [(code, *spans)]
    assert not analysis.errors


@pytest.mark.parametrize("text", CLEAN)
def test_clean(text):
    assert analyzed(text).diagnostics == []


@pytest.mark.parametrize(("before", "after"), FIXES)
def test_the_first_fix_leaves_clean_code(before, after):
    [found] = analyzed(before).diagnostics
    assert applied(before, found.fixes[0].edits) == after
    assert analyzed(after).diagnostics == []


def test_one_run_reports_syntax_and_name_errors_in_order():
    text = "pub fn a() { one }\npub fn b() { let = 1; }\npub fn c() { two }"
    errors = analyzed(text).errors
    assert [found.source.line_of(found.span.start) for found in errors] == [0, 1, 2]


def test_a_module_file_holds_only_items():
    [found] = analyzed("mod m;", {"m.rn": "dbg(1);"}).errors
    assert (found.code, found.source.name) == (Code.MISPLACED_STATEMENT, "m.rn")


def test_a_deprecated_function_says_what_to_use():
    module = Module("old", "")
    module.function(lambda: None, "way", "")
    module.members["way"].deprecated = "use `new::way`"
    [found] = analyze(SourceFile("a", "old::way()"), LIBRARY.extended([module])).diagnostics
    assert found.code == Code.DEPRECATED
    assert found.message == "`old::way` is deprecated: use `new::way`"


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("hash(1)", "import it with `use std::ops::hash;`"),
        ("hash::Hasher", "import it with `use std::hash;`"),
        ("1 is iter", "in this scope"),
        ("fn tota() {} mod totel {} total()", "did you mean `tota`?"),
        ("fn tota() {} mod totel {} total::f()", "did you mean `totel`?"),
    ],
)
def test_a_hint_fits_how_the_name_is_used(text, hint):
    [found] = analyzed(text).errors
    assert found.message.endswith(hint)


@pytest.mark.parametrize("around", ["pub fn f(a) { CODE }", "let a = 1; || { CODE };"])
def test_a_function_too_large_to_compile_is_refused(around):
    [found] = analyzed(around.replace("CODE", "a?;" * 41_000)).errors
    assert found.code == Code.FUNCTION_TOO_LARGE


def test_a_long_table_or_many_functions_are_not():
    functions = "".join(f"pub fn f{n}(a) {{ {'a?;' * 21_000} }}" for n in range(2))
    assert analyzed(f"{functions} [{'1,' * 130_000}]").errors == []
