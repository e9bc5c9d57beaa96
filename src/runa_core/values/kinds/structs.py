"""The user's structs and enum variants as portable values."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from attrs import field, frozen

from runa_core.errors import quote
from runa_core.rune.vm.layouts import Form, Layout
from runa_core.rune.vm.types import RuneType, blank
from runa_core.values.kind import Convert, Freezing, Kind, Reader, RuneForm, Thawing, register
from runa_core.values.limits import NotPortable, text_bytes
from runa_core.values.tree import SHARED_AS_IS, Compound, Value


@frozen
class Struct:
    """A value of a Rune struct, as in `Struct("Point", {"x": 1, "y": 2})`.

    `fields` is a list for a tuple struct, and `None` for a unit struct. `source` is the source
    path that defines it. It matters only where two types have the same name and fields.
    """

    name: str
    fields: Any = None
    source: str = field(default="", eq=False)


@frozen
class Variant:
    """A value of a Rune enum, as in `Variant("Command::Add", {"n": 1})`. See `Struct`."""

    name: str
    fields: Any = None
    source: str = field(default="", eq=False)


class FrozenStruct(Compound):
    __slots__ = ()
    layout: Layout


class FrozenVariant(Compound):
    __slots__ = ()
    layout: Layout


class _Instance(Kind):
    """Structs, or variants."""

    frozen: type[Compound]

    def __init__(self, python: type[Struct | Variant], frozen: type[Compound]) -> None:
        self.tag, self.frozen, self.python = python.__name__.lower(), frozen, (python,)

    def to_content(self, value: Compound, part: Convert) -> dict[str, Any]:
        layout, items = value.layout, [part(item) for item in value.items]
        content = {"name": layout.path}
        if layout.source:
            content["source"] = layout.source
        if layout.form != "unit":
            is_named = layout.form == "struct"
            content["fields"] = dict(zip(layout.fields, items, strict=True)) if is_named else items
        return content

    def from_content(self, content: Any, reader: Reader) -> Value:
        expected = 'an object with a "name", and perhaps a "source" and "fields"'
        if self.require(content, dict, expected).keys() - {"name", "source", "fields"}:
            raise NotPortable(f'"{self.tag}" takes {expected}')
        name = self.require(content.get("name"), str, expected)
        source = self.require(content.get("source", ""), str, 'a source path as its "source"')
        given = content.get("fields")
        form: Form
        if isinstance(given, list | tuple):
            form, items = "tuple", reader.positional(given)
            names = tuple(map(str, range(len(items))))
        else:
            named = {} if given is None else given
            fields = reader.fields(self.require(named, dict, 'an object or an array as "fields"'))
            form = "unit" if given is None else "struct"
            names, items = tuple(fields), list(fields.values())
        layout = _layout(source, name, self.frozen is FrozenVariant, form, names)
        return self.frozen.of(layout, items)

    def to_python(self, value: Compound, part: Convert) -> Any:
        return self.python[0](**self.to_content(value, part))

    def from_python(self, data: Struct | Variant, reader: Reader) -> Value:
        content = {"name": data.name, "source": data.source, "fields": data.fields}
        return self.from_content(content, reader)

    def hash_key(self, value: Compound, part: Convert) -> Hashable:
        return (RuneType, value.layout, tuple([part(item) for item in value.items]))

    def in_rune(self) -> RuneForm:
        from runa_core.rune.vm.instances import Foreign, Instance

        def freeze(freezer: Freezing, value: Any, old: Any, levels: int) -> Value:
            layout, *items = value.unpack(value)
            cls = FrozenVariant if layout.is_variant else FrozenStruct
            if items or old is not None:
                return freezer.compound(cls, layout, items, old, levels)
            return _without_fields(cls, layout)

        def thaw(thawer: Thawing, value: Compound) -> Instance:
            shape, slots = thawer.types[value.layout]
            instance: Instance = blank(shape)
            for position, slot in slots:
                item = value.items[position]
                setattr(instance, slot, item if type(item) in SHARED_AS_IS else thawer.thaw(item))
            return instance

        return RuneForm((Instance, Foreign), freeze, thaw)


@lru_cache(maxsize=256)  # so that all messages such as `Command::Stop` share one value
def _without_fields(cls: type[Compound], layout: Layout) -> Compound:
    return cls.of(layout, [])


@lru_cache(maxsize=256)  # so that the many values of one type share one
def _layout(
    source: str, path: str, is_variant: bool, form: Form, fields: tuple[str, ...]
) -> Layout:
    segments = path.split("::")
    if not all(map(str.isidentifier, segments)) or len(segments) <= is_variant:
        example = "Enum::Variant" if is_variant else "Point"
        raise NotPortable(f"{quote(path)} is not a name such as `{example}`")
    for name in fields if form == "struct" else ():
        if not name.isidentifier():
            raise NotPortable(f"{quote(name)} cannot be the name of a field")
    text_bytes(source + path)
    return Layout(source, path, is_variant, form, fields)


register(_Instance(Struct, FrozenStruct), _Instance(Variant, FrozenVariant))
