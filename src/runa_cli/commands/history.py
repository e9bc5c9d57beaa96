"""The commands that ask a running image about its past: `failures`, `record` and `why`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from runa_cli.connection import Address, Json, Ref, call, connected
from runa_cli.errors import CommandError
from runa_cli.output import local_time, report, table
from runa_cli.terminal import one_line
from runa_core.errors import ImageError
from runa_core.ops.history import ExplainState, ListFailures
from runa_core.ops.saving import save_recording

_SHOWN_CHARACTERS = 100


async def failures(*, address: Address = None, json: Json = False) -> None:
    """List the failures that the image has kept, newest first.

    `runa record ID --output FILE` saves one, to be debugged anywhere.
    """
    kept = (await call(address, ListFailures())).failures
    rows = [
        (
            each.id, local_time(each.time), each.name or each.actor_ref,
            "failed" if each.still_failed else "moved on", each.location or "",
            each.error[:_SHOWN_CHARACTERS],
        )
        for each in kept
    ]  # fmt: skip
    text = table(("ID", "TIME", "ACTOR", "NOW", "PLACE", "ERROR"), rows) if rows else "no failures"
    report({"failures": kept}, text, as_json=json)


async def record(
    subject: Annotated[str, Parameter(name="REF|ID")],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    address: Address = None,
) -> None:
    """Save turns to a file that opens in the debugger on any machine. It holds real data.

    Parameters
    ----------
    subject
        An actor, for its recent turns; or the id of a failure or of a message.
    output
        The file to write, such as `bug.runa`.
    """
    async with connected(address) as client:
        try:
            size = await save_recording(client, subject, output)
        except ImageError as error:
            raise CommandError(error.message) from None
    print(one_line(f"wrote {output} ({size:,} bytes)"))


async def why(ref: Ref, path: str, /, *, address: Address = None, json: Json = False) -> None:
    """Name the turn, the line and the messages that last changed a part of an actor's state.

    Parameters
    ----------
    path
        Such as `totals.eur` or `items[0]`; `.` is the whole state.
    """
    explanation = await call(address, ExplainState(ref, path))
    report(explanation, "\n".join(map(one_line, explanation.lines())), as_json=json)
