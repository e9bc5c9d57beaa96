from runa_core.image import Image
from runa_core.image.errors import ErrorCode, ImageError
from runa_core.ops import behaviors as ops
from runa_core.ops.context import Context
from runa_core.ops.messages import Done
from runa_core.ops.table import handles


@handles(ops.ReloadActor)
def reload_actor(context: Context, request: ops.ReloadActor) -> Done:
    context.image.reload(request.actor_ref)
    return Done()


@handles(ops.ReloadActors)
def reload_actors(context: Context, request: ops.ReloadActors) -> ops.Reloaded:
    try:
        reloaded = context.image.reload_all(request.path)
    except ImageError as error:
        if request.path is not None or error.code != ErrorCode.UNKNOWN_SOURCE:
            raise
        # The client named no path, so it needs telling where this one comes from.
        cause = f"nothing was reloaded, as an actor's source is gone: {error.message}"
        raise ImageError(error.code, cause) from None
    return ops.Reloaded([actor.ref.text for actor in reloaded])


@handles(ops.BecomeActor)
def become_actor(context: Context, request: ops.BecomeActor) -> Done:
    context.image.become(request.actor_ref, request.path)
    return Done()


@handles(ops.GetBehavior)
def get_behavior(context: Context, request: ops.GetBehavior) -> ops.Behavior:
    return _behavior(context.image, request.actor_ref)


@handles(ops.SaveBehavior)
def save_behavior(context: Context, request: ops.SaveBehavior) -> ops.Behavior:
    context.image.set_behavior(request.actor_ref, request.text, request.expected_source_id)
    return _behavior(context.image, request.actor_ref)


@handles(ops.PromoteBehavior)
def promote_behavior(context: Context, request: ops.PromoteBehavior) -> Done:
    context.image.publish_behavior(
        request.actor_ref,
        request.expected_path,
        request.expected_behavior_id,
        request.expected_source_id,
    )
    return Done()


def _behavior(image: Image, who: str) -> ops.Behavior:
    actor = image.actor(who)
    source = image.behavior(actor)
    temporary = (actor.pending or actor).temporary
    return ops.Behavior(actor.ref.text, actor.path, source.text, source.source_id, temporary)
