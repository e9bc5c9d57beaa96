import re

import pytest

from tests.support.server import project, serve

SOURCES = {
    "shop": """pub async fn handle(ctx, msg) {
        let price = ctx.ask("prices", msg, 5000).await?;
        ctx.send("bank", #{ price });
    }""",
    "prices": "pub fn handle(ctx, msg) { ctx.reply(12); }",
    "bank": 'pub fn handle(ctx, msg) { panic!("no funds;\\n<b>%%\\u{1b}"); }',
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(project(tmp_path_factory.mktemp("shop"), SOURCES)) as server:
        for name in SOURCES:
            server.runa("spawn", name, "--name", name)
        server.runa("send", "shop", '"tea"')
        server.runa("tick", "100", "--until-idle")
        yield server


def ids(server):
    return [message["message_id"] for message in server.json("trace")["messages"]]


def test_a_tree(server):
    order, question, payment = ids(server)
    assert server.runa("trace").stdout.splitlines() == [
        f'#{order} client → shop: "tea"',
        f'├─ #{question} shop → prices: ask "tea"  ⇒ 12  (shop.rn:2)',
        f"└─ #{payment} shop → bank: #{{ price: 12 }}  (shop.rn:3)  "
        r"[failed: panicked: no funds;\n<b>%%\x1b]",
    ]


def test_a_diagram_keeps_text_as_text(server):
    lines = server.runa("trace", ids(server)[0], "--format", "mermaid").stdout.splitlines()
    assert lines[:3] == [
        "sequenceDiagram",
        "    participant p0 as client",
        "    participant p1 as shop",
    ]
    assert lines[-4:-1] == [
        "    p1->>p2: #34;tea#34;",
        "    p2-->>p1: 12",
        "    p1-xp3: #35;{ price#58; 12 }",
    ]
    assert not set(re.sub(r"#\d+;", "", lines[-1])) & set("#;<>%\x1b")


def test_json_and_a_limit(server):
    found = server.json("trace", "--actor", "shop", "--limit", "2")
    assert ([m["receiver_name"] for m in found["messages"]], found["truncated"]) == (
        ["shop", "prices"],
        True,
    )


def test_an_actor_that_no_client_sends_to_is_traced_from_what_led_to_it(server):
    assert server.runa("trace", "--actor", "bank").stdout == server.runa("trace").stdout


def test_an_unknown_message(server):
    done = server.runa("trace", "99")
    assert done.returncode == 1 and "the journal has no message 99" in done.stderr
