"""Sessions of both kinds and a REPL share one actor, and ask for whatever comes to mind."""

import contextlib
import random

import pytest

from runa_core.errors import ImageError
from runa_core.ops import debug as ops
from runa_core.ops.errors import OpError
from runa_core.ops.execution import SetBreakpoints, StepActor
from tests.support.debugging import Connection, Editor, World, marks

TEXT = """
fn check(n) {
    if n == 5 { panic!("five"); }                   // @check
    n + 1
}
pub async fn handle(ctx, msg) {
    let n = check(msg) + ctx.random(3);             // @first
    let echoed = ctx.ask("echo", n, 50).await?;     // @ask
    ctx.send("collector", echoed);                  // @send
    ctx.state.push(n);                              // @last
}
"""
MOTIONS = ["continue", "into", "into", "over", "over", "out", "back", "back", "reverse"]
EDITS = ["ctx.state = [1]", "n = 2", 'ctx.send("collector", ctx.random(4))']


def act(chance, world, actor, editor):
    image, thread, pick = world.image, actor.order, chance.choice
    frames = editor.frames(thread)
    frame = pick(frames).id if frames else None

    def look():
        for scope in editor.ask(ops.DebugScopes, frame or 0).variables:
            editor.children(scope)

    def aim():
        for choice in editor.ask(ops.DebugStepTargets, frame or 0).choices[:1]:
            editor.ask(ops.DebugResume, thread, "into", target=choice.id)

    actions = [
        *[lambda: editor.ask(ops.DebugResume, thread, pick(MOTIONS))] * 8,
        *[world.finish_work, world.settle, look, aim],
        *[lambda: world.send(actor, chance.randint(1, 5))] * 2,
        lambda: image.tick(pick([1, 5, 32])),
        lambda: editor.ask(ops.DebugResume, thread, "restart_frame", frame=frame),
        lambda: editor.break_at(*chance.sample(list(marks(TEXT)), 2)),
        lambda: editor.break_on("event", *chance.sample(["failure", "send", "receive"], 2)),
        lambda: editor.break_on("data", editor.ask(ops.DebugDataTarget, "ctx.state").id),
        lambda: editor.ask(ops.DebugPause, thread, at_entry=chance.random() < 0.2),
        lambda: editor.ask(ops.DebugEvaluate, pick(EDITS), frame, "console"),
        lambda: editor.ask(ops.DebugRetry, thread),
        lambda: editor.call(StepActor("main", pick(["into", "over", "out"]))),
        lambda: editor.call(SetBreakpoints("main", [chance.randint(1, 10)])),
        lambda: pick(
            [
                image.control.pause,
                image.control.resume,
                image.control.restart,
                image.control.skip,
                image.code.reload,
            ]
        )(actor),
    ]
    pick(actions)()


@pytest.mark.parametrize("seed", range(30))
def test_nothing_breaks_and_nothing_is_left_behind(seed):
    chance = random.Random(seed)
    world = World(main=TEXT, echo="pub fn handle(ctx, msg) { ctx.reply(msg); }")
    world.spawn("echo"), world.spawn("collector")
    actor, editors = world.spawn(state=[]), []
    for _ in range(200):
        with contextlib.suppress(OpError, ImageError):
            if not editors or chance.random() < 0.04:
                options = {name: chance.random() < 0.3 for name in ("stop_all", "freeze_clock")}
                editors.append(Editor(world, chance.choice([None, None, "main"]), **options))
            elif chance.random() < 0.04:
                editors.pop(0).context.close()
            else:
                act(chance, world, actor, chance.choice(editors))
        assert not actor.failure or actor.failure.text.endswith(("five", "timeout"))

    for editor in editors:
        editor.context.close()
    Connection(world).call(SetBreakpoints("main", []))
    assert not (actor.pinned or world.image.clock.freezers)
    assert not actor.failure or actor.failure.announced
    assert not any(site.armed for site in actor.code.unit.sites)
    world.image.control.restart(actor)
    assert not world.image.observers.started
