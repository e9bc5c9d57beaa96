"""The inferred types that generated code can rely on: those that are one Python class."""

from collections import defaultdict
from typing import TypeAlias

from runa_core.rune.analysis.inference import Holder, Inference, Slot
from runa_core.rune.analysis.types import Shaped
from runa_core.rune.codegen.linker import Linker
from runa_core.rune.vm.instances import Instance

Inferred: TypeAlias = dict[Holder, type]


def infer(linker: Linker) -> Inferred:
    """Also sets each shape's `field_types`, so that no other code can store another type there."""
    if not linker.optimize:
        return {}
    inferred: Inferred = {}
    field_types: defaultdict[type[Instance], dict[str, type]] = defaultdict(dict)
    for holder, found in Inference(linker.analysis, lambda _: linker.library.is_open).types.items():
        exact = linker.types.shape(found) if isinstance(found, Shaped) else found
        if isinstance(exact, type):
            inferred[holder] = exact
            if isinstance(holder, Slot) and isinstance(holder.owner, Shaped):
                shape = linker.types.shape(holder.owner)
                assert shape is not None
                field_types[shape][holder.field] = exact
    for shape, fields in field_types.items():
        shape.field_types = fields
    return inferred
