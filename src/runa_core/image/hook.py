"""Where a debugger joins in."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runa_core.image.actor import Actor
    from runa_core.image.context import Context
    from runa_core.image.effects import Message, Spawn
    from runa_core.image.journal import Entry
    from runa_core.rune.vm.invocation import Observer


class StopHook:
    """Is told what actors do, as they do it.

    A method may hold and release actors and freeze the clock, but not tick, kill or install.
    """

    observer: Observer | None = None
    """Given to each new invocation."""
    is_attentive = True
    """While this is false, it `follows` nobody."""

    def follows(self, actor: Actor) -> bool:
        """If not, a message that runs straight to its commit may go unreported."""
        return True

    def started(self, actor: Actor, context: Context) -> None:
        """An invocation is ready for its first instruction. A hold keeps it there."""

    def stopped(self, actor: Actor, context: Context) -> None:
        """The invocation has stopped. Unless it is held now, it goes on at its next turn."""

    def effect(self, actor: Actor, context: Context, effect: Message | Spawn) -> None:
        """Called inside the invocation, which may be suspended here. An ask has not left yet."""

    def committed(self, actor: Actor, entry: Entry) -> None:
        """The state and the effects are in place."""

    def failed(self, actor: Actor, context: Context) -> bool:
        """True keeps the news from monitors and askers until `Image.announce_failure`."""
        return False

    def spawned(self, actor: Actor) -> None:
        """The actor exists, and has not run."""

    def installed(self, actor: Actor) -> None:
        """`actor.code` was replaced, perhaps by the same."""

    def restarted(self, actor: Actor) -> None:
        """Any invocation or failure is gone, and the incarnation has risen."""

    def removed(self, actor: Actor, reason: str) -> None:
        """`reason` is `stopped` or `killed`."""

    def paused(self, actor: Actor) -> None:
        """By `Image.pause`; holds are not reported."""

    def resumed(self, actor: Actor) -> None:
        """By `Image.resume` or `Image.stop`."""
