"""One run of a search, beside what its messages cost in a served image."""

import asyncio
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.harness import Ratio, best_times
from runa_core.host.functions import HostFunctions
from runa_core.host.host import Host, HostOptions
from runa_core.ops.actors import AskActor, SpawnActor
from runa_core.rune.vm.running import tune_collector
from runa_core.suite.project import Options, Project
from runa_core.testing.search.reduction import Branch
from runa_core.testing.search.trials import Shuffle
from runa_core.values import from_python

MESSAGES = 100
RUNS = 50

RALLY = f"""
pub fn handle(ctx, msg) {{
    ctx.state += 1;
    let asker = msg.get("asker").unwrap_or(ctx.sender.unwrap());
    if msg.left > 1 {{
        let next = if msg.left % 2 == 0 {{ "pong" }} else {{ "ping" }};
        ctx.send(next, #{{ left: msg.left - 1, asker }});
    }} else {{
        ctx.send(asker, ());
    }}
}}

#[test]
fn rally(image) {{
    image.spawn_with("rally", 0, #{{ name: "ping" }});
    image.spawn_with("rally", 0, #{{ name: "pong" }});
    image.ask("ping", #{{ left: {MESSAGES} }});
    assert_eq!(image.state("ping") + image.state("pong"), {MESSAGES});
}}
"""


async def _served(root: Path) -> float:
    async with Host(HostOptions(root, running=True)) as host:
        client, best = host.connect(), float("inf")
        for name in ("ping", "pong"):
            await client.call(SpawnActor("rally", 0, name))
        for _ in range(5):
            start = time.process_time()
            for _ in range(RUNS):
                await client.call(AskActor("ping", from_python({"left": MESSAGES})))
            best = min(best, time.process_time() - start)
    return best


def measure() -> list[Ratio]:
    tune_collector()
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "source", "rally.rn")
        file.parent.mkdir()
        file.write_text(RALLY, "utf-8")
        with closing(Project(f"{file.parent}/", HostFunctions(), Options())) as project:
            trials = project.trials(str(file), "rally", 0)

            def run(job: Branch | Shuffle) -> None:
                for _ in range(RUNS):
                    assert not trials.attempt(job).failed

            shuffled, reduced = best_times(
                lambda: run(Shuffle(1, MESSAGES, 0)), lambda: run(Branch((), {}, is_first=True))
            )
        served = asyncio.run(_served(Path(scratch))) / RUNS
    beside = "those messages in a served image that stores nothing"
    return [
        Ratio(f"a run of {MESSAGES} messages by {how}", beside, seconds / RUNS, served, 3)
        for how, seconds in (("random priorities", shuffled), ("reduction", reduced))
    ]
