"""The code lenses on `handle`, and the commands that they run."""

import asyncio
from collections.abc import Callable

from lsprotocol import types

from runa_core.ops.actors import ListActors, SpawnActor
from runa_core.ops.behaviors import ReloadActors
from runa_core.ops.client import Client
from runa_core.ops.errors import OpError
from runa_core.rune.analysis.reporter import count
from runa_core.rune.diagnostics import printable
from runa_core.workspace.actors.entries import handler_of
from runa_lsp.documents import name_for
from runa_lsp.errors import Refusal
from runa_lsp.link import PATIENCE_SECONDS, Link
from runa_lsp.live import LiveImage
from runa_lsp.view import View

ACTORS, SPAWN, RELOAD = "runa-lsp.actors", "runa-lsp.spawn", "runa-lsp.reload"

_MAX_LISTED_ACTORS = 10


class Lenses:
    """Counts the actors that run a file, and spawns or reloads them when a lens is clicked."""

    def __init__(self, link: Link, live: LiveImage, show: Callable[[str], object]) -> None:
        self._link = link
        self._live = live
        self._show = show

    async def lenses(self, uri: str, view: Callable[[], View | None]) -> list[types.CodeLens]:
        try:
            client, path = self._locate(uri)
            async with asyncio.timeout(PATIENCE_SECONDS):
                actors, failed = await self._live.count(client, path)
        except (Refusal, OpError, TimeoutError):
            return []
        seen = view()
        handle = handler_of(seen.analysis) if seen else None
        if seen is None or handle is None or handle.source is not seen.source:
            return []
        titles = {
            ACTORS: count(actors, "live actor") + (f", {failed} failed" if failed else ""),
            SPAWN: "Spawn",
            RELOAD: "Reload",
        }
        return [
            types.CodeLens(
                seen.range(handle.name_node), types.Command(title, command, arguments=[uri])
            )
            for command, title in titles.items()
            if actors or command != RELOAD
        ]

    async def run(self, command: str, uri: str) -> str:
        """Show, and give, what came of it."""
        client, path = self._locate(uri)
        try:
            if command == SPAWN:
                outcome = f"spawned {(await client.call(SpawnActor(path))).actor_ref} from {path}"
            elif command == RELOAD:
                reloaded = (await client.call(ReloadActors(path))).actor_refs
                outcome = f"reloaded {count(len(reloaded), 'actor')} from {path}"
            else:
                page = await client.call(ListActors(limit=_MAX_LISTED_ACTORS, path=path))
                listed = [f"{a.name or a.actor_ref} ({a.status})" for a in page.actors]
                listed += ["..."] * (page.total > len(listed))
                outcome = f"{path} runs in: {', '.join(listed) or 'no actor'}"
        except OpError as error:
            raise Refusal(error.message) from None
        self._show(printable(outcome))
        return outcome

    def _locate(self, uri: str) -> tuple[Client, str]:
        joined, path = self._link.joined, self._live.path_of(name_for(uri))
        if joined is None:
            raise Refusal("no image is joined; start one with `runa serve`")
        if path is None:
            raise Refusal(f"this file is not a source of the image at {joined.address}")
        return joined.client, path
