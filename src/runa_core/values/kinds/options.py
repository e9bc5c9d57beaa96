"""`Option` and `Result` as portable values."""

from collections.abc import Hashable
from enum import Enum
from typing import Any

from attrs import frozen

from runa_core.rune.vm.types import RuneType
from runa_core.values.kind import Convert, Kind, Reader, RuneForm, register
from runa_core.values.tree import Compound, Value


@frozen
class Some:
    """Rune's `Some(value)`."""

    value: Any


@frozen
class Ok:
    """Rune's `Ok(value)`."""

    value: Any


@frozen
class Err:
    """Rune's `Err(value)`."""

    value: Any


class Nothing(Enum):
    """The type of `NONE`, which is Rune's `None`. Python's own `None` is Rune's `()`."""

    NONE = "None"

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "NONE"


NONE = Nothing.NONE


class FrozenSome(Compound):
    __slots__ = ()


class FrozenOk(Compound):
    __slots__ = ()


class FrozenErr(Compound):
    __slots__ = ()


class FrozenNone(Compound):
    __slots__ = ()


_FROZEN_NONE = FrozenNone.of(None, [])
_FROZEN_NONE.depth = 0  # It holds nothing, so it may stand wherever a number may.


class _Wrapper(Kind):
    """A variant with one field, which has the same name in Python and in Rune."""

    frozen: type[Compound]

    def __init__(self, python: type, frozen: type[Compound]) -> None:
        self._name = python.__name__
        self.tag, self.frozen, self.python = self._name.lower(), frozen, (python,)

    def to_content(self, value: Compound, part: Convert) -> Any:
        return part(value.items[0])

    def from_content(self, content: Any, reader: Reader) -> Value:
        return self.frozen.of(None, reader.positional([content]))

    def to_python(self, value: Compound, part: Convert) -> Any:
        return self.python[0](part(value.items[0]))

    def from_python(self, data: Some | Ok | Err, reader: Reader) -> Value:
        return self.from_content(data.value, reader)

    def hash_key(self, value: Compound, part: Convert) -> Hashable:
        return (RuneType, self._name, (part(value.items[0]),))

    def in_rune(self) -> RuneForm:
        from runa_core.rune.vm import instances

        cls, frozen = getattr(instances, self._name), self.frozen
        return RuneForm(
            (cls,),
            lambda freezer, value, old, levels: freezer.compound(
                frozen, None, [value.value], old, levels
            ),
            lambda thawer, value: cls(thawer.thaw(value.items[0])),
        )


class _None(Kind):
    tag, frozen, python = "none", FrozenNone, (Nothing,)

    def to_content(self, value: FrozenNone, part: Convert) -> None:
        return None

    def from_content(self, content: Any, reader: Reader) -> Value:
        self.require(content, type(None), "null")
        return _FROZEN_NONE

    def to_python(self, value: FrozenNone, part: Convert) -> Nothing:
        return NONE

    def from_python(self, data: Nothing, reader: Reader) -> Value:
        return _FROZEN_NONE

    def hash_key(self, value: FrozenNone, part: Convert) -> Hashable:
        return (RuneType, "None", ())

    def in_rune(self) -> RuneForm:
        from runa_core.rune.vm import instances

        return RuneForm((instances.Nothing,), lambda *_: _FROZEN_NONE, lambda *_: instances.NOTHING)


register(_Wrapper(Some, FrozenSome), _None(), _Wrapper(Ok, FrozenOk), _Wrapper(Err, FrozenErr))
