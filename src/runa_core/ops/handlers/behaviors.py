"""Carries out the operations that read and change an actor's code."""

import time

from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Image
from runa_core.ops import behaviors as ops
from runa_core.ops.context import Context
from runa_core.ops.errors import OpError
from runa_core.ops.messages import Done
from runa_core.ops.table import Job, handles

UPGRADE_WAIT_SECONDS = 2.0
_POLL_SECONDS = 0.002


@handles(ops.ReloadActor)
def reload_actor(context: Context, request: ops.ReloadActor) -> Job[ops.Reloaded]:
    context.image.code.reload(request.actor_ref)
    return _upgraded(context.image, [context.image.actor(request.actor_ref)])


@handles(ops.ReloadActors)
def reload_actors(context: Context, request: ops.ReloadActors) -> Job[ops.Reloaded]:
    try:
        reloaded = context.image.code.reload_all(request.path)
    except ImageError as error:
        if request.path is not None or error.code != ErrorCode.UNKNOWN_SOURCE:
            raise
        # The client named no path, so it needs telling where this one comes from.
        cause = f"nothing was reloaded, as an actor's source is gone: {error.message}"
        raise ImageError(error.code, cause) from None
    return _upgraded(context.image, reloaded)


@handles(ops.BecomeActor)
def become_actor(context: Context, request: ops.BecomeActor) -> Job[ops.Reloaded]:
    context.image.code.become(request.actor_ref, request.path)
    return _upgraded(context.image, [context.image.actor(request.actor_ref)])


def _upgraded(image: Image, actors: list[Actor]) -> Job[ops.Reloaded]:
    """Wait a little for the actors that can run to install their new code and run `upgrade`."""
    wanted = {actor: actor.pending or actor.behavior for actor in actors}
    awaited, end = list(actors), time.monotonic() + UPGRADE_WAIT_SECONDS
    while awaited and image.running and time.monotonic() < end:
        if _is_pending(awaited[-1]) and awaited[-1].status not in ("paused", "failed"):
            yield _POLL_SECONDS
        else:
            awaited.pop()
    refusals = [
        f"`upgrade` failed in {actor.label}, which keeps its old code: {actor.refused[1]}"
        for actor, behavior in wanted.items()
        if actor.refused and actor.refused[0] is behavior
    ]
    if refusals:
        others = f"; it failed in {len(refusals):,} of {len(actors):,} actors" * (len(actors) > 1)
        raise OpError(ErrorCode.FAILED, refusals[0] + others, {"hook": "upgrade"})
    pending = [actor.ref.text for actor in actors if _is_pending(actor)]
    return ops.Reloaded([actor.ref.text for actor in actors], pending)


def _is_pending(actor: Actor) -> bool:
    return bool(actor.installs or actor.upgrading_from) and not actor.removed


@handles(ops.GetBehavior)
def get_behavior(context: Context, request: ops.GetBehavior) -> ops.Behavior:
    return _behavior(context.image, request.actor_ref)


@handles(ops.SaveBehavior)
def save_behavior(context: Context, request: ops.SaveBehavior) -> ops.Behavior:
    context.image.code.set_behavior(request.actor_ref, request.text, request.expected_source_id)
    return _behavior(context.image, request.actor_ref)


@handles(ops.PromoteBehavior)
def promote_behavior(context: Context, request: ops.PromoteBehavior) -> Done:
    context.image.code.publish_behavior(
        request.actor_ref,
        request.expected_path,
        request.expected_behavior_id,
        request.expected_source_id,
    )
    return Done()


def _behavior(image: Image, who: str) -> ops.Behavior:
    actor = image.actor(who)
    source = image.code.behavior(actor)
    shared = (actor.pending or actor.behavior).replaces
    return ops.Behavior(
        actor.ref.text,
        actor.path,
        source.text,
        source.source_id,
        temporary=shared is not None,
        base_source_id=(source if shared is None else shared.source).source_id,
    )
