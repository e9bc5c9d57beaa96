"""Telling which assignment or method call has just changed an actor's state."""

from collections.abc import Sequence

from runa_core.rune.stack import deep_recursion
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.sites import Location

_MUTATING = (
    "push", "pop", "insert", "remove", "clear", "extend", "sort", "take", "resize", "rotate",
)  # fmt: skip
"""How the names of the methods begin that change their receiver."""
_DEEPEST_LOOK = 16


@deep_recursion
def write_under_way(stack: Sequence[Location], names: Sequence[str]) -> Location:
    """The write in a stack, innermost first, whose target has the most of the changed `names`.

    A change shows only at the next instruction. The last one before it may lie inside the value
    that was assigned, so the writes around it and around its callers are candidates too.
    """
    best, best_rank = stack[0], 0
    for here in stack[:_DEEPEST_LOOK]:
        for node in n.walk(here.function.node):
            written = _written(node)
            if written is not None and node.start < here.end and here.start < node.end:
                text = here.function.source.text[written.start : written.end]
                if (rank := 1 + sum(name in text for name in names)) > best_rank:
                    best = Location(here.function, node.start, node.end, here.scope, here.site)
                    best_rank = rank
    return best


def _written(node: n.Node) -> n.Node | None:
    if isinstance(node, n.MethodCall) and node.name.text.startswith(_MUTATING):
        return node.receiver
    return node.target if isinstance(node, n.Assign) else None
