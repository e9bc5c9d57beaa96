"""`python -m benchmarks.raft_mistakes [NAME...]`: how many runs find each known mistake in Raft.

Each is planted alone, in a copy of the example. It takes minutes, so it is no part of `make bench`.
"""

import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from runa_core.suite.finding import find_tests
from runa_core.suite.project import Options
from runa_core.suite.running import Runner

SOURCES = Path(__file__).parents[1] / "examples" / "source"
TEST = "raft/tests.rn::its_promises_outlast_faults_and_short_lived_leaders"
MOST_RUNS = 1_000

NODE, LOG = "raft/node.rn", "lib/raft/log.rn"
MISTAKES = {
    "voting-twice": [(NODE, "if is_free && ", "if (is_free || true) && ")],
    "longest-log-wins": [
        (
            LOG,
            "(self.last_term(), self.last_index()) > (last_term, last_index)",
            "self.last_index() > last_index",
        )
    ],
    "late-packet-cuts-the-log": [(LOG, "if !self.has(index, entry.term) {", "if true {")],
    # A new leader's own entry hides this one, unless it can be left out of a packet.
    "committing-an-older-term": [
        (NODE, "if self.log.term_at(index) == self.term {", "if true {"),
        (NODE, "ENTRIES_IN_A_PACKET = 32", "ENTRIES_IN_A_PACKET = 1"),
    ],
}


def search(name: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        sources = shutil.copytree(SOURCES, Path(scratch, "source"))
        for path, right, wrong in MISTAKES[name]:
            text = (sources / path).read_text("utf-8")
            assert text.count(right) == 1, f"{path} no longer has `{right}`"
            (sources / path).write_text(text.replace(right, wrong), "utf-8")
        (test,) = find_tests([sources / TEST]).tests
        with closing(Runner(Options(explore=MOST_RUNS))) as runner:
            result = runner.run(test)
    problem = result.verdict.problem
    outcome = problem.message.partition("\n")[0] if problem else "not found"
    return f"| {name} | {result.runs:,} | {result.seconds:.0f} s | {outcome} |"


if __name__ == "__main__":
    print("| mistake | runs | with shrinking | failure |\n| --- | --- | --- | --- |")
    for each in sys.argv[1:] or MISTAKES:
        print(search(each), flush=True)
