"""How long a request takes over a real socket while the image's actors keep it busy."""

import asyncio
import random
import statistics
import time

import runa_ws
from benchmarks.harness import Ratio
from benchmarks.serving import project, served
from runa_core.ops.actors import ListActors

ACTORS = 10
ENTRIES = 10_000
REQUESTS = 400
ALLOWANCE_SECONDS = 0.020

SOURCES = {
    "idle": "pub fn handle(ctx, msg) {}",
    "spin": "pub fn handle(ctx, msg) { let n = 0; loop { n += 1; } }",
    "change": """
        pub fn handle(ctx, msg) {
            ctx.state[`k${msg % 10000}`] += 1;
            ctx.send(ctx.me, msg + 1);
        }""",
    "rebuild": """
        pub fn handle(ctx, msg) {
            let state = #{};
            for i in 0..10000 { state[`k${i}`] = msg; }
            ctx.state = state;
            ctx.send(ctx.me, msg + 1);
        }""",
}

LOADS = [
    ("spin", False, "spin"),
    ("change", False, f"change one of {ENTRIES:,} entries"),
    ("change", True, f"change one of {ENTRIES:,} entries, stored"),
    ("rebuild", False, f"rebuild {ENTRIES:,} entries"),
    ("rebuild", True, f"rebuild {ENTRIES:,} entries, stored"),
]


def measure() -> list[Ratio]:
    ratios = []
    for path, persist, work in LOADS:
        idle, busy = _measure_load(path, persist)
        ratios.append(
            Ratio(
                f"99th percentile of a request while ten actors {work}",
                "that of an idle image, plus 20 ms",
                ours=busy,
                theirs=idle + ALLOWANCE_SECONDS,
                at_most=1.0,
            )
        )
    return ratios


def _measure_load(path: str, persist: bool) -> tuple[float, float]:
    with project(SOURCES) as root, served(root, persist) as server:
        return asyncio.run(_idle_then_busy(server.address, path))


async def _idle_then_busy(address: str, path: str) -> tuple[float, float]:
    async with runa_ws.connect(address) as image:
        probe = await image.spawn("idle")
        state = {f"k{number}": 0 for number in range(ENTRIES)}
        workers = [await image.spawn(path, state) for _ in range(ACTORS)]
        idle = await _slowest_percent(image, probe)
        for worker in workers:
            await image.send(worker, 0)
        busy = await _slowest_percent(image, probe)
        if (await image.call(ListActors(status="failed"))).total:
            raise RuntimeError(f"an actor on {path} failed, so the image was not busy")
        return idle, busy


async def _slowest_percent(image: runa_ws.AsyncImage, probe: runa_ws.ActorRef) -> float:
    gaps, seconds = random.Random(0), []
    for _ in range(REQUESTS):
        await asyncio.sleep(gaps.uniform(0, 0.005))  # so as to arrive at any point of a slice
        start = time.perf_counter()
        await image.state(probe)
        seconds.append(time.perf_counter() - start)
    return statistics.quantiles(seconds, n=100)[-1]
