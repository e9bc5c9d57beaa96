"""The shape of an actor's state, as its hooks, its handlers and those who spawn it show it."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from runa_core.rune.analysis import Analysis, Definition, FunctionDef, StructDef, Variable
from runa_core.rune.analysis.inference import Inference, Slot, Source
from runa_core.rune.analysis.types import LITERAL_TYPES, UNIT_TYPE, Marked, Owner, Type, owner_of
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.values import Obj, Vec
from runa_core.workspace.actors.entries import context_type
from runa_core.workspace.actors.forms import Form
from runa_core.workspace.actors.neighbours import Spawn

STATE = Marked("state")
"""The type of `ctx.state`, and of whatever is that same value."""

_MAX_STEPS = 8


class State:
    """Gathers every value that the state may start as or be replaced by, and the keys added later.

    `accesses` are all the expressions `ctx.state`. `is_replaced` says that `init` replaces the
    state that a spawn gives.
    """

    def __init__(
        self,
        analysis: Analysis,
        inference: Inference,
        accesses: Collection[n.Expr],
        spawns: Iterable[Spawn],
        is_replaced: bool,
    ) -> None:
        self.fields: defaultdict[str, list[Source]] = defaultdict(list)
        """By name: the values that it starts with."""
        self.is_complete = True
        """Whether nothing in the project can give it a field that `may_have` does not know."""
        self.is_sure = is_replaced
        """Whether the project shows how it really starts, and not only how its tests do."""
        self._analysis = analysis
        self._inference = inference
        self._accesses = accesses
        self._owners: set[Owner | None] = set()
        self._elsewhere: set[str] = set()
        self._literals: set[n.ObjectExpr] = set()
        self._returning = {body.node for _, body in analysis.nodes[n.Return]}
        self._named: defaultdict[str, list[Definition]] = defaultdict(list)
        for definition in analysis.definitions:
            self._named[definition.name].append(definition)
        self._lets = {
            analysis.bindings.get(let.pattern): let.value for let, _ in analysis.nodes[n.Let]
        }
        for spawn in spawns:
            if spawn.is_switch or not is_replaced:
                self.is_sure |= not spawn.is_in_test
                self._start_as(spawn.state)
        for assign, _ in analysis.nodes[n.Assign]:
            if assign.op is None and assign.target in accesses:
                self._become(assign.value)
            elif assign.op is None and self._may_be_state(assign.target):
                self._add_type(None)
        self.is_complete &= bool(self._owners)
        if not all(isinstance(owner, StructDef) for owner in self._owners) or not self._owners:
            self._find_added_keys()

    @property
    def owner(self) -> Owner | None:
        """Its type, if it always has the same."""
        return next(iter(self._owners)) if len(self._owners) == 1 else None

    def may_have(self, field: str) -> bool:
        return not self.is_complete or field in self.fields or field in self._elsewhere

    def sources(self, slot: Slot) -> Iterable[Source]:
        is_known = slot.owner == STATE and self.is_complete and slot.field in self.fields
        return self.fields[slot.field] if is_known else [None]

    def _start_as(self, form: Form) -> None:
        made = self._made_by(form) if form.label and form.kind != "literal" else _type_of(form)
        if form.kind == "object" and not isinstance(made, StructDef):
            self._owners.add(owner_of(made, self._analysis))
        else:
            self._add_type(made)
        for key, part in form.parts if form.kind == "object" else ():
            self.fields[key].append(_type_of(part))

    def _made_by(self, form: Form) -> Type | None:
        """What this program's struct or function of the same name gives."""
        wanted = StructDef if form.kind == "object" else FunctionDef
        found = [
            each
            for each in self._named[form.label.rpartition("::")[2]]
            if isinstance(each, wanted) and f"::{each.path}".endswith(f"::{form.label}")
        ]
        if len(found) == 1 and isinstance(found[0], FunctionDef) and "::" in form.label:
            body = self._analysis.bodies.get(found[0].node)
            return self._inference.types.get(body) if body and not body.is_async else None
        return found[0] if len(found) == 1 and isinstance(found[0], StructDef) else None

    def _become(self, value: n.Expr) -> None:
        made = self._inference.of(value)
        if made is Obj and (literal := self._literal_behind(value)):
            self._owners.add(owner_of(Obj, self._analysis))
            for entry in () if literal in self._literals else literal.entries:
                self.fields[entry.key.text].append(entry.value)
            self._literals.add(literal)
        elif made != STATE:
            self._add_type(made)

    def _add_type(self, made: Type | None) -> None:
        if made is UNIT_TYPE:  # it stands in until a handler sets the real one
            return
        owner = owner_of(made, self._analysis)
        is_new = owner not in self._owners
        self._owners.add(owner)
        if isinstance(made, StructDef):
            for field in made.fields if is_new else ():
                self.fields[field].append(Slot(made, field))
        elif made is Obj or not isinstance(made, type):
            self.is_complete = False

    def _literal_behind(self, node: n.Expr | None) -> n.ObjectExpr | None:
        """The one literal that an expression comes to, through variables and calls."""
        targets = self._analysis.targets
        for _ in range(_MAX_STEPS):
            match node:
                case n.ObjectExpr():
                    return node
                case n.Path() if isinstance(held := targets.get(node), Variable):
                    node = None if held.is_assigned else self._lets.get(held)
                case n.Call() if isinstance(function := targets.get(node.callee), FunctionDef):
                    node = None if function.node in self._returning else function.node.body.tail
        return None

    def _find_added_keys(self) -> None:
        nodes = self._analysis.nodes
        for assign, _ in nodes[n.Assign]:
            match assign.target if assign.op is None else None:
                case n.Field(target=owner, name=name):
                    self._add_key(owner, name.text, assign.value)
                case n.Index(target=owner, index=index):
                    self._add_key(owner, _text_of(index), None)
        for call, _ in nodes[n.MethodCall]:
            key = _text_of(call.args[0]) if call.args else None
            if call.name.text in ("insert", "extend"):
                self._add_key(call.receiver, key, None)
            elif key is not None and self._is_state(call.receiver):
                self._elsewhere.add(key)  # as in `contains_key`, which may guard its use

    def _add_key(self, owner: n.Expr, key: str | None, value: n.Expr | None) -> None:
        held = self._analysis.targets.get(owner)
        is_state = self._is_state(owner)
        if not is_state and self._inference.of(owner) is not None:
            return
        if key is None:
            is_alias = isinstance(held, Variable) and not self._is_a_part(held)
            self.is_complete &= not (is_state or is_alias or self._may_be_state(owner))
        elif is_state or (key in self.fields and value is None):
            self.fields[key].append(value)
        else:
            self._elsewhere.add(key)

    def _is_a_part(self, variable: Variable) -> bool:
        """Whether it holds a field or an item of something, and so is not the state itself."""
        value = None if variable.is_assigned else self._lets.get(variable)
        return isinstance(value, n.Field | n.Index) and value not in self._accesses

    def _may_be_state(self, node: n.Expr) -> bool:
        """Whether it is the `state` of a `ctx` that was not followed, as one kept in a struct."""
        if not (isinstance(node, n.Field) and node.name.text == "state"):
            return False
        return self._inference.of(node.target) in (None, context_type(self._analysis))

    def _is_state(self, node: n.Expr) -> bool:
        return node in self._accesses or self._inference.of(node) == STATE


def _type_of(form: Form) -> Type | None:
    if form.kind == "literal":
        return LITERAL_TYPES[form.literal_kind]
    if form.label or form.kind == "any":
        return None
    return {"object": Obj, "vector": Vec}.get(form.kind, None if form.parts else UNIT_TYPE)


def _text_of(node: n.Expr) -> str | None:
    return str(node.value) if type(node) is n.Lit and node.kind == "string" else None
