"""The `dead-letters` command, which lists and resends the messages that nobody handled."""

import sys
from typing import Annotated

from cyclopts import Parameter

from runa_cli.connection import Address, Json, call, connected
from runa_cli.errors import CommandError
from runa_cli.output import count, json_text, local_time, report, table
from runa_core.ops.actors import DeadLetter, ListDeadLetters, ResendDeadLetter


async def dead_letters(
    *,
    resend: Annotated[str | None, Parameter(help="Queue the one with this id again.")] = None,
    to: Annotated[str | None, Parameter(help="Resend it to this actor instead.")] = None,
    address: Address = None,
    json: Json = False,
) -> None:
    """List the messages that nobody handled, oldest first, or resend one."""
    if resend is not None:
        report(await call(address, ResendDeadLetter(resend, to)), None, as_json=json)
        return
    if to is not None:
        raise CommandError("--to needs --resend ID")
    letters: list[DeadLetter] = []
    async with connected(address) as client:
        page = await client.call(ListDeadLetters())
        while page.letters:
            letters += page.letters
            page = await client.call(ListDeadLetters(offset=len(letters)))
    report(letters, None if json else _table(letters), as_json=json)
    if page.dropped:
        print(f"({count(page.dropped, 'older one')} went to make room)", file=sys.stderr)


def _table(letters: list[DeadLetter]) -> str:
    rows = [
        (each.message_id, local_time(each.time), each.name or each.to, each.reason,
         json_text(each.message))
        for each in letters
    ]  # fmt: skip
    return table(("ID", "TIME", "TO", "REASON", "MESSAGE"), rows) if rows else "no dead letters"
