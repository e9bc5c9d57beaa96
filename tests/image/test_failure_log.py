"""Which failures an image keeps, and with which turns."""

from runa_core.image.actors import failure_log
from tests.support.images import deliver, spawn, start

LARGE = [f"{n:1000}" for n in range(9_000)]


def test_a_large_state_keeps_its_senders_and_its_earlier_turns(image):
    start(image, "ctx.state[0] = `${1 / msg}`;", state=LARGE, name="large")
    deliver(image, start(image, 'ctx.send("large", msg);', name="relay"), 1, 0)
    [kept] = image.failures
    assert sorted(turn.name for turn in kept.turns) == ["large", "large", "relay"]


def test_a_sender_that_is_too_large_is_all_that_is_left_out(image):
    spawn(image, "collector", name="small")
    deliver(image, start(image, 'ctx.send("small", msg);', state=LARGE), 1, "boom")
    [kept] = image.failures
    assert [turn.name for turn in kept.turns] == ["small", "small"]


def test_repeated_large_failures_push_out_no_others(image):
    rare, large = spawn(image, "collector", name="rare"), start(image, "1 / 0;", state=LARGE)
    for actor in [rare, *[large] * 9]:
        deliver(image, actor, "boom")
        image.control.skip(actor)
    assert "rare" in [kept.name for kept in image.failures]
    assert sum(kept.size for kept in image.failures) <= failure_log.MAX_FAILURE_BYTES


def test_only_an_actors_latest_failure_is_open(image):
    actor = start(image, 'panic!("first");', 'pub fn shutdown(ctx) { panic!("second"); }')
    deliver(image, actor, 0)
    image.control.stop(actor)
    image.settle()
    assert [image.failures.is_open(kept) for kept in image.failures] == [False, True]
