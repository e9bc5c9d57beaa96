"""A message costs what it touches: the same work on a large collection and on a small one."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing

from benchmarks.harness import Ratio, best_times
from runa_core.image import Image
from runa_core.rune.vm.running import tune_collector
from runa_core.store import Store

ACTOR = """
use std::collections::*;
struct Row { id, count }
struct State { all }
fn rows(size) { (0..size).iter().map(|id| Row { id, count: 0 }) }
pub fn init(ctx) { let size = ctx.state; ctx.state = State { all: BUILD }; }
pub fn handle(ctx, n) { let all = ctx.state.all; CHANGE; }
"""
VECTOR, QUEUE = "rows(size).collect::<Vec>()", "rows(size).collect::<VecDeque>()"
ONE_ENTRY = {
    "an object": (
        "(0..size).iter().map(|n| (`k${n}`, 0)).collect::<Object>()",
        "all[`k${n}`] += 1",
    ),
    "a `HashMap`": ("(0..size).iter().map(|n| (n, 0)).collect::<HashMap>()", "all[n] += 1"),
    "a `HashMap` of structs, keyed by tuples": (
        'rows(size).map(|row| ((row.id, "a"), row)).collect::<HashMap>()',
        'all[(n, "a")].count += 1',
    ),
    "a `VecDeque`": ("(0..size).iter().collect::<VecDeque>()", "all[n] += 1"),
    "a vector of structs": (VECTOR, "all[n].count += 1"),
}


class _Actor:
    """An actor with a collection of `size` entries, in an image of its own."""

    def __init__(self, build: str, change: str, size: int, store: Store | None = None) -> None:
        self._image = image = store.load_image() if store else Image()
        self._store, self._size = store, size
        image.running = True
        image.sources.save("actor", ACTOR.replace("BUILD", build).replace("CHANGE", change))
        self._actor = image.control.spawn("actor", size)
        self._finish()

    def _finish(self) -> None:
        while self._image.run():
            pass
        if self._store:
            self._store.flush()
        assert self._actor.failure is None, self._actor.failure

    def sending(self, messages: int) -> Callable[[], None]:
        def send() -> None:
            for number in range(messages):
                self._image.mail.send(self._actor, number * 7919 % self._size)
                self._finish()

        return send


def _compare(
    work: str, build: str, change: str, sizes: tuple[int, int], at_most: float, stored: bool = False
) -> Ratio:
    """Timed by the processor, since waiting for the disk would hide the difference."""
    messages = 200 if stored else 1_000
    with ExitStack() as stack:

        def store() -> Store:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            return stack.enter_context(closing(Store.open(folder, persist=True)))

        actors = [_Actor(build, change, size, store() if stored else None) for size in sizes]
        large, small = best_times(*(actor.sending(messages) for actor in actors))
    work += ", stored and flushed each time" * stored
    return Ratio(work, f"the same among {sizes[1]:,}", large / messages, small / messages, at_most)


def _emptying() -> Ratio:
    # The handler empties a clone, so that each round finds the vector full.
    change = "let items = all.clone(); while let Some(_) = items.pop() {}"
    actors = [_Actor("(0..size).iter().collect::<Vec>()", change, n) for n in (200_000, 20_000)]
    large, small = best_times(*(actor.sending(1) for actor in actors))
    return Ratio("popping a state's vector of 200,000 empty", "one of 20,000", large, small, 12)


def measure() -> list[Ratio]:
    tune_collector()  # as `runa serve` does
    queues = {
        "a vector": (VECTOR, "all.push(all.remove(0))"),
        "a `VecDeque`": (QUEUE, "all.push_back(all.pop_front().unwrap())"),
    }
    return [
        *(
            _compare(f"changing one of 10,000 entries of {name}", *code, (10_000, 10), 2, stored)
            for stored in (False, True)
            for name, code in ONE_ENTRY.items()
        ),
        *(
            _compare(f"taking from the front of {name} of 10,000", *code, (10_000, 1_000), 1.2)
            for name, code in queues.items()
        ),
        _emptying(),
    ]
