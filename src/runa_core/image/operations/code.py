"""Changing the code of actors, and the sources that they use."""

from attrs import evolve

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.directory import Who
from runa_core.image.code.compiler import Behavior, Code
from runa_core.image.code.sources import Source, check_path, check_text
from runa_core.image.parts import Parts
from runa_core.rune.diagnostics import Diagnostic


class CodeOperations:
    """Reloads, temporary behaviors, and the changes to sources that concern their actors."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._sources, self._compiler = parts, parts.sources, parts.compiler
        self._actors, self._actor = parts.directory.actors, parts.directory.require

    def compile(self, path: str) -> Code:
        return self._compiler.compile(self._sources.read(path), self._sources)

    def validate(self, text: str, path: str | None = None) -> list[Diagnostic]:
        """As if `text` stood at `path`. Nothing is saved, run or cached, so any thread may ask."""
        check_text(text)
        root = Source.of(check_path(path or "unsaved"), text)
        return self._compiler.validate(root, self._sources.detached())

    def is_stale(self, who: Who) -> bool:
        """Whether a reload would change the code of an actor that follows its source."""
        behavior = self._actor(who).behavior
        source = self._sources.last_seen(behavior.path)
        return not behavior.temporary and not (
            source is not None
            and source.source_id == behavior.code.source.source_id
            and behavior.code.has_modules(self._sources.last_seen)
        )

    def reload(self, who: Who) -> None:
        actor = self._actor(who)
        self.become(actor, _next(actor).path)

    def become(self, who: Who, path: str) -> None:
        actor = self._actor(who)
        behavior = Behavior(path, self.compile(path)) if actor.is_script else self._parts.load(path)
        if actor.is_script and behavior.code.unit.entry() is None:
            raise ImageError(ErrorCode.COMPILE_ERROR, f"{quote(path)} has nothing to run")
        self._parts.installer.schedule(actor, behavior)

    def reload_all(self, path: str | None = None) -> list[Actor]:
        """Every actor, or those whose code comes from `path`; none if any source is broken."""
        if path is not None:
            self._sources.read(path)
        actors = [
            actor
            for actor in self._actors.values()
            if not (actor.is_script or _next(actor).temporary)
            and (path in (None, _next(actor).path) or path in list(_next(actor).code.sources)[1:])
        ]
        loaded = {
            each: self._parts.load(each) for each in dict.fromkeys(_next(a).path for a in actors)
        }
        for actor in actors:
            self._parts.installer.schedule(actor, loaded[_next(actor).path])
        return actors

    def behavior(self, who: Who) -> Source:
        """The text to edit as a temporary behavior: the one there is, or else the loaded text."""
        actor = self._actor(who)
        behavior = _next(actor) if _next(actor).temporary else actor.behavior
        return evolve(behavior.code.source, path=behavior.path)

    def set_behavior(self, who: Who, text: str, expected_id: str | None = None) -> Source:
        actor = self._actor(who)
        check_text(text)
        current = self.behavior(actor)
        if expected_id not in (None, current.source_id):
            raise _behavior_conflict(actor)
        source = Source.of(current.path, text)
        code = self._compiler.compile(source, self._sources)
        code.check_actor()
        before = _next(actor) if _next(actor).temporary else actor.behavior
        behavior = Behavior(current.path, code, replaces=before.replaces or before.code)
        self._parts.installer.schedule(actor, behavior)
        return source

    def publish_behavior(
        self, who: Who, path: str, behavior_id: str, expected_source_id: str | None
    ) -> Source:
        """Copy a temporary behavior to its working source, if neither has changed."""
        actor = self._actor(who)
        if not _next(actor).temporary:
            raise ImageError(ErrorCode.INVALID_STATE, f"{actor.label} has no temporary behavior")
        current = self.behavior(actor)
        if (current.path, current.source_id) != (path, behavior_id):
            raise _behavior_conflict(actor)
        return self._sources.save(path, current.text, expected_source_id)

    def users_of(self, path: str) -> list[Actor]:
        """The actors whose installed or pending path this is."""
        return [
            a for a in self._actors.values() if path in (b.path for b in (a.behavior, *a.installs))
        ]

    def rename_source(self, old: str, new: str, update_actors: bool = False) -> list[Actor]:
        self._sources.check_rename(old, new)
        users = self.users_of(old)
        if users and not update_actors:
            raise _in_use(old, users, "their paths would have to change with it")
        self._sources.rename(old, new)

        def moved(behavior: Behavior) -> Behavior:
            return evolve(behavior, path=new) if behavior.path == old else behavior

        for actor in users:
            actor.behavior = moved(actor.behavior)
            actor.installs = tuple(map(moved, actor.installs))
            actor.upgrading_from = actor.upgrading_from and moved(actor.upgrading_from)
            self._parts.activity.touch(actor)
        return users

    def delete_source(self, path: str) -> None:
        if users := [actor for actor in self.users_of(path) if not actor.failure]:
            raise _in_use(path, users, "stop them first")
        self._sources.delete(path)


def _next(actor: Actor) -> Behavior:
    return actor.pending or actor.behavior


def _behavior_conflict(actor: Actor) -> ImageError:
    return ImageError(
        ErrorCode.SOURCE_CONFLICT, f"the behavior of {actor.label} has changed since it was read"
    )


def _in_use(path: str, users: list[Actor], advice: str) -> ImageError:
    names = ", ".join(actor.label for actor in users[:3]) + (", ..." if len(users) > 3 else "")
    return ImageError(ErrorCode.SOURCE_IN_USE, f"actors use {quote(path)} ({names}); {advice}")
