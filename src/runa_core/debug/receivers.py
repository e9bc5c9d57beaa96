"""What to call the receiver of a message."""

from runa_core.image import Context, Image, Message, Spawn

_MAX_REMEMBERED = 10_000


def receiver_of(image: Image, context: Context, message: Message) -> str:
    """Its name if it has one. An ask's one-shot address stands for whoever asked."""
    if ask := image.parts.asks.by_address.get(str(message.to)):
        return ask.asker.label if ask.asker else "a client"
    if receiver := image.find(message.to):
        return receiver.label
    unborn = (e.name for e in context.outbox if isinstance(e, Spawn) and e.ref == message.to)
    return next(unborn, None) or str(message.to)


class Receivers:
    """Remembers their names, so that a moment looks the same again after they are gone."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._labels: dict[str, str] = {}

    def label(self, context: Context, message: Message) -> str:
        address = str(message.to)
        if address not in self._labels:
            if len(self._labels) >= _MAX_REMEMBERED:
                del self._labels[next(iter(self._labels))]
            self._labels[address] = receiver_of(self._image, context, message)
        return self._labels[address]
