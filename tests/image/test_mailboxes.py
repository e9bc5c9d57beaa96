"""Full mailboxes: holds, the cycles that lift them, the overflow's bound, and dead letters."""

import random
from collections import Counter

import pytest

from runa_core.values import to_python
from tests.support.images import (
    deliver,
    handler,
    image_of,
    mail,
    refused,
    send,
    spawn,
    start,
    state,
)

SEND_ALL = "for (to, n) in msg.iter() { for i in 0..n { ctx.send(to, i); } } ctx.state = true;"
FLOOD = "if msg is Object { " + SEND_ALL + " }"


def letters(image):
    return [(to_python(letter.message.value), letter.reason) for letter in image.dead_letters]


def test_a_client_is_refused_by_a_full_mailbox_which_counts_the_reserved_message(image):
    actor = spawn(image, "collector", mailbox=2)
    deliver(image, actor, "boom", 1)
    with refused("mailbox_full", "holds 2"):
        send(image, actor, 2)


def test_a_commit_never_waits_and_held_senders_go_on_in_order(image):
    sink = spawn(image, "collector", name="sink", mailbox=1)
    senders = [start(image, 'ctx.send("sink", msg); ctx.state = msg;') for _ in range(4)]
    image.control.pause(sink)
    send(image, sink, "full")
    for number in (3, 1, 2, 0):
        deliver(image, senders[number], number, 10 + number)
    assert mail(sink) == ["full", 3, 1, 2, 0]
    assert [(each.status, state(each)) for each in senders] == [("suspended", n) for n in range(4)]
    assert senders[0].waiting_for == "room in the mailbox of sink, which is paused"
    image.control.pause(senders[2])
    image.control.resume(sink)
    image.settle()
    assert state(sink)[5:] == [13, 11, 10]
    assert (senders[2].status, senders[2].waiting_for) == ("paused", None)


def held_sender(image):
    sink, sender = spawn(image, "collector", name="sink", mailbox=1), start(image, SEND_ALL)
    deliver(image, sink, "boom")
    deliver(image, sender, {"sink": 1}, {})
    assert (sender.status, mail(sender)) == ("suspended", [{}])
    return sink, sender


@pytest.mark.parametrize("relieve", ["kill", "skip", "set_mailbox"])
def test_any_way_of_making_room_ends_a_hold(image, relieve):
    sink, sender = held_sender(image)
    if relieve == "set_mailbox":
        image.mail.set_mailbox(sink, [], [])
    else:
        getattr(image.control, relieve)(sink)
    image.settle()
    assert (sender.status, mail(sender)) == ("idle", [])


def test_a_held_actor_obeys_a_reload_and_a_stop(image):
    _, sender = held_sender(image)
    image.sources.save(sender.path, handler("", "pub fn upgrade(ctx) { ctx.state = 2; }"))
    image.code.reload(sender)
    image.settle()
    assert (state(sender), sender.status) == (2, "suspended")
    image.control.stop(sender)
    image.settle()
    assert sender.removed


def test_timers_and_replies_hold_nobody(image):
    body = 'ctx.send("echo", 1); ctx.send_after(0, ctx.me, 2); ctx.sleep(50).await;'
    echo = start(image, "for _ in 0..3 { ctx.reply(0); }", name="echo")
    actor = start(image, f"if msg == 9 {{ {body} }} else {{ ctx.sleep(50).await; }}", mailbox=1)
    send(image, actor, 9)
    image.advance(60)
    assert (len(mail(actor)), echo.status) == (4, "idle")


@pytest.mark.parametrize("ring", ["a", "ab", "abc"])
def test_a_cycle_of_holds_is_lifted(image, ring):
    actors = [start(image, FLOOD, name=name, mailbox=1) for name in ring]
    for actor, following in zip(actors, ring[1:] + ring[0], strict=True):
        send(image, actor, {following: 5})
    image.settle()
    assert [(actor.status, actor.handled) for actor in actors] == [("idle", 6)] * len(ring)


@pytest.mark.parametrize("wait", [0, 20], ids=["the hold closes it", "the ask closes it"])
def test_an_actor_is_not_held_by_one_that_has_asked_it(image, wait):
    body = 'if msg is Vec { ctx.sleep(msg[0]).await; ctx.state = ctx.ask("s", 0, 900).await?; }'
    asker = start(image, body, name="asker", mailbox=1)
    sender = start(image, f"ctx.sleep(10).await; {FLOOD} ctx.reply(7);", name="s")
    send(image, sender, {"asker": 3})
    send(image, asker, [wait])
    image.advance(100)
    assert (state(asker), asker.handled) == (7, 4)


@pytest.mark.parametrize("last", ["hold", "failure", "monitor"])
def test_a_supervisor_is_not_held_by_the_actor_that_it_has_to_mend(image, last):
    worker = spawn(image, "collector", name="worker", mailbox=1)
    body = """match msg {
        "feed" => for n in 0..3 { ctx.send("worker", n); },
        "monitor" => ctx.monitor("worker"),
        #{ op: "down", actor, .. } => ctx.skip(actor),
        _ => (),
    }"""
    boss = start(image, body, name="boss")
    if last == "failure":
        image.control.pause(worker)
    deliver(image, worker, "boom")
    if last == "monitor":
        deliver(image, boss, "feed")
        image.sources.save("w", handler(body, 'pub fn upgrade(ctx) { ctx.monitor("worker"); }'))
        image.code.become(boss, "w")
    else:
        deliver(image, boss, "monitor", "feed")
    if last == "failure":
        image.control.resume(worker)
    image.settle()
    assert (state(worker), boss.status) == ([0, 1, 2], "idle")


@pytest.mark.parametrize(
    ("trouble", "why"),
    [
        (lambda image: deliver(image, "sink", "boom"), "has failed: panicked: boom"),
        (lambda image: image.control.pause("sink"), "is paused"),
    ],
)
def test_a_commit_that_would_pass_the_overflow_fails_and_says_why(image, trouble, why):
    sink = spawn(image, "collector", name="sink", mailbox=1)
    body = """let text = format!("{:1$}", "", 60000); let page = [];
        for _ in 0..100 { page.push(text); }
        for _ in 0..msg { ctx.send("sink", page); }"""
    first, second = start(image, body), start(image, body)
    trouble(image)
    for sender in (first, second):
        send(image, sender, 30)
        image.settle(budget=10**6)
    assert (first.status, second.status, len(sink.queued)) == ("suspended", "failed", 30)
    assert "the mailbox of sink may be at most 1,000,000 messages or 256 MiB" in second.failure.text
    assert second.failure.text.endswith(why)
    image.mail.set_mailbox(sink, [], [])
    image.control.restart(second)
    image.settle(budget=10**6)
    assert len(sink.queued) == 30


def test_what_nobody_handles_is_kept_whole_and_can_be_resent_under_its_id(image):
    long, keeper = "x" * 5000, start(image, "ctx.state = [msg, ctx.message_id];")
    actor = spawn(image, "collector", name="c")
    deliver(image, actor, "boom", "edited out", long)
    image.mail.set_mailbox(actor, ["boom"], [long])
    image.control.skip(actor)
    image.control.kill(actor)
    assert letters(image) == [
        ("edited out", "it was taken out of the mailbox"),
        ("boom", "it was skipped"),
        (long, "its receiver was killed"),
    ]
    first, _, last = (letter.message.id for letter in image.dead_letters)
    with refused("unknown_actor", "'c'"):
        image.mail.resend(first)
    heir = spawn(image, "collector", name="c")
    image.mail.resend(first)
    image.mail.resend(last, keeper)
    image.settle()
    assert (state(heir), state(keeper), len(image.dead_letters)) == (
        ["edited out"],
        [long, last],
        1,
    )
    with refused("invalid_argument", "no dead letter"):
        image.mail.resend(first)


def test_the_oldest_dead_letters_make_room(image):
    sender = start(image, SEND_ALL)
    send(image, sender, {"nobody": 10_005})
    image.settle(budget=10**6)
    assert (letters(image)[0][0], len(image.dead_letters)) == (5, 10_000)
    assert image.dead_letters.dropped == 5


PLAYER = handler("""
    if let #{ op: "down", actor, kind, .. } = msg {
        if kind == "failed" { ctx.skip(actor); }
        return;
    }
    if msg is i64 { ctx.reply(0); return; }
    for deed in msg.deeds {
        match deed {
            ["burst", to, messages] => for each in messages { ctx.send(to, each); },
            ["ask", to] => { ctx.ask(to, 0, 1000000).await; }
            ["monitor", to] => ctx.monitor(to),
            ["kill", to] => ctx.kill(to),
            ["sleep", _] => ctx.sleep(3).await,
            ["fail", _] => panic!("no"),
        }
    }
    ctx.state.push(msg.id);
""")
NAMES = ["a", "b", "c", "d", "e"]


def random_message(chance, depth, sent_by):
    """A message that tells its receiver what to do, with the messages to send."""
    number, deeds = len(sent_by), []
    sent_by[number] = []
    for _ in range(chance.randrange(4) if depth else 0):
        kinds = ["burst", "ask", "monitor", "sleep", "fail", "kill"]
        deed = [chance.choices(kinds, [12, 4, 4, 2, 2, 0.3])[0], chance.choice(NAMES)]
        if deed[0] == "burst":
            count = chance.randint(1, 4)
            deed.append([random_message(chance, depth - 1, sent_by) for _ in range(count)])
            sent_by[number] += [message["id"] for message in deed[2]]
        deeds.append(deed)
    return {"id": number, "deeds": deeds}


def is_behind_a_halt(actor, seen=()):
    """Whether its waits lead, with no cycle, to an actor that only a person can start."""
    assert actor not in seen
    if actor.failure or actor.paused:
        return True
    awaited = [wait.target for wait in actor.waits.values()] if actor.active else actor.held_by
    return any(is_behind_a_halt(other, (*seen, actor)) for other in awaited)


@pytest.mark.parametrize("seed", range(150))
def test_in_an_idle_image_each_message_is_handled_dead_or_behind_a_halted_actor(seed):
    chance, image, sent_by = random.Random(seed), image_of(seed, player=PLAYER), {}
    actors = [spawn(image, "player", [], name=n, mailbox=chance.randint(1, 3)) for n in NAMES]
    sent = []
    for actor in actors:
        message = random_message(chance, 3, sent_by)
        sent.append(message["id"])
        send(image, actor, message)
    for _ in range(chance.randrange(30)):
        image.tick(chance.choice([3, 32, 1000]))
    if (victim := chance.choice(actors)).status in ("idle", "suspended") and not victim.removed:
        chance.choice(
            [image.control.pause, image.control.stop, image.control.restart, image.code.reload]
        )(victim)
    assert image.advance(10_000, budget=1000)

    handled = [number for actor in actors for number in state(actor)]
    sent += [number for sender in handled for number in sent_by[sender]]
    unhandled = [value for value, _ in letters(image)] + [m for a in actors for m in mail(a)]
    unhandled = [each["id"] for each in unhandled if isinstance(each, dict) and "id" in each]
    assert Counter(handled + unhandled) == Counter(sent)
    for actor in actors:
        assert not mail(actor) or is_behind_a_halt(actor)
        for watcher in image.parts.monitors.watchers.get(actor, ()) if actor.failure else ():
            assert watcher.failure or is_behind_a_halt(watcher, (actor,))
    image.close()
