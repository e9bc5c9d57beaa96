"""The `top` command, a live table of the busiest actors."""

import sys
from typing import Any

from attrs import asdict

from runa_cli.connection import Address, Json, connected
from runa_cli.output import count, report, table
from runa_core.ops.actors import MAX_PAGE
from runa_core.ops.client import Client
from runa_core.ops.load import ActorLoad, GetLoad, Load

_HEADER = (
    "ACTOR",
    "SOURCE",
    "STATUS",
    "MSG/S",
    "WORK",
    "MAILBOX",
    "STATE",
    "FAILURES",
    "WAITING FOR",
)
_FIRST_SAMPLE_MS = 200


async def top(*, address: Address = None, json: Json = False) -> None:
    """Show the busiest actors, anew each second, until interrupted.

    With --json, or into a pipe, it prints one second's sample.
    """
    async with connected(address) as client:
        if sys.stdout.isatty() and not json:
            await _show_live(client)
        load = await client.call(GetLoad())
    actors = [asdict(actor) | _rates(actor, load) for actor in load.actors]
    report(asdict(load) | {"actors": actors}, _describe(load), as_json=json)


async def _show_live(client: Client) -> None:
    from rich.live import Live
    from rich.text import Text

    request = GetLoad(_FIRST_SAMPLE_MS)
    with Live(screen=True, auto_refresh=False) as live:
        while True:
            text = _describe(await client.call(request))
            live.update(Text(text, no_wrap=True, overflow="crop"), refresh=True)
            request = GetLoad(limit=min(live.console.height, MAX_PAGE))


def _rates(actor: ActorLoad, load: Load) -> dict[str, Any]:
    return {
        "messages_per_second": round(1000 * actor.messages / load.duration_ms, 1),
        "share": round(actor.instructions / max(load.instructions, 1), 4),
    }


def _describe(load: Load) -> str:
    from rich.filesize import decimal

    rows = []
    for actor in load.actors:
        rate, share = _rates(actor, load).values()
        rows.append(
            (
                actor.name or actor.actor_ref, actor.behavior_path, actor.status, f"{rate:,.0f}",
                f"{share:.0%}", f"{actor.mailbox:,}", decimal(actor.state_bytes),
                f"{actor.failures:,}", actor.waiting_for or "",
            )
        )  # fmt: skip
    messages = count(1000 * load.messages // load.duration_ms, "message")
    instructions = count(1000 * load.instructions // load.duration_ms, "instruction")
    summary = f"{count(load.actor_count, 'actor')}; {messages} and {instructions} a second"
    return f"{summary}\n{table(_HEADER, rows)}"
