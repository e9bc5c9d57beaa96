"""Python syntax trees from templates.

A template is Python text that we wrote, in which some names are holes. It is parsed once. Nothing
from a Rune program ever enters that text: it arrives as a node in a hole.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Container, Mapping
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

from runa_core.rune.syntax.tree import compile_init

NO_LINE = 1
"""The line of code that belongs to no Rune source."""

Hole: TypeAlias = ast.expr | list[ast.expr]
"""A list fills a starred hole, as in `f(depth, *arguments)`."""
_Builder: TypeAlias = Callable[[Mapping[str, Any], int], Any]
_Node = TypeVar("_Node", bound=ast.AST)

_LOAD, _STORE = ast.Load(), ast.Store()
_builders: dict[str, _Builder] = {}
_slim_classes: dict[type, type] = {}


@lru_cache(maxsize=1024)
def name(identifier: str) -> ast.Name:
    return ast.Name(identifier, _LOAD, lineno=NO_LINE, col_offset=0)


def stored(target: ast.Name) -> ast.Name:
    return _stored(target.id)


@lru_cache(maxsize=1024)
def _stored(identifier: str) -> ast.Name:
    return ast.Name(identifier, _STORE, lineno=NO_LINE, col_offset=0)


def constant(value: Any) -> ast.Constant:
    return ast.Constant(value, lineno=NO_LINE, col_offset=0)


def statement(template: str, line: int, holes: Mapping[str, Hole]) -> ast.stmt:
    builder = _builders.get(template)
    if builder is None:
        builder = _builders[template] = _builder(ast.parse(template).body[0], holes)
    result: ast.stmt = builder(holes, line)
    return result


def expression(template: str, line: int, holes: Mapping[str, Hole]) -> ast.expr:
    key = "=" + template
    builder = _builders.get(key)
    if builder is None:
        builder = _builders[key] = _builder(ast.parse(template, mode="eval").body, holes)
    result: ast.expr = builder(holes, line)
    return result


def _builder(tree: ast.AST, hole_names: Container[str]) -> _Builder:
    """One Python expression that builds the whole tree."""
    scope: dict[str, object] = {"stored": stored}

    def refer(value: object) -> str:
        scope[key := f"k{len(scope)}"] = value
        return key

    def spell(node: Any) -> str:
        if isinstance(node, ast.Name) and node.id in hole_names:
            hole = f"holes[{node.id!r}]"
            return f"stored({hole})" if isinstance(node.ctx, ast.Store) else hole
        if isinstance(node, ast.Starred):
            return f"*{spell(node.value)}"
        if isinstance(node, list):
            return f"[{', '.join(map(spell, node))}]"
        if isinstance(node, ast.Name | ast.Constant):
            node.lineno = node.end_lineno = NO_LINE
        elif isinstance(node, ast.expr | ast.stmt):
            fields = [spell(getattr(node, field)) for field in node._fields]
            return f"{refer(_slim(type(node)))}({', '.join([*fields, 'line'])})"
        return refer(node)  # it cannot fail, so it needs no line and can be shared

    builder: _Builder = eval(f"lambda holes, line: {spell(tree)}", scope)
    return builder


def _slim(kind: type[_Node]) -> Callable[..., _Node]:
    """A class that takes the fields and then the line, into slots: a quarter of the memory."""
    if kind not in _slim_classes:
        slots = (*kind._fields, "lineno")
        members = {"__slots__": slots, "__init__": compile_init(slots), "col_offset": 0}
        _slim_classes[kind] = type(kind.__name__, (kind,), members)
    return _slim_classes[kind]


def branch(test: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt], line: int) -> ast.If:
    """The lists are kept, so the caller can still add to them."""
    if not body:
        body.append(ast.Pass(lineno=NO_LINE, col_offset=0))
    return _slim(ast.If)(test, body, otherwise, line)


def forever(body: list[ast.stmt], line: int) -> ast.While:
    return ast.While(constant(True), body, [], lineno=line, col_offset=0)


def loop(item: ast.Name, items: ast.expr, body: list[ast.stmt], line: int) -> ast.For:
    return ast.For(stored(item), items, body, [], lineno=line, col_offset=0)


def all_of(tests: list[ast.expr], line: int) -> ast.expr:
    if len(tests) < 2:
        return tests[0] if tests else constant(True)
    return _slim(ast.BoolOp)(ast.And(), tests, line)


def attribute(owner: ast.expr, slot: str, line: int, store: bool = False) -> ast.Attribute:
    return _slim(ast.Attribute)(owner, slot, _STORE if store else _LOAD, line)


def assign(target: ast.expr, value: ast.expr, line: int) -> ast.stmt:
    return _slim(ast.Assign)([target], value, None, line)


def unpack(targets: list[ast.Name], value: ast.expr, line: int) -> ast.stmt:
    parts: list[ast.expr] = [stored(target) for target in targets]
    return assign(ast.Tuple(parts, _STORE, lineno=line, col_offset=0), value, line)


def function(
    identifier: str,
    parameters: list[str],
    defaults: list[ast.expr],
    body: list[ast.stmt],
    line: int,
) -> ast.FunctionDef:
    definition = statement("def function(): pass", line, {})
    assert isinstance(definition, ast.FunctionDef)
    arguments = [ast.arg(parameter, lineno=line, col_offset=0) for parameter in parameters]
    definition.name = identifier
    definition.args = ast.arguments([], arguments, None, [], [], None, defaults)
    definition.body = body
    return definition


def nonlocals(identifiers: list[str]) -> ast.stmt:
    return ast.Nonlocal(identifiers, lineno=NO_LINE, col_offset=0)
