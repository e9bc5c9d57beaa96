"""Spawning actors, and pausing, mending and ending them."""

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.image.actors.actor import Actor
from runa_core.image.actors.directory import Who
from runa_core.image.code.compiler import Behavior
from runa_core.image.parts import Parts
from runa_core.image.turn.effects import Message
from runa_core.image.turn.limits import (
    DEFAULT_MAILBOX,
    MAX_NAME_CHARACTERS,
    check_capacity,
    check_name,
)
from runa_core.image.turn.logs import LogLevel
from runa_core.values.tree import Value, make_record

MAIN = "main"


class Control:
    """The operations on an actor's life and state."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._directory, self._lifecycle = parts, parts.directory, parts.lifecycle

    def spawn(
        self,
        path: str,
        state: Value = None,
        *,
        name: str | None = None,
        mailbox: int = DEFAULT_MAILBOX,
    ) -> Actor:
        """Under a name that is in use, this gives the actor that has it."""
        directory = self._directory
        check_capacity(mailbox)
        if name is not None:
            check_name(name)
            if existing := directory.find(name):
                return existing
        directory.check_population()
        behavior = self._parts.load(path)
        ref = directory.promised.get(name or "") or directory.client_draws.reference()
        return directory.create(ref, behavior, state, name, mailbox)

    def spawn_script(self, path: str) -> Actor:
        """Make an actor that runs a source's top-level statements, or its `main`, and stops."""
        parts = self._parts
        code = parts.compiler.compile(parts.sources.read(path), parts.sources)
        function = code.unit.entry()
        if function is None or function.arity != 0:
            raise ImageError(
                ErrorCode.COMPILE_ERROR,
                f"{quote(path)} has nothing to run: no top-level statement, and no `fn main()`",
            )
        return self._create_script(Behavior(path, code), None, None)

    def spawn_test(self, behavior: Behavior, test: str) -> Actor:
        """Make an actor that runs the test function with that item path, and stops."""
        return self._create_script(behavior, test, f"test {test}"[:MAX_NAME_CHARACTERS])

    def _create_script(self, behavior: Behavior, test: str | None, name: str | None) -> Actor:
        ref = self._directory.client_draws.reference()
        actor = self._directory.create(ref, behavior, test, name, DEFAULT_MAILBOX)
        actor.is_script, actor.needs_init = True, False
        self._parts.queue.wake(actor)
        return actor

    def start_main(self) -> Actor | None:
        """Spawn the source `main` under that name and send it `start`, unless that was done."""
        if self._directory.find(MAIN) or self._parts.sources.find(MAIN) is None:
            return None
        actor, start = self.spawn(MAIN, name=MAIN), make_record({"op": "start"})
        number = self._directory.client_draws.message_id()
        self._parts.post.enqueue(actor, Message(number, start, actor.ref, None, "client"))
        return actor

    def pause(self, who: Who) -> None:
        actor = self._unfailed(who, "paused")
        if not actor.paused:
            self._set_paused(actor, True)

    def resume(self, who: Who) -> None:
        actor = self._unfailed(who, "resumed")
        if actor.paused or actor.pinned:
            self._set_paused(actor, False)

    def _unfailed(self, who: Who, verb: str) -> Actor:
        actor = self._directory.require(who)
        if actor.failure:
            raise ImageError(
                ErrorCode.INVALID_STATE,
                f"{actor.label} has failed, so it cannot be {verb}; restart, skip or kill it",
            )
        return actor

    def _set_paused(self, actor: Actor, paused: bool) -> None:
        parts, actor.paused = self._parts, paused
        parts.activity.record("paused" if paused else "resumed", actor)
        parts.queue.wake(actor)
        for hear in parts.observers.paused if paused else parts.observers.resumed:
            hear(actor)

    def stop(self, who: Who) -> None:
        """Have it run `shutdown` and go. This lifts a pause or a failure to get there."""
        actor = self._directory.require(who)
        self._parts.notices.announce_failure(actor)
        if actor.reserved is not None and actor.active is None:
            actor.queued.appendleft(actor.reserved)  # It is dropped with the rest, not retried.
            actor.reserved = None
        if actor.failure:
            actor.needs_init = False
        was_halted, actor.failure = actor.failure or actor.paused, None
        self._lifecycle.request_stop(actor)
        if was_halted:
            self._set_paused(actor, False)

    def kill(self, who: Who) -> None:
        self._lifecycle.remove(self._directory.require(who), "killed")

    def kill_all(self) -> int:
        """Remove every actor, and give their number. Their successors inherit no timer or key."""
        self._parts.sent_keys.clear()
        actors, post = list(self._directory.actors.values()), self._parts.post
        for number, (_, message) in list(post.timers.items()):
            post.cancel_timer(number)
            post.dead_letter(message, "its receiver was killed", self._directory.find(message.to))
        for actor in actors:
            self._parts.monitors.forget(actor)
        for actor in actors:
            self._lifecycle.remove(actor, "killed")
        return len(actors)

    def restart(self, who: Who) -> None:
        actor = self._directory.require(who)
        self._parts.notices.announce_failure(actor)
        self._lifecycle.restart(actor)

    def skip(self, who: Who) -> None:
        actor = self._directory.require(who)
        if actor.reserved is None and actor.failure is None:
            raise ImageError(ErrorCode.INVALID_STATE, f"{actor.label} has no message to skip")
        self._lifecycle.skip(actor)

    def set_state(self, who: Who, value: Value) -> None:
        actor = check_editable(self._directory.require(who))
        self._lifecycle.release_state(actor)
        actor.state = value
        self._parts.activity.record("edited", actor, detail="state")

    def set_log_level(self, who: Who, level: LogLevel | str) -> None:
        actor = self._directory.require(who)
        if level not in list(LogLevel):
            raise ImageError(
                ErrorCode.INVALID_ARGUMENT,
                f"{quote(level)} is not one of the log levels {', '.join(LogLevel)}",
            )
        actor.log_level = LogLevel(level)
        self._parts.activity.record("edited", actor, detail="log_level")


def check_editable(actor: Actor) -> Actor:
    if actor.active is not None:
        problem = "is in the middle of a handler; let that finish, or restart the actor"
    elif not (actor.failure or actor.paused or actor.pinned):
        problem = "can be edited only while it is paused or failed"
    else:
        return actor
    raise ImageError(ErrorCode.INVALID_STATE, f"{actor.label} {problem}")
