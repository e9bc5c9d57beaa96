"""Following a message that was sent in the past to the turn that took it."""

from runa_core.debug.history.moments import Moment
from runa_core.image import Image, Message


def moment_of_receipt(image: Image, message: Message) -> Moment | None:
    """The start of the turn that handled it, or for a reply the asker's next instruction."""
    journal = image.journal
    if attempts := journal.handling(message.id):
        return Moment("site", attempts[0], 0)
    sender = journal.get(message.cause)
    ask = sender.message if sender else None
    if ask is None or ask.sender != message.to or str(message.to) in image.parts.asks.by_address:
        return None
    asker = journal.get(ask.cause)
    if ask.kind != "ask" or asker is None:
        return None
    return Moment("site", asker, min(ask.step, asker.steps - 1) if asker.steps else ask.step)
