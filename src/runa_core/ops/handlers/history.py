"""Answers the questions about an image's past."""

import base64

from runa_core.debug.jobs import Job
from runa_core.debug.model import Explanation
from runa_core.ops import history as ops
from runa_core.ops.context import Context
from runa_core.ops.handlers.debug import debugger_of
from runa_core.ops.table import handles
from runa_core.ops.times import iso_time
from runa_core.recording.making import record


@handles(ops.ListFailures)
def list_failures(context: Context, request: ops.ListFailures) -> ops.Failures:
    log = context.image.failures
    failures = [
        ops.KeptFailure(
            kept.id, iso_time(kept.time), kept.actor.text, kept.name, kept.path, kept.error,
            kept.location, log.is_open(kept),
        )
        for kept in log
    ]  # fmt: skip
    return ops.Failures(failures[::-1])


@handles(ops.Record)
def record_turns(context: Context, request: ops.Record) -> Job[ops.Recorded]:
    data = yield from record(context.image, request.subject)
    return ops.Recorded(base64.b64encode(data).decode())


@handles(ops.ExplainState)
def explain_state(context: Context, request: ops.ExplainState) -> Job[Explanation]:
    actor = context.image.actor(request.actor_ref)
    explanation, _ = yield from context.owner.shared(debugger_of).why(actor, request.path)
    return explanation
