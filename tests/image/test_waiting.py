"""Asks and host calls: everything for which a handler waits."""

import pytest

from runa_core.image import HostFunction, HostModule
from runa_core.values import from_python, to_python
from tests.support.images import deliver, image_of, mail, send, spawn, start, state

ASK = "ctx.state = match ctx.ask(msg[0], msg[1], 1000).await { Ok(v) => v, Err(e) => `!${e}` };"


def test_an_ask_leaves_ahead_of_buffered_sends_and_a_retry_repeats_it(image):
    peer = start(image, "ctx.state.push(msg); ctx.reply(0);", state=[], name="peer")
    body = """if let 0 = msg { return; }
        ctx.send("peer", "sent"); ctx.ask("peer", "asked", 100).await?; assert!(ctx.state);"""
    actor = start(image, body, state=False)
    deliver(image, actor, 1)
    image.control.set_state(actor, True)
    image.control.restart(actor)
    image.settle()
    assert state(peer) == ["asked", "asked", "sent"]


def test_an_address_can_be_stored_and_answered_once_later(image):
    body = """if let Some(sender) = ctx.sender { ctx.state = sender; }
        else { ctx.send(ctx.state, msg); }"""
    keeper, asker = start(image, body, name="keeper"), start(image, ASK)
    deliver(image, asker, ["keeper", 0])
    assert (asker.status, asker.waiting_for) == ("suspended", "a reply from keeper")
    deliver(image, keeper, "first", "second")
    assert (state(asker), image.parts.asks.by_address, image.next_deadline) == ("first", {}, None)


@pytest.mark.parametrize(
    ("before", "question", "after", "error"),
    [
        (None, 1, None, "timeout"),
        (None, "boom", None, "failed"),
        (lambda image: deliver(image, "peer", "boom"), 1, None, "failed"),
        (lambda image: image.control.kill("peer"), 1, None, "gone"),
        (None, 1, lambda image: image.control.kill("peer"), "gone"),
        (
            lambda image: (image.control.pause("peer"), send(image, "peer", 1, 2)),
            1,
            None,
            "mailbox_full",
        ),
    ],
)
def test_why_an_ask_gets_no_reply(image, before, question, after, error):
    spawn(image, "collector", name="peer", mailbox=2)
    asker = start(image, ASK)
    if before:
        before(image)
    deliver(image, asker, ["peer", question])
    if after:
        after(image)
    image.advance(1000 if error == "timeout" else 0)
    assert state(asker) == f"!{error}"


def test_a_cycle_of_asks_is_a_deadlock_for_whoever_closes_it(image):
    a, b, c = (start(image, ASK + "ctx.reply(ctx.state);", name=name) for name in "abc")
    deliver(image, a, ["b", ["c", ["a", 0]]])
    assert [state(each) for each in (a, b, c)] == ["!deadlock"] * 3
    deliver(image, a, ["a", 0])
    assert (state(a), mail(a)) == ("!deadlock", [])


def test_an_actor_takes_one_message_at_a_time_while_it_awaits(image):
    actor = start(image, "ctx.sleep(msg).await; ctx.state.push(msg);", state=[])
    send(image, actor, 50, 1)
    image.advance(100)
    assert state(actor) == [50, 1]


def test_a_client_can_ask(image):
    actor, done = start(image, "if msg > 0 { ctx.reply(msg * 2); }"), []
    image.mail.ask(actor, 21, done.append)
    image.mail.ask(actor, 0, done.append, timeout_ms=50)
    image.mail.ask(actor, 5, done.append).drop()
    image.advance(50)
    assert [(ask.reply, ask.error and ask.error.code) for ask in done] == [
        (42, None),
        (None, "timeout"),
    ]


@pytest.fixture
def hosted():
    functions = [
        HostFunction("get", ("key", "default"), optional=1),
        HostFunction("fetch", ("url",), is_async=True),
    ]
    return image_of(host_modules=[HostModule("web", functions)])


def test_host_calls_are_requested_and_answered_from_outside(hosted):
    body = """let pages = std::future::join([web::fetch("a"), web::fetch("b")]).await;
        ctx.state = [pages, web::get(#{ k: 1 })];"""
    actor = start(hosted, body)
    deliver(hosted, actor, 0)
    first, second = hosted.parts.waits.take_calls()
    hosted.parts.waits.finish_call(second, "B")
    hosted.parts.waits.finish_call(first, "A")
    hosted.settle()
    [call] = hosted.parts.waits.take_calls()
    assert (call.function, to_python(call.args[0]), len(hosted.parts.waits.open_calls)) == (
        "get",
        {"k": 1},
        1,
    )
    hosted.parts.waits.finish_call(call, from_python([5]))
    hosted.settle()
    assert (state(actor), len(hosted.parts.waits.open_calls)) == ([["A", "B"], [5]], 0)


def test_a_host_error_fails_its_caller_and_a_late_result_is_ignored(hosted):
    actor = start(hosted, "ctx.state = web::get(1);")
    deliver(hosted, actor, 0)
    [stale] = hosted.parts.waits.take_calls()
    hosted.control.restart(actor)
    hosted.settle()
    hosted.parts.waits.finish_call(stale, "late")
    hosted.parts.waits.fail_call(*hosted.parts.waits.take_calls(), "KeyError: 1")
    hosted.settle()
    assert actor.failure.text == "the host function `web::get` failed: KeyError: 1"
    assert actor.state is None


def test_asking_a_child_before_the_commit_says_why_it_is_gone(image):
    actor = start(image, 'ctx.ask(ctx.spawn("collector", ()), 1, 10).await')
    deliver(image, actor, 0)
    assert actor.failure.text == "`handle` returned an error: gone"
    assert "exists only from this handler's commit" in actor.logs[0].text


def test_a_tick_after_running_gives_every_actor_a_slice(image):
    actors = [start(image, "ctx.state += 1;", state=0) for _ in range(2)]
    for actor in actors:
        send(image, actor, 0, 0)
    image.run(fuel=1)
    assert [state(actor) for actor in actors] == [1, 0]
    image.tick()
    assert [state(actor) for actor in actors] == [2, 1]


def test_nested_joins_and_selects_wake_for_each_answer(image):
    start(image, "ctx.sleep(msg).await; ctx.reply(msg);", name="slow")
    body = """
    let pair = |a, b| async {
        let first = async { select { _ = ctx.sleep(a) => a, _ = ctx.sleep(99) => 0 } };
        std::future::join([first, async { ctx.ask("slow", b, 999).await? }]).await
    };
    ctx.state = std::future::join([pair(9, 1), pair(2, 7), pair(5, 3)]).await;
    """
    actor = start(image, body)
    send(image, actor, None)
    image.advance(50)
    assert state(actor) == [[9, 1], [2, 7], [5, 3]]
