"""The `profile` command, which shows the lines that an image's instructions are spent on."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from runa_cli.connection import Address, call
from runa_cli.errors import CommandError
from runa_cli.output import count, table
from runa_cli.terminal import one_line
from runa_core import __version__
from runa_core.files import replacing
from runa_core.ops.load import GetProfile, Profile

_SHOWN_LINES = 10


async def profile(
    ref: str | None = None,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    address: Address = None,
) -> None:
    """Print the Rune lines that ran the most instructions in the latest turns.

    Parameters
    ----------
    ref
        One actor's reference or name; by default, all actors.
    output
        A file for the instructions by stack, which speedscope shows as a flame graph.
    """
    found = await call(address, GetProfile(ref))
    if not found.stacks:
        problem = "the journal has no turn to profile"
        raise CommandError(problem, hint="let the actors handle some messages first")
    if output is not None:
        try:
            with replacing(output) as stream:
                stream.write(json.dumps(_for_speedscope(found, ref or "all actors")).encode())
        except OSError as error:
            raise CommandError(one_line(f"cannot write {output}: {error.strerror}")) from None
    print(_summary(found))


def _for_speedscope(found: Profile, name: str) -> dict[str, object]:
    frames = [
        {"name": f"{each.function} ({each.file}:{each.line})", "file": each.file, "line": each.line}
        for each in found.lines
    ]
    weights = [stack.instructions for stack in found.stacks]
    sampled = {
        "type": "sampled",
        "name": f"instructions of {name}",
        "unit": "none",
        "startValue": 0,
        "endValue": sum(weights),
        "samples": [stack.lines for stack in found.stacks],
        "weights": weights,
    }
    return {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "exporter": f"runa@{__version__}",
        "shared": {"frames": frames},
        "profiles": [sampled],
    }


def _summary(found: Profile) -> str:
    own: Counter[int] = Counter()
    for stack in found.stacks:
        own[stack.lines[-1]] += stack.instructions
    total, rows = own.total(), []
    for number, instructions in own.most_common(_SHOWN_LINES):
        at = found.lines[number]
        rows.append((f"{instructions / total:.1%}", f"{at.file}:{at.line}", at.function))
    heading = f"{count(total, 'instruction')} in {count(found.turns, 'turn')}"
    if found.left_out:
        heading += f"; {found.left_out:,} more, in very long turns, are left out"
    return f"{heading}\n{table(('SHARE', 'LINE', 'FUNCTION'), rows)}"
