"""Keeps sessions in step with what happens to actors: spawns, new code, restarts and removals."""

from collections.abc import Callable

from runa_core.debug.control.thread import PAUSE
from runa_core.debug.programs import Program
from runa_core.debug.session import DebugSession, Shared
from runa_core.image import Actor, LogEntry, Observer


class Keeper(Observer):
    """Observes the life of actors. It calls `changed` when the debugger may have less to do."""

    def __init__(
        self,
        shared: Shared,
        sessions: dict[int, DebugSession],
        detach: Callable[[int], None],
        changed: Callable[[], None],
    ) -> None:
        self._catalog, self._lists = shared.viewer.catalog, shared.lists
        self._stopper = shared.stopper
        self._sessions, self._detach, self._changed = sessions, detach, changed

    def logged(self, actor: Actor, entry: LogEntry) -> None:
        tables, context, location = self._stopper.watching(actor), actor.active, None
        if tables and context and (frames := context.invocation.frames(1)):
            location = self._catalog.program(context.code).locate(frames[0].location)
        for table in tables:
            table.reporter.logged(actor, str(entry.level), entry.text, location)

    def spawned(self, actor: Actor) -> None:
        if self._sessions and (program := self._catalog.add(actor)):
            self._announce_code(program)
        self._rebind_data(actor)

    def installed(self, actor: Actor) -> None:
        catalog = self._catalog
        self._lists.clear(actor)
        self._end_session_of(actor, "has new code; attach again to debug it")
        if (old := catalog.remove(actor)) is None:
            return
        added, new = catalog.add(actor), catalog.program(actor.code)
        if new is not old and not actor.temporary:
            for session in self._sessions.values():
                session.breakpoints.carry_over(old, new, catalog.loaded)
        for _, thread in self._stopper.threads_of(actor):
            if thread.step and not thread.present:
                thread.step.end_at_next_instruction()
        if catalog.unload(old) or added or new is not old:
            self._announce_code(added)

    def restarted(self, actor: Actor) -> None:
        self._end_session_of(actor, "was restarted; attach again to debug it")
        self._let_go(actor, ends_steps=True)

    def resumed(self, actor: Actor) -> None:
        self._let_go(actor, ends_steps=False)

    def paused(self, actor: Actor) -> None:
        for table in self._stopper.watching(actor):
            if table.only and table.of(actor).present is None:
                table.halt(actor, PAUSE)

    def removed(self, actor: Actor, reason: str) -> None:
        self._lists.clear(actor)
        self._stopper.last_stops.pop(actor, None)
        self._end_session_of(actor, f"was {reason}")
        for table in self._stopper.tables:
            if actor in table.states and not actor.is_script:
                table.reporter.say(f"{actor.label} was {reason}")
            table.actor_gone(actor)
        self._rebind_data(actor)
        if self._catalog.remove(actor) and self._catalog.unload():
            self._announce_code(None)
        self._changed()

    def _let_go(self, actor: Actor, ends_steps: bool) -> None:
        for table, thread in self._stopper.threads_of(actor):
            if thread.present:
                if not table.pins.stop_all:
                    table.reporter.tell("continued", actor)
                thread.close()
                table.let_go(thread, was_told=False)
            elif ends_steps:
                thread.close()
                table.tidy(thread)
        self._stopper.last_stops.pop(actor, None)
        self._changed()

    def _end_session_of(self, actor: Actor, why: str) -> None:
        for number, session in list(self._sessions.items()):
            if session.only is actor:
                self._detach(number)
                session.reporter.tell("ended", actor, text=f"{actor.label} {why}")

    def _rebind_data(self, actor: Actor) -> None:
        for session in self._sessions.values():
            if session.breakpoints.names(actor):
                session.rebind()

    def _announce_code(self, program: Program | None) -> None:
        for session in self._sessions.values():
            if session.only is None:
                for text in program.texts() if program else ():
                    session.reporter.tell("source", source=text)
                session.rebind()
