"""What an attached debugger costs, and how long stepping over and stepping back take."""

import time
from collections import deque
from collections.abc import Callable

from benchmarks.harness import Ratio, best_times
from runa_core.debug.debugger import Debugger
from runa_core.debug.jobs import finish
from runa_core.debug.model import BreakpointSpec, DebugEvent, Motion
from runa_core.debug.target import LiveImage
from runa_core.image import Image, MemoryFiles, Sources

ROUNDS = 25
RING_SIZE = 100
RING_MESSAGES = 3_000
INSTRUCTIONS = 1_000_000

LOOP = """
pub fn handle(ctx, msg) {
    let total = 0;
    for i in 0..msg {
        total += i % 7;
        if total < 0 {
            total = 0; // unreached
        }
    }
    ctx.state = total; // stop
}"""
CALLS = """
fn fib(n) {
    if n < 0 {
        return 0; // unreached
    }
    if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
}
pub fn handle(ctx, msg) {
    let total = fib(msg); // call
    ctx.state = total; // stop
}"""
RECURSION = """
fn fib(n, is_first) {
    if n < 2 { return n; }
    let total = fib(n - 1, false) + fib(n - 2, false);
    if is_first {
        return total; // stop
    }
    total
}
pub fn handle(ctx, msg) { ctx.state = fib(msg, true); }"""
RING = """
pub fn handle(ctx, msg) {
    if msg < 0 {
        return; // unreached
    }
    if msg > 0 { ctx.send(ctx.state, msg - 1); }
}"""
HANDLERS = {"a loop": (LOOP, INSTRUCTIONS // 3), "calls": (CALLS, 26)}
"""Each with the message that makes it run about a million instructions."""


class Bench:
    """A running image, and a session with a breakpoint on the line that has `mark`."""

    def __init__(self, text: str, mark: str | None = None, actors: int = 1) -> None:
        self.image = Image(0, Sources(MemoryFiles({"main": text})))
        self.image.running = True
        self.actor = self.image.control.spawn("main", "0", name="0")
        for number in range(1, actors):
            self.image.control.spawn("main", str((number + 1) % actors), name=str(number))
        if actors > 1:
            self.actor.state = "1"
        self.events: list[DebugEvent] = []
        self._work: deque[Callable[[], None]] = deque()
        if mark:
            debugger = Debugger(LiveImage(self.image), self._work.append)
            self.session = debugger.session(debugger.attach(lambda _, e: self.events.append(e)))
            line = text[: text.index(f"// {mark}")].count("\n") + 1
            [status] = self.session.set_breakpoints("line", "", [BreakpointSpec(line)], text)
            assert status.verified

    def deliver(self, message: int) -> None:
        self.image.mail.send(self.actor, message)
        self._settle()

    def move(self, motion: Motion) -> None:
        finish(self.session.resume(self.actor.order, motion, "line", None, None))
        self._settle()

    def _settle(self) -> None:
        while self._work:
            self._work.popleft()()
        while self.image.run():
            pass


def _unreached(name: str, text: str, message: int, actors: int = 1) -> Ratio:
    attached, alone = Bench(text, "unreached", actors), Bench(text, None, actors)
    times = best_times(
        lambda: attached.deliver(message), lambda: alone.deliver(message), rounds=ROUNDS
    )
    assert not attached.events
    return Ratio(f"{name}, with a breakpoint that is not reached", "no debugger", *times, 1.1)


def _motion(work: str, text: str, message: int, mark: str, motion: Motion, at_most: float) -> Ratio:
    alone = Bench(text)
    ours = theirs = float("inf")
    for _ in range(ROUNDS):
        bench = Bench(text, mark)
        bench.deliver(message)
        start = time.process_time()
        bench.move(motion)
        ours = min(ours, time.process_time() - start)
        assert [event.reason for event in bench.events] == ["breakpoint", "step"]
        bench.image.close()
        theirs = min(theirs, *best_times(lambda: alone.deliver(message), rounds=1))
    return Ratio(work, "running those instructions", ours, theirs, at_most)


def measure() -> list[Ratio]:
    return [
        *(_unreached(name, *handler) for name, handler in HANDLERS.items()),
        _unreached(f"a ring of {RING_SIZE} actors", RING, RING_MESSAGES, RING_SIZE),
        _motion("step over a million instructions", *HANDLERS["calls"], "call", "over", 1.1),
        *(
            _motion(f"step back, a million instructions into {name}", *handler, "stop", "back", 3)
            for name, handler in (*HANDLERS.items(), ("a recursion", (RECURSION, 26)))
        ),
    ]
