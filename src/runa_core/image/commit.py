"""Making a finished invocation's state and effects real, all at once or not yet."""

from __future__ import annotations

from collections import Counter

from runa_core.image import lifecycle
from runa_core.image.actor import Actor
from runa_core.image.asks import waits_for
from runa_core.image.context import Context
from runa_core.image.effects import (
    Cancel,
    Effect,
    Message,
    Monitor,
    Spawn,
    Stop,
    Supervise,
    Switch,
    Timer,
)
from runa_core.image.errors import ErrorCode
from runa_core.image.kernel import Kernel
from runa_core.image.logs import LogLevel


class _NeverFits(Exception):
    """Waiting for room would be in vain."""


def try_commit(kernel: Kernel, actor: Actor, context: Context) -> None:
    """Commit, or begin to wait for room, or fail because that wait could never end."""
    try:
        lack = _lack(kernel, actor, context) if _may_lack_room(kernel, context.outbox) else None
        if lack is not None:
            _wait(kernel, actor, context, *lack)
            return
    except _NeverFits as reason:
        lifecycle.fail(kernel, actor, context, f"the commit can never finish: {reason}")
        return
    _commit(kernel, actor, context)


def admit_waiters(kernel: Kernel, actor: Actor) -> None:
    """Give the room that a commit has made to those who have waited longest, and theirs on."""
    freed = [actor]
    while freed:
        target = freed.pop()
        while waiter := _next_waiter(target):
            context = waiter.active
            assert context
            context.release()
            context.blocked = False
            if waiter.halted or waiter.held:
                kernel.reconsider(waiter)
            else:
                try_commit(kernel, waiter, context)
                freed.append(waiter)


def _next_waiter(target: Actor) -> Actor | None:
    if target.waiters and target.room > 0:
        for waiter in target.waiters:
            if waiter.active and not waiter.active.mailbox_in_the_way():
                return waiter
    return None


def _may_lack_room(kernel: Kernel, outbox: list[Effect]) -> bool:
    """A cheap first look: no, if each receiver has room for the whole outbox."""
    for effect in outbox:
        if type(effect) is Message and effect.kind == "send":
            target = kernel.at(effect.to)
            if target is None or target.capacity - len(target.queued) <= len(outbox):
                return True
    return False


def _lack(kernel: Kernel, actor: Actor, context: Context) -> tuple[Actor, int] | None:
    """A mailbox that has too little room, and how much it needs."""
    sends: Counter[Actor | Spawn] = Counter()
    unborn: dict[str, Spawn] = {}
    supervised: set[Actor | None] = set()
    for effect in context.outbox:
        if isinstance(effect, Spawn):
            unborn[effect.ref.text] = unborn[effect.name or effect.ref.text] = effect
        elif isinstance(effect, Supervise):
            supervised.add(kernel.at(effect.target))
        elif isinstance(effect, Message) and effect.kind == "send":
            target = kernel.at(effect.to) or unborn.get(str(effect.to))
            if target is not None:
                sends[target] += 1
    lack = None
    for target, count in sends.items():
        if count > target.capacity:
            raise _NeverFits(
                f"it sends {count} messages to {target.name or target.ref}, "
                f"whose mailbox holds {target.capacity}"
            )
        if target is actor:
            # The message being handled makes way for one, even in an overfilled mailbox.
            if count > max(actor.room, 0) + (context.entry.message is not None):
                raise _NeverFits("its own mailbox has no room for what it sends to itself")
        elif isinstance(target, Spawn) or (target.failure and target in supervised):
            pass  # Neither can make room before this very commit has started it.
        elif count > target.room:
            lack = lack or (target, count)
    return lack


def _wait(kernel: Kernel, actor: Actor, context: Context, target: Actor, count: int) -> None:
    cycle = [actor]
    blocker: Actor | None = target
    while blocker is not None and blocker is not actor:
        cycle.append(blocker)
        blocker = blocker.active.mailbox_in_the_way() if blocker.active else None
        if len(cycle) > len(kernel.actors):
            blocker = None
    if blocker is actor:
        names = " -> ".join(each.label for each in [*cycle, actor])
        raise _NeverFits(f"each waits for room in the next one's full mailbox: {names}")
    context.release()
    context.lacks, context.blocked, context.is_plain = (target, count), True, False
    if target.waiters is None:
        target.waiters = {}
    target.waiters[actor] = None
    for ask in list(kernel.asks_of.get(actor, ())):
        if ask.context and not ask.handled and waits_for(target, ask.context.actor):
            ask.refuse(ErrorCode.DEADLOCK)


def _commit(kernel: Kernel, actor: Actor, context: Context) -> None:
    lifecycle.close(kernel, actor, context, "committed")
    entry, invocation = context.entry, context.invocation
    del invocation.host  # Breaks a cycle, so that no message leaves work for the collector.
    actor.state = invocation.result
    message = entry.message
    if message is not None:
        actor.reserved = None
        actor.handled += 1
        kernel.record("committed", actor, message.id)
        if message.kind == "ask" and (ask := kernel.asks.get(str(message.sender))):
            ask.handled = True
    else:
        kernel.record("committed", actor, detail=entry.function)
        actor.upgrading_from = None

    supervision: list[Supervise] | None = None
    for effect in context.outbox:
        if type(effect) is Message:
            if effect.kind != "ask":
                kernel.deliver(effect)
        elif type(effect) is Supervise:
            # Last, so that the rest of the commit never meets a half-removed actor.
            supervision = supervision or []
            supervision.append(effect)
        else:
            _apply(kernel, actor, effect)
    if kernel.hook is not None:
        kernel.hook.committed(actor, entry)

    if message is None and entry.function != "upgrade":
        lifecycle.remove(kernel, actor, "stopped")
    elif actor.pending is not None:
        lifecycle.install_pending(kernel, actor)
    for order in supervision or ():
        _supervise(kernel, actor, order)
    if not actor.scheduled and (actor.queued or message is None or actor.stopping):
        kernel.reconsider(actor)


def _apply(kernel: Kernel, actor: Actor, effect: Effect) -> None:
    match effect:
        case Timer():
            kernel.set_timer(effect.id, kernel.clock.now + effect.delay, effect.message)
        case Cancel():
            kernel.cancel_timer(effect.timer_id)
        case Spawn(ref=ref, name=name):
            # Whoever commits first creates a named actor; all were given the same reference.
            if name is None or kernel.promised.get(name) == ref:
                kernel.create(ref, effect.behavior, effect.state, name, effect.capacity)
        case Switch():
            actor.pending = effect.behavior
        case Stop():
            lifecycle.request_stop(kernel, actor)
        case Monitor():
            lifecycle.monitor(kernel, actor, effect.target)


def _supervise(kernel: Kernel, actor: Actor, order: Supervise) -> None:
    target = kernel.at(order.target)
    if target is None:
        kernel.log(actor, LogLevel.WARN, f"cannot {order.action} {order.target}: no such actor")
    elif order.action == "kill":
        lifecycle.remove(kernel, target, "killed")
    elif order.action == "restart":
        lifecycle.announce_failure(kernel, target)
        lifecycle.restart(kernel, target)
    elif target.failure is not None:
        lifecycle.skip(kernel, target)
    else:
        # Someone else has restarted it since, and what it handles now may be innocent.
        kernel.log(actor, LogLevel.WARN, f"nothing to skip: {target.label} has not failed")
