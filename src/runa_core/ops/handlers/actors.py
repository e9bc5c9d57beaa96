"""Carries out the operations on actors."""

import hashlib
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from runa_core.errors import ErrorCode, quote
from runa_core.image import Actor, Ask, Image, LogLevel
from runa_core.image.operations.control import Control
from runa_core.ops import actors as ops
from runa_core.ops.context import Context, Later
from runa_core.ops.errors import OpError, require_range
from runa_core.ops.messages import Done, Request
from runa_core.ops.table import handles
from runa_core.ops.times import iso_time
from runa_core.values import Value, dump_natural, from_python
from runa_core.values.tree import size_of

MAX_ASK_TIMEOUT_MS = 24 * 60 * 60 * 1000
MAX_SUMMARY_FAILURE = 500
DEAD_LETTER_PAGE_BYTES = 256 * 1024
"""A page ends once it is this large, since nothing else runs while it is encoded."""


@handles(ops.SpawnActor)
def spawn_actor(context: Context, request: ops.SpawnActor) -> ops.Spawned:
    image = context.image
    count = len(image.actors)
    state = from_python(request.state, "state")
    actor = image.control.spawn(request.path, state, name=request.name, mailbox=request.mailbox)
    return ops.Spawned(actor.ref.text, created=len(image.actors) > count)


@handles(ops.SendMessage)
def send_message(context: Context, request: ops.SendMessage) -> ops.Sent:
    mail, value = context.image.mail, from_python(request.message, "message")
    if request.key is None:
        return ops.Sent(str(mail.send(request.actor_ref, value).id))
    number, is_new = mail.send_once(request.actor_ref, value, request.key)
    return ops.Sent(str(number), queued=is_new)


@handles(ops.AskActor)
def ask_actor(context: Context, request: ops.AskActor) -> Later[ops.Reply]:
    require_range("timeout_ms", request.timeout_ms, 1, MAX_ASK_TIMEOUT_MS)
    image = context.image

    def answered(ask: Ask) -> None:
        cancel_timeout()
        if ask.error is None:
            answer.resolve(ops.Reply(ask.reply))
        else:
            answer.fail(OpError(ask.error.code, ask.error.message))

    def give_up() -> None:
        message = f"{request.actor_ref} did not reply within {request.timeout_ms} ms"
        actor = image.find(request.actor_ref)
        if actor is not None and actor.status == "paused":
            message += "; it is paused"
        elif actor is not None and actor.held_by:
            message += f"; it waits for {actor.waiting_for}"
        elif not image.running and image.busy:
            message += "; the scheduler is manual, and nobody ticked it"
        answer.fail(OpError(ErrorCode.TIMEOUT, message, {"running": image.running}))
        cancel_timeout()
        ask.drop()

    answer: Later[ops.Reply] = Later(abandon=give_up)
    ask = image.mail.ask(request.actor_ref, from_python(request.message, "message"), answered)
    cancel_timeout = context.owner.after(request.timeout_ms / 1000, give_up)
    return answer


@handles(ops.ListActors)
def list_actors(context: Context, request: ops.ListActors) -> ops.ActorList:
    require_range("offset", request.offset, 0, 2**31)
    require_range("limit", request.limit, 0, ops.MAX_PAGE)
    image = context.image
    matching: Iterable[Actor] = image.actors.values()
    total = len(image.actors)
    words = (request.search or "").casefold().split()
    if request.path is not None or request.status is not None or words:
        matching = [
            actor
            for actor in matching
            if request.path in (None, actor.path)
            and (request.status is None or actor.status == request.status)
            and _matches(actor, words)
        ]
        total = len(matching)
    page = islice(matching, request.offset, request.offset + request.limit)
    return ops.ActorList([_summarize(image, actor) for actor in page], total)


def _matches(actor: Actor, words: list[str]) -> bool:
    """Whether each word is the actor's status, starts its reference, or is in its name or path."""
    return all(
        word == actor.status.value
        or word in f"{actor.name or ''} {actor.path}".casefold()
        or (word.startswith("@") and actor.ref.text.casefold().startswith(word))
        for word in words
    )


def _summarize(image: Image, actor: Actor) -> ops.ActorSummary:
    failure = actor.failure.text[:MAX_SUMMARY_FAILURE] if actor.failure else None
    return ops.ActorSummary(**_summary_fields(image, actor), failure=failure)


def _summary_fields(image: Image, actor: Actor) -> dict[str, Any]:
    site = actor.failure.site if actor.failure else None
    return {
        "actor_ref": actor.ref.text,
        "name": actor.name,
        "status": actor.status.value,
        "incarnation": actor.incarnation,
        "behavior_path": actor.path,
        "implementation_id": actor.code.id,
        "pending_path": actor.pending.path if actor.pending else None,
        "temporary_behavior": (actor.pending or actor).temporary,
        "stale": image.code.is_stale(actor),
        "queued_count": len(actor.queued),
        "reserved_count": int(actor.reserved is not None),
        "failed_at": ops.FailureSite(*site) if site else None,
        "waiting_for": actor.waiting_for,
    }


@handles(ops.InspectActor)
def inspect_actor(context: Context, request: ops.InspectActor) -> ops.ActorSnapshot:
    actor = context.image.actor(request.actor_ref)
    active, failure = actor.active, actor.failure
    read_only = context.owner.target.refusal("edit")
    editable = actor.status in ("paused", "failed") and active is None and read_only is None
    execution = None
    if active is not None:
        execution = ops.Telemetry(active.turn.function, active.invocation.steps, actor.waiting_for)
    return ops.ActorSnapshot(
        **_summary_fields(context.image, actor),
        failure=failure.text if failure else None,
        failure_location=failure.location if failure else None,
        state=actor.state,
        reserved=[] if actor.reserved is None else [actor.reserved.value],
        queued=[message.value for message in actor.queued],
        mailbox_capacity=actor.capacity,
        log_level=actor.log_level.value,
        stopping=actor.stopping,
        editable=editable,
        read_only=read_only,
        handled=actor.handled,
        execution=execution,
        state_id=_digest([actor.state]) if editable else None,
        mailbox_id=_mailbox_id(actor) if editable else None,
    )


def _digest(values: Iterable[Value]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(f"{dump_natural(value)}\n".encode())
    return digest.hexdigest()[:32]


def _mailbox_id(actor: Actor) -> str:
    reserved = [] if actor.reserved is None else [actor.reserved.value]
    return _digest([len(reserved), *reserved, *(message.value for message in actor.queued)])


def _edit_conflict(actor: Actor, part: str) -> OpError:
    message = f"the {part} of {actor.label} has changed since it was read"
    return OpError(ErrorCode.EDIT_CONFLICT, message)


def _lifecycle(request_type: type[Request[Done]], action: Callable[[Control, str], None]) -> None:
    @handles(request_type)
    def handler(context: Context, request: Any) -> Done:
        action(context.image.control, request.actor_ref)
        return Done()


_lifecycle(ops.PauseActor, Control.pause)
_lifecycle(ops.ResumeActor, Control.resume)
_lifecycle(ops.StopActor, Control.stop)
_lifecycle(ops.KillActor, Control.kill)
_lifecycle(ops.RestartActor, Control.restart)
_lifecycle(ops.SkipMessage, Control.skip)


@handles(ops.KillAllActors)
def kill_all_actors(context: Context, request: ops.KillAllActors) -> ops.Killed:
    return ops.Killed(context.image.control.kill_all())


@handles(ops.SetState)
def set_state(context: Context, request: ops.SetState) -> Done:
    actor = context.image.actor(request.actor_ref)
    if request.expected_state_id not in (None, _digest([actor.state])):
        raise _edit_conflict(actor, "state")
    context.image.control.set_state(request.actor_ref, from_python(request.state, "state"))
    return Done()


@handles(ops.SetMailbox)
def set_mailbox(context: Context, request: ops.SetMailbox) -> Done:
    actor = context.image.actor(request.actor_ref)
    if request.expected_mailbox_id not in (None, _mailbox_id(actor)):
        raise _edit_conflict(actor, "mailbox")
    reserved = [from_python(message) for message in request.reserved]
    queued = [from_python(message) for message in request.queued]
    context.image.mail.set_mailbox(request.actor_ref, reserved, queued)
    return Done()


@handles(ops.SetLogLevel)
def set_log_level(context: Context, request: ops.SetLogLevel) -> Done:
    context.image.control.set_log_level(request.actor_ref, LogLevel(request.level))
    return Done()


@handles(ops.ListDeadLetters)
def list_dead_letters(context: Context, request: ops.ListDeadLetters) -> ops.DeadLetterList:
    require_range("offset", request.offset, 0, 2**31)
    require_range("limit", request.limit, 0, ops.MAX_PAGE)
    kept, page, size = context.image.dead_letters, [], 0
    for message, reason, name, time in islice(kept, request.offset, request.offset + request.limit):
        sender = message.sender.text if message.sender else None
        page.append(
            ops.DeadLetter(
                str(message.id), iso_time(time), str(message.to), name, sender, message.kind,
                reason, message.value,
            )
        )  # fmt: skip
        size += size_of(message.value)
        if size >= DEAD_LETTER_PAGE_BYTES:
            break
    return ops.DeadLetterList(page, len(kept), kept.dropped)


@handles(ops.ResendDeadLetter)
def resend_dead_letter(context: Context, request: ops.ResendDeadLetter) -> ops.Resent:
    if not re.fullmatch("[0-9]{1,19}", request.message_id):
        raise OpError(ErrorCode.INVALID_ARGUMENT, f"{quote(request.message_id)} is no message id")
    return ops.Resent(str(context.image.mail.resend(int(request.message_id), request.actor_ref).to))
