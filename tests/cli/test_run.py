"""`runa run`, as a real process."""

import subprocess
import sys

import pytest


def run(folder, files, *arguments):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    command = [sys.executable, "-m", "runa_cli", "run", *(arguments or [next(iter(files))])]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    ("files", "printed"),
    [
        ({"a.rn": 'println!("top"); pub fn main() { println!("main"); }'}, "top\n"),
        ({"a.rn": 'pub async fn main() { println!("main"); }'}, "main\n"),
        (
            {
                "my dir/é.rn": "\ufeffmod b;\r\nb::f();\r\n",
                "my dir/b.rn": 'pub fn f() { print!("é"); }',
            },
            "é",
        ),
    ],
)
def test_it_runs(tmp_path, files, printed):
    assert run(tmp_path, files) == (0, printed, "")


def test_a_run_time_error_shows_the_stack_and_keeps_the_output(tmp_path):
    script = 'fn share(n) {\n    10 / n\n}\nprintln!("before");\nshare(0);\n'
    assert run(tmp_path, {"a.rn": script}) == (
        2,
        "before\n",
        "error: division by zero\n"
        "  in share at a.rn:2:5\n"
        "  2 |     10 / n\n"
        "    |     ^^^^^^\n"
        "  in <script> at a.rn:5:1\n"
        "  5 | share(0);\n"
        "    | ^^^^^^^^\n",
    )


@pytest.mark.parametrize(
    ("content", "code", "fragments"),
    [
        ("let a = ;\nmissing();", 1, ["a.rn:1:9", "a.rn:2:1", "^"]),
        ("pub fn handle(ctx, msg) {}", 1, ["no `main`", "runa spawn"]),
        ("pub fn main(arguments) {}", 1, ["no arguments"]),
        ("é".encode("utf-16"), 1, ["a.rn: the file is not valid UTF-8", "UTF-16"]),
        ('pub fn main() { Err("no")?; }', 2, ['`main` returned Err("no")']),
        ("fn f() { f() } f()", 2, ["stack overflow", "(12000 times)"]),
        ("fn f() { g() } fn g() { f() } f()", 2, ["more calls"]),
        ('panic!("\\u{1b}[2J")', 2, ["panicked"]),
    ],
)
def test_it_fails_with_the_cause(tmp_path, content, code, fragments):
    actual, _, errors = run(tmp_path, {"a.rn": content})
    assert (actual, [fragment for fragment in fragments if fragment not in errors]) == (code, [])
    assert "Traceback" not in errors and "\x1b" not in errors and len(errors) < 4000


def test_a_missing_file_is_named(tmp_path):
    assert run(tmp_path, {}, "gone.rn") == (1, "", "error: gone.rn: there is no such file\n")


def test_host_functions_are_called(tmp_path):
    host = (
        "from runa_core.host import expose\n"
        "@expose\ndef add(a, b): return a + b\n"
        "@expose\nasync def later(): return [1]\n"
    )
    script = "dbg!(tools::add(1, 2), tools::later().await); tools::add(1, ())"
    code, printed, errors = run(
        tmp_path, {"a.rn": script, "tools.py": host}, "a.rn", "--host", "tools.py"
    )
    assert (code, printed) == (2, "3\n[1]\n")
    assert "`tools::add` failed: TypeError" in errors
