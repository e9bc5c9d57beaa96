"""The form of a literal or of a pattern, as plain data that can be compared across programs."""

import json
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from runa_core.rune.analysis import Analysis, Native, StructDef, VariantDef
from runa_core.rune.syntax import nodes as n

Kind = Literal["any", "literal", "object", "vector", "tuple", "fields"]
Namer = Callable[[n.Path], str | None]
"""Gives the name of the struct or variant that a path stands for, if it does."""

_MAX_DEPTH = 8


class Form(NamedTuple):
    """`any` is a part that is not a literal. `fields` is an object or a struct, whichever."""

    kind: Kind
    label: str = ""
    """A literal's text, the name of a struct or variant, or the name that a pattern binds."""
    parts: tuple[tuple[str, "Form"], ...] = ()
    is_open: bool = False
    """Whether a pattern allows more parts."""
    literal_kind: str = ""

    def __str__(self) -> str:
        """As an expression."""
        if self.kind in ("any", "literal"):
            return self.label or "()"
        if self.kind in ("object", "fields"):
            entries = ", ".join(_entry(key, part) for key, part in self.parts)
            head = f"{self.label} " if self.label else "#"
            return f"{head}{{ {entries} }}" if entries else f"{head}{{}}"
        items = ", ".join(str(part) for _, part in self.parts)
        if self.kind == "vector":
            return f"[{items}]"
        is_single = len(self.parts) == 1 and not self.label
        return f"{self.label}({items}{',' * is_single})" if items or not self.label else self.label

    def words(self) -> Iterator[str]:
        """Its literals and names, which are what tell one message from another."""
        if self.label and self.kind != "any":
            yield self.label
        for _, part in self.parts:
            yield from part.words()


ANY = Form("any")


def may_match(pattern: Form, value: Form) -> bool:
    if "any" in (pattern.kind, value.kind):
        return True
    if pattern.kind == "fields":
        is_alike = value.kind == "object"
    else:
        is_alike = (pattern.kind, pattern.label) == (value.kind, value.label)
    given = dict(value.parts)
    return (
        is_alike
        and (pattern.is_open or len(pattern.parts) == len(given))
        and all(key in given and may_match(part, given[key]) for key, part in pattern.parts)
    )


def by_spelling(path: n.Path) -> str:
    """With no analysis, a function cannot be told from a variant, so every path has a name."""
    return "::".join(segment.text for segment in path.segments[-2:])


def by_meaning(analysis: Analysis) -> Namer:
    """The names by which a receiver recognises a type, wherever that is defined."""

    def name(path: n.Path) -> str | None:
        target = analysis.targets.get(path)
        if isinstance(target, VariantDef):
            return f"{target.enum.name}::{target.name}"
        is_variant = isinstance(target, Native) and target.kind == "variant"
        return target.name if target and (is_variant or isinstance(target, StructDef)) else None

    return name


def form_of(node: n.Node, namer: Namer, depth: int = 0) -> Form:
    def made(kind: Kind, path: n.Path | None, parts: dict[str, n.Node]) -> Form:
        label = namer(path) if path else ""
        if label is None or depth == _MAX_DEPTH:
            return ANY
        forms = tuple((key, form_of(part, namer, depth + 1)) for key, part in parts.items())
        return Form(kind, label, forms, getattr(node, "has_rest", False))

    match node:
        case (n.Lit() as literal) | n.LitPattern(literal=literal):
            return Form("literal", _text_of(literal), literal_kind=literal.kind)
        case n.ObjectExpr(path=path, entries=entries):
            return made("object", path, {entry.key.text: entry.value for entry in entries})
        case n.ObjectPattern(path=path, entries=fields):
            return made("object", path, {field.key.text: field.pattern for field in fields})
        case n.VecExpr() | n.VecPattern():
            return made("vector", None, {str(at): item for at, item in enumerate(node.items)})
        case n.TupleExpr() | n.TuplePattern():
            path = node.path if isinstance(node, n.TuplePattern) else None
            return made("tuple", path, {str(at): item for at, item in enumerate(node.items)})
        case n.Call(callee=n.Path() as path, args=arguments):
            return made("tuple", path, {str(at): item for at, item in enumerate(arguments)})
        case (n.Path() as path) | n.PathPattern(path=path):
            label = namer(path)
            return Form("tuple", label) if label else Form("any", path.segments[-1].text)
    return ANY


def _text_of(literal: n.Lit) -> str:
    if literal.kind in ("string", "bool"):
        return json.dumps(literal.value, ensure_ascii=False)
    return repr(literal.value)


def _entry(key: str, part: Form) -> str:
    if part.kind == "any" and key.isidentifier():
        return key
    return f"{key if key.isidentifier() else json.dumps(key, ensure_ascii=False)}: {part}"
