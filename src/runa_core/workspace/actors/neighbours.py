"""What the check of one program needs to know about the others of its project."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from runa_core.rune.analysis import Analysis, FunctionDef, Variable
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.syntax import nodes as n
from runa_core.workspace.actors.entries import SOURCE_PATH_METHODS, handler_of, parameter
from runa_core.workspace.actors.forms import ANY, Form, by_meaning, by_spelling, form_of


class Spawn(NamedTuple):
    """A place where an actor comes to run the source at a literal path."""

    path: str
    state: Form
    name: str | None
    is_in_test: bool
    is_switch: bool
    """If so, the actor brings its state along, and `init` does not run."""


class Arm(NamedTuple):
    """A pattern against which a handler matches its message."""

    form: Form
    source: SourceFile
    span: Span


class Interface(NamedTuple):
    """The messages that an actor takes."""

    arms: tuple[Arm, ...] = ()
    is_complete: bool = False
    """Whether its arms are all that ever looks at a message."""
    may_be_fake: bool = False
    """Whether only a test says that the receiver is this actor."""


class Neighbours(Protocol):
    """The project, as seen from one program. Paths are source paths."""

    def has_source(self, path: str) -> bool: ...
    def source_paths(self) -> Iterable[str]: ...
    def lib_modules(self) -> list[str]: ...
    def lib_paths(self, name: str) -> list[str]: ...
    def spawns_of_this(self) -> tuple[Spawn, ...]: ...
    def spawn_named(self, name: str) -> Spawn | None: ...
    def interface(self, path: str) -> Interface: ...


def source_path_in(call: n.MethodCall) -> n.Lit | None:
    """The literal path of a `spawn` or a `switch`. A test's `switch` names the actor first."""
    if call.name.text not in SOURCE_PATH_METHODS or not call.args:
        return None
    argument = call.args[-1 if call.name.text == "switch" else 0]
    return argument if type(argument) is n.Lit and argument.kind == "string" else None


def spawns_in(tree: n.File) -> list[Spawn]:
    """It goes by syntax alone, so that no program has to be analysed in order to check another."""
    found = []
    for call in n.walk(tree):
        if type(call) is n.MethodCall and (path := source_path_in(call)):
            is_switch = call.name.text == "switch"
            is_spawn = not is_switch and len(call.args) > 1
            state = form_of(call.args[1], by_spelling) if is_spawn else ANY
            options = getattr(call.args[-1], "entries", ()) if len(call.args) > 2 else ()
            names = [entry.value for entry in options if entry.key.text == "name"]
            name = next((str(lit.value) for lit in names if type(lit) is n.Lit), None)
            is_in_test = type(call.receiver) is n.Path and by_spelling(call.receiver) == "image"
            found.append(Spawn(str(path.value), state, name, is_in_test, is_switch))
    return found


def interface_of(analysis: Analysis) -> Interface:
    """The arms of each `match` on the message, in `handle` and in what it passes the message to."""
    handle = handler_of(analysis)
    first = parameter(analysis, handle, 1) if handle else None
    if first is None:
        return Interface()
    reader = _Dispatch(analysis, first)
    may_switch = any(call.name.text == "switch" for call, _ in analysis.nodes[n.MethodCall])
    is_complete = reader.is_complete and bool(reader.arms) and not (may_switch or analysis.errors)
    return Interface(tuple(reader.arms), is_complete)


class _Dispatch:
    """Follows a message from `handle`, as far as the patterns that it is matched against."""

    def __init__(self, analysis: Analysis, message: Variable) -> None:
        self.arms: list[Arm] = []
        self.is_complete = True
        self._analysis = analysis
        self._variables = [message]
        for variable in self._variables:  # it grows as the message is passed on
            pending = [variable.body.node]
            while pending:
                pending += reversed(self._visit(pending.pop(), variable))

    def _visit(self, node: n.Node, message: Variable) -> list[n.Node]:
        """Gives the parts that are still to be looked at."""
        targets = self._analysis.targets
        match node:
            case n.Match(subject=n.Field(target=subject) | subject) if (
                targets.get(subject) is message
            ):
                for arm in node.arms:
                    self._add(arm.pattern, node.subject, message)
                return []
            case n.LetExpr(value=n.Field(target=subject) | subject) if (
                targets.get(subject) is message
            ):
                self._add(node.pattern, node.value, message)
            case n.Call() if isinstance(callee := targets.get(node.callee), FunctionDef):
                others: list[n.Node] = []
                for position, argument in enumerate(node.args):
                    taker = parameter(self._analysis, callee, position)
                    if targets.get(argument) is not message or taker is None:
                        others.append(argument)
                    elif taker not in self._variables:
                        self._variables.append(taker)
                return others
            case n.Path() if targets.get(node) is message:
                self.is_complete = False
        return n.children(node)

    def _add(self, pattern: n.Pattern, subject: n.Expr, message: Variable) -> None:
        form = form_of(pattern, by_meaning(self._analysis))
        if isinstance(subject, n.Field):
            form = Form("fields", parts=((subject.name.text, form),), is_open=True)
        self.arms.append(Arm(form, message.body.source, pattern.span))
