"""Reading a recording as plain data: its turns, a turn's steps, a stack, and values at a step."""

from contextlib import closing

from runa_core.debug.expressions.display import show
from runa_core.debug.expressions.evaluation import evaluate
from runa_core.debug.history.moments import Moment
from runa_core.debug.history.senders import Senders
from runa_core.debug.history.views import View, Viewer
from runa_core.debug.history.why import explain, parse_path
from runa_core.debug.jobs import Job
from runa_core.debug.programs import Catalog
from runa_core.debug.recorded import RecordedImage
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Turn, describe_effect
from runa_core.rune.vm.invocation import Invocation
from runa_core.rune.vm.sites import Location, Site
from runa_core.values import Value
from runa_core.values.drafts import thaw

STEPS_A_PAGE = 100
_SHOWN_FRAMES = 16
_VALUE_LENGTH = 400
_RESULT_LENGTH = 8_000

Data = dict[str, object]


class Past:
    """Answers questions about one recording. A step is the number of an instruction in its turn."""

    def __init__(self, recorded: RecordedImage) -> None:
        self._image, self.focus = recorded.image, recorded.opening
        self._viewer = Viewer(self._image, Catalog(self._image))

    def turns(self, before: int | None) -> list[Data]:
        """Newest first."""
        turns = reversed(self._image.journal)
        return [_summary(turn) for turn in turns if before is None or turn.id < before]

    def steps(self, number: int | None, start: int) -> Job[Data]:
        turn, found = self._turn(number), []
        yield from self._viewer.require(turn)

        def note(invocation: Invocation, site: Site, depth: int) -> bool:
            found.append({"step": invocation.steps, **_place(site)})
            return len(found) >= STEPS_A_PAGE

        with closing(self._viewer.rerun(turn)) as rerun:
            yield from rerun.advance(start)
            if site := rerun.invocation.site:
                note(rerun.invocation, site, 0)
            rerun.invocation.tracing = True
            yield from rerun.advance(turn.steps - (turn.outcome != "committed"), note)
        return {"turn": turn.id, "total": turn.steps, "steps": found}

    def stack(self, number: int | None, step: int | None) -> Job[Data]:
        turn = self._turn(number)
        if problem := (yield from self._viewer.problem(turn)):
            described = _summary(turn) | {"no_frames": problem, "state_before": _shown(turn.state)}
        else:
            with closing((yield from self._view(turn, step))) as view:
                described = _summary(turn) | _described(view)
        if turn.outcome == "committed":
            described["state_after"] = _shown(turn.state_after)
        with closing(Senders(self._viewer)) as senders:
            chain = yield from senders.of(turn.message)
            described["senders"] = [
                {"label": label}
                | ({"turn": sender.context.turn.id} | _described(sender) if sender else {})
                for label, sender in chain
            ]
        return described

    def evaluate(self, text: str, number: int | None, step: int | None, frame: int) -> Job[Data]:
        with closing((yield from self._view(self._turn(number), step))) as view:
            if not 0 <= frame < max(len(view.frames), 1):
                raise _invalid(f"there are {len(view.frames)} frames, counted from 0")
            return {"value": show((yield from evaluate(view.scope(frame), text)), _RESULT_LENGTH)}

    def why(self, actor: str, path: str) -> Job[Data]:
        found = self._image.actor(actor)
        latest = self._image.journal.get(found.turns.latest)
        rest = Moment("rest", latest, 0, state=found.state)
        explanation, moment = yield from explain(self._viewer, rest, None, parse_path(path))
        place = {"turn": explanation.turn, "step": moment.steps} if moment else {}
        return {"explanation": explanation.lines(), **place}

    def _turn(self, number: int | None) -> Turn:
        turn = self.focus if number is None else self._image.journal.get(number)
        if turn is None:
            raise _invalid(f"the recording has the turns 1 to {self._image.journal.latest}")
        return turn

    def _view(self, turn: Turn, step: int | None) -> Job[View]:
        """With no step, at the turn's failure, or else before its last instruction."""
        if step is None and turn.outcome == "failed":
            return self._viewer.replayed(Moment("failure", turn, turn.steps))
        step = max(turn.steps - 1, 0) if step is None else step
        if not 0 <= step < max(turn.steps, 1):
            raise _invalid(f"turn {turn.id} has the steps 0 to {turn.steps - 1}")
        return self._viewer.replayed(Moment("site", turn, step))


def _summary(turn: Turn) -> Data:
    message = turn.message
    facts: Data = {
        "turn": turn.id,
        "actor": turn.label,
        "function": turn.function,
        "message": _shown(message.value) if message else None,
        "sent_by_turn": (message.cause or None) if message else None,
        "outcome": turn.outcome,
        "error": turn.error,
    }
    return {name: fact for name, fact in facts.items() if fact is not None}


def _shown(value: Value) -> str:
    return show(thaw(value), _VALUE_LENGTH)


def _described(view: View) -> Data:
    frames = [
        {
            "function": frame.name,
            **_place(frame.location),
            "locals": {
                local.name: show(local.value, _VALUE_LENGTH)
                for local in frame.locals()
                if not local.shadowed and local.value is not view.context
            },
        }
        for frame in view.frames[:_SHOWN_FRAMES]
    ]
    return {
        "frames": frames,
        "state": show(view.context.state, _VALUE_LENGTH),
        "effects_so_far": [describe_effect(effect) for effect in view.context.outbox[-10:]],
    }


def _place(location: Location) -> Data:
    file = location.function.source
    line = file.line_of(location.start)
    start, end = file.line_span(line)
    return {"at": f"{file.name}:{line + 1}", "code": file.text[start:end].strip()}


def _invalid(why: str) -> ImageError:
    return ImageError(ErrorCode.INVALID_ARGUMENT, why)
