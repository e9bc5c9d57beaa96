"""What could come next in an expression. Members are those of the value that is really there."""

import re
from collections.abc import Iterator
from itertools import islice

from runa_core.debug.expressions.display import is_field_name, show
from runa_core.debug.expressions.evaluation import CONDITION_BUDGET, Scope, evaluate
from runa_core.debug.jobs import Job
from runa_core.debug.model import Choice
from runa_core.errors import ImageError
from runa_core.image import Context
from runa_core.rune.analysis.model import Definition, FunctionDef
from runa_core.rune.syntax.lexer import KEYWORDS
from runa_core.rune.vm.library import Entry, NativeFunction, NativeType
from runa_core.rune.vm.values import AnyRange, Instance, Obj, Value, type_name, type_of

MAX_COMPLETIONS = 500

_LONGEST_LOOK_BACK = 500
_MAX_SEARCHED_FIELDS = 10_000
_RECEIVER = r"[^\W\d]\w*(?:\.\w+|\[[^\[\]]*\]|\([^()]*\))*"
_MEMBER = re.compile(rf"({_RECEIVER})\.(\w*)$")
_PATH = re.compile(r"(?<![\w.])((?:\w+::)*)(\w*)$")
_KINDS = {"function": "function", "module": "module", "constant": "variable"}


def complete(scope: Scope, text: str) -> Job[list[Choice]]:
    """The names that could replace the word at the end of `text`."""
    text = text[-_LONGEST_LOOK_BACK:]
    if member := _MEMBER.search(text):
        try:
            value = yield from evaluate(scope, member[1], CONDITION_BUDGET)
            word, choices = member[2], list(_members(scope, value))
        except (ImageError, AttributeError):  # the latter from a dropped value
            return []
    elif path := _PATH.search(text):
        word, choices = path[2], list(_items(scope, path[1]) if path[1] else _names(scope))
    else:
        return []
    found: dict[str, Choice] = {}
    for choice in choices:
        if choice.label.startswith(word):
            found.setdefault(choice.label, choice)
    return list(islice(found.values(), MAX_COMPLETIONS))


def _members(scope: Scope, value: Value) -> Iterator[Choice]:
    if isinstance(value, Obj):
        names = islice(value.entries, _MAX_SEARCHED_FIELDS)
        yield from (Choice(name, "field") for name in names if is_field_name(name))
    elif isinstance(value, Instance | AnyRange | Context):
        for name, part in value.parts():
            yield Choice(name, "field", detail=type_name(part))
    unit, rune_type = scope.program.unit, type_of(value)
    for owner, functions in unit.analysis.methods.items():
        if owner.path == rune_type.path:
            yield from (
                _defined(found, "method") for found in functions.values() if found.takes_self
            )
    for method in unit.library.methods(rune_type).values():
        yield _native(method.name, method)


def _names(scope: Scope) -> Iterator[Choice]:
    for name, value in scope.values().items():
        yield Choice(name, "variable", detail=show(value, 40))
    yield from _items(scope, "")
    library = scope.program.unit.library
    for name, entry in {**library.roots, **library.prelude}.items():
        yield _native(name, entry)
    yield from (Choice(f"{name}!", "function") for name in library.macros)
    yield from (Choice(keyword, "keyword") for keyword in sorted(KEYWORDS))


def _items(scope: Scope, prefix: str) -> Iterator[Choice]:
    """`prefix` is empty, or ends in `::`."""
    unit = scope.program.unit
    for definition in unit.analysis.definitions:
        if definition.path == prefix + definition.name:
            yield _defined(definition, _KINDS.get(definition.kind, "class"))
    first, *rest = prefix.split("::")[:-1] or [""]
    entry = unit.library.prelude.get(first) or unit.library.roots.get(first)
    for name in rest:
        entry = entry and entry.members.get(name)
    for name, member in entry.members.items() if entry else ():
        yield _native(name, member)


def _defined(definition: Definition, kind: str) -> Choice:
    detail = definition.kind
    if isinstance(definition, FunctionDef):
        text = definition.source.text
        detail = f"({', '.join(text[p.start : p.end] for p in definition.node.params)})"
    return Choice(definition.name, kind, detail=detail)


def _native(name: str, entry: Entry) -> Choice:
    if isinstance(entry, NativeFunction):
        kind = "method" if entry.receiver else "function"
        return Choice(name, kind, detail=f"({', '.join(entry.parameters)})")
    is_module = bool(entry.members) and not isinstance(entry, NativeType)
    return Choice(name, "module" if is_module else "class")
