"""The `replay` command, which runs a recording's turns again."""

import time
from collections.abc import Callable
from pathlib import Path

from runa_cli.errors import CommandError
from runa_cli.output import count
from runa_cli.terminal import one_line, printable
from runa_core import __version__
from runa_core.debug.expressions.display import show
from runa_core.debug.history.checking import labeller
from runa_core.debug.history.replaying import Replayed, Replayer
from runa_core.debug.jobs import Job
from runa_core.errors import ImageError
from runa_core.host.recordings import open_recording
from runa_core.image import Compiler, Sources, Turn, actor_compiler, describe_effect
from runa_core.image.turn.effects import Address
from runa_core.rune.source import BOM
from runa_core.store import SourceFolder
from runa_core.values.drafts import thaw
from runa_core.workspace.files import Files, name_of
from runa_core.workspace.host_stubs import HostStubs
from runa_core.workspace.manifest import read_manifest
from runa_core.workspace.project import find_project

MAX_SECONDS = 300
_SHOWN_EFFECTS = 10


def replay(file: Path, /, *, source: Path | None = None) -> int:
    """Run a recording's turns again, and print them. Nothing outside is called or changed.

    It exits with 1 at the first turn that ends differently.

    Parameters
    ----------
    file
        A recording, as `runa record` writes it.
    source
        A project, or its `source` folder, whose code runs in place of the recorded code.
    """
    try:
        target = open_recording(file)
    except ImageError as error:
        raise CommandError(error.message) from None
    recording, deadline = target.recording, time.monotonic() + MAX_SECONDS
    replayer = Replayer(target.image, _today(source, recording.turns) if source else None)
    label, skipped = labeller(recording.turns), 0
    for turn in recording.turns:
        result = _finish(replayer.replay(turn), deadline)
        print(one_line(_headline(turn)))
        if result.difference:
            print("  ends differently:", printable(result.difference).replace("\n", "\n    "))
            if source is None and recording.runa_version != __version__:
                print(one_line(f"  it was recorded by Runa {recording.runa_version}"))
            return 1
        skipped += bool(result.skipped)
        lines = [f"not replayed: {result.skipped}"] if result.skipped else _outcome(turn, label)
        for line in lines:
            print(one_line(f"  {line}"))
    left_out = f"; {skipped:,} could not be replayed" * bool(skipped)
    print(f"{count(len(recording.turns) - skipped, 'turn')} ended as recorded{left_out}")
    return 0


def _today(folder: Path, turns: list[Turn]) -> tuple[Sources, Compiler]:
    """Host functions are declared as recorded, or as the project has them now, and never called."""
    if not folder.is_dir():
        raise CommandError(f"--source must be a folder: {folder}")
    root = folder / "source" if (folder / "source").is_dir() else folder
    hosts = {host.name: host for turn in turns for host in turn.bundle.hosts}
    if manifest := find_project(root).manifest:
        files = Files()

        def read(path: Path) -> str | None:
            found = files.find(name_of(path))
            return found.text.removeprefix(BOM) if found else None

        stubs = HostStubs(read_manifest(manifest, files), read)
        hosts |= {host.name: host for host in stubs.modules if host.name not in stubs.open}
    return Sources(SourceFolder(root)), actor_compiler(hosts.values())


def _finish(job: Job[Replayed], deadline: float) -> Replayed:
    while time.monotonic() < deadline:
        try:
            next(job)
        except StopIteration as end:
            result: Replayed = end.value
            return result
    job.close()
    raise CommandError(f"the replay was given up after {MAX_SECONDS} seconds")


def _headline(turn: Turn) -> str:
    what = f"#{turn.message.id} {show(thaw(turn.message.value))}" if turn.message else turn.function
    return f"turn {turn.id}: {turn.label} ({turn.path}) {what}"


def _outcome(turn: Turn, label: Callable[[Address], str]) -> list[str]:
    if turn.outcome != "committed":
        return [f"fails: {turn.error}" if turn.error else "had not ended"]
    more = len(turn.effects) - _SHOWN_EFFECTS
    effects = [describe_effect(effect, label) for effect in turn.effects[:_SHOWN_EFFECTS]]
    return [*effects, f"and {more:,} more effects"] if more > 0 else effects
