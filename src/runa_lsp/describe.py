"""How a symbol is shown: its declaration in one line, and its documentation."""

import inspect
import re

from lsprotocol import types

from runa_core.rune.analysis import (
    ConstDef,
    Definition,
    FunctionDef,
    Native,
    StructDef,
    Variable,
    VariantDef,
)
from runa_core.rune.source import SourceFile
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.library import NativeFunction, NativeType
from runa_lsp.occurrences import Field, Symbol

_MAX_EXCERPT = 80
_KEYWORDS = {"module": "mod", "constant": "const"}


def kind_of(symbol: Symbol) -> str:
    if isinstance(symbol, Variable):
        return "parameter" if symbol.is_parameter else "variable"
    if isinstance(symbol, Field):
        return "field"
    return "method" if (parameters(symbol) or [""])[0] == "self" else symbol.kind


def parameters(symbol: Symbol) -> list[str] | None:
    """None for what cannot be called."""
    if isinstance(symbol, FunctionDef):
        return [excerpt(symbol.source, pattern) for pattern in symbol.node.params]
    if isinstance(symbol, StructDef | VariantDef) and symbol.shape == "tuple":
        return [member.name.text for member in symbol.node.members]
    if isinstance(symbol, Native) and isinstance(symbol.entry, NativeFunction):
        return [*symbol.entry.parameters, *([".."] if symbol.entry.arity < 0 else [])]
    if isinstance(symbol, Native) and symbol.shape == "tuple":
        return ["value" for _ in symbol.fields]
    return None


def signature(symbol: Symbol) -> str:
    if isinstance(symbol, Variable):
        return symbol.name if symbol.is_parameter else f"let {symbol.name}"
    if isinstance(symbol, Field):
        return symbol.name
    if symbol.kind == "macro":
        return f"{symbol.name}!({', '.join(parameters(symbol) or ['..'])})"
    if isinstance(symbol, ConstDef):
        return f"const {symbol.name} = {excerpt(symbol.source, symbol.node.value)}"
    listed = parameters(symbol)
    rest = "" if listed is None else f"({', '.join(listed)})"
    if isinstance(symbol, StructDef | VariantDef) and symbol.shape == "named":
        rest = f" {{ {', '.join(symbol.fields)} }}"
    return f"{_keyword(symbol)}{symbol.name or 'crate'}{rest}"


def container(symbol: Symbol) -> str:
    """The path of what the symbol belongs to; empty for the root module and for variables."""
    if isinstance(symbol, Variable):
        return ""
    return symbol.owner.path if isinstance(symbol, Field) else symbol.path.rpartition("::")[0]


def documentation(symbol: Symbol) -> str:
    if isinstance(symbol, Variable):
        return ""
    if not isinstance(symbol, Field):
        return inspect.cleandoc(symbol.docs) if isinstance(symbol, Native) else symbol.docs
    if not isinstance(symbol.owner, Native):
        return symbol.owner.fields[symbol.name].docs
    entry = symbol.owner.entry
    return entry.fields[symbol.name] if isinstance(entry, NativeType) else ""


def excerpt(source: SourceFile, node: n.Node) -> str:
    text = " ".join(source.text[node.start : node.end].split())
    return text if len(text) <= _MAX_EXCERPT else text[:_MAX_EXCERPT] + "..."


def markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)


def code_block(code: str) -> str:
    """The fence is longer than any run of backticks inside, so the code cannot end it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}rune\n{code}\n{fence}"


def _keyword(symbol: Definition | Native) -> str:
    if isinstance(symbol, FunctionDef):
        return "async " * symbol.node.is_async + "const " * symbol.node.is_const + "fn "
    if isinstance(symbol, Native) and isinstance(symbol.entry, NativeFunction):
        return "async " * symbol.entry.is_async + "fn "
    return "" if symbol.kind == "variant" else f"{_KEYWORDS.get(symbol.kind, symbol.kind)} "
