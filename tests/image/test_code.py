"""Sources, their history, and new code for live actors."""

import pytest

from tests.support.images import deliver, handler, logs, mail, refused, send, spawn, state


def version(number, *items):
    return handler(f"ctx.sleep(msg).await; ctx.state.push({number});", *items)


@pytest.fixture
def actor(image):
    image.sources.save("v", version(1))
    return spawn(image, "v", [])


def handle(image, actor):
    send(image, actor, 0)
    image.advance(1000)
    return state(actor)


def test_a_save_compares_and_swaps(image):
    first = image.sources.save("a/b", "one", expected_id=None)
    with refused("source_conflict", "already exists"):
        image.sources.save("a/b", "two", expected_id=None)
    image.sources.save("a/b", "two", first.source_id)
    with refused("source_conflict", "was changed"):
        image.sources.save("a/b", "three", first.source_id)
    assert image.sources.read("a/b").text == "two"


@pytest.mark.parametrize(
    "path",
    ["", "/a", "a/", "a//b", "../a", "a/./b", ".git/x", "a\\b", "C:a", "a.rn", "a\0", "\ud800"],
)
def test_only_canonical_paths_are_accepted(image, path):
    with refused("invalid_path"):
        image.sources.save(path, "")


def test_history_survives_a_rollback_and_follows_a_rename(image, actor):
    revision = image.sources.commit("v").revision
    image.sources.save("v", "broken (")
    image.sources.commit("v")
    assert image.sources.rollback("v", revision).text == version(1)
    with refused("unknown_revision"):
        image.sources.rollback("v", "9")
    with refused("source_exists"):
        image.code.rename_source("v", "collector", update_actors=True)
    with refused("source_in_use"):
        image.code.rename_source("v", "moved/w")
    code = actor.code
    assert image.code.rename_source("v", "moved/w", update_actors=True) == [actor]
    assert (actor.path, actor.code, image.code.is_stale(actor)) == ("moved/w", code, False)
    assert [each.text for each in image.sources.history("moved/w")] == [version(1), "broken ("]
    with refused("unknown_source"):
        image.sources.history("v")


def test_only_failed_actors_let_their_source_be_deleted(image):
    actor = spawn(image, "collector")
    with refused("source_in_use", "stop them first"):
        image.code.delete_source("collector")
    deliver(image, actor, "boom")
    image.code.delete_source("collector")
    with refused("unknown_source"):
        image.code.reload(actor)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pub fn handle(ctx, msg) { nope }", "bad.rn:1:27"),
        ("fn main() {}", "lacks `pub fn handle"),
        ("pub fn handle(ctx) {}", r"must be declared as `handle\(ctx, msg\)`"),
    ],
)
def test_code_that_is_no_actor_changes_nothing(image, actor, text, message):
    image.sources.save("bad", text)
    with refused("compile_error", message):
        image.control.spawn("bad")
    with refused("compile_error", message):
        image.code.become(actor, "bad")
    assert (len(image.actors), actor.path, actor.pending) == (1, "v", None)


def test_new_code_waits_for_the_handler_to_end(image, actor):
    deliver(image, actor, 100, 0)
    image.sources.save("v", version(2))
    assert image.code.is_stale(actor)
    image.code.reload(actor)
    assert (actor.code.source.text, actor.pending.path) == (version(1), "v")
    image.advance(1000)
    assert (state(actor), image.code.is_stale(actor)) == ([1, 2], False)


def test_new_code_leaves_a_failure_until_the_restart(image, actor):
    deliver(image, actor, "not a time")
    image.code.become(actor, "collector")
    assert (actor.status, actor.path, mail(actor)) == ("failed", "collector", ["not a time"])
    image.control.restart(actor)
    image.settle()
    assert state(actor) == ["not a time"]


def test_upgrade_runs_once_before_the_next_message(image, actor):
    image.sources.save("v", version(2, 'pub fn upgrade(ctx) { ctx.state.push("up"); }'))
    image.code.reload(actor)
    assert handle(image, actor) == ["up", 2]
    image.code.reload(actor)
    assert handle(image, actor) == ["up", 2, 2]


def test_a_failed_upgrade_keeps_the_old_code_and_state(image, actor):
    image.sources.save("w", version(2, 'pub fn upgrade(ctx) { ctx.state = 0; panic!("no") }'))
    image.code.become(actor, "w")
    assert (handle(image, actor), actor.path) == ([1], "v")
    assert "the old code stays: panicked: no" in logs(actor)[0]


def test_switch_takes_effect_after_the_commit(image):
    image.sources.save("first", handler('ctx.switch("collector"); ctx.state = ["switched"];'))
    actor = spawn(image, "first")
    deliver(image, actor, 1, 2)
    assert (actor.path, state(actor)) == ("collector", ["switched", 2])


def test_modules_are_found_among_the_sources_and_count_toward_staleness(image):
    image.sources.save("app/main", handler("ctx.state = rules::limit();", "mod rules;"))
    image.sources.save("app/rules", "pub fn limit() { 1 }")
    one, other = spawn(image, "app/main"), spawn(image, "app/main")
    assert one.code is other.code
    image.sources.save("app/rules", "pub fn limit() { 2 }")
    assert image.code.is_stale(one)
    assert image.code.reload_all("app/rules") == [one, other]
    deliver(image, one, 0)
    assert state(one) == 2


def test_reloading_all_is_all_or_nothing(image, actor):
    spawn(image, "collector")
    image.sources.save("v", version(2))
    image.sources.save("collector", "(")
    with refused("compile_error"):
        image.code.reload_all()
    assert handle(image, actor) == [1]


def test_a_temporary_behavior_is_one_actors_until_it_is_published(image, actor):
    other, loaded = spawn(image, "v", []), image.code.behavior(actor)
    with refused("compile_error"):
        image.code.set_behavior(actor, "(")
    edited = image.code.set_behavior(actor, version(2), loaded.source_id)
    with refused("source_conflict"):
        image.code.set_behavior(actor, version(3), loaded.source_id)
    image.control.restart(actor)
    assert (handle(image, actor), handle(image, other), actor.temporary) == ([2], [1], True)
    with refused("source_conflict"):
        image.code.publish_behavior(actor, "v", edited.source_id, "an old id")
    image.code.publish_behavior(actor, "v", edited.source_id, loaded.source_id)
    assert (image.sources.read("v").text, image.sources.history("v")) == (version(2), [])
    image.code.reload(actor)
    assert (actor.temporary, handle(image, other)) == (False, [1, 1])


def test_validation_knows_ctx_and_caches_nothing(image):
    [problem] = [each for each in image.code.validate(handler("nope(ctx, msg)")) if each.is_error]
    assert "nope" in problem.message
    assert image.code.validate(handler("ctx.send(ctx.me, msg);")) == []
    assert len(image.compiler) == 0


def test_a_paused_actor_runs_every_upgrade_in_order_and_a_failed_one_is_passed_over(image, actor):
    image.control.pause(actor)
    for number, upgrade in [
        (2, 'ctx.state.push("2")'),
        (3, "1 / 0"),
        (4, 'ctx.state.push("4")'),
    ]:
        image.sources.save("v", version(number, f"pub fn upgrade(ctx) {{ {upgrade}; }}"))
        image.code.reload(actor)
        image.code.reload(actor)
    image.control.resume(actor)
    assert handle(image, actor) == ["2", "4", 4]
