"""Moving values, and telling when one has been moved or dropped."""

from runa_core.rune.vm.containers import Obj, Tuple, Vec
from runa_core.rune.vm.instances import Instance
from runa_core.rune.vm.strings import Bytes, Str
from runa_core.rune.vm.types import Boxed, Value

# Slots that a usable value may leave empty.
_OPTIONAL_SLOTS = ("last_encoded", "reserved")


def moved(value: Value) -> Value:
    """What a `move` closure captures: the contents of `value`, whose aliases become unusable.

    Values of other types stay shared. No program that the reference runs can tell.
    """
    new: Boxed
    if type(value) is Vec or type(value) is Tuple:
        new = type(value)(value.items)
    elif type(value) is Obj:
        new = Obj(value.entries)
    elif type(value) is Str:
        new = Str(value.text)
    elif type(value) is Bytes:
        new = Bytes(value.data)
    elif isinstance(value, Instance) and value.slots:
        new = value.of(value.values())
    else:
        return value
    value.invalidate()
    return new


def is_usable(value: Value) -> bool:
    if isinstance(value, Instance):
        return all(hasattr(value, slot) for slot in value.slots.values())
    slots = [slot for cls in type(value).__mro__ for slot in cls.__dict__.get("__slots__", ())]
    return all(hasattr(value, slot) or slot in _OPTIONAL_SLOTS for slot in slots)
