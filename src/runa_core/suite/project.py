"""A project whose tests can run: its host functions, its compiler, and the limits on a run."""

import time
from collections.abc import Sequence

from attrs import frozen

from runa_core.host.functions import HostCallError, HostFunctions
from runa_core.image import Behavior, HostCall, Sources, actor_compiler
from runa_core.suite.calls import TimedCalls
from runa_core.suite.sources import TestFiles
from runa_core.testing.coverage import Coverage
from runa_core.testing.run import DEFAULT_FUEL, Run, Subject
from runa_core.testing.search.trials import Trials

DEFAULT_TIMEOUT = 60.0
_FUEL_BETWEEN_LOOKS = 200_000
_HOST_CALL_FUEL = 2_000


@frozen
class Options:
    hosts: Sequence[str] = ()
    """Host modules, besides those of each project's `runa.toml`."""
    explore: int | None = None
    fuel: int = DEFAULT_FUEL
    seed: int = 0
    timeout: float = DEFAULT_TIMEOUT
    """The seconds that one run may take."""
    covers: bool = False
    records: bool = False


class Project:
    """Compiles each file once for all tests and runs."""

    def __init__(self, folder: str, functions: HostFunctions, options: Options) -> None:
        self.folder, self.functions, self.options = folder, functions, options
        self.files = TestFiles(folder)
        self._calls = TimedCalls(functions)
        self._sources, self._compiler = Sources(self.files), actor_compiler(functions.modules)
        self.coverage = Coverage(self.files.shown) if options.covers else None
        self.has_timed_out = False
        """Whether the last run did."""

    def close(self) -> None:
        self._calls.close()

    def compile(self, file: str) -> Behavior:
        """Raises `ImageError`, with diagnostics in files that `files.shown` names."""
        path = self.files.add(file)
        code = self._compiler.compile(self._sources.read(path), self._sources)
        if self.coverage:
            self.coverage.include(code.unit)
        return Behavior(path, code)

    def subject(self, file: str, test: str, seed: int) -> Subject:
        behavior = self.compile(file)
        return Subject(behavior, test, self._sources, self._compiler, seed, self.options.fuel)

    def trials(self, file: str, test: str, seed: int) -> Trials:
        return Trials(self.subject(file, test, seed), self._drive, self.files.shown, self.coverage)

    def _drive(self, run: Run) -> None:
        deadline, waits = time.monotonic() + self.options.timeout, run.image.parts.waits
        self.has_timed_out = False
        while not run.is_over:
            run.advance(_FUEL_BETWEEN_LOOKS)
            for call in waits.take_calls():
                self._answer(run, call, deadline)
            if time.monotonic() > deadline:
                self._time_out(run, "")

    def _answer(self, run: Run, call: HostCall, deadline: float) -> None:
        waits = run.image.parts.waits
        if self.has_timed_out:
            waits.drop(call.actor)
            return
        run.slicer.fuel += _HOST_CALL_FUEL
        self.files.forget()  # The function may write a source for the test to reload.
        try:
            value = self._calls.call(call.module, call.function, call.args, deadline)
        except HostCallError as error:
            waits.fail_call(call, str(error))
        except TimeoutError:
            self._time_out(run, f": {call.describe()} has not returned")
        else:
            waits.finish_call(call, value)

    def _time_out(self, run: Run, cause: str) -> None:
        if not (self.has_timed_out or run.is_over):
            self.has_timed_out = True
            run.interrupt(f"the test did not finish within {self.options.timeout:g} s{cause}")
