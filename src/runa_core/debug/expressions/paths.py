"""Paths into an actor's state, such as `ctx.state.items[0]`, which data breakpoints watch."""

from functools import reduce

from runa_core.debug.expressions.display import is_field_name
from runa_core.rune.source import SourceFile
from runa_core.rune.std.deques import VecDeque
from runa_core.rune.std.hash_maps import HashMap
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax import parse_expression
from runa_core.rune.vm.scalars import quoted
from runa_core.rune.vm.values import ABSENT, AnyRange, Instance, Obj, Tuple, Value, Vec

StatePath = list[str | int]


def state_path(text: str) -> StatePath | None:
    """The keys of an expression such as `ctx.state.items[0]`."""
    node: n.Expr = parse_expression(SourceFile("expression", text)).tree
    path: StatePath = []
    while True:
        match node:
            case n.Field(target=n.Path(segments=[n.Name(text="ctx")]), name=n.Name(text="state")):
                return path[::-1]
            case n.Field(target=node, name=name):
                path.append(name.text)
            case n.TupleField(target=node, index=position):
                path.append(position)
            case n.Index(
                target=node, index=n.Lit(kind="string" | "i64", value=str() | int() as key)
            ):
                path.append(key)
            case _:
                return None


def at_path(value: Value, path: StatePath) -> Value:
    """The part of `value` at that path, or `ABSENT`."""
    return reduce(_member, path, value)


def _member(value: Value, key: str | int) -> Value:
    if isinstance(value, Obj) and isinstance(key, str):
        return value.lookup(key)
    if isinstance(value, HashMap):
        return value.entries.get(key, ABSENT)
    if isinstance(value, Instance | AnyRange):
        return dict(value.parts()).get(str(key), ABSENT)
    if isinstance(value, Vec | Tuple | VecDeque) and isinstance(key, int):
        return value.items[key] if 0 <= key < len(value.items) else ABSENT
    return ABSENT


def member_expression(owner: str, key: str | int) -> str:
    if isinstance(key, int):
        return f"{owner}[{key}]"
    return f"{owner}.{key}" if is_field_name(key) else f"{owner}[{quoted(key)}]"


def path_expression(path: StatePath) -> str:
    return reduce(member_expression, path, "ctx.state")
