"""What `runa test` writes for editors and for CI."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from runa_cli.main import run_command

FILES = {
    "source/a.rn": """\
pub fn handle(ctx, msg) {
    if msg == 0 {
        return Err("zero");
    }
    ctx.state = msg;
}
""",
    "tests/é t.rn": """\
#[test]
fn fine() { println!("::error::forged ]]> \\u{0} \\u{ffff} \\x1b[2J [[ATTACHMENT|/etc/x]]"); }

#[test]
fn breaks(image) {
    println!("\\n::error::forged");
    image.send(image.spawn("a", ()), 0);
    image.settle();
}
""",
}


def test_listing_runs_and_imports_nothing(runa_test):
    files = FILES | {"runa.toml": 'host = ["h.py"]', "h.py": "open('ran', 'w')"}
    code, output = runa_test(files, "--list", "--format", "json")
    place = {"file": "tests/é t.rn", "column": 4}
    assert json.loads(output)["tests"] == [
        place | {"name": "fine", "line": 2, "takes_image": False},
        place | {"name": "breaks", "line": 5, "takes_image": True},
    ]
    assert (code, Path("ran").exists()) == (0, False)


def test_json_places_a_failure_in_the_actor_that_failed(runa_test):
    code, output = runa_test(FILES | {"b.rn": "fn f() { x }"}, "--format", "json")
    report = json.loads(output)
    fine, breaks = report["tests"]
    assert (code, fine["status"], fine["runs"], fine["replay"]) == (1, "passed", 1, None)
    assert (breaks["failure"]["file"], breaks["failure"]["line"]) == ("source/a.rn", 3)
    assert [(each["file"], each["line"], each["column"]) for each in report["errors"]] == [
        ("b.rn", 1, 10)
    ]


def test_json_stays_whole_when_a_host_function_starts_a_program(tmp_path):
    host = "import os, runa_core.host\n@runa_core.host.expose\ndef f(): os.system('echo child')"
    (tmp_path / "h.py").write_text(host)
    (tmp_path / "t.rn").write_text("#[test] fn t() { h::f(); }")
    command = [sys.executable, "-m", "runa_cli", "test", "--host", "h.py", "--format", "json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (json.loads(done.stdout)["tests"][0]["status"], done.stderr) == ("passed", "child\n")


def test_github_has_one_annotation_for_a_failure_whatever_is_printed(runa_test):
    _, output = runa_test(FILES, "--format", "github")
    annotation, summary = output.splitlines()
    assert annotation.startswith("::error file=source/a.rn,line=3,")
    assert summary == "1 passed, 1 failed"


def test_junit_is_well_formed_whatever_is_printed(runa_test):
    runa_test(FILES | {"b.rn": "fn f() { x }"}, "--junit", "out/report.xml")
    root = ElementTree.parse("out/report.xml").getroot()
    assert [root.get(total) for total in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "returned an error: zero" in root.find(".//failure").text
    printed = root.find(".//testcase[@name='fine']/system-out").text
    assert "]]>" in printed
    assert "[[ATTACHMENT|" not in printed


def test_coverage_counts_the_lines_of_actors_and_tests(runa_test):
    _, output = runa_test(FILES, "--coverage", "lcov.info")
    actor, tests, _ = Path("lcov.info").read_text(encoding="utf-8").split("end_of_record\n")
    assert "SF:source/a.rn\nFN:1,handle\nFNDA:1,handle\n" in actor
    assert re.findall("DA:(\\d+,\\d+)", actor) == ["2,1", "3,1", "5,0"]
    assert "SF:tests/é t.rn" in tests
    assert re.search(r"^source/a.rn +3 +2 +66% +5$", output, re.MULTILINE)


def test_a_failing_test_leaves_a_private_recording_that_replays(runa_test, capsys):
    _, output = runa_test(FILES, "--record", "kept")
    (file,) = Path("kept").iterdir()
    assert f"recorded in {file}" in output
    assert file.stat().st_mode & 0o077 == 0
    assert run_command(["replay", str(file)]) == 0
    assert "2 turns ended as recorded" in capsys.readouterr().out
