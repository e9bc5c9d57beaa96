"""Rune programs beside the reference `rune`, and two of them beside plain Python."""

import statistics
import subprocess
import tempfile
import time
from functools import cache, partial
from pathlib import Path

from benchmarks.harness import Ratio, best_times
from conformance.reference import find_reference
from runa_core.image.schedule.scheduler import RUNNING_BUDGET
from runa_core.rune.compiler import compile_unit
from runa_core.rune.source import SourceFile
from runa_core.rune.std import std_library
from runa_core.rune.vm.invocation import Invocation, Outcome
from runa_core.rune.vm.running import call_to_end, tune_collector

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.rn"))

INTEGER_LOOP = """
let sum = 0;
let i = 0;
while i < 3000000 { sum += i % 7; i += 1; }
println!("{sum}");
"""


class Output:
    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> None:
        self.text += text


def run_in_runa(text: str) -> str:
    """Compile and run, preempted as in a running image."""
    unit = compile_unit(SourceFile("benchmark.rn", text), std_library())
    output = Output()
    invocation = Invocation(call_to_end, (unit.entry(),), output)
    while invocation.run(RUNNING_BUDGET) is Outcome.PREEMPTED:
        pass
    if invocation.error:
        raise invocation.error
    return output.text


@cache
def reference_command() -> Path:
    return find_reference().command


def run_in_reference(program: Path) -> str:
    command = [reference_command(), "run", program.name]
    return subprocess.run(
        command, cwd=program.parent, capture_output=True, text=True, check=True
    ).stdout


def python_fib(n: int) -> int:
    return n if n < 2 else python_fib(n - 1) + python_fib(n - 2)


def python_loop() -> int:
    total = i = 0
    while i < 3000000:
        total += i % 7
        i += 1
    return total


def beside_python() -> list[Ratio]:
    pairs = [
        ("recursive fib", PROGRAMS[0].with_name("calls.rn").read_text(), partial(python_fib, 30)),
        ("an integer loop", INTEGER_LOOP, python_loop),
    ]
    ratios = []
    for work, text, in_python in pairs:
        assert run_in_runa(text) == f"{in_python()}\n"
        ours, theirs = best_times(partial(run_in_runa, text), in_python)
        ratios.append(Ratio(work, "plain Python", ours, theirs, 5))
    return ratios


def beside_reference(programs: list[Path]) -> list[Ratio]:
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder, "empty.rn")
        empty.write_text("()")
        for program in programs:
            ours = partial(run_in_runa, program.read_text())
            theirs = partial(run_in_reference, program)
            assert ours() == theirs(), f"{program.name} prints something else in the reference"
            start_up = partial(run_in_reference, empty)
            times = best_times(ours, theirs, start_up, rounds=9, clock=time.perf_counter)
            work = program.stem.replace("_", " ")
            ratios.append(Ratio(work, "the reference `rune`", times[0], times[1] - times[2], 2.5))
    ours_mean = statistics.geometric_mean(ratio.ours for ratio in ratios)
    theirs_mean = statistics.geometric_mean(ratio.theirs for ratio in ratios)
    work = f"geometric mean of those {len(ratios)}"
    return [*ratios, Ratio(work, "the reference `rune`", ours_mean, theirs_mean, 1.25)]


def measure() -> list[Ratio]:
    tune_collector()
    return beside_reference(PROGRAMS) + beside_python()
