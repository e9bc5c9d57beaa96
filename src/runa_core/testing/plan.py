"""A run written down as its differences from the ordinary one, and the token that carries it."""

import base64
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import cattrs
from attrs import frozen

from runa_core.errors import ErrorCode, ImageError, quote

_VERSION = "r1"
_NOT_OF_A_TOKEN = re.compile(r"[\W_]")
_MAX_TOKEN_BYTES = 1_000_000
_MAX_MESSAGES = 1_000_000


class StepId(NamedTuple):
    """Whose step it is, and how many that one had taken before. Other actors do not change it."""

    who: str
    number: int


class Departure(NamedTuple):
    """A departure from the ordinary order: `step` is put off until `after` has been taken."""

    step: StepId
    after: StepId


class MessageId(NamedTuple):
    """Two actors, and how many messages the first had sent to the second before this one."""

    sender: str
    receiver: str
    number: int


@frozen
class Plan:
    """The choices of a run. The plan with none gives the ordinary run."""

    seed: int = 0
    """Decides which fault each message meets, and each `image.random` past those listed."""
    departures: tuple[Departure, ...] = ()
    faults: frozenset[MessageId] | None = None
    """The messages that meet their fault. None stands for all."""
    crashes: tuple[StepId, ...] = ()
    """The steps after which the image crashes."""
    randoms: tuple[int, ...] = ()
    whole_steps: bool = False
    """Whether the departures are from an order of whole steps, and not from that of ticks."""


@frozen
class Token:
    """All that `--replay` needs to repeat a run."""

    test: int
    """The `fingerprint` of the test."""
    image_seed: int
    plan: Plan

    def encode(self) -> str:
        """Letters and digits only, so that a double click selects it and no shell changes it."""
        plan = self.plan
        faults = None if plan.faults is None else _as_bitmaps(plan.faults)
        fields = [self.test, self.image_seed, plan.seed, plan.departures, faults, plan.crashes]
        text = json.dumps([*fields, plan.randoms, int(plan.whole_steps)], separators=(",", ":"))
        return _VERSION + base64.b32encode(zlib.compress(text.encode())).decode().strip("=").lower()

    @classmethod
    def decode(cls, pasted: str) -> "Token":
        """A token may come wrapped over lines, in quotes, or with the command before it."""
        text = _NOT_OF_A_TOKEN.sub("", pasted.rpartition("--replay")[2]).lower()
        try:
            test, image_seed, seed, departures, faults, crashes, randoms, whole = _unpack(text)
            messages = None if faults is None else _from_bitmaps(faults)
        except (ValueError, TypeError, RecursionError, zlib.error, cattrs.BaseValidationError):
            problem = "is not a replay token; copy all of it from the report of `runa test`"
            raise ImageError(ErrorCode.INVALID_ARGUMENT, f"{quote(pasted)} {problem}") from None
        return cls(test, image_seed, Plan(seed, departures, messages, crashes, randoms, whole))


_Bitmap = tuple[str, str, str]
"""A sender, a receiver, and in hexadecimal a bit for each message between them."""
_Fields = tuple[
    int,
    int,
    int,
    tuple[Departure, ...],
    list[_Bitmap] | None,
    tuple[StepId, ...],
    tuple[int, ...],
    bool,
]


def _unpack(text: str) -> _Fields:
    if not text.startswith(_VERSION):
        raise ValueError
    digits, unpacker = text.removeprefix(_VERSION).upper(), zlib.decompressobj()
    packed = base64.b32decode(digits + "=" * (-len(digits) % 8))
    fields = json.loads(unpacker.decompress(packed, _MAX_TOKEN_BYTES))
    if not unpacker.eof or unpacker.unused_data:  # The checksum comes last.
        raise ValueError
    return cast(_Fields, cattrs.structure(fields, cast(Any, _Fields)))


def fingerprint(file: str, name: str) -> int:
    """A number for a test that does not depend on the folder from which it is run."""
    return zlib.crc32(f"{file.rpartition('/')[2]}::{name}".encode(errors="replace")) % 1_000_000


def _as_bitmaps(messages: Iterable[MessageId]) -> list[_Bitmap]:
    links: dict[tuple[str, str], int] = defaultdict(int)
    for sender, receiver, number in messages:
        links[sender, receiver] |= 1 << number
    return [(*link, f"{bits:x}") for link, bits in sorted(links.items())]


def _from_bitmaps(bitmaps: list[_Bitmap]) -> frozenset[MessageId]:
    if 4 * sum(len(digits) for _, _, digits in bitmaps) > _MAX_MESSAGES:
        raise ValueError
    return frozenset(
        MessageId(sender, receiver, number)
        for sender, receiver, digits in bitmaps
        for number, bit in enumerate(reversed(f"{int(digits, 16):b}"))
        if bit == "1"
    )
