"""Ranges as portable values."""

from typing import Any, NamedTuple

from attrs import frozen

from runa_core.values.kind import Convert, Freezing, Kind, Reader, RuneForm, Thawing, register
from runa_core.values.limits import NotPortable
from runa_core.values.tree import Compound, Value

_BOUNDS = ("start", "end")


@frozen
class Range:
    """Rune's `start..end` or `start..=end`. A bound that is left out is `...`."""

    start: Any = ...
    end: Any = ...
    inclusive: bool = False


class _Form(NamedTuple):
    fields: tuple[str, ...]
    inclusive: bool
    size: int = 0


class FrozenRange(Compound):
    __slots__ = ()
    layout: _Form


class _Range(Kind):
    tag, frozen, python = "range", FrozenRange, (Range,)

    def to_content(self, value: FrozenRange, part: Convert) -> dict[str, Any]:
        content = dict(zip(value.layout.fields, map(part, value.items), strict=True))
        return content | {"inclusive": True} if value.layout.inclusive else content

    def from_content(self, content: Any, reader: Reader) -> Value:
        expected = 'an object that may have "start", "end", and with an end "inclusive": true'
        inclusive = self.require(content, dict, expected).get("inclusive", False)
        is_valid = inclusive is False or (inclusive is True and "end" in content)
        if not is_valid or content.keys() - {*_BOUNDS, "inclusive"}:
            raise NotPortable(f'"range" takes {expected}')
        bounds = reader.fields({name: content[name] for name in _BOUNDS if name in content})
        return FrozenRange.of(_Form(tuple(bounds), inclusive), list(bounds.values()))

    def to_python(self, value: FrozenRange, part: Convert) -> Range:
        return Range(**self.to_content(value, part))

    def from_python(self, data: Range, reader: Reader) -> Value:
        given = {"start": data.start, "end": data.end, "inclusive": data.inclusive}
        return self.from_content({k: v for k, v in given.items() if v is not ...}, reader)

    def in_rune(self) -> RuneForm:
        from runa_core.rune.vm.ranges import AnyRange

        classes = {_Form(cls.fields, cls.inclusive): cls for cls in AnyRange.__subclasses__()}

        def freeze(freezer: Freezing, value: AnyRange, old: Any, levels: int) -> Value:
            form, bounds = _Form(value.fields, value.inclusive), [b for _, b in value.parts()]
            return freezer.compound(FrozenRange, form, bounds, old, levels)

        def thaw(thawer: Thawing, value: FrozenRange) -> AnyRange:
            bounds = zip(value.layout.fields, thawer.each(value.items), strict=True)
            return classes[value.layout](**dict(bounds))

        return RuneForm(tuple(classes.values()), freeze, thaw)


register(_Range())
