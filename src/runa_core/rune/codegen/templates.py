"""Python syntax trees from templates.

A template is Python text that we wrote, in which some names are holes. It is parsed once. Nothing
from a Rune program ever enters that text: it arrives as a node in a hole.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

NO_LINE = 1
"""The line of code that belongs to no Rune source."""

Hole: TypeAlias = ast.expr | list[ast.expr]
"""A list fills a starred hole, as in `f(depth, *arguments)`."""
_Builder: TypeAlias = Callable[[Mapping[str, Any], int], Any]

_LOAD, _STORE = ast.Load(), ast.Store()
_builders: dict[str, _Builder] = {}


def name(identifier: str) -> ast.Name:
    return ast.Name(identifier, _LOAD, lineno=NO_LINE, col_offset=0)


def stored(target: ast.Name) -> ast.Name:
    return ast.Name(target.id, _STORE, lineno=NO_LINE, col_offset=0)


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


def _builder(node: Any, hole_names: Mapping[str, Hole]) -> _Builder:
    if isinstance(node, ast.Name) and node.id in hole_names:
        key = node.id
        if isinstance(node.ctx, ast.Store):
            return lambda holes, line: stored(holes[key])
        return lambda holes, line: holes[key]
    if isinstance(node, list):
        return _list_builder(node, hole_names)
    if isinstance(node, ast.Name | ast.Constant):
        node.lineno = node.end_lineno = NO_LINE
    elif isinstance(node, ast.expr | ast.stmt):
        kind = type(node)
        fields = [_builder(getattr(node, field), hole_names) for field in node._fields]
        return lambda holes, line: kind(
            *[field(holes, line) for field in fields], lineno=line, col_offset=0
        )
    return lambda holes, line: node  # it cannot fail, so it needs no line and can be shared


def _list_builder(nodes: list[Any], hole_names: Mapping[str, Hole]) -> _Builder:
    if nodes and isinstance(last := nodes[-1], ast.Starred) and isinstance(last.value, ast.Name):
        leading, key = _list_builder(nodes[:-1], hole_names), last.value.id
        return lambda holes, line: leading(holes, line) + holes[key]
    items = [_builder(node, hole_names) for node in nodes]
    return lambda holes, line: [item(holes, line) for item in items]


def branch(test: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt], line: int) -> ast.If:
    """The lists are kept, so the caller can still add to them."""
    if not body:
        body.append(ast.Pass(lineno=NO_LINE, col_offset=0))
    return ast.If(test, body, otherwise, lineno=line, col_offset=0)


def forever(body: list[ast.stmt], line: int) -> ast.While:
    return ast.While(constant(True), body, [], lineno=line, col_offset=0)


def loop(item: ast.Name, items: ast.expr, body: list[ast.stmt], line: int) -> ast.For:
    return ast.For(stored(item), items, body, [], lineno=line, col_offset=0)


def all_of(tests: list[ast.expr], line: int) -> ast.expr:
    if len(tests) < 2:
        return tests[0] if tests else constant(True)
    return ast.BoolOp(ast.And(), tests, lineno=line, col_offset=0)


def attribute(owner: ast.expr, slot: str, line: int, store: bool = False) -> ast.Attribute:
    return ast.Attribute(owner, slot, _STORE if store else _LOAD, lineno=line, col_offset=0)


def assign(target: ast.expr, value: ast.expr, line: int) -> ast.stmt:
    return ast.Assign([target], value, lineno=line, col_offset=0)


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
