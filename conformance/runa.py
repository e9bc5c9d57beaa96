"""Run a program in Runa, in this process."""

from conformance.reference import Ending, Run
from runa_core.rune.compiler import CompileError, compile_unit
from runa_core.rune.diagnostics import Code
from runa_core.rune.source import SourceFile
from runa_core.rune.std import std_library
from runa_core.rune.vm.invocation import Invocation, Outcome
from runa_core.rune.vm.running import call_to_end
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import Buffer

# Small enough that every program is preempted many times, as it would be in an image.
_BUDGET = 32
_MOST_SLICES = 200_000


class _Output:
    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> None:
        self.text += text


def sure_failures(text: str) -> list[str]:
    """The checker's warnings that a program is sure to fail."""
    checker, name = Checker(), "untitled:case"
    checker.files.buffers[name] = Buffer(name, text)
    codes = (Code.UNKNOWN_MEMBER, Code.CALL_WILL_FAIL)
    return [found.message for found in checker.diagnostics(name) if found.code in codes]


def run_in_runa(text: str, *, calls_main: bool = False) -> Run:
    try:
        unit = compile_unit(SourceFile("case.rn", text), std_library())
    except CompileError as error:
        return Run("", Ending.COMPILE_ERROR, str(error))
    except Exception as error:
        return Run("", Ending.CRASHED, repr(error))
    entry = unit.function("main") if calls_main else unit.script
    if entry is None:
        return Run("", Ending.FINISHED)

    output = _Output()
    invocation = Invocation(call_to_end, (entry,), output)
    for _ in range(_MOST_SLICES):
        if invocation.run(_BUDGET) is not Outcome.PREEMPTED:
            break
    if not invocation.finished:
        invocation.cancel()
        return Run(output.text, Ending.CRASHED, "it did not end")
    if invocation.error is None:
        return Run(output.text, Ending.FINISHED)
    message = invocation.error.message
    crashed = message.startswith("internal error")
    return Run(output.text, Ending.CRASHED if crashed else Ending.RUNTIME_ERROR, message)
