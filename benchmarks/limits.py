"""Past a limit the refusal is quick, and below it cost grows no faster than the input.

All of it runs under a cap of 1 GiB, where the system has such caps.
"""

import gc
import json
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Ratio, best_times
from rivumi_ide.errors import SnapshotError
from rivumi_ide.parsing import decode_json, parse_diagnostics
from rivumi_ide.snapshots import MAX_DIAGNOSTICS
from runa_core.errors import ImageError
from runa_core.image.turn.context import MAX_EFFECTS
from runa_core.rune.compiler import CompileError
from runa_core.rune.formatter import format_source
from runa_core.rune.source import SourceFile
from runa_core.rune.syntax.errors import MAX_SOURCE_LENGTH, MAX_TREE_DEPTH
from runa_core.rune.vm.limits import MAX_CALL_DEPTH, MAX_COLLECTION_LENGTH, MAX_STRING_LENGTH
from runa_core.rune.vm.running import tune_collector
from runa_core.values import from_tagged, load_json, parse_natural
from runa_core.values.limits import MAX_DEPTH, MAX_NODES, MAX_STRING_BYTES
from runa_dap.framing import MAX_BODY_BYTES, Decoder, Malformed, encode
from runa_ws.frames import MAX_REQUEST_BYTES, BadFrame, decode_request
from tests.support.images import image_of, send, start
from tests.support.rune import compiled, finished

MEMORY_CAP = 2**30
GROWTH = 15
"""What ten times the input may cost."""
REFUSAL = 15
"""What refusing ten times the limit may cost, beside serving an input within it."""


class Refused(Exception):
    pass


_REFUSALS = (Refused, CompileError, ImageError, BadFrame, SnapshotError)


class Case(NamedTuple):
    """`prepare(size)` builds an input, and gives the work that reads it."""

    name: str
    prepare: Callable[[int], Callable[[], object]]
    large: int
    """A size within the limit."""
    past: int | None = None
    """A size well beyond it."""


def _running(template: str) -> Callable[[int], Callable[[], object]]:
    def run(unit) -> None:
        if error := finished(unit, 5000).error:
            raise Refused(error.message)

    return lambda size: partial(run, compiled(template.replace("SIZE", str(size))))


def _handling(template: str) -> Callable[[int], Callable[[], object]]:
    def handle(size: int) -> None:
        image = image_of()
        actor = start(image, template.replace("SIZE", str(size)))
        send(image, actor, None)
        while image.run():
            pass
        if actor.failure:
            raise Refused(actor.failure.text)

    return lambda size: partial(handle, size)


def _functions(characters: int) -> str:
    return "".join(f"fn f{n:06}(a) {{ [a + 1, a * 2] }}\n" for n in range(characters // 32))


def _numbered(template: str, count: int) -> str:
    return "".join(template.replace("@", str(number)) for number in range(count))


def _shape(template: str) -> Callable[[int], str]:
    """Every second part between the bars is repeated, with a number for `@`."""
    parts = template.split("¦")
    return lambda count: "".join(_numbered(p, count) if at % 2 else p for at, p in enumerate(parts))


SHAPES = {
    "statements in a function": "pub fn f(a, b) { ¦a.x = b[a.y + @];¦ }",
    "closures in a function": "fn f() { ¦let v@ = 1; let c@ = move || v@;¦ }",
    "glob imports": "¦mod m@ { pub fn f@() {} } use m@::*;¦ fn main() { ¦f@();¦ }",
    "fields of a struct": "struct S { ¦f@,¦ } fn f(a) { match a { ¦S { f@, .. } => f@,¦ } }",
}


def _tagged(count: int) -> str:
    return '{"type":"array","value":[' + ",".join(['{"type":"null"}'] * count) + "]}"


def _request(size: int) -> str:
    params = {"actor_refs": ["a"] * (size // 5)}
    return json.dumps({"version": 5, "id": 1, "op": "get_logs", "params": params})


def _read_frame(stream: bytes) -> None:
    decoder = Decoder()
    for at in range(0, len(stream), 4096):
        for message in decoder.feed(stream[at : at + 4096]):
            if isinstance(message, Malformed):
                raise Refused(message.cause)


def _snapshot(count: int) -> bytes:
    place = {"line": 0, "character": 0}
    item = {"path": "a.rn", "message": "m", "range": {"start": place, "end": place}}
    return json.dumps([item] * count).encode()


def _case(name: str, make: Callable, read: Callable, large: int, past: int | None = None) -> Case:
    return Case(name, lambda size: partial(read, make(size)), large, past)


CASES = [
    _case("source to compile", _functions, compiled, 200_000, 10 * MAX_SOURCE_LENGTH),
    *(_case(name, _shape(template), compiled, 3_000) for name, template in SHAPES.items()),
    _case("source to format", lambda n: SourceFile("a", _functions(n)), format_source, 64_000),
    _case("a chain of operators", lambda n: "1" + "+1" * n, compiled, 5_000, 10 * MAX_TREE_DEPTH),
    Case(
        "nested calls",
        _running("fn f(n) { if n > 0 { f(n - 1); } } for _ in 0..20 { f(SIZE); }"),
        MAX_CALL_DEPTH - 100,
        10 * MAX_CALL_DEPTH,
    ),
    Case(
        "a string",
        _running('let s = ""; let t = format!("{:4096}", 1); while s.len() < SIZE { s += t; }'),
        MAX_STRING_LENGTH // 2,
        10 * MAX_STRING_LENGTH,
    ),
    Case(
        "a vector",
        _running("let v = []; for _ in 0..SIZE { v.push(0); }"),
        MAX_COLLECTION_LENGTH // 5,
        10 * MAX_COLLECTION_LENGTH,
    ),
    _case("natural JSON", lambda n: str([1] * n), parse_natural, 200_000, 10 * MAX_NODES),
    _case("tagged JSON", _tagged, lambda text: from_tagged(load_json(text)), 60_000),
    _case("nested JSON", lambda n: "[" * n + "]" * n, parse_natural, 60, 10 * MAX_DEPTH),
    _case("a JSON string", lambda n: f'"{"a" * n}"', parse_natural, 250_000, 10 * MAX_STRING_BYTES),
    Case("state", _handling("ctx.state = (0..SIZE).iter().collect::<Vec>();"), 200_000, 2_500_000),
    Case(
        "timers of one handler",
        _handling("for n in 0..SIZE { ctx.send_after(9, ctx.me, n); }"),
        MAX_EFFECTS // 2,
        10 * MAX_EFFECTS,
    ),
    Case(
        "spawns of one handler",
        _handling('for n in 0..SIZE { ctx.spawn("collector", n); }'),
        MAX_EFFECTS // 5,
        10 * MAX_EFFECTS,
    ),
    Case(
        "actors that each send two messages to one",
        _handling("""match msg {
            () => for _ in 0..SIZE { ctx.send(ctx.spawn("actor0", ()), ctx.me); },
            1 => {}
            sink => { ctx.send(sink, 1); ctx.send(sink, 1); }
        }"""),
        6_000,
    ),
    Case(
        "a `join` over asks to one actor",
        _handling("""match msg {
            () => ctx.send(ctx.me, ctx.spawn_with("actor0", (), #{ mailbox: SIZE })),
            1 => ctx.reply(2),
            other => {
                let asks = (0..SIZE).iter().map(|_| ctx.ask(other, 1, 60000)).collect::<Vec>();
                assert!(std::future::join(asks).await.iter().all(|reply| reply == Ok(2)));
            }
        }"""),
        2_000,
    ),
    _case("a request", _request, decode_request, 1_000_000, 10 * MAX_REQUEST_BYTES),
    _case(
        "a DAP frame", lambda n: encode({"a": "a" * n}), _read_frame, 8_000_000, 10 * MAX_BODY_BYTES
    ),
    _case(
        "a Rivumi snapshot",
        _snapshot,
        lambda data: parse_diagnostics(decode_json(data), Path.cwd()),
        MAX_DIAGNOSTICS,
        10 * MAX_DIAGNOSTICS,
    ),
]
_DEEP_STACKS = ("a chain of operators", "nested calls")
"""tracemalloc walks the whole stack at each allocation, so these are only timed."""


def _peak_bytes(work: Callable[[], object]) -> int:
    gc.collect()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _expect_refusal(name: str, work: Callable[[], object]) -> None:
    try:
        work()
    except _REFUSALS as refusal:
        if "out of memory" in str(refusal) or "internal error" in str(refusal):
            raise
    else:
        raise AssertionError(f"{name} past its limit was accepted")


def _ratios(case: Case) -> list[Ratio]:
    large, small = case.prepare(case.large), case.prepare(case.large // 10)
    # Or else one would pay for collecting the image that the other has left.
    large_time, small_time = best_times(large, small, rounds=3, untimed=gc.collect)
    work, beside = f"{case.name}, size {case.large:,}", "a tenth of it"
    found = [Ratio(work, beside, large_time, small_time, GROWTH)]
    if case.name not in _DEEP_STACKS:
        peaks = _peak_bytes(large), _peak_bytes(small)
        found.append(Ratio(f"{work}: peak memory", beside, *peaks, GROWTH, "B"))
    if case.past is not None:
        refuse = partial(_expect_refusal, case.name, case.prepare(case.past))
        (time,) = best_times(refuse, rounds=2)
        work, beside = f"refusing {case.name}, size {case.past:,}", f"serving {case.large:,}"
        found.append(Ratio(work, beside, time, large_time, REFUSAL))
    return found


def measure() -> list[Ratio]:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    tune_collector()
    return [ratio for case in CASES for ratio in _ratios(case)]
