"""Sessions roam through the past of actors that come and go, and then through its recording."""

import contextlib
import random

import pytest

from runa_core.debug.history.replaying import Replayer
from runa_core.debug.jobs import finish
from runa_core.debug.recorded import RecordedImage
from runa_core.errors import ImageError
from runa_core.ops import debug as ops
from runa_core.ops.errors import OpError
from runa_core.ops.execution import SetBreakpoints
from runa_core.recording.making import record
from runa_core.recording.recording import unpack
from tests.debug.test_random_requests import EDITS, MOTIONS, TEXT
from tests.support.debugging import Connection, Editor, World, marks

BOSS = """
pub fn init(ctx) { ctx.state = []; ctx.monitor("main"); }
pub fn upgrade(ctx) { ctx.state.push(0); }
pub fn shutdown(ctx) { ctx.send("main", 1); }
pub fn handle(ctx, msg) {
    if msg is Object { ctx.skip(msg.actor); return; }
    ctx.state.push(msg);
    ctx.send("main", msg);
    if msg == 2 { ctx.send_after(3, "main", 3); }
    if msg == 4 { ctx.stop(); }
}
"""


class RecordedWorld(World):
    target = None

    def __init__(self, recorded):
        super().__init__()
        self.target, self.image = recorded, recorded.image


def requests(chance, editor):
    pick, ask = chance.choice, editor.ask
    thread = pick([each.number for each in ask(ops.DebugThreads).threads])
    thread = editor.thread if editor.stops and chance.random() < 0.8 else thread
    frames = [each.id for each in editor.frames(thread)] or [0]
    messages = [str(turn.message.id) for turn in editor.world.image.journal if turn.message]

    def follow():
        for choice in ask(ops.DebugStepTargets, frames[0]).choices[-1:]:
            ask(ops.DebugResume, thread, "into", target=choice.id)

    return [
        *[lambda: ask(ops.DebugResume, thread, pick(MOTIONS))] * 8,
        *[lambda: ask(ops.DebugResume, thread, "restart_frame", frame=pick(frames)), follow] * 2,
        *[lambda: ask(ops.DebugVisit, pick(frames)), editor.world.finish_work] * 2,
        lambda: ask(ops.DebugVisit, None, pick(messages)),
        lambda: ask(ops.DebugWhy, pick([".", "[0]"]), pick(frames)),
        lambda: ask(ops.DebugWhy, ".", None, pick(["main", "boss"])),
        lambda: ask(ops.DebugPause, thread),
        lambda: ask(ops.DebugEvaluate, pick(EDITS), pick(frames), "console"),
        lambda: ask(ops.DebugRetry, None, pick(frames)),
        lambda: editor.break_at(pick(list(marks(TEXT)))),
        lambda: editor.break_on("event", pick(["failure", "send", "receive"])),
    ]


def happenings(chance, world):
    image, control = world.image, world.image.control

    def reload():
        world.save("boss", f"{BOSS}// {chance.randrange(3)}")
        image.code.reload("boss")

    return [
        *[lambda: world.send(world.spawn("boss"), chance.randint(1, 5)), world.settle] * 2,
        lambda: image.tick(chance.choice([1, 5])),
        lambda: image.advance(4),
        lambda: chance.choice([control.kill, control.pause, control.restart])("boss"),
        reload,
    ]


def roam(chance, world, others, scopes):
    editors = []
    for _ in range(150):
        with contextlib.suppress(OpError, ImageError):
            if not editors or chance.random() < 0.03:
                options = {name: chance.random() < 0.3 for name in ("stop_all", "freeze_clock")}
                editors.append(Editor(world, chance.choice(scopes), **options))
            elif chance.random() < 0.03:
                editors.pop(0).context.close()
            else:
                chance.choice([*requests(chance, chance.choice(editors)), *others])()
    for editor in editors:
        editor.context.close()
    Connection(world).call(SetBreakpoints("main", []))
    actors = world.image.actors.values()
    assert not (world.image.clock.freezers or any(actor.pinned for actor in actors))
    assert not any(site.armed for actor in actors for site in actor.code.unit.sites)


@pytest.mark.parametrize("seed", range(10))
def test_nothing_breaks_and_every_turn_replays_as_it_ran(seed):
    chance = random.Random(seed)
    world = World(main=TEXT, boss=BOSS, echo="pub fn handle(ctx, msg) { ctx.reply(msg); }")
    world.spawn("echo"), world.spawn("collector"), world.spawn(state=[])
    world.deliver(world.spawn("boss"), 1, 2, 5, 4)
    roam(chance, world, happenings(chance, world), [None, None, None, "main"])

    recorded = RecordedImage(unpack(finish(record(world.image, "main"))))
    replayer = Replayer(recorded.image)
    assert {finish(replayer.replay(turn)).difference for turn in recorded.recording.turns} == {None}
    roam(chance, RecordedWorld(recorded), [], [None])
