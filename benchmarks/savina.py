"""Workloads of the kinds in the Savina suite (Imam and Sarkar, 2014): beside Pykka, and stored.

Runa's side is a host as `runa serve --run` makes it, with its sources on disk. Both sides are
pinned to one core, are timed from the first spawn to the answer, and must give the same answer.
`subscribers`, which sends a nested event to twenty actors, is not one of the suite's kinds.
"""

import asyncio
import gc
import os
import shutil
import tempfile
import time
from pathlib import Path
from queue import SimpleQueue
from statistics import geometric_mean

import pykka

from benchmarks import pykka_workloads as twins
from benchmarks.harness import Ratio
from runa_core.host.host import Host, HostOptions
from runa_core.ops.actors import AskActor, SpawnActor
from runa_core.rune.vm.running import tune_collector

ROUNDS = 5
WORKLOADS = {
    "ping_pong": (twins.PingPong, 10_000),
    "counting": (twins.Counting, 20_000),
    "fork_join": (twins.ForkJoin, 20_000),
    "big": (twins.Big, 300),
    "chameneos": (twins.Chameneos, 5_000),
    "banking": (twins.Banking, 5_000),
    "bounded_buffer": (twins.BoundedBuffer, 2_000),
    "tree": (twins.Tree, 11),
    "subscribers": (twins.Subscribers, 1_000),
}


async def run_in_runa(name: str, size: int, persist: bool) -> tuple[float, object]:
    with tempfile.TemporaryDirectory() as root:
        shutil.copytree(Path(__file__).with_name("workloads"), Path(root, "source"))
        async with Host(HostOptions(Path(root), persist=persist, running=True)) as host:
            client = host.connect()
            host.image.code.compile(name)
            gc.collect()
            start = time.perf_counter()
            await client.call(SpawnActor(name, name="main"))
            reply = await client.call(AskActor("main", size, timeout_ms=600_000))
            return time.perf_counter() - start, reply.value


def run_in_pykka(workload: type[twins.Workload], size: int) -> tuple[float, object]:
    results: SimpleQueue = SimpleQueue()
    gc.collect()
    start = time.perf_counter()
    workload.start().tell(("begin", size, results))
    answer = results.get()
    elapsed = time.perf_counter() - start
    pykka.ActorRegistry.stop_all()
    return elapsed, answer


def _best_times(name: str) -> list[float]:
    """In Pykka, in memory, and stored."""
    workload, size = WORKLOADS[name]
    rounds = []
    for _ in range(ROUNDS):
        ours = [asyncio.run(run_in_runa(name, size, persist)) for persist in (False, True)]
        times, answers = zip(run_in_pykka(workload, size), *ours, strict=True)
        assert len(set(answers)) == 1, (name, answers)
        rounds.append(times)
    return [min(times) for times in zip(*rounds, strict=True)]


def measure() -> list[Ratio]:
    tune_collector()  # as `runa serve` does
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    times = {name.replace("_", " "): _best_times(name) for name in WORKLOADS}
    of_savina = [each for name, each in times.items() if name != "subscribers"]
    means = [geometric_mean(column) for column in zip(*of_savina, strict=True)]
    return [
        *(Ratio(name, "Pykka", ours, theirs, 6) for name, (theirs, ours, _) in times.items()),
        Ratio("the geometric mean of the first eight", "Pykka", means[1], means[0], 1.5),
        *(Ratio(f"{name}, stored", "not stored", t[2], t[1], 1.5) for name, t in times.items()),
        Ratio("the same mean, stored", "not stored", means[2], means[1], 1.5),
    ]
