"""A failing run as a short list of its messages, with a mark at those that mattered."""

from typing import NamedTuple

from runa_core.image import Actor, Context, Message, Observer
from runa_core.image.operations.looking import describe
from runa_core.rune.vm.formatting import debug
from runa_core.testing.plan import Plan, StepId
from runa_core.testing.run import Run
from runa_core.testing.steps import TEST, Step, key_of
from runa_core.values.drafts import thaw
from runa_core.values.reference import REFERENCE
from runa_core.values.tree import Value, size_of

_SHOWN_WHOLE = 24
_LAST_SHOWN = 6
_MOST_MARKS_SHOWN = 20
_MAX_CHARACTERS = 120
_MAX_VALUE_BYTES = 100_000


class _Line(NamedTuple):
    heading: str
    values: tuple[Value, ...] = ()
    step: StepId | None = None
    fault: str = ""


class Story(Observer):
    """Writes a line for each step, fault and crash of a run."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._lines: list[_Line] = []
        self._faults: list[_Line] = []
        """Those of the step that is being taken, which are told after it."""
        self._labels = {str(run.test.ref): TEST}
        self._next: dict[str, _Line] = {}
        """What each actor's present step does."""
        run.image.observers.add(self)
        run.network.listeners.append(self._carried)
        run.ledger.on_step.append(self._ended)
        run.ledger.on_crash.append(self._crashed)

    def spawned(self, actor: Actor) -> None:
        self._labels[str(actor.ref)] = describe(actor)

    def started(self, actor: Actor, context: Context) -> None:
        if message := context.turn.message:
            self._next[key_of(actor)] = self._handling(message, actor)
        elif actor is not self._run.test:
            self._next[key_of(actor)] = _Line(f"{describe(actor)} runs {context.turn.function}")

    def _handling(self, message: Message, actor: Actor) -> _Line:
        asker = self._run.network.asker_of(message)
        sender = self._labels.get(str(asker.ref if asker else message.sender), TEST)
        source = {"timer": "timer", "down": "monitor"}.get(message.kind, sender)
        return _Line(f"{source} -> {describe(actor)}", (message.value,))

    def _carried(self, message: Message, sender: Actor, to: Actor | None, fault: str) -> None:
        if to is None:
            return
        line = _Line(f"{describe(sender)} -> {self._labels[str(to.ref)]}", (message.value,))
        if fault:
            self._faults.append(line._replace(fault=fault))
        elif str(message.to) in self._run.image.parts.asks.by_address:
            self._next[key_of(to)] = line

    def _ended(self, step: Step) -> None:
        who = step.who
        if isinstance(who, int):
            self._lines.append(_Line(f"image.random gives {who}", fault="drawn" * bool(who)))
        elif who in self._next:
            self._lines.append(self._next.pop(who)._replace(step=step.id))
        elif actor := self._run.actors.get(who):
            self._lines.append(_Line(f"{describe(actor)} goes on", step=step.id))
        self._lines += self._faults
        self._faults.clear()

    def _crashed(self) -> None:
        self._lines.append(_Line("the image", fault="crashed"))

    def tell(self, plan: Plan) -> list[str]:
        """Call this once the run of that plan has ended."""
        lines = self._lines
        numbers = {line.step: number for number, line in enumerate(lines, 1) if line.step}
        notes = {number: line.fault for number, line in enumerate(lines, 1) if line.fault}
        told = []
        for step, after in plan.departures:
            if step in numbers:
                notes[numbers[step]] = f"put off until {numbers.get(after, 'the test went on')}"
                if after in numbers:
                    notes.setdefault(numbers[after], "")
            elif step.who in self._run.actors:
                told.append(f"  *  {self._still_to_come(self._run.actors[step.who])}")
        shown = set(range(1, len(lines) + 1)[-_LAST_SHOWN if len(lines) > _SHOWN_WHOLE else 0 :])
        shown.update(sorted(notes)[-_MOST_MARKS_SHOWN:])
        return [*self._numbered(sorted(shown), notes), *list(dict.fromkeys(told))[:_LAST_SHOWN]]

    def _numbered(self, shown: list[int], notes: dict[int, str]) -> list[str]:
        told, width, last = [], len(str(len(self._lines))), 0
        for number in shown:
            if number > last + 1:
                marked = sum(last < other < number for other in notes)
                told.append(
                    f"     ... {number - last - 1:,} more{f', {marked:,} with *' * bool(marked)}"
                )
            note, last = notes.get(number), number
            remark = f"  ({note})" if note and note != "drawn" else ""
            mark = " " if note is None else "*"
            told.append(
                f"  {mark}  {number:>{width}}  {self._text(self._lines[number - 1])}{remark}"
            )
        return told

    def _still_to_come(self, actor: Actor) -> str:
        if actor.active is None and actor.queued:
            return f"not yet handled: {self._text(self._handling(actor.queued[0], actor))}"
        return f"{describe(actor)} was put off to the end"

    def _text(self, line: _Line) -> str:
        return ": ".join([line.heading, *map(self._shown, line.values)])

    def _shown(self, value: Value) -> str:
        if size_of(value) > _MAX_VALUE_BYTES:
            return f"({size_of(value):,} bytes)"
        text = REFERENCE.sub(lambda ref: self._labels.get(ref[0], ref[0]), debug(thaw(value)))
        return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}..."
