"""How long requests take while a source of 1 MiB compiles, for each way of asking for that.

One client sends each request after the last was answered. Another sends at a fixed rate, answered
or not, so that a stall counts for all that it holds up.
"""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable

import runa_ws
from benchmarks.harness import Ratio
from benchmarks.serving import project, served
from runa_core.ops.sources import ValidateSource

ALLOWANCE_SECONDS = 0.1
GAP_SECONDS = 0.01
IDLE_SECONDS = 2

_HANDLE = "pub fn handle(ctx, msg) { ctx.reply(msg); }\n"
_FUNCTION = """
fn step@(order, rates) {
    let total = 0;
    for line in order.lines {
        if line.count > @ { total += line.count * rates[line.item]; } else { total -= 1; }
    }
    #{ total, note: `order ${order.id}` }
}
"""
LARGE = _HANDLE + "".join(_FUNCTION.replace("@", f"{1000 + n}") for n in range(4600))
SOURCES = {
    "small": _HANDLE,
    "large": LARGE,
    "parent": 'pub fn handle(ctx, msg) { ctx.reply(ctx.spawn("large", ())); }',
}


async def _by_a_handler(image: runa_ws.AsyncImage) -> None:
    await image.ask(await image.spawn("parent"), None, timeout_ms=600_000)


WAYS: dict[str, Callable[[runa_ws.AsyncImage], Awaitable[object]]] = {
    "a client's spawn": lambda image: image.spawn("large"),
    "a handler's spawn": _by_a_handler,
    "`validate_source`": lambda image: image.call(ValidateSource(LARGE[:900_000])),
}


async def _latencies(address: str, work: asyncio.Future[object], waits: bool) -> list[float]:
    async with runa_ws.connect(address) as image:

        async def request() -> float:
            start = time.perf_counter()
            await image.state("probe")
            return time.perf_counter() - start

        requests = []
        while not work.done():
            requests.append(asyncio.create_task(request()))
            await asyncio.gather(asyncio.sleep(GAP_SECONDS), *requests[-1:] * waits)
        return await asyncio.gather(*requests)


async def _during(address: str, work: Awaitable[object]) -> list[list[float]]:
    task = asyncio.ensure_future(work)
    clients = await asyncio.gather(*(_latencies(address, task, waits) for waits in (True, False)))
    task.result()
    return clients


def _percentile_99(seconds: list[float]) -> float:
    return statistics.quantiles(seconds, n=100, method="inclusive")[-1]


async def _measure_way(address: str, way: str) -> list[Ratio]:
    async with runa_ws.connect(address) as image:
        await image.spawn("small", name="probe")
        idle, _ = await _during(address, asyncio.sleep(IDLE_SECONDS))
        in_turn, at_a_rate = await _during(address, WAYS[way](image))
    allowed, beside = _percentile_99(idle) + ALLOWANCE_SECONDS, "that of an idle image, plus 100 ms"
    work = f"99th percentile of a request during {way}"
    return [
        Ratio(f"{work}, one after another", beside, _percentile_99(in_turn), allowed, 1.0),
        Ratio(f"{work}, 100 a second", beside, _percentile_99(at_a_rate), allowed, 1.0),
        Ratio("the slowest of them", beside, max(at_a_rate), allowed, None),
    ]


def measure() -> list[Ratio]:
    ratios = []
    for way in WAYS:
        with project(SOURCES) as root, served(root) as server:
            ratios += asyncio.run(_measure_way(server.address, way))
    return ratios
