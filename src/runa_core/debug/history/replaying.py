"""Running all the turns of a recording again, on their own code or on today's."""

from contextlib import closing
from typing import NamedTuple

from attrs import evolve

from runa_core.debug.history.checking import difference, run_capped
from runa_core.debug.history.rerun import Rerun
from runa_core.debug.jobs import Job
from runa_core.debug.programs import Catalog, Program
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Code, Compiler, Context, Image, Replay, Sources, Turn
from runa_core.image.turn.replay import describe_call
from runa_core.image.turn.turn import Question, Request
from runa_core.rune.vm.errors import RuneError
from runa_core.values import Value


class Replayed(NamedTuple):
    """How one turn went. With neither field, it ended as it was recorded."""

    difference: str | None = None
    skipped: str | None = None
    """Why it was not run."""


class _Upgrade(Replay):
    """An `upgrade` that never ran, so the recording as a whole answers it, and always alike."""

    def __init__(self, turn: Turn, code: Code, image: Image) -> None:
        super().__init__(turn, code)
        self._gateway = image.parts.gateway

    def answer(
        self, context: Context, question: Question | Request, arguments: tuple[Value, ...]
    ) -> object:
        match question:
            case "now" | "time" | "lookup":
                return self._gateway.look_up(context, question, arguments)
            case "timer" | "random":
                return 0
        raise RuneError(f"it calls {describe_call(question, arguments)}, which a replay cannot")


class Replayer:
    """Replays each turn from its own recorded state. With `today`, the code comes from there."""

    def __init__(self, image: Image, today: tuple[Sources, Compiler] | None = None) -> None:
        self._image, self._today = image, today
        self._catalog = Catalog(image)
        self._programs: dict[str, Program] = {}

    def replay(self, turn: Turn) -> Job[Replayed]:
        if not turn.replayable:
            return Replayed(skipped="it was too long to record")
        try:
            program = self._program(turn)
            if program.code.id != turn.bundle.id:
                if why := _cannot_compare(turn, program.code):
                    return Replayed(skipped=why)
                turn = yield from self._upgraded(program, turn)
        except ImageError as error:
            return Replayed(error.message)
        return Replayed((yield from difference(self._image, program, turn)))

    def _program(self, turn: Turn) -> Program:
        if self._today is None:
            return self._catalog.of_turn(turn)
        if turn.path not in self._programs:
            sources, compiler = self._today
            code = compiler.compile(sources.read(turn.path), sources)
            self._programs[turn.path] = self._catalog.program(code)
        return self._programs[turn.path]

    def _upgraded(self, program: Program, turn: Turn) -> Job[Turn]:
        """A reload would convert the state, so the recorded states are converted first.

        What a spawn gave to `init` is left as it is, since no `upgrade` runs before that.
        """
        if program.code.upgrade is None or turn.function in ("script", "upgrade"):
            return turn
        before = turn.state
        if turn.function != "init":
            before = yield from self._upgrade(program, turn, before)
        if turn.outcome != "committed":
            return evolve(turn, state=before)
        after = yield from self._upgrade(program, turn, turn.state_after)
        return evolve(turn, state=before, state_after=after)

    def _upgrade(self, program: Program, turn: Turn, state: Value) -> Job[Value]:
        hook = evolve(turn, function="upgrade", message=None, state=state, effects=[], answers=())
        upgrade = _Upgrade(hook, program.code, self._image)
        with closing(Rerun(self._image, program, hook, upgrade)) as rerun:
            excess = yield from run_capped(self._image, rerun)
            error = rerun.invocation.error
            if problem := excess or (error and error.message):
                raise ImageError(ErrorCode.FAILED, f"`upgrade` cannot convert its state: {problem}")
            converted: Value = rerun.invocation.result
            return converted


def _cannot_compare(turn: Turn, code: Code) -> str | None:
    if turn.edits:
        return "a debugger changed it"
    if turn.function == "upgrade" and not (turn.outcome == "failed" and code.upgrade):
        return "it converted the state for other code"
    return None if turn.outcome in ("committed", "failed") else "it had not ended"
