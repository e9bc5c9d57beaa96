"""Watches turns as they run, and stops one where any session or its actor's own list says so."""

from typing import NamedTuple

from runa_core.debug.breakpoints.own_lists import OwnLists
from runa_core.debug.breakpoints.probe import Cause, Sending, sending_of
from runa_core.debug.control.stepping import Step
from runa_core.debug.control.thread import ThreadState, failure_cause
from runa_core.debug.control.threads import ThreadTable
from runa_core.debug.history.moments import EffectKey, LastStop, effect_key
from runa_core.debug.target import Target
from runa_core.image import Actor, Context, Effect, Failure, Observer, Turn
from runa_core.rune.vm.invocation import Invocation, current
from runa_core.rune.vm.sites import Site

_TRAP_FUEL = 200
"""Testing a condition takes about as long as this many instructions."""

HANDLER_COMPLETED = Cause("step", "The handler has completed")
_UPGRADE_FAILED = "`upgrade` failed, so the old code stays. Mend it and `:retry`"
_LISTED = Cause("breakpoint", "At one of the actor's own breakpoints")


class _Halt(NamedTuple):
    """Decided inside an invocation, and carried out once that has been suspended."""

    causes: dict[ThreadTable, Cause]
    is_listed: bool = False
    effect: EffectKey | None = None


class Stopper(Observer):
    """Asks each session's probe and step at every armed site, send, commit and failure."""

    def __init__(self, target: Target, lists: OwnLists) -> None:
        self._target, self._image = target, target.image
        self._lists = lists
        self.tables: list[ThreadTable] = []
        """One for each session."""
        self.last_stops: dict[Actor, LastStop] = {}
        self.bounded: tuple[Actor, Step] | None = None
        """The step that is being taken on behalf of no session."""
        self.is_attentive = False
        """Whether some session needs to hear of each message, and not only of armed sites."""
        self._halt = _Halt({})

    def watching(self, actor: Actor) -> list[ThreadTable]:
        return [table for table in self.tables if table.watches(actor)]

    def threads_of(self, actor: Actor) -> list[tuple[ThreadTable, ThreadState]]:
        return [(table, table.states[actor]) for table in self.tables if actor in table.states]

    def attend(self, actor: Actor | None = None) -> None:
        """Bring up to date what the debugger is told of, in general and of that actor's turn."""
        self.is_attentive = any(
            table.states or table.followed or table.probe.table.watches_messages
            for table in self.tables
        )
        if actor and actor.active:
            self._watch(actor, actor.active)

    def follows(self, actor: Actor) -> bool:
        """While one actor is stopped, the others should not pay for it."""
        return self.is_attentive and any(
            actor in table.states or table.followed or table.probe.table.watches_messages
            for table in self.tables
        )

    def _watch(self, actor: Actor, context: Context) -> None:
        context.invocation.on_trap = self.at_site
        for table in self.watching(actor):
            table.probe.begin(context)
        context.invocation.tracing = self._traces(actor, context)

    def _traces(self, actor: Actor, context: Context) -> bool:
        steps = [thread.step for _, thread in self.threads_of(actor) if not thread.present]
        if self.bounded and self.bounded[0] is actor:
            steps.append(self.bounded[1])
        return any(step and step.tracing for step in steps) or any(
            table.probe.traces(context) for table in self.watching(actor)
        )

    def at_site(self, invocation: Invocation, site: Site, depth: int) -> bool:
        """The VM calls this before an armed instruction, and stops there if it gives True."""
        context = invocation.host
        assert isinstance(context, Context)
        actor, causes = self._image.actors[context.turn.actor], {}
        for table in self.watching(actor):
            thread = table.states.get(actor)
            if cause := table.probe.at_site(context, site):
                causes[table] = cause
            elif thread and thread.step and thread.step.reached(invocation, site, depth):
                causes[table] = thread.step_cause
        if invocation.tracing:
            invocation.tracing = self._traces(actor, context)
        own, bounded = self._lists.probes.get(actor), self.bounded
        is_listed = bool(own and own.at_site(context, site))
        if causes or is_listed or (bounded and bounded[1].reached(invocation, site, depth)):
            self._halt = _Halt(causes, is_listed)
            return True
        # A manual tick and a bounded step must get as far as they would with nobody watching.
        if self._target.runs_in_real_time and not bounded:
            invocation.charge_trap(_TRAP_FUEL)
        return False

    def started(self, actor: Actor, context: Context) -> None:
        context.invocation.on_trap = self.at_site
        if self.is_attentive and self.follows(actor):
            message = context.turn.message
            for table in self.watching(actor):
                if message and message.id in table.followed:
                    table.of(actor).await_instruction(Cause("step", "Handling the message"))
                    del table.followed[message.id]
            self._watch(actor, context)

    def effect(self, context: Context, effect: Effect) -> None:
        invocation = context.invocation
        if not self.is_attentive or current() is not invocation:  # the console's effects pass
            return
        actor, sending = self._image.actors[context.turn.actor], sending_of(effect)
        if sending and self.follows(actor):
            self._at_sending(actor, context, sending)

    def _at_sending(self, actor: Actor, context: Context, effect: Sending) -> None:
        invocation, causes = context.invocation, {}
        invocation.count_steps()
        for table in self.watching(actor):
            step = table.states[actor].step if actor in table.states else None
            if step and step.follows(effect, invocation) and table.follow(effect):
                step.close()
            if cause := table.probe.at_effect(context, effect):
                causes[table] = cause
        if causes:
            self._halt = _Halt(causes, effect=effect_key(effect))
            invocation.suspend()

    def stopped(self, actor: Actor, context: Context) -> None:
        (causes, is_listed, effect), self._halt = self._halt, _Halt({})
        if is_listed:
            causes = dict.fromkeys(self.watching(actor), _LISTED) | causes
        is_hit = is_listed or any(cause.hits for cause in causes.values())
        self.last_stops[actor] = LastStop("breakpoint" if is_hit else "step", effect)
        for table, cause in causes.items():
            table.halt(actor, cause)
        if is_listed:
            self._image.control.pause(actor)

    def committed(self, actor: Actor, turn: Turn) -> None:
        is_last = actor.removed or turn.function in ("script", "shutdown")
        if not self.is_attentive or is_last or not self.follows(actor):
            return
        for table in self.watching(actor):
            thread, cause = table.states.get(actor), None
            if thread and not actor.installs:
                thread.awaits_upgrade = False
            if actor.ref.text in table.probe.table.data:
                state = actor.code.thaw(actor.state)
                cause = table.probe.at_change(self._image.sandbox.context(turn, actor.code, state))
            if cause or (thread and thread.is_stepping):
                table.halt(actor, cause or HANDLER_COMPLETED)
            elif thread:
                table.tidy(thread)

    def failed(self, actor: Actor, context: Context) -> None:
        for table in self.watching(actor):
            cause, thread = table.probe.at_failure(context), table.states.get(actor)
            if cause or (thread and thread.step):
                table.halt(actor, cause or failure_cause(actor), context)
            elif actor.is_script:
                table.actor_gone(actor, context.turn.error or "")

    def upgrade_failed(self, actor: Actor, failure: Failure) -> None:
        """A retry that went on would commit its message on the code that was to be replaced."""
        for table, thread in self.threads_of(actor):
            if thread.step or (thread.awaits_upgrade and not actor.installs):
                thread.awaits_upgrade = False
                table.halt(actor, Cause("exception", _UPGRADE_FAILED, failure.report))
