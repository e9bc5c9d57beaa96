"""`python -m benchmarks.soak [MESSAGES]`: a served image under every kind of churn at once.

Tokens circle a ring of actors, and each hop is numbered, so a lost, repeated or overtaken message
fails its receiver. Meanwhile actors are spawned, failed and killed, the ring's code is reloaded,
and debuggers attach, stop an actor and vanish without a word.
"""

import itertools
import socket
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from tests.support.server import project, serve
from tests.support.wire import Wire

MESSAGES = 5_000_000
RING = 20
TOKENS = 20
MAX_GROWTH = 1.05
"""Of memory, from the second quarter of the run to the last. The first fills the bounded logs."""

NODE = """
pub fn handle(ctx, hop) {
    let state = ctx.state;
    if let Some(sender) = ctx.sender {
        assert_eq!(hop.number, state.received);
        state.received += 1;
    }
    if hop.left % 500 == 0 {
        ctx.info(`version VERSION`);
        let helper = ctx.spawn("helper", state.next);
        ctx.send(helper, hop.left / 500 % 3);
    }
    if hop.left > 1 {
        ctx.send(state.next, #{ number: state.sent, left: hop.left - 1 });
        state.sent += 1;
    }
    state.handled += 1;
}

pub fn upgrade(ctx) {
    ctx.state.version = VERSION;
}
"""
BUSY_LINE = NODE.splitlines().index("    if hop.left > 1 {") + 1

HELPER = """
pub async fn handle(ctx, fate) {
    ctx.monitor(ctx.state);
    ctx.cancel(ctx.send_after(60000, ctx.me, fate));
    match fate {
        0 => ctx.stop(),
        1 => ctx.kill(ctx.me),
        2 => {
            ctx.ask("echo", [fate], 60000).await;
            ctx.stop();
        },
        "fail" => panic!("on purpose"),
        _ => ctx.sleep(60000).await,
    }
}
"""
ECHO = "pub fn handle(ctx, msg) { ctx.reply(msg); }"


class Soak:
    def __init__(self, address: str, wire: Wire) -> None:
        self.address, self.wire = address, wire
        self.names = [f"node{number}" for number in range(RING)]
        self.done: Counter[str] = Counter()
        self.text = NODE.replace("VERSION", "0")

    def start(self, messages: int) -> None:
        wire = self.wire
        wire.call("subscribe", changes=False)
        wire.save("node", self.text)
        wire.spawn("echo", name="echo")
        counters = dict.fromkeys(("sent", "received", "handled", "version"), 0)
        for name, following in itertools.pairwise([*self.names, self.names[0]]):
            wire.spawn("node", counters | {"next": following}, name=name)
        for token in range(TOKENS):
            wire.send(self.names[token % RING], {"left": messages // TOKENS})

    def totals(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for name in self.names:
            node = self.wire.inspect(name)
            if node["failure"]:
                raise SystemExit(f"{name} failed: {node['failure']}")
            totals.update({key: node["state"][key] for key in ("sent", "received", "handled")})
            totals["waiting"] += node["queued_count"] + node["reserved_count"]
        return totals

    def churn(self) -> None:
        self.done["reloads"] += 1
        turn = self.done["reloads"]
        self.text = NODE.replace("VERSION", str(turn))
        self.wire.save("node", self.text)
        self.wire.call("reload_actors", path="node")
        victims = [self.wire.spawn("helper", "echo", name=f"victim{turn}.{n}") for n in range(2)]
        for victim, fate in zip(victims, ("fail", "sleep"), strict=True):
            self.wire.send(victim, fate, fate)
        self._debug_and_vanish(turn)
        for victim in victims:
            self.wire.call("kill_actor", actor_ref=victim)
        self.done["actors killed from outside"] += len(victims)

    def _debug_and_vanish(self, turn: int) -> None:
        name = self.names[turn % RING]
        with Wire(self.address, close_timeout=0) as debugger:
            debugger.call("subscribe", logs=True, events=turn % 5 == 0)
            if turn % 3 == 0:
                debugger.call("debug_attach", actor_ref=name)
                debugger.call("inspect_execution", actor_ref=name)
            else:
                self._stop_at_a_breakpoint(debugger, name, stop_all=turn % 3 == 1)
            debugger.socket.socket.shutdown(socket.SHUT_RDWR)
        if turn % 3 == 0:  # A one-actor session leaves its actor as it is.
            self.wire.call("resume_actor", actor_ref=name)
        self.done["debuggers"] += 1

    def _stop_at_a_breakpoint(self, debugger: Wire, name: str, stop_all: bool) -> None:
        session = debugger.call("debug_attach", stop_all=stop_all)["session"]

        def call(op: str, **params: object) -> dict:
            return debugger.call(op, session=session, **params)

        def next_stop() -> int | None:
            """None once the ring has run out of messages."""
            while True:
                heard = [each["params"].get("event", {}) for each in debugger.notifications]
                debugger.notifications.clear()
                for event in heard:
                    if event.get("kind") == "stopped" and event["reason"] == "breakpoint":
                        return event["thread"]
                if not self._tokens_are_moving():
                    return None
                debugger.call("describe_image")

        call("debug_set_breakpoints", kind="event", breakpoints=[])
        for each in call("debug_threads")["threads"]:
            if each["stopped"] and each["status"] == "failed":
                call("debug_resume", thread=each["number"])
        points = [{"line": BUSY_LINE, "condition": f"@{name} && hop.left > 0"}]
        call("debug_set_breakpoints", kind="line", text=self.text, breakpoints=points)
        if thread := next_stop():
            frame = call("debug_stack", thread=thread)["frames"][0]["id"]
            for scope in call("debug_scopes", frame=frame)["variables"]:
                if scope["handle"]:
                    call("debug_variables", handle=scope["handle"])
            call("debug_evaluate", expression=f"hop.left + {session}", frame=frame)
            call("debug_resume", thread=thread, motion="back" if session % 2 else "over")
            self.done["breakpoint stops"] += 1

    def _tokens_are_moving(self) -> bool:
        nodes = self.wire.call("list_actors", path="node")["actors"]
        return any(node["queued_count"] or node["reserved_count"] for node in nodes)

    def run(self, messages: int, process: psutil.Process, pause: float) -> list[tuple[int, int]]:
        """Samples of how many messages were handled, and the resident memory then."""
        self.start(messages)
        samples = []
        while self._tokens_are_moving():
            self.churn()
            time.sleep(pause)
            samples.append((self.totals()["handled"], process.memory_info().rss))
        return samples

    def problems(self, messages: int) -> list[str]:
        self.wire.call("set_scheduler", running=False)
        self.wire.settle()
        totals, hops = self.totals(), messages // TOKENS * TOKENS
        actors = self.wire.call("list_actors")["actors"]
        found = {
            "messages handled": (totals["handled"], hops),
            "messages sent": (totals["sent"], hops - TOKENS),
            "messages received": (totals["received"], hops - TOKENS),
            "actors left": (len(actors), RING + 1),
            "idle actors": (sum(actor["status"] == "idle" for actor in actors), RING + 1),
            "stale actors": (sum(actor["stale"] for actor in actors), 0),
        }
        return [f"{what}: {got:,}, not {due:,}" for what, (got, due) in found.items() if got != due]


def _unexpected(stderr: str) -> list[str]:
    """The server reports the failures that the soak causes on purpose, and should say no more."""
    return [s for s in stderr.splitlines() if "on purpose" not in s and "more failure" not in s]


def soak(messages: int, pause: float) -> tuple[list[str], list[tuple[int, int]], Counter[str]]:
    """What went wrong, the samples of memory, and a count of each disturbance."""
    with tempfile.TemporaryDirectory() as folder:
        root = project(Path(folder), {"helper": HELPER, "echo": ECHO})
        with serve(root, "--run") as server, Wire(server.address) as wire:
            run = Soak(server.address, wire)
            samples = run.run(messages, psutil.Process(server.process.pid), pause)
            problems = run.problems(messages) + _unexpected(server.stderr)
    return problems, samples, run.done


def main() -> int:
    messages = int(sys.argv[1]) if sys.argv[1:] else MESSAGES
    started = time.monotonic()
    problems, samples, done = soak(messages, pause=0.1)
    print(f"{messages:,} messages in {time.monotonic() - started:.0f} s")
    print(", ".join(f"{count:,} {what}" for what, count in done.items()))
    quarters = [
        [size for handled, size in samples if (handled - 1) * 4 // messages == quarter]
        for quarter in range(4)
    ]
    if all(quarters):
        sizes = [statistics.median(quarter) / 2**20 for quarter in quarters]
        print("MiB resident, by quarter:", ", ".join(f"{size:.1f}" for size in sizes))
        if sizes[3] > MAX_GROWTH * sizes[1]:
            problems.append(f"memory grew {sizes[3] / sizes[1]:.2f} times")
    else:
        problems.append("the run was too short to judge its memory")
    print(*problems or ["memory is flat, and no message was lost"], sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
