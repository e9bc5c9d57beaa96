import json
import os
from pathlib import Path

import pytest

from runa_cli.main import run_command
from tests.support.server import run_runa

ODD_NAME = "a b,50%é.rn"


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """`check(files, *arguments)` gives the exit code and the output."""
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        code = run_command(["check", *arguments])
        captured = capsys.readouterr()
        return code, captured.out + captured.err

    return run


@pytest.fixture
def found(check):
    def run(files, *arguments):
        items = json.loads(check(files, "--format", "json", *arguments)[1])["diagnostics"]
        return [(item["path"], item["code"]) for item in items]

    return run


def test_text_from_the_real_command(tmp_path):
    (tmp_path / "a.rn").write_text("let count = 1;\ncuont\n")
    done = run_runa("check", "a.rn", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "error[unknown-name]: cannot find `cuont` in this scope; did you mean `count`?",
        " --> a.rn:2:1",
        "2 | cuont",
        "  | ^^^^^",
        "",
        "checked 1 file: 1 error, 0 warnings",
    ]


def test_warnings_fail_only_when_denied(check):
    assert check({"a.rn": "let a = 1;"})[0] == 0
    assert check({}, "--deny-warnings")[0] == 1
    assert check({"a.rn": ""}, "--deny-warnings") == (0, "checked 1 file: 0 errors, 0 warnings\n")


def test_json_counts_utf16_units_and_hides_a_byte_order_mark(check):
    _, output = check(
        {"src/a.rn": '\ufeffdbg("😀", x)'}, "--format", "json", os.path.abspath("src")
    )
    assert json.loads(output)["diagnostics"] == [
        {
            "path": "src/a.rn",
            "range": {"start": {"line": 0, "character": 10}, "end": {"line": 0, "character": 11}},
            "severity": 1,
            "message": "cannot find `x` in this scope",
            "source": "runa",
            "code": "unknown-name",
        }
    ]


def test_github_annotations_keep_text_as_text(check):
    text = 'pub fn handle(ctx, _) {\r\nctx.switch("9%\\n::error::x") }'
    assert check({ODD_NAME: text}, "--format", "github")[1] == (
        "::warning file=a b%2C50%25é.rn,line=2,endLine=2,col=12,endColumn=28,title=unknown-source"
        "::a b,50%25é.rn:2: there is no source `9%25\\u{a}::error::x`\n"
        "checked 1 file: 0 errors, 1 warning\n"
    )


def test_sarif(check):
    log = json.loads(check({ODD_NAME: "pub fn f() {}\npub fn f() {"}, "--format", "sarif")[1])
    [run] = log["runs"]
    duplicate, unclosed = run["results"]
    assert log["version"] == "2.1.0"
    rule = run["tool"]["driver"]["rules"][unclosed["ruleIndex"]]
    assert (rule["id"], rule["shortDescription"]["text"]) == (
        unclosed["ruleId"],
        "Unclosed delimiter",
    )
    assert rule["fullDescription"] == rule["help"] == {"text": "A bracket that is never closed."}
    assert "`{{`" in unclosed["message"]["text"]
    assert (duplicate["level"], len(duplicate["relatedLocations"])) == ("error", 1)
    assert duplicate["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b%2C50%25%C3%A9.rn"},
        "region": {"startLine": 2, "startColumn": 8, "endLine": 2, "endColumn": 9},
    }


def test_a_bad_file_is_a_diagnostic_and_the_others_are_still_checked(found):
    files = {"latin.rn": b"\n// \xe9", "wide.rn": "1".encode("utf-16"), "z.rn": "x"}
    assert found(files, "absent.rn", ".") == [
        ("absent.rn", "unreadable-file"),
        ("latin.rn", "unreadable-file"),
        ("wide.rn", "unreadable-file"),
        ("z.rn", "unknown-name"),
    ]


def test_a_module_that_cannot_be_read_is_reported_where_it_is_named(found):
    files = {"a.rn": "mod m; mod d;", "m.rn": b"\xff", "d.rn/file": ""}
    assert found(files, "a.rn") == [("a.rn", "unreadable-file")] * 2


def test_finding_no_file_is_an_error(check):
    code, output = check({".hidden/a.rn": "", "notes.txt": ""})
    assert (code, output) == (1, "error: found no .rn file in .\n")


@pytest.mark.parametrize("paths", [["."], ["main.rn"], ["a/b.rn"], ["a/b.rn", "main.rn", "a.rn"]])
def test_a_module_is_checked_once_and_through_its_root(found, paths):
    files = {
        "main.rn": "mod a; fn top() {} a::b::f()",
        "a.rn": "pub mod b;",
        "a/b.rn": "pub fn f() { crate::top(); x }",
        "b.rn": "",
    }
    assert found(files, *paths) == [("a/b.rn", "unknown-name")]


def test_an_item_is_unused_only_if_no_root_uses_it(found):
    module = "pub(crate) fn used() {} pub(crate) fn spare() {}"
    files = {"a.rn": "mod m; m::used()", "b.rn": "mod m;", "m.rn": module}
    assert found(files) == [("m.rn", "unused-item")]


def test_files_that_name_each_other_are_checked(found):
    files = {"a.rn": "mod b; pub fn f() { x }", "b.rn": "mod a;"}
    assert ("a.rn", "unknown-name") in found(files)


def test_source_paths_start_at_the_source_folder(found):
    text = 'pub fn handle(ctx, _) { ctx.switch("a/x"); ctx.switch("x"); ctx.switch("a/../a/x") }'
    assert found({"source/a/x.rn": text}) == [("source/a/x.rn", "unknown-source")] * 2


def test_host_modules(found, check):
    files = {
        "a.rn": "checked_shop::price(1)",
        "checked_shop.py": "from runa_core.host import expose\n@expose\ndef price(item): ...",
    }
    assert found(files) == [("a.rn", "unknown-name")]
    assert found(files, "--host", "checked_shop.py") == []
    assert "no such file" in check({}, "--host", "absent.py")[1]
