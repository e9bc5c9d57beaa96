"""Finding the type in a program that a stored or sent struct or variant belongs to."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import NamedTuple

from runa_core.rune.vm.instances import Foreign, Instance, define_shape
from runa_core.rune.vm.layouts import Layout
from runa_core.rune.vm.types import RuneType

_MOST_REMEMBERED = 4096
"""A client can send any number of different layouts."""


class Fit(NamedTuple):
    """A program's class for a layout, and its attribute for the field at each position."""

    shape: type[Instance]
    slots: tuple[tuple[int, str], ...]


class ProgramTypes(dict[Layout, Fit]):
    """What each layout fits in one program, filled in on first use.

    That is the type defined at the very same place, or else the only one with the same name and
    fields. If there is none, a foreign type stands in, so that the value stays whole.
    """

    def __init__(self, shapes: Iterable[type[Instance]]) -> None:
        self._alike: dict[Hashable, list[type[Instance]]] = {}
        for shape in shapes:
            self._alike.setdefault(_name_and_fields(shape.layout), []).append(shape)

    def __missing__(self, layout: Layout) -> Fit:
        alike = self._alike.get(_name_and_fields(layout), [])
        place = (layout.source, layout.path)
        own = [each for each in alike if (each.layout.source, each.layout.path) == place]
        shape = own[0] if own else alike[0] if len(alike) == 1 else _foreign(layout)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        slots = enumerate(shape.slots[name] for name in layout.fields)
        fit = self[layout] = Fit(shape, tuple(slots))
        return fit


def _name_and_fields(layout: Layout) -> Hashable:
    return layout.name, layout.form, frozenset(layout.fields)


@lru_cache(maxsize=1024)
def _foreign(layout: Layout) -> type[Instance]:
    return define_shape(_foreign_type(layout.type_name), layout.path, layout, base=Foreign)


@lru_cache(maxsize=1024)
def _foreign_type(name: str) -> RuneType:
    return RuneType(f"foreign {name}")
