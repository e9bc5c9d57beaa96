"""The globals of generated code: functions, shapes, method tables and constants."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from types import CodeType, FunctionType
from typing import Any, TypeAlias

from runa_core.rune.analysis.model import (
    ConstDef,
    EnumDef,
    FunctionDef,
    StructDef,
    Target,
    TypeDef,
    VariantDef,
)
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.tables import Analysis
from runa_core.rune.codegen import templates
from runa_core.rune.codegen.runtime import RUNTIME
from runa_core.rune.vm.dispatch import FieldTable, MethodTable
from runa_core.rune.vm.frames import LOCATIONS, TYPES
from runa_core.rune.vm.functions import Function
from runa_core.rune.vm.instances import Instance, define_shape
from runa_core.rune.vm.invocation import FUEL
from runa_core.rune.vm.layouts import Form, Layout
from runa_core.rune.vm.library import Library, NativeType, NativeVariant
from runa_core.rune.vm.ranges import AnyRange
from runa_core.rune.vm.sites import FunctionInfo, Location, Site
from runa_core.rune.vm.types import RuneType, type_of_class

Compiled: TypeAlias = FunctionDef | ConstDef

_LOCATIONS_IN_A_BATCH = 500
_CHARACTERS_IN_A_BATCH = 20_000

_RANGES: dict[RuneType | None, type[AnyRange]] = {
    kind.rune_type: kind for kind in AnyRange.__subclasses__()
}
_FORMS: dict[str, Form] = {"unit": "unit", "tuple": "tuple", "named": "struct"}


class Types:
    """The run-time types of one program, which all code compiled for it shares."""

    def __init__(self, analysis: Analysis, source_root: str = "") -> None:
        self._types: dict[Target, RuneType] = {}
        self._shapes: dict[Target, type[Instance]] = {}
        self._shapes_by_field: dict[str, dict[type[Instance], None]] = {}
        for definition in analysis.definitions:
            if isinstance(definition, StructDef):
                self._define(definition, [definition], source_root)
            elif isinstance(definition, EnumDef):
                self._define(definition, list(definition.variants.values()), source_root)

    def _define(
        self, definition: TypeDef, members: Sequence[StructDef | VariantDef], source_root: str
    ) -> None:
        rune_type = self._types[definition] = RuneType(definition.path)
        family = [_layout(member, source_root) for member in members]
        for rank, (member, layout) in enumerate(zip(members, family, strict=True)):
            shape = define_shape(rune_type, member.path, layout, family, rank)
            self._shapes[member] = shape
            for field in layout.fields:
                self._shapes_by_field.setdefault(field, {})[shape] = None

    def shapes(self) -> Collection[type[Instance]]:
        """The classes of the structs and variants that the program defines."""
        return self._shapes.values()

    def rune_type(self, target: Target) -> RuneType | None:
        if isinstance(target, Native) and isinstance(target.entry, NativeType):
            return target.entry.rune_type
        return self._types.get(target)

    def shape(self, target: Target) -> type[Instance] | None:
        if isinstance(target, Native) and isinstance(target.entry, NativeVariant):
            return target.entry.shape
        return self._shapes.get(target)

    def range_class(self, target: Target) -> type[AnyRange] | None:
        """A range can be built and matched as if it were a struct."""
        return _RANGES.get(self.rune_type(target))

    def shapes_with(self, field: str) -> Collection[type[Instance]]:
        return self._shapes_by_field.get(field, ())


def _layout(definition: StructDef | VariantDef, source_root: str) -> Layout:
    """It does not depend on the name under which a program has loaded the file."""
    module = definition.scope.module
    while module.parent and module.parent.file is module.file:
        module = module.parent
    return Layout(
        module.file.name.removeprefix(source_root).removesuffix(".rn"),
        definition.path.removeprefix(f"{module.path}::"),
        isinstance(definition, VariantDef),
        _FORMS[definition.shape],
        tuple(definition.fields),
    )


class Linker:
    """Hands out Python names, and at the end turns the emitted functions into running ones."""

    def __init__(self, analysis: Analysis, library: Library, types: Types, optimize: bool) -> None:
        self.analysis = analysis
        self.library = library
        self.types = types
        self.optimize = optimize
        self.locations: list[Location | None] = [None] * (templates.NO_LINE + 1)
        self.namespace: dict[str, Any] = {**RUNTIME, LOCATIONS: self.locations, TYPES: types}
        self.sites: list[Site] = []
        self.functions: list[FunctionInfo] = []
        self._definitions: list[ast.FunctionDef] = []
        self._names: dict[object, ast.Name] = {}
        self._count = self._loaded_locations = self._characters = 0
        self._values: dict[FunctionDef, Function] = {}
        self._tables: dict[tuple[str, int, RuneType | None], MethodTable] = {}
        self._field_tables: dict[str, FieldTable] = {}
        self._methods: dict[str, list[FunctionDef]] = {}
        for function in analysis.functions:
            if function.takes_self:
                self._methods.setdefault(function.name, []).append(function)

    @cached_property
    def has_streams(self) -> bool:
        return any(body.is_async and body.is_generator for body in self.analysis.bodies.values())

    @cached_property
    def _named_paths(self) -> set[str]:
        paths = {found.path for found in self.analysis.targets.values() if type(found) is Native}
        return paths | {path.rpartition("::")[0] for path in paths}

    def mentions(self, cls: type) -> bool:
        """Whether the program names a native type, or one of its functions."""
        return type_of_class(cls).path in self._named_paths

    def fresh(self, prefix: str) -> ast.Name:
        self._count += 1
        return templates.name(f"{prefix}{self._count}")

    def refer(self, value: object) -> ast.Name:
        """A global that holds a Python object."""
        key = id(value)  # the namespace keeps it alive
        if key not in self._names:
            self._names[key] = self.fresh("k")
            self.namespace[self._names[key].id] = value
        return self._names[key]

    def code(self, definition: Compiled) -> ast.Name:
        """The global for a body: for an async function or a generator, not yet wrapped as one."""
        if definition not in self._names:
            self._names[definition] = self.fresh("f")
        return self._names[definition]

    def function_value(self, definition: FunctionDef) -> Function:
        """Its `code` is set when the program has loaded."""
        if definition not in self._values:
            arity = len(definition.node.params)
            self._values[definition] = Function(_not_loaded, arity, definition.path)
        return self._values[definition]

    def methods_named(self, name: str) -> list[FunctionDef]:
        """Those written in Rune, on whatever type."""
        return self._methods.get(name, [])

    def method_table(self, name: str, argument_count: int, generic: RuneType | None) -> MethodTable:
        key = (name, argument_count, generic)
        if key not in self._tables:
            written = {
                rune_type: partial(self.function_value, method)
                for method in self.methods_named(name)
                if method.owner and (rune_type := self.types.rune_type(method.owner))
            }
            self._tables[key] = MethodTable(self.library, *key, written, self._method_names)
        return self._tables[key]

    def field_table(self, name: str) -> FieldTable:
        if name not in self._field_tables:
            self._field_tables[name] = FieldTable(name)
        return self._field_tables[name]

    def _method_names(self, rune_type: RuneType) -> list[str]:
        return [
            function.name
            for function in self.analysis.functions
            if function.takes_self
            and function.owner
            and self.types.rune_type(function.owner) is rune_type
        ]

    def define(self, function: ast.FunctionDef, characters: int = 0) -> None:
        """It must be complete. A few are compiled at a time, so that their trees can be freed."""
        self._definitions.append(function)
        self._characters += characters
        locations = len(self.locations) - self._loaded_locations
        if locations > _LOCATIONS_IN_A_BATCH or self._characters > _CHARACTERS_IN_A_BATCH:
            self.load()

    def load(self) -> None:
        """Compile what was defined, as closures over the one cell of fuel."""
        line, exported = templates.NO_LINE, [function.name for function in self._definitions]
        body: list[ast.stmt] = [templates.nonlocals(["fuel"]), *self._definitions]
        if exported:
            body.insert(0, ast.Global(exported, lineno=line, col_offset=0))
        loader = templates.function("load", [], [], body, line)
        module = ast.Module([templates.function("enclose", ["fuel"], [], [loader], line)], [])
        with warnings.catch_warnings():
            # Python would remark on what Rune reports at run time, such as calling a number.
            warnings.simplefilter("ignore", SyntaxWarning)
            code = compile(module, "<rune>", "exec", dont_inherit=True)
        FunctionType(_inner_code(_inner_code(code)), self.namespace, closure=(FUEL,))()
        self._definitions.clear()
        self._loaded_locations, self._characters = len(self.locations), 0


def _inner_code(code: CodeType) -> CodeType:
    return next(constant for constant in code.co_consts if isinstance(constant, CodeType))


def _not_loaded(*arguments: object) -> None:
    raise RuntimeError("the program has not been loaded")
