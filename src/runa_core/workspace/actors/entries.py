"""The functions that an image calls (handlers, hooks and tests), and what it passes to them."""

from collections.abc import Iterable
from functools import cache

from runa_core.image.turn.context import Context
from runa_core.image.turn.test_image import TestImage
from runa_core.rune.analysis import Analysis, FunctionDef, Native, Variable
from runa_core.rune.syntax import nodes as n

ENTRY_PARAMETERS = {
    "handle": ("ctx", "msg"),
    "init": ("ctx",),
    "shutdown": ("ctx",),
    "upgrade": ("ctx",),
}
HOOK_DOCS = {
    "handle": "The image calls this with each message.",
    "init": "The image calls this once, after the spawn and before the first message.",
    "shutdown": "The image calls this when the actor stops.",
    "upgrade": "The image calls this when the actor is reloaded, with the state that it had.",
}

SOURCE_PATH_METHODS = ("spawn", "spawn_with", "switch")
"""The methods whose first argument is a source path."""


def context_type(analysis: Analysis) -> Native:
    """The type of the `ctx` of a handler or a hook."""
    return _native(analysis, Context.rune_type.path)


def image_type(analysis: Analysis) -> Native:
    """The type of the `image` of a test."""
    return _native(analysis, TestImage.rune_type.path)


def handler_of(analysis: Analysis) -> FunctionDef | None:
    """The root's `handle`, unless it is only a namesake in some other kind of program."""
    handle = analysis.entry("handle")
    if handle is None or handle.is_declared:
        return None
    is_program = analysis.is_script or analysis.entry("main") or analysis.provided.has_embedder
    first = parameter(analysis, handle, 0)
    return None if is_program and (first is None or first.name != "ctx") else handle


def entry_points(analysis: Analysis) -> dict[str, FunctionDef]:
    """An actor's handler and hooks. An `init` of another signature is an ordinary function."""
    if handler_of(analysis) is None:
        return {}
    found = {name: function for name in ENTRY_PARAMETERS if (function := analysis.entry(name))}
    init = found.get("init")
    if init and (init.visibility != "pub" or len(init.node.params) != 1):
        del found["init"]
    return found


def parameter(analysis: Analysis, function: FunctionDef, position: int) -> Variable | None:
    pattern = next(iter(function.node.params[position : position + 1]), None)
    return analysis.bindings.get(pattern) if type(pattern) is n.PathPattern else None


def image_parameters(analysis: Analysis) -> dict[Variable, Native]:
    """The parameters that get a `ctx` or an `image`, and those that they are passed on to."""
    return {
        **dict.fromkeys(passed_on(analysis, analysis.tests), image_type(analysis)),
        **dict.fromkeys(
            passed_on(analysis, entry_points(analysis).values()), context_type(analysis)
        ),
    }


def passed_on(analysis: Analysis, functions: Iterable[FunctionDef]) -> list[Variable]:
    """The first parameters of these functions, and all the parameters that they are passed to."""

    @cache
    def positions(call: n.Call) -> dict[object, list[int]]:
        by_target: dict[object, list[int]] = {}
        for index, argument in enumerate(call.args):
            by_target.setdefault(analysis.targets.get(argument), []).append(index)
        return by_target

    found: dict[Variable, None] = {}
    pending = [(function, 0) for function in functions]
    while pending:
        variable = parameter(analysis, *pending.pop())
        if variable is None or variable.is_assigned or variable in found:
            continue
        found[variable] = None
        for call in dict.fromkeys(variable.operations or ()):
            if isinstance(call, n.Call):
                callee = analysis.targets.get(call.callee)
                if isinstance(callee, FunctionDef):
                    pending += [(callee, index) for index in positions(call)[variable]]
    return list(found)


def _native(analysis: Analysis, path: str) -> Native:
    native = analysis.natives.at(path)
    assert native is not None, "a checker's library has `ctx` and `image`"
    return native
