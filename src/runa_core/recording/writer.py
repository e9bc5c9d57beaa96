"""Turns to the rows of a recording. Texts and large values that turns share are written once."""

from bisect import bisect_right

from attrs import evolve

from runa_core.image.code.bundle import Bundle
from runa_core.image.turn.effects import (
    Cancel,
    Effect,
    Message,
    Monitor,
    Spawn,
    Stop,
    Supervise,
    Switch,
    Timer,
)
from runa_core.image.turn.turn import FORGOTTEN, Answer, Birth, Refusal, Turn, Wake
from runa_core.recording.rows import AnswerRow, BundleRow, EffectRow, HostRow, MessageRow, TurnRow
from runa_core.values.stored import ValueWriter


class TurnWriter:
    """Gives the row of each turn, and collects the values, texts and bundles that rows name."""

    def __init__(self, turns: list[Turn]) -> None:
        self._ids = [turn.id for turn in turns]
        self._positions = {turn.id: position for position, turn in enumerate(turns, 1)}
        self._bundles: dict[str, int] = {}
        self.values = ValueWriter()
        self.texts: dict[str, int] = {}
        self.bundles: list[BundleRow] = []

    def position(self, turn_id: int | None) -> int | None:
        return None if turn_id is None else self._positions.get(turn_id, FORGOTTEN)

    def row(self, turn: Turn) -> TurnRow:
        share = self.values.share
        return TurnRow(
            actor=turn.actor.text,
            incarnation=turn.incarnation,
            path=turn.path,
            bundle=self._bundle(turn.bundle),
            function=turn.function,
            time=turn.time,
            state=share(turn.state),
            outcome=turn.outcome,
            steps=turn.steps,
            state_after=share(turn.state_after, earlier=turn.state),
            previous=self.position(turn.previous),
            name=turn.name,
            message=self._message(turn.message) if turn.message else None,
            effects=[self._effect(effect) for effect in turn.effects],
            answers=[self._answer(answer) for answer in turn.answers],
            replayable=turn.replayable,
            edits=list(turn.edits),
            error=turn.error,
        )

    def _bundle(self, bundle: Bundle) -> int:
        if bundle.key not in self._bundles:
            self._bundles[bundle.key] = len(self.bundles)
            texts = self.texts
            sources = [(p, texts.setdefault(s.text, len(texts))) for p, s in bundle.sources.items()]
            hosts = [HostRow(host.name, list(host.functions), host.doc) for host in bundle.hosts]
            self.bundles.append(BundleRow(sources, hosts))
        return self._bundles[bundle.key]

    def _message(self, message: Message) -> MessageRow:
        share, sender = self.values.share, message.sender.text if message.sender else None
        value, to, cause = share(message.value), share(message.to), self.position(message.cause)
        return MessageRow(message.id, value, to, message.kind, sender, cause, message.step)

    def _effect(self, effect: Effect) -> EffectRow:
        share = self.values.share
        match effect:
            case Message():
                return EffectRow("message", self._message(effect))
            case Timer():
                return EffectRow("timer", self._message(effect.message), effect.delay)
            case Cancel():
                return EffectRow("cancel", number=effect.timer_id)
            case Spawn():
                return EffectRow(
                    "spawn", None, effect.capacity, share(effect.ref), share(effect.state),
                    effect.path, self._bundle(effect.bundle), effect.name, effect.is_successor,
                )  # fmt: skip
            case Switch():
                return EffectRow("switch", path=effect.path, bundle=self._bundle(effect.bundle))
            case Stop():
                return EffectRow("stop")
            case Monitor():
                return EffectRow("monitor", target=share(effect.target))
            case Supervise():
                return EffectRow(effect.action, target=share(effect.target))

    def _answer(self, answer: Answer | Wake) -> AnswerRow:
        share = self.values.share
        if not isinstance(answer, Answer):
            arrivals = [(number, ok, share(value)) for number, ok, value in answer.arrivals]
            latest = bisect_right(self._ids, answer.latest)
            return AnswerRow("wake", arrivals=arrivals, steps=answer.steps, latest=latest)
        row = AnswerRow(answer.question, [share(each) for each in answer.arguments])
        match result := answer.result:
            case Refusal():
                return evolve(row, refusal=result.text)
            case Bundle():
                return evolve(row, bundle=self._bundle(result))
            case Birth(ref, bundle, is_successor):
                number = None if bundle is None else self._bundle(bundle)
                return evolve(row, result=share(ref), bundle=number, is_successor=is_successor)
            case _:
                return evolve(row, result=share(result))
