"""What the server knows of the joined image: its failures, actors, sources and host modules."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from runa_core.errors import ErrorCode
from runa_core.image import HostFunction, HostModule
from runa_core.ops.actors import ActorSummary, InspectActor, ListActors
from runa_core.ops.behaviors import GetBehavior
from runa_core.ops.client import Client
from runa_core.ops.errors import OpError
from runa_core.ops.messages import R, Request
from runa_core.ops.sources import ListSources, ReadSource
from runa_core.rune.diagnostics import Diagnostic
from runa_core.rune.source import SourceFile, Span
from runa_core.values import dump_natural
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import SUFFIX, actor_of, image_path_of, is_on_disk
from runa_lsp.failures import Failure, as_diagnostics
from runa_lsp.link import Joined

MAX_FAILURES = 100
"""How many failed actors are shown."""


class LiveImage:
    """A copy of what the editor shows of the joined image, renewed by `synchronize`."""

    def __init__(
        self,
        checker: Checker,
        host_modules: Sequence[HostModule],
        on_diagnostics: Callable[[], object],
        on_lenses: Callable[[], object],
    ) -> None:
        self._checker = checker
        self._files = checker.files
        self._own_modules = host_modules
        self._on_diagnostics = on_diagnostics
        self._on_lenses = on_lenses
        self._joined: Joined | None = None
        self._failures: dict[tuple[str, int, str | None], Failure] = {}
        self._source_ids: dict[str, str] = {}
        self.counts: dict[str, tuple[int, int]] = {}
        """For each source path that has a lens: its actors, and how many of them have failed."""

    def path_of(self, name: str) -> str | None:
        """The source path that a file has in the joined image."""
        if self._joined is None:
            return None
        if not is_on_disk(name):
            return image_path_of(name) or self._files.actor_paths.get(actor_of(name) or "")
        root = self._joined.info.root
        # An image in memory has no folder, but it may well have been given the files of this one.
        folder = self._files.source_root(name) if root is None else Path(root, "source")
        if not name.endswith(SUFFIX):
            return None
        for resolve in (os.path.abspath, os.path.realpath):
            if (file := Path(resolve(name))).is_relative_to(base := resolve(folder)):
                return file.relative_to(base).as_posix().removesuffix(SUFFIX)
        return None

    def diagnostics(self, name: str) -> list[Diagnostic]:
        if not self._failures or (source := self._checker.read(name)) is None:
            return []
        path, actor = self.path_of(name), actor_of(name)
        failures = [
            failure
            for failure in self._failures.values()
            if failure.path == path
            and (failure.actor_ref == actor if actor else not failure.is_temporary)
        ]
        if not failures:
            return []
        handle = self._checker.analysis(self._checker.home(name)).entry("handle")
        place = handle.name_node.span if handle and handle.source is source else Span(0, 0)
        return as_diagnostics(failures, source, place)

    async def count(self, client: Client, path: str) -> tuple[int, int]:
        everyone = await client.call(ListActors(limit=1, path=path))
        failed = await client.call(ListActors(limit=1, path=path, status="failed"))
        self.counts[path] = everyone.total, failed.total
        return self.counts[path]

    async def synchronize(self, joined: Joined | None) -> None:
        files = self._files
        before = self._failures, files.image_texts, files.actor_paths
        counts, is_new = dict(self.counts), joined is not self._joined
        if is_new:
            self._switch_to(joined)
        if joined is not None:
            await self._read_failures(joined.client)
            await self._read_sources(joined.client)
            for path in counts.keys() & {self.path_of(name) for name in files.buffers}:
                await self.count(joined.client, path)
        if is_new or before != (self._failures, files.image_texts, files.actor_paths):
            self._on_diagnostics()
        if is_new or counts != self.counts:
            self._on_lenses()

    def _switch_to(self, joined: Joined | None) -> None:
        """What a lost image said of its sources and host modules stays the best guess."""
        self._joined, self._failures, self.counts = joined, {}, {}
        if joined is None:
            return
        self._files.image_address = joined.address
        modules = {module.name: module for module in self._own_modules}
        for module in joined.info.host_modules:
            functions = [
                HostFunction(f.name, tuple(f.params), f.doc, f.is_async, f.optional, f.variadic)
                for f in module.functions
            ]
            modules[module.name] = HostModule(module.name, functions, module.doc)
        self._checker.environments.host_modules = tuple(modules.values())

    async def _read_failures(self, client: Client) -> None:
        failures = {}
        for actor in (await client.call(ListActors(limit=MAX_FAILURES, status="failed"))).actors:
            key = actor.actor_ref, actor.incarnation, actor.failure
            if failure := self._failures.get(key) or await _read_failure(client, actor):
                failures[key] = failure
        self._failures = failures

    async def _read_sources(self, client: Client) -> None:
        files = self._files
        remote = [name for name in files.buffers if actor_of(name) or image_path_of(name)]
        if not remote:
            return
        texts, ids, paths = {}, {}, {}
        for info in (await client.call(ListSources())).sources:
            if files.image_texts and self._source_ids.get(info.path) == info.source_id:
                texts[info.path], ids[info.path] = files.image_texts[info.path], info.source_id
            elif source := await _ask(client, ReadSource(info.path)):
                texts[info.path], ids[info.path] = source.text, source.source_id
        for actor in filter(None, map(actor_of, remote)):
            if behavior := await _ask(client, GetBehavior(actor)):
                paths[actor] = behavior.path
        files.image_texts, self._source_ids, files.actor_paths = texts, ids, paths


async def _ask(client: Client, request: Request[R]) -> R | None:
    """None if what it asks about has gone in the meantime."""
    try:
        return await client.call(request)
    except OpError as error:
        if error.code == ErrorCode.CONNECTION_CLOSED:
            raise
        return None


async def _read_failure(client: Client, actor: ActorSummary) -> Failure | None:
    snapshot = await _ask(client, InspectActor(actor.actor_ref))
    if snapshot is None or snapshot.failure is None:
        return None
    site, loaded = snapshot.failed_at, None
    if site is not None:
        behavior = await _ask(client, GetBehavior(actor.actor_ref))
        working = await _ask(client, ReadSource(site.path))
        for text in (behavior, working):
            if text is not None and text.source_id == site.source_id:
                loaded = SourceFile(site.path, text.text)
    path = site.path if site else actor.behavior_path
    return Failure(
        actor.actor_ref,
        actor.name,
        snapshot.failure,
        dump_natural(snapshot.reserved[0]) if snapshot.reserved else None,
        path,
        actor.temporary_behavior and path == actor.behavior_path,
        loaded,
        Span(site.start, site.end) if site else None,
    )
