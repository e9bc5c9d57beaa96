"""The end of the demo: a search finds the race among ticket buyers, and the debugger opens it."""

import json
import subprocess
import sys
from pathlib import Path

from runa_cli.demo.client import PATIENCE_SECONDS, AdapterProcess
from runa_cli.demo.screen import Screen
from runa_cli.errors import CommandError
from runa_dap.framing import Json

_WATCH = 'image.state("seats")'
_TAKE = "ctx.state -= 1"


def play_race(adapter: AdapterProcess, tickets: Path) -> None:
    screen = Screen(adapter)
    screen.heading("6. Find a race")
    screen.tell("Two buyers want the last seat. Their test passes, but only in the ordinary order.")
    screen.action("runa test tickets")
    screen.lines([_run_test(tickets)["status"]])
    screen.action("runa test tickets --explore 100")
    found = _run_test(tickets, "--explore", "100")
    report = found["failure"]["report"].splitlines()
    story = next(at for at, line in enumerate(report) if line.startswith("the run"))
    screen.lines([f"failed in run {found['runs']}", *report[story:-2]])

    screen.heading("7. Open that very run")
    seats = tickets / "seats.rn"
    lines = seats.read_text(encoding="utf-8").splitlines()
    line = next(number for number, text in enumerate(lines, 1) if _TAKE in text)
    screen.action(f"break at seats.rn:{line} if ctx.state == 0, and launch with the replay token")
    adapter.request("initialize", adapterID="runa", clientID="runa-demo")
    program = str(tickets / "buyer.rn")
    adapter.request("launch", program=program, test=found["name"], replay=found["replay"])
    breakpoints = [{"line": line, "condition": "ctx.state == 0"}]
    adapter.request("setBreakpoints", source={"path": str(seats)}, breakpoints=breakpoints)
    adapter.request("configurationDone")
    stopped = adapter.event("stopped")
    screen.stop(stopped, frames=3)
    print()
    screen.tell("Bob was told that a seat was free, but Ann has taken it since.")
    screen.action("continue")
    adapter.request("continue", threadId=stopped["threadId"])
    stopped = adapter.event("stopped")
    screen.stop(stopped)
    screen.watch(stopped, _WATCH)
    adapter.request("disconnect")


def _run_test(tickets: Path, *options: str) -> Json:
    command = [sys.executable, "-m", "runa_cli", "test", tickets.name, "--format", "json", *options]
    done = subprocess.run(
        command, cwd=tickets.parent, capture_output=True, timeout=PATIENCE_SECONDS, check=False
    )
    if not done.stdout:
        raise CommandError(f"`runa test` failed: {done.stderr.decode(errors='replace')}")
    test: Json = json.loads(done.stdout)["tests"][0]
    return test
