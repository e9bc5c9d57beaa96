"""The commonest turn, in few steps: a queued message is handled, and at most one is sent.

The lane does just what the scheduler, the journal and `try_commit` would do, and leaves the turn to
them as soon as it proves to be of any other kind. A property test holds the two ways to each other.
"""

from __future__ import annotations

from runa_core.image.actor import Actor
from runa_core.image.context import Context
from runa_core.image.effects import Message
from runa_core.image.journal import ENTRY_BYTES, NO_ANSWERS, Entry
from runa_core.image.kernel import Kernel
from runa_core.image.portable.drafts import thaw
from runa_core.image.portable.reference import ActorRef
from runa_core.image.portable.tree import size_of
from runa_core.rune.vm.containers import ABSENT
from runa_core.rune.vm.invocation import Outcome
from runa_core.rune.vm.types import blank

_RETURNED = Outcome.RETURNED


class ExpressLane:
    __slots__ = ("_kernel", "_spare")

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._spare: Context | None = None
        """That of the last commit. Nothing else refers to it, so it can serve again."""

    def begin(self, actor: Actor) -> Context | None:
        """Make the actor's next invocation, if that is simply to handle a queued message."""
        if (
            actor.halted
            or actor.reserved is not None
            or actor.active is not None
            or actor.upgrading_from is not None
            or actor.stopping
            or actor.is_script
            or not actor.queued
        ):
            return None
        kernel = self._kernel
        hook, journal = kernel.hook, kernel.journal
        if hook is not None and hook.is_attentive and hook.follows(actor):
            return None

        entry = blank(Entry)
        entry.message = actor.reserved = actor.queued.popleft()
        entry.previous = actor.last_entry
        entry.id = actor.last_entry = journal.latest = journal.latest + 1
        entry.actor = actor.ref
        entry.name = actor.name
        entry.behavior = actor.behavior
        entry.incarnation = actor.incarnation
        entry.state = actor.state
        entry.function = "handle"
        entry.time = kernel.clock.now
        entry.answers = NO_ANSWERS
        entry.replayable = True
        entry.edits = ()
        entry.effects = []
        entry.outcome = "active"
        entry.steps = entry.cost = 0
        entry.error = None
        entries = journal.entries
        entries.append(entry)
        if len(entries) > journal.max_entries:
            journal.bytes -= entries.popleft().cost

        context = self._spare
        if context is None:
            context = self._spare = Context(kernel, actor, entry)
        else:
            context.actor = actor
            context.entry = entry
            context.outbox = entry.effects
            context.message = thaw(entry.message.value)
            context.draft = ABSENT
            context.allocated = context.unburned = 0
            context.invocation.rewind()
        context.invocation.observer = None if hook is None else hook.observer
        actor.active = context
        return context

    def commit(self, context: Context) -> bool:
        """After its first run. False leaves the context to the caller."""
        kernel, actor, entry = self._kernel, context.actor, context.entry
        invocation, outbox = context.invocation, context.outbox
        message: Message = entry.message  # type: ignore[assignment]
        if (
            invocation.outcome is not _RETURNED
            or message.kind == "ask"
            or entry.answers is not NO_ANSWERS
            or not context.is_plain
            or actor.waiters is not None
        ):
            self._spare = None
            return False
        target = None
        if outbox:
            sent: Message = outbox[0]  # type: ignore[assignment]
            if len(outbox) == 1 and type(sent) is Message and type(sent.to) is ActorRef:
                target = kernel.directory.get(sent.to.text)
            if target is None or len(target.queued) + 1 >= target.capacity:
                self._spare = None
                return False

        actor.state = invocation.result
        actor.active = actor.reserved = None
        actor.handled += 1
        entry.outcome = "committed"
        entry.steps = invocation.steps
        cost = ENTRY_BYTES + context.allocated
        kernel.journal.charge(entry, cost if message.cause else cost + size_of(message.value))
        events, now = kernel.events, entry.time
        events.rows.append((now, "committed", entry.actor, message.id, None))
        if target is None:
            events.cursor += 1
        else:
            events.rows.append((now, "queued", target.ref, sent.id, None))
            events.cursor += 2
            target.queued.append(sent)
            if not target.scheduled and not target.halted and target.active is None:
                target.scheduled = True
                kernel.ready.append(target)
        if kernel.unsaved is not None:
            kernel.unsaved.actors.update((actor, target or actor))
        if actor.queued and not actor.scheduled:
            kernel.reconsider(actor)
        return True

    def close(self) -> None:
        if self._spare is not None:
            del self._spare.invocation.host  # Breaks a cycle, to leave no work for the collector.
