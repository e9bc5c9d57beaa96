"""Finding the variables, fields, results and expressions that only ever have one type.

The optimiser, the checker and the editor all ask this. An expression either has a type of its own
or takes that of a part (`a + b` is what `a` is), so it is one propagation through a graph, in
linear time. Methods and private functions get the types of their parameters from their calls,
unless they are also used as values. It copes with a program that has errors.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from runa_core.rune.analysis.model import (
    Body,
    ConstDef,
    FunctionDef,
    StructDef,
    Target,
    Variable,
    VariantDef,
)
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.tables import Analysis
from runa_core.rune.analysis.types import (
    CAST_TYPES,
    COMPARISONS,
    LITERAL_TYPES,
    UNIT_TYPE,
    Marked,
    Shaped,
    Type,
    owner_of,
)
from runa_core.rune.stack import deep_recursion
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.values import U64, Function, Future, Obj, Str, Tuple, Vec


class Slot(NamedTuple):
    """One field of all the values of a type."""

    owner: Shaped | Marked
    field: str


class Junction(NamedTuple):
    """What is assigned to any field of this name, or passed at a position to any such method."""

    name: str
    position: int | None = None


Holder: TypeAlias = Variable | Body | Slot | Junction | n.Expr
"""A body stands for its result."""
Source: TypeAlias = n.Expr | Slot | Type | None
"""Where a value comes from. None is a value of any type."""

_FIXED_TYPES: dict[type, type] = {n.Template: Str, n.VecExpr: Vec, n.Closure: Function}
_CONSTRUCTORS = ("new", "with_capacity", "from", "from_iter")


class Inference:
    """The types of one program.

    `is_shared` tells the structs and variants that other programs can make too, with fields of any
    type. `known` has the types of variables and expressions that the text cannot show.
    """

    @deep_recursion
    def __init__(
        self,
        analysis: Analysis,
        is_shared: Callable[[Shaped], bool],
        known: Mapping[Variable | n.Expr, Type | None] = MappingProxyType({}),
    ) -> None:
        self.types: dict[Holder, Type | None] = {}
        """None for a holder of several types. One that no value reaches is absent."""
        self._analysis = analysis
        self._known = known
        self._seeds: list[tuple[Holder, Type | None]] = []
        self._edges: defaultdict[Holder, list[Holder]] = defaultdict(list)
        self._field_reads: defaultdict[Holder, list[tuple[str, Holder]]] = defaultdict(list)
        """For the owner in `owner.field`: the field, and where its value goes."""
        self._watched: set[Holder] = set()
        self._supply: Callable[[Slot], Iterable[Source]] | None = None
        self._keyed_writes: list[n.Index] = []
        self._explained: set[Variable] = set()
        """The variables for which every value that they can get is in the graph."""
        self._followed: set[n.Node] = set()
        """The paths to functions and constructors whose arguments are in the graph."""
        self._methods: defaultdict[str, list[FunctionDef]] = defaultdict(list)
        for function in analysis.functions:
            if function.takes_self:
                self._methods[function.name].append(function)
        self._build()
        self._solve(is_shared)

    def of(self, node: n.Expr) -> Type | None:
        if type(variable := self._analysis.targets.get(node)) is Variable:
            return self.types.get(variable)
        with deep_recursion:
            self._watch(node)
            self._settle()
        return self.types.get(node)

    @deep_recursion
    def supply(self, sources: Callable[[Slot], Iterable[Source]]) -> None:
        """Say what the fields of marked types start out with. Until then, nothing is in them."""
        self._supply = sources
        for slot in [holder for holder in self._watched if isinstance(holder, Slot)]:
            self._fill(slot)
        self._settle()

    def _build(self) -> None:
        nodes = self._analysis.nodes
        for kind in _FLOWING_NODES:
            for node, body in nodes[kind]:
                self._connect(node, body)
        for name in {call.name.text for call, _ in nodes[n.MethodCall]}:
            self._connect_methods(name)

    def _solve(self, is_shared: Callable[[Shaped], bool]) -> None:
        analysis = self._analysis
        escaping = {found for path, found in analysis.targets.items() if path not in self._followed}
        for function in analysis.functions:
            if (function.owner or function.visibility == "private") and function not in escaping:
                self._explained.update(filter(None, map(self._variable, function.node.params)))
        variables = list(analysis.bindings.values())
        slots = [
            Slot(found, field)
            for found in analysis.definitions
            if isinstance(found, Shaped)
            for field in found.fields
        ]
        for slot in slots:
            assert isinstance(slot.owner, Shaped)
            self._link(Junction(slot.field), slot)
            is_constructor = slot.owner.shape == "tuple" and slot.owner in escaping
            if is_constructor or is_shared(slot.owner):
                self._seeds.append((slot, None))
        self._seeds += self._known.items()
        self._forget(found for found in variables if found not in self._explained)
        # What nothing flows into can still get a value from outside: the image, or a debugger.
        open_ends: list[Holder] = [*(found for found in variables if found.is_parameter), *slots]
        self._forget([found for found in open_ends if found not in self.types])
        if any(map(self._may_write_field, self._keyed_writes)):
            self._forget(slot for slot in slots if not slot.field.isdigit())

    def _forget(self, holders: Iterable[Holder]) -> None:
        """Take these to have any type, and settle all that follows."""
        self._seeds += [(holder, None) for holder in holders]
        self._settle()

    def _settle(self) -> None:
        types, seeds, known = self.types, self._seeds, self._known
        while seeds:
            holder, found = seeds.pop()
            found = known.get(holder, found)  # type: ignore[arg-type]  # any holder can be a key
            if holder in types and (found := self._join(types[holder], found)) == types[holder]:
                continue
            types[holder] = found
            seeds += [(after, found) for after in self._edges.get(holder, ())]
            for field, after in self._field_reads.get(holder, ()):
                self._read_field(found, field, after)

    def _join(self, first: Type | None, second: Type | None) -> Type | None:
        if first is None or first == second:
            return first
        owner = owner_of(first, self._analysis)
        return owner if owner is owner_of(second, self._analysis) else None

    def _link(self, source: Holder, holder: Holder) -> None:
        self._edges[source].append(holder)
        if source in self.types:
            self._seeds.append((holder, self.types[source]))

    def _watch(self, node: n.Expr) -> None:
        """Make an expression a holder of its own value."""
        if node not in self._watched:
            self._watched.add(node)
            self._flow(node, node)

    def _read_field(self, owner: Type | None, field: str, holder: Holder) -> None:
        if not isinstance(owner, Shaped | Marked) or getattr(owner, "is_declared", False):
            self._seeds.append((holder, None))
            return
        slot = Slot(owner, field)
        self._link(slot, holder)
        if isinstance(owner, Marked) and slot not in self._watched:
            self._watched.add(slot)
            self._fill(slot)

    def _fill(self, slot: Slot) -> None:
        if self._supply is None:
            return
        self._link(Junction(slot.field), slot)
        for source in self._supply(slot):
            if isinstance(source, n.Expr):
                self._flow(source, slot)
            elif isinstance(source, Slot):
                self._link(source, slot)
            else:
                self._seeds.append((slot, source))

    def _may_write_field(self, place: n.Index) -> bool:
        """`point["x"] = value` sets a field."""
        owner, key = self.types.get(place.target), self.types.get(place.index)
        return not isinstance(owner, type) and (key is Str or not isinstance(key, type))

    def _shaped(self, path: n.Expr) -> Shaped | None:
        target = self._analysis.targets.get(path)
        return target if isinstance(target, Shaped) else None

    def _variable(self, pattern: n.Pattern) -> Variable | None:
        return self._analysis.bindings.get(pattern) if type(pattern) is n.PathPattern else None

    def _connect(self, node: n.Node, body: Body) -> None:
        match node:
            case (
                n.Let(pattern=pattern, value=value)
                | n.For(pattern=pattern, iterable=n.Range(low=n.Expr() as value))
            ):
                if variable := self._variable(pattern):
                    self._explained.add(variable)
                    self._flow(value, variable)
            case n.MethodCall(name=name, args=arguments):
                for position, argument in enumerate(
                    arguments if name.text in self._methods else ()
                ):
                    self._flow(argument, Junction(name.text, position + 1))
            case n.Call(callee=n.Path() as callee, args=arguments):
                self._connect_call(callee, arguments)
            case n.Assign(target=target, op=None, value=value):
                self._connect_assignment(target, value)
            case n.ObjectExpr(path=n.Path() as path, entries=entries):
                if owner := self._shaped(path):
                    for entry in entries:
                        self._flow(entry.value, Slot(owner, entry.key.text))
            case n.TuplePattern(path=n.Path() as path, items=items):
                self._connect_fields(path, [(str(at), item) for at, item in enumerate(items)])
            case n.ObjectPattern(path=n.Path() as path, entries=parts):
                self._connect_fields(path, [(part.key.text, part.pattern) for part in parts])
            case n.Fn(body=result) | n.Const(value=result) | n.Return(value=result):
                self._flow(result, body)
            case n.Try():
                self._seeds.append((body, None))

    def _connect_assignment(self, target: n.Expr, value: n.Expr) -> None:
        match target:
            case n.Group(inner=inner):
                self._connect_assignment(inner, value)
            case n.Path() if isinstance(variable := self._analysis.targets.get(target), Variable):
                self._flow(value, variable)
            case n.Field(name=n.Name(text=field)) | n.TupleField(index=field):
                self._flow(value, Junction(str(field)))
            case n.Index():
                self._watch(target.target)
                self._watch(target.index)
                self._keyed_writes.append(target)

    def _connect_call(self, callee: n.Path, arguments: list[n.Expr]) -> None:
        target = self._analysis.targets.get(callee)
        self._followed.add(callee)
        if isinstance(target, FunctionDef) and len(target.node.params) == len(arguments):
            for pattern, argument in zip(target.node.params, arguments, strict=True):
                if variable := self._variable(pattern):
                    self._flow(argument, variable)
        elif isinstance(target, Shaped):
            for field, argument in zip(target.fields, arguments, strict=False):
                self._flow(argument, Slot(target, field))

    def _connect_methods(self, name: str) -> None:
        for method in self._methods.get(name, ()):
            receiver, *parameters = map(self._variable, method.node.params)
            if receiver:
                self._seeds.append((receiver, method.owner))
            for position, parameter in enumerate(parameters, 1):
                if parameter:
                    self._link(Junction(name, position), parameter)

    def _connect_fields(self, path: n.Path, fields: list[tuple[str, n.Pattern]]) -> None:
        self._followed.add(path)
        owner = self._shaped(path)
        for field, pattern in fields:
            if owner and not owner.is_declared and (variable := self._variable(pattern)):
                self._explained.add(variable)
                self._link(Slot(owner, field), variable)

    def _flow(self, node: n.Expr | None, holder: Holder) -> None:
        """Record that the value of `node` may end up in `holder`."""
        if node is None or node in self._known:
            self._seeds.append((holder, self._known[node] if node else UNIT_TYPE))
            return
        if node is not holder and node in self._watched:
            self._link(node, holder)
            return
        match node:
            case n.Path() if isinstance(target := self._analysis.targets.get(node), Variable):
                self._link(target, holder)
            case n.Lit(kind=kind):
                self._seeds.append((holder, LITERAL_TYPES[kind]))
            case n.Return() | n.Break() | n.Continue():
                pass
            case n.Block(label=None, tail=None, statements=[*_, n.ExprStmt(expr=n.Return())]):
                pass
            case n.Group(inner=part) | n.Unary(operand=part) | n.Block(label=None, tail=part):
                self._flow(part, holder)
            case n.Binary(left=left, op=operator, right=right) if operator not in COMPARISONS:
                self._flow(left, holder)
                if operator in ("&&", "||"):
                    self._flow(right, holder)
            case n.If(branches=branches, otherwise=otherwise):
                for block in [*(branch.body for branch in branches), otherwise]:
                    self._flow(block, holder)
            case n.Match(arms=arms):
                for arm in arms:
                    self._flow(arm.body, holder)
                if not self._is_exhaustive(node):
                    self._flow(None, holder)
            case (
                n.Field(target=owner, name=n.Name(text=field))
                | n.TupleField(target=owner, index=field)
            ):
                self._field_reads[owner].append((str(field), holder))
                self._watch(owner)
                if owner in self.types:
                    self._read_field(self.types[owner], str(field), holder)
            case _ if isinstance(source := self._source(node), Body):
                self._link(source, holder)
            case _:
                self._seeds.append((holder, source))

    def _is_exhaustive(self, node: n.Match) -> bool:
        """Values are untyped, so only an arm that takes anything makes it so."""
        patterns = [arm.pattern for arm in node.arms if arm.guard is None]
        return any(type(p) is n.WildcardPattern or self._variable(p) for p in patterns)

    def _source(self, node: n.Expr) -> Body | Type | None:
        targets = self._analysis.targets
        match node:
            case n.Call(callee=callee):
                return self._result(targets.get(callee))
            case n.MethodCall(name=n.Name(text="len")) if "len" not in self._methods:
                return U64
            case n.Binary() | n.TypeOp(op="is" | "is not"):
                return bool
            case n.TypeOp(type=path) if isinstance(target := targets.get(path), Native):
                return CAST_TYPES.get(getattr(target.entry, "rune_type", None))
            case n.TupleExpr(items=items):
                return Tuple if items else UNIT_TYPE
            case n.ObjectExpr(path=path):
                return self._shaped(path) if path else Obj
            case n.MacroCall(path=n.Path(segments=[*_, n.Name(text="format")])):
                return Str
            case n.AsyncBlock():
                return owner_of(Future, self._analysis)
            case n.Path() if target := targets.get(node):
                return self._value_of(target)
        return _FIXED_TYPES.get(type(node))

    def _value_of(self, target: Target) -> Body | Type | None:
        if isinstance(target, ConstDef):
            return self._analysis.bodies.get(target.node)
        if isinstance(target, FunctionDef):
            return owner_of(Function, self._analysis)
        if isinstance(target, VariantDef) and target.shape == "unit":
            return target.enum
        is_unit = isinstance(target, Native | StructDef) and target.shape == "unit"
        return self._result(target) if is_unit else None

    def _result(self, callee: Target | None) -> Body | Type | None:
        if isinstance(callee, Native):
            parent = self._analysis.natives.at(callee.path.rpartition("::")[0])
            is_made = callee.kind == "variant" or callee.name in _CONSTRUCTORS
            return parent if is_made and parent and parent.kind == "type" else None
        if not isinstance(callee, FunctionDef):
            return callee if isinstance(callee, Shaped) else None
        body = self._analysis.bodies.get(callee.node)
        if body is None or body.is_generator:
            return None
        return owner_of(Future, self._analysis) if body.is_async else body


_FLOWING_NODES = (
    *(n.Let, n.For, n.Assign, n.Call, n.MethodCall, n.ObjectExpr, n.TuplePattern, n.ObjectPattern),
    *(n.Fn, n.Const, n.Return, n.Try),
)
