"""The bound on how far handlers' sends may take a mailbox past its capacity."""

from collections import defaultdict

from runa_core.image.actors.actor import Actor
from runa_core.image.actors.directory import Directory
from runa_core.image.actors.post import MAX_OVERFLOW_BYTES, MAX_OVERFLOW_MESSAGES
from runa_core.image.turn.effects import Address, Effect, Message, Spawn
from runa_core.values.limits import MAX_VALUE_BYTES
from runa_core.values.tree import size_of

FEW_EFFECTS = MAX_OVERFLOW_BYTES // MAX_VALUE_BYTES // 2
"""So many messages cannot fill half of the bound, however large they are."""


def overflow_problem(
    directory: Directory, overflow: dict[Actor, int], sender: Actor, outbox: list[Effect]
) -> str | None:
    """Why this outbox cannot be committed, if it would pass the bound."""
    sizes: defaultdict[Address, list[int]] = defaultdict(list)
    unborn: dict[Address, Spawn] = {}
    for effect in outbox:
        if type(effect) is Spawn:
            unborn[effect.ref] = unborn[effect.name or effect.ref] = effect
        elif type(effect) is Message and effect.kind == "send":
            sizes[effect.to].append(size_of(effect.value))
    coming: defaultdict[Actor | Spawn, list[int]] = defaultdict(list)
    for address, sent in sizes.items():
        if target := unborn.get(address) or directory.find(address):
            coming[target] += sent
    for target, sent in coming.items():
        actor = target if isinstance(target, Actor) else None
        room = actor.room if actor else target.capacity
        size = sum(sent[max(room, 0) :]) + (overflow.get(actor, 0) if actor else 0)
        if len(sent) - room > MAX_OVERFLOW_MESSAGES or size > MAX_OVERFLOW_BYTES:
            return (
                f"the mailbox of {target.name or target.ref} may be at most "
                f"{MAX_OVERFLOW_MESSAGES:,} messages or {MAX_OVERFLOW_BYTES >> 20} MiB past "
                f"its capacity, and {_why_unread(actor, sender)}"
            )
    return None


def _why_unread(receiver: Actor | None, sender: Actor) -> str:
    if receiver is None:
        return "that actor has not started yet"
    if receiver is sender:
        return "it sends to itself faster than it reads"
    if receiver.failure is not None:
        return f"that actor has failed: {receiver.failure.text}"
    if receiver.waiting_for:
        return f"that actor waits for {receiver.waiting_for}"
    return "that actor is paused" if receiver.status == "paused" else "that actor cannot keep up"
