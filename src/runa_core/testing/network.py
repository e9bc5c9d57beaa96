"""The way of messages between a test's actors, with its faults and partitions."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from hashlib import blake2b
from typing import NamedTuple

from attrs import evolve

from runa_core.image import Actor, Message
from runa_core.image.parts import Parts
from runa_core.testing.plan import MessageId, Plan
from runa_core.testing.steps import key_of

_SHARES_DELAYED = (100, 30, 5)
"""In percent, one for each run. A few late messages overtake in other ways than many do."""


class Faults(NamedTuple):
    delay: int = 0
    loss: int = 0
    duplicate: int = 0
    crashes: int = 0


Listener = Callable[[Message, Actor, Actor | None, str], None]
"""Told of a message, its sender, its receiver or asker, and its fault in words if it met one."""


class Network:
    """Carries every send, ask and reply. The fault that each meets is the same in any order."""

    def __init__(self, parts: Parts, plan: Plan) -> None:
        self._parts, self._plan = parts, plan
        self._sent: Counter[tuple[str, str]] = Counter()
        self._askers: dict[str, Actor] = {}
        """By the one-shot address of each ask."""
        self._partitions: list[tuple[set[str], set[str]]] = []
        self.faults = Faults()
        self.listeners: list[Listener] = []
        self.met: set[MessageId] = set()
        """The messages that have met a fault which they might have escaped."""
        self.delayed = 0
        """How many messages are on their way."""
        parts.post.carry = self._carry

    @property
    def has_met_all(self) -> bool:
        """Whether every fault that the plan lists has happened."""
        return self.met.issuperset(self._plan.faults or ())

    def partition(self, these: Iterable[Actor], those: Iterable[Actor]) -> None:
        """An actor's successor of the same name is on the same side."""
        self._partitions.append(({each.label for each in these}, {each.label for each in those}))

    def heal(self) -> None:
        self._partitions.clear()

    def note_ask(self, message: Message, asker: Actor) -> None:
        self._askers[str(message.sender)] = asker

    def asker_of(self, message: Message) -> Actor | None:
        return self._askers.get(str(message.sender))

    def _carry(self, message: Message, sender: Actor) -> None:
        if message.kind == "ask":
            self.note_ask(message, sender)
        address = str(message.to)
        receiver = self._parts.directory.by_address.get(address) or self._askers.get(address)
        if receiver is None or receiver is sender or receiver.is_script:
            self._deliver(message, sender, receiver)
        elif any(self.faults[:3]):
            self._disturb(message, sender, receiver)
        else:
            self._deliver(message, sender, receiver)

    def _disturb(self, message: Message, sender: Actor, receiver: Actor) -> None:
        faults, plan, link = self.faults, self._plan, (key_of(sender), key_of(receiver))
        identity = MessageId(*link, self._sent[link])
        self._sent[link] += 1
        if plan.faults is None or identity in plan.faults:
            delays = self._delays(identity, faults)
        else:
            delays = [0]
        certain = [] if faults.loss == 100 else [0, 0] if faults.duplicate == 100 else [0]
        if delays == [0]:
            delays = certain
        elif delays != certain:
            self.met.add(identity)
        if delays != [0]:
            self._tell(message, sender, receiver, _in_words(delays))
        if not self._is_cut(sender, receiver):
            for delay in delays:
                self._send_late(delay, message, sender, receiver)
                message = evolve(message)

    def _delays(self, identity: MessageId, faults: Faults) -> list[int]:
        """How late each copy of the message arrives. There is none if it is lost."""
        seed = self._plan.seed
        chance = int.from_bytes(blake2b(repr((seed, *identity)).encode(), digest_size=32).digest())

        def below(bound: int) -> int:
            nonlocal chance
            chance, drawn = divmod(chance, bound)
            return drawn

        if below(100) < faults.loss:
            return []
        copies = 1 + (below(100) < faults.duplicate)
        share = _SHARES_DELAYED[seed % len(_SHARES_DELAYED)]
        return [below(faults.delay + 1) if below(100) < share else 0 for _ in range(copies)]

    def _send_late(self, delay: int, message: Message, sender: Actor, receiver: Actor) -> None:
        if delay == 0:
            self._deliver(message, sender, receiver)
            return
        self.delayed += 1
        clock = self._parts.clock
        clock.at(clock.now + delay, partial(self._arrive, message, sender, receiver))

    def _arrive(self, message: Message, sender: Actor, receiver: Actor) -> None:
        self.delayed -= 1
        self._deliver(message, sender, receiver)

    def _deliver(self, message: Message, sender: Actor, receiver: Actor | None) -> None:
        if self._partitions and receiver and self._is_cut(sender, receiver):
            return
        if self.listeners:
            self._tell(message, sender, receiver, "")
        self._parts.post.deliver(message, sender)

    def _is_cut(self, sender: Actor, receiver: Actor) -> bool:
        one, other = sender.label, receiver.label
        return one != other and any(
            (one in these and other in those) or (one in those and other in these)
            for these, those in self._partitions
        )

    def _tell(self, message: Message, sender: Actor, receiver: Actor | None, fault: str) -> None:
        for hear in self.listeners:
            hear(message, sender, receiver, fault)


def _in_words(delays: list[int]) -> str:
    words = {0: ["lost"], 1: [], 2: ["duplicated"]}[len(delays)]
    if any(delays):
        words.append(f"delayed by {' and '.join(map(str, delays))} ms")
    return ", ".join(words)
