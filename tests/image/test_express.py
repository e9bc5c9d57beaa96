"""The express lane leaves an image just as the general way does."""

import random
import subprocess
import sys

import pytest

from runa_core.image import Entry, ImageError, Message, StopHook, express
from runa_core.image.kernel import Unsaved
from tests.support.images import handler, image_of, logs, mail, send, spawn

NAMES = ["a", "b", "c"]
DEEDS = {
    "nothing": "",
    "count": "ctx.state.count += 1;",
    "pass on": "ctx.send(ctx.state.peer, rest);",
    "send to itself": "ctx.send(ctx.me, rest);",
    "send by name": 'ctx.send("c", rest);',
    "send twice": "ctx.send(ctx.state.peer, rest); ctx.send(ctx.me, []);",
    "reply": "ctx.reply(rest);",
    "ask": "ctx.ask(ctx.state.peer, rest, 5).await;",
    "set a timer": "ctx.send_after(2, ctx.me, rest);",
    "read the clock": "ctx.state.count = ctx.now();",
    "print": 'print!("unfinished");',
    "log": 'ctx.info("a line");',
    "spin": "for _ in 0..40 {}",
    "burn": "(0..400).iter().count();",
    "fail": 'ctx.state.count += 1; panic!("no");',
    "stop": "ctx.stop();",
}
ARMS = "\n".join(f'"{name}" => {{ {code} }}' for name, code in DEEDS.items())
SOURCE = handler(f"""
    if let #{{ peer }} = msg {{ ctx.state.peer = peer; }}
    if let [deed, ..] = msg {{
        let rest = msg[1..];
        match deed {{ {ARMS} }}
    }}
""")


def random_operation(chance):
    name = chance.choice(NAMES)
    deeds = chance.choices([*DEEDS, *["pass on", "count", "ask"] * 6], k=chance.randrange(5))
    return chance.choice(
        [
            *[("send", name, deeds)] * 6,
            ("tick", chance.choice([3, 32, 1000])),
            ("tick", 32),
            ("run", chance.choice([1, 400, 30_000])),
            (chance.choice(["pause", "resume", "resume", "skip", "skip"]), name),
        ]
    )


def ring(hook):
    image = image_of(doer=SOURCE)
    image.hook, image.unsaved = hook, Unsaved()
    image.journal.max_entries, image.journal.max_bytes = 6, 5_000
    actors = [spawn(image, "doer", {"count": 0}, name=name, mailbox=3) for name in NAMES]
    for actor, peer in zip(actors, [*actors[1:], actors[0]], strict=True):
        send(image, actor, {"peer": peer.ref})
    return image, actors


def plain(thing):
    if isinstance(thing, Entry | Message):
        slots = [slot for slot in thing.__slots__ if slot not in ("answers", "behavior")]
        return {slot: plain(getattr(thing, slot)) for slot in slots}
    if isinstance(thing, list):
        return [plain(each) if isinstance(each, Message) else type(each) for each in thing]
    return thing


def after(operation, image, actors):
    name, *arguments = operation
    image.unsaved.actors.clear()
    cursor = image.events.cursor
    try:
        if name == "send":
            send(image, *arguments)
        else:
            getattr(image, name)(*arguments)
    except ImageError as refusal:
        yield refusal.message
    yield image.journal.bytes, image.ticks, image.version
    yield from image.events.since(cursor)[0]
    yield from ((plain(entry), len(entry.answers)) for entry in image.journal)
    yield from ((a.state, a.status, a.handled, a.last_entry, mail(a), logs(a)) for a in actors)
    yield [actor.name for actor in image.ready], [ask.handled for ask in image.asks.values()]
    yield {actor.name for actor in image.unsaved.actors}


@pytest.mark.parametrize("seed", range(20))
def test_a_hook_that_follows_everyone_changes_nothing(seed):
    chance = random.Random(seed)
    quick, general = ring(None), ring(StopHook())
    for _ in range(200):
        operation = random_operation(chance)
        for ours, theirs in zip(after(operation, *quick), after(operation, *general), strict=True):
            assert ours == theirs


def test_only_an_actor_that_nobody_follows_takes_the_lane():
    class FollowingB(StopHook):
        def follows(self, actor):
            return actor.name == "b"

    image, actors = ring(FollowingB())
    lane = express.ExpressLane(image)
    assert [lane.begin(actor) is not None for actor in actors] == [True, False, True]


CROWD = """
import threading
from runa_core.image import Image, MemoryFiles, Sources

texts = {
    "sleeper": "pub async fn handle(ctx, msg) { ctx.sleep(1000).await; }",
    "quitter": "pub fn handle(ctx, msg) {} pub fn shutdown(ctx) {}",
}
image = Image(0, Sources(MemoryFiles(texts)))
for _ in range(1000):
    image.stop(image.spawn("quitter", None))
    image.send(image.spawn("sleeper", None), None)
threading.stack_size(256 * 1024)
thread = threading.Thread(target=image.tick, args=[100])
thread.start()
thread.join()
print(len(image.actors))
"""


def test_turns_of_both_ways_do_not_pile_up_on_the_stack():
    """Each sleeper keeps the worker of the scheduler, and each `shutdown` needs a new one."""
    run = subprocess.run([sys.executable, "-c", CROWD], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout) == (0, "1000\n"), run.stderr
