"""Hitting: deciding whether a table's breakpoints stop a turn, be it live or a replay."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from runa_core.debug.breakpoints.breakpoint import Breakpoint
from runa_core.debug.breakpoints.readings import Reading, read
from runa_core.debug.breakpoints.sites import ArmedSites
from runa_core.debug.breakpoints.table import BreakpointTable
from runa_core.debug.expressions.display import show
from runa_core.debug.expressions.evaluation import CONDITION_BUDGET, Scope, evaluate
from runa_core.debug.expressions.paths import path_expression
from runa_core.debug.jobs import finish
from runa_core.debug.model import BreakpointStatus
from runa_core.debug.programs import Catalog, Program
from runa_core.debug.receivers import receiver_of
from runa_core.debug.reporting import Reporter
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Context, Effect, Image, Message, Spawn, Timer
from runa_core.image.turn.logs import MAX_LOG_CHARACTERS
from runa_core.rune.vm.sites import Site
from runa_core.rune.vm.values import Str, Value, type_name
from runa_core.values.drafts import thaw

Sending = Message | Spawn

_FREE_FUEL = 1_000
"""A reading that costs more is charged to the turn, so that a wide watch starves nobody."""
_REASONS = {
    "line": "breakpoint",
    "function": "function breakpoint",
    "instruction": "instruction breakpoint",
}


def sending_of(effect: Effect) -> Sending | None:
    """The message or the spawn that an effect makes, if it makes one."""
    shown = effect.message if isinstance(effect, Timer) else effect
    return shown if isinstance(shown, Message | Spawn) else None


class Cause(NamedTuple):
    """Why an actor stopped."""

    reason: str
    description: str = ""
    text: str = ""
    hits: Sequence[int] = ()


class Probe:
    """Tests the conditions, hit counts and watched fields of one table's breakpoints.

    With no `reporter` it writes no logpoint and counts no hit, which is right for a replay.
    """

    def __init__(
        self,
        image: Image,
        catalog: Catalog,
        table: BreakpointTable,
        reporter: Reporter | None = None,
    ) -> None:
        self.table = table
        self._image = image
        self._catalog = catalog
        self._reporter = reporter
        self._readings: dict[Breakpoint, Reading] = {}
        self._past: dict[Program, dict[Site, list[Breakpoint]]] = {}
        self._at_past: dict[Site, list[Breakpoint]] = {}
        self._armed = ArmedSites()

    def enter_past(self, program: Program) -> None:
        """Bind the breakpoints in the code of a past turn, which may have been replaced since."""
        if program not in self._past:
            self._past[program] = self.table.sites_in_past(program)
        self._at_past = self._past[program]
        self._armed.replace(self._at_past)

    def close(self) -> None:
        self._armed.clear()

    @property
    def is_idle(self) -> bool:
        """Whether nothing but a failure could stop a run."""
        return not (self.table.watches_messages or any(b.kind != "event" for b in self.table))

    def traces(self, context: Context) -> bool:
        """Whether it needs to see the next instruction, armed or not."""
        is_starting = context.invocation.outcome is None and context.invocation.site is None
        return (is_starting and "receive" in self.table.events) or bool(self._watches(context))

    def begin(self, context: Context) -> None:
        """Note what the watched fields hold, before running on from here."""
        for found in self._watches(context):
            self._readings[found] = read(context.state, found.path)

    def forget_readings(self) -> None:
        self._readings.clear()

    def at_site(self, context: Context, site: Site) -> Cause | None:
        hits = self._fire(self._at_past.get(site) or self.table.at.get(site, ()), context)
        changed = self.at_change(context)
        if hits:
            numbers = [*(found.id for found in hits), *(changed.hits if changed else ())]
            return Cause(
                _REASONS[hits[0].kind], changed.description if changed else "", "", numbers
            )
        message = context.turn.message
        if message and context.invocation.steps == 0:
            return self._event("receive", context, {}, lambda: f"Received {_preview(message)}")
        return changed

    def at_change(self, context: Context) -> Cause | None:
        """Whether a watched field has changed since the last look."""
        for found in self._watches(context):
            new = read(context.state, found.path)
            if new.fuel > _FREE_FUEL and context.invocation.site:
                context.invocation.charge_trap(new.fuel)
            old, self._readings[found] = self._readings.get(found, new), new
            if new.matches(old):
                continue
            if self._fire([found], context):
                name = path_expression(found.path)
                change = f"{name} changed from {old.shown()} to {new.shown()}"
                return Cause("data breakpoint", change, hits=[found.id])
        return None

    def at_effect(self, context: Context, effect: Sending) -> Cause | None:
        if isinstance(effect, Message):
            if "send" not in self.table.events:
                return None
            given = {"to": thaw(effect.to), "msg": context.code.thaw(effect.value)}

            def describe() -> str:
                return f"Sent {_preview(effect)} to {receiver_of(self._image, context, effect)}"

            return self._event("send", context, given, describe)
        path = effect.path
        given = {"path": Str(path), "state": context.code.thaw(effect.state)}
        return self._event("spawn", context, given, lambda: f"Spawned {path}")

    def at_failure(self, context: Context) -> Cause | None:
        error = context.turn.error or ""
        cause = self._event("failure", context, {"error": Str(error)}, lambda: "Failed")
        return cause and cause._replace(text=error)

    def _watches(self, context: Context) -> Sequence[Breakpoint]:
        return self.table.data.get(context.turn.actor.text, ()) if self.table.data else ()

    def _event(
        self, name: str, context: Context, given: Mapping[str, Value], describe: Callable[[], str]
    ) -> Cause | None:
        hits = self._fire(self.table.events.get(name, ()), context, given)
        if not hits:
            return None
        reason = "exception" if name == "failure" else "breakpoint"
        return Cause(reason, describe(), hits=[found.id for found in hits])

    def _fire(
        self, candidates: Sequence[Breakpoint], context: Context, given: Mapping[str, Value] = {}
    ) -> list[Breakpoint]:
        return [found for found in candidates if self._stops(found, context, given)]

    def _stops(self, found: Breakpoint, context: Context, given: Mapping[str, Value]) -> bool:
        turn = context.turn
        if found.actor and found.actor != turn.name and "@" + found.actor != turn.actor.text:
            return False
        moment = (turn.id, context.invocation.steps)
        if self._reporter is None and (found.log or found.hit_test):
            return not found.log and moment in found.firings
        if found.condition:
            try:
                if not _truth(self._scope(context, given), found.condition):
                    return False
            except ImageError as error:
                self._complain(found, f"`{found.condition}`: {error.message}")
                # A filter meets messages of every shape, and most are not meant.
                return found.kind != "event" and not found.log
        if found.hit_test:
            found.hits += 1
            if not found.hit_test(found.hits):
                return False
            found.firings.append(moment)
        if found.log and self._reporter and (actor := self._image.find(turn.actor)):
            scope = self._scope(context, given)
            location = scope.program.locate(scope.frame.location) if scope.frame else None
            self._reporter.logpoint(actor, _interpolate(scope, found.log), location)
        return not found.log

    def _complain(self, found: Breakpoint, problem: str) -> None:
        if self._reporter and found.complaint is None:
            found.complaint = problem
            found.status = BreakpointStatus(found.id, True, problem, found.status.location)
            self._reporter.tell("breakpoint", breakpoint=found.status)
            self._reporter.say(f"A breakpoint's condition failed: {problem}")

    def _scope(self, context: Context, given: Mapping[str, Value]) -> Scope:
        frame = next(iter(context.invocation.frames(1)), None)
        return Scope(self._image, self._catalog.program(context.code), context, frame, given)


def _preview(message: Message) -> str:
    return show(thaw(message.value))


def _truth(scope: Scope, condition: str) -> bool:
    result = finish(evaluate(scope, condition, CONDITION_BUDGET))
    if type(result) is not bool:
        raise ImageError(
            ErrorCode.EVALUATION_FAILED, f"expected `bool`, but found `{type_name(result)}`"
        )
    return result


def _interpolate(scope: Scope, parts: list[str]) -> str:
    written = parts.copy()
    for at in range(1, len(parts), 2):
        try:
            value = finish(evaluate(scope, parts[at], CONDITION_BUDGET))
            written[at] = value.text if type(value) is Str else show(value, MAX_LOG_CHARACTERS)
        except ImageError as error:
            written[at] = f"<{error.message}>"
    return "".join(written)[:MAX_LOG_CHARACTERS]
