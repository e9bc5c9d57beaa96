"""A client's expressions and assignments, in whichever frame it names."""

from functools import cached_property

from runa_core.debug.control.stopper import Stopper
from runa_core.debug.control.threads import ThreadTable
from runa_core.debug.expressions.completions import complete
from runa_core.debug.expressions.display import MAX_TEXT_LENGTH, PREVIEW_LENGTH
from runa_core.debug.expressions.evaluation import (
    CONSOLE_BUDGET,
    WATCH_BUDGET,
    Scope,
    evaluate,
    parse,
)
from runa_core.debug.expressions.paths import state_path
from runa_core.debug.inspect.editing import edit, obstacle
from runa_core.debug.inspect.scopes import Part
from runa_core.debug.inspect.stack import FramePlace, Stacks
from runa_core.debug.inspect.variables import VariableTree
from runa_core.debug.jobs import Job
from runa_core.debug.model import Choice, Purpose, Variable
from runa_core.debug.programs import Program
from runa_core.debug.target import Target
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Source
from runa_core.rune.vm.values import Value

_LENGTHS = {"clipboard": MAX_TEXT_LENGTH, "console": 4_000, "hover": 1_000}


class Evaluator:
    """Decides whether an expression is given copies or the handler's own values, and runs it."""

    def __init__(
        self,
        target: Target,
        stopper: Stopper,
        threads: ThreadTable,
        stacks: Stacks,
        tree: VariableTree,
    ) -> None:
        self._target, self._stopper, self._threads = target, stopper, threads
        self._stacks, self._tree = stacks, tree

    def evaluate(
        self, text: str, frame: int | None, purpose: Purpose, hexadecimal: bool
    ) -> Job[Variable]:
        place = yield from self._stacks.place(frame)
        expression, say = parse(text), self._threads.reporter.say
        if place.view is None and expression.is_place and expression.names & {"ctx", "msg"}:
            raise ImageError(
                ErrorCode.INVALID_STATE, "no actor is stopped, so there is no `ctx` or `msg`"
            )
        if purpose == "console" and expression.ends_in_let:
            say("A `let` ends with its input; write what uses it after the `;`")
        is_real = purpose == "console" and not expression.is_place
        in_past = place.stop is not None and place.stop.in_past
        if is_real and not expression.assigns and (in_past or obstacle(self._target, place)):
            is_real = False
            if place.stop is not None and expression.calls:
                say("This ran on copies, so it has changed nothing")
        if is_real:
            value = yield from self._edit(place, text)
        else:
            budget = CONSOLE_BUDGET if purpose == "console" else WATCH_BUDGET
            job = evaluate(self._scope(place), text, budget)
            value = yield from self._stacks.guard(job, place.stop)
        name = text.strip() if expression.is_place else f"({text.strip()})"
        part = Part(text, value, None if is_real else name, expression.is_place, state_path(text))
        return self._tree.describe(place, part, hexadecimal, _LENGTHS.get(purpose, PREVIEW_LENGTH))

    def set_variable(self, handle: int, name: str, value: str, hexadecimal: bool) -> Job[Variable]:
        return self._assign(*self._tree.child(handle, name), value, hexadecimal)

    def set_expression(
        self, text: str, frame: int | None, value: str, hexadecimal: bool
    ) -> Job[Variable]:
        part = Part(text, None, text.strip(), parse(text).is_place, state_path(text))
        place = yield from self._stacks.place(frame)
        return (yield from self._assign(place, part, value, hexadecimal))

    def complete(self, text: str, frame: int | None) -> Job[list[Choice]]:
        place = yield from self._stacks.place(frame)
        return (yield from self._stacks.guard(complete(self._scope(place), text), place.stop))

    def _assign(
        self, place: FramePlace, part: Part, value: str, hexadecimal: bool
    ) -> Job[Variable]:
        if not (part.settable and part.expression):
            raise ImageError(ErrorCode.READ_ONLY, f"`{part.name}` cannot be assigned to")
        parse(value)
        text = f"{part.expression} = {{ {value}\n}}; {part.expression}"
        part = part._replace(value=(yield from self._edit(place, text)))
        return self._tree.describe(place, part, hexadecimal)

    def _edit(self, place: FramePlace, text: str) -> Job[Value]:
        if problem := obstacle(self._target, place):
            raise ImageError(ErrorCode.READ_ONLY, problem)
        assert place.stop and place.view
        job = edit(self._stopper, self._threads, place.stop, place.view, place.position, text)
        value = yield from self._stacks.guard(job, place.stop)
        self._threads.reporter.show_unfinished_line(place.stop.actor)
        return value

    def _scope(self, place: FramePlace) -> Scope:
        if place.view:
            return place.view.scope(place.position)
        return Scope(self._target.image, self._empty_program, None)

    @cached_property
    def _empty_program(self) -> Program:
        image = self._target.image
        return Program(image.compiler.compile(Source.of("console", ""), image.sources), 0)
