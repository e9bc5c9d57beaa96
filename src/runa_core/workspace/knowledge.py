"""All that is known of a program's values: the inference of types, told about actors."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from runa_core.rune.analysis import Analysis, Body, FunctionDef, StructDef, Variable
from runa_core.rune.analysis.inference import Inference
from runa_core.rune.analysis.types import Marked, Owner, Shaped, Type, owner_of
from runa_core.rune.syntax import nodes as n
from runa_core.values.reference import ActorRef
from runa_core.workspace.actors.entries import (
    context_type,
    entry_points,
    image_parameters,
    parameter,
    passed_on,
)
from runa_core.workspace.actors.forms import Form, by_meaning, form_of
from runa_core.workspace.actors.neighbours import (
    Interface,
    Neighbours,
    interface_of,
    source_path_in,
)
from runa_core.workspace.actors.state import STATE, State

MESSAGE_POSITIONS = {"send": 1, "ask": 1, "send_after": 2, "reply": 0}
"""For each method that sends: which argument is the message. The receiver comes just before."""


class _Runs(NamedTuple):
    """The label of a reference to an actor that runs a known source; None is this program."""

    path: str | None


class Send(NamedTuple):
    call: n.MethodCall
    body: Body
    message: n.Expr
    form: Form


class Knowledge:
    """The types of one program, with `ctx`, `image`, the state, and who receives each message."""

    def __init__(self, analysis: Analysis, neighbours: Neighbours) -> None:
        self.analysis = analysis
        self.neighbours = neighbours
        self.image_parameters = image_parameters(analysis)
        self._entries = entry_points(analysis)
        self._known: dict[Variable | n.Expr, Type | None] = {}
        self._state_accesses: set[n.Expr] = set()
        self._replacement = self._find_replacement()
        self._mark_parameters()
        self._mark_members()
        self.inference = Inference(analysis, self._is_shared, self._known)
        spawns = neighbours.spawns_of_this() if self._state_accesses else ()
        is_replaced = self._replacement is not None
        self.state = State(analysis, self.inference, self._state_accesses, spawns, is_replaced)
        self.inference.supply(self.state.sources)

    def owner(self, found: Type | None) -> Owner | None:
        if found == STATE:
            return self.state.owner
        if isinstance(found, Marked):
            return self.analysis.natives.at(ActorRef.rune_type.path)
        return owner_of(found, self.analysis)

    def is_state(self, node: n.Expr) -> bool:
        return node in self._state_accesses or self.inference.of(node) == STATE

    def calls(self) -> Iterator[tuple[n.MethodCall, Body]]:
        """The calls of the methods of `ctx` and of `image`."""
        for call, body in self.analysis.nodes[n.MethodCall]:
            if self.analysis.targets.get(call.receiver) in self.image_parameters:
                yield call, body

    def sends(self) -> Iterator[Send]:
        namer = by_meaning(self.analysis)
        for call, body in self.calls():
            position = MESSAGE_POSITIONS.get(call.name.text, len(call.args))
            for message in call.args[position : position + 1]:
                yield Send(call, body, message, form_of(message, namer))

    def receiver(self, call: n.MethodCall) -> Interface | None:
        """What the actor takes that a call sends to, if it is known which source that runs."""
        position = MESSAGE_POSITIONS.get(call.name.text, 0) - 1
        if not 0 <= position < len(call.args):
            return None
        address = call.args[position]
        if type(address) is n.Lit and address.kind == "string":
            if (spawn := self.neighbours.spawn_named(str(address.value))) is None:
                return None
            caller = self.analysis.targets.get(call.receiver)
            kind = self.image_parameters.get(caller) if isinstance(caller, Variable) else None
            may_be_fake = spawn.is_in_test and kind is context_type(self.analysis)
            return self.neighbours.interface(spawn.path)._replace(may_be_fake=may_be_fake)
        found = self.inference.of(address)
        if not (isinstance(found, Marked) and isinstance(found.label, _Runs)):
            return None
        path = found.label.path
        return self._own_interface if path is None else self.neighbours.interface(path)

    @cached_property
    def _own_interface(self) -> Interface:
        return interface_of(self.analysis)

    def _is_shared(self, shaped: Shaped) -> bool:
        """Messages are variants or the types of a module. Only the root's structs are its own."""
        root = self.analysis.root
        return bool(root.path) or not (isinstance(shaped, StructDef) and shaped.source is root.file)

    def _find_replacement(self) -> n.Assign | None:
        """The statement with which `init` always replaces the state that it was spawned with."""
        init = self._entries.get("init")
        if init is None or n.Return in map(type, n.walk(init.node)):
            return None
        ctx, body = parameter(self.analysis, init, 0), init.node.body
        for node in [*(getattr(each, "expr", None) for each in body.statements), body.tail]:
            match node:
                case n.Assign(target=n.Field(target=owner, name=n.Name(text="state")), op=None) if (
                    ctx is not None and self.analysis.targets.get(owner) is ctx
                ):
                    return node
        return None

    def _mark_parameters(self) -> None:
        analysis = self.analysis
        for function in analysis.functions:
            if function.takes_self and (receiver := parameter(analysis, function, 0)):
                self._known[receiver] = function.owner
        # The image may call even a private `handle`, with any message.
        handle = self._entries.get("handle")
        if handle and (message := parameter(analysis, handle, 1)):
            self._known[message] = None
        self._known.update(self.image_parameters.items())

    def _mark_members(self) -> None:
        context = context_type(self.analysis)
        unsettled = self._before_the_state_is_settled()
        for variable, kind in self.image_parameters.items():
            for use in variable.operations or ():
                if isinstance(use, n.MethodCall):
                    path = source_path_in(use) if use.name.text != "switch" else None
                    if path is not None:
                        self._known[use] = Marked(_Runs(str(path.value)))
                elif kind is not context or not isinstance(use, n.Field):
                    continue
                elif use.name.text == "me":
                    self._known[use] = Marked(_Runs(None))
                elif use.name.text == "state":
                    self._state_accesses.add(use)
                    if variable not in unsettled or self._follows_replacement(use, variable):
                        self._known[use] = STATE

    def _before_the_state_is_settled(self) -> set[Variable]:
        """Each `ctx` whose state may be of an older shape, or the argument of `init`."""
        hooks = ["upgrade", *(["init"] if self._replacement else [])]
        functions: list[FunctionDef] = [self._entries[h] for h in hooks if h in self._entries]
        return set(passed_on(self.analysis, functions))

    def _follows_replacement(self, use: n.Expr, variable: Variable) -> bool:
        return (
            self._replacement is not None
            and variable.body.node is self._entries["init"].node
            and use.start >= self._replacement.end
        )
