"""A `ctx` that can only look, for a debugger's watches and conditions."""

from collections.abc import Callable
from typing import NoReturn

from runa_core.image.code.compiler import Code
from runa_core.image.turn.context import Context
from runa_core.image.turn.turn import Question, Turn
from runa_core.rune.vm import types as rune
from runa_core.rune.vm.errors import RuneError
from runa_core.values.tree import Value

_HARMLESS = ("now", "time", "lookup", "look")


def _refuse(*arguments: object) -> NoReturn:
    raise RuneError("this evaluation may only look; it cannot have an effect")


class Sandbox:
    """An outside that passes on the questions which change nothing, and refuses all else."""

    effect_listeners = (_refuse,)
    begin = write = log = _refuse

    def __init__(self, look: Callable[[Context, Question, tuple[Value, ...]], object]) -> None:
        self._look = look

    def context(self, turn: Turn, code: Code, state: rune.Value) -> Context:
        context = Context(turn, code, self, [], lambda: 0)
        context.state = state
        return context

    def answer(self, context: Context, question: Question, arguments: tuple[Value, ...]) -> object:
        return self._look(context, question, arguments) if question in _HARMLESS else _refuse()
