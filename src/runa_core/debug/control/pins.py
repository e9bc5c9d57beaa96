"""How a session keeps actors, and perhaps the clock, from running while it looks at them."""

from runa_core.image import Actor, Image


class Pins:
    """A session's pins go with it. One over a single actor uses that actor's pause instead."""

    def __init__(
        self, image: Image, only: Actor | None, stop_all: bool, freeze_clock: bool
    ) -> None:
        self._image = image
        self._only = only
        self.stop_all = stop_all
        self._freeze_clock = freeze_clock
        self.halting: set[Actor] = set()
        """The actors whose stops also hold the clock or the other actors."""

    @property
    def stop_everyone(self) -> bool:
        return self.stop_all and bool(self.halting)

    def pin(self, actor: Actor, halts_others: bool) -> None:
        if self._only is None:
            self._image.parts.queue.pin(actor, self)
            if halts_others:
                self.halting.add(actor)
                self._update()
        elif not actor.failure:
            self._image.control.pause(actor)

    def unpin(self, actor: Actor) -> None:
        self.halting.discard(actor)
        self._update()
        self._image.parts.queue.unpin(actor, self)

    def _update(self) -> None:
        image = self._image
        if self.stop_all:
            image.parts.queue.pin_all(self, bool(self.halting))
        if self._freeze_clock:
            (image.clock.freezers.add if self.halting else image.clock.freezers.discard)(self)
