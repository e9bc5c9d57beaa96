"""The commands that show actors: `actors` and `inspect`."""

from runa_cli.arguments import source_path
from runa_cli.connection import Address, Json, Ref, call, connected
from runa_cli.output import count, filled_json_text, json_text, report, table
from runa_cli.terminal import one_line, printable
from runa_core.ops.actors import ActorSnapshot, ActorSummary, InspectActor, Status
from runa_core.ops.paging import all_actors

_FIXED_COLUMNS = 5
_LABEL_WIDTH = 13
_LONGEST_ONE_LINE_STATE = 80


async def actors(
    *,
    source: str | None = None,
    status: Status | None = None,
    address: Address = None,
    json: Json = False,
) -> None:
    """List the actors, in spawn order.

    Parameters
    ----------
    source
        Only those on this source path.
    status
        Only those with this status.
    """
    async with connected(address) as client:
        found = await all_actors(client, source and source_path(source), status)
    header = ["REFERENCE", "NAME", "STATUS", "MESSAGES", "SOURCE", "WAITING FOR", "FAILURE"]
    rows = [_row(actor) for actor in found]
    shown = [at for at in range(len(header)) if at < _FIXED_COLUMNS or any(r[at] for r in rows)]
    header, *rows = ([row[at] for at in shown] for row in [header, *rows])
    report(found, None if json else table(header, rows), as_json=json)


def _row(actor: ActorSummary) -> list[str]:
    messages = str(actor.queued_count + actor.reserved_count)
    notes = [actor.waiting_for or "", (actor.failure or "").partition("\n")[0]]
    return [actor.actor_ref, actor.name or "-", actor.status, messages, _source(actor), *notes]


def _source(actor: ActorSummary) -> str:
    marks = []
    if actor.temporary_behavior:
        marks.append("temporary")
    elif actor.stale:
        marks.append("stale")
    if actor.pending_path is not None:
        marks.append(f"pending {actor.pending_path}")
    return actor.behavior_path + (f" ({', '.join(marks)})" if marks else "")


async def inspect(ref: Ref, /, *, address: Address = None, json: Json = False) -> None:
    """Show an actor's status, committed state and mailbox."""
    snapshot = await call(address, InspectActor(ref))
    report(snapshot, None if json else _describe(snapshot), as_json=json)


def _describe(actor: ActorSnapshot) -> str:
    failure = "\n".join(filter(None, [actor.failure, actor.failure_location]))
    fields = {
        "reference": actor.actor_ref,
        "name": one_line(actor.name or ""),
        "source": one_line(_source(actor)),
        "status": actor.status + (", stopping" if actor.stopping else ""),
        "failure": printable(failure),
        "waiting for": one_line(actor.waiting_for or ""),
        "executing": one_line(_execution(actor)),
        "incarnation": str(actor.incarnation),
        "handled": str(actor.handled),
        "log level": actor.log_level,
        "state": filled_json_text(actor.state, _LONGEST_ONE_LINE_STATE),
        "mailbox": f"{actor.reserved_count + actor.queued_count} of {actor.mailbox_capacity}",
        "reserved": "\n".join(map(json_text, actor.reserved)),
        "queued": "\n".join(map(json_text, actor.queued)),
    }
    return "\n".join(
        label.ljust(_LABEL_WIDTH) + text.replace("\n", "\n" + " " * _LABEL_WIDTH)
        for label, text in fields.items()
        if text
    )


def _execution(actor: ActorSnapshot) -> str:
    if (active := actor.execution) is None:
        return ""
    return f"{active.function}, {count(active.steps, 'instruction')} in"
