"""What is being debugged. Every feature reads a target, and asks it before it changes anything."""

from typing import Literal, Protocol

from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Actor, Image, Progress, Turn

Change = Literal["run", "edit", "retry"]


class Target(Protocol):
    """A live image, a test's image or a recording."""

    @property
    def image(self) -> Image:
        """Its actors, their code, and the journal of their turns."""

    @property
    def runs_in_real_time(self) -> bool:
        """Whether the debugger's own work may count against an actor's slice."""

    @property
    def lets_others_run(self) -> bool:
        """Whether other actors may go on while one is stopped."""

    @property
    def opening(self) -> Turn | None:
        """The turn at which a session begins, if the target is a piece of the past."""

    def run(self, fuel: int) -> bool:
        """Let the target's own scheduler work a little. True if there is more to do."""

    def refusal(self, change: Change) -> str | None:
        """Why that change cannot be made to this target, if it cannot."""

    def step(self, actor: Actor, budget: int) -> Progress | None:
        """Give an actor a slice out of its order. None if the target allows no such thing."""


def require(target: Target, change: Change) -> None:
    if refusal := target.refusal(change):
        raise ImageError(ErrorCode.READ_ONLY, refusal)


class LiveImage:
    """An image that a host runs, in which everything may be changed."""

    lets_others_run = True
    opening = None

    def __init__(self, image: Image) -> None:
        self.image = image

    @property
    def runs_in_real_time(self) -> bool:
        return self.image.running

    def run(self, fuel: int) -> bool:
        return self.image.run(fuel)

    def refusal(self, change: Change) -> str | None:
        return None

    def step(self, actor: Actor, budget: int) -> Progress | None:
        return self.image.parts.scheduler.step(actor, budget)
