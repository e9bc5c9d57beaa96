"""What a watched field of state holds at one time. A reading costs what the handler has touched."""

from typing import NamedTuple

from runa_core.debug.expressions.display import show
from runa_core.debug.expressions.paths import StatePath, at_path
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.values import ABSENT, Value
from runa_core.values import Value as Portable
from runa_core.values import same
from runa_core.values.drafts import thaw
from runa_core.values.freezing import Freezer

_BYTES_PER_FUEL = 8
_LONGEST_TEXT = 10_000


class Reading(NamedTuple):
    portable: Portable
    text: str | None = None
    """What is missing or not portable is known only by how it is written."""
    fuel: int = 0
    """Roughly what it took to read."""

    def shown(self) -> str:
        return self.text or show(thaw(self.portable))

    def matches(self, other: "Reading") -> bool:
        return self.text == other.text and same(self.portable, other.portable)


MISSING = Reading(None, "nothing")


def read(state: Value, path: StatePath) -> Reading:
    value = None
    try:
        value = at_path(state, path)
        if value is ABSENT:
            return MISSING
        freezer = Freezer()
        return Reading(freezer.freeze(value, "value"), None, freezer.allocated // _BYTES_PER_FUEL)
    except (RuneError, AttributeError):  # the latter from a dropped value
        return Reading(None, show(value, _LONGEST_TEXT))
