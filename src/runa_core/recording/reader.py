"""The rows of a recording to turns. They may be a stranger's, so everything in them is checked."""

import re

from runa_core.errors import ErrorCode, ImageError
from runa_core.image.code.bundle import Bundle
from runa_core.image.code.hosts import HostModule
from runa_core.image.code.sources import Source, check_path, check_text
from runa_core.image.journal.selection import MAX_RECORDED_TURNS
from runa_core.image.turn.effects import (
    Address,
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
from runa_core.image.turn.limits import check_name
from runa_core.image.turn.turn import FORGOTTEN, Answer, Arrival, Birth, Refusal, Turn, Wake
from runa_core.recording.rows import AnswerRow, BundleRow, Contents, EffectRow, MessageRow, TurnRow
from runa_core.values.reference import ActorRef
from runa_core.values.stored import ValueReader

MAX_CODE_CHARACTERS = 16 * 1024 * 1024
"""Of all programs together, since each may have to be compiled."""
_CHARACTERS_PER_SOURCE = 200
_NAME = re.compile(r"\w+")


def check_code_size(contents: Contents) -> None:
    bundled = (contents.texts[text] for row in contents.bundles for _, text in row.sources)
    if sum(len(text) + _CHARACTERS_PER_SOURCE for text in bundled) > MAX_CODE_CHARACTERS:
        problem = f"a recording may hold at most {MAX_CODE_CHARACTERS >> 20} MiB of code"
        raise ImageError(ErrorCode.LIMIT_EXCEEDED, problem)


class TurnReader:
    """Raises `ImageError`, or a `ValueError` or `LookupError`, at anything out of place."""

    def __init__(self, contents: Contents, first_id: int) -> None:
        self._rows, self._offset = contents.turns, first_id - 1
        _require(len(contents.turns) <= MAX_RECORDED_TURNS)
        check_code_size(contents)
        for text in contents.texts:
            check_text(text)
        self._texts = [Source.of("", text) for text in contents.texts]
        self._bundles = [self._bundle(row) for row in contents.bundles]
        self._value = ValueReader(contents.values).shared

    def turns(self) -> list[Turn]:
        return [self._turn(position, row) for position, row in enumerate(self._rows, 1)]

    def _turn(self, position: int, row: TurnRow) -> Turn:
        if row.name is not None:
            check_name(row.name)
        _require((row.function == "handle") == (row.message is not None))
        # Chains of turns must lead to earlier ones, or following them would never end.
        _require(row.previous is None or row.previous < position)
        _require(not row.previous or self._rows[row.previous - 1].actor == row.actor)
        _require(((row.message and row.message.cause) or FORGOTTEN) < position)
        return Turn(
            id=position + self._offset,
            previous=self._id(row.previous),
            actor=ActorRef.parse(row.actor),
            name=row.name,
            incarnation=row.incarnation,
            path=check_path(row.path),
            bundle=self._bundles[row.bundle],
            function=row.function,
            message=self._message(row.message) if row.message else None,
            time=row.time,
            state=self._value(row.state),
            effects=[self._effect(effect) for effect in row.effects],
            answers=[self._answer(answer) for answer in row.answers],
            replayable=row.replayable,
            edits=row.edits,
            outcome=row.outcome,
            steps=row.steps,
            state_after=self._value(row.state_after),
            error=row.error,
            is_imported=True,
        )

    def _id(self, position: int | None) -> int | None:
        return position + self._offset if position else position

    def _bundle(self, row: BundleRow) -> Bundle:
        names = [
            name for host in row.hosts for name in (host.name, *(f.name for f in host.functions))
        ]
        _require(bool(row.sources) and all(map(_NAME.fullmatch, names)))
        texts = [(check_path(path), self._texts[number]) for path, number in row.sources]
        hosts = tuple(HostModule(host.name, host.functions, host.doc) for host in row.hosts)
        return Bundle.of([Source(path, each.text, each.source_id) for path, each in texts], hosts)

    def _address(self, number: int) -> Address:
        address = self._value(number)
        if not isinstance(address, str | ActorRef):
            raise ValueError(address)
        return address

    def _reference(self, number: int) -> ActorRef:
        return ActorRef.parse(str(self._address(number)))

    def _message(self, row: MessageRow | None) -> Message:
        if row is None:
            raise ValueError(row)
        sender = None if row.sender is None else ActorRef.parse(row.sender)
        value, to = self._value(row.value), self._address(row.to)
        return Message(row.id, value, to, sender, row.kind, self._id(row.cause), row.step)

    def _effect(self, row: EffectRow) -> Effect:
        match row.kind:
            case "message":
                return self._message(row.message)
            case "timer":
                message = self._message(row.message)
                return Timer(message.id, row.number, message)
            case "cancel":
                return Cancel(row.number)
            case "spawn":
                return Spawn(
                    self._reference(row.target), row.path, self._bundles[row.bundle],
                    self._value(row.state), row.name, row.number, row.is_successor,
                )  # fmt: skip
            case "switch":
                return Switch(row.path, self._bundles[row.bundle])
            case "stop":
                return Stop()
            case "monitor":
                return Monitor(self._address(row.target))
            case "restart" | "skip" | "kill":
                return Supervise(row.kind, self._address(row.target))

    def _answer(self, row: AnswerRow) -> Answer | Wake:
        if row.question == "wake":
            arrivals = [Arrival(number, ok, self._value(at)) for number, ok, at in row.arrivals]
            return Wake(arrivals, row.steps, row.latest + self._offset)
        answer = Answer(row.question, tuple(map(self._value, row.arguments)))
        bundle = None if row.bundle is None else self._bundles[row.bundle]
        if row.refusal is not None:
            return answer._replace(result=Refusal(row.refusal))
        if row.question == "spawn":
            birth = Birth(self._reference(row.result), bundle, row.is_successor)
            return answer._replace(result=birth)
        result = bundle if row.question == "load" else self._value(row.result)
        _require(isinstance(result, _RESULT_TYPES.get(row.question, type(None))))
        return answer._replace(result=result)


_RESULT_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("now", "time", "random", "timer"), int),
    "lookup": (ActorRef, type(None)),
    "load": Bundle,
    "look": object,
    "act": (int, ActorRef, type(None)),
}


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
