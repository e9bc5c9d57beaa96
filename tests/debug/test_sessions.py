import pytest

from runa_core.debug.session import MAX_LISTED_THREADS
from runa_core.ops import debug as ops
from tests.support.debugging import Connection, Editor, World, refused, stopped_in
from tests.support.images import state

COUNTER = """
pub fn handle(ctx, msg) {
    ctx.info("counting");
    ctx.state = msg;        // @here
    ctx.reply(msg);         // @reply
}
"""
ASKER = 'pub async fn handle(ctx, msg) { ctx.state = ctx.ask("a", 1, 100).await.is_ok(); }'


def crowd(count=3, **options):
    world = World(main=COUNTER, asker=ASKER)
    actors = [world.spawn(name=chr(97 + at) if at < 3 else None) for at in range(count)]
    editor = Editor(world, **options)
    editor.break_at("here")
    return world, actors, editor


def test_a_stop_halts_only_its_actor_and_follows_its_log():
    world, (a, b, _), editor = crowd()
    editor.break_at("here", condition="@a")
    world.send(b, 2)
    world.deliver(a, 1)
    assert [event.kind for event in editor.events[:2]] == ["output", "stopped"]
    assert world.name_of(editor.events[0].location) == 3
    assert (a.status, state(a), state(b)) == ("paused", None, 2)
    assert editor.frames(b.order) == []


def test_several_stops_in_one_tick_are_all_reported():
    world, actors, editor = crowd()
    for actor in actors:
        world.send(actor, 1)
    world.image.tick()
    assert [stop.thread for stop in editor.stops] == [actor.order for actor in actors]


def test_the_thread_list_is_capped_but_has_whoever_is_stopped():
    world, actors, editor = crowd(10_000)
    world.deliver(actors[-1], 1)
    listed = editor.ask(ops.DebugThreads)
    assert (len(listed.threads), listed.total) == (MAX_LISTED_THREADS + 1, 10_000)
    assert [thread.number for thread in listed.threads if thread.stopped] == [actors[-1].order]


def test_stop_all():
    world, (a, b, c), editor = crowd(stop_all=True)
    world.send(a, 1)
    world.deliver(b, 2)
    [stop] = editor.stops
    assert stop.all_actors and {actor.status for actor in (a, b, c)} == {"paused"}
    assert editor.frames(c.order)[0].name == "handle (between messages)"
    assert editor.go("over") == "reply" and b.active is None
    assert editor.ask(ops.DebugResume, a.order).all_actors
    world.settle()
    assert (state(a), editor.thread) == (1, b.order)
    editor.go("continue")
    assert {actor.status for actor in (a, b, c)} == {"idle"}


@pytest.mark.parametrize("freeze_clock", [True, False])
def test_a_stop_trips_no_timeout_under_a_frozen_clock(freeze_clock):
    world, _, editor = crowd(freeze_clock=freeze_clock)
    asker = world.spawn("asker")
    world.deliver(asker, None)
    editor.walk("over", "back")
    world.image.elapse(5_000)
    editor.break_at()
    editor.go("continue")
    assert state(asker) is freeze_clock


def test_an_actor_runs_when_every_session_has_let_go():
    world, (a, b, _), first = crowd()
    second = Editor(world)
    second.break_at("here", condition="@a")
    world.send(a, 1)
    world.deliver(b, 2)
    first.context.close()
    world.settle()
    assert (state(a), state(b)) == (None, 2)
    second.go("continue")
    assert state(a) == 1


@pytest.mark.parametrize("motions", [[], ["back"], ["over", "over", "over"]])
def test_a_vanished_client_leaves_everything_running(motions):
    world, (a, b, _), editor = crowd(stop_all=True, freeze_clock=True)
    world.deliver(a, 1)
    editor.walk(*motions)
    editor.context.close()
    world.deliver(b, 2)
    now = world.image.now
    world.image.elapse(5)
    assert (state(a), state(b), world.image.now) == (1, 2, now + 5)
    assert not world.image.observers.started


@pytest.mark.parametrize(
    ("command", "kind"), [("resume", "continued"), ("restart", "continued"), ("kill", "exited")]
)
def test_a_command_from_elsewhere_ends_a_stop(command, kind):
    editor, actor = stopped_in(COUNTER, message=1)
    frame = editor.frame()
    getattr(editor.world.image.control, command)(actor)
    assert editor.events[-1].kind == kind
    with refused("stale_handle"):
        editor.ask(ops.DebugScopes, frame)
    editor.world.settle()
    assert actor.removed or state(actor) == 1


def test_a_session_survives_a_reload_and_old_code_stays_readable():
    world, (a, b, _), editor = crowd()
    old = a.code.source.source_id
    world.save("main", "\n" + COUNTER)
    world.image.code.reload(a)
    for actor, line in [(a, 5), (b, 4)]:
        world.deliver(actor, 1)
        assert editor.frames()[0].location.line == line
    assert len(editor.ask(ops.DebugSources).sources) == 2
    assert editor.call(ops.DebugSources(source_id=old)).sources[0].text == COUNTER
    with refused("unknown_source"):
        editor.call(ops.DebugSources(source_id="0"))


def test_requests_that_make_no_sense():
    world, (a, _, _), editor = crowd()
    with refused("invalid_state", "not stopped"):
        editor.go("over", a.order)
    with refused("unknown_actor"):
        editor.go("continue", 99)
    with refused("invalid_state"):
        editor.ask(ops.DebugRetry)
    with refused("unknown_session"):
        Connection(world).call(ops.DebugThreads(editor.session))
    editor.ask(ops.DebugPause, a.order)
    with refused("invalid_state", "journal has nothing"):
        editor.go("back")


def test_killing_the_stopped_actor_ends_a_stop_of_all():
    world, (a, b, _), editor = crowd(stop_all=True)
    world.deliver(a, 1)
    world.image.control.kill(a)
    assert [(e.kind, e.all_actors) for e in editor.events[-2:]] == [
        ("continued", True),
        ("exited", False),
    ]
    assert (b.status, editor.output[-1]) == ("idle", "a was killed")


def test_a_hot_condition_does_not_stretch_the_schedulers_slices():
    world = World(main="pub fn handle(ctx, msg) {\n loop {\n msg += 1; // @here\n }\n}")
    actor, editor = world.spawn(), Editor(world)
    editor.break_at("here", condition="msg < 0")
    world.image.running = True
    world.send(actor, 0)
    world.image.run()
    assert 0 < actor.active.invocation.steps < 500


@pytest.mark.parametrize("ending", ["continue", "kill"])
def test_when_all_go_on_no_stop_is_left_that_the_client_has_forgotten(ending):
    world = World(main=COUNTER)
    failed, other = world.spawn("collector"), world.spawn()
    world.deliver(failed, "boom")
    editor = Editor(world, stop_all=True)
    editor.ask(ops.DebugPause, other.order)
    editor.go("continue") if ending == "continue" else world.image.control.kill(other)
    assert not failed.pinned
    editor.ask(ops.DebugPause, failed.order)
    assert (len(editor.stops), editor.stops[-1].reason) == (3, "exception")
