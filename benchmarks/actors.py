"""Passing messages: beside Pykka, and among idle actors."""

import gc
import multiprocessing
import os
import threading
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import pykka

from benchmarks.harness import Ratio, best_times
from runa_core.image import Image
from runa_core.rune.vm.running import tune_collector
from runa_core.values import from_python

RING_SIZE = 100
HOPS = 20_000
IDLE_ACTORS = 100_000

RING = """
pub fn handle(ctx, msg) {
    ctx.state.seen += 1;
    if msg.hops > 0 {
        ctx.send(ctx.state.next, #{ hops: msg.hops - 1 });
    }
}
"""


def _drain(image: Image) -> None:
    while image.run():
        pass


class _Ring:
    def __init__(self) -> None:
        self.image = image = Image()
        image.running = True
        image.sources.save("ring", RING)
        self.actors = [image.control.spawn("ring") for _ in range(RING_SIZE)]
        for actor, following in zip(self.actors, [*self.actors[1:], self.actors[0]], strict=True):
            image.control.pause(actor)
            image.control.set_state(actor, from_python({"seen": 0, "next": following.ref}))
            image.control.resume(actor)

    def circulate(self, in_flight: int) -> None:
        before = sum(actor.handled for actor in self.actors)
        for actor in self.actors[:in_flight]:
            self.image.mail.send(actor, from_python({"hops": HOPS // in_flight - 1}))
        _drain(self.image)
        assert sum(actor.handled for actor in self.actors) == before + HOPS


class _PykkaNode(pykka.ThreadingActor):
    def __init__(self, finished: threading.Semaphore) -> None:
        super().__init__()
        self.finished = finished
        self.seen = 0

    def on_receive(self, message: dict) -> None:
        if "next" in message:
            self.following = message["next"]
            return
        self.seen += 1
        if message["hops"] > 0:
            self.following.tell({"hops": message["hops"] - 1})
        else:
            self.finished.release()


def _beside_pykka() -> list[Ratio]:
    # Pykka's threads are up to three times slower when they are spread over several cores.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    ring, finished = _Ring(), threading.Semaphore(0)
    nodes = [_PykkaNode.start(finished) for _ in range(RING_SIZE)]
    for node, following in zip(nodes, [*nodes[1:], nodes[0]], strict=True):
        node.ask({"next": following})

    def circulate(in_flight: int) -> None:
        for node in nodes[:in_flight]:
            node.tell({"hops": HOPS // in_flight - 1})
        for _ in range(in_flight):
            finished.acquire()

    def ratio(in_flight: int, at_most: float | None) -> Ratio:
        ours, theirs = best_times(
            lambda: ring.circulate(in_flight),
            lambda: circulate(in_flight),
            rounds=15,
            clock=time.perf_counter,
        )
        work = f"a message in a ring of {RING_SIZE} actors, {in_flight} in flight, on one core"
        return Ratio(work, "Pykka", ours / HOPS, theirs / HOPS, at_most)

    try:
        return [ratio(1, 1.5), ratio(100, None)]
    finally:
        pykka.ActorRegistry.stop_all()
        os.sched_setaffinity(0, cores)


@cache
def _ring_among(idle: int) -> tuple[_Ring, int]:
    """The ring, and the bytes that its idle neighbours take."""
    tune_collector()
    ring = _Ring()
    tracemalloc.start()
    for _ in range(idle):
        ring.image.control.spawn("ring")
    gc.collect()
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return ring, size


def _lap_among(idle: int) -> tuple[float, int]:
    ring, size = _ring_among(idle)
    return best_times(lambda: ring.circulate(1), rounds=1)[0], size


def _among_idle_actors() -> list[Ratio]:
    # The collector is the process's, so each image has a process. They take turns.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as empty, ProcessPoolExecutor(1, spawn) as full:
        laps = [
            (empty.submit(_lap_among, 0).result(), full.submit(_lap_among, IDLE_ACTORS).result())
            for _ in range(9)
        ]
    (alone, _), (crowded, size) = map(min, zip(*laps, strict=True))
    work = f"that ring among {IDLE_ACTORS:,} idle actors"
    return [
        Ratio(work, "the ring alone", crowded / HOPS, alone / HOPS, 1.2),
        Ratio("the memory of an idle actor", "2 KB", size / IDLE_ACTORS, 2000, 1.0, "B"),
    ]


def measure() -> list[Ratio]:
    tune_collector()  # as `runa serve` does
    return [*_beside_pykka(), *_among_idle_actors()]
