"""The journal as a flow of messages: the latest ones, or all that one of them caused."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal

from runa_core.debug.breakpoints.probe import Sending
from runa_core.debug.expressions.display import show
from runa_core.debug.history.views import Viewer
from runa_core.debug.jobs import Job
from runa_core.debug.model import Location, Trace, TracedMessage
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Message, Turn
from runa_core.image.journal.selection import causes, consequences
from runa_core.image.turn.effects import as_id
from runa_core.values import ActorRef
from runa_core.values.drafts import thaw

MAX_TRACED = 10_000
MAX_LOCATED_STEPS = 1_000_000
"""The place of a send is found by replay, if the send came within so many instructions."""

_BATCH = 50
_OUTCOMES: dict[str, Literal["running", "committed", "failed", "dropped"]] = {
    "active": "running",
    "committed": "committed",
    "failed": "failed",
    "abandoned": "dropped",
}


class Tracer:
    """Answers questions about the journal's messages, and caches the place of each send."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._journal = viewer.image.journal
        self._places: dict[int, Location | None] = {}
        """Where each message was sent, by its id."""

    def recent(self, actor: ActorRef | None, after: int | None, limit: int) -> Job[Trace]:
        """The latest that were sent to or by `actor`."""
        newest = (
            turn
            for turn in self._journal.known()
            if turn.message
            and turn.id > (after or 0)
            and (actor is None or actor in (turn.actor, self._sender(turn.message)))
        )
        turns = list(islice(newest, limit + 1))
        return self.describe(sorted(turns[:limit], key=lambda turn: turn.id), len(turns) > limit)

    def caused_by(self, roots: list[Turn], limit: int) -> Job[Trace]:
        turns = list(islice(consequences(self._journal, roots), limit + 1))
        return self.describe(turns[:limit], len(turns) > limit)

    def attempts_at(self, message_id: str) -> list[Turn]:
        number = as_id(message_id.removeprefix("#"))
        found = [] if number is None else self._journal.handling(number)
        why = "it is still queued, was never sent, or is older than the journal"
        return _required(found, f"message {message_id[:40]}: {why}")

    def turn(self, number: int) -> list[Turn]:
        return _required(filter(None, [self._journal.get(number)]), f"turn {number}")

    def latest_from_outside(self, actor: ActorRef | None) -> list[Turn]:
        """For an actor that only other actors send to, it is what led to its latest message."""
        latest = None
        for turn in self._journal.known():
            if turn.message and actor in (None, turn.actor):
                if turn.message.cause is None:
                    return self._journal.handling(turn.message.id)
                latest = latest or turn
        if actor is None or latest is None:
            return _required((), f"message to {actor}" if actor else "message from a client")
        return [turn for turn in (latest, *causes(self._journal, latest)) if turn.message][-1:]

    def _sender(self, message: Message) -> ActorRef | None:
        """An ask's own `sender` is a one-shot address, and a notice has none."""
        if cause := self._journal.get(message.cause):
            return cause.actor
        return None if message.kind == "ask" else message.sender

    def describe(self, turns: list[Turn], truncated: bool) -> Job[Trace]:
        if len(self._places) > 2 * MAX_TRACED:
            self._places.clear()
        unplaced: dict[int, list[Message]] = {}
        for turn in turns:
            message = turn.message
            if message and message.cause and message.id not in self._places:
                unplaced.setdefault(message.cause, []).append(message)
        for at, (cause, messages) in enumerate(unplaced.items(), 1):
            yield from self._locate(self._journal.get(cause), messages)
            if at % _BATCH == 0:
                yield
        traced = []
        for at, turn in enumerate(turns, 1):
            traced.append(self._traced(turn))
            if at % _BATCH == 0:
                yield
        return Trace(traced, truncated, self._journal.dropped)

    def _locate(self, cause: Turn | None, messages: list[Message]) -> Job[None]:
        wanted = {m.id: m for m in messages if m.step <= MAX_LOCATED_STEPS and m.kind != "down"}
        places: dict[int, Location | None] = {message.id: None for message in messages}
        if cause and wanted and not (yield from self._viewer.problem(cause)):
            rerun = self._viewer.rerun(cause)

            def note(effect: Sending) -> bool:
                if isinstance(effect, Message) and effect.id in wanted:
                    del wanted[effect.id]
                    places[effect.id] = rerun.program.locate(rerun.invocation.frames(1)[0].location)
                return not wanted

            try:
                yield from rerun.advance(max(m.step for m in wanted.values()), None, note)
            finally:
                rerun.close()
        self._places.update(places)

    def _traced(self, turn: Turn) -> TracedMessage:
        message = turn.message
        assert message
        sender, cause = self._sender(message), self._journal.get(message.cause)
        named = cause or (self._viewer.image.find(sender) if sender else None)
        return TracedMessage(
            id=turn.id,
            message_id=str(message.id),
            cause=message.cause,
            kind=message.kind,
            sender=sender.text if sender else None,
            sender_name=named.name if named else None,
            receiver=turn.actor.text,
            receiver_name=turn.name,
            receiver_path=turn.path,
            preview=show(thaw(message.value)),
            outcome=_OUTCOMES[turn.outcome],
            failure=turn.error,
            sent_at=self._places.get(message.id),
            reply=_reply(turn, message),
        )


def _reply(turn: Turn, message: Message) -> str | None:
    if message.kind == "ask" and turn.outcome == "committed":
        for effect in turn.effects:
            if isinstance(effect, Message) and effect.to == message.sender:
                return show(thaw(effect.value))
    return None


def _required(turns: Iterable[Turn], what: str) -> list[Turn]:
    if found := list(turns):
        return found
    raise ImageError(ErrorCode.INVALID_ARGUMENT, f"the journal has no {what}")
