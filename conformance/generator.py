"""Seeded random Rune programs that are well typed, always end, and print what they compute."""

import random
import re
from dataclasses import dataclass, replace

from conformance.grammar import COMPOUND_STATEMENTS, FORMS, LEAVES, SIMPLE_STATEMENTS, Type

_HOLE = re.compile(r"([$@])([A-Z]+)(?:<([a-z][\w ]*)>)?|«([^»]*)»")
_PATTERN_NAME = re.compile(r"\b[ijkm]\b")
_TYPES = [*Type, Type.INT, Type.INT, Type.INT, Type.VEC]


@dataclass(frozen=True)
class _Scope:
    variables: dict[str, Type]
    expression_depth: int = 3
    block_depth: int = 2
    in_loop: bool = False

    def named(self, wanted: Type) -> list[str]:
        return [name for name, found in self.variables.items() if found is wanted]

    def seeing(self, names: list[str], kind: Type) -> "_Scope":
        return replace(self, variables=self.variables | dict.fromkeys(names, kind))


def random_body(seed: int, *, shielded: bool = False) -> str:
    """The body of a function, to stand after `grammar.PREAMBLE`.

    Shielding passes every expression but a lone variable through the identity function. That keeps
    the meaning, and keeps the reference from using a variable's own slot for a temporary value.
    """
    return _Writer(seed, shielded).body()


class _Writer:
    """Writes one random program, keeping track of the variables in scope and their types."""

    def __init__(self, seed: int, shielded: bool) -> None:
        self._shielded = shielded
        self._random = random.Random(seed)
        self._count = 0

    def body(self) -> str:
        # One variable of each type comes first, so that `@TYPE` always has one to name.
        scope = _Scope({kind.name.lower(): kind for kind in Type})
        lines = [f"let {name} = {self._leaf(kind)};" for name, kind in scope.variables.items()]
        return "\n".join([*lines, *self._statements(scope, 6, show_all=True)])

    def _statements(self, scope: _Scope, count: int, *, show_all: bool = False) -> list[str]:
        lines: list[str] = []
        for _ in range(count):
            roll = self._random.random()
            if roll < 0.3:
                kind = self._random.choice(_TYPES)
                name = self._random.choice([*scope.named(kind), *[self._fresh("v")] * 3])
                lines.append(f"let {name} = {self._expression(kind, scope)};")
                scope = scope.seeing([name], kind)
            elif roll < 0.4 and scope.in_loop:
                lines.append(self._fill("if $BOOL { «break,continue»; }", scope))
            elif roll < 0.75 or not scope.block_depth:
                lines.append(self._fill(self._random.choice(SIMPLE_STATEMENTS), scope))
            else:
                # The semicolon keeps the reference from reading what follows as a call.
                lines.append(self._fill(self._random.choice(COMPOUND_STATEMENTS), scope) + ";")
        names = list(scope.variables) if show_all else [self._random.choice(list(scope.variables))]
        shown = [f"{name}{_SHOWN.get(scope.variables[name], '')}" for name in names]
        return [*lines, f'show("{self._fresh("at")}", ({", ".join(shown)}, object.b));']

    def _expression(self, kind: Type, scope: _Scope) -> str:
        text = self._bare_expression(kind, scope)
        return f"same({text})" if self._shielded and not text.isidentifier() else text

    def _bare_expression(self, kind: Type, scope: _Scope) -> str:
        roll = self._random.random()
        if not scope.expression_depth or roll < 0.2:
            if self._random.random() < 0.7:
                return self._random.choice(scope.named(kind))
            return self._leaf(kind)
        inner = replace(scope, expression_depth=scope.expression_depth - 1)
        hole = f"${kind.name}"
        if roll < 0.3 and kind not in _SHOWN:
            form = f'show("{self._fresh("e")}", {hole})'
        elif roll < 0.35:
            form = f"(if $BOOL {{ {hole} }} else {{ {hole} }})"
        elif roll < 0.39:
            form = f"({{ {self._random.choice(SIMPLE_STATEMENTS)} {hole} }})"
        else:
            form = self._random.choice(FORMS[kind])
        return self._fill(form, inner)

    def _leaf(self, kind: Type) -> str:
        return self._fill(self._random.choice(LEAVES[kind]), _Scope({}))

    def _fill(self, form: str, scope: _Scope) -> str:
        # The reference lets a pattern's names leak into the value that it tests, so each form
        # gets names of its own. `let` statements are what exercise shadowing.
        form = _PATTERN_NAME.sub(rf"\g<0>{self._fresh('_')}", form)
        return _HOLE.sub(lambda hole: self._hole(hole, scope), form)

    def _hole(self, hole: re.Match[str], scope: _Scope) -> str:
        sigil, name, bound, words = hole.groups()
        if words is not None:
            return self._random.choice(words.split(","))
        scope = scope.seeing(bound.split() if bound else [], Type.INT)
        if sigil == "@":
            return self._random.choice(scope.named(Type[name]))
        if name in ("BLOCK", "LOOP"):
            in_loop = scope.in_loop or name == "LOOP"
            scope = replace(scope, block_depth=scope.block_depth - 1, in_loop=in_loop)
            return "\n".join(["", *self._statements(scope, self._random.randint(1, 2)), ""])
        return self._expression(Type[name], scope)

    def _fresh(self, prefix: str) -> str:
        self._count += 1
        return f"{prefix}{self._count}"


# How to show the types that print differently from run to run: the order of an object's keys is
# unspecified, and a closure prints its address.
_SHOWN = {Type.OBJECT: ".a", Type.CLOSURE: "(1)"}
