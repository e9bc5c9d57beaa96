"""What lowering an expression gives, and where its value can be told to go."""

from __future__ import annotations

import ast
import enum
from typing import TypeAlias

from runa_core.rune.analysis.types import UNIT_TYPE
from runa_core.rune.codegen.templates import constant

StaticType: TypeAlias = type | None
"""The exact Python class of a value, where that is known."""


class Operand:
    """Python code for a value.

    Unless it is `settled` it has not run yet: use it exactly once, before anything else is emitted.
    `raw` gives the text of a string or the number of a u64 without making the box, in place of
    `code`.
    """

    __slots__ = ("code", "raw", "settled", "type")

    def __init__(
        self,
        code: ast.expr,
        static_type: StaticType = None,
        raw: ast.expr | None = None,
        settled: bool = False,
    ) -> None:
        self.code = code
        self.type = static_type
        self.raw = raw
        self.settled = settled or type(code) is ast.Name or type(code) is ast.Constant

    @property
    def integer(self) -> int | None:
        """Its value, if it is an i64 literal."""
        code = self.code
        return code.value if type(code) is ast.Constant and type(code.value) is int else None


UNIT = Operand(constant(None), UNIT_TYPE)


class Sink(enum.Enum):
    DISCARD = enum.auto()
    RETURN = enum.auto()


Destination: TypeAlias = Sink | ast.Name
