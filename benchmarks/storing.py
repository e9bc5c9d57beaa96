"""What a stored image costs: to reopen, to keep its logs and failures, and under a failing load."""

import asyncio
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import psutil

import runa_ws
from benchmarks.harness import Ratio
from benchmarks.serving import project, served
from runa_core.host.host import Host, HostOptions
from runa_core.image.actors.failure_log import MAX_FAILURE_BYTES, FailureLog
from runa_core.image.actors.observers import Observer
from runa_core.ops.actors import AskActor, SpawnActor
from runa_core.rune.vm.running import tune_collector
from runa_core.store.batches import Batch

ROUNDS = 7
MESSAGES = 30_000
FLOOD_SECONDS = 20

SOURCES = {
    "idle": "pub fn handle(ctx, msg) { ctx.reply(()); }",
    "founder": """
        pub fn handle(ctx, msg) {
            for id in 0..1000 { ctx.spawn("idle", #{ id, table: msg }); }
            ctx.reply(());
        }""",
    "keeper": """
        pub fn handle(ctx, msg) {
            match msg {
                #{ op: "run", left, log_every, fail_every } => {
                    let worker = ctx.spawn("worker", #{ done: 0, log_every, fail_every });
                    ctx.state = #{ client: ctx.sender.unwrap_or(ctx.me), worker };
                    ctx.monitor(worker);
                    ctx.send(worker, left);
                }
                #{ op: "down", actor, message, .. } => {
                    ctx.skip(actor);
                    ctx.send(actor, message - 1);
                }
                0 => ctx.send(ctx.state.client, ()),
                left => ctx.send(ctx.state.worker, left - 1),
            }
        }""",
    "worker": """
        pub fn handle(ctx, left) {
            ctx.state.done += 1;
            if left % ctx.state.log_every == 0 { ctx.info(`${left} are left`); }
            if left > 0 && left % ctx.state.fail_every == 0 { panic!("on purpose"); }
            ctx.reply(left);
        }""",
}


def _reopening() -> list[Ratio]:
    with project(SOURCES) as root:
        with served(root) as server, runa_ws.connect(server.address) as image:
            image.ask(image.spawn("founder"), {f"key {n}": n for n in range(5000)})
            live = psutil.Process(server.pid).memory_info().rss
        start = time.perf_counter()
        with served(root) as server, runa_ws.connect(server.address) as image:
            seconds = time.perf_counter() - start
            reopened = psutil.Process(server.pid).memory_info().rss
            assert len(image.actors()) == 1001
    with project(SOURCES) as root:
        start = time.perf_counter()
        with served(root):
            empty = time.perf_counter() - start
    work = "reopening 1,000 actors that share a table of 5,000 keys"
    return [
        Ratio(f"{work}: memory", "the live image", reopened, live, 1.5, "B"),
        Ratio(f"{work}: time", "an empty image", seconds, empty, None),
    ]


@contextmanager
def _keeping_no_logs_or_failures() -> Iterator[None]:
    with (
        patch.object(Batch, "add_logs", lambda batch: None),
        patch.object(FailureLog, "failed", Observer.failed),
    ):
        yield


async def _seconds_a_message(order: dict[str, object]) -> float:
    with project(SOURCES) as root:
        async with Host(HostOptions(root, persist=True, running=True)) as host:
            client = host.connect()
            host.image.code.compile("worker")
            await client.call(SpawnActor("keeper", name="keeper"))
            start = time.process_time()
            await client.call(AskActor("keeper", order, timeout_ms=600_000))
            return (time.process_time() - start) / MESSAGES


def _logs_and_failures(log_every: int, fail_every: int, at_most: float | None) -> Ratio:
    """The keeper and the worker take turns, so the worker has every second message."""
    order = {"op": "run", "left": MESSAGES // 2}
    order |= {"log_every": log_every // 2, "fail_every": fail_every // 2}
    rounds = []
    for _ in range(ROUNDS):
        rounds.append([])
        for keeping in (nullcontext(), _keeping_no_logs_or_failures()):
            with keeping:
                rounds[-1].append(asyncio.run(_seconds_a_message(order)))
    ours, theirs = map(min, zip(*rounds, strict=True))
    work = f"a stored message, when 1 in {log_every:,} logs and 1 in {fail_every:,} fails"
    return Ratio(work, "with no logs or failures stored", ours, theirs, at_most)


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def _flood() -> list[Ratio]:
    with project(SOURCES) as root, served(root) as server, runa_ws.connect(server.address) as image:
        probe = image.spawn("idle")
        order = {"op": "run", "left": 10**12, "log_every": 1, "fail_every": 1}
        keeper = image.spawn("keeper", name="keeper")
        image.send(keeper, order)
        seconds, sizes, end = [], [], time.perf_counter() + FLOOD_SECONDS
        while (start := time.perf_counter()) < end:
            image.ask(probe, None)
            seconds.append(time.perf_counter() - start)
            sizes.append(_bytes_in(root / ".runa"))
            time.sleep(0.02)
        failures = image.actors()[-1].incarnation
    half, slow = len(sizes) // 2, statistics.quantiles(seconds, n=100)[-1]
    work = f"while every message fails ({failures:,} in {FLOOD_SECONDS} s)"
    return [
        Ratio(f"the store {work}", "the bound on failures", max(sizes), MAX_FAILURE_BYTES, 1, "B"),
        Ratio(
            "the same, in the second half",
            "the first",
            max(sizes[half:]),
            max(sizes[:half]),
            None,
            "B",
        ),
        Ratio("99th percentile of a stored ask meanwhile", "100 ms", slow, 0.1, None),
    ]


def measure() -> list[Ratio]:
    tune_collector()  # as `runa serve` does
    ratios = [*_reopening(), *_flood()]
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    loads = [(10, 10_000, 1.1), (2, 10_000, 1.1), (10, 1_000, 1.1), (10, 100, None)]
    return ratios + [_logs_and_failures(*load) for load in loads]
