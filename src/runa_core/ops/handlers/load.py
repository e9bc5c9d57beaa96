"""Carries out the operations that measure an image."""

import heapq
import time
from collections import Counter
from itertools import chain, islice

from runa_core.debug.history.profile import profile
from runa_core.image import Actor, Observer, Turn
from runa_core.image import Context as TurnContext
from runa_core.ops import load as ops
from runa_core.ops.actors import MAX_PAGE
from runa_core.ops.context import Context
from runa_core.ops.errors import require_range
from runa_core.ops.table import Job, handles
from runa_core.values.tree import size_of

MAX_DURATION_MS = 60_000


class _Meter(Observer):
    """Counts the work of each actor, for as long as a request watches."""

    def __init__(self) -> None:
        self.instructions: Counter[Actor] = Counter()
        self.messages: Counter[Actor] = Counter()

    def sliced(self, actor: Actor, context: TurnContext, fuel: int) -> None:
        self.instructions[actor] += fuel

    def committed(self, actor: Actor, turn: Turn) -> None:
        self.messages[actor] += turn.message is not None


@handles(ops.GetLoad)
def get_load(context: Context, request: ops.GetLoad) -> Job[ops.Load]:
    require_range("duration_ms", request.duration_ms, 1, MAX_DURATION_MS)
    require_range("limit", request.limit, 0, MAX_PAGE)
    image, meter, start = context.image, _Meter(), time.monotonic()
    image.observers.add(meter)
    try:
        yield request.duration_ms / 1000
    finally:
        image.observers.discard(meter)
    duration_ms = max(round((time.monotonic() - start) * 1000), 1)
    busy = [actor for actor, _ in meter.instructions.most_common() if not actor.removed]
    resting = (actor for actor in image.actors.values() if actor not in meter.instructions)
    in_need = heapq.nlargest(request.limit, resting, key=lambda a: (bool(a.failure), len(a.queued)))
    actors = [_load_of(actor, meter) for actor in islice(chain(busy, in_need), request.limit)]
    messages, instructions = meter.messages.total(), meter.instructions.total()
    return ops.Load(actors, len(image.actors), duration_ms, messages, instructions)


def _load_of(actor: Actor, meter: _Meter) -> ops.ActorLoad:
    return ops.ActorLoad(
        actor.ref.text, actor.name, actor.path, actor.status.value, meter.messages[actor],
        meter.instructions[actor], actor.capacity - actor.room, size_of(actor.state),
        actor.failure_count, actor.waiting_for,
    )  # fmt: skip


@handles(ops.GetProfile)
def get_profile(context: Context, request: ops.GetProfile) -> Job[ops.Profile]:
    actor = None if request.actor_ref is None else context.image.actor(request.actor_ref)
    found = yield from profile(context.image, actor)
    lines = sorted({line for stack in found.stacks for line in stack})
    number = {line: at for at, line in enumerate(lines)}
    stacks = [
        ops.ProfiledStack([number[line] for line in stack], instructions)
        for stack, instructions in sorted(found.stacks.items())
    ]
    return ops.Profile(
        [ops.ProfiledLine(*each) for each in lines], stacks, found.turns, found.left_out
    )
