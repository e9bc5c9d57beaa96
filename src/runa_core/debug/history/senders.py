"""Who sent a message, and who sent that one, each replayed up to its send."""

from typing import NamedTuple

from runa_core.debug.history.moments import Moment
from runa_core.debug.history.views import View, Viewer
from runa_core.debug.jobs import Job
from runa_core.image import Message, Turn

MAX_SENDERS = 8
MAX_SENDER_STEPS = 20_000_000
"""A stack is asked for at every stop, so it waits for no longer a replay than this."""

_VERBS = {"ask": "asked", "reply": "answered", "timer": "timer set", "down": "notice caused"}


class Sender(NamedTuple):
    label: str
    view: View | None = None


class Senders:
    """The senders of one message. Their replays are kept from step to step."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._message: Message | None = None
        self._chain: list[Sender] = []

    def of(self, message: Message | None) -> Job[list[Sender]]:
        found: list[Sender] = []
        try:
            if message is not self._message:
                yield from self._collect(message, found)
            if message is not self._message:  # another request may have been quicker
                self._message, self._chain, found = message, found, self._chain
        finally:
            _close(found)
        return self._chain

    def close(self) -> None:
        _close(self._chain)
        self._message, self._chain = None, []

    def _collect(self, message: Message | None, found: list[Sender]) -> Job[None]:
        steps = 0
        while message and message.cause is not None:
            cause = self._viewer.image.journal.get(message.cause)
            if cause is None or len(found) == MAX_SENDERS:
                why = "not shown" if cause else "forgotten: the journal ends here"
                return found.append(Sender(f"earlier senders are {why}"))
            label = f"{_VERBS.get(message.kind, 'sent')} by {cause.name or cause.actor}"
            steps += message.step
            if steps > MAX_SENDER_STEPS or not cause.replayable:
                return found.append(Sender(f"{label}, which ran too long to replay"))
            if problem := (yield from self._viewer.problem(cause)):
                return found.append(Sender(f"{label}; {problem}"))
            moment = moment_of_sending(cause, message)
            view = (yield from self._viewer.replayed(moment)) if moment else None
            found.append(Sender(label, view))
            message = cause.message


def moment_of_sending(cause: Turn, message: Message) -> Moment | None:
    if message.kind != "down":
        return Moment("effect", cause, message.step, message.id)
    return Moment("failure", cause, cause.steps) if cause.outcome == "failed" else None


def _close(senders: list[Sender]) -> None:
    for view in filter(None, (sender.view for sender in senders)):
        view.close()
