import pytest

from runa_core.debug.history.senders import MAX_SENDERS
from runa_core.ops.execution import GetTrace, InspectTurn, TurnValues
from tests.support.debugging import Connection, Editor, World, refused, stopped_in
from tests.support.images import state

SHOP = """
fn order(n) { #{ n } }
fn place(ctx, n) {
    ctx.send("store", order(n));                    // @send
}
pub fn handle(ctx, msg) {
    ctx.send("store", order(0));                    // @here
    let doubled = msg * 2;
    place(ctx, doubled);                            // @place
}
"""
STORE = """
pub async fn handle(ctx, msg) {
    let wanted = msg.n;                             // @take
    ctx.state = ctx.ask("bank", wanted, 100).await?;    // @ask
}
"""
BANK = """
pub fn handle(ctx, msg) {
    ctx.reply(msg + 1);                             // @pay
}
"""


def shop():
    world = World(main=SHOP, store=STORE, bank=BANK)
    for path in ("main", "store", "bank"):
        world.spawn(path)
    return world


def test_the_stack_goes_on_through_the_senders():
    world = shop()
    editor = Editor(world)
    editor.break_at("pay", path="bank", condition="msg == 6")
    world.deliver("main", 3)
    assert editor.stack() == [
        "handle pay",
        "asked by store",
        "handle ask",
        "sent by main",
        "place send",
        "handle place",
    ]
    assert editor.values(position=5) == {"msg": "3", "doubled": "6"}
    assert editor.evaluate("wanted", position=2) == "6"
    assert editor.scopes(1) == {}
    with refused("read_only"):
        editor.assign("n", "1", position=4)
    editor.go("continue")
    assert state(world.image.actor("store")) == 7


@pytest.mark.parametrize(
    ("kept", "senders", "last"), [(3, 2, "forgotten"), (99, MAX_SENDERS, "not shown")]
)
def test_a_chain_of_senders_says_where_it_ends(kept, senders, last):
    world = World(main="pub fn handle(ctx, msg) {\n ctx.send(ctx.me, msg + 1); // @send\n}")
    world.image.journal.max_turns = kept
    actor, editor = world.spawn(), Editor(world)
    editor.break_at("send", condition="msg == 20")
    world.deliver(actor, 0)
    assert editor.stack().count("sent by main") == senders
    assert last in editor.stack()[-1]


def test_step_to_the_receiver_of_that_very_message():
    editor, _ = stopped_in(SHOP, "send", 3, store=STORE, bank=BANK)
    assert editor.step_into("the receiver of send") == "take"
    assert editor.evaluate("msg.n") == "6"
    editor.go("over")
    assert editor.step_into("the receiver of ask") == "pay"
    assert editor.step_into("the receiver of reply") == 5
    assert (editor.stops[-1].thread, editor.values("State")) == (
        editor.world.image.actor("store").order,
        {"state": "7"},
    )


def test_the_outbox_names_whoever_asked():
    world = shop()
    editor = Editor(world)
    editor.break_on("event", "send", condition="@bank")
    world.deliver("store", {"n": 1})
    assert editor.stops[0].description == "Sent 2 to store"
    assert editor.values("Outbox") == {"[0]": "reply 2 to store"}


def test_step_to_the_receiver_from_a_stop_on_the_send():
    world = shop()
    editor = Editor(world)
    editor.break_on("event", "send", condition="@main && msg.n == 6")
    world.deliver("main", 3)
    assert editor.step_into("the receiver of this message") == "take"
    assert editor.evaluate("msg.n") == "6"


def test_step_to_the_receiver_from_the_past():
    editor, _ = stopped_in(SHOP, "place", 3, store=STORE, bank=BANK)
    editor.walk("back", "back")
    assert editor.step_into("the receiver") == "take"
    assert editor.evaluate("msg.n") == "0"


def test_a_trace_holds_what_one_message_caused():
    world = shop()
    world.deliver("main", 1)
    world.deliver("main", 3)
    client = Connection(world)
    trace = client.call(GetTrace(latest=True))
    assert [
        (m.sender_name, m.receiver_name, m.preview, m.sent_at and world.name_of(m.sent_at), m.reply)
        for m in trace.messages
    ] == [
        (None, "main", "3", None, None),
        ("main", "store", "#{ n: 0 }", "here", None),
        ("store", "bank", "0", "ask", "1"),
        ("main", "store", "#{ n: 6 }", "send", None),
        ("store", "bank", "6", "ask", "7"),
    ]
    root = trace.messages[0]
    assert (
        client.call(GetTrace(root.id)) == client.call(GetTrace(message_id=root.message_id)) == trace
    )
    with refused("invalid_argument", "no message 999"):
        client.call(GetTrace(message_id="999"))


def test_a_traced_turn_gives_its_message_and_the_state_around_it():
    world = World(main="pub fn handle(ctx, msg) { ctx.state = msg; 1 / msg; }")
    world.spawn("main")
    world.deliver("main", 5, 7, 0)
    client = Connection(world)
    turns = [client.call(InspectTurn(each.id)) for each in client.call(GetTrace()).messages]
    assert turns[1:] == [TurnValues(7, 5, 7), TurnValues(0, 7, 7)]
    with refused("invalid_argument", "no turn 999"):
        client.call(InspectTurn(999))


def test_recent_messages():
    world = shop()
    world.deliver("main", 1, "bad")
    client = Connection(world)
    everything = client.call(GetTrace()).messages
    assert [m.outcome for m in everything].count("failed") == 1
    latest = client.call(GetTrace(limit=2))
    assert (latest.messages, latest.truncated) == (everything[-2:], True)
    assert client.call(GetTrace(after=everything[-2].id)).messages == everything[-1:]
    assert [m.kind for m in client.call(GetTrace(actor_ref="bank")).messages] == ["ask", "ask"]
