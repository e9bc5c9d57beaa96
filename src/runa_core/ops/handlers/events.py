"""Carries out the operations that read and subscribe to logs and events."""

from itertools import islice, takewhile

from runa_core.image import Image
from runa_core.image.turn.logs import SEVERITY, LogLevel
from runa_core.ops import events as ops
from runa_core.ops.context import Context
from runa_core.ops.errors import require_range
from runa_core.ops.handlers.feed import Subscription, wire_event, wire_log_entry
from runa_core.ops.messages import Done
from runa_core.ops.table import handles
from runa_core.ops.times import milliseconds_of

MAX_LOG_ENTRIES = 10_000


@handles(ops.GetLogs)
def get_logs(context: Context, request: ops.GetLogs) -> ops.Logs:
    require_range("limit", request.limit, 0, MAX_LOG_ENTRIES)
    wanted = _addresses(context.image, request.actor_refs)
    since = None if request.since is None else milliseconds_of(request.since)
    levels = list(LogLevel)[SEVERITY[LogLevel(request.level)] :]
    newest_first = (
        entry
        for entry in takewhile(
            lambda e: e.sequence > request.after, reversed(context.image.logbook)
        )
        if (wanted is None or entry.actor in wanted or entry.name in wanted)
        and (request.before is None or entry.sequence < request.before)
        and (since is None or entry.time_of_day >= since)
        and entry.level in levels
    )
    return ops.Logs([wire_log_entry(entry) for entry in islice(newest_first, request.limit)][::-1])


class _EventCursor:
    def __init__(self, context: Context) -> None:
        self.position = 0


@handles(ops.GetEvents)
def get_events(context: Context, request: ops.GetEvents) -> ops.Events:
    cursor = context.local(_EventCursor)
    events, dropped = context.image.events.since(cursor.position)
    cursor.position = context.image.events.cursor
    return ops.Events([wire_event(event) for event in events], dropped)


@handles(ops.Subscribe)
def subscribe(context: Context, request: ops.Subscribe) -> Done:
    context.local(Subscription).change(request, _addresses(context.image, request.actor_refs))
    return Done()


def _addresses(image: Image, given: list[str] | None) -> set[str] | None:
    """The references of those actors, and the addresses of removed ones that still have a log."""
    if given is None:
        return None
    living = {actor.ref.text for address in given if (actor := image.find(address))}
    gone = {address for address in given if not image.find(address)}
    if gone:
        logged = {address for e in reversed(image.logbook) for address in (e.actor, e.name)}
        for address in gone - logged:
            image.actor(address)  # raises
    return living | gone
