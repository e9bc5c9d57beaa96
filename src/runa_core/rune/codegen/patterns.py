"""Patterns. Each becomes one flat Python condition, and assignments for when that holds."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from runa_core.rune.analysis.model import Variable
from runa_core.rune.analysis.types import LITERAL_TYPES
from runa_core.rune.codegen import templates
from runa_core.rune.codegen.emitter import Emitter
from runa_core.rune.codegen.operands import Operand, StaticType
from runa_core.rune.codegen.templates import constant
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.instances import slot_name
from runa_core.rune.vm.ranges import AnyRange
from runa_core.rune.vm.values import U64, Bytes, Char, Nothing, Some, Str

_CONTENTS = {
    U64: "subject.value",
    Char: "subject.text",
    Str: "subject.text",
    Bytes: "subject.data",
}


def variable_of(e: Emitter, pattern: n.Pattern) -> Variable | None:
    """The variable, if the pattern is nothing but its name."""
    return e.resolution.bindings.get(pattern) if type(pattern) is n.PathPattern else None


def match(e: Emitter, pattern: n.Pattern, subject: Operand) -> tuple[ast.expr, Callable[[], None]]:
    """The condition for a subject that is in a variable, and what binds the pattern's names."""
    matcher = _Matcher(e, pattern)
    matcher.visit(pattern, subject.code, subject.type)
    return templates.all_of(matcher.tests, e.line), matcher.bind


def is_about_contents(e: Emitter, pattern: n.Pattern) -> bool:
    """Whether it can be matched with no option at hand, but only what that would hold."""
    if type(pattern) is n.TuplePattern and pattern.path and len(pattern.items) == 1:
        return e.linker.types.shape(e.resolution.targets[pattern.path]) is Some
    if type(pattern) is n.PathPattern and not variable_of(e, pattern):
        return e.linker.types.shape(e.resolution.targets[pattern.path]) is Nothing
    return type(pattern) is n.WildcardPattern


def match_contents(
    e: Emitter, pattern: n.Pattern, contents: Operand
) -> tuple[ast.expr, Callable[[], None]]:
    """Like `match`, given the value in an option, or `ABSENT`."""
    matcher = _Matcher(e, pattern)
    if type(pattern) is n.TuplePattern:
        matcher.tests.append(e.code("contents is not ABSENT", contents=contents.code))
        matcher.visit(pattern.items[0], contents.code)
    elif type(pattern) is n.PathPattern:
        matcher.tests.append(e.code("contents is ABSENT", contents=contents.code))
    return templates.all_of(matcher.tests, e.line), matcher.bind


def destructure(e: Emitter, pattern: n.Pattern, subject: Operand) -> None:
    """Bind a pattern that has to match, as in `let`."""
    test, bind = match(e, pattern, subject)
    if type(test) is not ast.Constant:
        e.emit("if not test: panic('pattern did not match')", test=test)
    bind()


class _Matcher:
    """Turns one pattern into a list of Python tests, and of the variables that it binds."""

    def __init__(self, e: Emitter, pattern: n.Pattern) -> None:
        self._e = e
        self.tests: list[ast.expr] = []
        self._bound: list[tuple[Variable, ast.expr]] = []
        # Constants are evaluated first, since that may be a call.
        self._constants = {
            part: e.operand(part.path).code
            for part in n.walk(pattern)
            if type(part) is n.PathPattern
            and not variable_of(e, part)
            and not self._shape(part.path)
        }
        e.at(pattern)

    def bind(self) -> None:
        e = self._e
        for variable, value in self._bound:
            e.emit("target = value", target=e.local(variable), value=value)
        for variable, _ in self._bound:
            e.declare(variable)

    def _require(self, template: str, /, **holes: ast.expr) -> None:
        self.tests.append(self._e.code(template, **holes))

    def _shape(self, path: n.Path) -> type | None:
        types, target = self._e.linker.types, self._e.resolution.targets[path]
        return types.shape(target) or types.range_class(target)

    def visit(self, pattern: n.Pattern, subject: ast.expr, known: StaticType = None) -> None:
        e = self._e
        if type(pattern) is n.WildcardPattern:
            return
        if variable := variable_of(e, pattern):
            self._bound.append((variable, subject))
            return
        if type(subject) is not ast.Name:
            part = e.temporary()
            self._require("(part := subject) is not ABSENT", part=part, subject=subject)
            subject = part
        require = partial(self._require, subject=subject)
        match pattern:
            case n.LitPattern(literal=literal):
                kind = LITERAL_TYPES[literal.kind]
                if known is not kind:
                    require(f"type(subject) is {kind.__name__}")
                contents = _CONTENTS.get(kind, "subject")
                require(f"{contents} == literal", literal=constant(literal.value))
            case n.PathPattern() if pattern in self._constants:
                require("matches_constant(subject, expected)", expected=self._constants[pattern])
            case n.PathPattern(path=path):
                self._fields(path, subject, [])
            case n.TuplePattern(path=n.Path() as path, items=items):
                self._fields(path, subject, [(str(at), item) for at, item in enumerate(items)])
            case n.ObjectPattern(path=n.Path() as path, entries=entries):
                self._fields(path, subject, [(entry.key.text, entry.pattern) for entry in entries])
            case n.TuplePattern(items=[], has_rest=False):
                require("subject is None")
            case n.TuplePattern(items=items, has_rest=has_rest):
                require("type(subject) is Tuple")
                self._length("len(subject.items)", subject, len(items), has_rest)
                self._items("subject.items[at]", subject, items)
            case n.VecPattern(items=items, has_rest=has_rest):
                require("isinstance(subject, Vec)")
                self._length("subject.length()", subject, len(items), has_rest)
                self._items("subject.at(at)", subject, items)
            case n.ObjectPattern(entries=entries, has_rest=has_rest):
                require("isinstance(subject, Obj)")
                if not has_rest:
                    self._length("subject.length()", subject, len(entries), has_rest)
                for entry in entries:
                    part, key = e.temporary(), constant(entry.key.text)
                    require("(part := subject.lookup(key)) is not ABSENT", part=part, key=key)
                    self.visit(entry.pattern, part)

    def _length(self, length: str, subject: ast.expr, count: int, has_rest: bool) -> None:
        relation = ">=" if has_rest else "=="
        self._require(f"{length} {relation} count", subject=subject, count=constant(count))

    def _items(self, access: str, subject: ast.expr, items: list[n.Pattern]) -> None:
        for position, item in enumerate(items):
            self.visit(item, self._e.code(access, subject=subject, at=constant(position)))

    def _fields(self, path: n.Path, subject: ast.expr, fields: list[tuple[str, n.Pattern]]) -> None:
        shape = self._shape(path)
        assert shape
        test = "type(subject) is shape"
        if self._e.linker.library.is_open and hasattr(shape, "layout"):
            test += " or isinstance(subject, Foreign) and refuse_misfit(subject, shape)"
        self._require(test, subject=subject, shape=self._e.linker.refer(shape))
        for field, pattern in fields:
            slot = field if issubclass(shape, AnyRange) else slot_name(field)
            self.visit(pattern, templates.attribute(subject, slot, self._e.line))
