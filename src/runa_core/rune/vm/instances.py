"""Values of structs and enum variants, `Option` and `Result` among them.

Each struct and each variant is a Python class with a slot for each field, so matching a pattern
is `type(value) is Variant` and reading a field is an attribute load.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import ClassVar, Self

from runa_core.rune.vm.comparison import compare_items, equal_items, hash_items
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.layouts import Form, Layout
from runa_core.rune.vm.strings import Str
from runa_core.rune.vm.types import Boxed, RuneType, Show, Value, check_compiled_type, unsupported


def slot_name(field: str) -> str:
    """The attribute that holds a field. No field's name can reach another attribute."""
    if field == "0":
        return "value"  # so that native code reads `some.value`
    return "f_" + field if field.isascii() else "x_" + field.encode().hex()


class Instance(Boxed):
    """A value of a struct or of an enum's variant. Each of those has a subclass of its own."""

    __slots__ = ()
    label: ClassVar[str]
    """The name that printing shows."""
    form: ClassVar[Form]
    layout: ClassVar[Layout]
    """What stands for the type outside this program. Native variants have none."""
    family: ClassVar[Sequence[Layout]] = ()
    """The layout of the struct, or those of all the variants of its enum."""
    slots: ClassVar[dict[str, str]]
    """Each field's attribute, in the order of declaration."""
    rank: ClassVar[int] = 0
    """Where a variant stands in its enum."""
    field_types: ClassVar[Mapping[str, type]] = {}
    """The fields that the program was compiled to find only one type in."""

    @classmethod
    def of(cls, values: Iterable[Value]) -> Self:
        instance = cls.__new__(cls)
        for field, value in zip(cls.slots, values, strict=True):
            instance.set_field(field, value)
        return instance

    def values(self) -> list[Value]:
        return [getattr(self, slot) for slot in self.slots.values()]

    def get_field(self, name: str) -> Value:
        slot = self.slots.get(name)
        return getattr(self, slot) if slot else super().get_field(name)

    def set_field(self, name: str, value: Value) -> None:
        if name not in self.slots:
            super().set_field(name, value)
        check_compiled_type(name, self.field_types.get(name), value)
        setattr(self, self.slots[name], value)

    def get_index(self, index: Value) -> Value:
        if self.form == "tuple" and type(index) is int:
            return self.get_field(str(index))
        if self.form == "struct" and type(index) is Str:
            return self.get_field(index.text)
        return super().get_index(index)

    def set_index(self, index: Value, value: Value) -> None:
        if self.form == "struct" and type(index) is Str:
            self.set_field(index.text, value)
        else:
            super().set_index(index, value)

    def _sibling(self, operator: str, other: Value) -> Instance:
        if not isinstance(other, Instance) or other.rune_type is not self.rune_type:
            refuse_misfit(other, type(self))
            refuse_misfit(self, type(other))
            raise unsupported(operator, self, other)
        return other

    def equals(self, other: Value, nesting: int) -> bool:
        sibling = self._sibling("==", other)
        return type(sibling) is type(self) and equal_items(self.values(), sibling.values(), nesting)

    def compare(self, other: Value, nesting: int) -> int | None:
        sibling = self._sibling("<", other)
        if self.rank != sibling.rank:
            return -1 if self.rank < sibling.rank else 1
        return compare_items(self.values(), sibling.values(), nesting)

    def hash_key(self, nesting: int) -> Hashable:
        kind = getattr(self, "layout", self.label)  # a stored map outlasts this program's classes
        return (RuneType, kind, hash_items(self.values(), nesting))

    def debug(self, show: Show) -> str:
        if self.form == "unit":
            return self.label
        if self.form == "tuple":
            return f"{self.label} ({', '.join([show(value) for value in self.values()])})"
        fields = [f"{name}: {show(value)}" for name, value in self.parts()]
        return f"{self.label} {{{', '.join(fields)}}}"

    def parts(self) -> Iterator[tuple[str, Value]]:
        return zip(self.slots, self.values(), strict=True)


class Foreign(Instance):
    """A struct or a variant that came from outside, and fits no type of the running program."""

    __slots__ = ()

    def equals(self, other: Value, nesting: int) -> bool:
        sibling = self._sibling("==", other)
        is_alike = sibling.layout is self.layout
        return is_alike and equal_items(self.values(), sibling.values(), nesting)

    def compare(self, other: Value, nesting: int) -> int | None:
        if self._sibling("<", other).layout is not self.layout:
            raise unsupported("<", self, other)  # only the enum's definition has their order
        return super().compare(other, nesting)


def refuse_misfit(value: Value, shape: type) -> bool:
    """Fail if the value is a foreign one that has the name of the shape's type. Else false."""
    family: Sequence[Layout] = getattr(shape, "family", ())
    if not (
        isinstance(value, Foreign) and family and family[0].type_name == value.layout.type_name
    ):
        return False
    alike = [layout for layout in family if layout.name == value.layout.name]
    ours = alike[0].describe() if alike else f"`{family[0].type_name}`, which has no such variant"
    raise RuneError(f"this {value.layout.describe()} does not fit the program's {ours}")


def _unpack_unit(instance: Instance) -> tuple[Layout]:
    return (instance.layout,)


def define_shape(
    rune_type: RuneType,
    label: str,
    layout: Layout,
    family: Sequence[Layout] = (),
    rank: int = 0,
    base: type[Instance] = Instance,
) -> type[Instance]:
    """The class of one struct or variant. Its `unpack(value)` gives `(layout, *fields)`."""
    slots = {field: slot_name(field) for field in layout.fields}
    members = {
        "__slots__": tuple(slots.values()),
        "rune_type": rune_type,
        "label": label,
        "form": layout.form,
        "layout": layout,
        "family": family,
        "slots": slots,
        "rank": rank,
        "unpack": attrgetter("layout", *slots.values()) if slots else staticmethod(_unpack_unit),
    }
    return type("Shape", (base,), members)


class Wrapper(Instance):
    """A native variant with one unnamed field."""

    __slots__ = ("value",)
    form = "tuple"
    slots: ClassVar[dict[str, str]] = {"0": "value"}

    def __init__(self, value: Value) -> None:
        self.value = value

    def debug(self, show: Show) -> str:
        return f"{self.label}({show(self.value)})"


class Marker(Instance):
    """A native variant with no fields."""

    __slots__ = ("value",)  # unused: the same layout lets `Option::take` turn `Some` into `None`
    form = "unit"
    slots: ClassVar[dict[str, str]] = {}


OPTION = RuneType("std::option::Option")
RESULT = RuneType("std::result::Result")
ORDERING = RuneType("std::cmp::Ordering")


class Nothing(Marker):
    """Rune's `None`. Test `type(value) is Nothing`."""

    __slots__ = ()
    rune_type, label = OPTION, "None"

    def each(self, depth: int) -> Iterable[Value]:
        return ()


class Some(Wrapper):
    __slots__ = ()
    rune_type, label, rank = OPTION, "Some", 1

    def each(self, depth: int) -> Iterable[Value]:
        return (self.value,)


class Ok(Wrapper):
    """It sorts after `Err`, as in the reference and unlike Rust."""

    __slots__ = ()
    rune_type, label, rank = RESULT, "Ok", 1


class Err(Wrapper):
    __slots__ = ()
    rune_type, label = RESULT, "Err"


class Less(Marker):
    __slots__ = ()
    rune_type, label = ORDERING, "Less"


class Equal(Marker):
    __slots__ = ()
    rune_type, label, rank = ORDERING, "Equal", 1


class Greater(Marker):
    __slots__ = ()
    rune_type, label, rank = ORDERING, "Greater", 2


NOTHING = Nothing()
LESS, EQUAL, GREATER = Less(), Equal(), Greater()
