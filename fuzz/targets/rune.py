"""Any text is parsed, resolved and formatted; a program runs the same however it is compiled."""

from functools import cache
from pathlib import Path
from random import Random

from runa_core.rune.codegen.unit import Unit
from runa_core.rune.compiler import CompileError, compile_unit
from runa_core.rune.failure import render_failure
from runa_core.rune.formatter import format_source
from runa_core.rune.source import SourceFile
from runa_core.rune.std import std_library
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax import parse
from runa_core.rune.vm.invocation import Invocation, Outcome
from runa_core.rune.vm.running import call_to_end

_FUEL = 1_000
_PROGRAMS = Path(__file__).parents[2] / "tests" / "language"


class _Output(list[str]):
    write = list.append


def check(data: bytes) -> None:
    check_text(data.decode(errors="ignore"))


def check_text(text: str) -> None:
    source = SourceFile("main.rn", text)
    try:
        unit = compile_unit(source, std_library())
    except CompileError as error:
        assert str(error)
        return
    formatted = format_source(source)
    assert format_source(SourceFile(source.name, formatted)) == formatted
    if unit.entry() is not None:
        fast = _run(unit, _FUEL)
        plain = _run(compile_unit(source, std_library(), optimize=False), 7)
        assert None in (fast, plain) or fast == plain, f"optimised: {fast}\nplain: {plain}"


def _run(unit: Unit, budget: int) -> tuple[str, str | None, int] | None:
    """What it printed, its failure and its instruction count; None if it takes too long."""
    output = _Output()
    invocation = Invocation(call_to_end, (unit.entry(),), output)
    for _ in range(_FUEL // budget):
        if invocation.run(budget) is not Outcome.PREEMPTED:
            break
    if not invocation.finished:
        invocation.frames(3)
        invocation.cancel()
        return None
    error = invocation.error
    if error is not None:
        if "internal error" in error.message:
            raise error
        assert render_failure(error.message, invocation.frames())
    return "".join(output), error and error.message, invocation.steps


@cache
def seeds() -> list[bytes]:
    return [file.read_bytes() for file in sorted(_PROGRAMS.rglob("*.rn"))]


def mutate(data: bytes, random: Random) -> bytes:
    """Put one piece of syntax in the place of another, since changed bytes seldom compile."""
    text = data.decode(errors="ignore")
    ours = _pieces(text)
    if not ours:
        return random.choice(seeds())
    kind, start, end = random.choice(ours)
    donor = text if random.random() < 0.6 else random.choice(seeds()).decode()
    fitting = [donor[a:b] for other, a, b in _pieces(donor) if other is kind]
    new = random.choice(fitting) if fitting else ""
    if kind is n.Expr and random.random() < 0.3:
        new = random.choice(_WRAPPERS).replace("NEW", new).replace("OLD", text[start:end])
    return (text[:start] + new + text[end:]).encode()


_WRAPPERS = (
    *(f"(OLD {operator} NEW)" for operator in ("+", "-", "*", "/", "<<", "<", "==", "&&", "..")),
    *("(OLD = NEW)", "(OLD += NEW)", "OLD[NEW]", "OLD(NEW)", "OLD?", "OLD.await", "(-OLD)"),
    *("(|| OLD)()", "(move || OLD)()", "(async { OLD }).await", "(yield OLD)", "(return OLD)"),
    *("{ NEW; OLD }", "{ drop(OLD); OLD }", "(if NEW { OLD })", "(loop { break OLD })"),
    *("(for _ in NEW { OLD; })", "(while NEW { OLD; })", "{ OLD; break }", "{ OLD; continue }"),
    *("`${OLD}`", "(OLD as f64)", "(OLD as u64)", "i64::MAX", "i64::MIN", "0", "()"),
)


def _pieces(text: str) -> list[tuple[type, int, int]]:
    return [
        (kind, node.start, node.end)
        for node in n.walk(parse(SourceFile("main.rn", text)).tree)
        for kind in (n.Expr, n.Pattern, n.Stmt)
        if isinstance(node, kind)
    ]
