"""The `init` hook."""

import pytest

from tests.support.images import deliver, handler, start, state

PUSH = "ctx.state.push(msg);"
INIT = 'pub fn init(ctx) { ctx.state = ["init"]; }'


def test_init_runs_once_before_the_first_message(image):
    actor = start(image, PUSH, INIT)
    deliver(image, actor, 1)
    image.control.restart(actor), image.code.reload(actor)
    deliver(image, actor, 2)
    assert state(actor) == ["init", 1, 2]


def test_init_runs_with_no_message_and_in_a_spawned_child(image):
    image.sources.save("child", handler(PUSH, INIT))
    start(image, "", 'pub fn init(ctx) { ctx.spawn_with("child", (), #{ name: "child" }); }')
    assert image.settle()
    assert state(image.actor("child")) == ["init"]


@pytest.mark.parametrize(
    "other", ["fn init(ctx) { 1 }", "pub fn init() { 1 }", "pub fn init(a, b) {}"]
)
def test_another_signature_is_an_ordinary_function(image, other):
    actor = start(image, PUSH, other, state=[])
    deliver(image, actor, 1)
    assert [turn.function for turn in image.journal] == ["handle"]


def test_a_failed_init_is_retried_on_new_code_with_no_upgrade(image):
    actor = start(image, PUSH, 'pub fn init(ctx) { panic!("no"); }')
    deliver(image, actor, 1)
    assert (actor.failure.function, actor.handled) == ("init", 0)
    image.sources.save(actor.path, handler(PUSH, INIT, 'pub fn upgrade(ctx) { panic!("up"); }'))
    image.code.reload(actor), image.control.restart(actor)
    assert image.settle()
    assert state(actor) == ["init", 1]


@pytest.mark.parametrize(("action", "left"), [("skip", [1]), ("stop", [])])
def test_a_failed_init_can_be_given_up(image, action, left):
    actor = start(image, PUSH, 'pub fn init(ctx) { panic!("no"); }', state=[])
    deliver(image, actor, 1)
    getattr(image.control, action)(actor)
    assert image.settle()
    assert (state(actor), actor.failure, actor.removed) == (left, None, action == "stop")
