"""Carries out the operations on the scheduler and the clock."""

from runa_core.image import HostModule, Image
from runa_core.image.turn.limits import MAX_DELAY_MS
from runa_core.ops import scheduler as ops
from runa_core.ops.context import Context
from runa_core.ops.errors import require_range
from runa_core.ops.messages import Done
from runa_core.ops.table import Job, handles

MAX_TICKS = 1_000_000_000
MAX_BUDGET = 100_000
MAX_TICKS_AT_A_TIMER = 10_000
MAX_TICKS_WHILE_ADVANCING = 1_000_000
HOST_WAIT_SECONDS = 5.0
_HOST_POLL_SECONDS = 0.002


@handles(ops.DescribeImage)
def describe_image(context: Context, request: ops.DescribeImage) -> ops.ImageInfo:
    image = context.image
    modules = [_describe_module(module) for module in context.owner.host_modules]
    return ops.ImageInfo(
        *context.owner.identity, image.running, image.now, len(image.actors), modules
    )


def _describe_module(module: HostModule) -> ops.HostModuleInfo:
    functions = [
        ops.HostFunctionInfo(f.name, list(f.params), f.doc, f.is_async, f.optional, f.variadic)
        for f in module.functions
    ]
    return ops.HostModuleInfo(module.name, module.doc, functions)


@handles(ops.SetScheduler)
def set_scheduler(context: Context, request: ops.SetScheduler) -> Done:
    context.image.running = request.running
    return Done()


@handles(ops.Tick)
def tick(context: Context, request: ops.Tick) -> Job[ops.Ticked]:
    require_range("count", request.count, 0 if request.advance_ms else 1, MAX_TICKS)
    require_range("budget", request.budget, 1, MAX_BUDGET)
    require_range("advance_ms", request.advance_ms, 0, MAX_DELAY_MS)
    image = context.image
    ticks = 0
    if request.advance_ms:
        ticks = yield from _advance(image, request.advance_ms, request.budget)
    for _ in range(request.count):
        if request.until_idle:
            yield from _wait_for_host(image)
            if not image.busy:
                break
        image.tick(request.budget)
        ticks += 1
        yield None
    return ops.Ticked(ticks, idle=not image.busy, clock_ms=image.now)


def _advance(image: Image, ms: int, budget: int) -> Job[int]:
    """`Image.advance` in small steps: from timer to timer, letting the actors settle at each."""
    end, ticks = image.now + ms, 0
    while True:
        for _ in range(min(MAX_TICKS_AT_A_TIMER, MAX_TICKS_WHILE_ADVANCING - ticks)):
            yield from _wait_for_host(image)
            if not image.busy:
                break
            image.advance(0, max_ticks=1, budget=budget)
            ticks += 1
            yield None
        if image.now >= end:
            return ticks
        due = image.next_deadline
        stop = end if due is None or ticks >= MAX_TICKS_WHILE_ADVANCING else min(due, end)
        image.advance(max(stop - image.now, 1), max_ticks=0)
        yield None


def _wait_for_host(image: Image) -> Job[None]:
    """An image is not idle while a host function is about to answer, or a source compiles."""
    while not image.busy and any(actor.blocked for actor in image.parts.waits.compiling):
        yield _HOST_POLL_SECONDS
    for _ in range(int(HOST_WAIT_SECONDS / _HOST_POLL_SECONDS)):
        if image.busy or not image.parts.waits.open_calls:
            return
        yield _HOST_POLL_SECONDS
