"""The portable types that JSON lacks, each described by a `Kind`."""

from collections.abc import Hashable

from runa_core.rune.vm.types import BOOL
from runa_core.values.kind import KINDS

# Importing a module registers its kinds.
from runa_core.values.kinds import (  # noqa: F401
    actors,
    maps,
    numbers,
    options,
    ranges,
    sequences,
    structs,
    text,
)
from runa_core.values.limits import NotPortable
from runa_core.values.tree import Array, Value

__all__ = ["BY_CLASS", "BY_TAG", "KINDS", "hash_key"]

BY_TAG = {kind.tag: kind for kind in KINDS}
BY_CLASS = {kind.frozen: kind for kind in KINDS}


def hash_key(value: Value) -> Hashable:
    """What a map files a committed key under: the same as the VM files the thawed key under."""
    if value is None or type(value) is int or type(value) is str:
        return value
    if type(value) is bool:
        return (BOOL, value)
    if type(value) is Array:
        return tuple([hash_key(item) for item in value])
    if type(value) not in BY_CLASS:
        raise NotPortable("a key cannot be or hold an object")
    return BY_CLASS[type(value)].hash_key(value, hash_key)
