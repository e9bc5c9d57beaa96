"""The syntax tree of Rune.

Every constructor takes `start` and `end`, then the fields as listed. Where the text is broken the
parser leaves an `ErrorExpr`, an `ErrorPattern` or a `Name` with empty text, and it has always
reported an error for it; so a tree that came with no errors has none of those.
"""

from __future__ import annotations

from typing import Literal

from runa_core.rune.syntax.tree import Node as Node
from runa_core.rune.syntax.tree import children as children
from runa_core.rune.syntax.tree import node
from runa_core.rune.syntax.tree import nodes_at as nodes_at
from runa_core.rune.syntax.tree import walk as walk


@node
class Expr(Node):
    pass


@node
class Pattern(Node):
    pass


@node
class Stmt(Node):
    pass


@node
class File(Node):
    """Items and, in a script, statements. As in a block, `tail` gives the value."""

    docs: str
    attributes: list[Attribute]
    statements: list[Stmt]
    tail: Expr | None


# Names


@node
class Name(Node):
    """An identifier, `self`, `Self`, `super` or `crate`; or a label, without its quote.

    A missing name, as in `ctx.` or `std::`, has empty text and sits right after the separator.
    """

    text: str


@node
class Path(Expr):
    """`x`, `a::b`, `::a` or `a::<T>`. It has at least one segment."""

    is_global: bool
    segments: list[Name]
    generics: list[Path]


# Literals

LitKind = Literal["bool", "i64", "u64", "f64", "char", "byte", "string", "bytes"]


@node
class Lit(Expr):
    """A decoded literal. A minus sign directly before a number is part of it.

    A `char` is a `str` and a `byte` an `int`. `1u8` is a `u64`, and `1i8` an `i64`.
    """

    kind: LitKind
    value: bool | int | float | str | bytes


@node
class Template(Expr):
    """`` `text ${expr}` ``"""

    parts: list[str | Expr]


@node
class TupleExpr(Expr):
    """With no items, the unit value."""

    items: list[Expr]


@node
class VecExpr(Expr):
    items: list[Expr]


@node
class FieldInit(Node):
    """`key: value`, `"key": value`, or a shorthand `key`, whose value is a `Path` of that span."""

    key: Name
    value: Expr
    shorthand: bool


@node
class ObjectExpr(Expr):
    """`#{ .. }`, or with a path a struct literal."""

    path: Path | None
    entries: list[FieldInit]


# Operators


@node
class ErrorExpr(Expr):
    pass


@node
class Group(Expr):
    """`(inner)`"""

    inner: Expr


@node
class Unary(Expr):
    """`!` or `-`"""

    op: str
    operand: Expr


@node
class Binary(Expr):
    """Arithmetic, bitwise, comparing and lazy (`&&`, `||`) operators. Chains nest to the left."""

    left: Expr
    op: str
    right: Expr


@node
class TypeOp(Expr):
    """`is`, `is not` or `as`"""

    value: Expr
    op: str
    type: Path


@node
class Assign(Expr):
    """`op` is None for `=`, `+` for `+=`, and so on. The parser accepts any target."""

    target: Expr
    op: str | None
    value: Expr


@node
class Range(Expr):
    low: Expr | None
    inclusive: bool
    high: Expr | None


@node
class Call(Expr):
    callee: Expr
    args: list[Expr]


@node
class MethodCall(Expr):
    """`receiver.name::<generics>(args)`"""

    receiver: Expr
    name: Name
    generics: list[Path]
    args: list[Expr]


@node
class Field(Expr):
    target: Expr
    name: Name


@node
class TupleField(Expr):
    """`target.0`"""

    target: Expr
    index: int


@node
class Index(Expr):
    target: Expr
    index: Expr


@node
class Try(Expr):
    value: Expr


@node
class Await(Expr):
    value: Expr


# Control flow


@node
class Block(Expr):
    """`{ .. }`. `tail` is the last expression, if no semicolon follows it."""

    label: Name | None
    statements: list[Stmt]
    tail: Expr | None


@node
class AsyncBlock(Expr):
    is_move: bool
    body: Block


@node
class ConstBlock(Expr):
    body: Block


@node
class Closure(Expr):
    is_async: bool
    is_move: bool
    params: list[Pattern]
    body: Expr


@node
class LetExpr(Expr):
    """`let pattern = value` as an expression: nearly always a whole `if` or `while` condition."""

    pattern: Pattern
    value: Expr


@node
class IfBranch(Node):
    """It starts at its `if`."""

    condition: Expr
    body: Block


@node
class If(Expr):
    """One branch for the `if`, and one for each `else if`."""

    branches: list[IfBranch]
    otherwise: Block | None


@node
class MatchArm(Node):
    pattern: Pattern
    guard: Expr | None
    body: Expr


@node
class Match(Expr):
    subject: Expr
    arms: list[MatchArm]


@node
class SelectArm(Node):
    """`pattern = future => body`. In `default => body` both are None."""

    pattern: Pattern | None
    future: Expr | None
    body: Expr


@node
class Select(Expr):
    arms: list[SelectArm]


@node
class While(Expr):
    label: Name | None
    condition: Expr
    body: Block


@node
class Loop(Expr):
    label: Name | None
    body: Block


@node
class For(Expr):
    label: Name | None
    pattern: Pattern
    iterable: Expr
    body: Block


@node
class Break(Expr):
    label: Name | None
    value: Expr | None


@node
class Continue(Expr):
    label: Name | None


@node
class Return(Expr):
    value: Expr | None


@node
class Yield(Expr):
    value: Expr | None


# Macros


@node
class Placeholder(Node):
    """`{argument:spec}` in a format string.

    `argument` indexes `Format.args`. So do `width_argument` (`{:w$}`) and `precision_argument`
    (`{:.p$}`, `{:.*}`), which stand in for a literal `width` and `precision`.
    """

    argument: int
    fill: str
    align: Literal["<", "^", ">"] | None
    sign: Literal["+", "-"] | None
    alternate: bool
    zero_pad: bool
    width: int | None
    width_argument: int | None
    precision: int | None
    precision_argument: int | None
    style: Literal["", "?", "x", "X", "b", "p"]


@node
class FormatArg(Node):
    """`value` or `name = value`; or, if `inline`, a `{name}` whose `Path` lies in the string."""

    name: Name | None
    value: Expr
    inline: bool


@node
class Format(Node):
    """A format string and its arguments, matched up and checked. Inline arguments come last."""

    pieces: list[str | Placeholder]
    args: list[FormatArg]


@node
class MacroCall(Expr):
    """`path!(..)`. The last segment of the path decides how the input is read.

    | macro                                 | `args`     | `format`        |
    | ------------------------------------- | ---------- | --------------- |
    | `print`, `println`, `format`, `panic` | none       | all of it       |
    | `assert`                              | one        | the message     |
    | `assert_eq`, `assert_ne`              | two        | the message     |
    | `stringify`                           | none       | None            |
    | any other                             | all of it  | None            |

    An embedder's macro has no `args` if its input is not a list of expressions.
    `format` is None where it is left out. `text` is the input's tokens with a space between
    each two, which is the value of `stringify!`.
    """

    path: Path
    args: list[Expr]
    format: Format | None
    text: str


# Patterns


@node
class ErrorPattern(Pattern):
    pass


@node
class WildcardPattern(Pattern):
    pass


@node
class PathPattern(Pattern):
    """A new binding, a constant or a unit variant: only name resolution can tell.

    A `self` parameter is one too.
    """

    path: Path


@node
class LitPattern(Pattern):
    literal: Lit


@node
class TuplePattern(Pattern):
    """`(a, b)` or `Path(a, b)`; `has_rest` is a final `..`. Even `(a)` is a tuple."""

    path: Path | None
    items: list[Pattern]
    has_rest: bool


@node
class VecPattern(Pattern):
    items: list[Pattern]
    has_rest: bool


@node
class FieldPattern(Node):
    """`key: pattern`, or a shorthand `key`, whose pattern is a `PathPattern` that always binds."""

    key: Name
    pattern: Pattern
    shorthand: bool


@node
class ObjectPattern(Pattern):
    """`#{ .. }` or `Path { .. }`"""

    path: Path | None
    entries: list[FieldPattern]
    has_rest: bool


# Statements and items


@node
class Let(Stmt):
    pattern: Pattern
    value: Expr


@node
class ExprStmt(Stmt):
    """Its span includes the semicolon, which only block-like expressions may lack."""

    expr: Expr
    has_semicolon: bool


@node
class Attribute(Node):
    """`#[name arguments]`, where `arguments` is the source after the name."""

    name: str
    arguments: str


Visibility = Literal["private", "pub", "crate", "super", "self"]


@node
class Item(Stmt):
    """Its span starts at the first attribute or keyword. `docs` has the comment marks removed."""

    docs: str
    attributes: list[Attribute]
    visibility: Visibility


@node
class Fn(Item):
    is_const: bool
    is_async: bool
    name: Name
    params: list[Pattern]
    body: Block


@node
class FieldDecl(Node):
    docs: str
    name: Name


Shape = Literal["unit", "tuple", "named"]


@node
class Struct(Item):
    name: Name
    shape: Shape
    members: list[FieldDecl]


@node
class Variant(Node):
    docs: str
    name: Name
    shape: Shape
    members: list[FieldDecl]


@node
class Enum(Item):
    name: Name
    variants: list[Variant]


@node
class Impl(Item):
    path: Path
    functions: list[Fn]


@node
class Mod(Item):
    """`items` is None in `mod name;`, which loads a file."""

    name: Name
    items: list[Item] | None


@node
class Const(Item):
    name: Name
    value: Expr


@node
class UseTree(Node):
    """`a::b`, `a::b as alias`, `a::*` or `a::{group}`. The last two may have no segments."""

    is_global: bool
    segments: list[Name]
    is_wildcard: bool
    group: list[UseTree] | None
    alias: Name | None


@node
class Use(Item):
    tree: UseTree
