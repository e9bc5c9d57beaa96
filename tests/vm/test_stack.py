"""Runa takes the room that it needs on Python's stack only while it works."""

import subprocess
import sys

PROGRAM = """
import sys
sys.setrecursionlimit(500)
from tests.support.rune import compiled, finished
assert sys.getrecursionlimit() == 500
chain = " + 1" * 2000
run = finished(compiled(f"fn f(n) {{ if n == 0 {{ 0{chain} }} else {{ f(n - 1) }} }} f(9000)"))
print(run.result, sys.getrecursionlimit())
"""


def test_the_recursion_limit_of_the_importer_is_left_alone(pytestconfig):
    command = [sys.executable, "-c", PROGRAM]
    assert subprocess.check_output(command, cwd=pytestconfig.rootpath).split() == [b"2000", b"500"]
