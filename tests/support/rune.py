"""Compiling and running Rune in the test's own process."""

from runa_core.rune.compiler import compile_unit
from runa_core.rune.source import SourceFile
from runa_core.rune.std import std_library
from runa_core.rune.vm.invocation import UNLIMITED, Invocation, Outcome
from runa_core.rune.vm.running import call_to_end


class Output:
    def __init__(self):
        self.parts = []
        self.write = self.parts.append

    @property
    def text(self):
        return "".join(self.parts)


def compiled(text, optimize=True, name="test.rn", load_module=None):
    return compile_unit(SourceFile(name, text), std_library(), load_module, optimize)


def started(unit, function=None):
    """An invocation of a function, or else of the entry; what it prints is in `host.text`."""
    return Invocation(
        call_to_end, (unit.function(function) if function else unit.entry(),), Output()
    )


def finished(unit, budget=UNLIMITED, function=None):
    invocation = started(unit, function)
    while invocation.run(budget) is Outcome.PREEMPTED:
        pass
    assert invocation.finished
    return invocation


def text_at(location):
    return location.function.source.text[location.start : location.end]
