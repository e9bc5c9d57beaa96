"""Rune expressions, evaluated in the scope of a frame.

`evaluate` changes nothing, since it gives the expression only copies. `execute` is the console's,
and gives it the handler's own values.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from runa_core.debug.expressions.copying import Copier, for_display
from runa_core.debug.jobs import Job
from runa_core.debug.programs import Program
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Context, Image
from runa_core.rune.codegen.program import ExpressionCode
from runa_core.rune.compiler import CompileError, compile_expression
from runa_core.rune.source import SourceFile
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax import parse_expression
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.frames import Frame, Local
from runa_core.rune.vm.invocation import Invocation, Outcome
from runa_core.rune.vm.sites import Location
from runa_core.rune.vm.values import Value

SLICE = 20_000
"""Instructions between two chances to serve others."""
CONDITION_BUDGET = 100_000
WATCH_BUDGET = 2_000_000
CONSOLE_BUDGET = 200_000_000
MAX_EXPRESSION_LENGTH = 64 * 1024

_MAX_CACHED = 256


class Expression(NamedTuple):
    text: str
    names: frozenset[str]
    assigns: bool
    calls: bool
    ends_in_let: bool
    is_place: bool
    """Whether it can stand on the left of `=`."""


class Scope(NamedTuple):
    """Beside the frame's variables, `ctx` and `msg` are in scope wherever nothing shadows them."""

    image: Image
    program: Program
    context: Context | None
    frame: Frame | None = None
    extra: Mapping[str, Value] = {}

    def locals(self) -> dict[str, Local]:
        return {local.name: local for local in self.frame.locals()} if self.frame else {}

    def values(self) -> dict[str, Value]:
        implied = implied_values(self.context)
        return {**implied, **{name: v.value for name, v in self.locals().items()}, **self.extra}


class _Mute:
    """The host of an evaluation that belongs to no actor."""

    def write(self, text: str) -> None:
        raise RuneError("this evaluation may only look; it cannot print")


def implied_values(context: Context | None) -> dict[str, Value]:
    if context is None or context.turn.function == "script":
        return {}
    if context.turn.message is None:
        return {"ctx": context}
    return {"ctx": context, "msg": context.message}


@lru_cache(maxsize=_MAX_CACHED)
def parse(text: str) -> Expression:
    if len(text) > MAX_EXPRESSION_LENGTH:
        limit = f"{MAX_EXPRESSION_LENGTH:,} characters"
        raise ImageError(ErrorCode.LIMIT_EXCEEDED, f"an expression may have at most {limit}")
    parsed = parse_expression(SourceFile("expression", text))
    if parsed.errors:
        raise ImageError(ErrorCode.EVALUATION_FAILED, parsed.errors[0].message)
    nodes = list(n.walk(parsed.tree))
    return Expression(
        text,
        names=frozenset(node.segments[0].text for node in nodes if isinstance(node, n.Path)),
        assigns=any(isinstance(node, n.Assign) for node in nodes),
        calls=any(isinstance(node, n.Call | n.MethodCall | n.MacroCall) for node in nodes),
        ends_in_let=_ends_in_let(parsed.tree),
        is_place=_is_place(parsed.tree),
    )


def _ends_in_let(node: n.Node) -> bool:
    last = node.statements[-1:] if isinstance(node, n.Block) and node.tail is None else []
    return any(isinstance(statement, n.Let) for statement in last)


def _is_place(node: n.Node) -> bool:
    while isinstance(node, n.Field | n.TupleField | n.Index):
        node = node.target
    return isinstance(node, n.Path) and len(node.segments) == 1


def compile_at(
    program: Program, location: Location | None, names: tuple[str, ...], text: str
) -> ExpressionCode:
    key = (location, names, text)
    if key not in program.expressions:
        try:
            code = compile_expression(program.unit, location, names, text)
        except CompileError as error:
            first = next(found for found in error.diagnostics if found.is_error)
            raise ImageError(ErrorCode.EVALUATION_FAILED, first.message) from None
        if len(program.expressions) >= _MAX_CACHED:
            program.expressions.clear()
        program.expressions[key] = code
    return program.expressions[key]


def prepare(scope: Scope, text: str) -> tuple[ExpressionCode, dict[str, Value]]:
    """The compiled expression, and the variables that it takes."""
    expression = parse(text)
    given = {name: value for name, value in scope.values().items() if name in expression.names}
    location = scope.frame.location if scope.frame else None
    return compile_at(scope.program, location, tuple(given), expression.text), given


def evaluate(scope: Scope, text: str, budget: int = WATCH_BUDGET) -> Job[Value]:
    code, given = prepare(scope, text)
    context = scope.context
    sandbox = context and scope.image.sandbox.context(context.turn, context.code, None)

    def run() -> Value:
        copier = Copier()
        if context and sandbox:
            copier.stand_in(context, sandbox)
            sandbox.requests = context.requests  # It tells a test's past from its present.
            sandbox.state = copier.copy(context.state)
        return code(0, *map(copier.copy, given.values()))[0]

    return for_display((yield from _run(Invocation(run, (), sandbox or _Mute()), budget)))


def execute(
    scope: Scope, text: str, budget: int, charge: Callable[[int], None] = lambda fuel: None
) -> Job[Value]:
    """`charge` hears of each slice of fuel before it is spent."""
    code, given = prepare(scope, text)
    invocation = Invocation(code, (0, *given.values()), scope.context or _Mute())
    ending: tuple[Value, list[Value]] = yield from _run(invocation, budget, charge)
    result, after = ending
    variables = scope.locals()
    for (name, old), new in zip(given.items(), after, strict=True):
        if new is old:
            continue
        if scope.frame is None or name not in variables:
            raise ImageError(ErrorCode.READ_ONLY, f"`{name}` is not a variable of this frame")
        try:
            scope.frame.assign(variables[name].binding, new)
        except RuneError as error:
            raise ImageError(ErrorCode.EVALUATION_FAILED, error.message) from None
    return result


def _run(
    invocation: Invocation, budget: int, charge: Callable[[int], None] = lambda fuel: None
) -> Job[Any]:
    try:
        for _ in range(budget // SLICE):
            charge(SLICE)
            outcome = invocation.run(SLICE)
            if invocation.error is not None:
                raise ImageError(ErrorCode.EVALUATION_FAILED, invocation.error.message)
            if outcome is Outcome.RETURNED:
                return invocation.result
            if outcome is Outcome.WAITING:
                raise ImageError(
                    ErrorCode.EVALUATION_FAILED, "an expression cannot wait for an answer"
                )
            yield
    finally:
        invocation.cancel()
    raise ImageError(
        ErrorCode.LIMIT_EXCEEDED, f"the expression did not finish within {budget:,} instructions"
    )
