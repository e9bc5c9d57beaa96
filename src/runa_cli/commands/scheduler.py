"""The commands that drive the scheduler: `tick` and `scheduler`."""

from typing import Literal

from runa_cli.connection import Address, Json, call, connected
from runa_cli.errors import CommandError
from runa_cli.output import count, report
from runa_core.ops.scheduler import DescribeImage, SetScheduler, Tick

UNTIL_IDLE_TICKS = 100_000


async def tick(
    n: int | None = None,
    /,
    *,
    until_idle: bool = False,
    advance: int = 0,
    budget: int = 32,
    address: Address = None,
    json: Json = False,
) -> None:
    """Advance the scheduler.

    Parameters
    ----------
    n
        How many ticks: by default 1, none after --advance, and at most 100,000 with --until-idle.
    until_idle
        Stop once no actor is runnable, and fail if that never happens.
    advance
        First move the clock on by this many milliseconds, running what falls due.
    budget
        How many instructions each actor gets in a tick.
    """
    if n is None:
        n = UNTIL_IDLE_TICKS if until_idle else 0 if advance else 1
    done = await call(address, Tick(n, budget, until_idle, advance))
    summary = f"{count(done.ticks, 'tick')}, clock {done.clock_ms:,} ms"
    report(done, f"{summary}, {'idle' if done.idle else 'busy'}", as_json=json)
    if until_idle and not done.idle:
        raise CommandError(
            f"the image is still busy after {count(done.ticks, 'tick')}",
            hint="`runa actors` shows who keeps running",
        )


async def scheduler(
    mode: Literal["running", "manual"] | None = None,
    /,
    *,
    address: Address = None,
    json: Json = False,
) -> None:
    """Show or set the scheduler's mode.

    Parameters
    ----------
    mode
        A running scheduler ticks by itself; a manual one waits for `runa tick`.
    """
    async with connected(address) as client:
        if mode is not None:
            await client.call(SetScheduler(mode == "running"))
        image = await client.call(DescribeImage())
    facts = f"clock {image.clock_ms:,} ms, {count(image.actor_count, 'actor')}"
    report(image, f"{'running' if image.running else 'manual'}, {facts}", as_json=json)
