"""`runa run`: a Rune script, with no image."""

import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from runa_cli.errors import CommandError
from runa_cli.options import HostModules
from runa_core.rune.compiler import CompileError, compile_unit
from runa_core.rune.failure import render_failure
from runa_core.rune.source import SourceDecodeError, SourceFile
from runa_core.rune.std import std_library
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.invocation import Invocation
from runa_core.rune.vm.library import Library
from runa_core.rune.vm.running import call_to_end, tune_collector
from runa_core.rune.vm.values import Err, Function
from runa_core.rune.vm.world import Sleepers
from runa_core.workspace.files import Files, relative_folder
from runa_core.workspace.project import find_project

COMPILE_ERROR = 1
RUN_TIME_ERROR = 2
_LONGEST_NAP_SECONDS = 3600


class _Terminal:
    """A script's world: standard output, the system's clock and its randomness."""

    def __init__(self) -> None:
        self._sleepers = Sleepers(self.now)
        self.sleep_until = self._sleepers.sleep_until

    def write(self, text: str) -> None:
        sys.stdout.write(text)

    def seed(self) -> int:
        return int.from_bytes(os.urandom(8))

    def now(self) -> int:
        return time.monotonic_ns()

    def wait(self) -> None:
        """Pass the time until the script has something to do."""
        if (due := self._sleepers.take_next()) is not None:
            sys.stdout.flush()
            time.sleep(min(max(due - self.now(), 0) / 1e9, _LONGEST_NAP_SECONDS))


def run(file: Path, /, *, host: HostModules = ()) -> int:
    """Run a file's top-level statements, or else its `main`.

    Exits 1 on a compile error, and 2 on a run-time error or when the result is an `Err`.

    Parameters
    ----------
    file
        The script.
    """
    project = find_project(file)
    source_root = relative_folder(project.source_root)
    script = _read_script(file)
    library = _library(file, host) if host or project.manifest else std_library()
    try:
        unit = compile_unit(script, library, _read, source_root=source_root)
    except CompileError as error:
        print(error, file=sys.stderr)
        return COMPILE_ERROR
    entry = unit.entry()
    if entry is None:
        hint = (
            "it is an actor: use `runa serve` and `runa spawn`" if unit.function("handle") else None
        )
        raise CommandError(f"{file} has no top-level statements and no `main`", hint=hint)
    if entry.arity:
        raise CommandError(f"`main` in {file} must take no arguments")
    tune_collector()
    terminal = _Terminal()
    invocation = Invocation(_finish, (entry,), terminal)
    while not invocation.finished:
        terminal.wait()
        invocation.run()
    sys.stdout.flush()
    if invocation.error:
        if isinstance(invocation.error.__cause__, BrokenPipeError):
            raise invocation.error.__cause__
        print(render_failure(invocation.error.message, invocation.frames()), file=sys.stderr)
    elif invocation.result:
        print(render_failure(invocation.result, ()), file=sys.stderr)
    return RUN_TIME_ERROR if invocation.error or invocation.result else 0


def _finish(entry: Function) -> str | None:
    """What to say of the result, if it is a failure."""
    result = call_to_end(entry)
    return f"`{entry.name}` returned {debug(result)}" if type(result) is Err else None


def _read(name: str) -> SourceFile | None:
    found = Files().read(str(Path(name).absolute()))
    return found and SourceFile(name, found.text)


def _read_script(file: Path) -> SourceFile:
    try:
        source = _read(file.as_posix())
    except SourceDecodeError as error:
        raise CommandError(f"{file}: {error}") from None
    except OSError as error:
        raise CommandError(f"{file}: {error.strerror}") from None
    if source is None:
        raise CommandError(f"{file}: there is no such file")
    return source


def _library(file: Path, host_modules: Sequence[str]) -> Library:
    from runa_core.host.direct import direct_library
    from runa_core.host.project import project_hosts
    from runa_core.ops.errors import OpError

    try:
        return direct_library(project_hosts(file, host_modules))
    except OpError as error:
        raise CommandError(error.message) from None
