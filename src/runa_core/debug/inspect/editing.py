"""Changing a stopped actor from the debugger, in a way that every later replay repeats."""

from collections import deque

from runa_core.debug.control.stop import Stop
from runa_core.debug.control.stopper import Stopper
from runa_core.debug.control.threads import ThreadTable
from runa_core.debug.control.travel import STEP
from runa_core.debug.expressions.evaluation import CONSOLE_BUDGET, execute, prepare
from runa_core.debug.history.moments import LastStop
from runa_core.debug.history.views import View
from runa_core.debug.inspect.stack import FramePlace
from runa_core.debug.jobs import Job
from runa_core.debug.target import Target
from runa_core.errors import ErrorCode, ImageError
from runa_core.image.operations.adoption import adopt
from runa_core.image.turn.turn import Edit, Turn
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import UNLIMITED
from runa_core.rune.vm.values import Value
from runa_core.values import same
from runa_core.values.freezing import freeze


def obstacle(target: Target, place: FramePlace) -> str | None:
    """Why nothing can be changed in this frame, if that is so."""
    stop = place.stop
    if refusal := target.refusal("edit"):
        return refusal
    if stop is None or place.view is None:
        return "nothing can be changed while no actor is stopped"
    if place.is_sender:
        return "a sender's frames are read-only"
    kind = stop.moment.kind
    if kind == "rest" and not stop.in_past:
        return None
    if kind == "failure":
        return "the handler has failed; step back to change a value and take another course"
    if not stop.can_commit:
        return "an earlier message is read-only"
    if kind == "within":
        return "the actor is in the middle of an instruction; step first"
    return None


def edit(
    stopper: Stopper, threads: ThreadTable, stop: Stop, view: View, frame: int, text: str
) -> Job[Value]:
    """Run `text` in a frame. In the past, the rest of that run is dropped, and it goes on here."""
    if view.moment.kind == "rest":
        return (yield from _edit_committed_state(stop, view, text))
    scope = view.scope(frame)
    prepare(scope, text)
    if stop.in_past and view.rerun:
        old = view.context.turn
        turn = adopt(view.image.parts, stop.actor, view.rerun.replay)
        turn.edits = old.edits[: len(old.edits) - len(view.rerun.edits_ahead)]
        view.context.invocation.stop_at = UNLIMITED
        view.take_rerun()
        view.moment = stop.moment = stop.moment._replace(turn=turn)
        _take_as_present(stopper, threads, stop, old)
    record, turn = Edit(view.moment.steps, view.moment.effect, frame, text), view.context.turn
    turn.edits = [*turn.edits, record]

    def charge(fuel: int) -> None:
        record.fuel += fuel

    return (yield from execute(scope, text, CONSOLE_BUDGET, charge))


def _take_as_present(stopper: Stopper, threads: ThreadTable, stop: Stop, old: Turn) -> None:
    """The replay that `stop` shows has taken the place of `old`, so all sessions move there."""
    actor, own = stop.actor, threads.of(stop.actor)
    stop.in_past, own.present, own.present_cause = False, stop.moment, stop.cause
    threads.pins.pin(actor, halts_others=True)
    stopper.last_stops[actor] = LastStop("step", stop.moment.effect)
    stopper.attend(actor)
    for table, thread in stopper.threads_of(actor):
        undone = [m._replace(turn=stop.moment.turn) if m.turn is old else m for m in thread.undo]
        thread.undo = deque(undone, thread.undo.maxlen)
        if thread is not own and thread.present:
            thread.end_task()
            table.halt(actor, STEP)


def _edit_committed_state(stop: Stop, view: View, text: str) -> Job[Value]:
    actor = stop.actor
    stop.refresh()
    try:
        result = yield from execute(view.scope(), text, CONSOLE_BUDGET)
        state = freeze(view.context.state, "ctx.state")
    except (ImageError, RuneError) as error:
        view.context.state = actor.code.thaw(actor.state)
        raise ImageError(ErrorCode.EVALUATION_FAILED, error.message) from None
    if not same(state, actor.state):
        view.image.control.set_state(actor, state)
    return result
