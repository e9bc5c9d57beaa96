"""The description of a struct or a variant that means the same in every program."""

from __future__ import annotations

from threading import Lock
from typing import Literal, TypeAlias
from weakref import WeakValueDictionary

Form: TypeAlias = Literal["unit", "tuple", "struct"]

_made: WeakValueDictionary[tuple[object, ...], Layout] = WeakValueDictionary()
_making = Lock()


class Layout:
    """Where a struct or a variant is defined, and which fields it has.

    Equal layouts are one object, so that comparing and hashing them is quick.
    """

    __slots__ = ("__weakref__", "fields", "form", "is_variant", "path", "size", "source")

    source: str
    """The source path of the file that defines it, such as `lib/shapes`."""
    path: str
    """Its item path in that file, such as `flat::Shape::Circle`."""
    is_variant: bool
    form: Form
    fields: tuple[str, ...]
    """In the order of declaration. The fields of a tuple are "0", "1" and so on."""
    size: int
    """The bytes of those names, which count toward the size of each value."""

    def __new__(
        cls, source: str, path: str, is_variant: bool, form: Form, fields: tuple[str, ...]
    ) -> Layout:
        new = super().__new__(cls)
        new.source, new.path, new.is_variant = source, path, is_variant
        new.form, new.fields = form, fields
        new.size = len("".join([source, path, *fields]).encode(errors="replace"))
        with _making:  # host functions make values on other threads
            return _made.setdefault((source, path, is_variant, form, fields), new)

    def __repr__(self) -> str:
        return f"Layout({self.describe()})"

    @property
    def name(self) -> str:
        """The path without its modules: `Point`, or `Shape::Circle`."""
        return "::".join(self.path.split("::")[-1 - self.is_variant :])

    @property
    def type_name(self) -> str:
        """The name of the struct, or of the variant's enum."""
        return self.name.partition("::")[0]

    def describe(self) -> str:
        """As in "`Point { x, y }` of lib/shapes"."""
        fields = {
            "unit": "",
            "tuple": f"({', '.join('_' * len(self.fields))})",
            "struct": f" {{ {', '.join(self.fields)} }}",
        }[self.form]
        return f"`{self.path}{fields}`" + (f" of {self.source}" if self.source else "")
