"""The `logs` command, which prints and follows what actors log."""

import re
import sys
from datetime import UTC, datetime, timedelta
from typing import Annotated, get_args

from attrs import evolve
from cyclopts import Parameter

from runa_cli.connection import Address, Json, connected
from runa_cli.errors import CommandError
from runa_cli.output import json_text, local_time
from runa_cli.terminal import one_line
from runa_core.errors import quote
from runa_core.ops.actors import LogLevel
from runa_core.ops.client import Client
from runa_core.ops.events import GetLogs, LogEntry, Logged, Subscribe

_PAGE = 1000
_LEVELS = get_args(LogLevel)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


async def logs(
    *ref: str,
    follow: Annotated[bool, Parameter(alias="-f")] = False,
    lines: Annotated[int | None, Parameter(alias="-n")] = None,
    since: str | None = None,
    level: LogLevel = "trace",
    address: Address = None,
    json: Json = False,
) -> None:
    """Print the logs of some actors, or of all. Those of removed actors are kept too.

    Parameters
    ----------
    ref
        References or names.
    follow
        Go on printing new entries until interrupted.
    lines
        How many of the latest entries to print: 1,000, or with --since all.
    since
        An age such as 90s, 10m, 2h or 1d, or a date or time such as 2026-05-01T14:30.
    level
        The lowest level to print.
    """
    actors = list(ref) or None
    wanted = GetLogs(actors, since=None if since is None else _moment(since), level=level)
    if lines is None:
        lines = _PAGE if since is None else sys.maxsize
    async with connected(address) as client:
        # Subscribing first leaves no gap; sequence numbers weed out the overlap.
        await client.call(Subscribe(changes=False, logs=follow, actor_refs=actors))
        retained = await _latest(client, wanted, lines)
        _print(retained, json)
        if not follow:
            return
        last, levels = retained[-1].sequence if retained else -1, _LEVELS[_LEVELS.index(level) :]
        async for news in client.notifications():
            if isinstance(news, Logged):
                if news.dropped:
                    print(f"({news.dropped:,} entries came too fast to show)", file=sys.stderr)
                _print([e for e in news.entries if e.sequence > last and e.level in levels], json)
    raise CommandError("the image closed the connection")


def _moment(since: str) -> str:
    """A time with no offset is by the user's own clock, as the printed times are."""
    try:
        if age := re.fullmatch("([0-9]+)([smhd])", since):
            return (datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})).isoformat()
        return datetime.fromisoformat(since).astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        expected = "an age such as 10m, or a time such as 2026-05-01T14:30"
        raise CommandError(f"--since takes {expected}, not {quote(since)}") from None


async def _latest(client: Client, wanted: GetLogs, count: int) -> list[LogEntry]:
    entries: list[LogEntry] = []
    while True:
        limit, before = min(count - len(entries), _PAGE), entries[0].sequence if entries else None
        page = (await client.call(evolve(wanted, limit=limit, before=before))).entries
        entries = page + entries
        if len(page) < _PAGE:
            return entries


def _print(entries: list[LogEntry], as_json: bool) -> None:
    for entry in entries:
        who = entry.name or entry.actor_ref
        line = f"{local_time(entry.time)} {entry.level.upper():5} {who} {entry.message}"
        print(json_text(entry) if as_json else one_line(line))
    sys.stdout.flush()
