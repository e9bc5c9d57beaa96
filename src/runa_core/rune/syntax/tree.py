"""What all nodes share: a span, a constructor, and the way to their children."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar, cast, dataclass_transform

from runa_core.rune.source import Span

_T = TypeVar("_T")


def compile_init(fields: tuple[str, ...]) -> Callable[..., None]:
    """An `__init__` that stores its arguments in these fields."""
    body = "".join(f"\n self.{field} = {field}" for field in fields)
    scope: dict[str, Callable[..., None]] = {}
    exec(f"def __init__(self, {', '.join(fields)}):{body}", scope)
    return scope["__init__"]


@dataclass_transform(eq_default=False)
def node(cls: type[_T]) -> type[_T]:
    """Turn a class's annotations into slots and a constructor.

    attrs and dataclasses do the same, but at a cost per class that would show in every command's
    start-up. Here a constructor is compiled only when the first node of its class is made.
    """
    own = tuple(name for name, kind in cls.__annotations__.items() if "ClassVar" not in str(kind))
    inherited: tuple[str, ...] = getattr(cls, "__match_args__", ())
    fields = inherited + own

    def first_init(self: object, *args: object, **kwargs: object) -> None:
        made.__init__ = init = compile_init(fields)
        init(self, *args, **kwargs)

    members = {k: v for k, v in vars(cls).items() if k not in ("__dict__", "__weakref__")}
    members.update(__slots__=own, __match_args__=fields, __init__=first_init, fields=fields[2:])
    made: Any = type(cls.__name__, cls.__bases__, members)
    return cast(type[_T], made)


@node
class Node:
    """Nodes compare and hash by identity, so that later passes can key their tables on them."""

    start: int
    end: int

    fields: ClassVar[tuple[str, ...]]
    """The names of the fields after `start` and `end`, in source order."""

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def __repr__(self) -> str:
        values = ", ".join(repr(getattr(self, field)) for field in self.fields)
        return f"{type(self).__name__}({values})"


def children(parent: Node) -> list[Node]:
    """The nodes directly under `parent`, in source order."""
    found: list[Node] = []
    for field in parent.fields:
        value = getattr(parent, field)
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is list:
            found += [item for item in value if isinstance(item, Node)]
    return found


def walk(root: Node) -> Iterator[Node]:
    """`root` and every node under it, parents first, in source order."""
    pending = [root]
    while pending:
        current = pending.pop()
        yield current
        pending += reversed(children(current))


def nodes_at(root: Node, offset: int) -> list[Node]:
    """The nodes that touch `offset`, from `root` inwards. Of two neighbours, the later wins."""
    path = [root]
    while touching := [c for c in children(path[-1]) if c.start <= offset <= c.end]:
        path.append(touching[-1])
    return path
