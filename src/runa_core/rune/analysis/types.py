"""What can be known of a value's type before it runs, and the members that such a value has."""

from collections.abc import Hashable
from typing import NamedTuple, TypeAlias

from runa_core.rune.analysis.model import EnumDef, FunctionDef, StructDef, VariantDef
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.tables import Analysis
from runa_core.rune.vm.library import NativeFunction
from runa_core.rune.vm.types import F64, I64, type_of_class
from runa_core.rune.vm.values import U64, Bytes, Char, Str

UNIT_TYPE = type(None)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
CAST_TYPES: dict[object, type] = {I64: int, F64: float, U64.rune_type: U64}
LITERAL_TYPES: dict[str, type] = {
    "bool": bool,
    "i64": int,
    "f64": float,
    "u64": U64,
    "byte": U64,
    "char": Char,
    "string": Str,
    "bytes": Bytes,
}


class Marked(NamedTuple):
    """A type that the user of an inference makes up, to see where certain values go."""

    label: Hashable


Shaped: TypeAlias = StructDef | VariantDef
Owner: TypeAlias = StructDef | EnumDef | Native
"""A type as Rune names it, which is what has methods."""
Type: TypeAlias = type | Shaped | Owner | Marked
"""A Python class, a struct and a variant are exact: each tells how the value is laid out."""
Method: TypeAlias = FunctionDef | Native


def owner_of(found: Type | None, analysis: Analysis) -> Owner | None:
    if isinstance(found, type):
        return analysis.natives.at(type_of_class(found).path)
    if isinstance(found, VariantDef):
        return found.enum
    return None if isinstance(found, Marked) else found


def method_named(owner: Owner, name: str, analysis: Analysis) -> Method | None:
    written = analysis.methods_of(owner).get(name)
    if written is not None and written.takes_self:
        return written
    member = owner.members.get(name) if isinstance(owner, Native) else None
    is_method = member and isinstance(member.entry, NativeFunction) and member.entry.receiver
    return member if is_method else None


def methods_of(owner: Owner, analysis: Analysis) -> list[Method]:
    names = [*analysis.methods_of(owner), *(owner.members if isinstance(owner, Native) else ())]
    return [
        found for name in dict.fromkeys(names) if (found := method_named(owner, name, analysis))
    ]
