"""What is being debugged: a debug session in an image, here or in another process."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Literal

from runa_core.ops.client import Client
from runa_core.ops.messages import R, Request
from runa_dap.printing import Printed


class Target:
    def __init__(
        self,
        kind: Literal["launch", "script", "test", "image", "actor", "recording"],
        client: Client,
        session: int,
        resources: AsyncExitStack,
    ) -> None:
        self.kind = kind
        self.client = client
        self.session = session
        self.resources = resources
        """Closing them ends the debug session, and an image that was launched for it."""
        self.actor_ref: str | None = None
        """The actor that was launched or attached to."""
        self.folder: Path | None = None
        """Where the image's sources are, if they are files, in the editor's spelling."""
        self.own_folder: Path | None = None
        """Where a launched program is, if that is outside `folder`. Sources are found there too."""
        self.address: str | None = None
        """Where a launched image listens."""
        self.printed: Printed | None = None
        """What a launched image's host functions print."""
        self.start: Callable[[], None] | None = None
        """Starts a test, whose scheduler no operation may set."""
        self.debugging = True
        self.stop_on_entry = False
        self.greeting: str | None = None

    @property
    def is_launched(self) -> bool:
        return self.kind in ("launch", "script", "test")

    async def call(self, request: Request[R]) -> R:
        return await self.client.call(request)
